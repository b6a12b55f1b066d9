"""The sums behind the exact laws, in logs."""

import math

import numpy as np

from simcore.kernels.compiler import inline, kernel

_NEGLIGIBLE = 55.0  # 1e7 terms this many nats below a sum cannot change it


@inline
def _add(scale: float, total: float, log_term: float) -> tuple[float, float]:
    """Add a term to ``total * exp(scale)``. Rescaling seldom keeps rounding from building up."""
    if log_term > scale + 100:
        return log_term, total * math.exp(scale - log_term) + 1
    return scale, total + (math.exp(log_term - scale) if log_term > -math.inf else 0.0)


@kernel
def log_tails(log_weights: np.ndarray) -> np.ndarray:
    """Log of the share of the weight at each index and beyond; then minus infinity."""
    out = np.empty(log_weights.size + 1)
    out[-1] = scale = -math.inf
    total = 0.0
    for j in range(log_weights.size - 1, -1, -1):
        scale, total = _add(scale, total, log_weights[j])
        out[j] = scale + math.log(total)
    whole = out[0]
    for j in range(log_weights.size):
        out[j] -= whole
    return out


@inline
def _log_step(n: int, good: int, logit: float, alpha: float, beta: float) -> float:
    """Log of P(good + 1 are acceptable) / P(good are): beta-binomial, or binomial if alpha is 0."""
    ways = (n - good) / (good + 1)
    if alpha:
        return math.log(ways * (beta + good) / (alpha + (n - good - 1)))
    return math.log(ways) - logit


@inline
def _log_sum(tails: np.ndarray, logit: float, alpha: float, beta: float) -> float:
    """Log of the mean of ``exp(tails)`` over the number of acceptable candidates.

    Probabilities come from their ratios, outward from the mean count, and are normalised by their
    own sum. Differences of log-gamma would lose digits at large n.
    """
    n = tails.size - 1
    if math.isinf(logit):
        return 0.0 if logit > 0 else -math.inf
    centre = min(n, int((n + 1) / (1 + math.exp(min(logit, 700.0)))))
    mass_scale, mass = 0.0, 1.0
    scale, total = _add(-math.inf, 0.0, tails[centre])
    for direction in (-1, 1):
        good, log_p = centre, 0.0
        while 0 <= good + direction <= n:
            log_p += direction * _log_step(n, min(good, good + direction), logit, alpha, beta)
            good += direction
            mass_scale, mass = _add(mass_scale, mass, log_p)
            scale, total = _add(scale, total, log_p + tails[good])
            # A binomial only falls from here, and tails are at most 1 and fall as good rises.
            if not alpha and log_p < (scale if direction < 0 else 0.0) - _NEGLIGIBLE:
                break
    return scale + math.log(total) - mass_scale - math.log(mass)


@kernel
def log_binomial_sums(tails: np.ndarray, logits: np.ndarray) -> np.ndarray:
    """Log failure rate for each logit of an independent error rate."""
    out = np.empty(logits.size)
    for i in range(logits.size):
        out[i] = _log_sum(tails, logits[i], 0.0, 0.0)
    return out


@kernel
def log_beta_binomial_sum(tails: np.ndarray, alpha: float, beta: float) -> float:
    return _log_sum(tails, math.log(alpha) - math.log(beta), alpha, beta)
