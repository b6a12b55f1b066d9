"""How well an uncertainty orders answers, for the data and for resamples of them."""

import numpy as np

from simcore import arguments
from simcore.kernels.compiler import kernel

METRICS = ("prr", "roc_auc", "pr_auc")


class Outcomes:
    """The answers' qualities. For the two AUCs, an answer is wrong if it is below ``cutoff``."""

    def __init__(self, quality: np.ndarray, max_rejection: float, cutoff: float | None) -> None:
        share = arguments.real("max_rejection", max_rejection, 0, 1, above=True)
        self.size = len(quality)
        self.rejected = int(share * self.size + 1e-9)  # 0.29 * 100 falls short of 29
        if not np.isfinite(quality).all():
            raise ValueError("every quality must be a finite number")
        self.varies = bool(self.size and quality.min() < quality.max())
        mean = quality.mean() if self.size else 0.0
        self.quality, self.wrong = quality - mean, quality < (mean if cutoff is None else cutoff)
        self._harmonic = np.r_[0, np.cumsum(1 / np.arange(1, self.size + 1))]
        self._oracle = Ordering(-quality, self)

    @property
    def once(self) -> np.ndarray:
        """The counts of the data as they are."""
        return np.ones((self.size, 1), np.uint8)

    def resamples(self, draws: int, rng: np.random.Generator) -> np.ndarray:
        """How often each query (row) is in each bootstrap resample (column)."""
        size = self.size
        counts = [np.bincount(rng.integers(size, size=size), minlength=size) for _ in range(draws)]
        return np.array(counts, np.uint8).T.copy()

    def metrics(self, orderings: list["Ordering"], counts: np.ndarray) -> np.ndarray:
        """Shape (orderings, metrics, resamples); NaN where a resample's qualities are all alike."""
        totals = self.wrong.astype(float) @ counts
        best, *found = (
            _sweep(*each.arrays, counts, totals, self._harmonic, self.size - self.rejected)
            for each in [self._oracle, *orderings]
        )
        metrics = np.array(found)
        defined = best[0] > 1e-9 * np.abs(self.quality).max() / self.size
        metrics[:, 0] /= np.where(defined, best[0], np.nan)
        return metrics


class Ordering:
    """The answers by rising uncertainty, and where each run of ties ends."""

    def __init__(self, uncertainty: np.ndarray, outcomes: Outcomes) -> None:
        order = np.argsort(uncertainty)
        self.sorted = uncertainty[order]
        self.last = np.r_[self.sorted[1:] != self.sorted[:-1], True][: len(order)]
        self.arrays = order, self.last, outcomes.quality[order], outcomes.wrong[order] * 1.0


@kernel
def _sweep(
    order: np.ndarray,
    last: np.ndarray,
    quality: np.ndarray,
    wrong: np.ndarray,
    counts: np.ndarray,
    all_wrong: np.ndarray,
    harmonic: np.ndarray,
    always_kept: int,
) -> np.ndarray:
    """The summed lift of mean quality over chance, the ROC's area and the average precision.

    Within a run of ties the k most certain answers have the mean ``offset / k + mean``, so the
    run's share of the area is a difference of harmonic numbers.
    """
    n, draws = counts.shape
    out, seen, run = np.zeros((3, draws)), np.zeros((3, draws)), np.zeros((3, draws))
    for i in range(n):
        row, value, fault = order[i], quality[i], wrong[i]
        for d in range(draws):
            run[0, d] += counts[row, d]
            run[1, d] += counts[row, d] * value
            run[2, d] += counts[row, d] * fault
        if not last[i]:
            continue
        for d in range(draws):
            start, size, faults = seen[0, d], run[0, d], run[2, d]
            mean = run[1, d] / max(size, 1.0)
            low, high = max(int(start), always_kept), max(int(start + size), always_kept)
            offset = seen[1, d] - start * mean
            out[0, d] += offset * (harmonic[high] - harmonic[low]) + mean * (high - low)
            out[1, d] += faults * (start - seen[2, d] + (size - faults) / 2)
            out[2, d] += faults * (all_wrong[d] - seen[2, d]) / max(n - start, 1.0)
        for k in range(3):
            for d in range(draws):
                seen[k, d] += run[k, d]
                run[k, d] = 0.0
    for d in range(draws):
        out[0, d] -= seen[1, d] / n * (n - always_kept)
        out[1, d] /= all_wrong[d] * (n - all_wrong[d])
        out[2, d] /= all_wrong[d]
    return out
