"""Every method on one pool, and what can be learnt from them."""

import logging
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from simcore.analysis.display import Shown
from simcore.analysis.uncertainties import breakdowns
from simcore.analysis.uncertainties.abstention import Abstention, abstention, tuning_queries
from simcore.analysis.uncertainties.estimators import METHODS
from simcore.analysis.uncertainties.findings import findings
from simcore.analysis.uncertainties.judge import Judge
from simcore.analysis.uncertainties.ordering import Outcomes
from simcore.analysis.uncertainties.ranking import Bootstrap
from simcore.analysis.uncertainties.rejection import undefined

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False, repr=False)
class UncertaintyStudy(Shown):
    """Each table is computed when it is first read, and is empty if the pool lacks its inputs."""

    judge: Judge
    others: tuple[Judge, ...]
    methods: list[str]
    kinds: list[str]
    quality_name: str | None
    target: float
    max_rejection: float
    cutoff: float | None
    seed: int

    @property
    def _shown(self) -> pd.DataFrame:
        table = self.scores.reset_index() if self.ranking.empty else self.ranking
        return table.drop(columns=table.filter(regex="auc_").columns)

    @cached_property
    def findings(self) -> list[str]:
        """The study in words."""
        return list(findings(self))

    @cached_property
    def scores(self) -> pd.DataFrame:
        """By query, a column ``method:candidates`` for each score. Baselines get the first kind."""
        return self._scored(self.judge)

    @cached_property
    def facts(self) -> pd.DataFrame:
        """By query: the answer's length, beam mass and its thresholds, and duplicate samples."""
        return breakdowns.query_facts(self.judge)

    @cached_property
    def labels(self) -> np.ndarray | None:
        table = self.judge.pool.table
        if "correct" not in table or not table["correct"].take(self.judge.rows).drop_null():
            return None
        return self.judge.quality(None)

    @cached_property
    def quality(self) -> np.ndarray | None:
        """What the methods are ranked against, or None if nothing can rank them."""
        values = self.judge.quality(self.quality_name) if self.quality_name else self.labels
        if values is not None and (reason := undefined(self._outcomes(values))):
            log.warning("The methods cannot be ranked: %s", reason)
            return None
        return values

    @cached_property
    def ranking(self) -> pd.DataFrame:
        """PRR, ROC-AUC and PR-AUC of each score, with 95% intervals, best PRR first."""
        return self._bootstrap.ranking() if self._bootstrap else pd.DataFrame()

    @cached_property
    def differences(self) -> pd.DataFrame:
        """Beams minus samples, and the hybrid minus each, with paired 95% intervals."""
        return self._bootstrap.differences() if self._bootstrap else pd.DataFrame()

    @cached_property
    def abstention(self) -> Abstention | None:
        if self.labels is None:
            return None
        tuning = tuning_queries(self.judge, self.seed)
        return abstention(self.scores, self.labels, tuning, self.target, self.max_rejection)

    @cached_property
    def by_length(self) -> pd.DataFrame:
        """Mean beam mass and share of duplicate samples, by the answer's length in tokens."""
        return breakdowns.by_length(self.facts)

    @cached_property
    def by_rank(self) -> pd.DataFrame:
        """Mean beam mass by rank."""
        has_beams = "beam" in self.judge.kinds
        return breakdowns.by_rank(self.judge.sources) if has_beams else pd.DataFrame()

    @cached_property
    def ranking_by_length(self) -> pd.DataFrame:
        if (quality := self.quality) is None:
            return pd.DataFrame()
        bins = breakdowns.length_bins(self.facts).items()
        return self._ranked("n_tokens", {k: (self.scores[rows], quality[rows]) for k, rows in bins})

    @cached_property
    def ranking_by_width(self) -> pd.DataFrame:
        """The ranking for this pool's search and for each of the others, on the same queries."""
        if self.quality is None:
            return pd.DataFrame()
        parts = {self.judge.width: (self.scores, self.quality)}
        for judge in self.others:
            if judge.width in parts:
                raise ValueError(f"two of the pools have {judge.width} candidates a query")
            if (rows := judge.index.get_indexer(self.judge.index)).min() < 0:
                raise ValueError(f"the pool of width {judge.width} lacks some of the queries")
            quality = judge.quality(self.quality_name)  # the top beam changes with the width
            parts[judge.width] = self._scored(judge).iloc[rows], quality[rows]
        return self._ranked("width", dict(sorted(parts.items())))

    @cached_property
    def spread(self) -> pd.DataFrame:
        """The standard deviations of scores and of PRR between runs of samples."""
        outcomes = None if self.quality is None else self._outcomes(self.quality)
        return breakdowns.sampling_spread(self.judge, self.methods, outcomes)

    @cached_property
    def _bootstrap(self) -> Bootstrap | None:
        if self.quality is None:
            return None
        return Bootstrap(self.scores, self._outcomes(self.quality), self.seed, self.judge.threads)

    def _outcomes(self, quality: np.ndarray) -> Outcomes:
        return Outcomes(quality, self.max_rejection, self.cutoff)

    def _ranked(self, label: str, parts: dict[Any, tuple[pd.DataFrame, Any]]) -> pd.DataFrame:
        ranked = {name: (scores, self._outcomes(q)) for name, (scores, q) in parts.items()}
        return breakdowns.ranked_parts(label, ranked, self.seed, self.judge.threads)

    def _scored(self, judge: Judge) -> pd.DataFrame:
        columns = {}
        for kind in self.kinds:
            names = [m for m in self.methods if kind == self.kinds[0] or not METHODS[m].baseline]
            for name, values in judge.score(names, kind).items():
                columns[name, kind if METHODS[str(name)].spread else ""] = values
        order = sorted(columns, key=lambda key: self.methods.index(key[0]))
        return pd.DataFrame({":".join(filter(None, key)): columns[key] for key in order})
