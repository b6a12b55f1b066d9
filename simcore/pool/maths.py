"""Equality of answers written in LaTeX, by math-verify."""

import cmath
import functools
import threading
import zlib
from typing import Any

import math_verify
import sympy
from math_verify.errors import TimeoutException
from math_verify.utils import timeout

# Longer "answers" are prose, on which the parser spends seconds.
MAX_CHARACTERS = 300
SECONDS = 3


def matches(answer: str, gold: str) -> bool:
    """Whether math-verify accepts an answer."""
    return math_verify.verify(_parse(gold), _parse(answer), timeout_seconds=_time_limit())


def agree(first: str, second: str) -> bool:
    """Whether two answers should vote together.

    A symbolic comparison of every pair takes minutes on one hard query. So each answer is evaluated
    once at a fixed point, and only those with close values are compared.
    """
    left, right = _values(first), _values(second)
    if left is None or right is None:
        return bool(_parse(first)) and _parse(first)[0] in _parse(second)[:1]
    close = len(left) == len(right) and all(
        cmath.isclose(a, b, rel_tol=1e-5, abs_tol=1e-6) for a, b in zip(left, right, strict=True)
    )
    return close and (matches(first, second) or matches(second, first))


@functools.lru_cache(maxsize=1 << 16)
def _parse(answer: str) -> list[Any]:
    if len(answer) > MAX_CHARACTERS:
        return []
    # Only the LaTeX grammar: math-verify's other parser hands its text to Python's eval.
    grammar = [math_verify.LatexExtractionConfig()]
    return math_verify.parse(f"\\boxed{{{answer}}}", grammar, parsing_timeout=_time_limit())


@functools.lru_cache(maxsize=1 << 16)
def _values(answer: str) -> list[complex] | None:
    """The sorted values of an answer's parts, or None if it has none that are quick to find."""
    try:
        values = timeout(_time_limit())(_evaluate)(_parse(answer)[0])
    except (Exception, TimeoutException):  # SymPy's errors are of every type
        return None
    return None if any(map(cmath.isnan, values)) else sorted(values, key=lambda z: (z.real, z.imag))


def _evaluate(form: Any) -> list[complex]:
    if isinstance(form, sympy.MatrixBase):
        form = sympy.Tuple(*form.flat())
    if isinstance(form, sympy.Tuple | sympy.FiniteSet):
        return [value for part in form.args for value in _evaluate(part)]
    if isinstance(form, sympy.Interval):
        return _evaluate(form.start) + _evaluate(form.end)
    if isinstance(form, sympy.Equality):
        return _evaluate(form.rhs)
    if not isinstance(form, sympy.Expr) or form.has(sympy.Integral, sympy.Sum, sympy.Product):
        raise TypeError(form)
    point = {x: 1 + zlib.crc32(str(x).encode()) / 2**32 for x in form.free_symbols}
    return [complex(form.replace(sympy.UnevaluatedExpr, lambda inner: inner).evalf(subs=point))]


def _time_limit() -> int | None:
    """math-verify times out by a signal, which only the main thread may set."""
    return SECONDS if threading.current_thread() is threading.main_thread() else None
