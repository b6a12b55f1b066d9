"""Every estimator for one query at a time, in plain NumPy and SciPy, and pools to try them on."""

import numpy as np
import pandas as pd
from scipy import linalg, special
from scipy.sparse.csgraph import connected_components

from simcore.analysis import read_pool


def laplacian(similarity):
    w = (similarity + similarity.T) / 2
    scale = w.sum(axis=1) ** -0.5
    return np.eye(len(w)) - scale[:, None] * w * scale


def estimates(similarity, weights, logprob, n_tokens):
    """Row and column 0 of ``similarity`` are the answer's, and the rest are the candidates'."""
    values, vectors = linalg.eigh(laplacian(similarity))
    steps = vectors[1:, values < 0.9] - vectors[0, values < 0.9]
    among = similarity[1:, 1:]
    count, classes = connected_components(np.minimum(among, among.T) > 0.5)
    dissimilarity = weights @ (1 - similarity[0, 1:])
    return {
        "dissimilarity": dissimilarity,
        "eccentricity": ((weights @ steps) ** 2).sum(),
        "eigvec_dissimilarity": weights @ (steps**2).sum(axis=1),
        "cocoa_msp": -logprob * dissimilarity,
        "cocoa_ppl": -logprob / n_tokens * dissimilarity,
        "semantic_entropy": special.entr(np.bincount(classes, weights)).sum(),
        "degree": 1 - weights @ among @ weights,
        "sequence_probability": -logprob,
        "perplexity": -logprob / n_tokens,
        "semantic_sets": count,
        "eigval_laplacian": np.maximum(0, 1 - linalg.eigvalsh(laplacian(among))).sum(),
    }


def rouge(a, b):
    """The F1 of two word lists' longest common subsequence."""
    row = [0] * (len(b) + 1)
    for word in a:
        above, row = row, [0]
        for j, other in enumerate(b):
            row.append(above[j] + 1 if word == other else max(above[j + 1], row[j]))
    return 2 * row[-1] / (len(a) + len(b))


def prr(uncertainty, quality, max_rejection):
    def area(scores):
        averaged = pd.Series(quality).groupby(scores).transform("mean").to_numpy()
        ordered, n = averaged[np.argsort(scores)], len(quality)
        return np.mean([ordered[: n - r].mean() for r in range(int(max_rejection * n))])

    return (area(uncertainty) - quality.mean()) / (area(-quality) - quality.mean())


def made_up(queries, width, seed, source="beam"):
    """A pool of a greedy answer and ``width`` candidates a query, and its arrays, answer first."""
    rng, shape = np.random.default_rng(seed), (queries, width + 1)
    meaning = rng.geometric(rng.uniform(0.2, 0.95, (queries, 1)), shape)
    alike = meaning[:, :, None] == meaning[:, None]
    similarity = special.expit(6 * alike - 3 + 1.5 * rng.normal(size=alike.shape))
    similarity[:, np.eye(width + 1, dtype=bool)] = 1
    logprob = np.log(rng.dirichlet(np.full(width + 2, 0.5), queries))[:, :-1]
    n_tokens = rng.integers(1, 9, shape)
    rows = np.roll(np.arange(width + 1), -(source == "sample"))  # a pool has its samples first
    frame = pd.DataFrame(
        {
            "query_id": np.arange(queries).repeat(width + 1),
            "source": np.tile(np.where(rows, source, "greedy"), queries),
            "text": meaning[:, rows].ravel().astype(str),
            "logprob": logprob[:, rows].ravel(),
            "n_tokens": n_tokens[:, rows].ravel(),
            "pairwise:nli": list(similarity[:, rows][:, :, rows].reshape(-1, width + 1)),
        }
    )
    return read_pool(frame), similarity, logprob, n_tokens
