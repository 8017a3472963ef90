"""Counts of pairs of feature values."""

import numpy as np

from .codes import DenseCodes, blocks
from .progress import Progress, silent


def pair_counts(codes: DenseCodes, weights: np.ndarray, progress: Progress = silent) -> np.ndarray:
    """(slots, slots) sums of the weights of the rows that take both slots."""
    layout = codes.layout
    # A feature's first value is implied by its others, so it is left out of the costly product.
    direct = np.flatnonzero((layout.value > 0) & (layout.value <= layout.spread(codes.values.max(axis=1))))
    unweighted = bool((weights == 1).all())
    product = np.zeros((len(direct) + 1, len(direct) + 1))
    for rows in blocks(codes.n_rows, min(len(direct), 256), cells=1 << 20):
        # Single precision counts a block exactly, at twice the speed.
        block = np.ones((len(direct) + 1, rows.stop - rows.start), dtype=np.float32 if unweighted else float)
        block[1:] = codes.indicators(direct, rows)
        if not unweighted:
            block *= np.sqrt(weights[rows])
        product += block @ block.T
        progress(rows.stop / codes.n_rows)

    def complete(partial: np.ndarray) -> np.ndarray:
        full = np.zeros((len(partial), layout.n_slots))
        full[:, direct] = partial[:, 1:]
        full[:, layout.starts] = partial[:, :1] - layout.sum(full)
        return full

    return complete(complete(product).T)


def pair_covariances(codes: DenseCodes, weights: np.ndarray, progress: Progress = silent) -> np.ndarray:
    """Covariances of the values of different features, each pair over the rows where both are known."""
    layout = codes.layout
    counts = pair_counts(codes, weights, progress) * np.outer(layout.known, layout.known)
    margins = layout.sum(counts)
    totals = layout.spread(layout.spread(layout.sum(margins.T)).T)
    totals[totals <= 1e-12 * weights.sum()] = np.inf
    shares = layout.spread(margins) / totals
    return (counts / totals - shares * shares.T) * (layout.feature[:, None] != layout.feature)
