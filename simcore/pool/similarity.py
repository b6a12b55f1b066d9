"""Lexical similarity between the candidates of one query."""

from collections.abc import Sequence

import fastchrf
import numpy as np


def chrf(texts: Sequence[str]) -> np.ndarray:
    """chrF from 0 to 1, with text ``i`` as the hypothesis and text ``j`` as the reference.

    Each distinct pair is scored once (Popovic, 2015; character 6-grams, beta 2).

    >>> chrf(["the cat", "the cat sat down"]).round(2).tolist()
    [[1.0, 0.36], [0.7, 1.0]]
    """
    codes: dict[str, int] = {}
    index = [codes.setdefault(text, len(codes)) for text in texts]
    distinct = [list(codes)]
    return np.array(fastchrf.pairwise_chrf(distinct, distinct)[0])[np.ix_(index, index)] / 100
