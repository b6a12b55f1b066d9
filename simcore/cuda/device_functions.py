"""The CPU kernels' own steps, compiled for one GPU thread.

Those steps are written in a few primitives on vectors. Here the same code is bound to primitives on
scalars, so no algorithm is stated twice.
"""

import functools
import math
from typing import Any

from simcore.cuda.runtime import cuda
from simcore.kernels import beta, bits, elementary, picks, vectors
from simcore.plugins.rebinding import rebind

device = cuda.jit(device=True)

STATE_SIZE = 6  # the seed, four words of the counter, and a word not yet used


@device
def start(state: Any, stream: Any, index: int) -> None:
    """Point ``state`` at one thread's part of a stream."""
    state[0], state[1], state[2], state[3] = stream[0], index, stream[1], stream[2]
    state[4] = stream[3] << 28


@device
def words(state: Any) -> int:
    """The next 64 bits, straight from Philox, as seeding a faster generator would not pay."""
    state[4] += 1
    if state[4] & 1 == 0:
        return int(state[5])
    first, second = philox(
        int(state[1]), int(state[2]), int(state[3]), int(state[4]), int(state[0])
    )
    state[5] = ((second >> 32 ^ 2**31) - 2**31) << 32 | second & 0xFFFFFFFF  # signed, if simulated
    return first


@device
def uniform(state: Any) -> float:
    return ((words(state) & (2**52 - 1)) + 0.5) * 2.0**-52


_PRIMITIVES = {
    bits.words: words,
    bits.uniform: uniform,
    elementary.log: math.log,
    elementary.log1p: device(lambda x: math.log1p(max(x, 2.0**-53 - 1))),
    elementary.exp: device(lambda x: math.exp(min(max(x, -600.0), 600.0))),
    vectors.sqrt: math.sqrt,
    vectors.where: device(lambda mask, yes, no: yes if mask else no),
    vectors.astype: device(lambda value, dtype: int(value)),
    vectors.gather: device(lambda array, index: int(array[index])),
}


@functools.cache
def _on_device(function: Any) -> Any:
    def replace(value: Any) -> Any:
        return _on_device(value) if hasattr(value, "py_func") or _is_primitive(value) else value

    return _PRIMITIVES.get(function) or device(rebind(function.py_func, replace))


def _is_primitive(value: Any) -> bool:
    return any(value is primitive for primitive in _PRIMITIVES)


philox = _on_device(bits.philox)
cheng_spread = _on_device(beta.cheng_spread)
propose_beta = _on_device(beta.propose_beta)
truncated_geometric = _on_device(picks.truncated_geometric)
alias_pick = _on_device(picks.alias_pick)
propose_quality = _on_device(picks.propose_quality)
