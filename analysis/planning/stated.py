"""A plan from stated models, by their exact law."""

import bisect
from collections.abc import Callable

import numpy as np
import pandas as pd

import simcore
from simcore.analysis.planning.quality import needed_quality
from simcore.analysis.planning.result import Plan
from simcore.arguments import MAX_N

_EVERY_N_TO = 32
_ROUNDING = 1 + 1e-9  # the law's own error must not push an exact tie over the target


def stated_plan(
    generator: simcore.Generator, reranker: simcore.Reranker, target: float, max_n: int | None
) -> Plan:
    """Climb a ladder of N until the law meets the target, and bisect the last rung."""
    simcore.Reranker.require(reranker)
    max_n = int(min(max_n or MAX_N, reranker.horizon or 1))

    def law(n: int) -> float:
        return simcore.failure_rate(generator, reranker, n)

    def first(above: int, met: int) -> int:
        return bisect.bisect(range(met), False, above + 1, key=lambda n: law(n) <= bar)

    bar = target * _ROUNDING
    rates: dict[int, float] = {}
    found, below = None, 0
    for n in _ladder(max_n):
        rates[n] = law(n)
        if found is None and rates[n] <= bar:
            found = first(below, n)
        if found is not None and n >= max(10 * found, 1000):
            break
        below = n
    best = _lowest(rates, law)
    if found is None and rates[best] <= bar:  # a dip between two rungs
        found = first(max(n for n in rates if n < best and rates[n] > bar), best)
    curve = pd.DataFrame(sorted(rates.items()), columns=["n", "failure"])
    floor = rates[best] if found is None else None
    return Plan(
        selector=str(reranker),
        target=target,
        verdict="unreachable" if found is None else "reachable",
        n=found,
        n_low=found,
        n_high=found,
        floor=floor,
        floor_low=floor,
        floor_high=floor,
        best_n=best if rates[max(rates)] > 1.001 * rates[best] + 1e-12 else None,
        max_n=max_n,
        quality=needed_quality(generator, target, sorted({min(n, max_n) for n in (10, 100, 1000)})),
        curve=curve.assign(low=curve["failure"], high=curve["failure"]),
    )


def _ladder(max_n: int) -> list[int]:
    rungs = np.r_[1:_EVERY_N_TO, _EVERY_N_TO * 2 ** np.r_[0:10:0.5, 10:25:2], max_n]
    return np.unique(rungs[rungs <= max_n].astype(int)).tolist()


def _lowest(rates: dict[int, float], law: Callable[[int], float]) -> int:
    """The N of the lowest rate, narrowed down between the rungs. It is added to ``rates``."""
    while True:
        sizes = sorted(rates)
        at = int(np.argmin([rates[n] for n in sizes]))
        best = sizes[at]
        if at in (0, len(sizes) - 1) or rates[sizes[-1]] <= 1.001 * rates[best]:
            return best
        middles = {(best + other) // 2 for other in (sizes[at - 1], sizes[at + 1])} - set(sizes)
        if not middles:
            return best
        rates.update({n: law(n) for n in middles})
