"""Folds for held-out scores, in which a row cannot learn its label from a copy of itself."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..additive import Additive
from .codes import Codes
from .rows import Rows, one_hot

# A combination of values that chance alone would show this often is no copy.
NATURAL_COUNT = 2
SMALL_TABLE = 1000


@dataclass(frozen=True)
class Folded:
    """Distinct rows with their summed weights, dealt into folds."""

    rows: Rows
    fold: np.ndarray
    n_folds: int
    cluster: np.ndarray  # rows of one cluster may be copies, and are not independent evidence

    def sample(self, size: int, rng: np.random.Generator) -> tuple[Folded, np.ndarray]:
        rows, kept = self.rows.sample(size, rng)
        if rows is self.rows:
            return self, kept
        return replace(self, rows=rows, fold=self.fold[kept], cluster=self.cluster[kept]), kept

    @cached_property
    def training_weights(self) -> np.ndarray:
        """(folds + 1, rows): each fold's training rows, then all rows."""
        return self.rows.weights * (self.fold != np.arange(self.n_folds + 1)[:, None])

    def scores(self, *models: Additive) -> np.ndarray:
        """From tables (classes, folds + 1, slots), each row's scores under those that did not see it.

        The result is (models, classes, rows).
        """
        beyond = [model.beyond_first() for model in models]
        bias, table = np.array([model.bias for model in beyond]), np.array([model.table for model in beyond])
        scores = np.zeros((len(models), self.rows.n_classes, len(self.fold)))
        for fold, (members, codes) in enumerate(self._by_fold):
            scores[:, 1:, members] = Additive(bias[:, :, fold], table[:, :, fold]).scores(codes)
        return scores

    def label_counts(self) -> np.ndarray:
        """(labels, folds, slots) sums of weights."""
        weighted = one_hot(self.rows.labels, self.rows.n_classes) * self.rows.weights
        return np.stack([codes.count(weighted[:, members]) for members, codes in self._by_fold], axis=1)

    @cached_property
    def _by_fold(self) -> list[tuple[np.ndarray, Codes]]:
        members = [np.flatnonzero(self.fold == fold) for fold in range(self.n_folds)]
        return [(rows, self.rows.codes.take(rows)) for rows in members]


@dataclass(frozen=True)
class Split:
    folded: Folded
    place: np.ndarray  # of each given row, along the running sum of the weights of ``folded``
    source: np.ndarray  # for each row of ``folded``, a given row that equals it
    copies: float  # how many times the whole table is repeated

    @cached_property
    def home(self) -> np.ndarray:
        """For each given row, the row of ``folded`` that stands for it."""
        return np.searchsorted(np.cumsum(self.folded.rows.weights), self.place).clip(max=len(self.source) - 1)


def split(rows: Rows, rng: np.random.Generator, n_folds: int | None = None) -> Split:
    """The result depends on which rows there are, not on their order or on weights standing for repeats."""
    layout, n_classes = rows.layout, rows.n_classes
    # Sums of whole numbers are exact, so equal rows get equal keys however they are stored.
    keys = rows.codes.score(rng.integers(2**52 // layout.n_features, size=layout.n_slots).astype(float))
    _, pattern = np.unique(keys, return_inverse=True)
    recorded = (pattern * n_classes + rows.labels) * (n_classes + 1) + rows.verified + 1
    _, first, group = np.unique(recorded, return_index=True, return_inverse=True)
    weights, pattern = np.bincount(group, rows.weights).astype(float), pattern[first]
    whole = (weights == np.round(weights)).all() and weights.max() < 2**53
    copies = float(np.gcd.reduce(weights.astype(np.int64))) if whole else 1.0
    weights = weights / copies

    # More folds keep more rows for training, which only small tables need.
    n_folds = n_folds or (5 if len(first) > SMALL_TABLE else 10)

    # Deal the patterns label by label, so that every fold gets its part of a rare label.
    pattern_label = np.zeros(pattern[-1] + 1, dtype=np.int16)
    pattern_label[pattern] = rows.labels[first]
    pattern_fold = np.empty(len(pattern_label), dtype=np.intp)
    pattern_fold[np.argsort(pattern_label, kind="stable")] = np.arange(len(pattern_label)) % n_folds

    counts = rows.label_counts.sum(axis=0)
    chance = rows.codes.score(np.log(np.maximum(counts / rows.weights.sum(), 1e-300)))[first]
    natural = np.flatnonzero(chance + np.log(weights.sum()) >= np.log(NATURAL_COUNT))
    by_fold = (pattern_fold[pattern, None] == np.arange(n_folds)) * weights[:, None]
    pieces = np.minimum(np.ceil(weights[natural]), 2**40).astype(np.int64)
    by_fold[natural] = rng.multinomial(pieces, np.full(n_folds, 1 / n_folds)) * (weights[natural] / pieces)[:, None]

    source, fold = np.nonzero(by_fold)
    folded = Folded(rows.take(first[source], by_fold[source, fold]), fold, n_folds, pattern[source])
    # Each given row goes to one of its group's folds, in proportion to the weights dealt.
    place = (np.cumsum(weights) - weights)[group] + weights[group] * rng.spawn(1)[0].uniform(0.001, 0.999, len(group))
    return Split(folded, place, first[source], copies)
