"""Plackett-Luce rankings as a race: items finish at exponential times over their weights.

A finishing time and its item share one integer key, so a plain sort of keys gives the ranking.
"""

from typing import Any

import numpy as np

from simcore.kernels.bits import start, uniform
from simcore.kernels.compiler import kernel
from simcore.kernels.elementary import log, maximum, minimum, wrap
from simcore.kernels.vectors import LANES, astype, load, store, store_clipped, view

BUCKET = 256
"""The most keys that NumPy sorts without partitioning, at a quarter of the cost a key."""


@kernel
def draw_keys(
    stream: Any, slowness: np.ndarray, offsets: np.ndarray, drop: int, item_bits: int, size: int
) -> np.ndarray:
    """Keys for items that repeat with the tables, which carry ``LANES`` extra entries.

    The bits of a positive double are ordered as its value. ``slowness`` is the mantissa of the
    inverse weight; ``offsets`` adds its exponent, so weights may differ by more than doubles can.
    """
    state = start(stream)
    keys = np.empty(size, np.int64)
    period = slowness.size - LANES
    column = 0
    for index in range(0, size, LANES):
        time = view(-log(uniform(state)) * load(slowness, column, LANES), np.int64)
        store_clipped(keys, index, ((time >> drop) << item_bits) + load(offsets, column, LANES))
        column = wrap(column, LANES, period)
    return keys


@kernel
def unpack_items(keys: np.ndarray, item_bits: int, out: np.ndarray) -> None:
    for index in range(out.size):
        out[index] = keys[index] & ((1 << item_bits) - 1)


@kernel
def deal_to_buckets(
    keys: np.ndarray, bucket_of: np.ndarray, shift: int, buckets: np.ndarray, ends: np.ndarray
) -> bool:
    """Deal each row of keys to its buckets, by ``bucket_of[key >> shift]``. False if one overflows.

    Buckets are padded to ``BUCKET`` with the greatest key. ``ends`` receives their ends.
    """
    buckets[:] = 2**63 - 1
    rows, each = ends.shape
    for row in range(rows):
        row_keys, row_ends = keys[row], ends[row]
        for bucket in range(each):
            row_ends[bucket] = (row * each + bucket) * BUCKET
        for key in row_keys:
            bucket = bucket_of[np.uintp(min(key >> shift, bucket_of.size - 1))]
            end = row_ends[bucket]
            buckets[np.uintp(end)], row_ends[bucket] = key, end + 1
            if (end + 1) & (BUCKET - 1) == 0:
                return False
    return True


@kernel
def unpack_buckets(buckets: np.ndarray, ends: np.ndarray, item_bits: int, out: np.ndarray) -> None:
    filled = 0
    for bucket in range(ends.size):
        for index in range(bucket * BUCKET, ends[bucket], LANES):
            items = load(buckets, index, LANES) & ((1 << item_bits) - 1)
            store_clipped(out, filled, astype(items, out.dtype))
            filled += min(LANES, ends[bucket] - index)


@kernel
def sort_across_lanes(keys: np.ndarray, pairs: np.ndarray, item_bits: int, out: np.ndarray) -> None:
    """Run a sorting network on ``LANES`` rows at once. Keys are ordered by group, item and lane."""
    size, n = out.shape
    for first in range(0, size, LANES):
        base = first * n
        for pair in range(len(pairs)):
            i, j = base + pairs[pair, 0] * LANES, base + pairs[pair, 1] * LANES
            a, b = load(keys, i, LANES), load(keys, j, LANES)
            store(keys, i, minimum(a, b))
            store(keys, j, maximum(a, b))
        for lane in range(min(LANES, size - first)):
            for place in range(n):
                key = keys[np.uintp(base + place * LANES + lane)]
                out[np.uintp(first + lane), place] = key & ((1 << item_bits) - 1)


def merge_exchange(n: int) -> np.ndarray:
    """The comparisons of Batcher's network for ``n`` keys (Knuth's Algorithm 5.2.2M)."""
    pairs = []
    top = 1 << (n - 1).bit_length() >> 1
    p = top
    while p:
        q, r, d = top, 0, p
        while d:
            pairs += [(i, i + d) for i in range(n - d) if i & p == r]
            q, r, d = q // 2, p, q - p
        p //= 2
    return np.array(pairs, np.int64).reshape(-1, 2)
