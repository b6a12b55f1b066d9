"""The paper's formulas as it writes them, sharing no code with the engine's."""

from typing import Any

import numpy as np
from scipy.optimize import brentq


def geometric(dispersion: float, n: int) -> np.ndarray:
    """Equation 5."""
    weights = dispersion ** np.arange(n)
    return weights / weights.sum()


def entmax(scores: np.ndarray, gamma: float) -> np.ndarray:
    """Equation 9, and softmax at ``gamma = 1``."""
    gaps = scores - scores.max()
    if gamma == 1:
        return np.exp(gaps) / np.exp(gaps).sum()

    def shares(threshold: float) -> np.ndarray:
        return np.maximum(1 + (gamma - 1) * (gaps - threshold), 0) ** (1 / (gamma - 1))

    most = 2.0 * scores.size if gamma < 1 else 1 / (gamma - 1)
    return shares(brentq(lambda t: shares(t).sum() - 1, -1e-9, most, xtol=1e-15))


def zipf_pick(dispersion: float, gamma: float, n: int) -> np.ndarray:
    return entmax(np.log(dispersion) * np.arange(n), gamma)


def sum_over_counts(count: Any, top_pick: np.ndarray) -> float:
    """Equations 4 and 12: the mean, over K unacceptable candidates, of the last K picks."""
    return count.pmf(np.arange(1, top_pick.size + 1)) @ top_pick[::-1].cumsum()
