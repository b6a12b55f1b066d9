"""ROUGE-L between texts (Lin, 2004): the F1 of their longest common subsequence of words."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simcore.kernels.compiler import inline, kernel

# Scripts without spaces count each character as a word.
_UNSPACED = r"([\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}])"
_ONE = np.uint64(1)


class Rouge:
    """Words are runs of letters and digits, without their case.

    >>> rouge = Rouge(pa.array(["The cat sat.", "the cat"]))
    >>> rouge(np.array([[0]]), np.array([[0, 1]])).tolist()
    [[[1.0, 0.8]]]
    """

    def __init__(self, texts: pa.Array) -> None:
        spaced = pc.replace_substring_regex(pc.utf8_lower(texts), _UNSPACED, r" \1 ")
        spaced = pc.replace_substring_regex(spaced, r"[^\pL\pN\pM]+", " ")
        lists = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(spaced))
        words = lists.flatten()
        real = pc.not_equal(words, "").to_numpy(zero_copy_only=False)
        coded = words.filter(real).dictionary_encode()
        self._offsets = np.r_[0, real.cumsum()][lists.offsets.to_numpy()]
        self._words, self._vocabulary = np.array(coded.indices, np.int32), len(coded.dictionary)

    def __call__(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """For each query, a matrix between the texts of these numbers."""
        sides = (np.array(side, np.int64, order="C") for side in (left, right))
        return _matrices(self._words, self._offsets, np.zeros(self._vocabulary, np.uint64), *sides)


@inline
def _common(words, a, a_end, b, b_end, masks, carries):  # type: ignore[no-untyped-def]
    """The length of the longest common subsequence, 64 words at a time (Hyyro, 2004)."""
    length = 0
    for start in range(a, a_end, 64):
        end = min(start + 64, a_end)
        for i in range(start, end):
            masks[words[i]] |= _ONE << np.uint64(i - start)
        row = ~np.uint64(0)
        for j in range(b, b_end):
            matched = row & masks[words[j]]
            partial = row + matched
            total = partial + np.uint64(start > a and carries[j - b])
            carries[j - b] = (partial < row) | (total < partial)
            row = total | (row - matched)
        for i in range(start, end):
            masks[words[i]] = 0
            length += np.int64(~row >> np.uint64(i - start) & _ONE)
    return length


@kernel
def _matrices(
    words: np.ndarray, offsets: np.ndarray, masks: np.ndarray, left: np.ndarray, right: np.ndarray
) -> np.ndarray:
    out = np.ones((len(left), left.shape[1], right.shape[1]))
    longest = 0
    for b in right.ravel():
        longest = max(longest, offsets[b + 1] - offsets[b])
    carries, square = np.zeros(longest, np.bool_), np.array_equal(left, right)
    for query, i, j in np.ndindex(out.shape):
        a, b = left[query, i], right[query, j]
        if square and j < i:
            out[query, i, j] = out[query, j, i]
        elif a != b:
            a, a_end, b, b_end = offsets[a], offsets[a + 1], offsets[b], offsets[b + 1]
            common = _common(words, a, a_end, b, b_end, masks, carries)
            out[query, i, j] = 2 * common / max(a_end - a + b_end - b, 1)
    return out
