"""What the columns alone say about whether an estimate can be trusted."""

import numpy as np

from .bayes import value_shares
from .chance import generator
from .rows import Rows

LEAK_ERROR = 0.03
ROWS_PER_VALUE = 10
SAMPLE_ROWS = 20_000


def count_distinct_features(rows: Rows, enough: int) -> int:
    """The features that vary and are no recoding of another, counted up to ``enough``."""
    layout = rows.layout
    taken = layout.sum((rows.label_counts.sum(axis=0) > 1e-9) & layout.known)
    varying = np.flatnonzero(taken > 1)
    found: list[np.ndarray] = []
    for start in range(0, len(varying), 16):
        for values in rows.codes.select(varying[start : start + 16]).values:
            # Naming each value by its first row makes recodings equal.
            _, first, index = np.unique(values, return_index=True, return_inverse=True)
            if not any(np.array_equal(first[index], other) for other in found):
                found.append(first[index])
            if len(found) == enough:
                return enough
    return len(found)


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


def subgroup_without_positives(rows: Rows) -> tuple[int, float] | None:
    """A feature whose common values label 1 never takes, though by the other features many such rows look positive.

    Returns it with the share of the positive-looking unlabeled rows that have those values.
    """
    rows, _ = rows.sample(SAMPLE_ROWS, generator(0))
    layout, (pool, positives) = rows.layout, rows.label_counts * rows.layout.known
    absent = (positives < 1e-9) & (pool > 0)
    share = layout.sum(pool * absent) / np.maximum(layout.sum(pool), 1e-300)
    # With many values and few positives, some values are absent by chance.
    by_chance = layout.sum(layout.shares(pool) * np.exp(-layout.shares(pool) * layout.spread(layout.sum(positives))))
    candidates = np.flatnonzero((share > 0.1 + 3 * by_chance) & (share * layout.sum(positives) > 8))
    shares = value_shares(rows.label_counts, layout, 1) + ~layout.known
    table, unlabeled = np.log(shares[1] / shares[0]), rows.labels == 0
    for feature in candidates[np.argsort(-share[candidates], kind="stable")][:5]:
        own = layout.feature == feature
        others, inside = rows.codes.score(np.array([table * ~own, absent & own]))
        typical = unlabeled & (others >= np.median(others[~unlabeled]))
        if (missed := typical & (inside > 0)).sum() >= 4 and missed.sum() > 0.15 * typical.sum():
            return int(feature), float(missed.sum() / typical.sum())
    return None
