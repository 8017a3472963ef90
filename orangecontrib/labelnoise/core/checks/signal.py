"""Tests of whether the labels have anything to do with the features."""

import numpy as np
from scipy.special import chdtrc

from ..features.budget import Budget
from ..features.design import make_design
from ..features.folds import N_FOLDS, Folded
from ..features.rows import Rows, one_hot
from ..tolerances import ROUNDING, TINY

LEVEL = 0.01
SHUFFLES = 999
TIE = 1e-5  # relative; well above the rounding of single precision


def shuffle_p_value(folded: Folded, positions: np.ndarray, rng: np.random.Generator) -> float:
    """Goeman's global test: the features' covariances with the label, squared and summed.

    Its null comes from flipping the sign of the labels' deviations, the same way in rows that may be
    copies, so that neither dependent features nor repeated rows can fake a signal.
    """
    rows, budget = folded.rows, Budget.of(folded.rows)
    x = make_design(rows, positions, budget.columns, budget.columns_with_bends).matrix(rows.codes, np.float32)
    shares = (rows.label_totals / rows.label_totals.sum()).clip(TINY)[:, None]
    deviations = (one_hot(rows.labels, rows.n_classes) - shares) * rows.weights / np.sqrt(shares)
    units, unit = np.unique(folded.cluster * N_FOLDS + folded.fold, return_inverse=True)
    # The statistic is a quadratic form in the signs.
    form = (x.T @ x) * (deviations.T @ deviations).astype(np.float32)
    signs = rng.choice(np.array([-1, 1], dtype=np.float32), (SHUFFLES, len(units)))[:, unit]
    # With few distinct rows many shuffles tie with the labels as they are, and rounding must not part them.
    observed = form.sum() - TIE * (form.sum() + form.trace())
    return float(((np.einsum("ij,ij->i", signs @ form, signs) >= observed).sum() + 1) / (SHUFFLES + 1))


def labels_follow_features(rows: Rows) -> bool:
    """Pearson's chi-square of each feature against the label, judged by the best feature and by their sum."""
    layout = rows.layout
    counts = rows.label_counts * layout.known
    by_value = counts.sum(axis=0)
    expected = layout.shares(by_value) * layout.spread(layout.sum(counts))
    statistic = layout.sum(((counts - expected) ** 2 / np.maximum(expected, 0.5)).sum(axis=0))
    freedom = np.maximum(layout.sum(by_value > ROUNDING) - 1, 1) * (rows.n_classes - 1)
    best = chdtrc(freedom, statistic).min() * layout.n_features
    return bool(min(best, chdtrc(freedom.sum(), statistic.sum())) < LEVEL)
