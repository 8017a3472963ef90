"""Fewer bins for a fitted model, so that a nomogram's labels do not collide."""

import numpy as np

from ..tolerances import ROUNDING
from .additive import Additive
from .bins import Bins

# Neighbours are alike if their scores differ by less than this part of the widest feature's range, and of their own's.
OF_WIDEST, OF_OWN = 1 / 20, 1 / 6
MOST_MERGED_FEATURES = 200  # nobody reads the nomogram of more


def merge_alike(bins: Bins, model: Additive, counts: np.ndarray) -> tuple[Bins, Additive]:
    """Join the neighbouring bins that the model scores alike. ``counts`` are the rows in each slot."""
    layout, numeric = bins.layout, np.flatnonzero(bins.numeric & (bins.sizes > 2))
    if not 0 < len(numeric) <= MOST_MERGED_FEATURES:
        return bins, model
    table = model.table - model.table.mean(axis=0)
    known = np.where(layout.known, table, table[:, layout.starts[layout.feature]])
    ranges = (
        np.maximum.reduceat(known, layout.starts, axis=1) - np.minimum.reduceat(known, layout.starts, axis=1)
    ).max(axis=0)
    kept, cuts, sizes = np.ones(layout.n_slots, dtype=bool), bins.cuts.copy(), bins.sizes.copy()
    for feature in numeric:
        slots, weights = list(layout.starts[feature] + np.arange(sizes[feature])), counts + ROUNDING
        while len(slots) > 2:
            gaps = np.abs(table[:, slots[1:]] - table[:, slots[:-1]]).max(axis=0)
            if gaps.min() >= min(OF_WIDEST * ranges.max(), OF_OWN * ranges[feature]):
                break
            lower, upper = slots[gaps.argmin() : gaps.argmin() + 2]
            weights[upper] += weights[lower]
            table[:, upper] += (table[:, lower] - table[:, upper]) * (weights[lower] / weights[upper])
            kept[slots.pop(gaps.argmin())] = False
        sizes[feature], remaining = len(slots), bins.cuts[layout.value[slots[:-1]], feature]
        cuts[:, feature] = np.r_[remaining, np.full(len(cuts) - len(remaining), np.inf)]
    return Bins(sizes, bins.numeric, cuts[: np.isfinite(cuts).sum(axis=0).max()]), Additive(model.bias, table[:, kept])
