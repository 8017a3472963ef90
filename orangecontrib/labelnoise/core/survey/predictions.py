"""The probabilities of each row's true class that the estimator starts from. None has seen its own row's answer."""

from __future__ import annotations

import numpy as np

from ..features.rows import BLANK, UNCHECKED, one_hot
from ..tolerances import ROUNDING, UNDERFLOW
from .sample import Sample

# The true classes of a label's rows are smoothed by so many draws that are like those of all labels.
PRIOR_DRAWS = 5
# In standard errors
TELLING_Z = 4


def by_label(
    labels: np.ndarray, answers: np.ndarray, weights: np.ndarray, cluster: np.ndarray, n_classes: int
) -> np.ndarray:
    """(classes, rows): the shares of the true classes among the draws with the row's label, or with none like it.

    ``weights`` are the design's, and 0 for a row that is no answered draw. A drawn row's own cluster is left out.
    """
    drawn, is_labeled = np.flatnonzero(weights), labels != BLANK
    own = np.unique(cluster[drawn], return_inverse=True)[1]
    counts = weights[drawn] * (own.max(initial=0) + 1) / max(weights.sum(), UNDERFLOW)
    of_labeled = counts * is_labeled[drawn]
    wrong = of_labeled @ (answers[drawn] != labels[drawn]) / max(of_labeled.sum(), UNDERFLOW)
    label_shares = np.bincount(labels[is_labeled], minlength=n_classes)[:, None] / is_labeled.sum()
    # A column for each label, and the last for BLANK
    table = PRIOR_DRAWS * np.hstack([(1 - wrong) * np.eye(n_classes) + wrong * label_shares, label_shares])
    np.add.at(table, (answers[drawn], labels[drawn]), counts)
    by_cluster = np.zeros((n_classes, len(drawn)))
    np.add.at(by_cluster, (answers[drawn], own), counts)
    others = (table[:, labels[drawn]] - by_cluster[:, own]).clip(0)
    predictions = (table / table.sum(axis=0)).take(labels, axis=1)
    predictions[:, drawn] = others / others.sum(axis=0)
    return predictions


def towards_model(
    baseline: np.ndarray, model: np.ndarray, answers: np.ndarray, weights: np.ndarray, sample: Sample
) -> np.ndarray:
    """As in PPI++, the model's departures from the baseline count as far as the draws bear them out."""
    departures, drawn = model - baseline, np.flatnonzero((sample.random_weight > 0) & (answers != UNCHECKED))
    if not len(drawn) or _tell_sampled_rows(departures * weights, sample, drawn):
        return baseline
    found = one_hot(answers[drawn], len(baseline)) - baseline[:, drawn]
    weighted = departures[:, drawn] * (weights * sample.random_weight)[drawn] ** 2
    slope = (weighted * found).sum() / max((weighted * departures[:, drawn]).sum(), UNDERFLOW)
    return baseline + np.clip(slope, 0, 1) * departures


def _tell_sampled_rows(departures: np.ndarray, sample: Sample, drawn: np.ndarray) -> bool:
    """The sample then misses the model's own total. It happens if an input follows the checking."""
    miss = departures @ (1 - sample.weight)
    draw = np.unique(sample.draw[drawn], return_inverse=True)[1]
    by_draw = np.array([np.bincount(draw, one) for one in departures[:, drawn] * sample.random_weight[drawn]])
    # One draw in a region that the sample has missed by chance would have brought this much.
    unseen = np.abs(departures).max(axis=1) * sample.random_weight[drawn].mean()
    error = np.sqrt(by_draw.shape[1] * by_draw.var(axis=1) + unseen**2)
    return bool((np.abs(miss) > TELLING_Z * error + ROUNDING).any())
