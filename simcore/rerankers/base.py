"""What every reranker shares."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

import numpy as np

from simcore import arguments
from simcore.kernels.picks import alias_table, draw_alias_picks
from simcore.kernels.sums import log_tails
from simcore.rerankers._race import race_filler
from simcore.rows import Filler, draw_rows
from simcore.streams import PICKS, Seed, Stream

if TYPE_CHECKING:
    from simcore.laws.mixing import Mixing

Table = TypeVar("Table")


def remembered(build: Callable[[Any, int], Table]) -> Callable[[Any, int], Table]:
    """Keep what a method built for the last many small ``n`` and the last two large ones."""
    small, large = functools.lru_cache(256)(build), functools.lru_cache(2)(build)

    @functools.wraps(build)
    def method(self: "Reranker", n: int) -> Table:
        if not self.fixed:
            return build(self, n)
        return small(self, n) if n <= 4096 else large(self, n)

    return method


@dataclass(frozen=True)
class Reranker(ABC):
    """Orders candidates at random, by their true ranks. Rank 0 is the best.

    A subclass is a frozen dataclass with `log_weights`. The other methods follow from that, and
    are there to override where the model has a shortcut.
    """

    fixed: ClassVar[bool] = False
    """Whether the fields alone decide the weights, so that tables may be kept between calls."""

    @abstractmethod
    def log_weights(self, n: int) -> np.ndarray:
        """Logs of numbers proportional to the chance that each true rank is picked."""

    def top_pick(self, n: int) -> np.ndarray:
        """The probability that each of ``n`` true ranks is picked, best first.

        Examples
        --------
        >>> from simcore import Polynomial
        >>> Polynomial(1).top_pick(4).round(3)
        array([0.4, 0.3, 0.2, 0.1])
        """
        logs = self._listed_weights(n)
        weights = np.exp(logs - logs.max())
        return weights / weights.sum()

    def sample(
        self, n: int, size: int = 1, *, rng: Seed = None, threads: int | None = None
    ) -> np.ndarray:
        """``size`` rankings, each listing the ``n`` true ranks from the first choice to the last.

        The type is the narrowest unsigned integer that holds ``n - 1``.

        Examples
        --------
        >>> from simcore import Perfect
        >>> Perfect().sample(4)
        array([[0, 1, 2, 3]], dtype=uint8)
        """
        n = arguments.listed(n, "a sample")
        fill = self.ranking_filler(n)
        return draw_rows(fill, n, size, rank_type(n), self.block_rows(n), rng, threads)

    def block_rows(self, n: int) -> int:
        """Rankings a block: as many as stay in the cache."""
        return max(1, 2**16 // n)

    @remembered
    def ranking_filler(self, n: int) -> Filler:
        """Draws whole rankings: Plackett-Luce, with ranks of zero weight last in true order."""
        return race_filler(self._listed_weights(n))

    @remembered
    def pick_sampler(self, n: int) -> Callable[[Stream, int], np.ndarray]:
        """Draws the true ranks of a number of top picks."""
        table = alias_table(self.top_pick(n), 1 << (n - 1).bit_length())
        return lambda stream, size: draw_alias_picks(stream.to(PICKS), table, size)

    @remembered
    def pick_quantile(self, n: int) -> Callable[[np.ndarray], np.ndarray]:
        """The rising map that turns a standard exponential variate into a top pick."""
        depths = -log_tails(self._listed_weights(n))
        return lambda variates: np.searchsorted(depths, variates, side="right") - 1

    def log_failure(self, mixing: "Mixing", n: np.ndarray) -> np.ndarray:
        """The exact log failure rate at each ``n``."""
        return np.array([mixing.log_sum(log_tails(self._listed_weights(k))) for k in n.tolist()])

    def _listed_weights(self, n: int) -> np.ndarray:
        with np.errstate(divide="ignore"):
            return self.log_weights(arguments.listed(n, type(self).__name__))

    @staticmethod
    def require(value: Any) -> None:
        arguments.instance("reranker", value, Reranker, "Mallows(0.5)")

    def __str__(self) -> str:
        shown = (getattr(self, f.name) for f in fields(self) if f.repr)
        return f"{type(self).__name__}({', '.join(getattr(v, '__name__', str(v)) for v in shown)})"


def rank_type(n: int) -> Any:
    return np.uint8 if n <= 2**8 else np.uint16 if n <= 2**16 else np.uint32
