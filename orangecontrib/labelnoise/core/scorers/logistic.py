"""RidgeLogistic-logistic regression through a noise matrix, on the same tables as naive Bayes."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp
from scipy.linalg import helmert

from ..additive import Additive, normalise
from ..data.folds import Folded
from ..data.rows import Rows
from ..progress import Progress
from .lbfgs import minimise_batch

# What the penalty expects of an ordered feature, against about 0.5 for a categorical one
SLOPE_VARIANCE, BEND_VARIANCE = 0.5, 0.3
# Of one row's loss; it only scales the descent's steps
TYPICAL_CURVATURE = 0.05


@dataclass(frozen=True)
class Basis:
    """The shapes that a feature's table is built from; the penalty is on their coefficients.

    A category gets an offset of its own. Ordered values share a slope and a step between each
    two neighbours, so that many bins cost little until the data asks for a bend.
    """

    shapes: sp.csr_array  # (shapes, slots)
    feature: np.ndarray  # (shapes,)
    variance: np.ndarray  # (shapes,) over the rows
    shares: np.ndarray  # (slots,)


def make_basis(rows: Rows, positions: np.ndarray) -> Basis:
    layout = rows.layout
    shares = layout.shares(rows.label_counts.sum(axis=0))
    seen = (shares > 1e-12) & (shares < 1 - 1e-12)
    ordered = (layout.sum(np.isfinite(positions) & seen) == layout.sum(seen)) & (layout.sizes > 2)
    two_valued = layout.spread(layout.sizes == 2)
    own = np.flatnonzero(seen & ~layout.spread(ordered) & ~(two_valued & (layout.value == 0)))
    shape, slot, entry = [np.arange(len(own))], [own], [np.where(two_valued[own], np.sqrt(2), 1)]
    feature = layout.feature[own].tolist()
    for index in np.flatnonzero(ordered):
        slots = layout.starts[index] + np.arange(layout.sizes[index])
        slots = slots[seen[slots]]
        if len(slots):
            slots = slots[np.argsort(positions[slots], kind="stable")]
            block = _ordered_shapes(positions[slots], shares[slots])
            shape.append(np.repeat(len(feature) + np.arange(len(block)), len(slots)))
            slot.append(np.tile(slots, len(block)))
            entry.append(block.ravel())
            feature += [index] * len(block)
    cells = (np.concatenate(entry), (np.concatenate(shape), np.concatenate(slot)))
    shapes = sp.csr_array(cells, shape=(len(feature), layout.n_slots))
    variance = np.maximum(shapes.power(2) @ shares - (shapes @ shares) ** 2, 0)
    return Basis(shapes, np.array(feature, dtype=np.intp), variance, shares)


def _ordered_shapes(positions: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The slope and the steps, rotated to be uncorrelated, without the wiggles too faint to matter."""
    positions = positions / max(np.abs(positions).max(), 1e-300)
    slope = positions - positions @ shares
    slope /= max(np.sqrt(slope**2 @ shares), 1e-300)
    steps = np.triu(np.ones((len(shares), len(shares))), 1)[:-1]
    steps -= (steps @ shares)[:, None]
    steps *= np.sqrt(BEND_VARIANCE / (steps**2 @ shares).sum())
    shapes = np.vstack([np.sqrt(SLOPE_VARIANCE) * slope, steps])
    rotation, sizes, _ = np.linalg.svd(shapes * np.sqrt(shares), full_matrices=False)
    return (rotation.T @ shapes)[sizes > 0.03 * sizes[0]]


class RidgeLogistic:
    """Fits every fold's model, and the model of all rows, in one descent. Each fit starts from the last."""

    def __init__(self, folded: Folded, basis: Basis) -> None:
        self.folded, self.basis, self.rows = folded, basis, folded.rows
        self.weights = folded.training_weights
        self.contrasts = helmert(self.rows.n_classes).T / np.sqrt(2)
        self.transposed = basis.shapes.T.tocsr()
        # (folds + 1, classes - 1, shapes + 1); the last is the intercept
        self.coefficients = np.zeros((len(self.weights), self.rows.n_classes - 1, len(basis.feature) + 1))
        self.coefficients[..., -1] = 2 * np.log(self.rows.label_totals + 0.5) @ self.contrasts
        self.relevance = np.ones((len(self.weights), 1, len(basis.feature)))

    def fit(self, matrix: np.ndarray, spread: float, progress: Progress) -> Additive:
        """``spread`` is the standard deviation that the penalty expects of the log-odds."""
        rows, basis, layout = self.rows, self.basis, self.rows.layout
        evidence = rows.evidence(matrix)[:, None]
        expected = np.maximum(self.relevance @ basis.variance, 1e-12)[..., None]
        penalty = np.dstack([expected / self.relevance / spread**2, np.full_like(expected, 0.01)])
        curvature = TYPICAL_CURVATURE * rows.weights.sum() * np.r_[basis.variance, 1] + penalty

        def objective(coefficients: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            progress(0)
            posterior = self._by_class(rows.codes.score(self._table(coefficients)) + coefficients[..., -1:])
            normalise(posterior)
            given_label = posterior * evidence
            probability = given_label.sum(axis=0)
            posterior -= given_label / probability
            residual = self.contrasts.T @ (posterior * self.weights).swapaxes(0, 1)
            counts = rows.codes.count(residual) * layout.known
            counts -= basis.shares * layout.spread(layout.sum(counts))
            shrink = penalty * coefficients
            by_shape = (basis.shapes @ counts.reshape(-1, layout.n_slots).T).T.reshape(shrink[..., :-1].shape)
            loss = (shrink * coefficients).sum(axis=(1, 2)) / 2 - (np.log(probability) * self.weights).sum(axis=1)
            return loss, np.dstack([by_shape, residual.sum(axis=-1)]) + shrink

        self.coefficients = minimise_batch(objective, self.coefficients, curvature, most_steps=25, tolerance=0.02)
        table = self._by_class(self._table(self.coefficients))
        return Additive(self.contrasts @ self.coefficients[..., -1].T, table)

    def favour_strong_features(self) -> None:
        """Ease the penalty on the features that each fold's last fit leaned on, and tighten it on the others."""
        layout = self.rows.layout
        if not len(self.basis.feature):
            return
        strength = layout.sum((self._table(self.coefficients) ** 2).sum(axis=1) * self.basis.shares)
        expected = np.bincount(self.basis.feature, self.basis.variance, layout.n_features).clip(1e-12)
        strength = ((strength / expected)[:, self.basis.feature] + 1e-12) ** 0.75
        self.relevance = (strength / strength.mean(axis=1, keepdims=True) + 0.05)[:, None]

    def _by_class(self, by_contrast: np.ndarray) -> np.ndarray:
        return np.tensordot(self.contrasts, by_contrast, axes=(1, 1))

    def _table(self, coefficients: np.ndarray) -> np.ndarray:
        flat = coefficients[..., :-1].reshape(np.prod(coefficients.shape[:2]), len(self.basis.feature))
        table = self.rows.layout.centre((self.transposed @ flat.T).T, self.basis.shares)
        return table.reshape(*coefficients.shape[:2], -1)
