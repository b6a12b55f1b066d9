"""Tables for the repeated-insertion kernels, and the choice between them."""

import math
from typing import Any

import numpy as np

from simcore.kernels.mallows import STRIDE, WINDOW, draw_by_counting, draw_by_following
from simcore.rerankers.families.ranked import rank_type
from simcore.rows import Filler
from simcore.streams import RANKINGS, Stream

_MOST_ARRIVALS = 500  # following an item for longer costs more than the tree of counts


def decay(dispersion: float) -> float:
    """Lambda. At both ends a finite stand-in gives the limit to the last digit."""
    return max(-math.log(dispersion), 1e-100) if dispersion else 1e100


def jump_laws(decays: np.ndarray) -> np.ndarray:
    """Each item's mass and scale for `truncated_geometric`."""
    return np.stack([-np.expm1(-decays * np.arange(1, decays.size + 1)), -1 / decays])


def insertion_filler(decays: np.ndarray) -> Filler:
    """Draws the items' final positions, where item i's jumps fall off at the rate ``decays[i]``."""
    n = decays.size
    columns = np.resize(np.arange(n, dtype=rank_type(n)), n + WINDOW)
    laws = np.ascontiguousarray(jump_laws(decays)[:, columns])
    jump_type: Any
    # A window of items settles after about 14 / lambda arrivals. No jump exceeds 37 / lambda.
    if min(n, 14 / decays.min()) <= _MOST_ARRIVALS:
        draw, jump_type = draw_by_following, np.uint8 if n + STRIDE < 2**8 else np.uint16
    else:
        draw, jump_type = draw_by_counting, rank_type(n)

    def fill(stream: Stream, out: np.ndarray) -> None:
        jumps = np.zeros(out.size + n + 4 * WINDOW, jump_type)
        draw(stream.to(RANKINGS), columns, laws, jumps, out.ravel())

    return fill
