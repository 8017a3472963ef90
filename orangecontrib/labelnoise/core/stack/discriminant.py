"""Linear discriminant analysis: a closed form that allows for correlated features, at any number of classes."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...progress import Progress
from ..features.additive import Additive
from ..features.design import Design, PrincipalAxes
from ..features.folds import Folded
from ..features.rows import one_hot
from ..setting import NoiseSetting
from ..tolerances import ROUNDING
from .protocol import AdditiveFolds


@dataclass(frozen=True)
class Discriminant:
    design: Design | PrincipalAxes
    n_folds: int

    def fit(self, folded: Folded, setting: NoiseSetting, progress: Progress) -> list[AdditiveFolds]:
        rows, moments = folded.rows, []
        for members, codes in folded.codes_by_fold(self.n_folds):
            progress(0)
            x = self.design.matrix(codes)
            moments.append(_moments(x, rows.best_known[members], rows.weights[members], rows.n_classes))
        everything = [np.sum(parts, axis=0) for parts in zip(*moments, strict=True)]
        # The covariance is shrunk as if a row per column, with uncorrelated columns, had been added.
        ridge = (np.trace(everything[2]) / rows.weights.sum() + ROUNDING) * np.eye(len(x))

        biases, slopes = [], []
        for fold, inside in enumerate(moments):
            progress(fold / len(moments))
            sizes, sums, products = (whole - piece for whole, piece in zip(everything, inside, strict=True))
            sizes = sizes.clip(0) + 1  # a row at the overall mean keeps a rare class near it
            means = sums / sizes[:, None]
            slopes.append(np.linalg.solve((products - sums.T @ means + ridge) / sizes.sum(), means.T).T)
            biases.append(np.log(sizes) - (slopes[-1] * means).sum(axis=1) / 2)
        return [AdditiveFolds(Additive(np.stack(biases, axis=1), self.design.table(np.stack(slopes, axis=1))))]


def _moments(x: np.ndarray, labels: np.ndarray, weights: np.ndarray, n_classes: int) -> tuple[np.ndarray, ...]:
    """Each class's size and sum, and the sum of all rows' outer products."""
    roots = np.sqrt(weights)
    x *= roots
    sums = x @ (one_hot(labels, n_classes) * roots).T
    return np.bincount(labels, weights, n_classes), sums.T, x @ x.T
