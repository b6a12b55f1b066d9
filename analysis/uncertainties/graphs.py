"""Kernels on the graph of a query's answers. The first axis of every array is the query."""

import numpy as np

from simcore.kernels.compiler import kernel

EIGENVALUE_CUTOFF = 0.9
ENTAILS = 0.5


@kernel
def normalised_adjacency(similarity: np.ndarray, skipped: int) -> np.ndarray:
    """I - L, or D^(-1/2) W D^(-1/2), without the first ``skipped`` nodes."""
    queries, n = len(similarity), similarity.shape[1] - skipped
    out, scale = np.empty((queries, n, n)), np.empty(n)
    for query in range(queries):
        for i in range(n):
            degree = 0.0
            for j in range(n):
                a, b = i + skipped, j + skipped
                out[query, i, j] = (similarity[query, a, b] + similarity[query, b, a]) / 2
                degree += out[query, i, j]
            scale[i] = 1 / np.sqrt(degree) if degree > 0 else 0.0
        for i in range(n):
            for j in range(n):
                out[query, i, j] = out[query, i, j] * scale[i] * scale[j]
    return out


@kernel
def embedded_distances(values: np.ndarray, vectors: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """From node 0: the squared distance to the others' mean, and the mean squared distance.

    ``values`` are the eigenvalues of I - L.
    """
    out = np.zeros((2, len(values)))
    for query, k in np.ndindex(values.shape):
        if 1 - values[query, k] < EIGENVALUE_CUTOFF - 1e-12:  # rounding decides no exact tie
            mean = squares = 0.0
            for i in range(weights.shape[1]):
                step = vectors[query, i + 1, k] - vectors[query, 0, k]
                mean += weights[query, i] * step
                squares += weights[query, i] * step * step
            out[0, query] += mean * mean
            out[1, query] += squares
    return out


@kernel
def semantic_classes(similarity: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The entropy of the classes' weights, and their number, among the nodes after node 0.

    Classes are the connected components of mutual entailment, so order does not matter.
    """
    queries, n = weights.shape
    out, waiting, masses = np.zeros((2, queries)), np.empty(n, np.int64), np.empty(n)
    for query in range(queries):
        for i in range(n):
            waiting[i] = i + 1
        classes = reached = 0
        for done in range(n):  # the nodes before ``reached`` have a class
            if done == reached:
                masses[classes], classes, reached = 0.0, classes + 1, reached + 1
            a = waiting[done]
            masses[classes - 1] += weights[query, a - 1]
            for i in range(reached, n):
                b = waiting[i]
                if min(similarity[query, a, b], similarity[query, b, a]) > ENTAILS:
                    waiting[i], waiting[reached], reached = waiting[reached], b, reached + 1
        total = masses[:classes].sum()
        for mass in masses[:classes]:
            out[0, query] -= mass / total * np.log(mass / total) if mass > 0 else 0.0
        out[1, query] = classes
    return out
