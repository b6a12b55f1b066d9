"""How good a reranker a target would take."""

from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit

import simcore

_REACH = 13.0  # of the logit of a parameter: as good as perfect


def needed_quality(
    generator: simcore.Generator, target: float, sizes: Iterable[int]
) -> pd.DataFrame:
    """The least AUC of a Gaussian score, and the most Mallows dispersion, that meet the target.

    Examples
    --------
    >>> needed_quality(simcore.Independent(0.5), 0.3, [1, 2]).round(2)
       n  oracle  auc  dispersion
    0  1    0.50  NaN         NaN
    1  2    0.25  0.9        0.11
    """

    def skill(build: Callable[[float], simcore.Reranker], n: int) -> float:
        def excess(logit: float) -> float:
            return simcore.failure_rate(generator, build(logit), n) - target

        if excess(-_REACH) <= 0:
            return -np.inf
        return np.nan if excess(_REACH) > 0 else brentq(excess, -_REACH, _REACH, xtol=2e-3)

    rows = []
    for n in sizes:
        oracle, auc, dispersion = (
            simcore.failure_rate(generator, simcore.Perfect(), n),
            np.nan,
            np.nan,
        )
        if oracle <= target:
            auc = (1 + expit(skill(lambda x: simcore.GaussianScore((1 + expit(x)) / 2), n))) / 2
            dispersion = expit(-skill(lambda x: simcore.Mallows(expit(-x)), n))
        rows.append((n, oracle, auc, dispersion))
    return pd.DataFrame(rows, columns=["n", "oracle", "auc", "dispersion"])
