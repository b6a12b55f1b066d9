"""Claims about rerankers that score each candidate."""

import math
from collections.abc import Callable, Iterator

import numpy as np
from numpy.random import Generator as Rng
from scipy import integrate, stats
from scipy.special import ndtr

from simcore import GaussianScore, HackableReward, Independent, SoftBestOfN, Verifier
from simcore.analysis.claims.claim import claim, grid
from simcore.analysis.claims.evidence import Evidence, rate_is


def _roc_law(e: float, n: int, right_above: Callable[[np.ndarray], np.ndarray]) -> float:
    """N e times the integral of (1 - e F - (1 - e) T)^(N - 1), with F the normal tail at z."""
    z = np.linspace(-9, 20, 20_001)
    others = (n - 1) * np.log1p(-(e * ndtr(-z) + (1 - e) * right_above(z)).clip(0, 1 - 1e-16))
    return n * e * integrate.trapezoid(stats.norm.pdf(z) * np.exp(others), z)


@claim(
    "A Gaussian score fails at the integral over its ROC curve, averaged over its skill",
    "simcore",
    grid(e=0.4, auc=0.8, spread=[0.0, 1.0], n=[3, 100]),
    grid(e=0.4, auc=0.999, spread=0.0, n=10**6),
)
def gaussian_score(rng: Rng, e: float, auc: float, spread: float, n: int) -> Iterator[Evidence]:
    model = GaussianScore(auc, spread)
    rates = [_roc_law(e, n, lambda z, d=d: ndtr(d - z)) for d in model.separations]  # type: ignore[misc]
    yield rate_is(rng, float(np.mean(rates)), Independent(e), model, n)


@claim(
    "So does a hackable reward, whose failure falls and then rises past that of one sample",
    "simcore",
    grid(e=0.3, tail=0.2, n=[1, 30, 3000]),
)
def hackable_reward(rng: Rng, e: float, tail: float, n: int) -> Iterator[Evidence]:
    d = math.sqrt(2) * stats.norm.ppf(0.9)
    rate = _roc_law(e, n, lambda z: ndtr(d - z * np.exp(tail / 2 * z.clip(0) ** 2)))
    yield rate_is(rng, rate, Independent(e), HackableReward(0.9, tail), n)


def verifier_law(e: float, false_accept: float, false_reject: float, n: int) -> tuple[float, float]:
    """The failure rate, and the chance that one candidate is accepted."""
    accepted = e * false_accept + (1 - e) * (1 - false_reject)
    none = (1 - accepted) ** n
    rate = (1 - none) * e * false_accept / accepted + none * e * (1 - false_accept) / (1 - accepted)
    return rate, accepted


@claim(
    "A verifier levels off at the share of accepted candidates that are wrong",
    "simcore",
    grid(e=0.6, false_accept=0.1, n=[3, 1000]),
    grid(e=0.6, false_accept=0.0, n=[4, 800]),
)
def verifier_floor(rng: Rng, e: float, false_accept: float, n: int) -> Iterator[Evidence]:
    rate, _ = verifier_law(e, false_accept, 0.2, n)
    yield rate_is(rng, rate, Independent(e), Verifier(false_accept, 0.2), n)


@claim(
    "Soft best-of-N fails at the binomial mean of K / (K + (N - K) exp(1 / T))",
    "simcore",
    grid(e=0.5, temperature=[0.1, 1.0], n=[3, 500]),
)
def soft_best_of_n(rng: Rng, e: float, temperature: float, n: int) -> Iterator[Evidence]:
    k = np.arange(n + 1)
    rate = stats.binom.pmf(k, n, e) @ (k / (k + (n - k) * math.exp(1 / temperature)))
    yield rate_is(rng, rate, Independent(e), SoftBestOfN(temperature), n)
