"""Rows as compact codes, and the two operations that every fit is made of: score and count."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property

import numpy as np
import scipy.sparse as sp

from ..tolerances import UNDERFLOW

# Rows are taken in blocks of so many cells: for many operations on a cell, for a few, and for matrix products.
SMALL_BLOCK_CELLS, BLOCK_CELLS, LARGE_BLOCK_CELLS = 65_536, 262_144, 4_194_304
FEWEST_BLOCK_ROWS = 16
LARGEST_PACK = 1024
# Packs pay for long tables, and cost a pass for each group that is counted.
FEWEST_PACKED_ROWS, FEW_GROUPS = 500, 4


def blocks(n_rows: int, width: int, cells: int = BLOCK_CELLS) -> Iterator[slice]:
    """Runs of rows that are small enough to stay in the processor's cache."""
    step = max(cells // max(width, 1), FEWEST_BLOCK_ROWS)
    return (slice(start, min(start + step, n_rows)) for start in range(0, n_rows, step))


class Layout:
    """All features' values side by side: a *slot* for each value, then one for "missing"."""

    def __init__(self, sizes: np.ndarray) -> None:
        self.sizes = np.asarray(sizes, dtype=np.intp)
        self.n_features = len(self.sizes)
        self.starts = np.cumsum(self.sizes + 1) - self.sizes - 1
        self.feature = np.repeat(np.arange(self.n_features), self.sizes + 1)
        self.n_slots = len(self.feature)
        self.value = np.arange(self.n_slots) - self.starts[self.feature]
        self.known = self.value < self.sizes[self.feature]
        self.dtype = np.min_scalar_type(int(self.sizes.max(initial=1)))
        self._packs: dict[int, _Packs] = {}

    def packs(self, limit: int) -> _Packs:
        """Kept, since the folds of a table all need the same."""
        if limit not in self._packs:
            self._packs[limit] = _Packs(self, limit)
        return self._packs[limit]

    def sum(self, table: np.ndarray) -> np.ndarray:
        """Sum (..., slots) into (..., features)."""
        return np.add.reduceat(table, self.starts, axis=-1)

    def spread(self, per_feature: np.ndarray) -> np.ndarray:
        """Repeat (..., features) into (..., slots)."""
        return np.repeat(per_feature, self.sizes + 1, axis=-1)

    def shares(self, counts: np.ndarray) -> np.ndarray:
        """Each known value's share within its feature; 0 in the slots for "missing"."""
        counts = counts * self.known
        return counts / self.spread(np.maximum(self.sum(counts), UNDERFLOW))

    def centre(self, table: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """Shift each feature's scores to a mean of 0, which is also the score of "missing"."""
        return (table - self.spread(self.sum(table * shares))) * self.known

    def slots(self, features: np.ndarray) -> np.ndarray:
        """The slots of the given features, in their order."""
        chosen = Layout(self.sizes[features])
        return self.starts[features][chosen.feature] + chosen.value


class Codes(ABC):
    """Rows whose features each take one slot of a layout."""

    layout: Layout
    n_rows: int

    def score(self, table: np.ndarray) -> np.ndarray:
        """Add up each row's entries of a table: (..., slots) to (..., rows)."""
        flat = self._score(table.reshape(-1, self.layout.n_slots))
        return flat.reshape(*table.shape[:-1], self.n_rows)

    def count(self, weights: np.ndarray) -> np.ndarray:
        """Add up the rows' weights by slot: (..., rows) to (..., slots)."""
        flat = self._count(weights.reshape(int(np.prod(weights.shape[:-1])), self.n_rows))
        return flat.reshape(*weights.shape[:-1], self.layout.n_slots)

    def count_by(self, group: np.ndarray, weights: np.ndarray, n_groups: int) -> np.ndarray:
        """Add up the rows' weights by group and slot: (groups, slots)."""
        if n_groups <= FEW_GROUPS or self.n_rows * n_groups <= 2 * BLOCK_CELLS:
            return self.count((group == np.arange(n_groups)[:, None]) * weights)
        members = (np.flatnonzero(group == index) for index in range(n_groups))
        return np.array([self.take(rows).count(weights[rows]) for rows in members])

    @abstractmethod
    def _score(self, table: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def _count(self, weights: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def take(self, rows: np.ndarray | slice) -> Codes:
        """Some of the rows."""

    @abstractmethod
    def select(self, features: np.ndarray) -> DenseCodes:
        """Some of the features, at one code per cell."""

    @abstractmethod
    def hide(self, features: np.ndarray) -> Codes:
        """The same rows with these features missing."""


class DenseCodes(Codes):
    """A (features, rows) array of value indices.

    Neighbouring features are packed into one code, so that a pass makes one look-up for several.
    """

    def __init__(self, values: np.ndarray, layout: Layout) -> None:
        self.values, self.layout, self.n_rows = values, layout, values.shape[1]

    def take(self, rows: np.ndarray | slice) -> DenseCodes:
        taken = self.values[:, rows] if isinstance(rows, slice) else self.values.take(rows, axis=1)
        return DenseCodes(taken, self.layout)

    def select(self, features: np.ndarray) -> DenseCodes:
        if np.array_equal(features, np.arange(self.layout.n_features)):
            return self
        return DenseCodes(self.values[features], Layout(self.layout.sizes[features]))

    def hide(self, features: np.ndarray) -> DenseCodes:
        values = self.values.copy()
        values[features] = self.layout.sizes[features, None]
        return DenseCodes(values, self.layout)

    def indicators(self, slots: np.ndarray, rows: slice = slice(None)) -> np.ndarray:
        """Whether each row takes each of these slots: (slots, rows)."""
        value = self.layout.value[slots].astype(self.values.dtype)
        return self.values[:, rows][self.layout.feature[slots]] == value[:, None]

    def count_by(self, group: np.ndarray, weights: np.ndarray, n_groups: int) -> np.ndarray:
        if n_groups <= FEW_GROUPS and self.n_rows >= FEWEST_PACKED_ROWS:
            return super().count_by(group, weights, n_groups)
        counts, layout = [], self.layout
        for features in blocks(layout.n_features, self.n_rows):
            starts = layout.starts[features, None] - layout.starts[features.start]
            cells = (starts + self.values[features]) * n_groups + group
            size = (layout.sizes[features] + 1).sum() * n_groups
            counts.append(np.bincount(cells.ravel(), np.tile(weights, len(cells)), size))
        return np.ascontiguousarray(np.concatenate(counts).reshape(-1, n_groups).T, dtype=float)

    @cached_property
    def _packs(self) -> _Packs:
        return self.layout.packs(min(LARGEST_PACK, 1 << (self.n_rows // 16).bit_length() >> 1))

    def _pack_blocks(self) -> Iterator[tuple[slice, sp.csr_array]]:
        for rows in blocks(self.n_rows, self._packs.n_packs):
            yield rows, self._packs.matrix(self.values[:, rows])

    @cached_property
    def _kept_blocks(self) -> list[tuple[slice, sp.csr_array, sp.csc_array]]:
        return [(rows, matrix, matrix.T) for rows, matrix in self._pack_blocks()]

    def _blocks(self) -> Iterator[tuple[slice, sp.csr_array, sp.csc_array]]:
        if self.n_rows * self._packs.n_packs <= LARGE_BLOCK_CELLS:
            return iter(self._kept_blocks)
        return ((rows, matrix, matrix.T) for rows, matrix in self._pack_blocks())

    def _score(self, table: np.ndarray) -> np.ndarray:
        packed = self._packs.pack_table(table.T)
        scores = np.empty((len(table), self.n_rows))
        for rows, matrix, _ in self._blocks():
            scores[:, rows] = (matrix @ packed).T
        return scores

    def _count(self, weights: np.ndarray) -> np.ndarray:
        packed = np.zeros((self._packs.n_codes, len(weights)))
        for rows, _, transposed in self._blocks():
            packed += transposed @ weights[:, rows].T
        return np.ascontiguousarray(self._packs.unpack_counts(packed).T)


class _Packs:
    """Runs of features whose combinations of values number at most ``limit``."""

    def __init__(self, layout: Layout, limit: int) -> None:
        widths = layout.sizes + 1
        self.pack, self.stride, sizes = _runs(widths, limit)
        self.n_packs, self.starts = len(sizes), (np.cumsum(sizes) - sizes).astype(np.int32)
        depth = np.arange(len(widths)) - np.searchsorted(self.pack, self.pack)
        self.layers = [np.flatnonzero(depth == level) for level in range(depth.max() + 1)]
        self.n_codes, self._ones = int(sizes.sum()), np.ones(0)
        self._to_packs = self._to_slots = None
        if self.n_packs == layout.n_features:  # each code is a slot
            return

        combos = Layout(sizes[self.pack] - 1)
        feature = combos.feature
        slots = layout.starts[feature] + combos.value // self.stride[feature] % widths[feature]
        codes = self.starts[self.pack[feature]] + combos.value
        self._to_packs = sp.csr_array((np.ones(len(slots)), (codes, slots)), shape=(self.n_codes, layout.n_slots))
        self._to_slots = self._to_packs.T.tocsr()

    def pack_table(self, by_slot: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(by_slot) if self._to_packs is None else self._to_packs @ by_slot

    def unpack_counts(self, by_code: np.ndarray) -> np.ndarray:
        return by_code if self._to_slots is None else self._to_slots @ by_code

    def matrix(self, values: np.ndarray) -> sp.csr_array:
        """The rows' packed codes as a sparse matrix, because scipy multiplies those in compiled loops."""
        codes = values[self.layers[0]] + self.starts[:, None]
        for features in self.layers[1:]:
            # Packs stay under LARGEST_PACK, so their parts fit in two bytes.
            parts = values[features] * self.stride[features, None].astype(np.uint16)
            packs = self.pack[features]
            codes[slice(len(packs)) if packs[-1] == len(packs) - 1 else packs] += parts
        if len(ones := self._ones) != codes.size:
            self._ones = ones = np.ones(codes.size)
        ends = np.arange(0, codes.size + 1, self.n_packs, dtype=np.int32)
        shape = (values.shape[1], self.n_codes)
        return sp.csr_array((ones, codes.T.ravel(), ends), shape=shape)


def _runs(widths: np.ndarray, limit: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each feature's pack and its stride there, and each pack's number of codes."""
    if widths.min() ** 2 > limit:  # as in a wide table of few rows
        return np.arange(len(widths)), np.ones(len(widths), dtype=np.int32), widths
    pack, stride, sizes = [], [], [1]
    for width in widths.tolist():
        if sizes[-1] > 1 and sizes[-1] * width > limit:
            sizes.append(1)
        pack.append(len(sizes) - 1)
        stride.append(sizes[-1])
        sizes[-1] *= width
    return np.array(pack), np.array(stride, dtype=np.int32), np.array(sizes)


def _times(matrix: sp.sparray, vectors: np.ndarray) -> np.ndarray:
    """The matrix times each row of ``vectors``. scipy's loop for one vector is faster than its loop for two."""
    if len(vectors) <= 2:
        return np.array([matrix @ vector for vector in vectors])
    return np.ascontiguousarray((matrix @ vectors.T).T)


class SparseCodes(Codes):
    """The slots of a sparse table's stored cells; every other cell takes its feature's ``usual`` slot."""

    def __init__(self, stored: sp.csr_array, usual: np.ndarray, layout: Layout) -> None:
        self.stored, self.usual, self.layout, self.n_rows = stored, usual, layout, stored.shape[0]

    def take(self, rows: np.ndarray | slice) -> SparseCodes:
        return SparseCodes(self.stored[rows], self.usual, self.layout)

    def select(self, features: np.ndarray) -> DenseCodes:
        layout = Layout(self.layout.sizes[features])
        values = np.empty((layout.n_features, self.n_rows), dtype=layout.dtype)
        values[:] = self.layout.value[self.usual[features], None]
        cells = self.stored[:, self.layout.slots(features)].tocoo()
        values[layout.feature[cells.col], cells.row] = layout.value[cells.col]
        return DenseCodes(values, layout)

    def hide(self, features: np.ndarray) -> SparseCodes:
        stored, usual = self.stored.copy(), self.usual.copy()
        stored.data *= ~np.isin(self.layout.feature, features)[stored.indices]
        stored.eliminate_zeros()
        usual[features] = (self.layout.starts + self.layout.sizes)[features]
        return SparseCodes(stored, usual, self.layout)

    def _score(self, table: np.ndarray) -> np.ndarray:
        usual = table[:, self.usual]
        beyond = _times(self.stored, table - self.layout.spread(usual))
        return beyond + usual.sum(axis=1, keepdims=True)

    def _count(self, weights: np.ndarray) -> np.ndarray:
        counts = _times(self.stored.T, weights)
        counts[:, self.usual] += weights.sum(axis=1, keepdims=True) - self.layout.sum(counts)
        return counts
