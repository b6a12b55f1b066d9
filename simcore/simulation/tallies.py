"""What blocks of trials add up to."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import betainccinv, betaincinv, ndtri

_TAIL = 0.025


@dataclass(frozen=True)
class Tally:
    """Failures counted in plain trials."""

    trials: int = 0
    failures: int = 0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.trials + other.trials, self.failures + other.failures)

    @property
    def rel_error(self) -> float:
        """Relative standard error. A run of nothing but failures is not taken as certainty."""
        if not self.failures:
            return math.inf
        return math.sqrt(max(self.trials - self.failures, 1) / (self.trials * self.failures))

    def interval(self) -> tuple[float, float]:
        """Clopper and Pearson's exact 95% interval."""
        bad, good = self.failures, self.trials - self.failures
        low = float(betaincinv(bad, good + 1, _TAIL)) if bad else 0.0
        return low, float(betainccinv(bad + 1, good, _TAIL)) if good else 1.0


@dataclass(frozen=True)
class WeightedTally:
    """Failures in tilted trials, with the logs of the sums of their weights and squared weights."""

    trials: int = 0
    failures: int = 0
    log_sum: float = -math.inf
    log_squares: float = -math.inf

    @classmethod
    def of(cls, log_weights: np.ndarray) -> "WeightedTally":
        """From each trial's log weight, which is minus infinity where it did not fail."""
        failed = log_weights[log_weights > -np.inf]
        if not failed.size:
            return cls(log_weights.size)
        top = float(failed.max())
        weights = np.exp(failed - top)
        sums = top + math.log(weights.sum()), 2 * top + math.log((weights * weights).sum())
        return cls(log_weights.size, failed.size, *sums)

    def __add__(self, other: "WeightedTally") -> "WeightedTally":
        return WeightedTally(
            self.trials + other.trials,
            self.failures + other.failures,
            float(np.logaddexp(self.log_sum, other.log_sum)),
            float(np.logaddexp(self.log_squares, other.log_squares)),
        )

    @property
    def log_rate(self) -> float:
        return min(self.log_sum - math.log(self.trials), 0.0)

    @property
    def rel_error(self) -> float:
        if self.failures < 2:
            return math.inf
        variance = math.exp(self.log_squares - 2 * self.log_sum) - 1 / self.trials
        return math.sqrt(max(variance, self.trials**-2))

    def log_interval(self) -> tuple[float, float]:
        """The normal 95% interval of the log rate."""
        half = -float(ndtri(_TAIL)) * self.rel_error
        return self.log_rate - half, min(self.log_rate + half, 0.0)
