"""Kernel ridge regression, which sees neighbours. One inverse gives every fold's model.

Those models are made of their training rows. The model of new rows, which users save, is fitted on other centres.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas, lapack

from ...progress import Progress, silent
from ..features.codes import BLOCK_CELLS, LARGE_BLOCK_CELLS, blocks
from ..features.design import Design
from ..features.folds import N_FOLDS, Folded
from ..randomness import make_rng
from ..setting import NoiseSetting
from ..tolerances import NEGLIGIBLE, ROUNDING
from .centres import blends, microaggregate, people

# The kernel's width as a part of the mean squared distance between rows, and the penalty
WIDTH, PENALTY = 0.25, 1.0
HEAVIEST_ROW = 100  # more weight would leave the system close to singular
# For the model of new rows. Its penalty stands for the labels' scatter, and so follows the share of their variance
# that the held-out scores leave unexplained. A fixed one would cost accuracy, since its centres smooth it too.
N_CENTRES, PENALTY_IF_UNEXPLAINED, LEAST_PENALTY = 800, 1.25, 0.1
JITTER = 1e-3  # keeps its system regular, since centres may nearly coincide


@dataclass(frozen=True)
class KernelRidge:
    design: Design
    seed: int

    def fit(self, folded: Folded, setting: NoiseSetting, progress: Progress) -> list[FoldExpansions]:
        rows, x = folded.rows, self.design.matrix(folded.rows.codes)
        width = WIDTH * 2 * float(np.einsum("ij,ij->j", x, x) @ rows.weights / rows.weights.sum()) + ROUNDING
        centres, system = _as_centres(x, width), np.zeros((len(rows), len(rows)))
        for run in blocks(len(rows), len(rows), 2 * BLOCK_CELLS):  # Cholesky reads only one triangle
            system[run, run.start :] = _gaussian(x[:, run], centres[:, run.start :]) + 1  # 1 stands for an intercept
        system[np.diag_indices(len(rows))] += PENALTY / rows.weights.clip(NEGLIGIBLE, HEAVIEST_ROW)
        progress(0)
        # The inverse is root.T @ root, and only its blocks within a fold are worth multiplying out.
        cholesky = lapack.dpotrf(system.T, lower=True, overwrite_a=True)[0]
        root = lapack.dtrtri(cholesky, lower=True, overwrite_c=True)[0]
        whitened, by_fold = root @ rows.targets().T, []
        for members in folded.members(N_FOLDS):
            progress(0.5)
            block = root.T[members]
            by_fold.append(whitened - block.T @ np.linalg.solve(block @ block.T, block @ whitened))
        coefficients = blas.dtrmm(1.0, root, np.hstack(by_fold), lower=True, trans_a=True)
        return [
            FoldExpansions(self.design, centres, np.array(np.hsplit(coefficients, N_FOLDS)), folded, width, self.seed)
        ]


@dataclass(frozen=True)
class FoldExpansions:
    design: Design
    centres: np.ndarray  # (columns + 2, training rows)
    coefficients: np.ndarray  # (folds, training rows, classes), and 0 in each fold's own rows
    training: Folded
    width: float
    seed: int

    def score(self, folded: Folded, progress: Progress) -> np.ndarray:
        scores, order = (
            self.coefficients.sum(axis=1).T.take(folded.fold, axis=1),
            np.argsort(folded.fold, kind="stable"),
        )
        n_columns, n_centres = self.centres.shape
        for block in blocks(len(folded), n_columns + n_centres, LARGE_BLOCK_CELLS // 2):
            progress(block.start / len(folded))
            rows = order[block]
            kernel = _gaussian(self.design.matrix(folded.rows.codes.take(rows)), self.centres)
            folds = folded.fold[rows]
            for fold in np.unique(folds):
                run = slice(*np.searchsorted(folds, [fold, fold + 1]))
                scores[:, rows[run]] += (kernel[run] @ self.coefficients[fold]).T
        return scores

    def final_model(self) -> KernelExpansion:
        """The same regression of all training rows, on centres that are none of them (Nyström's method)."""
        rows, x = self.training.rows, self.design.matrix(self.training.rows.codes)
        # The labels count as columns too, so that most cells are of one class.
        cells = microaggregate(np.vstack([x, rows.targets() * np.sqrt(self.width / 2)]), people(self.training))
        points = blends(x[:, cells].mean(axis=2), N_CENTRES, make_rng(self.seed, 6))
        centres, roots = _as_centres(points, self.width), np.sqrt(rows.weights.clip(max=HEAVIEST_ROW))[:, None]
        kernel = (_gaussian(x, centres) + 1) * roots
        system = kernel.T @ kernel + self._penalty() * (_gaussian(points, centres) + 1)
        system[np.diag_indices(len(system))] += JITTER
        return KernelExpansion(centres, np.linalg.solve(system, kernel.T @ (rows.targets().T * roots)))

    def _penalty(self) -> float:
        rows = self.training.rows
        targets, shares = rows.targets(), rows.weights / rows.weights.sum()
        error = ((targets - self.score(self.training, silent)) ** 2).sum(axis=0) @ shares
        variance = 1 - ((targets @ shares) ** 2).sum() + ROUNDING
        return max(PENALTY_IF_UNEXPLAINED * min(float(error / variance), 1), LEAST_PENALTY)


@dataclass(frozen=True)
class KernelExpansion:
    centres: np.ndarray
    coefficients: np.ndarray  # (centres, classes)

    def scores(self, x: np.ndarray) -> np.ndarray:
        """(columns, rows) to (classes, rows)."""
        return ((_gaussian(x, self.centres) + 1) @ self.coefficients).T


def _as_centres(x: np.ndarray, width: float) -> np.ndarray:
    """-|x - c|² = (x, |x|², 1) . (2c, -1, -|c|²), so that one product gives the kernel's exponents."""
    centres = np.vstack([x, np.full(x.shape[1], -0.5), -np.einsum("ij,ij->j", x, x) / 2])
    centres *= 2 / width
    return centres


def _gaussian(x: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """(columns, rows) to the kernel, (rows, centres)."""
    exponents = np.vstack([x, np.einsum("ij,ij->j", x, x), np.ones(x.shape[1])]).T @ centres
    return np.exp(exponents, out=exponents)
