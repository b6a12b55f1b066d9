"""The verdict on an exact law, from how its slope changes at the largest N that it reaches.

Let s be the slope of the log rate against log N. It grows in step with N for an exponential,
settles at the exponent of a power law, and dies away as a power of N above a floor. For anything
slower than a power law it dies away as a power of log N.
"""

import math
from collections.abc import Callable

import numpy as np

from simcore.analysis.stressing.verdict import Behaviour

STEP = math.log(10) / 2
"""Between the logs of the last few N."""

RISE = 1e-3
"""The least relative rise that counts as a reversal."""


def judge_law(n: np.ndarray, logs: np.ndarray, law: Callable[[float], float]) -> Behaviour:
    """From log rates at rising ``n``, and a function that gives it at any other."""
    reach = float(n[-1])
    if logs[-1] == -np.inf:
        return Behaviour("exponential", math.inf, reach)
    best = int(np.argmax(logs <= logs.min() + 1e-9))
    if logs[-1] > logs[best] + RISE:
        return Behaviour("reversal", _best_n(n[max(best - 1, 0)], n[best + 1], law), reach)
    if logs[-1] > -1e-9:
        return Behaviour("floor", 1.0, reach)
    if n.size < 5:
        return Behaviour("unknown", None, reach)
    return Behaviour(*_from_slopes(n[-5:], np.minimum(logs[-5:], -1e-12)), reach)


def _best_n(low: float, high: float, law: Callable[[float], float]) -> float:
    """Ternary search, and then a look at each of the last few, since votes depend on parity."""
    while high - low > max(12, 1e-3 * low):
        left, right = 2 * math.floor((2 * low + high) / 6), 2 * math.ceil((low + 2 * high) / 6)
        low, high = (low, right) if law(left) <= law(right) else (left, high)
    candidates = np.unique(np.linspace(low, high, 13).round())
    return float(candidates[np.argmin(np.round([law(n) for n in candidates], 9))])


def _from_slopes(n: np.ndarray, logs: np.ndarray) -> tuple[str, float | None]:
    rates = -np.diff(logs) / np.diff(n)
    slopes = -np.diff(logs) / np.diff(np.log(n))
    slope, changes = slopes[-1], np.diff(slopes)
    if slope > 10 and abs(rates[-1] / rates[-2] - 1) < 0.03:
        return "exponential", float(rates[-1])
    if abs(slope) < 2e-5 and logs[-1] < -0.01:
        return "floor", math.exp(logs[-1])
    if _fades_with_log_n(n, logs):
        return "slower than power law", None
    # A floor's extrapolated level stays put as the rate moves on.
    relative = np.exp(np.minimum(logs - logs[-1], 300))
    before, level = _limit(relative[:-1]), _limit(relative)
    if level > 0.02 and abs(before - level) < 0.1 * level * min(abs(slope), 1):
        return "floor", math.exp(logs[-1]) * level
    if slope > 0 and abs(changes[-2:]).max() < 2e-3 * slope:
        return "power law", float(slope)
    if slope > 0 and abs(_limit(slopes) / slope - 1) < (0.2 if changes[-1] > 0 else 0.05):
        return "power law", _limit(slopes)
    if abs(slope) < max(2e-5, min(0.01, abs(slopes[:2]).max() / 4)):  # dying away, if unevenly
        return "floor", math.exp(logs[-1])
    return "unknown", None


def _fades_with_log_n(n: np.ndarray, logs: np.ndarray) -> bool:
    """Whether the slope falls as ``(log N)**-a``, and so its changes as ``(log N)**-(a + 1)``.

    It is the slope of the log odds, which settles into that form sooner.
    """
    slopes = -np.diff(logs - np.log(-np.expm1(logs))) / np.diff(np.log(n))
    earlier, later = -np.diff(slopes)[-2:]
    if not (slopes[-1] > 0 and 0 < later < earlier):
        return False
    a = later / slopes[-1] / STEP * math.log(n[-2])
    return 0.2 < a < 1.4 and abs(math.log(earlier / later) / STEP * math.log(n[-3]) - a - 1) < 0.6


def _limit(values: np.ndarray) -> float:
    """Where the last three values lead, by Aitken's extrapolation. NaN if they diverge."""
    earlier, later = np.diff(values[-3:])
    ratio = later / earlier if earlier else math.nan
    return float(values[-1] + later * ratio / (1 - ratio)) if 0 <= ratio < 0.98 else math.nan
