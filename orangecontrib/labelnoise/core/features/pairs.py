"""Counts of pairs of feature values."""

import numpy as np

from ...progress import Progress, silent
from ..tolerances import TINY
from .codes import DenseCodes, blocks

BIT_ROWS, FLOAT_ROWS = 32_768, 4096


def pair_counts(codes: DenseCodes, weights: np.ndarray, progress: Progress = silent) -> np.ndarray:
    """(slots, slots) sums of the weights of the rows that take both slots."""
    layout = codes.layout
    # A feature's first value is implied by its others, so it is left out of the costly product.
    direct = np.flatnonzero((layout.value > 0) & (layout.value <= layout.spread(codes.values.max(axis=1))))
    by_bits = hasattr(np, "bitwise_count") and (weights == 1).all()  # numpy 2
    product = np.zeros((len(direct) + 1, len(direct) + 1))
    for rows in blocks(codes.n_rows, 1, cells=BIT_ROWS if by_bits else FLOAT_ROWS):
        taken = codes.indicators(direct, rows)
        product += _bit_products(taken) if by_bits else _weighted_products(taken, weights[rows])
        progress(rows.stop / codes.n_rows)

    def complete(partial: np.ndarray) -> np.ndarray:
        full = np.zeros((len(partial), layout.n_slots))
        full[:, direct] = partial[:, 1:]
        full[:, layout.starts] = partial[:, :1] - layout.sum(full)
        return full

    return complete(complete(product).T).clip(0)  # rounding can leave an empty cell just under 0


def _weighted_products(taken: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The products of the rows of ``taken`` with each other, after a first row of ones."""
    block = np.vstack([np.ones_like(weights), taken]) * np.sqrt(weights)
    return block @ block.T


def _bit_products(taken: np.ndarray) -> np.ndarray:
    """As ``_weighted_products`` without weights, for 64 rows at a time."""
    n_bytes = -(-taken.shape[1] // 8)
    bits = np.zeros((len(taken) + 1, -(-n_bytes // 8) * 8), dtype=np.uint8)
    bits[0, :n_bytes], bits[1:, :n_bytes] = np.packbits(np.ones(taken.shape[1], bool)), np.packbits(taken, axis=1)
    words, product = bits.view(np.uint64), np.empty((len(bits), len(bits)))
    for index, word in enumerate(words):
        shared = np.bitwise_count(word & words[index:]).sum(axis=1, dtype=np.uint16)
        product[index, index:] = product[index:, index] = shared
    return product


def pair_covariances(codes: DenseCodes, weights: np.ndarray, progress: Progress = silent) -> np.ndarray:
    """Covariances of the values of different features, each pair over the rows where both are known."""
    layout = codes.layout
    counts = pair_counts(codes, weights, progress) * np.outer(layout.known, layout.known)
    margins = layout.sum(counts)
    totals = layout.spread(layout.spread(layout.sum(margins.T)).T)
    totals[totals <= TINY * weights.sum()] = np.inf
    shares = layout.spread(margins) / totals
    return (counts / totals - shares * shares.T) * (layout.feature[:, None] != layout.feature)
