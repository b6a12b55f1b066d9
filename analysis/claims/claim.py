"""How a claim is declared."""

import itertools
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from simcore.analysis.claims.evidence import Evidence

Test = Callable[..., Iterable[Evidence]]


@dataclass(frozen=True)
class Claim:
    """A statement, and a test that is called as ``test(rng, **point)`` at each point of a grid.

    A published statement that is false is ``expected`` to be ``"refuted"``.
    """

    name: str
    statement: str
    source: str
    grid: tuple[dict[str, Any], ...]
    test: Test
    expected: str = "holds"


def claim(
    statement: str, source: str, *grids: list[dict[str, Any]], expected: str = "holds"
) -> Callable[[Test], Claim]:
    """Declare a claim, named after its test."""
    points = tuple(itertools.chain(*grids))
    return lambda test: Claim(
        test.__name__.replace("_", "-"), statement, source, points, test, expected
    )


def grid(**values: Any) -> list[dict[str, Any]]:
    """Every combination of the values. What is not a list is held fixed.

    Examples
    --------
    >>> grid(e=0.3, n=[1, 2])
    [{'e': 0.3, 'n': 1}, {'e': 0.3, 'n': 2}]
    """
    axes = [value if isinstance(value, list) else [value] for value in values.values()]
    return [dict(zip(values, point, strict=True)) for point in itertools.product(*axes)]
