"""Claims about rankings and their first entries."""

import itertools
import math
from collections.abc import Callable, Iterator

import numpy as np
from numpy.random import Generator as Rng
from scipy.optimize import brentq

from simcore import GeneralisedMallows, Mallows, SparseEntmax, ZipfMandelbrot
from simcore.analysis.claims.claim import claim, grid
from simcore.analysis.claims.evidence import DRAWS, Evidence, shares_are, top_pick_is
from simcore.analysis.claims.formulas import geometric, zipf_pick


def _inversions(rankings: np.ndarray) -> np.ndarray:
    columns = np.ascontiguousarray(rankings.T)
    counts = np.zeros(len(rankings), np.int16)
    for earlier, later in itertools.combinations(columns, 2):
        counts += earlier > later
    return counts


def _rankings_follow(rng: Rng, reranker: Mallows, n: int, weight: Callable[..., float]) -> Evidence:
    """Test the share of every permutation, given a function proportional to it."""
    orders = np.array(list(itertools.permutations(range(n))))
    weights, digits = np.array([weight(order) for order in orders]), n ** np.arange(n)
    number = np.full(n**n, len(orders))  # anything but a permutation has probability 0
    number[orders @ digits] = np.arange(len(orders))
    drawn = reranker.sample(n, DRAWS, rng=rng, threads=1)
    return shares_are(weights / weights.sum(), number[drawn @ digits], n)


@claim(
    "A Mallows ranking has probability proportional to q^(Kendall distance)",
    "section 3.2",
    grid(q=[0.3, 0.8, 1.0], n=[2, 4, 5]),
)
def mallows_permutations(rng: Rng, q: float, n: int) -> Iterator[Evidence]:
    yield _rankings_follow(rng, Mallows(q), n, lambda order: q ** _inversions(order[None])[0])


@claim(
    "Its partition function is the product of (1 - q^j) / (1 - q)",
    "section 3.2",
    grid(q=[0.1, 0.4], n=[3, 8, 15]),
)
def mallows_partition(rng: Rng, q: float, n: int) -> Iterator[Evidence]:
    partition = np.prod((1 - q ** np.arange(1, n + 1)) / (1 - q))
    nearest = np.array([1, (n - 1) * q]) / partition  # the true order, and those one swap away
    distances = _inversions(Mallows(q).sample(n, DRAWS, rng=rng, threads=1))
    yield shares_are([*nearest, 1 - nearest.sum()], distances.clip(max=2), n)


@claim(
    "Its top pick is geometric in the true rank",
    "equation 5",
    grid(q=[0.1, 0.5, 0.95], n=[2, 10, 50]),
)
def mallows_top_pick(rng: Rng, q: float, n: int) -> Iterator[Evidence]:
    yield top_pick_is(rng, geometric(q, n), Mallows(q))


@claim(
    "Entmax with gamma below 1 is the Zipf-Mandelbrot law (b (a + j))^-p",
    "equation 9",
    grid(q=[0.01, 0.5], gamma=[0.1, 0.7], n=[3, 20]),
)
def entmax_is_zipf(rng: Rng, q: float, gamma: float, n: int) -> Iterator[Evidence]:
    p, ranks = 1 / (1 - gamma), np.arange(1, n + 1)
    b = -np.log(q) / p
    a = brentq(lambda a: ((a + ranks) ** -p).sum() - b**p, -1 + 1e-9, 1e6)
    yield top_pick_is(rng, (b * (a + ranks)) ** -p, ZipfMandelbrot(q, gamma))
    yield top_pick_is(rng, zipf_pick(q, gamma, n), ZipfMandelbrot(q, gamma))


@claim(
    "As gamma tends to 1, its top pick becomes Mallows's",
    "section 3.3",
    grid(q=[0.2, 0.8], gamma=[1 - 1e-6, 1.0], n=[2, 20]),
)
def entmax_mallows_limit(rng: Rng, q: float, gamma: float, n: int) -> Iterator[Evidence]:
    yield top_pick_is(rng, geometric(q, n), ZipfMandelbrot(q, gamma))


@claim(
    "Entmax with gamma above 1 never picks beyond its first few ranks",
    "equation 9",
    grid(q=[0.6, 0.9], gamma=[1.5, 2.0], n=[3, 20]),
)
def sparse_entmax(rng: Rng, q: float, gamma: float, n: int) -> Iterator[Evidence]:
    yield top_pick_is(rng, zipf_pick(q, gamma, n), SparseEntmax(q, gamma))


@claim(
    "Generalised Mallows weighs each place's inversions by its own dispersion",
    "Fligner and Verducci",
    grid(q=[(0.2, 0.9, 0.5), (0.9, 0.1, 1.0)]),
)
def generalised_mallows(rng: Rng, q: tuple[float, ...]) -> Iterator[Evidence]:
    def weight(order: np.ndarray) -> float:
        return math.prod(q[k] ** (order[k] > order[k:]).sum() for k in range(len(q)))

    yield _rankings_follow(rng, GeneralisedMallows(q), len(q) + 1, weight)
