"""Columns that give the label away."""

import numpy as np

from ..data.rows import Rows

LEAK_ERROR = 0.03
ROWS_PER_VALUE = 10


def label_copies(rows: Rows, positions: np.ndarray) -> tuple[np.ndarray, float]:
    """The features that give the label away on their own, and the weight of the rows that the best one misses."""
    layout, counts, total = rows.layout, rows.label_counts, rows.weights.sum()
    sizes = counts.sum(axis=0)
    missed = sizes - counts.max(axis=0)
    errors, guessing = layout.sum(missed), total - rows.label_totals.max()
    few_values = layout.sum(sizes > 1e-9) <= max(total / ROWS_PER_VALUE, rows.n_classes)
    copies = few_values & (errors <= min(LEAK_ERROR * total, 0.1 * guessing))

    # A row number on a sorted table errs only in the single bins where one label gives way to the next.
    mixed = missed > 1e-9
    neighbours = layout.sum(mixed & np.roll(mixed, 1))
    binned = layout.sum(np.isfinite(positions)) >= 4 * rows.n_classes
    sorted_by = binned & (layout.sum(mixed) < rows.n_classes) & (neighbours == 0) & (errors <= guessing / 2)
    sorted_by &= total >= 3 * layout.sizes
    features = np.flatnonzero(copies | sorted_by)
    return features, float(np.where(sorted_by, 0, errors)[features].min(initial=np.inf))
