"""Bands of the ranking that was made without the answers. Within a band, checked rows stand for unchecked ones."""

from __future__ import annotations

from itertools import pairwise
from typing import Any

import numpy as np
from scipy.special import xlogy

from ..randomness import make_rng

# Where the bands end, as shares of the rows from the most suspect
ENDS = (0.05, 0.15, 0.3, 0.55)
# A band is cut where its answers are denser on one side by this log-likelihood ratio, as after checking from the top.
UNEVEN = 8.0
# Answers cover the ranking if there are this many, and few rows lie in a band or a label that has almost none.
FEWEST_ANSWERS, FEWEST_IN_A_BAND, MOST_UNCOVERED = 50, 3, 0.12
# A label was passed over if it has no answer where this many were to be expected.
MISSED_ANSWERS = 6


def cut_strata(log_odds: np.ndarray, taught: np.ndarray, is_checked: np.ndarray) -> np.ndarray:
    """Each row's band, from 0 for the most suspect. Bands are cut further by which rows were checked.

    The goal "fix" picks by the log-odds that the answers have ``taught``. Its picks are wrong more often than the
    rest of their band, and must not stand for it.
    """
    # Equal rows are shuffled, or else the first of them in the table would all land in the upper band.
    lot, n_rows = make_rng(0).random(len(log_odds)), len(log_odds)
    order, edges = np.lexsort((lot, -log_odds)), sorted({0, *(round(end * n_rows) for end in ENDS), n_rows})
    strata = _cut_further(order, edges, is_checked)
    if not is_checked.any():
        return strata
    return _cut_further(np.lexsort((lot, -taught, strata)), [0, *np.cumsum(np.bincount(strata))], is_checked)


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


def covers(strata: np.ndarray, labels: np.ndarray, is_checked: np.ndarray) -> bool:
    """Whether the answers reach all parts of the ranking and all labels, so that they alone can measure."""
    answers = np.bincount(strata, is_checked)
    expected = np.bincount(labels, (answers / np.bincount(strata))[strata])
    passed_over = (np.bincount(labels, is_checked) == 0) & (expected >= MISSED_ANSWERS)
    uncovered = ~is_checked & ((answers < FEWEST_IN_A_BAND)[strata] | passed_over[labels])
    return bool(is_checked.sum() >= min(FEWEST_ANSWERS, len(strata)) and uncovered.mean() <= MOST_UNCOVERED)
