"""Naive Bayes as a scorer: from the labels as they are, and after EM has moved the doubtful rows."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from ..data.additive import Additive, naive_bayes, normalise, value_shares
from ..data.codes import Layout
from ..data.folds import Folded
from ..progress import Progress
from ..setting import NoiseSetting
from .fold_noise import FoldNoise
from .protocol import AdditiveFolds

EM_STEPS = 10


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
        model, totals = self._model(counts, rows.layout, blur), counts.sum(axis=0)
        noise = FoldNoise(folded, setting, self.n_folds) if self.em_steps else None
        for step in range(self.em_steps):
            assert noise is not None
            progress(step / self.em_steps)
            # The first class gets no pass of its own: its counts are what the others leave.
            posterior = np.log(noise.evidence)
            posterior[1:] += model.beyond_first().scores(rows.codes)
            normalise(posterior)
            noise.update(posterior)
            counts = rows.codes.count(posterior[1:] * noise.weights)
            model = self._model(np.concatenate([totals - counts.sum(axis=0, keepdims=True), counts]), rows.layout, blur)
        return [AdditiveFolds(model)]

    def _model(self, counts: np.ndarray, layout: Layout, blur: list[sp.csr_array]) -> Additive:
        totals = counts[..., : layout.sizes[0] + 1].sum(axis=-1).clip(0) + 0.5
        by_slot = counts.reshape(-1, layout.n_slots).T
        for step in blur:
            by_slot = step @ by_slot
        counts = by_slot.T.reshape(counts.shape)
        # Shrink towards the overall shares: Laplace's even ones make every rare value speak for the rare class.
        overall = value_shares(counts.sum(axis=0), layout, 0.5)
        return naive_bayes(totals, value_shares(counts, layout, 4 * (self.smoothing + 1e-3) * overall), layout)


def _counts_by_fold(folded: Folded, n_folds: int, progress: Progress) -> np.ndarray:
    """(classes, folds, slots)"""
    rows, by_fold = folded.rows, []
    for members, codes in folded.codes_by_fold(n_folds):
        progress(0)
        by_fold.append(codes.count_by(rows.best_known[members], rows.weights[members], rows.n_classes))
    return np.stack(by_fold, axis=1)


def _blur(layout: Layout, positions: np.ndarray, rows_per_class: float) -> list[sp.csr_array]:
    """Steps that share counts between neighbouring bins: the fewer the rows, the fewer bins there are in effect."""
    slots = np.flatnonzero(np.isfinite(positions) & layout.spread(layout.sizes > 4) & layout.known)
    if not len(slots):
        return []
    near = np.diff(layout.feature[slots]) == 0
    if (positions[slots[1:]] < positions[slots[:-1]])[near].any():  # bins come in order, and categories may not
        slots = slots[np.lexsort((positions[slots], layout.feature[slots]))]
    upper, lower = slots[1:][near], slots[:-1][near]
    every = np.arange(layout.n_slots)
    kept = 1 - 0.3 * np.bincount(np.r_[upper, lower], minlength=layout.n_slots)
    step = sp.csr_array(
        (np.r_[np.full(2 * len(upper), 0.3), kept], (np.r_[upper, lower, every], np.r_[lower, upper, every]))
    )
    return [step] * (1 + int(min(40 / np.sqrt(rows_per_class), 6)))
