"""Whether a table was changed after its sample was drawn, so that the sample no longer stands for it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import hypergeom

from .sample import FILTER_LEVEL

# So many of the labels may change without moving any figure noticeably, if no sampled row is among them.
STRAY_CHANGES = 0.005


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


def is_filtered_by_answers(summaries: Sequence[LabelSummary], label: np.ndarray, answers: np.ndarray) -> bool:
    """Whether the sampled rows that are left agree with each other beyond chance. ``label`` indexes the summaries."""
    chance = 1.0
    for place in np.unique(label):
        (_, n_alike, n_answers), left = summaries[place], answers[label == place]
        if len(left) < n_answers and (left == left[0]).all():
            chance *= hypergeom.pmf([0, len(left)], n_answers, n_alike, len(left)).sum()
    return chance < FILTER_LEVEL
