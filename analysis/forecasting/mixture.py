"""Kernels for the posterior of a smooth mixture over success rates, and for sampling it.

A point has standard normal coordinates. The first two set the exponents of a Beta density, the
third sets the share of queries that are never solved, and the rest bend the log density.
"""

import numpy as np

from simcore.kernels.compiler import inline, kernel

# An exponent is 1/2 times exp(SPREAD * sinh(z)): near Jeffreys's prior, with tails heavy enough for
# a pool whose queries are all alike.
HARD_SPREAD, EASY_SPREAD = 0.7, 1.0
# The odds of a query that is never solved are (SPREAD * z)**2 for z > 0, and otherwise 0.
UNSOLVED_SPREAD = 0.2

Model = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]
"""Features by cell, the cells' log widths, each outcome's likelihood by cell, and its count."""


@inline
def _combine(weights: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """``weights @ rows``, which for matrices this small is faster than a call to BLAS."""
    out = np.zeros(rows.shape[1])
    for i in range(rows.shape[0]):
        for j in range(rows.shape[1]):
            out[j] += weights[i] * rows[i, j]
    return out


@kernel
def log_posterior(
    point: np.ndarray, model: Model, turned: tuple[np.ndarray, np.ndarray]
) -> tuple[float, np.ndarray, np.ndarray]:
    """The log posterior, its gradient, and the mass of each cell.

    Cell 0 is the atom at a success rate of 0. Cells 1 and -1 hold the whole tails beyond them.
    ``turned`` has the transposes of the model's two matrices.
    """
    features, log_widths, likelihoods, counts = model
    hard = 0.5 * np.exp(HARD_SPREAD * np.sinh(point[0]))
    easy = 0.5 * np.exp(EASY_SPREAD * np.sinh(point[1]))
    root_odds = UNSOLVED_SPREAD * max(point[2], 0.0)
    unsolved = root_odds**2 / (1 + root_odds**2)
    weights = point.copy()
    weights[0], weights[1] = hard, easy
    masses = _combine(weights, features)
    masses[1] -= np.log(hard)
    masses[-1] -= np.log(easy)
    cells, top, total = len(masses), -np.inf, 0.0
    for j in range(1, cells):
        top = max(top, masses[j] + log_widths[j])
    for j in range(1, cells):
        masses[j] = np.exp(max(masses[j] + log_widths[j] - top, -200.0))
        total += masses[j]
    for j in range(1, cells):
        masses[j] *= (1 - unsolved) / total
    masses[0] = unsolved

    value, ratios = 0.0, _combine(masses, turned[1])
    for i in range(len(counts)):
        value += counts[i] * np.log(ratios[i])
        ratios[i] = counts[i] / ratios[i]
    pulls, mean = _combine(ratios, likelihoods), 0.0
    for j in range(1, cells):
        mean += pulls[j] * masses[j] / (1 - unsolved)
    for j in range(1, cells):
        pulls[j] = masses[j] * (pulls[j] - mean)
    gradient = _combine(pulls, turned[0])
    gradient[0] = (gradient[0] * hard - pulls[1]) * HARD_SPREAD * np.cosh(point[0])
    gradient[1] = (gradient[1] * easy - pulls[-1]) * EASY_SPREAD * np.cosh(point[1])
    gradient[2] = (pulls[0] - mean) * (1 - unsolved) ** 2 * 2 * root_odds * UNSOLVED_SPREAD
    for k in range(len(point)):
        value -= point[k] ** 2 / 2
        gradient[k] -= point[k]
    return value, gradient, masses


@kernel
def sample_masses(
    point: np.ndarray,
    root: np.ndarray,
    model: Model,
    turned: tuple[np.ndarray, np.ndarray],
    momenta: np.ndarray,
    uniforms: np.ndarray,
    warm_up: int,
    out: np.ndarray,
) -> None:
    """Hamiltonian Monte Carlo. ``root`` is the symmetric root of roughly the posterior covariance.

    A row of ``out`` takes a draw's masses and then its point. The step is tuned during the warm-up,
    for three proposals in four to be accepted.
    """
    value, gradient, masses = log_posterior(point, model, turned)
    force, scale = _combine(gradient, root), 0.3
    for draw in range(len(momenta)):
        step = scale * (0.3 + 1.4 * uniforms[draw, 0])
        moved, momentum = point.copy(), momenta[draw].copy()
        new_value, new_force, new_masses = value, force, masses
        for _ in range(10):
            for k in range(len(point)):
                momentum[k] += step / 2 * new_force[k]
            velocity = _combine(momentum, root)
            for k in range(len(point)):
                moved[k] += step * velocity[k]
            new_value, gradient, new_masses = log_posterior(moved, model, turned)
            new_force = _combine(gradient, root)
            for k in range(len(point)):
                momentum[k] += step / 2 * new_force[k]
        gain = new_value - value
        for k in range(len(point)):
            gain += (momenta[draw, k] ** 2 - momentum[k] ** 2) / 2
        accepted = np.log(uniforms[draw, 1]) < gain  # never for a path that overflowed to NaN
        if accepted:
            point, value, force, masses = moved, new_value, new_force, new_masses
        if draw < warm_up:
            scale *= np.exp(0.15 * (accepted - 0.75))
        else:
            for j in range(len(masses)):
                out[draw - warm_up, j] = masses[j]
            for k in range(len(point)):
                out[draw - warm_up, len(masses) + k] = point[k]
