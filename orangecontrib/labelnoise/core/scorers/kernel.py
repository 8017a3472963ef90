"""Kernel ridge regression, which sees neighbours. One inverse gives every fold's model."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from ..data.codes import BLOCK_CELLS, blocks
from ..data.design import Design
from ..data.folds import N_FOLDS, Folded
from ..noise.setting import NoiseSetting
from ..progress import Progress

# The kernel's width as a part of the mean squared distance between rows, and the penalty
WIDTH, PENALTY = 0.5, 1.0


@dataclass(frozen=True)
class KernelRidge:
    design: Design

    def fit(self, folded: Folded, setting: NoiseSetting, progress: Progress) -> list[Expansion]:
        rows, x = folded.rows, self.design.matrix(folded.rows.codes)
        width = WIDTH * 2 * float(np.einsum("ij,ij->j", x, x) @ rows.weights / rows.weights.sum()) + 1e-9
        system = _kernel(x, x, width).astype(float)
        system[np.diag_indices(len(rows))] += PENALTY / rows.weights.clip(1e-6, 100)
        progress(0.2)
        inverse = lapack.dpotri(lapack.dpotrf(system.T, lower=True, overwrite_a=True)[0], lower=True, overwrite_c=True)[
            0
        ]
        inverse += np.tril(inverse, -1).T
        whole, by_fold = inverse @ rows.targets().T, []
        for members in folded.members(N_FOLDS):
            progress(0.8)
            block = inverse.T[members]
            by_fold.append(whole - block.T @ np.linalg.solve(block[:, members], whole[members]))
        return [Expansion(self.design, x, width, np.array(by_fold, dtype=np.float32))]


@dataclass(frozen=True)
class Expansion:
    design: Design
    centres: np.ndarray  # (columns, training rows)
    width: float
    amounts: np.ndarray  # (folds, training rows, classes), and 0 in each fold's own rows

    def score(self, folded: Folded, progress: Progress) -> np.ndarray:
        scores = np.empty((self.amounts.shape[2], len(folded)))
        for block in blocks(len(folded), max(self.centres.shape), 16 * BLOCK_CELLS):
            progress(block.start / len(folded))
            kernel = _kernel(self.design.matrix(folded.rows.codes.take(block)), self.centres, self.width)
            for fold, amounts in enumerate(self.amounts):
                rows = np.flatnonzero(folded.fold[block] == fold)
                scores[:, block.start + rows] = (kernel[rows] @ amounts).T
        return scores


def _kernel(x: np.ndarray, centres: np.ndarray, width: float) -> np.ndarray:
    """Gaussian, plus a constant that stands for an intercept."""
    distances = np.einsum("ij,ij->j", x, x)[:, None] - 2 * x.T @ centres + np.einsum("ij,ij->j", centres, centres)
    return np.exp(distances.clip(0, 60 * width) / np.float32(-width)) + 1
