"""The true rank of a reranker's top pick, and whether that candidate is acceptable."""

from typing import Any

import numpy as np

from simcore.kernels.beta import cheng, cheng_spread
from simcore.kernels.bits import start, uniform, words
from simcore.kernels.compiler import inline, kernel
from simcore.kernels.elementary import log1p, maximum, minimum
from simcore.kernels.vectors import (
    LANES,
    append,
    astype,
    count,
    full,
    gather,
    lane_numbers,
    load,
    store_clipped,
    where,
)

ALIAS_BITS = 24
_ALIAS_MASK = 2**ALIAS_BITS - 1
_THRESHOLD_MASK = 2**40 - 1  # so that signed words serve too
_QUEUE = 1024


@inline
def geometric_quantile(u: Any, mass: Any, scale: Any, last: Any) -> Any:
    """Invert the law proportional to ``q**k`` on 0 to ``last``.

    ``mass`` is ``1 - q**(last + 1)`` and ``scale`` is ``1 / log(q)``.
    """
    return minimum(astype(log1p(-u * mass) * scale, np.int32), last)


@inline
def truncated_geometric(state: Any, mass: Any, scale: Any, last: Any) -> Any:
    return geometric_quantile(uniform(state), mass, scale, last)


@kernel
def draw_geometric_picks(stream: Any, n: int, mass: float, scale: float, size: int) -> np.ndarray:
    state = start(stream)
    out = np.empty(size, np.int32)
    for index in range(0, size, LANES):
        store_clipped(out, index, truncated_geometric(state, mass, scale, n - 1))
    return out


@kernel
def alias_table(probabilities: np.ndarray, size: int) -> np.ndarray:
    """Walker's alias table by Vose's method: in each word, a 40-bit threshold above an alias.

    ``size`` is a power of two, so that choosing an entry has no bias.
    """
    height, table = np.empty(size), np.empty(size, np.uint64)
    short, tall = np.empty(size, np.int32), np.empty(size, np.int32)
    shorts = talls = mode = 0
    for i in range(size):
        height[i] = probabilities[i] * size if i < probabilities.size else 0.0
        mode = i if height[i] > height[mode] else mode
        if height[i] < 1.0:
            short[shorts], shorts = i, shorts + 1
        else:
            tall[talls], talls = i, talls + 1
        table[i] = i  # its own alias, until it needs another
    while shorts:
        shorts -= 1
        i = short[shorts]
        donor = tall[talls - 1] if talls else mode  # rounding can leave no donor
        table[i] = (int(height[i] * 2.0**40) << ALIAS_BITS) | donor
        if talls:
            height[donor] -= 1.0 - height[i]
            if height[donor] < 1.0:
                short[shorts], shorts, talls = donor, shorts + 1, talls - 1
    return table


@inline
def alias_pick(state: Any, table: np.ndarray) -> Any:
    bits = words(state)
    own = bits & (table.size - 1)
    entry = gather(table, own)
    keep = ((bits >> ALIAS_BITS) & _THRESHOLD_MASK) < ((entry >> ALIAS_BITS) & _THRESHOLD_MASK)
    return astype(where(keep, own, entry & _ALIAS_MASK), np.int32)


@kernel
def draw_alias_picks(stream: Any, table: np.ndarray, size: int) -> np.ndarray:
    state = start(stream)
    out = np.empty(size, np.int32)
    for index in range(0, size, LANES):
        store_clipped(out, index, alias_pick(state, table))
    return out


@kernel
def count_by_labels(stream: Any, n: int, error_rates: np.ndarray, picks: np.ndarray) -> int:
    """Trials whose pick is unacceptable, from every candidate's label. Fastest for small ``n``."""
    state = start(stream)
    lanes = lane_numbers(full(LANES, 0, np.int64))
    failures = 0
    for index in range(0, picks.size, LANES):
        trials = minimum(lanes + index, picks.size - 1)
        rate, acceptable = gather(error_rates, trials), full(LANES, 0, np.int64)
        for _ in range(n):
            acceptable += astype(uniform(state) > rate, np.int64)
        wrong = acceptable <= astype(gather(picks, trials), np.int64)
        failures += count(wrong & (lanes < picks.size - index))
    return failures


@inline
def propose_quality(state: Any, n: int, rate: Any, rank: Any) -> Any:
    """Whether a proposal for the pick's quality is unacceptable, and whether to accept it.

    Give each candidate a uniform quality, unacceptable below the error rate. The candidate of true
    rank j has the (j + 1)-th highest of n uniforms, which is Beta(n - j, j + 1), so its quality can
    be drawn without the others. No binomial probability is computed.
    """
    a, b = n - rank, rank + 1.0
    least, most = minimum(a, b), maximum(a, b)
    w, accepted = cheng(state, least, most, cheng_spread(least, most))
    return where(a < b, w, most) * (1.0 - rate) < where(a < b, most, w) * rate, accepted


@kernel
def count_by_quality(stream: Any, n: int, error_rates: np.ndarray, picks: np.ndarray) -> int:
    """Trials whose pick is unacceptable, in a time that does not depend on ``n``."""
    state = start(stream)
    lanes = lane_numbers(full(LANES, 0, np.int64))
    size = picks.size
    # Trials whose proposal is rejected wait in a queue, which keeps every lane busy.
    rates, ranks = np.zeros(_QUEUE + 2 * LANES), np.zeros(_QUEUE + 2 * LANES)
    failures = taken = waiting = 0
    while taken < size or waiting:
        fresh = min(_QUEUE - waiting, size - taken)
        for i in range(fresh):
            rates[np.uintp(waiting + i)] = error_rates[np.uintp(taken + i)]
            ranks[np.uintp(waiting + i)] = picks[np.uintp(taken + i)]
        taken, queued, waiting = taken + fresh, waiting + fresh, 0
        for index in range(0, queued, LANES):
            rate, rank = load(rates, index, LANES), load(ranks, index, LANES)
            wrong, accepted = propose_quality(state, n, rate, rank)
            live = lanes < queued - index
            failures += count(live & accepted & wrong)
            append(rates, waiting, rate, live & ~accepted)
            waiting = append(ranks, waiting, rank, live & ~accepted)
    return failures
