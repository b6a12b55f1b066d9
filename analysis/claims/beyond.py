"""Claims about votes, protocols that stop early, and continuous quality."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import Generator as Rng
from scipy import stats

import simcore
from simcore import Independent, Mallows, Perfect, UntilAccepted, UntilSettled, Vote, ZipfMandelbrot
from simcore.analysis.claims.claim import claim, grid
from simcore.analysis.claims.evidence import Evidence, mean_is, rate_is
from simcore.analysis.claims.formulas import zipf_pick
from simcore.analysis.claims.scores import verifier_law

_TRIALS = 400_000


@claim(
    "A plurality vote fails at the multinomial chance that the right answer is outvoted",
    "simcore",
    grid(e=0.6, wrong_answers=[1, 3], n=[2, 7]),
    grid(e=0.05, wrong_answers=1, n=301),
)
def plurality_vote(rng: Rng, e: float, wrong_answers: int, n: int) -> Iterator[Evidence]:
    wrong = np.array(
        [c for c in itertools.product(range(n + 1), repeat=wrong_answers) if sum(c) <= n]
    )
    votes = np.c_[n - wrong.sum(1), wrong]
    leaders = votes == votes.max(1, keepdims=True)
    chances = stats.multinomial.pmf(votes, n, [1 - e, *[e / wrong_answers] * wrong_answers])
    rate = chances @ (1 - leaders[:, 0] / leaders.sum(1))
    yield rate_is(rng, rate, Independent(e), Vote(wrong_answers), n)


def _samples_are(rng: Rng, stated: float, deviation: float, *system: Any) -> Iterator[Evidence]:
    """``deviation`` is at least the standard deviation of the number of samples."""
    generator, protocol, n = system
    found = simcore.simulate(
        generator, protocol, n, _TRIALS, rng=rng, threads=1, progress=False
    ).samples
    for value in stated, simcore.expected_samples(*system):
        yield mean_is(value, found, deviation / math.sqrt(_TRIALS), n)


@claim(
    "Resampling until accepted fails as the verifier does, after (1 - (1 - a)^N) / a samples",
    "section 6",
    grid(e=[0.3, 0.9], n=[3, 100]),
)
def until_accepted(rng: Rng, e: float, n: int) -> Iterator[Evidence]:
    system, (rate, a) = (Independent(e), UntilAccepted(0.05, 0.2), n), verifier_law(e, 0.05, 0.2, n)
    yield rate_is(rng, rate, *system)
    yield from _samples_are(rng, (1 - (1 - a) ** n) / a, math.sqrt(1 - a) / a, *system)


@claim(
    "Stopping a two-way vote at a lead of L is gambler's ruin: it fails at 1 / (1 + (1/e - 1)^L)",
    "section 6",
    grid(e=0.35, lead=[2, 4], n=2000),
    grid(e=0.05, lead=30, n=2000),
)
def until_settled(rng: Rng, e: float, lead: int, n: int) -> Iterator[Evidence]:
    system, rate = (Independent(e), UntilSettled(1, lead), n), 1 / (1 + (1 / e - 1) ** lead)
    yield rate_is(rng, rate, *system)
    drift = 1 - 2 * e
    deviation = math.sqrt(lead * (1 - drift**2) / drift**3)  # of the time to reach one end alone
    yield from _samples_are(rng, lead * (1 - 2 * rate) / drift, deviation, *system)


def _quality_is(rng: Rng, stated: float, *system: Any) -> Iterator[Evidence]:
    distribution, reranker, n = system
    trials = min(_TRIALS, 10**7 // n)
    found = simcore.simulate_quality(
        distribution, reranker, n, trials, rng=rng, threads=1, progress=False
    )
    for value in stated, simcore.expected_quality(*system):
        yield mean_is(value, found.mean, found.error, n)


@claim(
    "The best of N uniform qualities is Beta(N, 1), with mean N / (N + 1)",
    "section 6",
    grid(n=[1, 4, 50]),
)
def best_uniform(rng: Rng, n: int) -> Iterator[Evidence]:
    yield from _quality_is(rng, n / (n + 1), stats.uniform(), Perfect(), n)
    level = stats.beta(n, 1).median()
    yield rate_is(rng, 0.5, Independent(level), Perfect(), n)


@claim(
    "The best of N Gaussian qualities tends to Gumbel's law, within a factor 1 + 1 / log N",
    "section 6",
    grid(x=[-0.5, 1.0], n=[10**3, 10**6, 10**9]),
)
def best_gaussian(rng: Rng, x: float, n: int) -> Iterator[Evidence]:
    centre = stats.norm.isf(1 / n)
    level = stats.norm.cdf(centre + x / (n * stats.norm.pdf(centre)))
    system = Independent(level), Perfect(), n
    yield rate_is(rng, math.exp(-math.exp(-x)), *system, slack=1 / math.log(n))


@claim(
    "Under any top pick, mean quality is the mean of the order statistics that it weights",
    "section 6",
    grid(family=["uniform", "norm"], gamma=[0.3, 1.0], n=12),
)
def imperfect_quality(rng: Rng, family: str, gamma: float, n: int) -> Iterator[Evidence]:
    distribution, ranks = getattr(stats, family)(), np.arange(n)[:, None]
    x = np.linspace(distribution.ppf(1e-12), distribution.isf(1e-12), 20_001)
    densities = stats.beta.pdf(distribution.cdf(x), n - ranks, ranks + 1) * distribution.pdf(x)
    stated = zipf_pick(0.5, gamma, n) @ (densities @ x / densities.sum(1))
    reranker = Mallows(0.5) if gamma == 1 else ZipfMandelbrot(0.5, gamma)
    yield from _quality_is(rng, stated, distribution, reranker, n)
