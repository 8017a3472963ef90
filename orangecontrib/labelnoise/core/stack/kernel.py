"""Kernel ridge regression, which sees neighbours. One inverse gives every fold's model."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas, lapack

from ..data.codes import BLOCK_CELLS, LARGE_BLOCK_CELLS, blocks
from ..data.design import Design
from ..data.folds import N_FOLDS, Folded
from ..progress import Progress
from ..setting import NoiseSetting
from ..tolerances import NEGLIGIBLE, ROUNDING

# The kernel's width as a part of the mean squared distance between rows, and the penalty
WIDTH, PENALTY = 0.25, 1.0
HEAVIEST_ROW = 100  # more weight would leave the system close to singular


@dataclass(frozen=True)
class KernelRidge:
    design: Design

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
        return [FoldExpansions(self.design, centres, np.array(np.hsplit(coefficients, N_FOLDS)))]


@dataclass(frozen=True)
class FoldExpansions:
    design: Design
    centres: np.ndarray  # (columns + 2, training rows)
    coefficients: np.ndarray  # (folds, training rows, classes), and 0 in each fold's own rows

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

    def averaged(self) -> KernelExpansion:
        return KernelExpansion(self.centres, self.coefficients.mean(axis=0))


@dataclass(frozen=True)
class KernelExpansion:
    centres: np.ndarray
    coefficients: np.ndarray  # (training rows, classes)

    def scores(self, x: np.ndarray) -> np.ndarray:
        """(columns, rows) to (classes, rows)."""
        return ((_gaussian(x, self.centres) + 1) @ self.coefficients).T


def _as_centres(x: np.ndarray, width: float) -> np.ndarray:
    """-|x - c|² = (x, |x|², 1) . (2c, -1, -|c|²), so that one product gives the kernel's exponents."""
    centres = np.vstack([x, np.full(x.shape[1], -0.5), -np.einsum("ij,ij->j", x, x) / 2])
    centres *= 2 / width
    return centres


def _gaussian(x: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """(columns, rows) to the kernel, (rows, training rows)."""
    exponents = np.vstack([x, np.einsum("ij,ij->j", x, x), np.ones(x.shape[1])]).T @ centres
    return np.exp(exponents, out=exponents)
