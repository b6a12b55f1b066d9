"""A progress bar on standard error that costs a short run nothing."""

import sys
import time
from collections.abc import Collection, Iterator
from typing import Any, TypeVar

_DELAY = 0.5  # seconds

Item = TypeVar("Item")


class Progress:
    """``show`` is True, False, or None for a bar once a run in a terminal or notebook is slow."""

    def __init__(self, total: int | None, unit: str, show: bool | None) -> None:
        self._options = {"total": total, "unit": f" {unit}", "unit_scale": (total or 1e9) > 1e4}
        self._show, self._due = show, time.monotonic() + (0 if show else _DELAY)
        self._done, self._bar = 0, None

    def advance(self, amount: int) -> None:
        self._done += amount
        if self._bar is not None:
            self._bar.update(amount)
        elif self._show is not False and time.monotonic() >= self._due:
            from tqdm import tqdm

            hide = False if self._show or "ipykernel" in sys.modules else None
            self._bar = tqdm(initial=self._done, disable=hide, leave=False, **self._options)

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *_: Any) -> None:
        if self._bar is not None:
            self._bar.close()


def tracked(items: Collection[Item], unit: str) -> Iterator[Item]:
    """The items, with a bar if working through them is slow."""
    with Progress(len(items), unit, None) as progress:
        for item in items:
            yield item
            progress.advance(1)
