"""Signs of how a table was made: related rows, weights set by the label, probabilities in another order."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from ..tolerances import ROUNDING

# Rows are related if they fall into so many groups, within which pairs of labels agree by this kappa.
FEWEST_GROUPS, LEAST_KAPPA = 15, 0.6
LARGEST_GROUP = 0.2  # of the rows; to hold out more at once would leave too little to learn from
# Weights follow the label if their means differ by this factor, and it explains this part of their variance, or all.
UNEQUAL, EXPLAINED, ALL_EXPLAINED = 1.5, 0.5, 0.999
# The part of the labels' imbalance, in logarithms, that is left by weights which balance them wholly, and in part
BALANCED, PARTLY_BALANCED = 0.15, 0.7
# Columns are misplaced if, for other labels, their correlations rise by so many standard errors.
MISPLACED, FEWEST_OF_A_LABEL = 10, 10


def marks_related_rows(codes: np.ndarray, labels: np.ndarray, *, is_ordered: bool) -> bool:
    """Whether a column's many values each hold several rows, mostly of one label. Its codes rise with its values."""
    _, group, sizes = np.unique(codes, return_inverse=True, return_counts=True)
    shares, company = np.bincount(labels) / len(labels), sizes[sizes > 1]
    if len(company) < max(FEWEST_GROUPS, 2 * len(shares)) or company.sum() < len(codes) / 2:
        return False
    if sizes.max() > LARGEST_GROUP * len(codes):
        return False
    cells, cell, counts = np.unique(group * len(shares) + labels, return_inverse=True, return_counts=True)
    has_company = sizes[group] > 1
    agreement = np.mean((counts[cell] - 1)[has_company] / (sizes[group] - 1)[has_company])
    by_chance = shares[labels[has_company]].mean()
    # So that a few pairs, or a rare label, cannot agree that well by luck
    luck = 4 * np.sqrt(by_chance * (1 - by_chance) / (company.sum() - len(company)))
    if agreement - by_chance < max(LEAST_KAPPA * (1 - by_chance), luck):
        return False
    # A number that sets the label by a threshold is a good feature, not an ID.
    commonest, rising = np.zeros(len(sizes), dtype=np.intp), cells[np.argsort(counts, kind="stable")]
    commonest[rising // len(shares)] = rising % len(shares)
    return bool(not is_ordered or np.count_nonzero(np.diff(commonest)) > len(sizes) * (1 - shares @ shares) / 2)


def balancing_factors(weights: np.ndarray, labels: np.ndarray) -> np.ndarray | None:
    """Each label's mean weight, if the weights were made to balance the labels.

    A survey's weights may follow the label too, but they restore a population, which is seldom balanced.
    """
    counts, totals = np.bincount(labels), np.bincount(labels, weights)
    means = totals / counts
    if means.max() <= UNEQUAL * means.min():
        return None
    explained, before, after = means[labels].var() / weights.var(), np.ptp(np.log(counts)), np.ptp(np.log(totals))
    if explained > ALL_EXPLAINED:
        return means if after < PARTLY_BALANCED * before else None
    are_counts = (weights == np.round(weights)).all()
    limit = BALANCED if explained > EXPLAINED else BALANCED / 10
    return means if not are_counts and after < limit * before else None


def misplaced_columns(probabilities: np.ndarray, labels: np.ndarray) -> dict[int, int]:
    """For each class whose probabilities (classes, rows) go with another label far better, that label."""
    known = np.isfinite(probabilities).all(axis=0)
    counts = np.bincount(labels[known], minlength=len(probabilities))
    if len(classes := np.flatnonzero(counts >= FEWEST_OF_A_LABEL)) < 2:
        return {}
    centred = probabilities[classes][:, known]
    centred -= centred.mean(axis=1, keepdims=True)
    sums = np.array([np.bincount(labels[known], column, len(counts))[classes] for column in centred])
    z = sums / np.outer(centred.std(axis=1).clip(ROUNDING), np.sqrt(counts * (1 - counts / counts.sum()))[classes])
    columns, best = linear_sum_assignment(z, maximize=True)
    moved = columns[columns != best]
    gain = np.sum(z[moved, best[moved]] - z[moved, moved]) / np.sqrt(max(len(moved), 1))
    return dict(zip(classes[moved].tolist(), classes[best[moved]].tolist(), strict=True)) if gain > MISPLACED else {}
