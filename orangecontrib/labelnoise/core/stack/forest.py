"""Extremely randomised trees, which see interactions. Each tree leaves out some folds, and scores only those."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.tree import ExtraTreeRegressor

from ..data.codes import BLOCK_CELLS, blocks
from ..data.design import Design
from ..data.folds import N_FOLDS, Folded
from ..progress import Progress
from ..randomness import make_rng
from ..setting import NoiseSetting

LEFT_OUT_FOLDS = 5
SMALLEST_LEAF = 4


def columns_tried(n_columns: int) -> int:
    """At each split: half of them, or fewer in a wide table."""
    return max(1, min(n_columns // 2, round(3 * np.sqrt(n_columns))))


@dataclass(frozen=True)
class Forest:
    design: Design
    n_trees: int
    seed: int

    def fit(self, folded: Folded, setting: NoiseSetting, progress: Progress) -> list[Trees]:
        rows, rng = folded.rows, make_rng(self.seed)
        trees: list[tuple[np.ndarray, Any]] = []
        x, targets = (
            np.asfortranarray(self.design.matrix(rows.codes, np.float32).T),
            rows.targets().T.astype(float, order="C"),
        )
        tried = columns_tried(x.shape[1])
        state = np.random.RandomState(
            rng.integers(2**31)
        )  # one for all trees, since seeding costs more than a small tree
        with config_context(skip_parameter_validation=True, assume_finite=True):
            while len(trees) < self.n_trees:
                for left_out in rng.permutation(N_FOLDS).reshape(-1, LEFT_OUT_FOLDS):
                    progress(len(trees) / self.n_trees)
                    is_out = np.isin(np.arange(N_FOLDS), left_out)
                    weights = rows.weights * ~is_out[folded.fold]
                    tree = ExtraTreeRegressor(max_features=tried, min_samples_leaf=SMALLEST_LEAF, random_state=state)
                    # The first class gets no output of its own where the second says it all.
                    outputs = targets[:, 1] if rows.n_classes == 2 else targets
                    trees.append((is_out, tree.fit(x, outputs, weights, check_input=False) if weights.any() else None))
        return [Trees(self.design, [pair for pair in trees if pair[1] is not None], rows.n_classes)]


@dataclass(frozen=True)
class Trees:
    design: Design
    trees: list[tuple[np.ndarray, Any]]  # each with the folds that it left out
    n_classes: int

    def score(self, folded: Folded, progress: Progress) -> np.ndarray:
        votes, voters = np.zeros((len(folded), self.n_classes)), np.zeros((len(folded), 1))
        for block in blocks(len(folded), self.design.n_columns, 16 * BLOCK_CELLS):
            x = np.ascontiguousarray(self.design.matrix(folded.rows.codes.take(block), np.float32).T)
            for is_out, tree in self.trees:
                progress(block.start / len(folded))
                rows = np.flatnonzero(is_out[folded.fold[block]])
                shares = tree.tree_.value[tree.tree_.apply(x[rows]), :, 0]
                votes[block.start + rows, -shares.shape[1] :] += shares
                voters[block.start + rows] += 1
        votes /= voters.clip(1)
        if self.n_classes == 2:
            votes[:, 0] = 1 - votes[:, 1]
        return votes.T
