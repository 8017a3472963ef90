"""Too few rows, or too few features, to learn the noise from."""

import numpy as np

from ..features.rows import Rows
from ..tolerances import ROUNDING
from ..warning import NoiseWarning

FEW_ROWS, FEW_OF_A_LABEL = 60, 10
MEMORISED_LOG_ODDS = 5


def few_rows(rows: Rows) -> tuple[NoiseWarning, ...]:
    """The doubt about a small table, or else about its rare labels."""
    totals = rows.label_totals
    if totals.sum() < FEW_ROWS:
        return (NoiseWarning("few_rows", figure=totals.sum()),)
    rare = np.flatnonzero(totals < FEW_OF_A_LABEL)
    return (NoiseWarning("few_of_a_class", classes=tuple(rare.tolist())),) if len(rare) else ()


def count_distinct_features(rows: Rows, enough: int) -> int:
    """The features that vary and are no recoding of another, counted up to ``enough``."""
    layout = rows.layout
    taken = layout.sum((rows.label_counts.sum(axis=0) > ROUNDING) & layout.known)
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


def too_wide_for_em(rows: Rows) -> tuple[NoiseWarning, ...]:
    """A row's own counts raise its label's log-odds by about the values per row of a class, and EM believes them."""
    n_rows = rows.weights.sum()
    values = np.maximum(rows.layout.sum(rows.label_counts.sum(axis=0) > ROUNDING) - 1, 0).sum()
    return (NoiseWarning("few_rows", figure=n_rows),) if values * rows.n_classes / n_rows > MEMORISED_LOG_ODDS else ()
