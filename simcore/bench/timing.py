"""Timing of the cases."""

import time
from functools import partial
from typing import Any

from numba.core import event

from simcore.bench import floors
from simcore.bench.cases import Case, Draw

_REPEATS = 4
_MOST_BYTES = 2**28


def seconds_each(draw: Draw, seconds: float, most: int = 2**62) -> float:
    """The best time for one draw, in batches that grow until one takes about ``seconds``."""

    def timed(size: int) -> float:
        start = time.perf_counter()
        draw(size)
        return time.perf_counter() - start

    draw(1)
    size = 1
    while (taken := timed(size)) < seconds / 2 and size < most:
        size = min(most, int(size * min(16, seconds / taken)))
    return min(taken, *(timed(size) for _ in range(_REPEATS))) / size


def measure(case: Case, seconds: float) -> list[dict[str, Any]]:
    """One row for each baseline. The floors are timed on one thread."""
    with event.install_recorder("numba:compiler_lock") as recorder:
        case.ours(1)
    moments = [moment for moment, _ in recorder.buffer]
    most = max(1, _MOST_BYTES // max(case.output_bytes, 1))
    ours = seconds_each(case.ours, seconds, most)
    bits = seconds_each(partial(floors.draw_bits, case.words), seconds / 10)
    write = partial(floors.write_output, case.output_bytes)
    # The output floor is for as large an array as ours: a small one would stay in the cache.
    size = min(most, max(1, int(seconds / ours)))
    output = case.output_bytes and seconds_each(lambda _: write(size), 0, 1) / size
    return [
        {
            "draw": case.draw,
            "n": case.n,
            "ns": ours * 1e9,
            "baseline": name,
            "speedup": seconds_each(baseline, seconds) / ours,
            "over_bits": ours / bits,
            "over_output": ours / output if output else None,
            "compile_s": moments[-1] - moments[0] if moments else 0.0,
        }
        for name, baseline in case.baselines.items()
    ]
