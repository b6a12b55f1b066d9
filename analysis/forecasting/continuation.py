"""Continuing a measured curve, by averaging over Gaussian-process accounts of it.

A curve is a sum of changes, each complete after about s samples: the sum over s of
``w(s) (1 - 1/s)**N``. For a score that form is exact, with w the change in the chance of a wrong
answer at the top 1/s of scores. The weights get a Gaussian-process prior in log s. Everything is on
the arcsine scale, where a rate's sampling error is the same at every level.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

DRAWS = 4000
_STEP = 0.25
_LOG_SCALES = np.arange(0, 22, _STEP)


@dataclass(frozen=True, eq=False)
class Account:
    """One way in which a curve may have come about. Arrays run over every N, measured or not.

    Attributes
    ----------
    decay
        The weights' size falls as ``s**-decay``.
    memory
        The distance in log s over which the weights keep their sign.
    amplitudes
        Equally likely sizes of the weights, in radians.
    prior
        How likely this account is beside the others, before the curve is seen.
    baselines
        Equally likely curves of rates, from which the curve departs. Without any it departs from
        a constant.
    drivers
        Curves in radians, a standard normal multiple of each of which is added.
    roughness
        The size of departures at N = 1 that neighbouring N do not share. They fade as ``N**-1.5``.
    """

    decay: float
    memory: float
    amplitudes: Sequence[float]
    prior: float = 1.0
    baselines: np.ndarray | None = None
    drivers: Sequence[np.ndarray] = ()
    roughness: float = 0.0


def angle(rates: np.ndarray) -> np.ndarray:
    """The arcsine of the root of a rate."""
    return np.arcsin(np.sqrt(np.clip(rates, 0, 1)))


def rate(angles: np.ndarray) -> np.ndarray:
    """The inverse of `angle`."""
    return np.sin(np.clip(angles, 0, np.pi / 2)) ** 2


def continue_curve(
    losses: np.ndarray, sizes: np.ndarray, accounts: Sequence[Account], rng: np.random.Generator
) -> np.ndarray:
    """Posterior draws, in radians, of the curve from the last measured N on.

    ``losses`` has a row for each query, and a column for each of the first ``sizes``. Each account
    and amplitude is weighted by its marginal likelihood. The curve's errors at different N are
    strongly correlated, and their covariance is taken from the queries.
    """
    queries, known = losses.shape
    mean = losses.mean(axis=0)
    # The added half query stands for a kind that has not been seen, as in `mean_interval`.
    unseen = (1 + np.minimum.outer(sizes[:known], sizes[:known]) / sizes[known - 1]) / 2
    noise = ((losses - mean).T @ (losses - mean) + unseen) / queries**2
    inside = (mean * queries + 0.5) / (queries + 1)
    slopes = 0.5 / np.sqrt(inside * (1 - inside))
    noise *= np.outer(slopes, slopes)
    noise += np.diag(1e-7 * np.diag(noise))

    fits, evidence = [], []
    for account in accounts:
        baselines = np.zeros((1, len(sizes))) if account.baselines is None else account.baselines
        centres = angle((baselines * queries + 0.5) / (queries + 1))
        gaps = angle(inside) - centres[:, :known]
        changes = _changes(sizes, account)
        rough = np.eye(len(sizes), known) * account.roughness / sizes[:known] ** 1.5
        share = account.prior / len(account.amplitudes) / len(centres)
        for amplitude in account.amplitudes:
            basis = np.column_stack(
                [np.ones(len(sizes)), *account.drivers, amplitude * changes, rough]
            )
            lower = np.linalg.cholesky(basis[:known] @ basis[:known].T + noise)
            # SciPy's triangular solver would set its BLAS threads spinning against NumPy's.
            white, gain = (np.linalg.solve(lower, side) for side in (gaps.T, basis[:known]))
            ahead = basis[known - 1 :]
            means = centres[:, known - 1 :] + white.T @ gain @ ahead.T
            fits.append((means, ahead, gain))
            evidence.append(np.log(share) - (white**2).sum(0) / 2 - np.log(np.diag(lower)).sum())

    # Systematic resampling of pairs, whose deviations cancel, keeps the median steady across seeds.
    ends = np.cumsum(softmax(np.concatenate(evidence))) * (DRAWS // 2)
    taken = np.diff(np.round(np.r_[0, ends])).astype(int)
    draws = []
    for (means, ahead, gain), counts in zip(
        fits, np.split(taken, np.cumsum([len(part) for part in evidence])[:-1]), strict=True
    ):
        if counts.any():
            linked = ahead @ gain.T
            variances, axes = np.linalg.eigh(ahead @ ahead.T - linked @ linked.T)
            spread = axes[:, -24:] * np.sqrt(np.maximum(variances[-24:], 0))
            deviations = rng.normal(size=(counts.sum(), spread.shape[1])) @ spread.T
            middles = np.repeat(means, counts, axis=0)
            draws += [middles + deviations, middles - deviations]
    return np.concatenate(draws)


def _changes(sizes: np.ndarray, account: Account) -> np.ndarray:
    """Curves whose sum, with standard normal weights, is a draw from the prior."""
    scales = np.exp(_LOG_SCALES)
    left = np.exp(-np.log1p(2 / scales) * sizes[:, None])
    correlation = np.exp(-abs(_LOG_SCALES[:, None] - _LOG_SCALES) / account.memory)
    return (left * scales**-account.decay * _STEP) @ np.linalg.cholesky(correlation)
