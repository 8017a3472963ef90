"""Folds for held-out scores, in which a row cannot learn its label from a copy or a relative."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ..randomness import make_rng
from ..tolerances import NEGLIGIBLE, UNDERFLOW
from .budget import Budget
from .codes import Codes
from .copies import components
from .groups import Groups
from .rows import Rows

N_FOLDS = 20  # learners that need a fit for each fold join them into fewer
# A combination of values that chance alone would show this often is no copy.
NATURAL_COUNT = 2
# Beyond this many rows that all differ, they are not worth putting in an order of our own.
SORTED_ROWS = 50_000


@dataclass(frozen=True)
class Folded:
    """Rows with their folds. No fold depends on a label."""

    rows: Rows
    fold: np.ndarray
    cluster: np.ndarray  # rows of one cluster may be copies or relatives, and are not independent evidence
    index: np.ndarray  # of each row among all training rows
    by_cluster: bool = False  # each cluster is labeled as a whole, and gets one score

    def __len__(self) -> int:
        return len(self.fold)

    def take(self, kept: np.ndarray, rows: Rows) -> Folded:
        return Folded(rows, self.fold[kept], self.cluster[kept], self.index[kept], self.by_cluster)

    def sample(self, size: int, rng: np.random.Generator) -> Folded:
        """About ``size`` rows that stand for all."""
        rows, kept = self.rows.sample(size, rng)
        return self if rows is self.rows else self.take(kept, rows)

    def members(self, n_folds: int) -> list[np.ndarray]:
        """The rows of each fold, once the folds are joined into ``n_folds``."""
        joined = self.fold % n_folds
        return [np.flatnonzero(joined == fold) for fold in range(n_folds)]

    def training_weights(self, n_folds: int) -> np.ndarray:
        """(folds, rows): the weights, with 0 in the rows that each fold holds out."""
        return self.rows.weights * (self.fold % n_folds != np.arange(n_folds)[:, None])

    def codes_by_fold(self, n_folds: int) -> list[tuple[np.ndarray, Codes]]:
        """Kept between calls, since a big table is dear to regroup."""
        if n_folds not in self._regrouped:
            self._regrouped[n_folds] = [(rows, self.rows.codes.take(rows)) for rows in self.members(n_folds)]
        return self._regrouped[n_folds]

    @cached_property
    def _regrouped(self) -> dict[int, list[tuple[np.ndarray, Codes]]]:
        return {}


@dataclass(frozen=True)
class FoldRule:
    """Gives each row its fold by its group, or else by its values, so that the order of the rows plays no part."""

    slot_keys: np.ndarray
    group_keys: np.ndarray | None  # by row

    def joining(self, rows: Rows, copy_cluster: np.ndarray) -> FoldRule:
        """Unless that would put most rows into one fold, as a stock phrase that all sites use could."""
        if np.bincount(copy_cluster).max() < 2:
            return self
        keys = self._keys(rows) if self.group_keys is None else self.group_keys
        distinct, place = np.unique(keys, return_inverse=True)
        component = components(place, len(distinct) + copy_cluster, len(distinct) + copy_cluster.max() + 1)[place]
        if len(np.unique(component)) == len(distinct) or 2 * np.bincount(component).max() > len(keys):
            return self
        return replace(self, group_keys=pd.Series(keys).groupby(component).transform("min").to_numpy())

    def fold_all(self, rows: Rows, sample: Folded) -> Folded:
        """Every row as it stands, to be scored, where only a ``sample`` has been given folds."""
        keys = self._keys(rows) if self.group_keys is None else self.group_keys
        return Folded(rows, keys % N_FOLDS, keys, np.arange(len(rows)), sample.by_cluster)

    def merge(self, rows: Rows, index: np.ndarray, rng: np.random.Generator) -> tuple[Folded, np.ndarray]:
        """The distinct rows with their summed weights, and the place among them of each given row."""
        keys, pattern = np.unique(self._keys(rows), return_inverse=True)
        cluster, keys = (pattern, keys[pattern]) if self.group_keys is None else (self.group_keys[index],) * 2
        if pattern.max() + 1 == len(rows) > SORTED_ROWS and rows.weights.mean() < 2:
            return Folded(rows, keys % N_FOLDS, cluster, index), np.arange(len(rows))
        recorded = (pattern * rows.n_classes + rows.labels) * (rows.n_classes + 1) + rows.verified + 1
        if self.group_keys is not None:
            cluster = np.unique(cluster, return_inverse=True)[1]
            recorded = np.unique(recorded, return_inverse=True)[1] * (cluster.max() + 1) + cluster
        _, first, merged = np.unique(recorded, return_index=True, return_inverse=True)
        weights = np.bincount(merged, rows.weights).astype(float)
        natural = _natural_repeats(rows, first, weights) if self.group_keys is None else np.empty(0, dtype=np.intp)

        source, fold, in_fold = np.arange(len(first)), keys[first] % N_FOLDS, weights
        if len(natural):
            by_fold = (fold[:, None] == np.arange(N_FOLDS)) * weights[:, None]
            pieces = np.minimum(np.ceil(weights[natural]), 2**40).astype(np.int64)
            drawn = rng.multinomial(pieces, np.full(N_FOLDS, 1 / N_FOLDS))
            by_fold[natural] = drawn * (weights[natural] / pieces)[:, None]
            source, fold = np.nonzero(by_fold)
            in_fold = by_fold[source, fold]
            # Each given row goes to one of its pattern's folds, in proportion to the weights there.
            place = np.cumsum(weights)[merged] - weights[merged] * rng.spawn(1)[0].uniform(
                NEGLIGIBLE, 1 - NEGLIGIBLE, len(merged)
            )
            merged = np.searchsorted(np.cumsum(in_fold), place).clip(max=len(source) - 1)
        # Copies add no evidence: the weights come to one for each distinct row, and to its count for a natural repeat.
        evidence = weights[natural].sum() + len(weights) - len(natural)
        kept, in_fold = first[source], in_fold * min(evidence / weights.sum(), 1)
        return Folded(rows.take(kept, in_fold), fold, cluster[kept], index[kept]), merged

    def keep_apart(self, rows: Rows, index: np.ndarray, rng: np.random.Generator) -> tuple[Folded, np.ndarray]:
        """As ``merge``, for external models, which know more of a row than its codes."""
        merged, places = self.merge(rows, index, rng)
        weights = rows.weights * (merged.rows.weights.sum() / rows.weights.sum())
        return Folded(replace(rows, weights=weights), merged.fold[places], merged.cluster[places], index), np.arange(
            len(rows)
        )

    def _keys(self, rows: Rows) -> np.ndarray:
        return rows.codes.score(self.slot_keys).astype(np.int64)


@dataclass(frozen=True)
class Assignment:
    rule: FoldRule
    folded: Folded
    places: np.ndarray | None  # of each given row among the folded ones, unless those are only a sample


def assign_folds(
    rows: Rows, groups: Groups | None, seed: int, *, merge_copies: bool = True, copy_cluster: np.ndarray | None = None
) -> Assignment:
    """Rows with the same ``copy_cluster`` share a fold too, whatever their values."""
    rng, layout = make_rng(seed), rows.layout
    # Sums of whole numbers are exact, so equal rows get equal keys however they are stored.
    slot_keys = make_rng(seed, 5).integers(2**52 // max(layout.n_features, 64), size=layout.n_slots).astype(float)
    slot_keys[layout.starts] = 0  # so that a constant column plays no part
    slot_keys[layout.starts[layout.sizes == 1] + 1] = 0
    rule = FoldRule(slot_keys, None if groups is None else rng.permutation(groups.of_row.max() + 1)[groups.of_row])
    rule = rule if copy_cluster is None else rule.joining(rows, copy_cluster)
    if groups is not None and groups.share_labels:
        rows = replace(rows, weights=rows.weights / np.bincount(groups.of_row, rows.weights)[groups.of_row])
    sample, index = rows.sample(Budget.of(rows).evidence_rows, rng)
    folded, places = (rule.merge if merge_copies else rule.keep_apart)(sample, index, rng)
    folded = replace(folded, by_cluster=groups is not None and groups.share_labels)
    return Assignment(rule, folded, places if sample is rows else None)


def stacking_sample(folded: Folded, seed: int) -> Folded:
    return folded.sample(Budget.of(folded.rows).stacking_rows, make_rng(seed, 1))


def _natural_repeats(rows: Rows, distinct: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Which distinct rows would come again by chance, were the features independent."""
    if len(distinct) == len(rows) and weights.max() <= 1:
        return np.empty(0, dtype=np.intp)
    log_shares = np.log(np.maximum(rows.codes.count(rows.weights) / rows.weights.sum(), UNDERFLOW))
    return np.flatnonzero(rows.codes.score(log_shares)[distinct] + np.log(weights.sum()) >= np.log(NATURAL_COUNT))
