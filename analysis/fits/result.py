"""What a fit hands back."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

import simcore
from simcore.analysis.display import Shown
from simcore.analysis.fits.adequacy import Adequacy


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Shown):
    """A law fitted to a pool.

    Attributes
    ----------
    params
        The parameters, by their names in the engine's models.
    on_bound
        The parameters that stopped at a bound, with ``"lower"`` or ``"upper"``.
    generator, reranker
        The law as the engine's models, ready for `simcore.simulate`.
    observed
        The points that were fitted: ``n``, and the failure of the ``oracle`` and the ``selector``.
    """

    selector: str
    method: str
    params: dict[str, float]
    on_bound: dict[str, str]
    generator: Any
    reranker: Any
    observed: pd.DataFrame

    def failure_rate(self, n: Any) -> Any:
        """The law's own failure rate. Beyond the pool, `forecast` is the safer guide."""
        return simcore.failure_rate(self.generator, self.reranker, n)

    @property
    def table(self) -> pd.DataFrame:
        """A row for each parameter."""
        return pd.DataFrame({"parameter": list(self.params), "value": list(self.params.values())})

    @property
    def cautions(self) -> list[str]:
        """What a reader must know before relying on this fit."""
        return [
            f"{name} = {self.params[name]:.4g} sits on its {side} bound, so it is no estimate."
            for name, side in self.on_bound.items()
        ]

    @property
    def findings(self) -> list[str]:
        """The fit in words."""
        return self.cautions


@dataclass(frozen=True, eq=False, repr=False)
class ChosenFit(Fit):
    """The fit of the family that held-out queries chose.

    Attributes
    ----------
    family
        The generator's family and the reranker's.
    intervals
        Each parameter's 95% interval, if the family is right.
    unpinned
        The parameters that the pool cannot pin down.
    families
        Every family tried, best first: its held-out cross-entropy above the best one's
        (``excess``), the standard ``error`` of that, and its fitted ``generator`` and ``reranker``.
    adequacy, paper
        How simulations of this family, and of the best of the paper's, compare with the pool.
    test
        With a dev and a test split, the test queries' curves, laid out like ``observed``.
    """

    family: str
    intervals: dict[str, tuple[float, float]]
    unpinned: tuple[str, ...]
    families: pd.DataFrame
    adequacy: Adequacy
    paper: Adequacy
    test: pd.DataFrame | None

    @property
    def table(self) -> pd.DataFrame:
        low, high = zip(*self.intervals.values(), strict=True)
        pinned = [name not in self.unpinned for name in self.params]
        return super().table.assign(low=low, high=high, pinned=pinned)

    @property
    def cautions(self) -> list[str]:
        notes = [
            f"This pool cannot pin down {name}: its interval runs from "
            "{:.3g} to {:.3g}.".format(*self.intervals[name])
            for name in self.unpinned
        ]
        if self.adequacy.describes is False:
            notes.append(f"Even the chosen family misses: {self.adequacy.gap}.")
        if self.family.endswith("once)"):
            notes.append(
                "The scores are places in one ranking of each query's samples. The law is for a "
                "fresh ranking at each N, which differs from subsets of that one."
            )
        return notes

    @property
    def findings(self) -> list[str]:
        verdict = {
            True: "The paper's laws describe this pool, at the N that it measures.",
            False: "The paper's laws do not describe this pool.",
            None: "This pool is too small to tell whether the paper's laws describe it.",
        }[self.paper.describes]
        sentences = [
            f"Of {len(self.families)} families, held-out queries choose {self.family}.",
            f"{verdict} The best of them is {self.paper.family}, where at worst {self.paper.gap}.",
        ]
        if self.test is not None:
            n, measured = self.test["n"].iloc[-1], self.test["selector"].iloc[-1]
            sentences.append(
                f"Fitted on the dev split, the law fails {self.failure_rate(n):.1%} of the time at "
                f"N = {n:,}; the test split shows {measured:.1%}."
            )
        return sentences + self.cautions
