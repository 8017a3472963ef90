"""Whether a table was changed after its sample was drawn, so that the sample no longer stands for it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import hypergeom, poisson

# So many of the labels may change without moving any figure noticeably, if no sampled row is among them.
STRAY_CHANGES = 0.005
# A filter that ignores the answers drops sampled rows at their share of the table, within this factor and chance.
FILTER_SLACK, FILTER_LEVEL = 2, 0.01
FILTERED = "Rows were removed in a way that follows the answers, as a filter on P(wrong) does"


class LabelSummary(NamedTuple):
    """Of the sampled rows with one label."""

    label: int
    n_alike: int  # that have the commonest answer
    n_answers: int


def summarise_labels(labels: np.ndarray, answers: np.ndarray, is_sampled: np.ndarray) -> list[LabelSummary]:
    """For each label from 0."""
    pairs, counts = np.unique([labels[is_sampled], answers[is_sampled]], axis=1, return_counts=True)
    n_alike, n_answers = np.zeros((2, labels.max() + 1), dtype=np.intp)
    np.maximum.at(n_alike, pairs[0], counts)
    np.add.at(n_answers, pairs[0], counts)
    return list(map(LabelSummary, range(len(n_alike)), n_alike.tolist(), n_answers.tolist()))


def n_relabeled(old: np.ndarray, new: np.ndarray, is_sampled: np.ndarray) -> int:
    """The rows whose label changed, or 0 if they do not matter. A class may be renamed, or merged with another."""
    if not len(old):
        return 0
    pair, pairs = pd.factorize(old * (new.max() + 1) + new)
    commonest = pd.Series(np.bincount(pair)).groupby(pairs // (new.max() + 1)).idxmax()
    changed = ~np.isin(pair, commonest)
    return int(changed.sum()) if changed.mean() > STRAY_CHANGES or changed[is_sampled].any() else 0


def follows_answers(n_gone: int = 0, expected_gone: float = 0, kinds: Iterable[tuple[int, int, int, int]] = ()) -> bool:
    """Whether a filter has used the answers of the sampled rows, by as much as the caller knows of it.

    One on the selection drops far more or far fewer of them than expected. One on P(wrong), which is 0 or 1 in an
    answered row, parts them cleanly. A filter on the table's own columns may well drop more wrong labels than right
    ones, and does no harm. For each kind of sampled row, ``kinds`` has how many there were and how many of those had
    the usual answer, and then the same two counts for those that are left.
    """
    too_many = poisson.sf(n_gone - 1, expected_gone * FILTER_SLACK)
    too_few = poisson.cdf(n_gone, expected_gone / FILTER_SLACK if n_gone else expected_gone)
    too_clean = 1.0
    for n_answers, n_usual, n_left, n_usual_left in kinds:
        if 0 < n_left < n_answers and n_usual_left in (0, n_left, n_usual):
            too_clean *= hypergeom.pmf(n_usual_left, n_answers, n_usual, n_left)
    return bool(min(too_many, too_few, too_clean) < FILTER_LEVEL)
