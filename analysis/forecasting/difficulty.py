"""The distribution of success rates over queries, which decides the oracle's curve at every N."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from simcore.analysis.forecasting.mixture import Model, log_posterior, sample_masses

DRAWS, _SCOUTS, _WARM_UP = 2400, 600, 100
# The log density strays from a Beta's by about this much, over this distance in the logit.
_BEND, _BEND_LENGTH = 0.75, 4.0
# No model is exact enough to be pinned by more queries than this, so more count as this many.
_MOST_QUERIES = 5000
# A query's rate is known no better than by this many of its rarer outcome: about one cell's width.
_MOST_EVENTS = 32
_LOWEST_LOGIT = -22.0  # a rate of 3e-10, which the largest N of 1e9 only begins to solve


@dataclass(frozen=True, eq=False)
class Difficulty:
    """Posterior draws (rows of ``masses``) of the share of queries at each success rate."""

    rates: np.ndarray
    masses: np.ndarray

    def unsolved(self, sizes: np.ndarray) -> np.ndarray:
        """Each draw's chance that all of N samples fail."""
        return np.minimum(self.masses @ np.exp(np.log1p(-self.rates)[:, None] * sizes), 1)

    def given(self, sizes: np.ndarray, successes: np.ndarray) -> np.ndarray:
        """For each query, the chance of each rate, given its counts."""
        joint = _likelihoods(self.rates, sizes, successes) * self.masses.mean(axis=0)
        return joint / joint.sum(axis=1, keepdims=True)


def learn_difficulty(
    sizes: np.ndarray, successes: np.ndarray, rng: np.random.Generator
) -> Difficulty:
    """Sample the posterior, given each query's numbers of samples and of successes.

    The prior is a Beta density whose log is bent by a Gaussian process, beside a share of queries
    that are never solved. The bends let the hardest queries, which alone decide large N, part from
    what the bulk suggests. Stopping at the first success does not change the likelihood, so this
    serves censored pools too.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> successes = rng.binomial(20, rng.random(4000))  # uniform rates leave 1 / (N + 1) unsolved
    >>> found = learn_difficulty(np.full(4000, 20), successes, rng)
    >>> print(found.unsolved(np.array([9])).mean().round(2))
    0.1
    """
    seen = np.log(sizes.max()) + 3
    logits = np.r_[np.arange(-seen - 0.5, _LOWEST_LOGIT, -0.75)[::-1], np.arange(-seen, seen, 0.25)]
    rates = np.r_[0, expit(logits)]
    variances, bends = np.linalg.eigh(
        np.exp(-(((logits[:, None] - logits) / _BEND_LENGTH) ** 2) / 2)
    )
    kept = variances > 2e-3 * variances[-1]
    bends = _BEND * bends[:, kept] * np.sqrt(variances[kept]) * np.sign(bends[0, kept])
    features = np.c_[log_expit(logits), log_expit(-logits), np.zeros(len(logits)), bends]
    log_widths = np.r_[0, 0, np.log(np.gradient(logits))[1:-1], 0]
    outcomes, counts = np.unique(
        _rounded(successes) + 1j * _rounded(sizes - successes), return_counts=True
    )
    model = (
        np.ascontiguousarray(np.pad(features.T, [(0, 0), (1, 0)])),
        log_widths,
        _likelihoods(rates, outcomes.real + outcomes.imag, outcomes.real),
        counts * min(1.0, _MOST_QUERIES / len(sizes)),
    )
    return Difficulty(rates, _sample(model, rng))


def _rounded(counts: np.ndarray) -> np.ndarray:
    """To five binary digits, which bounds the number of distinct outcomes."""
    mantissa, exponent = np.frexp(counts)
    return np.ldexp(np.round(mantissa * 32) / 32, exponent)


def _likelihoods(rates: np.ndarray, sizes: np.ndarray, successes: np.ndarray) -> np.ndarray:
    """A row for each query, in proportion to the chance of its counts at each rate."""
    failures = sizes - successes
    power = _MOST_EVENTS / np.maximum(np.minimum(successes, failures), _MOST_EVENTS)
    logs = np.outer(power * successes, np.log(rates[1:]))
    logs += np.outer(power * failures, np.log1p(-rates[1:]))
    logs -= logs.max(axis=1, keepdims=True) * (successes > 0)[:, None]
    return np.ascontiguousarray(np.c_[successes == 0, np.exp(np.maximum(logs, -200))])


def _sample(model: Model, rng: np.random.Generator) -> np.ndarray:
    """The sampler's metric is first the curvature at the mode, and then that run's covariance."""
    turned = np.ascontiguousarray(model[0].T), np.ascontiguousarray(model[2].T)
    size, cells = model[0].shape

    def cost(point: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient, _ = log_posterior(point, model, turned)
        return -value, -gradient

    bounds = [(-2.7, 2.7)] * 2 + [(-8, 8)] * (size - 2)
    mode = minimize(cost, np.zeros(size), jac=True, method="L-BFGS-B", bounds=bounds).x
    hessian = np.array([cost(mode + d)[1] - cost(mode - d)[1] for d in 1e-5 * np.eye(size)]) / 2e-5
    curvatures, axes = np.linalg.eigh((hessian + hessian.T) / 2)
    variances, point = 1 / np.maximum(curvatures, 1), mode
    for count in (_SCOUTS, DRAWS):
        root, out = (axes * np.sqrt(variances)) @ axes.T, np.empty((count, cells + size))
        noise = rng.normal(size=(_WARM_UP + count, size)), rng.random((_WARM_UP + count, 2))
        sample_masses(point, root, model, turned, *noise, _WARM_UP, out)
        point = out[-1, cells:].copy()
        variances, axes = np.linalg.eigh(np.cov(out[:, cells:].T) + root @ root / 10)
    return out[:, :cells]
