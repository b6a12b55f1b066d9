"""Tables for the Plackett-Luce kernels, and the choice of sort."""

import numpy as np

from simcore.kernels.plackett_luce import draw_keys, merge_exchange, sort_across_lanes, unpack_items
from simcore.kernels.vectors import LANES
from simcore.rows import Filler
from simcore.streams import RANKINGS, Stream

_NETWORK_LIMIT = 64  # beyond it NumPy's vectorised sort is faster
_OCTAVES = 64  # the exponential variates, times a mantissa, lie from 2**-54 to 2**10
_LEAST_EXPONENT = 1023 - 54


def _split_inverse_weights(log_weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Mantissas and exponents of the inverse weights, with gaps that no draw can cross closed up."""
    positive = log_weights > -np.inf
    octaves = (log_weights.max() - log_weights[positive]) / np.log(2)
    levels, level_of = np.unique(np.floor(octaves), return_inverse=True)
    closed = np.r_[0, np.minimum(np.diff(levels), _OCTAVES).cumsum()].astype(np.int64)
    # A zero weight has a zero mantissa, so its key is the same in every draw, and above the rest.
    mantissas = np.zeros(log_weights.size)
    exponents = np.full(log_weights.size, closed[-1] + _OCTAVES)
    mantissas[positive] = np.exp2(octaves % 1)
    exponents[positive] = closed[level_of] - _LEAST_EXPONENT
    return mantissas, exponents


def race_filler(log_weights: np.ndarray) -> Filler:
    n = log_weights.size
    mantissas, exponents = _split_inverse_weights(log_weights)
    item_bits = (n - 1).bit_length()
    exponent_bits = int(exponents[mantissas > 0].max() + _LEAST_EXPONENT + _OCTAVES).bit_length()
    kept = min(52, 63 - item_bits - exponent_bits)
    offsets = (exponents << (kept + item_bits)) + np.arange(n)
    repeats = LANES if n <= _NETWORK_LIMIT else 1
    tables = [np.resize(np.repeat(t, repeats), n * repeats + LANES) for t in (mantissas, offsets)]
    pairs = merge_exchange(n) if n <= _NETWORK_LIMIT else None

    def fill(stream: Stream, out: np.ndarray) -> None:
        size = -(-len(out) // repeats) * repeats * n
        keys = draw_keys(stream.to(RANKINGS), *tables, 52 - kept, item_bits, size)
        if pairs is None:
            keys.reshape(-1, n).sort()
            unpack_items(keys, item_bits, out.ravel())
        else:
            sort_across_lanes(keys, pairs, item_bits, out)

    return fill
