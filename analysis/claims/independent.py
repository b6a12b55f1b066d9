"""Claims about independent candidates, each unacceptable with probability e."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.random import Generator as Rng
from scipy import integrate, optimize, special, stats

from simcore import Independent, Mallows, Perfect, Polynomial, Random, TopPick, ZipfMandelbrot
from simcore.analysis.claims.claim import claim, grid
from simcore.analysis.claims.evidence import Evidence, rate_is, rate_within
from simcore.analysis.claims.formulas import sum_over_counts, zipf_pick


@claim(
    "A perfect reranker fails at the rate e^N",
    "equation 2",
    grid(e=[0.3, 0.9], n=[1, 2, 5, 20]),
    grid(e=0.3, n=[50, 200]),
)
def perfect_reranker(rng: Rng, e: float, n: int) -> Iterator[Evidence]:
    yield rate_is(rng, e**n, Independent(e), Perfect(), n)


@claim(
    "A random reranker fails at the rate e",
    "equation 3",
    grid(e=[0.05, 0.6], n=[1, 7, 20, 10**6]),
)
def random_reranker(rng: Rng, e: float, n: int) -> Iterator[Evidence]:
    yield rate_is(rng, e, Independent(e), Random(), n)


@claim(
    "Any reranker fails at the binomial mean of its last K top-pick probabilities",
    "equation 4",
    grid(e=[0.3, 0.8], n=[2, 6, 15]),
)
def any_top_pick(rng: Rng, e: float, n: int) -> Iterator[Evidence]:
    weights = rng.exponential(size=n)
    rate = sum_over_counts(stats.binom(n, e), weights / weights.sum())
    yield rate_is(rng, rate, Independent(e), TopPick(lambda _: weights), n)


@claim(
    "Mallows fails at the rate ((q (1 - e) + e)^N - q^N) / (1 - q^N)",
    "equation 8",
    grid(e=[0.3, 0.8], q=[0.1, 0.5, 0.95], n=[2, 10]),
    grid(e=0.3, q=0.5, n=[50, 200, 600]),
)
def mallows_law(rng: Rng, e: float, q: float, n: int) -> Iterator[Evidence]:
    rate = ((q * (1 - e) + e) ** n - q**n) / (1 - q**n)
    yield rate_is(rng, rate, Independent(e), Mallows(q), n)


@claim(
    "That falls exponentially: its ratio to (q (1 - e) + e)^N tends to 1",
    "appendix A.1",
    grid(e=[0.3, 0.7], q=[0.1, 0.7], n=[100, 1000, 10_000]),
)
def mallows_rate(rng: Rng, e: float, q: float, n: int) -> Iterator[Evidence]:
    limit = n * math.log(q * (1 - e) + e)
    yield rate_within(rng, limit - 1e-4, limit + 1e-4, Independent(e), Mallows(q), n)


@claim(
    "Linear weights fail at the rate (e (1 - e) + N e^2 + e) / (N + 1)",
    "equation 13",
    grid(e=[0.3, 0.8], n=[1, 3, 12, 1000]),
)
def linear_law(rng: Rng, e: float, n: int) -> Iterator[Evidence]:
    yield rate_is(rng, (e * (1 - e) + n * e**2 + e) / (n + 1), Independent(e), Polynomial(1), n)


@claim(
    "Polynomial weights of degree r level off at e^(r + 1)",
    "equation 16",
    grid(e=[0.3, 0.8], r=[1, 2, 3], n=[10**5, 10**6]),
)
def polynomial_floor(rng: Rng, e: float, r: int, n: int) -> Iterator[Evidence]:
    yield rate_is(rng, e ** (r + 1), Independent(e), Polynomial(r), n, slack=1e-3)


@claim(
    "Zipf-Mandelbrot fails at the rate of the Hurwitz integral",
    "equations 10, 24",
    grid(e=[0.3, 0.7], q=0.2, gamma=[0.3, 0.8], n=[2, 10, 300]),
)
def zipf_integral(rng: Rng, e: float, q: float, gamma: float, n: int) -> Iterator[Evidence]:
    p = 1 / (1 - gamma)
    b = -math.log(q) / p
    a = optimize.brentq(
        lambda a: special.zeta(p, a + 1) - special.zeta(p, a + n + 1) - b**p, -1 + 1e-9, 1e4
    )

    def integrand(t: float) -> float:
        mallows = ((1 - e) * math.exp(-t) + e) ** n - math.exp(-t * n)
        return t ** (p - 1) * math.exp(-(a + 1) * t) / -math.expm1(-t) * mallows

    integral = integrate.quad(integrand, 0, 100, points=[1 / n, 1], epsabs=0)[0]
    rate = integral / (b**p * math.gamma(p))
    yield rate_is(rng, rate, Independent(e), ZipfMandelbrot(q, gamma), n)


@claim(
    "Zipf-Mandelbrot is error-free: equation 4 holds as it falls",
    "section 3.3",
    grid(e=0.3, q=0.1, gamma=0.98, n=[5, 30, 300, 5000]),
)
def zipf_error_free(rng: Rng, e: float, q: float, gamma: float, n: int) -> Iterator[Evidence]:
    rate = sum_over_counts(stats.binom(n, e), zipf_pick(q, gamma, n))
    yield rate_is(rng, rate, Independent(e), ZipfMandelbrot(q, gamma), n)


@claim(
    "It falls as N^(-gamma / (1 - gamma)), with the constant in docs/laws.md",
    "simcore",
    grid(e=0.3, q=0.1, gamma=[0.3, 0.5, 0.8], n=[10**4, 10**5]),
    grid(e=0.3, q=0.1, gamma=0.96, n=10**6),
)
def zipf_rate(rng: Rng, e: float, q: float, gamma: float, n: int) -> Iterator[Evidence]:
    p = 1 / (1 - gamma)
    constant = (-np.log(q) / p) ** -p * ((1 - e) ** (1 - p) - 1) / (p - 1)
    system = Independent(e), ZipfMandelbrot(q, gamma), n
    yield rate_is(rng, constant * n ** (1 - p), *system, slack=2e-3)
