"""Signs of how a table was made: related rows, weights set by the label, probabilities fitted on these rows."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.stats import poisson

from ..data.groups import Groups
from ..tolerances import ROUNDING

FEWEST_GROUPS = 15
# Weights follow the label if it explains this part of their variance, and their means differ by this factor.
EXPLAINED, UNEQUAL = 0.5, 1.5
# Fitted probabilities miss no more than this share of the labels, and this part of what they expect to miss.
FLAWLESS, OF_EXPECTED = 0.003, 0.1
# Columns are misplaced if, for other labels, their correlations rise by so many standard errors.
MISPLACED, FEWEST_OF_A_LABEL = 10, 10


def marks_related_rows(codes: np.ndarray, labels: np.ndarray, n_classes: int, *, is_ordered: bool) -> bool:
    """Whether a column's many values each hold several rows of one label. Its codes rise with its values."""
    groups = Groups.from_codes(codes, labels)
    sizes = np.bincount(groups.of_row)
    company = sizes[sizes > 1]
    if not groups.share_labels or len(company) < max(FEWEST_GROUPS, 2 * n_classes) or company.sum() < len(codes) / 2:
        return False
    shares = np.bincount(labels) / len(labels)
    pure_by_chance = company @ (shares[:, None] ** company).sum(axis=0) / company.sum()
    # A number that sets the label by a threshold is a good feature, not an ID.
    label_of = np.zeros(len(sizes), dtype=np.intp)
    label_of[groups.of_row] = labels
    scattered = not is_ordered or np.count_nonzero(np.diff(label_of)) > len(sizes) * (1 - shares @ shares) / 2
    return bool(pure_by_chance < 0.75 and scattered)


def weights_follow_label(weights: np.ndarray, labels: np.ndarray) -> bool:
    means = np.bincount(labels, weights) / np.bincount(labels).clip(1)
    return bool(means.max() > UNEQUAL * means.min() and means[labels].var() > EXPLAINED * weights.var())


def look_fitted(probabilities: np.ndarray, labels: np.ndarray) -> bool:
    """Whether probabilities (classes, rows) hit nearly every label, though they expect to miss some or never doubt."""
    known = np.isfinite(probabilities).all(axis=0)
    top, missed = probabilities[:, known].max(axis=0), (probabilities[:, known].argmax(axis=0) != labels[known]).sum()
    expected = (1 - top).sum()
    hedged = missed <= OF_EXPECTED * expected and poisson.cdf(missed, expected) < 0.001
    return bool(missed <= FLAWLESS * len(top) and (hedged or np.mean(top == 1) > 0.99))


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
