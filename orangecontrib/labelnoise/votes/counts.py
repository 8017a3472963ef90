"""Columns that hold each class's number of votes, and look like raters who give grades."""

from collections.abc import Sequence

import numpy as np

from ..tables import rater_names as names
from .classes import vote_spelling
from .structure import BEYOND_CHANCE, FAINTEST_KAPPA, Coded

MOST_ROWS, MOST_COLUMNS = 5000, 200
# The variance of the rows' totals is at most this part of what independent columns would give.
MOST_VARIANCE = 0.8


def count_columns(columns: Sequence[Coded]) -> list[Coded]:
    """Those among these, without their total or the winning class; or none.

    Where raters agree, their columns rise together. Counts take from each other.
    """
    whole = [one for one in columns if len(one.values) == one.size and all(map(str.isdecimal, one.values))]
    if not 1 < len(whole) <= MOST_COLUMNS or any(names.RATER_NAME.search(one.name) for one in whole):
        return []
    step = len(whole[0].codes) // MOST_ROWS + 1
    x = np.array([np.array([*map(vote_spelling, one.texts), 0], dtype=float)[one.codes[::step]] for one in whole]).T
    is_total = np.arange(len(whole)) == x.sum(axis=0).argmax()
    chosen = _parts_of(np.ones(len(x)), x, x.std(axis=0) > 0)
    # With blanks for zeros, only a constant total tells counts from raters who each see some of the items.
    if not chosen.any() and not any((one.codes < 0).any() for one in whole):
        chosen = _parts_of(x[:, is_total].ravel(), x, ~is_total)
        if not chosen.any():
            is_other = [any(name.search(one.name) for name in (names.WINNER_NAME, names.ID_NAME)) for one in whole]
            chosen = ~np.array(is_other) & (x.min(axis=0) < x.mean(axis=0) / 2) & ~_numbers_the_rows(x)
    counts = x[:, chosen]
    if chosen.sum() < 2 or counts.max() < 2 or counts.min() > 0:
        return []
    by_chance = max(1 - BEYOND_CHANCE * np.sqrt(2 / len(x)), FAINTEST_KAPPA)
    take_from_each_other = counts.sum(axis=1).var() < min(by_chance, MOST_VARIANCE) * counts.var(axis=0).sum()
    return [one for one, is_count in zip(whole, chosen, strict=True) if is_count and take_from_each_other]


def _parts_of(total: np.ndarray, x: np.ndarray, among: np.ndarray) -> np.ndarray:
    """By column: whether it is one of those that add up to a multiple of the total in every row."""
    weights = np.zeros(x.shape[1])
    if 1 < among.sum() < len(x) / 2:
        weights[among] = np.linalg.lstsq(x[:, among], total, rcond=None)[0]
    parts = weights > weights.max() / 2
    sums = x[:, parts].sum(axis=1)
    return parts & bool(parts.sum() > 1 and np.array_equal(sums * total.sum(), total * sums.sum()))


def _numbers_the_rows(x: np.ndarray) -> np.ndarray:
    return np.asarray((np.diff(np.sort(x, axis=0), axis=0) > 0).all(axis=0))
