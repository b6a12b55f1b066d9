"""Numbers as people type them on a command line."""

import re

MAX_SIZES = 10**6


def parse_whole(text: str) -> int:
    """A whole number such as ``200``, ``1e8`` or ``10_000``."""
    try:
        number = float(text)
    except ValueError:
        number = 0.5
    if not number.is_integer():
        raise ValueError(f"expected a whole number such as 200 or 1e8, got {text!r}")
    return int(number)


def parse_sizes(text: str) -> list[int]:
    """Numbers of candidates: values and ranges that include both ends, between commas.

    Examples
    --------
    >>> parse_sizes("1..3,10,1e3")
    [1, 2, 3, 10, 1000]
    """
    sizes: list[int] = []
    for part in text.split(","):
        if re.fullmatch(r"\s*0\d\d\s*", part):
            raise ValueError(f"commas separate values of N, so write 1000 for 1,000; got {text!r}")
        first, dots, last = part.partition("..")
        low, high = parse_whole(first), parse_whole(last if dots else first)
        if not 1 <= low <= high:
            raise ValueError(f"N must be at least 1, and a range must rise, got {part!r}")
        if len(sizes) + high - low >= MAX_SIZES:
            raise ValueError(f"at most {MAX_SIZES:,} values of N can be given, got {text!r}")
        sizes += range(low, high + 1)
    return sizes
