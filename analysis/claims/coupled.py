"""Claims about exchangeable candidates, whose error rate t varies from query to query."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import Generator as Rng
from scipy import special, stats

from simcore import BetaCoupled, Mallows, Mixed, Perfect, ZipfMandelbrot
from simcore.analysis.claims.claim import claim, grid
from simcore.analysis.claims.evidence import DRAWS, Evidence, rate_is, rate_within, shares_are
from simcore.analysis.claims.formulas import sum_over_counts, zipf_pick

_SHAPES = [(0.1, 0.46), (2.0, 0.7), (3.0, 5.0)]
_DENSITIES = {
    "triangular": stats.triang(0.6),
    "exponential": stats.truncexpon(2, scale=0.5),
    "uniform to 0.8": stats.uniform(0.1, 0.7),
}


@claim(
    "A perfect reranker fails at the rate E[t^N]",
    "equation 11",
    grid(density=list(_DENSITIES), n=[1, 4]),
)
def perfect_moment(rng: Rng, density: str, n: int) -> Iterator[Evidence]:
    t = _DENSITIES[density]
    yield rate_is(rng, t.moment(n), Mixed(t), Perfect(), n)


@claim(
    "Under Beta(a, b) that is the product of (a + i - 1) / (a + b + i - 1)",
    "equation 11",
    grid(shapes=_SHAPES, n=[1, 5, 20, 1000]),
    grid(shapes=(2.0, 60.0), n=[100, 2000]),
)
def beta_moment(rng: Rng, shapes: tuple[float, float], n: int) -> Iterator[Evidence]:
    (a, b), i = shapes, np.arange(n)
    yield rate_is(rng, float(np.prod((a + i) / (a + b + i))), BetaCoupled(a, b), Perfect(), n)


@claim(
    "The number of unacceptable candidates is beta-binomial",
    "section 4",
    grid(shapes=_SHAPES, n=[1, 6, 30]),
)
def beta_binomial(rng: Rng, shapes: tuple[float, float], n: int) -> Iterator[Evidence]:
    labels = BetaCoupled(*shapes).sample(n, DRAWS, rng=rng, threads=1)
    yield shares_are(stats.betabinom.pmf(range(n + 1), n, *shapes), labels.sum(1), n)


@claim(
    "Any reranker fails at the beta-binomial mean of its last K top-pick probabilities",
    "equation 12",
    grid(shapes=_SHAPES, gamma=[0.2, 1.0], n=[2, 10, 200]),
    grid(shapes=(2.0, 60.0), gamma=[0.99, 1.0], n=[100, 3000]),
)
def beta_law(rng: Rng, shapes: tuple[float, float], gamma: float, n: int) -> Iterator[Evidence]:
    reranker = Mallows(0.3) if gamma == 1 else ZipfMandelbrot(0.3, gamma)
    rate = sum_over_counts(stats.betabinom(n, *shapes), zipf_pick(0.3, gamma, n))
    yield rate_is(rng, rate, BetaCoupled(*shapes), reranker, n)


@claim(
    "A perfect reranker follows a power law: N^b times the rate tends to G(a + b) / G(a)",
    "equation 27",
    grid(shapes=[*_SHAPES, (2.0, 14.0)], n=[10**6, 10**9]),
)
def power_law(rng: Rng, shapes: tuple[float, float], n: int) -> Iterator[Evidence]:
    a, b = shapes
    yield rate_is(rng, special.poch(a, b) * n**-b, BetaCoupled(a, b), Perfect(), n, slack=1e-3)


@claim(
    "For b below 1 the rate lies between Gautschi's bounds",
    "appendix A.5",
    grid(a=[0.1, 2.0], b=[0.3, 0.9], n=[1, 10, 10**4]),
)
def gautschi_bounds(rng: Rng, a: float, b: float, n: int) -> Iterator[Evidence]:
    low, high = (math.log(special.poch(a, b) * (a + b + n - k) ** -b) for k in (0, 1))
    yield rate_within(rng, low, high, BetaCoupled(a, b), Perfect(), n)


def _vanishing_bound(t: Any, q: float, n: int) -> float:
    """Log of a bound on Mallows's rate that tends to 0 unless t has an atom at 1.

    For any cut c, failure needs t above c, or else a failure at an error rate of c or less.
    """
    cuts = 1 - np.geomspace(1e-9, 0.9, 500)
    independent = n * np.log(q * (1 - cuts) + cuts) - math.log1p(-(q**n))
    return np.logaddexp(t.logsf(cuts), independent).min()


@claim(
    "Mallows stays error-free under densities that are not Beta: it obeys a vanishing bound",
    "appendix A.6",
    grid(density=list(_DENSITIES), q=0.5, n=[10, 3000, 10**6]),
)
def any_density(rng: Rng, density: str, q: float, n: int) -> Iterator[Evidence]:
    t = _DENSITIES[density]
    yield rate_within(rng, -math.inf, _vanishing_bound(t, q, n), Mixed(t), Mallows(q), n)


@claim(
    "With no density it need not be: the rate levels off at the share that is never solved",
    "simcore",
    grid(share=[1e-6, 0.25], q=[0.0, 0.5], n=[5, 1000, 10**6]),
)
def unsolved_floor(rng: Rng, share: float, q: float, n: int) -> Iterator[Evidence]:
    t, floor = _DENSITIES["triangular"], math.log(share)
    ceiling = np.logaddexp(floor, _vanishing_bound(t, q, n))
    yield rate_within(rng, floor, ceiling, Mixed(t, unsolved=share), Mallows(q), n)
