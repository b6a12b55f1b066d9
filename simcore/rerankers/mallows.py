"""The Mallows reranker."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from simcore import arguments
from simcore.kernels.mallows import STRIDE, TREES, WINDOW, draw_by_counting, draw_by_following
from simcore.kernels.picks import draw_geometric_picks
from simcore.rerankers.base import Reranker, rank_type, remembered
from simcore.rows import Filler
from simcore.streams import PICKS, RANKINGS, Stream

if TYPE_CHECKING:
    from simcore.laws.mixing import Mixing

_MOST_ARRIVALS = 500  # following an item for longer costs more than the tree of counts
_SHORT_SUM = 2000  # terms that take less time than an integral


@dataclass(frozen=True)
class Mallows(Reranker):
    """A ranking's probability is proportional to ``dispersion ** inversions``.

    ``dispersion`` is exp(-lambda), from 0 (perfect) to 1 (random). True rank j, counting from 0, is
    picked with probability proportional to ``dispersion ** j``.

    Examples
    --------
    >>> Mallows(0.5).top_pick(3) * 7
    array([4., 2., 1.])
    """

    dispersion: float
    fixed = True

    def __post_init__(self) -> None:
        arguments.keep_real(self, "dispersion", 0, 1)

    @property
    def _decay(self) -> float:
        """Lambda. At both ends a finite stand-in gives the limit to the last digit."""
        return max(-math.log(self.dispersion), 1e-100) if self.dispersion else 1e100

    def log_weights(self, n: int) -> np.ndarray:
        if not self.dispersion:
            return np.r_[0, np.full(n - 1, -np.inf)]
        return np.arange(n) * math.log(self.dispersion)

    def block_rows(self, n: int) -> int:
        return max(2**18 // n, TREES if n <= 2**20 else 1)

    @remembered
    def ranking_filler(self, n: int) -> Filler:
        columns = np.resize(np.arange(n, dtype=rank_type(n)), n + WINDOW)
        masses, scale = -np.expm1(-self._decay * (columns + 1.0)), -1 / self._decay
        jump_type: Any
        # A window of items settles after about 14 / lambda arrivals. No jump exceeds 37 / lambda.
        if min(n, 14 / self._decay) <= _MOST_ARRIVALS:
            draw, jump_type = draw_by_following, np.uint8 if n + STRIDE < 2**8 else np.uint16
        else:
            draw, jump_type = draw_by_counting, rank_type(n)

        def fill(stream: Stream, out: np.ndarray) -> None:
            jumps = np.zeros(out.size + n + 4 * WINDOW, jump_type)
            draw(stream.to(RANKINGS), columns, masses, scale, jumps, out.ravel())

        return fill

    def pick_sampler(self, n: int) -> Callable[[Stream, int], np.ndarray]:
        mass, scale = -math.expm1(-self._decay * n), -1 / self._decay
        return lambda stream, size: draw_geometric_picks(stream.to(PICKS), n, mass, scale, size)

    def pick_quantile(self, n: int) -> Callable[[np.ndarray], np.ndarray]:
        decay = self._decay
        log_mass = math.log(-math.expm1(-decay * n))
        return lambda v: np.clip(np.logaddexp(-decay * n, log_mass - v) // -decay, 0, n - 1)

    def log_failure(self, mixing: "Mixing", n: np.ndarray) -> np.ndarray:
        if self.dispersion == 0:
            return mixing.log_moment(n)
        if self.dispersion == 1:
            return mixing.log_moment(np.ones(1, int)).repeat(n.size)
        short = (n <= _SHORT_SUM) & mixing.sums_directly
        logs = np.empty(n.size)
        logs[short] = super().log_failure(mixing, n[short])
        logs[~short] = mixing.log_mean(self._log_law, n[~short])
        return logs

    def _log_law(self, logit: np.ndarray, n: Any) -> np.ndarray:
        """Equation 8, ``((q + (1-q) e)**n - q**n) / (1 - q**n)``, with nothing left to cancel."""
        log_q, log_rest = -self._decay, math.log1p(-self.dispersion)
        log_wrong, log_right = -np.logaddexp(0, -logit), -np.logaddexp(0, logit)
        log_base = np.where(
            log_rest + log_right < -1,
            np.log1p(-np.exp(log_rest + log_right)),
            np.logaddexp(log_q, log_rest + log_wrong),
        )
        excess = log_rest + log_wrong - log_q  # the log of base / q - 1
        log_share = np.where(
            excess < -60, np.log(n) + excess, np.log(-np.expm1(-n * np.logaddexp(0, excess)))
        )
        return n * log_base + log_share - np.log(-np.expm1(n * log_q))
