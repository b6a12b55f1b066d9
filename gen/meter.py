"""Progress on standard error, with tokens a second and the time left."""

import sys
import time
from typing import Any

from tqdm import tqdm

_LOG_SECONDS = 30  # between updates, where they pile up in a file


class Meter:
    """``show`` is True, False, or None for a bar once the work has taken a moment."""

    def __init__(self, what: str, total: int, show: bool | None) -> None:
        pause = 0.5 if sys.stderr.isatty() or "ipykernel" in sys.modules else _LOG_SECONDS
        self._start, self._tokens = time.monotonic(), 0
        self._bar = tqdm(
            desc=what,
            total=total,
            disable=show is False,
            delay=0 if show else pause,
            mininterval=pause,
            miniters=1,
            smoothing=0,
            leave=False,
            bar_format="{l_bar}{bar}| {n_fmt}/{total_fmt}, {remaining} left{postfix}",
        )

    def advance(self, amount: int, tokens: int = 0) -> None:
        self._tokens += tokens
        if self._tokens:
            rate = self._tokens / (time.monotonic() - self._start)
            self._bar.set_postfix_str(f"{rate:,.0f} tokens/s", refresh=False)
        self._bar.update(amount)

    def __enter__(self) -> "Meter":
        return self

    def __exit__(self, *_: Any) -> None:
        self._bar.close()
