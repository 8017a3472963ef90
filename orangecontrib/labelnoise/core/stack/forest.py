"""Extremely randomised trees, which see interactions. Each tree leaves out a joined fold, and scores only that."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.tree import ExtraTreeClassifier, ExtraTreeRegressor

from ...progress import Progress
from ..features.codes import LARGE_BLOCK_CELLS, blocks
from ..features.design import Design
from ..features.folds import N_FOLDS, Folded
from ..randomness import make_rng
from ..setting import NoiseSetting
from ..tolerances import TINY

# The folds are joined anew, at random, for each run of this many trees.
TREES_IN_A_RUN = 4
SMALLEST_LEAF = 4


def columns_tried(n_columns: int) -> int:
    """At each split: half of them, or fewer in a wide table."""
    return max(1, min(n_columns // 2, round(3 * np.sqrt(n_columns))))


@dataclass(frozen=True)
class Forest:
    design: Design
    n_trees: int
    seed: int

    def fit(self, folded: Folded, setting: NoiseSetting, progress: Progress) -> list[FoldTrees]:
        rows, rng = folded.rows, make_rng(self.seed)
        x = np.asfortranarray(self.design.matrix(rows.codes, np.float32).T)
        # One generator for all trees, since seeding costs more than a small tree.
        state = np.random.RandomState(np.random.MT19937(self.seed))
        options = {"max_features": columns_tried(x.shape[1]), "min_samples_leaf": SMALLEST_LEAF, "random_state": state}
        # Both split alike. The regressor has the lower fixed cost, and the classifier the lower one for each class.
        kind = ExtraTreeRegressor if rows.n_classes == 2 else ExtraTreeClassifier
        runs = [rng.permutation(N_FOLDS) % TREES_IN_A_RUN for _ in range(self.n_trees // TREES_IN_A_RUN)]
        trees: list[FoldTree] = []
        with config_context(skip_parameter_validation=True, assume_finite=True):
            for is_out in (run == joined for run in runs for joined in range(TREES_IN_A_RUN)):
                progress(len(trees) / self.n_trees)
                if (weights := rows.weights * ~is_out[folded.fold]).any():
                    tree = kind(**options).fit(x, rows.best_known, weights, check_input=False)
                    trees.append(FoldTree(is_out, tree.tree_, _class_shares(tree, rows.n_classes)))
        return [FoldTrees(self.design, trees)]


def _class_shares(tree: Any, n_classes: int) -> np.ndarray:
    """(nodes, classes)"""
    values = tree.tree_.value[:, 0]
    if n_classes == 2:
        return np.column_stack([1 - values, values])
    shares = np.zeros((len(values), n_classes))
    shares[:, tree.classes_] = values / values.sum(axis=1, keepdims=True)
    return shares


@dataclass(frozen=True)
class FoldTree:
    is_out: np.ndarray  # by fold
    structure: Any  # scikit-learn's
    shares: np.ndarray  # (nodes, classes)


@dataclass(frozen=True)
class FoldTrees:
    design: Design
    trees: list[FoldTree]

    def score(self, folded: Folded, progress: Progress) -> np.ndarray:
        votes = np.full((len(folded), folded.rows.n_classes), TINY)
        for block in blocks(len(folded), self.design.n_columns, LARGE_BLOCK_CELLS):
            x = np.ascontiguousarray(self.design.matrix(folded.rows.codes.take(block), np.float32).T)
            for tree in self.trees:
                progress(block.start / len(folded))
                rows = np.flatnonzero(tree.is_out[folded.fold[block]])
                votes[block.start + rows] += tree.shares[tree.structure.apply(x[rows])]
        return votes.T / votes.sum(axis=1)

    def final_model(self) -> Trees:
        """All the trees. Only leaves keep their shares: beside those of inner nodes, they would give row counts."""
        structures = [tree.structure for tree in self.trees]
        roots = np.cumsum([0, *(one.node_count for one in structures)])[:-1]
        children = [
            np.array([one.children_left, one.children_right]) + root
            for one, root in zip(structures, roots, strict=True)
        ]
        column = np.concatenate([one.feature for one in structures]).astype(np.int32)
        return Trees(
            roots,
            np.hstack(children).astype(np.int32),
            column,
            np.concatenate([one.threshold for one in structures]),
            np.vstack([tree.shares for tree in self.trees]).astype(np.float32) * (column < 0)[:, None],
        )


@dataclass(frozen=True)
class Trees:
    """All trees' nodes as plain arrays, so that a saved model does not depend on the version of scikit-learn."""

    roots: np.ndarray
    children: np.ndarray  # (2, nodes): for a value up to the threshold, and above it
    column: np.ndarray  # negative in a leaf
    threshold: np.ndarray
    shares: np.ndarray  # (nodes, classes)

    def scores(self, x: np.ndarray) -> np.ndarray:
        """(columns, rows) to (classes, rows)."""
        x, n_rows = x.astype(np.float32), x.shape[1]  # as the trees saw it
        node, row = np.repeat(self.roots, n_rows), np.tile(np.arange(n_rows), len(self.roots))
        moving = np.flatnonzero(self.column[node] >= 0)
        while len(moving):
            at = node[moving]
            node[moving] = at = self.children[(x[self.column[at], row[moving]] > self.threshold[at]) * 1, at]
            moving = moving[self.column[at] >= 0]
        return self.shares[node.reshape(-1, n_rows)].mean(axis=0, dtype=float).T
