"""PRR, rejection curves and AUCs, none of which depends on the order of tied answers."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from simcore.analysis.uncertainties.ordering import Ordering, Outcomes


def prr(uncertainty: ArrayLike, quality: ArrayLike, max_rejection: float = 0.5) -> float:
    """The prediction-rejection ratio: 1 for a perfect ordering, and 0 for chance.

    With ``R = floor(max_rejection * n)``, the area is the mean, for r from 0 to R - 1, of the mean
    quality of the n - r most certain answers. PRR is its lift over the mean quality, as a share of
    an oracle's. Two Series are matched by their index, and anything else by position.

    Examples
    --------
    >>> round(prr([1, 2, 3, 4, 5, 6], [1, 1, 0, 1, 0, 1]), 4)
    0.0357
    """
    scores, values = paired(uncertainty, quality)
    outcomes = Outcomes(values, max_rejection, None)
    if reason := undefined(outcomes):
        raise ValueError(f"PRR is undefined: {reason}")
    return _metric(0, scores, outcomes)


def roc_auc(uncertainty: ArrayLike, quality: ArrayLike, *, cutoff: float | None = None) -> float:
    """The chance that a wrong answer is less certain than a right one; a tie counts half.

    An answer is wrong if its quality is below ``cutoff``, which by default is the mean quality.

    Examples
    --------
    >>> roc_auc([1, 2, 2, 3], [1, 1, 0, 0])
    0.875
    """
    return _metric(1, *_two_classes(uncertainty, quality, cutoff))


def pr_auc(uncertainty: ArrayLike, quality: ArrayLike, *, cutoff: float | None = None) -> float:
    """The average precision in finding wrong answers, which are as in `roc_auc`.

    Examples
    --------
    >>> round(pr_auc([1, 2, 2, 3], [1, 1, 0, 0]), 4)
    0.8333
    """
    return _metric(2, *_two_classes(uncertainty, quality, cutoff))


def rejection_curve(uncertainty: ArrayLike, quality: ArrayLike) -> pd.DataFrame:
    """The mean ``quality`` left at each share ``rejected``, and an ``oracle``'s.

    Examples
    --------
    >>> rejection_curve([1, 2, 2, 3], [1, 1, 0, 0])["quality"].round(2).tolist()
    [0.5, 0.67, 0.75, 1.0]
    """
    scores, values = paired(uncertainty, quality)
    _, runs, sizes = np.unique(scores, return_inverse=True, return_counts=True)
    averaged, kept = np.repeat(np.bincount(runs, values) / sizes, sizes), np.arange(len(values)) + 1
    return pd.DataFrame(
        {
            "rejected": (kept - 1) / len(kept),
            "quality": (averaged.cumsum() / kept)[::-1],
            "oracle": (np.sort(values)[::-1].cumsum() / kept)[::-1],
        }
    )


def undefined(outcomes: Outcomes) -> str | None:
    """Why there is no PRR, if there is none."""
    if outcomes.rejected < 2:
        return f"max_rejection covers under 2 of the {outcomes.size} answers"
    return None if outcomes.varies else "every answer has the same quality"


def paired(uncertainty: Any, quality: Any) -> tuple[np.ndarray, np.ndarray]:
    both = isinstance(uncertainty, pd.Series) and isinstance(quality, pd.Series)
    if both and not uncertainty.index.equals(quality.index):
        ids, quality = uncertainty.index.astype(str), quality.set_axis(quality.index.astype(str))
        if not quality.index.is_unique or not ids.isin(quality.index).all():
            raise ValueError("quality must have one value for each query_id in its index")
        quality = quality.loc[ids]
    scores, values = np.asarray(uncertainty, float), np.asarray(quality, float)
    if scores.ndim != 1 or scores.shape != values.shape or not scores.size:
        raise ValueError(f"give one quality an uncertainty, got {values.shape} for {scores.shape}")
    if (gaps := np.isnan(scores) | ~np.isfinite(values)).any():
        raise ValueError(f"answer {gaps.argmax()} has no uncertainty, or no finite quality")
    return scores, values


def _two_classes(
    uncertainty: ArrayLike, quality: ArrayLike, cutoff: float | None
) -> tuple[np.ndarray, Outcomes]:
    scores, values = paired(uncertainty, quality)
    outcomes = Outcomes(values, 1, cutoff)
    if outcomes.wrong.all() or not outcomes.wrong.any():
        raise ValueError("an AUC needs both right and wrong answers")
    return scores, outcomes


def _metric(number: int, scores: np.ndarray, outcomes: Outcomes) -> float:
    found = outcomes.metrics([Ordering(scores, outcomes)], outcomes.once)[0, number, 0]
    return round(float(found), 14) + 0.0
