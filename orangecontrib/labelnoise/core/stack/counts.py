"""Naive Bayes as a base learner: from the labels as they are, and after EM has moved the doubtful rows."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from ...progress import Progress
from ..features.additive import Additive, naive_bayes, normalise, value_shares
from ..features.codes import Layout
from ..features.folds import Folded
from ..features.rows import one_hot
from ..setting import TYPICAL_RATE, NoiseSetting
from .protocol import AdditiveFolds

EM_STEPS = 10
# Each fold's noise matrix is shrunk towards the starting one by this many rows of each class.
PRIOR_ROWS = 10
# Each class's counts of a feature are shrunk towards the overall shares by this many rows, times the smoothing.
SMOOTHING_ROWS, LEAST_SMOOTHING = 4, 0.001
# A step of blurring moves this part of a bin's count to each neighbour. Classes of n rows get 1 + 40 / sqrt(n) steps.
BLUR, BLUR_ROWS, MOST_BLUR_STEPS, FEWEST_BLURRED_BINS = 0.3, 40, 7, 5


@dataclass(frozen=True)
class SmoothedCounts:
    positions: np.ndarray
    smoothing: float
    n_folds: int
    em_steps: int = 0

    def fit(self, folded: Folded, setting: NoiseSetting, progress: Progress) -> list[AdditiveFolds]:
        rows = folded.rows
        blur = _blur(rows.layout, self.positions, rows.weights.sum() / rows.n_classes)
        inside = _counts_by_fold(folded, self.n_folds, progress)
        counts = inside.sum(axis=1, keepdims=True) - inside
        model = self._model(counts, rows.layout, blur)
        if not self.em_steps:
            return [AdditiveFolds(model)]

        # Each fold has a noise matrix of its own, so that a held-out label has no say in its model.
        start, totals = setting.with_rate(TYPICAL_RATE)[:, None], counts.sum(axis=0)
        weights = folded.training_weights(self.n_folds)
        matrices, labels = np.repeat(start, len(weights), axis=1), one_hot(rows.labels, rows.n_classes).T * 1.0
        for step in range(self.em_steps):
            progress(step / self.em_steps)
            posterior = rows.log_evidence(matrices)
            posterior[1:] += model.beyond_first().scores(rows.codes)
            normalise(posterior)
            posterior *= weights
            if not setting.is_known:
                joint = posterior @ labels + PRIOR_ROWS * start
                matrices = joint / joint.sum(axis=2, keepdims=True)
            # The first class gets no pass of its own: its counts are what the others leave.
            counts = rows.codes.count(posterior[1:])
            model = self._model(np.concatenate([totals - counts.sum(axis=0, keepdims=True), counts]), rows.layout, blur)
        return [AdditiveFolds(model)]

    def _model(self, counts: np.ndarray, layout: Layout, blur: list[sp.csr_array]) -> Additive:
        totals = counts[..., : layout.sizes[0] + 1].sum(axis=-1).clip(0) + 0.5
        by_slot = counts.reshape(-1, layout.n_slots).T
        for step in blur:
            by_slot = step @ by_slot
        counts = np.ascontiguousarray(by_slot.T).reshape(counts.shape)
        # Shrink towards the overall shares: Laplace's even ones make every rare value speak for the rare class.
        prior = SMOOTHING_ROWS * (self.smoothing + LEAST_SMOOTHING) * value_shares(counts.sum(axis=0), layout, 0.5)
        return naive_bayes(totals, value_shares(counts, layout, prior), layout)


def _counts_by_fold(folded: Folded, n_folds: int, progress: Progress) -> np.ndarray:
    """(classes, folds, slots)"""
    rows, by_fold = folded.rows, []
    for members, codes in folded.codes_by_fold(n_folds):
        progress(0)
        by_fold.append(codes.count_by(rows.best_known[members], rows.weights[members], rows.n_classes))
    return np.stack(by_fold, axis=1)


def _blur(layout: Layout, positions: np.ndarray, rows_per_class: float) -> list[sp.csr_array]:
    """Steps that share counts between neighbouring bins: the fewer the rows, the fewer bins there are in effect."""
    slots = np.flatnonzero(np.isfinite(positions) & layout.spread(layout.sizes >= FEWEST_BLURRED_BINS) & layout.known)
    if not len(slots):
        return []
    near = np.diff(layout.feature[slots]) == 0
    if (positions[slots[1:]] < positions[slots[:-1]])[near].any():  # bins come in order, and categories may not
        slots = slots[np.lexsort((positions[slots], layout.feature[slots]))]
    upper, lower = slots[1:][near], slots[:-1][near]
    every = np.arange(layout.n_slots)
    kept = 1 - BLUR * np.bincount(np.r_[upper, lower], minlength=layout.n_slots)
    step = sp.csr_array(
        (np.r_[np.full(2 * len(upper), BLUR), kept], (np.r_[upper, lower, every], np.r_[lower, upper, every]))
    )
    return [step] * min(1 + int(BLUR_ROWS / np.sqrt(rows_per_class)), MOST_BLUR_STEPS)
