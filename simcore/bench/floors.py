"""Work that no sampler can avoid."""

from typing import Any

import numpy as np

from simcore.kernels.bits import start, words
from simcore.kernels.compiler import kernel
from simcore.kernels.vectors import LANES, count


@kernel
def _draw_words(stream: Any, number: int) -> int:
    state = start(stream)
    mixed = words(state)
    for _ in range(number // LANES):
        mixed ^= words(state)
    return count(mixed == 0)  # a use, so that the loop is not optimised away


def draw_bits(words_each: float, size: int) -> None:
    _draw_words((1, 1, 0, 0), int(words_each * size))


def write_output(bytes_each: int, size: int) -> None:
    np.empty(bytes_each * size, np.uint8).fill(1)
