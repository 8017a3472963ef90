"""Raters' votes as a sparse matrix, so that no array of items by raters is ever built."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import scipy.sparse as sp

from ..features.rows import UNCHECKED, one_hot
from ..randomness import make_rng
from ..tolerances import UNDERFLOW


@dataclass(frozen=True)
class Votes:
    """Tables of raters are (raters, true classes, outcomes). The outcomes are the classes, and perhaps abstaining."""

    counts: sp.csr_array  # (items, raters x classes)
    n_classes: int
    answers: np.ndarray  # by item: the class where it was checked, else UNCHECKED
    abstain: bool = False  # a rater who has no vote on an item has chosen not to give one

    @classmethod
    def of(
        cls,
        item: np.ndarray,
        rater: np.ndarray,
        label: np.ndarray,
        shape: tuple[int, int, int],
        answers: np.ndarray,
        abstain: bool,
    ) -> Votes:
        """``shape`` is (items, raters, classes)."""
        n_items, n_raters, n_classes = shape
        cells = (item.astype(np.int32), (rater * n_classes + label).astype(np.int32))
        counts = sp.csr_array((np.ones(len(item)), cells), shape=(n_items, n_raters * n_classes))
        return cls(counts, n_classes, answers, abstain)

    @property
    def n_items(self) -> int:
        return self.counts.shape[0]

    @property
    def n_raters(self) -> int:
        return self.counts.shape[1] // self.n_classes

    @cached_property
    def by_class(self) -> np.ndarray:
        """(classes, items) votes."""
        cells = self.counts.tocoo()
        flat = np.bincount(
            cells.col % self.n_classes * np.intp(self.n_items) + cells.row, cells.data, self.n_classes * self.n_items
        )
        return flat.reshape(self.n_classes, -1)

    @cached_property
    def by_rater(self) -> np.ndarray:
        """(raters, classes) votes."""
        return self.counts.sum(axis=0).reshape(-1, self.n_classes)

    @cached_property
    def shares(self) -> np.ndarray:
        """(classes, items): of each item's votes, or its answer."""
        votes = self.by_class + np.outer(self.is_open, self.by_class.sum(axis=0) == 0)
        return np.where(self.answers == UNCHECKED, votes / votes.sum(axis=0), one_hot(self.answers, self.n_classes))

    @cached_property
    def is_open(self) -> np.ndarray:
        """By class: whether an unchecked item may have it.

        Votes cannot tell a class that nobody voted for from the one that it is taken for, and EM would split that one.
        """
        voted = self.by_rater.sum(axis=0) > 0
        return voted | ~voted.any()

    @cached_property
    def is_heard(self) -> np.ndarray:
        """By item: whether anything was said of it."""
        return self.abstain | self.by_class.any(axis=0) | (self.answers != UNCHECKED)

    @cached_property
    def cast(self) -> sp.csr_array:
        """(items, raters) votes."""
        cells = self.counts.tocoo()
        return sp.csr_array((cells.data, (cells.row, cells.col // self.n_classes)), shape=(self.n_items, self.n_raters))

    def patterns(self, marks: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The groups of items with the same votes, answer and ``marks`` (whole numbers, as (any, items)).

        It gives an item of each group, each item's group and the sizes. The order of the items does not affect theirs.
        """
        marks = self.answers[None] if marks is None else np.vstack([self.answers, marks])
        codes = make_rng(0).integers(2**64, size=self.counts.shape[1] + len(marks), dtype=np.uint64)
        # Sums of random 64-bit numbers tell the groups apart. The odd factor keeps the shares of repeated votes.
        keys = (self.counts * 1_000_003).astype(np.uint64) @ codes[len(marks) :]
        keys += codes[: len(marks)] @ marks.astype(np.int64).view(np.uint64)
        return np.unique(keys, return_index=True, return_inverse=True, return_counts=True)[1:]

    def with_weights(self, weights: np.ndarray) -> Votes:
        """One for each stored cell of ``counts``."""
        return replace(self, counts=sp.csr_array((weights, self.counts.indices, self.counts.indptr), self.counts.shape))

    def take(self, items: np.ndarray) -> Votes:
        return replace(self, counts=self.counts[items], answers=self.answers[items])

    def in_classes(self, places: np.ndarray, n_classes: int, answers: np.ndarray) -> Votes:
        """The same votes among other classes. ``places`` rise, and give the new index of each class that has votes."""
        if np.array_equal(places, np.arange(n_classes)) and n_classes == self.n_classes:
            return replace(self, answers=answers)
        rater, label = np.divmod(self.counts.indices, self.n_classes)
        columns = (rater * n_classes + places[label]).astype(self.counts.indices.dtype)
        counts = sp.csr_array(
            (self.counts.data, columns, self.counts.indptr), (self.n_items, self.n_raters * n_classes)
        )
        return Votes(counts, n_classes, answers, self.abstain)

    def without(self, raters: Sequence[int]) -> Votes:
        counts = self.counts.copy()
        counts.data *= ~np.isin(counts.indices // self.n_classes, raters)
        return replace(self, counts=counts)

    def pair_counts(self, raters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each pair of these raters: the items that both voted on, and those on which they agree."""
        columns, cast = self.counts.tocsc(), self.cast[:, raters]
        same = np.zeros((len(raters), len(raters)))
        for label in range(self.n_classes):
            own = columns[:, raters * self.n_classes + label]
            same += (own.T @ own).toarray()
        return (cast.T @ cast).toarray(), same

    def tally(self, posterior: np.ndarray) -> np.ndarray:
        """Each rater's counts, from P(true class) as (classes, items)."""
        counts = (self._transposed @ posterior.T).reshape(-1, self.n_classes, self.n_classes).swapaxes(1, 2)
        if not self.abstain:
            return counts
        return np.dstack([counts, (posterior.sum(axis=1) - counts.sum(axis=2)).clip(0)])

    def log_likelihood(self, matrices: np.ndarray) -> np.ndarray:
        """Of each item's votes and answer, for each true class: (classes, items)."""
        logs = np.log(np.maximum(matrices, UNDERFLOW))
        silence = logs[..., -1:] * self.abstain
        found = np.ascontiguousarray(
            (self.counts @ (logs[..., : self.n_classes] - silence).swapaxes(1, 2).reshape(-1, self.n_classes)).T
        )
        found += silence.sum(axis=0)
        found.ravel()[self._ruled_out] -= 1e6
        return found

    @cached_property
    def _ruled_out(self) -> np.ndarray:
        """Flat indices into (classes, items)."""
        is_possible = np.where(self.answers == UNCHECKED, self.is_open[:, None], one_hot(self.answers, self.n_classes))
        return np.flatnonzero(~is_possible)

    @cached_property
    def _transposed(self) -> sp.csc_array:
        return self.counts.T
