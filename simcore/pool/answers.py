"""When two answers are the same answer: as text, or as mathematics."""

import functools
import re
import threading
from typing import Any

import numpy as np
import pyarrow as pa

from simcore.pool.cells import TEXT, decode, encode

MODES = ("text", "math")
# Longer "answers" are prose, on which the LaTeX parser spends seconds.
MAX_MATH_CHARACTERS = 300


def extract(text: str) -> str | None:
    r"""What the last ``\boxed{...}`` of a text holds, if there is one.

    >>> extract(r"so \boxed{\frac{1}{2}}.")
    '\\frac{1}{2}'
    """
    _, box, rest = text.rpartition("\\boxed{")
    depth = 1
    for brace in re.finditer(r"\\.|[{}]", rest if box else ""):
        depth += {"{": 1, "}": -1}.get(brace[0], 0)
        if not depth:
            return rest[: brace.start()]
    return None


def extract_all(texts: pa.Array) -> pa.Array:
    """Each text's boxed answer. Where no text has a box, the texts are the answers."""
    codes, distinct = encode(texts)
    boxed = [extract(text) for text in distinct.to_pylist()]
    found = pa.array(boxed, TEXT) if any(boxed) else distinct
    return decode(*encode(found.take(pa.array(codes, mask=codes < 0))))


def same(answer: str, gold: str, mode: str) -> bool:
    """Whether an answer matches the gold one. Text ignores letter case and spacing.

    >>> same(" Paris", "paris", "text"), same("007", "7", "text")
    (True, False)
    """
    if mode == "text":
        return answer.casefold().split() == gold.casefold().split()
    return answer == gold or _math_verify().verify(
        _parse(gold), _parse(answer), timeout_seconds=_time_limit()
    )


def grade(answers: pa.Array, gold: pa.Array, mode: str) -> pa.Array:
    """Labels: wrong where there is no answer, and null where there is no gold one."""
    (given, given_texts), (wanted, wanted_texts) = encode(answers), encode(gold)
    width = len(wanted_texts) + 1
    pairs, index = np.unique((given + np.int64(1)) * width + wanted + 1, return_inverse=True)
    left, right = [None, *given_texts.to_pylist()], [None, *wanted_texts.to_pylist()]
    verdicts = [
        bool(a and g and same(left[a], right[g], mode))
        for a, g in zip(*divmod(pairs, width), strict=True)
    ]
    return pa.array(np.array(verdicts)[index], mask=wanted < 0)


def merge_equal(answers: pa.Array, offsets: np.ndarray) -> pa.Array:
    """Spell each query's mathematically equal answers alike, in the shortest of their forms."""
    codes, distinct = encode(answers)
    merged, texts = codes.copy(), distinct.to_pylist()
    for rows in np.split(merged, offsets[1:-1]):
        leaders: list[int] = []
        for code in np.unique(rows[rows >= 0]):
            equal = (other for other in leaders if _equal(texts[code], texts[other]))
            if (leader := next(equal, None)) is None:
                leaders.append(code)
            else:
                rows[rows == code] = leader
    return decode(merged, distinct)


def _equal(first: str, second: str) -> bool:
    # Most answers are rational numbers, which need no symbolic comparison.
    values = [next(iter(_parse(text)), None) for text in (first, second)]
    if all(getattr(value, "is_Rational", False) for value in values):
        return bool(values[0] == values[1])
    return same(first, second, "math") and same(second, first, "math")


@functools.lru_cache(maxsize=1 << 16)
def _parse(answer: str) -> list[Any]:
    if len(answer) > MAX_MATH_CHARACTERS:
        return []
    # Only the LaTeX grammar: math-verify's other parser hands its text to Python's eval.
    library = _math_verify()
    boxed = f"\\boxed{{{extract(answer) or answer.strip('$')}}}"
    return library.parse(boxed, [library.LatexExtractionConfig()], parsing_timeout=_time_limit())


def _time_limit() -> int | None:
    """math-verify times out by a signal, which only the main thread may set."""
    return 5 if threading.current_thread() is threading.main_thread() else None


def _math_verify() -> Any:
    try:
        import math_verify
    except ImportError as error:
        raise ValueError(
            "mathematical answers need math-verify: install simcore with its 'math' extra"
        ) from error
    return math_verify
