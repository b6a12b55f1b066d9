"""The truncated geometric jumps of repeated insertion.

A jump is the whole part of a logarithm. A uniform number's first 23 bits and single precision
nearly always settle it, at half the cost. Only a jump near a whole number takes more of both.
"""

from typing import Any

import numpy as np

from simcore.kernels.bits import start, uniform, words
from simcore.kernels.compiler import inline, kernel
from simcore.kernels.elementary import maximum, minimum, wrap
from simcore.kernels.picks import geometric_quantile
from simcore.kernels.vectors import LANES, astype, count, fma, load, store, view

AT_ONCE = 2 * LANES
"""Tables that repeat with the row carry at least this many extra entries."""

_ONE_BITS, _ROOT_HALF_BITS = 0x3F800000, 0x3F3504F3
# A Chebyshev fit to log1p(f) / f within a factor sqrt(2) of 1, highest power first.
_LOG1P = (
    -0.09895351,
    0.16126248,
    -0.17278206,
    0.19913349,
    -0.24968907,
    0.33334607,
    -0.50000376,
    0.99999994,
)
_ERROR = 2.0**-19.5  # twice what the missing bits, the fit and the roundings add up to


@inline
def rough_jumps(leading: Any, mass: Any, scale: Any) -> Any:
    """Jumps from 23-bit integers, and which of them no further bits could change."""
    x = (1.0 - view(leading | _ONE_BITS, np.float32)) * mass
    octave = (view(1.0 + x, np.int32) - _ROOT_HALF_BITS) >> 23
    steepness = view((127 - octave) << 23, np.float32)
    f, c = fma(x, steepness, steepness - 1.0), _LOG1P
    series = fma(fma(fma(fma(f, c[0], c[1]), f, c[2]), f, c[3]), f, c[4])
    series = fma(fma(fma(series, f, c[5]), f, c[6]), f, c[7])
    length = fma(astype(octave, np.float32), np.log(2.0), f * series) * scale
    jumps = astype(length, np.int32)
    part = length - astype(jumps, np.float32)
    doubt = maximum(mass * scale * -_ERROR, _ERROR) * steepness
    return jumps, minimum(part, 1.0 - part) > doubt


@kernel
def draw_jumps(
    stream: Any, n: int, laws: np.ndarray, rough_laws: np.ndarray, jumps: np.ndarray, size: int
) -> None:
    """Fill the rows that make up the first ``size`` entries, and up to ``AT_ONCE`` more.

    ``laws`` has each column's mass and scale for `geometric_quantile` and its longest jump, and
    ``rough_laws`` has the first two in single precision.
    """
    state, kept = start(stream), np.empty(AT_ONCE, np.int32)
    masses, scales, longest = laws[0], laws[1], laws[2]
    rough_masses, rough_scales = rough_laws[0], rough_laws[1]
    column, step = 0, AT_ONCE % n
    for index in range(0, size, AT_ONCE):
        leading = view(words(state), np.int32) & 0x7FFFFF
        mass, scale = load(rough_masses, column, AT_ONCE), load(rough_scales, column, AT_ONCE)
        drawn, sure = rough_jumps(leading, mass, scale)
        store(jumps, index, astype(drawn, jumps.dtype))
        if count(sure) < AT_ONCE:
            store(kept, 0, leading)
            for lane in range(0, AT_ONCE, LANES):
                u = (astype(load(kept, lane, LANES), np.float64) + uniform(state)) * 2.0**-23
                at = column + lane
                last = astype(load(longest, at, LANES), np.int32)
                mass_at, scale_at = load(masses, at, LANES), load(scales, at, LANES)
                exact = geometric_quantile(u, mass_at, scale_at, last)
                store(jumps, index + lane, astype(exact, jumps.dtype))
        column = wrap(column, step, n)
