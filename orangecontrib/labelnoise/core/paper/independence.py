"""A test of the naive Bayes assumption: do pairs of features go together as the fitted mixture says?"""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from ..features.additive import Additive, probabilities
from ..features.codes import DenseCodes, Layout
from ..features.pairs import pair_counts
from ..features.rows import Rows
from ..randomness import make_rng
from ..setting import TYPICAL_RATE, NoiseSetting
from ..tolerances import ROUNDING, UNDERFLOW
from .em import ROUGH_TOLERANCE, Em, Mixture

MOST_FEATURES = 60
MOST_VALUES = 6
SAMPLE_ROWS = 20_000
LEVEL = 0.002
TESTABLE_ROWS, ROWS_PER_PARAMETER = 200, 5


@dataclass(frozen=True)
class Independence:
    dependent: bool
    worst_pair: tuple[int, int]


def check_independence(rows: Rows, mixture: Mixture) -> Independence:
    """Pearson's chi-square for each pair within each label, judged by the worst pair and by the sum of all."""
    sample, kept = rows.sample(SAMPLE_ROWS, make_rng(0))
    strength = rows.layout.sum(np.sqrt(mixture.shares).var(axis=0))
    features = np.sort(np.argsort(-strength, kind="stable")[:MOST_FEATURES])
    if len(features) < 2:
        return Independence(False, (0, 0))
    codes, shares = _coarsen(sample.codes.select(features), mixture.shares[:, rows.layout.slots(features)])
    layout = codes.layout
    weights = rows.weights[kept]  # within a label the sample is a plain random one
    statistic, freedom = np.zeros((2, len(features), len(features)))
    for label, mixing in enumerate((mixture.prior[:, None] * mixture.matrix).T):
        members = np.flatnonzero(sample.labels == label)
        if len(members):
            counts = pair_counts(codes.take(members), weights[members])
            chi, cells = _chi_square(counts, (shares.T * (mixing / max(mixing.sum(), UNDERFLOW))) @ shares, layout)
            statistic += chi
            freedom += cells
    first, second = np.triu_indices(len(features), 1)
    statistic, freedom = statistic[first, second], freedom[first, second]
    p_values = np.where(freedom > 0, chdtrc(np.maximum(freedom, 1), statistic), 1)
    worst = np.argmax((statistic - freedom) / np.sqrt(np.maximum(freedom, 1)))
    overall = chdtrc(max(freedom.sum(), 1), statistic.sum())
    dependent = min(p_values.min() * len(p_values), overall) < LEVEL
    return Independence(bool(dependent), (int(features[first[worst]]), int(features[second[worst]])))


def is_naive_bayes(rows: Rows, model: Additive, setting: NoiseSetting) -> bool:
    """Whether the features go together, but not within the classes of a mixture that starts from this model."""
    needed = max(TESTABLE_ROWS, ROWS_PER_PARAMETER * rows.n_classes * (rows.layout.sizes - 1).sum())
    if rows.layout.n_features < 3 or rows.weights.sum() < needed or not features_covary(rows):
        return False
    start = Mixture(probabilities(model.bias), rows.layout.shares(np.exp(model.table)), setting.with_rate(TYPICAL_RATE))
    mixture, _ = Em(1.0, setting, ROUGH_TOLERANCE).fit(rows, start)
    return not check_independence(rows, mixture).dependent


def features_covary(rows: Rows) -> bool:
    """Whether the features go together at all, as they do when the rows fall into classes."""
    shares = rows.layout.shares(rows.label_counts.sum(axis=0))[None]
    return check_independence(rows, Mixture(np.ones(1), shares, np.ones((1, rows.n_classes)))).dependent


def _coarsen(codes: DenseCodes, shares: np.ndarray) -> tuple[DenseCodes, np.ndarray]:
    """Merge neighbouring values, so that the cells of a pair's table are full enough to test."""
    old = codes.layout
    new = Layout(np.minimum(old.sizes, MOST_VALUES))
    merged = (old.value * old.spread(new.sizes) // old.spread(old.sizes)).astype(new.dtype)
    slots = new.starts[old.feature] + merged
    values = merged[old.starts[:, None] + codes.values]
    return DenseCodes(values, new), np.array([np.bincount(slots, row, new.n_slots) for row in shares])


def _chi_square(counts: np.ndarray, probs: np.ndarray, layout: Layout) -> tuple[np.ndarray, np.ndarray]:
    """Each pair's statistic and degrees of freedom, with the expected table scaled to the observed margins."""
    counts = counts * np.outer(layout.known, layout.known)
    margins = layout.sum(counts)
    expected = probs
    for _ in range(6):
        expected = (expected * layout.spread(margins / np.maximum(layout.sum(expected), UNDERFLOW))).T
    # Continuity correction: without it a nearly empty cell that holds one row fails the test.
    excess = np.abs(counts - expected)
    terms = np.where(expected >= 2, excess, np.maximum(excess - 1, 0)) ** 2 / np.maximum(expected, 1)
    used = np.maximum(layout.sum((margins > ROUNDING).T.astype(float)) - 1, 0)
    return layout.sum(layout.sum(terms).T), used * used.T
