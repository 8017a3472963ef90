"""Tests of whether the labels have anything to do with the features."""

import numpy as np
from scipy.special import chdtrc

from ..data.codes import BLOCK_CELLS, blocks
from ..data.folds import Folded
from ..data.rows import Rows, one_hot
from ..scorers.logistic import make_basis

LEVEL = 0.01
SHUFFLES, BATCH = 999, 50
# Once this many shuffles beat the labels, more of them would not change the answer (Besag and Clifford).
ENOUGH_BEATEN = 12


def shuffle_p_value(folded: Folded, positions: np.ndarray, rng: np.random.Generator) -> float:
    """Goeman's global test: the features' covariances with the label, squared and summed.

    Its null comes from flipping the sign of the labels' deviations, the same way in rows that may be
    copies, so that neither dependent features nor repeated rows can fake a signal.
    """
    rows, layout = folded.rows, folded.rows.layout
    basis = make_basis(rows, positions)
    shares = (rows.label_totals / rows.label_totals.sum())[:, None]
    deviations = (one_hot(rows.labels, rows.n_classes) - shares) * rows.weights / np.sqrt(shares)
    units, unit = np.unique(folded.cluster * folded.n_folds + folded.fold, return_inverse=True)

    def statistic(signs: np.ndarray) -> np.ndarray:
        counts = rows.codes.count(signs[:, None, unit] * deviations) * layout.known
        counts -= basis.shares * layout.spread(layout.sum(counts))
        covariances = basis.shapes @ counts.reshape(-1, layout.n_slots).T
        return (covariances**2).sum(axis=0).reshape(len(signs), -1).sum(axis=1)

    observed, beaten = statistic(np.ones((1, len(units))))[0], 0
    width = rows.n_classes * max(len(rows), layout.n_slots)
    for batch in blocks(SHUFFLES, width, min(BLOCK_CELLS, BATCH * width)):
        beaten += int((statistic(rng.choice([-1.0, 1.0], (batch.stop - batch.start, len(units)))) >= observed).sum())
        if beaten >= ENOUGH_BEATEN:
            break
    return (beaten + 1) / (batch.stop + 1)


def labels_follow_features(rows: Rows) -> bool:
    """Pearson's chi-square of each feature against the label, judged by the best feature and by their sum."""
    layout = rows.layout
    counts = rows.label_counts * layout.known
    by_value = counts.sum(axis=0)
    expected = layout.shares(by_value) * layout.spread(layout.sum(counts))
    statistic = layout.sum(((counts - expected) ** 2 / np.maximum(expected, 0.5)).sum(axis=0))
    freedom = np.maximum(layout.sum(by_value > 1e-9) - 1, 1) * (rows.n_classes - 1)
    best = chdtrc(freedom, statistic).min() * layout.n_features
    return bool(min(best, chdtrc(freedom.sum(), statistic.sum())) < LEVEL)
