"""Lexical similarity between the candidates of one query."""

from collections.abc import Iterable

import fastchrf
import numpy as np


def chrf(texts: Iterable[str], references: Iterable[str] | None = None) -> np.ndarray:
    """chrF from 0 to 1, with text ``i`` as the hypothesis and text ``j`` as the reference.

    The references are the texts themselves, unless others are given.
    Each distinct pair is scored once (Popovic, 2015; character 6-grams, beta 2).

    >>> chrf(["the cat", "the cat sat down"]).round(2).tolist()
    [[1.0, 0.36], [0.7, 1.0]]
    """
    left, rows = _distinct(texts)
    right, columns = (left, rows) if references is None else _distinct(references)
    return np.array(fastchrf.pairwise_chrf([left], [right])[0])[np.ix_(rows, columns)] / 100


def _distinct(texts: Iterable[str]) -> tuple[list[str], list[int]]:
    codes: dict[str, int] = {}
    index = [codes.setdefault(text, len(codes)) for text in texts]
    return list(codes), index
