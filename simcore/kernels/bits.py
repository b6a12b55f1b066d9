"""Random bits: one xoshiro256++ generator a lane, each seeded by Philox4x32-10.

Philox (Salmon et al., 2011) turns a stream's address into unrelated states, however close two
addresses are. xoshiro256++ (Blackman and Vigna, 2021) then draws several times faster than Philox.
"""

from typing import Any

import numba
import numpy as np

from simcore.kernels.compiler import inline, kernel, subroutine
from simcore.kernels.vectors import LANES, full, lane_numbers, registers, store, view

_LOW = 0xFFFFFFFF
_ONE_BITS = 0x3FF0000000000000


@inline
def philox(c0: Any, c1: Any, c2: Any, c3: Any, key: int) -> Any:
    """Encrypt a counter of four 32-bit words, each held in a 64-bit lane, into two 64-bit words."""
    k0, k1 = key & _LOW, (key >> 32) & _LOW
    for _ in range(10):
        p0, p1 = (c0 & _LOW) * 0xD2511F53, (c2 & _LOW) * 0xCD9E8D57
        c0, c1, c2, c3 = (p1 >> 32) ^ c1 ^ k0, p1 & _LOW, (p0 >> 32) ^ c3 ^ k1, p0 & _LOW
        k0, k1 = (k0 + 0x9E3779B9) & _LOW, (k1 + 0xBB67AE85) & _LOW
    return (c0 & _LOW) | (c1 << 32), (c2 & _LOW) | (c3 << 32)


@subroutine
def _first_state(seed: int, n: int, block: int, purpose: int) -> Any:
    zero = full(LANES, 0, np.uint64)
    c0 = lane_numbers(zero) + (purpose << 8)
    c1, c2, c3 = zero + n, zero + (block & _LOW), zero + (block >> 32)
    return philox(c0, c1, c2, c3, seed) + philox(c0 + LANES, c1, c2, c3, seed)


@numba.njit(inline="always")  # by Numba, not LLVM: the registers must belong to the caller
def start(stream: Any) -> Any:
    """The generators' state at the address of a ``Stream``."""
    first = _first_state(stream[0], stream[1], stream[2], stream[3])
    state = registers(4, first[0])
    state[0], state[1], state[2], state[3] = first
    return state


@inline
def _rotate(x: Any, by: int) -> Any:
    return (x << by) | (x >> (64 - by))


@inline
def words(state: Any) -> Any:
    """The next 64 bits of each lane."""
    s0, s1, s2, s3 = state[0], state[1], state[2], state[3]
    state[0] = s0 ^ s3 ^ s1
    state[1] = s1 ^ s2 ^ s0
    state[2] = s2 ^ s0 ^ (s1 << 17)
    state[3] = _rotate(s3 ^ s1, 45)
    return _rotate(s0 + s3, 23) + s0


@inline
def uniform(state: Any) -> Any:
    """Odd multiples of 2**-53: never 0 or 1, and ``1 - u`` is exact."""
    return view((words(state) >> 12) | _ONE_BITS, np.float64) - (1 - 2.0**-53)


@kernel
def uniforms(stream: Any, size: int) -> np.ndarray:
    state = start(stream)
    out = np.empty(size + LANES)
    for index in range(0, size, LANES):
        store(out, index, uniform(state))
    return out[:size]
