"""Pools drawn from known models with plain NumPy, and the engine's models that they follow."""

import numpy as np
from scipy.special import ndtri

import simcore


def labels(generator, queries, n, rng):
    if isinstance(generator, simcore.Independent):
        rates = np.full(queries, generator.error_rate)
    else:
        rates = rng.beta(generator.alpha, generator.beta, queries)
    rates[rng.random(queries) < generator.unsolved] = 1
    return rng.random((queries, n)) >= rates[:, None]


def draw(generator, reranker, queries, n, seed):
    """A pool, and the name of the selector that acts as ``reranker`` on it."""
    rng = np.random.default_rng(seed)
    correct = labels(generator, queries, n, rng)
    if isinstance(reranker, simcore.Perfect):
        return {"correct": correct}, "oracle"
    if isinstance(reranker, simcore.Vote):
        wrong = rng.integers(1, reranker.wrong_answers + 1, correct.shape)
        return {"correct": correct, "answer": np.where(correct, 0, wrong).astype(str)}, "vote"
    if isinstance(reranker, simcore.Verifier):
        accepted = np.where(correct, 1 - reranker.false_reject, reranker.false_accept)
        score = 1.0 * (rng.random(correct.shape) < accepted)
    else:
        z, tail = rng.normal(size=correct.shape), getattr(reranker, "tail", 0)
        right = z + np.sqrt(2) * ndtri(reranker.auc)
        score = np.where(correct, right, z * np.exp(tail * z.clip(0) ** 2 / 2))
    return {"correct": correct, "s": score}, "score:s"


def until_success(correct):
    """The counts table of sampling each row only until its first success."""
    solved = correct.any(axis=1)
    drawn = np.where(solved, correct.argmax(axis=1) + 1, correct.shape[1])
    return {"query_id": np.arange(len(drawn)), "n": drawn, "c": solved.astype(int)}
