"""Running a network over texts of unequal length."""

from collections.abc import Callable, Sequence
from typing import Any

from simcore.gen.extras import require

_MOST_ITEMS = 64
_MOST_PADDED = 8192


def in_batches(
    function: Callable[[list[Any]], Any], items: Sequence[Any], sizes: Sequence[int]
) -> Any:
    """A tensor with a row for each item, computed in batches of like size, which pad little."""
    torch = require("torch", "transformers")
    order, batches = sorted(range(len(items)), key=sizes.__getitem__), [list[Any]()]
    for i in order:
        count = len(batches[-1])
        if count == _MOST_ITEMS or (count and (count + 1) * sizes[i] > _MOST_PADDED):
            batches.append([])
        batches[-1].append(items[i])
    with torch.inference_mode():
        return torch.cat([function(batch) for batch in batches])[torch.tensor(order).argsort()]
