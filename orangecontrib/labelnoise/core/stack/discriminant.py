"""Linear discriminant analysis: a closed form that allows for correlated features, at any number of classes."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..data.additive import Additive
from ..data.design import Design
from ..data.folds import Folded
from ..data.rows import one_hot
from ..progress import Progress
from ..setting import NoiseSetting
from ..tolerances import NEGLIGIBLE, ROUNDING
from .protocol import AdditiveFolds

# The covariance is shrunk as if this many rows per column, with uncorrelated columns, had been added.
SHRINKAGE = 1.0


@dataclass(frozen=True)
class Discriminant:
    design: Design
    n_folds: int

    def fit(self, folded: Folded, setting: NoiseSetting, progress: Progress) -> list[AdditiveFolds]:
        rows, folds = folded.rows, folded.codes_by_fold(self.n_folds)
        # A wide table spans no more directions than it has rows, so the model is fitted along its principal axes.
        if is_wide := self.design.n_columns > len(rows):
            wide = self.design.matrix(rows.codes)
            squares, directions = np.linalg.eigh(wide.T @ wide)
            kept = squares > NEGLIGIBLE * squares[-1]
            lengths, directions = np.sqrt(squares[kept]), directions[:, kept]
            xs = [(directions[members] * lengths).T for members, _ in folds]
        else:
            xs = [self.design.matrix(codes) for _, codes in folds]
        moments = []
        for x, (members, _) in zip(xs, folds, strict=True):
            progress(0)
            moments.append(_moments(x, rows.best_known[members], rows.weights[members], rows.n_classes))
        everything = [np.sum(parts, axis=0) for parts in zip(*moments, strict=True)]
        ridge = (SHRINKAGE * np.trace(everything[2]) / rows.weights.sum() + ROUNDING) * np.eye(len(xs[0]))

        biases, slopes = [], []
        for fold, inside in enumerate(moments):
            progress(fold / self.n_folds)
            sizes, sums, products = (whole - piece for whole, piece in zip(everything, inside, strict=True))
            sizes = sizes.clip(0) + 1  # a row at the overall mean keeps a rare class near it
            means = sums / sizes[:, None]
            slopes.append(np.linalg.solve((products - sums.T @ means + ridge) / sizes.sum(), means.T).T)
            biases.append(np.log(sizes) - (slopes[-1] * means).sum(axis=1) / 2)
        stacked = np.stack(slopes, axis=1)
        table = self.design.table(np.tensordot(stacked / lengths @ directions.T, wide.T, 1) if is_wide else stacked)
        return [AdditiveFolds(Additive(np.stack(biases, axis=1), table))]


def _moments(x: np.ndarray, labels: np.ndarray, weights: np.ndarray, n_classes: int) -> tuple[np.ndarray, ...]:
    """Each class's size and sum, and the sum of all rows' outer products."""
    roots = np.sqrt(weights)
    x *= roots
    sums = x @ (one_hot(labels, n_classes) * roots).T
    return np.bincount(labels, weights, n_classes), sums.T, x @ x.T
