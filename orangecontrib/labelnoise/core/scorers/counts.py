"""The additive scorers of the automatic method, each fitted for every fold at once.

Their tables have the shape (classes, folds + 1, slots); the last "fold" is fitted on all rows.
"""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from ..additive import Additive, naive_bayes, normalise, value_shares
from ..data.codes import Layout
from ..data.folds import Folded
from ..noise.setting import NoiseSetting
from ..progress import Progress, part
from .blend import fit_blend, label_log_likelihood
from .logistic import RidgeLogistic, make_basis
from .protocol import Folds, Scores

EM_STEPS = 12
COSTLY_ROWS, COSTLY_PART = 12_000, 0.02


SPREADS = (2, 4, 8, 16, 32)


class SmoothedCounts:
    """Naive Bayes from counts that are smoothed for real tables."""

    def __init__(self, folded: Folded, positions: np.ndarray, smoothing: float) -> None:
        self.folded, self.rows, self.smoothing = folded, folded.rows, smoothing
        self.blur = _blur(self.rows.layout, positions, self.rows.weights.sum() / self.rows.n_classes)

    def plain(self) -> Additive:
        """Counts the labels as they are."""
        inside = self.folded.label_counts()
        total = inside.sum(axis=1, keepdims=True)
        return self._model(np.concatenate([total - inside, total], axis=1))

    def refine(self, model: Additive, matrix: np.ndarray, steps: int, progress: Progress) -> Additive:
        """EM steps under a fixed noise matrix, within each fold's training rows."""
        evidence = np.log(self.rows.evidence(matrix))[:, None]
        codes, weights = self.rows.codes, self.folded.training_weights
        totals = codes.count(weights)
        for step in range(steps):
            progress(step / steps)
            # The first class gets no pass of its own: its counts are what the others leave.
            scores = np.repeat(evidence, len(weights), axis=1)
            scores[1:] += model.beyond_first().scores(codes)
            normalise(scores)
            counts = codes.count(scores[1:] * weights)
            model = self._model(np.concatenate([totals - counts.sum(axis=0, keepdims=True), counts]))
        return model

    def _model(self, counts: np.ndarray) -> Additive:
        layout = self.rows.layout
        totals = counts[..., : layout.sizes[0] + 1].sum(axis=-1).clip(0) + 0.5
        if self.blur is not None:
            counts = (self.blur @ counts.reshape(-1, layout.n_slots).T).T.reshape(counts.shape)
        # Shrink towards the overall shares: Laplace's even ones make every rare value speak for the rare class.
        overall = value_shares(counts.sum(axis=0), layout, 0.5)
        return naive_bayes(totals, value_shares(counts, layout, 4 * (self.smoothing + 1e-3) * overall), layout)


def _blur(layout: Layout, positions: np.ndarray, rows_per_class: float) -> sp.csr_array | None:
    """Shares counts between neighbouring bins: the fewer the rows, the fewer bins there are in effect."""
    slots = np.flatnonzero(np.isfinite(positions) & layout.spread(layout.sizes > 4) & layout.known)
    if not len(slots):
        return None
    slots = slots[np.lexsort((positions[slots], layout.feature[slots]))]
    near = layout.feature[slots[1:]] == layout.feature[slots[:-1]]
    upper, lower = slots[1:][near], slots[:-1][near]
    every = np.arange(layout.n_slots)
    kept = 1 - 0.3 * np.bincount(np.r_[upper, lower], minlength=layout.n_slots)
    step = sp.csr_array(
        (np.r_[np.full(2 * len(upper), 0.3), kept], (np.r_[upper, lower, every], np.r_[lower, upper, every]))
    )
    blur = step
    for _ in range(int(min(40 / np.sqrt(rows_per_class), 6))):
        blur = blur @ step
    return blur


def fit_costly(
    plain: Additive,
    sample: SmoothedCounts,
    positions: np.ndarray,
    matrix: np.ndarray,
    free: np.ndarray,
    progress: Progress,
) -> list[Additive]:
    """EM and two ridge-logistic regressions, fitted on the sample through a first estimate of the noise."""
    folded, rows = sample.folded, sample.rows
    ridge = RidgeLogistic(folded, make_basis(rows, positions))
    if free.any():
        first = [plain, ridge.fit(matrix, 1, part(progress, 0.05, 0.15))]
        estimate = fit_blend(folded.scores(*first), rows, matrix, free).matrix
        matrix = 0.8 * estimate + 0.2 * matrix  # weak scores overstate the noise
    em = sample.refine(plain, matrix, EM_STEPS, part(progress, 0.2, 0.35))

    # Ease the penalty for as long as the held-out labels become likelier.
    fits = []
    for step, spread in enumerate(SPREADS):
        model = ridge.fit(matrix, spread, part(progress, 0.35 + step / 10, 0.45 + step / 10))
        fits.append(
            (
                (label_log_likelihood(folded.scores(model)[0], rows, matrix) * rows.weights).sum(),
                spread,
                model,
                ridge.coefficients,
            )
        )
        if step and fits[-1][0] < fits[-2][0] + 1:
            break
    _, spread, even, ridge.coefficients = max(fits, key=lambda fit: fit[0])
    ridge.favour_strong_features()
    return [em, even, ridge.fit(matrix, spread, part(progress, 0.85, 1))]


@dataclass
class AdditiveScorers:
    smoothing: float
    n_folds: int | None = None

    def score(self, folds: Folds, setting: NoiseSetting, progress: Progress) -> list[Scores]:
        folded, positions = folds.split.folded, folds.positions
        models = [SmoothedCounts(folded, positions, self.smoothing).plain()]
        # In a big and wide table a sample has too few rows for its features, and all rows are too dear.
        if len(folded.rows) <= 5 * COSTLY_ROWS or folded.rows.layout.n_features <= len(folds.sample.rows):
            counts = SmoothedCounts(folds.sample, positions, self.smoothing)
            models += fit_costly(models[0], counts, positions, setting.matrix, setting.free, progress)
        return [Scores(*pair) for pair in zip(folded.scores(*models), models, strict=True)]
