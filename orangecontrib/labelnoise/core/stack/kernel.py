"""Kernel ridge regression, which sees neighbours. One inverse gives every fold's model."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas, lapack

from ..data.codes import BLOCK_CELLS, blocks
from ..data.design import Design
from ..data.folds import N_FOLDS, Folded
from ..progress import Progress
from ..setting import NoiseSetting
from ..tolerances import NEGLIGIBLE, ROUNDING

# The kernel's width as a part of the mean squared distance between rows, and the penalty
WIDTH, PENALTY = 0.5, 1.0


@dataclass(frozen=True)
class KernelRidge:
    design: Design

    def fit(self, folded: Folded, setting: NoiseSetting, progress: Progress) -> list[Expansion]:
        rows, x = folded.rows, self.design.matrix(folded.rows.codes)
        width = WIDTH * 2 * float(np.einsum("ij,ij->j", x, x) @ rows.weights / rows.weights.sum()) + ROUNDING
        centres, system = _as_centres(x, width), np.zeros((len(rows), len(rows)))
        for run in blocks(len(rows), len(rows), 2 * BLOCK_CELLS):  # Cholesky reads only one triangle
            system[run, run.start :] = _gaussian(x[:, run], centres[:, run.start :]) + 1  # 1 stands for an intercept
        system[np.diag_indices(len(rows))] += PENALTY / rows.weights.clip(NEGLIGIBLE, 100)
        progress(0.2)
        # The inverse is root.T @ root, and only its blocks within a fold are worth multiplying out.
        cholesky = lapack.dpotrf(system.T, lower=True, overwrite_a=True)[0]
        root = lapack.dtrtri(cholesky, lower=True, overwrite_c=True)[0]
        whitened, by_fold = root @ rows.targets().T, []
        for members in folded.members(N_FOLDS):
            progress(0.8)
            block = root.T[members]
            by_fold.append(whitened - block.T @ np.linalg.solve(block @ block.T, block @ whitened))
        amounts = blas.dtrmm(1.0, root, np.hstack(by_fold), lower=True, trans_a=True)
        return [Expansion(self.design, centres, np.array(np.hsplit(amounts, N_FOLDS)))]


@dataclass(frozen=True)
class Expansion:
    design: Design
    centres: np.ndarray  # (columns + 2, training rows)
    amounts: np.ndarray  # (folds, training rows, classes), and 0 in each fold's own rows

    def score(self, folded: Folded, progress: Progress) -> np.ndarray:
        scores, order = self.amounts.sum(axis=1).T.take(folded.fold, axis=1), np.argsort(folded.fold, kind="stable")
        n_columns, n_centres = self.centres.shape
        for block in blocks(len(folded), max(n_columns, 8 * n_centres), 16 * BLOCK_CELLS):
            progress(block.start / len(folded))
            rows = order[block]
            kernel = _gaussian(self.design.matrix(folded.rows.codes.take(rows)), self.centres)
            folds = folded.fold[rows]
            for fold in np.unique(folds):
                run = slice(*np.searchsorted(folds, [fold, fold + 1]))
                scores[:, rows[run]] += (kernel[run] @ self.amounts[fold]).T
        return scores


def _as_centres(x: np.ndarray, width: float) -> np.ndarray:
    """-|x - c|² = (x, |x|², 1) . (2c, -1, -|c|²), so that one product gives the kernel's exponents."""
    centres = np.vstack([x, np.full(x.shape[1], -0.5), -np.einsum("ij,ij->j", x, x) / 2])
    centres *= 2 / width
    return centres


def _gaussian(x: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """(columns, rows) to the kernel, (rows, training rows)."""
    exponents = np.vstack([x, np.einsum("ij,ij->j", x, x), np.ones(x.shape[1])]).T @ centres
    return np.exp(exponents, out=exponents)
