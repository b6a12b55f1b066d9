"""CUDA kernels. A generator is ``(a, b, use_johnk, unsolved)``; if b is 0, a is a fixed rate."""

import math
from typing import Any

import numpy as np

from simcore.cuda.device_functions import (
    STATE_SIZE,
    alias_pick,
    cheng_spread,
    device,
    propose_beta,
    propose_quality,
    start,
    truncated_geometric,
    uniform,
)
from simcore.cuda.runtime import cuda

TRIALS_A_THREAD = 64


@device
def _error_rate(state: Any, generator: Any) -> float:
    a, b, unsolved = generator[0], generator[1], generator[3]
    if unsolved > 0 and uniform(state) < unsolved:
        return 1.0
    if b == 0:
        return a
    least, most = min(a, b), max(a, b)
    spread = cheng_spread(least, most)
    while True:
        rate, accepted = propose_beta(state, a, b, generator[2] > 0, least, most, spread)
        if accepted:
            return rate


@cuda.jit
def count_failures(
    stream: Any, generator: Any, table: Any, mass: float, scale: float, size: int, total: Any
) -> None:
    """Picks come from the alias table or, if ``mass`` is positive, from a geometric law."""
    thread, n, state = cuda.grid(1), stream[1], cuda.local.array(STATE_SIZE, np.int64)
    start(state, stream, thread)
    failures = 0
    for _ in range(min(TRIALS_A_THREAD, size - thread * TRIALS_A_THREAD)):
        rate = _error_rate(state, generator)
        rank = (
            truncated_geometric(state, mass, scale, n - 1) if mass > 0 else alias_pick(state, table)
        )
        wrong, accepted = False, False
        while not accepted:
            wrong, accepted = propose_quality(state, n, rate, float(rank))
        failures += int(wrong)
    if failures:
        cuda.atomic.add(total, 0, failures)


@cuda.jit
def draw_rates(stream: Any, generator: Any, out: Any) -> None:
    row, state = cuda.grid(1), cuda.local.array(STATE_SIZE, np.int64)
    if row < out.size:
        start(state, stream, row)
        out[row] = _error_rate(state, generator)


@cuda.jit
def draw_labels(stream: Any, rates: Any, out: Any) -> None:
    """One thread a label, so that neighbouring threads write neighbouring bytes."""
    index, n, state = cuda.grid(1), out.shape[1], cuda.local.array(STATE_SIZE, np.int64)
    if index < out.size:
        start(state, stream, index)
        out[index // n, index % n] = uniform(state) < rates[index // n]


@cuda.jit
def draw_mallows(stream: Any, laws: Any, out: Any) -> None:
    """Each place takes the j-th best of the candidates that are left, which stay in order."""
    row, n, state = cuda.grid(1), out.shape[1], cuda.local.array(STATE_SIZE, np.int64)
    if row < out.shape[0]:
        start(state, stream, row)
        for place in range(n):
            out[row, place] = place
        for place in range(n - 1):
            last = n - 1 - place
            chosen = place + truncated_geometric(state, laws[0, last], laws[1, last], last)
            item = out[row, chosen]
            for index in range(chosen, place, -1):
                out[row, index] = out[row, index - 1]
            out[row, place] = item


@device
def _after(keys: Any, row: int, a: int, b: int) -> bool:
    return keys[a, row] > keys[b, row] or (keys[a, row] == keys[b, row] and a > b)


@cuda.jit
def draw_race(stream: Any, log_weights: Any, keys: Any, out: Any) -> None:
    """Plackett-Luce, by Shell's sort of the log finishing times. ``keys`` is room, item by row."""
    row, n, state = cuda.grid(1), out.shape[1], cuda.local.array(STATE_SIZE, np.int64)
    if row < out.shape[0]:
        start(state, stream, row)
        for item in range(n):
            keys[item, row] = math.log(-math.log(uniform(state))) - log_weights[item]
            out[row, item] = item
        gap = n
        while gap > 1:
            gap = max(1, gap * 5 // 11)
            for index in range(gap, n):
                moving, place = out[row, index], index
                while place >= gap and _after(keys, row, out[row, place - gap], moving):
                    out[row, place] = out[row, place - gap]
                    place -= gap
                out[row, place] = moving
