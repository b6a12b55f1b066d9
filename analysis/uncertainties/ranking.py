"""Methods set side by side, with intervals from one shared bootstrap of the queries."""

import numpy as np
import pandas as pd

from simcore.analysis.uncertainties.ordering import METRICS, Ordering, Outcomes
from simcore.progress import tracked
from simcore.threads import ordered_map

_DRAWS_A_STEP = 64
_WORK = 2**24  # queries times resamples
_PAIRS = (("beam", "sample"), ("hybrid", "sample"), ("hybrid", "beam"))


class Bootstrap:
    """Each metric of each column, which is named ``method:candidates`` or just ``method``.

    Intervals are 95% percentile intervals from 2,048 resamples, falling to 256 for many queries.
    """

    def __init__(
        self, scores: pd.DataFrame, outcomes: Outcomes, seed: int, threads: int | None
    ) -> None:
        orderings = [Ordering(scores[name].to_numpy(), outcomes) for name in scores]

        def step(number: int) -> np.ndarray:
            counts = outcomes.resamples(_DRAWS_A_STEP, np.random.default_rng([seed, number]))
            return outcomes.metrics(orderings, counts)

        steps = range(int(np.clip(_WORK // outcomes.size, 256, 2048)) // _DRAWS_A_STEP)
        drawn = ordered_map(step, tracked(steps, "batches of resamples"), threads)
        parts = [outcomes.metrics(orderings, outcomes.once), *drawn]
        self._found = dict(zip(scores, np.concatenate(parts, axis=2), strict=True))

    def ranking(self) -> pd.DataFrame:
        """A row for each column, best PRR first."""
        rows = [_labels(name) | _summary(found) for name, found in self._found.items()]
        table = pd.DataFrame(rows)
        return table.sort_values("prr", ascending=False, kind="stable", ignore_index=True)

    def differences(self) -> pd.DataFrame:
        """For each method, one kind of candidates minus another."""
        found, rows = self._found, []
        for first, second in _PAIRS:
            for method in dict.fromkeys(name.partition(":")[0] for name in found):
                if (a := f"{method}:{first}") in found and (b := f"{method}:{second}") in found:
                    labels = {"method": method, "difference": f"{first} - {second}"}
                    rows.append(labels | _summary(found[a] - found[b]))
        return pd.DataFrame(rows)


def _labels(name: str) -> dict[str, str]:
    method, _, kind = name.partition(":")
    return {"method": method, "candidates": kind}


def _summary(found: np.ndarray) -> dict[str, float]:
    """The first column is the data's own, and the rest are resamples."""
    summary: dict[str, float] = {}
    for name, values in zip(METRICS, found.round(14) + 0.0, strict=True):
        drawn = values[1:][~np.isnan(values[1:])]
        low, high = np.quantile(drawn, [0.025, 0.975]) if drawn.size else (np.nan, np.nan)
        summary |= {name: values[0], f"{name}_low": low, f"{name}_high": high}
    return summary
