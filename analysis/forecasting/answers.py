"""Drawing each query's true answer shares, given the answers that it has shown."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import gammaln

# Answers of one kind (right or wrong) have symmetric Dirichlet shares. These are the numbers of
# answers and the total concentrations that a query may have.
_ANSWERS, _CONCENTRATION = (
    grid.ravel()
    for grid in np.meshgrid([1, 2, 3, 4, 6, 9, 15, 30, 100, 1e3, 1e7], np.geomspace(0.1, 1000, 9))
)
_EACH = _CONCENTRATION / _ANSWERS
_SEEN, _UNSEEN = 12, 5  # the answers of a kind that are followed one by one
_LEARNT_FROM, _ROUNDS = 2000, 200


@dataclass(frozen=True, eq=False)
class Answers:
    """The distinct answers of all queries, sorted by query. No answer has a NaN ``weight``."""

    query: np.ndarray
    count: np.ndarray
    loss: np.ndarray
    weight: np.ndarray

    def only(self, mask: np.ndarray) -> "Answers":
        return Answers(self.query[mask], self.count[mask], self.loss[mask], self.weight[mask])


def draw_shares(
    answers: Answers, copies: np.ndarray, usual_loss: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Shares, losses and weights of the answers of one kind, with a row for each of ``copies``.

    ``copies`` lists queries. The columns are the commonest answers seen, then some not yet seen,
    and last all the rest, which are taken never to repeat.
    """
    queries = copies.max() + 1
    kinds = np.bincount(answers.query, minlength=queries)
    totals = np.bincount(answers.query, answers.count, queries)
    choice = choose(_shapes(answers, kinds, totals), copies, rng)
    each, left = _EACH[choice], _ANSWERS[choice] - kinds[copies]

    order = np.lexsort((-answers.count, answers.query))
    place = np.arange(len(order)) - np.repeat(np.cumsum(kinds) - kinds, kinds)
    shown, seen = order[place < _SEEN], min(int(kinds.max()), _SEEN)
    voted = ~np.isnan(answers.weight)
    rare = voted & (answers.count <= answers.count[voted].min(initial=1 << 62))
    tables = np.zeros((3, queries, seen + _UNSEEN + 1))
    tables[1], tables[2] = usual_loss, answers.weight[rare].mean() if rare.any() else 1.0
    for table, values in zip(tables, (answers.count, answers.loss, answers.weight), strict=True):
        table[answers.query[shown], place[place < _SEEN]] = values[shown]
    counts, losses, weights = tables[:, copies]

    shares = rng.gamma(np.where(counts > 0, counts + each[:, None], 0))
    hidden = (totals - tables[0].sum(axis=1))[copies] + np.maximum(kinds - _SEEN, 0)[copies] * each
    rest = rng.gamma(left * each + (kinds[copies] == 0))
    for column in range(seen, seen + _UNSEEN):  # breaking the stick takes big shares first
        left = np.maximum(left - 1, 0)
        piece = np.where(left > 0, rng.beta(1 + each, np.maximum(left, 1) * each), 1)
        shares[:, column], rest = rest * piece, rest * (1 - piece)
    shares[:, -1] = rest + rng.gamma(hidden)
    return shares / shares.sum(axis=1, keepdims=True), losses, weights


def choose(chances: np.ndarray, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A column for each of ``rows``, drawn in proportion to that row of ``chances``."""
    ends = np.cumsum(chances, axis=1)
    ends = ends / ends[:, -1:] + np.arange(len(ends))[:, None]
    found = np.searchsorted(ends.ravel(), rows + rng.uniform(1e-9, 1 - 1e-9, len(rows)))
    return found - rows * chances.shape[1]


def _shapes(answers: Answers, kinds: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """Each query's posterior over the Dirichlet shapes, under a prior learnt from all by EM."""
    counts, column = np.unique(answers.count, return_inverse=True)
    shape = len(kinds), len(counts)
    tally = sparse.csr_array((np.ones(len(column)), (answers.query, column)), shape)
    spare = _ANSWERS - kinds[:, None]
    logs = tally @ (gammaln(counts[:, None] + _EACH) - gammaln(_EACH))
    logs += np.where(spare >= 0, gammaln(_ANSWERS + 1) - gammaln(abs(spare) + 1), -np.inf)
    logs += gammaln(_CONCENTRATION) - gammaln(totals[:, None] + _CONCENTRATION)
    likelihoods = np.exp(np.maximum(logs - logs.max(axis=1, keepdims=True), -100))
    telling, prior = likelihoods[totals > 1][:_LEARNT_FROM], np.ones(len(_EACH))
    for _ in range(_ROUNDS if len(telling) else 0):
        prior = prior * (1 / (telling @ prior) @ telling) / len(telling) + 1e-12
    return likelihoods * prior * (spare >= 0)
