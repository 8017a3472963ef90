"""Weights for answers that have no record, if their rows were picked by label, by our ranking or by chance.

The ranking is cut into strata, within which the answered rows are taken to be a random sample of each label.
"""

from __future__ import annotations

from itertools import pairwise
from typing import Any

import numpy as np
from scipy.special import xlogy

from ..randomness import make_rng
from ..tolerances import UNDERFLOW
from .sample import FEWEST_DRAWS

# Where the strata end, as shares of the rows from the most suspect
ENDS = (0.05, 0.15, 0.3, 0.55)
# A stratum is cut where its answers are denser on one side by this log-likelihood ratio, as after fixing.
UNEVEN = 8.0
# Answers cover the ranking if few rows lie in a stratum or a label that has almost none.
FEWEST_IN_A_STRATUM, MOST_UNCOVERED = 3, 0.12
# A label was passed over if it has no answer where this many were to be expected. Its rate of picking is shrunk
# towards the others' by as many.
MISSED_ANSWERS = 6


def assumed_weights(
    before: np.ndarray, after: np.ndarray, labels: np.ndarray, is_checked: np.ndarray
) -> np.ndarray | None:
    """Each row's weight, or None unless the answers reach all parts of the ranking and all labels.

    ``before`` and ``after`` are the log-odds of a wrong label without the answers and with them.
    """
    if is_checked.sum() < FEWEST_DRAWS:
        return None
    strata = _cut_strata(before, after, is_checked)
    sizes, answers = np.bincount(strata), np.bincount(strata, is_checked)
    expected, found = np.bincount(labels, (answers / sizes)[strata]), np.bincount(labels, is_checked)
    passed_over = ((found == 0) & (expected >= MISSED_ANSWERS))[labels]
    if np.mean(~is_checked & ((answers < FEWEST_IN_A_STRATUM)[strata] | passed_over)) > MOST_UNCOVERED:
        return None
    # Each answer stands for itself, and for its part of the stratum's other rows.
    odds = is_checked * ((expected + MISSED_ANSWERS) / (found + MISSED_ANSWERS))[labels]
    unreached = ~is_checked & ((answers == 0)[strata] | passed_over)
    others = np.bincount(strata, ~is_checked & ~unreached)
    return (is_checked | unreached) + odds * (others / np.bincount(strata, odds).clip(UNDERFLOW))[strata]


def _cut_strata(before: np.ndarray, after: np.ndarray, is_checked: np.ndarray) -> np.ndarray:
    """The goal "fix" picks by the second ranking. Its picks are wrong more often than the rest of their stratum."""
    # Equal rows are shuffled, or else the first of them in the table would all land in the upper stratum.
    lot, n_rows = make_rng(0).random(len(before)), len(before)
    order, edges = np.lexsort((lot, -before)), sorted({0, *(round(end * n_rows) for end in ENDS), n_rows})
    strata = _cut_further(order, edges, is_checked)
    return _cut_further(np.lexsort((lot, -after, strata)), [0, *np.cumsum(np.bincount(strata))], is_checked)


def _cut_further(order: np.ndarray, edges: list[int], is_checked: np.ndarray) -> np.ndarray:
    in_order = is_checked[order]
    edges = [0, *(end for start, stop in pairwise(edges) for end in _even_runs(in_order, start, stop))]
    strata = np.empty(len(order), dtype=np.intp)
    strata[order] = np.repeat(np.arange(len(edges) - 1), np.diff(edges))
    return strata


def _even_runs(is_checked: np.ndarray, start: int, stop: int) -> list[int]:
    """The ends of the runs within which rows were checked at one rate."""
    places, size = np.flatnonzero(is_checked[start:stop]), stop - start
    if not 0 < len(places) < size:
        return [stop]
    cuts = np.setdiff1d(np.r_[places, places + 1], [0, size])
    before = np.searchsorted(places, cuts)

    def fit(hits: Any, rows: Any) -> Any:
        return xlogy(hits, hits / rows) + xlogy(rows - hits, 1 - hits / rows)

    gain = fit(before, cuts) + fit(len(places) - before, size - cuts) - fit(len(places), size)
    if gain.max() < UNEVEN:
        return [stop]
    middle = start + int(cuts[gain.argmax()])
    return _even_runs(is_checked, start, middle) + _even_runs(is_checked, middle, stop)
