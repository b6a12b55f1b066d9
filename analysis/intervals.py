"""Intervals for a mean over queries of values between 0 and 1."""

import numpy as np
from scipy.special import betaincinv


def check_level(level: float) -> None:
    if not 0 < level < 1:
        raise ValueError(f"level must be between 0 and 1, got {level!r}")


def mean_interval(values: np.ndarray, level: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The mean of each column, and the ends of its interval.

    Each end is a quantile of the Bayesian bootstrap of the mean, with one more query added at that
    end of the range (Gaffke's bound), taken from the Beta law with the same two moments. The added
    query stands for a kind too rare to have been seen, which keeps the coverage near 0 and 1. For
    values that are all 0 or 1 this is the Clopper-Pearson interval.

    Examples
    --------
    >>> [round(float(end[0]), 4) for end in mean_interval(np.ones((100, 1)), 0.95)]
    [1.0, 0.9638, 1.0]
    """
    count = len(values)
    mean = np.clip(values.mean(axis=0), 0, 1)
    variance = np.maximum(np.einsum("ij,ij->j", values, values) / count - mean**2, 0)
    tail = (1 - level) / 2
    low = _lower_end(mean, variance, count, tail)
    return mean, low, 1 - _lower_end(1 - mean, variance, count, tail)


def _lower_end(mean: np.ndarray, variance: np.ndarray, count: int, tail: float) -> np.ndarray:
    kept = count / (count + 1)
    centre = np.maximum(mean * kept, 1e-100)
    spread = (kept * variance + centre**2 / count) / (count + 2)
    weight = np.maximum(centre * (1 - centre) / spread - 1, 1e-9)
    end = betaincinv(centre * weight, (1 - centre) * weight, tail)
    return np.where(mean > 1e-15, np.minimum(end, mean), 0)
