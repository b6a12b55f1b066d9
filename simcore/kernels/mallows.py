"""Mallows permutations by repeated insertion (Doignon, Pekec and Regenwetter, 2004).

Item i joins the end of the list and jumps over the last ``jumps[i]`` items, a truncated geometric
number. Each jump is one inversion. The kernels find each item's final position and write that: it
is the inverse of the list, which has the same inversions and hence the same law.

The two ways to find the positions give the same result, so the choice is only one of speed.
"""

from typing import Any

import numpy as np

from simcore.kernels.compiler import inline, kernel
from simcore.kernels.elementary import maximum, minimum
from simcore.kernels.vectors import (
    astype,
    count,
    full,
    lane_numbers,
    load,
    store,
    store_clipped,
    where,
    width,
)

WINDOW = 512
"""Items followed at once. Tables that repeat with the row carry this many extra entries."""

STRIDE = 12
"""Arrivals between checks that a window has settled."""

TREES = 8
"""Rows placed in turns, because each step of one row waits for the last."""

_BATCH = 256  # items that go down a level together


@kernel
def place_by_following(columns: np.ndarray, jumps: np.ndarray, out: np.ndarray) -> None:
    """Follow a window of items as the later ones arrive, until none can jump far enough back.

    The cost an item is about the longest jump over the lanes in a register. No item jumps out of
    its row, so all the rows of the flat array ``out`` are one sequence, and short rows fill the
    lanes too. ``jumps`` is padded with zeros to ``out.size + n + 4 * WINDOW`` entries, of the
    narrowest type that holds any jump plus ``STRIDE + 1``.
    """
    n = columns.size - WINDOW
    # No item in or after a window jumps further than this back from the window's start.
    reach = np.empty(jumps.size // WINDOW, np.int64)
    carried = 0
    for window in range(reach.size - 1, -1, -1):
        longest = jumps[window * WINDOW]
        for lane in range(WINDOW):
            longest = max(longest, jumps[np.uintp(window * WINDOW + lane)])
        reach[window] = carried = max(longest, carried - WINDOW)
    ceiling = reach.max() + 1
    one = min(n, 1)  # LLVM would turn a constant 1 into mask instructions, at twice the cost
    column, step = 0, WINDOW % n
    for index in range(0, out.size, WINDOW):
        # Each item's place from the end, counting from 1, is depth + surplus.
        depth = load(jumps, index, WINDOW) + 1
        surplus = astype(depth ^ depth, out.dtype)
        arrived = 0
        while arrived < n - 1:
            for _ in range(STRIDE):
                arrived += 1
                jump = load(jumps, index + arrived, WINDOW)
                depth += minimum(maximum(depth, jump) - jump, one)  # 1 unless it jumps over
            # This keeps depth from overflowing its lane.
            surplus += astype(depth - minimum(depth, ceiling), out.dtype)
            depth = minimum(depth, ceiling)
            window = (index + arrived) // WINDOW
            if not count(depth <= max(reach[window], reach[window + 1], reach[window + 2])):
                break
        position = load(columns, column, WINDOW) + (arrived + 1) - surplus
        position -= astype(depth, out.dtype)
        store_clipped(out, index, position)
        column = column + step - n if column + step >= n else column + step


@inline
def _plant(node: Any, shift: int, n: int, trees: int, dtype: Any) -> np.ndarray:
    """A level with every position free, whose children span ``2**shift`` positions each."""
    size = trees * width(node) * ((n >> shift) // width(node) + 1)
    room = np.empty(size + width(node), dtype)
    skip = -np.int64(room.ctypes.data) % 64 // room.itemsize  # a node must not straddle cache lines
    level = room[skip : skip + size]
    for index in range(0, size, width(node)):
        store(level, index, node << shift)
    return level


@inline
def _descend(
    level: np.ndarray, like: Any, trees: int, nodes: np.ndarray, wanted: np.ndarray
) -> None:
    """Move items down a level. Item i is to take free position ``wanted[i]`` under ``nodes[i]``.

    Items, and the nodes of a level, take turns among the trees.
    """
    for i in range(nodes.size):
        node, free = np.int64(nodes[i]), np.int64(wanted[i])
        index = (node * trees + (i & (trees - 1))) * width(like)
        before = load(level, index, like)
        reached = before <= free
        child = count(reached) - 1
        nodes[i], wanted[i] = node * width(like) + child, free - level[np.uintp(index + child)]
        store(level, index, where(reached, before, before - 1))


@kernel
def place_by_counting(columns: np.ndarray, jumps: np.ndarray, out: np.ndarray) -> None:
    """Place the last item first: each takes a position among those that later items left free.

    A tree of counts finds the k-th free position with one vector comparison a level, so the cost an
    item grows as log n however far items jump. A node lists the free positions before each child.
    """
    n = columns.size - WINDOW
    # Nodes fill a register each, so narrow counts make for few levels: 6, 5 and 5 bits of a
    # position in the lowest three, and 4 in each of the two above.
    leaf = lane_numbers(full(64, 0, np.uint8))
    twig = lane_numbers(full(32, 0, np.uint16))
    branch = lane_numbers(full(16, 0, np.int32))
    row, rows = 0, out.size // n
    while row < rows:
        trees = TREES
        while row + trees > rows:
            trees //= 2
        leaves, twigs = _plant(leaf, 0, n, trees, np.uint8), _plant(twig, 6, n, trees, np.uint16)
        boughs = _plant(twig, 11, n, trees, np.uint16)
        branches = _plant(branch, 16, n, trees, np.int32)
        trunk = _plant(branch, 20, n, trees, np.int32)
        for last in range(n - 1, -1, -_BATCH):
            items = min(_BATCH, last + 1)
            nodes, wanted = np.zeros(items * trees, np.int32), np.empty(items * trees, np.int32)
            for tree in range(trees):
                for i in range(items):
                    jump = jumps[np.uintp((row + tree) * n + last - i)]
                    wanted[np.uintp(i * trees + tree)] = last - i - jump
            if n > 1 << 20:
                _descend(trunk, branch, trees, nodes, wanted)
            if n > 1 << 16:
                _descend(branches, branch, trees, nodes, wanted)
            if n > 1 << 11:
                _descend(boughs, twig, trees, nodes, wanted)
            _descend(twigs, twig, trees, nodes, wanted)
            _descend(leaves, leaf, trees, nodes, wanted)
            for tree in range(trees):
                for i in range(items):
                    out[np.uintp((row + tree) * n + last - i)] = nodes[np.uintp(i * trees + tree)]
        row += trees
