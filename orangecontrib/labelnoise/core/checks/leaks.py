"""Columns that give the label away."""

import numpy as np
from scipy.stats import binom

from ..features.rows import Rows
from ..noise.estimate import Noise
from ..noise.ranking import Suspects
from ..tolerances import ROUNDING

LEAK_ERROR = 0.03
ROWS_PER_VALUE = 10
FLAWLESS, LEVEL = 0.001, 0.01


def label_copies(rows: Rows, positions: np.ndarray) -> tuple[np.ndarray, float]:
    """The features that give the label away on their own, and the share of the rows that the best one misses."""
    layout, counts, total = rows.layout, rows.label_counts, rows.weights.sum()
    sizes = counts.sum(axis=0)
    missed = sizes - counts.max(axis=0)
    errors, guessing = layout.sum(missed), total - rows.label_totals.max()
    few_values = layout.sum(sizes > ROUNDING) <= max(total / ROWS_PER_VALUE, rows.n_classes)
    copies = few_values & (errors <= min(LEAK_ERROR * total, 0.1 * guessing))

    # A row number on a sorted table errs only in the single bins where one label gives way to the next.
    mixed = missed > ROUNDING
    neighbours = layout.sum(mixed & np.roll(mixed, 1))
    binned = layout.sum(np.isfinite(positions)) >= 4 * rows.n_classes
    sorted_by = binned & (layout.sum(mixed) < rows.n_classes) & (neighbours == 0) & (errors <= guessing / 2)
    sorted_by &= total >= 3 * layout.sizes
    flawless = sorted_by | _indicators(rows)
    features = np.flatnonzero(copies | flawless)
    return features, float(np.where(flawless, 0, errors)[features].min(initial=np.inf) / total)


def _indicators(rows: Rows) -> np.ndarray:
    """The two-valued features that each mark one class, if together they tell all classes apart."""
    layout, occurs = rows.layout, rows.label_counts > ROUNDING
    owns = occurs & (occurs.sum(axis=0) == 1) & (layout.spread(layout.sum(occurs)) == 1)
    marks = (layout.sum(owns) > 0) & (layout.sum(occurs.sum(axis=0) > 0) == 2)
    return marks.any(axis=0) & (marks.any(axis=1).sum() >= rows.n_classes - 1 > 1)


def is_leak(missed: float, n_rows: int, noise: Noise, suspects: Suspects, with_it: Noise) -> bool:
    """A strong column is a leak if it hides the noise that the others reveal, or is flawless where they are not.

    ``noise`` and ``suspects`` are from the other columns.
    """
    assert noise.intervals is not None and with_it.intervals is not None
    its_errors, their_errors = round(missed * n_rows), round(np.mean(suspects.margin > 0) * n_rows)
    by_sign_test = binom.cdf(its_errors, its_errors + their_errors, 0.5) < LEVEL
    return bool((missed <= FLAWLESS and by_sign_test) or (noise.intervals[:, 0] > with_it.intervals[:, 1]).any())
