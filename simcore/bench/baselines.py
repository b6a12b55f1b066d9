"""The same draws as a NumPy or Numba user would write them."""

import numpy as np

from simcore.kernels.compiler import kernel


@kernel
def numba_mallows(n: int, dispersion: float, size: int) -> np.ndarray:
    """Repeated insertion, one item at a time."""
    rankings = np.empty((size, n), np.int32)
    decay = np.log(dispersion)
    for trial in range(size):
        for item in range(n):
            level = 1 - np.random.random() * (1 - dispersion ** (item + 1))  # noqa: NPY002
            place = item
            for _ in range(min(int(np.log(level) / decay), item)):
                rankings[trial, place] = rankings[trial, place - 1]
                place -= 1
            rankings[trial, place] = item
    return rankings


def numpy_rankings(rng: np.random.Generator, log_weights: np.ndarray, size: int) -> np.ndarray:
    return (-log_weights - rng.gumbel(size=(size, log_weights.size))).argsort()


def numpy_labels(rng: np.random.Generator, a: float, b: float, n: int, size: int) -> np.ndarray:
    return rng.beta(a, b, (size, 1)) > rng.random((size, n))


def numpy_failures(rng: np.random.Generator, a: float, b: float, cdf: np.ndarray, size: int) -> int:
    acceptable = rng.binomial(cdf.size, rng.beta(b, a, size))
    return int(np.count_nonzero(cdf.searchsorted(rng.random(size)) >= acceptable))
