"""Where to draw queries and picks so that failures are common.

A trial starts from two independent variates: z, which gives the query's error rate, and a standard
exponential v, which gives the pick's true rank. The chance of failure rises with both, so the
corners of a rectangle bound it inside. The plane is cut until those bounds are tight wherever they
are large, and each rectangle is then drawn about as often as it holds failures.

The bounds only steer. Likelihood ratios keep the estimate unbiased however poor they are.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from simcore.laws.mixing import Mixing
from simcore.simulation.quality import log_chance_guess

_V_EDGES = np.r_[0, 4.0 ** np.arange(22)]  # the least rate within the limits is exp(-1e12)
_MOST_CELLS = 2**18
_MOST_ROUNDS = 200
_NEGLIGIBLE = 5.0  # a cell whose upper bound is this many nats below the whole is left alone
_TIGHT = 1.0  # nats between the bounds, along one axis


@dataclass(frozen=True)
class Proposal:
    """A density on the plane that is constant on each cell of a grid."""

    z_edges: np.ndarray
    v_edges: np.ndarray
    cumulative: np.ndarray
    log_densities: np.ndarray
    log_guess: float
    """Roughly the log failure rate."""

    def draw(self, rng: np.random.Generator, size: int) -> tuple[np.ndarray, ...]:
        """z, v and the log density there."""
        cells = np.searchsorted(self.cumulative, rng.random(size), side="right")
        rows, columns = np.divmod(cells, self.v_edges.size - 1)
        z = rng.uniform(self.z_edges[rows], self.z_edges[rows + 1])
        v = rng.uniform(self.v_edges[columns], self.v_edges[columns + 1])
        return z, v, self.log_densities[cells]


def _log_total(logs: np.ndarray) -> float:
    top = logs.max()
    return top if top == -np.inf else top + np.log(np.exp(logs - top).sum())


def _cut(edges: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """Cut the chosen intervals in four."""
    low, width = edges[:-1][chosen, None], np.diff(edges)[chosen, None]
    return np.union1d(edges, low + width * np.array([0.25, 0.5, 0.75]))


@np.errstate(divide="ignore", invalid="ignore")
def build_proposal(
    mixing: Mixing, quantile: Callable[[np.ndarray], np.ndarray], n: int
) -> Proposal | None:
    """The proposal for a generator's mixing and a reranker's pick, or None if nothing can fail."""
    z, v = mixing.edges, _V_EDGES
    for rounds_left in reversed(range(_MOST_ROUNDS)):
        ends = np.stack([z[:-1], np.nextafter(z[1:], -np.inf)])
        prior = mixing.log_density(ends.ravel()).reshape(2, -1, 1)
        ranks, rank_of = np.unique(quantile(v), return_inverse=True)
        chance = log_chance_guess(mixing.logit(ends)[..., None], ranks, n)[..., rank_of]
        log_area = np.log(np.diff(z))[:, None] + np.log(np.diff(v))
        upper = log_area + prior.max(0) - v[:-1] + chance[1, :, 1:]
        lower = log_area + prior.min(0) - v[1:] + chance[0, :, :-1]
        matters = upper > _log_total(lower) - _NEGLIGIBLE
        loose_in_z = abs(prior[1] - prior[0]) + chance[1, :, 1:] - chance[0, :, 1:] > _TIGHT
        loose_in_v = np.diff(v) + np.diff(chance[1]) > _TIGHT
        finer_z, finer_v = (
            _cut(z, (matters & loose_in_z).any(1)),
            _cut(v, (matters & loose_in_v).any(0)),
        )
        cells = finer_z.size * finer_v.size
        if cells == z.size * v.size or cells > _MOST_CELLS or not rounds_left:
            break
        z, v = finer_z, finer_v
    at_corners = np.logaddexp(*(prior - v + chance))
    corners = log_area + np.logaddexp(at_corners[:, :-1], at_corners[:, 1:]) - np.log(4)
    if corners.max() == -np.inf:
        return None
    # Half follows the best guess. Half follows the upper bound, which caps the weights.
    shares = sum(np.exp(logs - _log_total(logs)) for logs in (upper, corners)).ravel()
    cumulative = shares.cumsum()
    log_densities = np.log(shares / cumulative[-1]) - log_area.ravel()
    return Proposal(z, v, cumulative / cumulative[-1], log_densities, _log_total(corners))
