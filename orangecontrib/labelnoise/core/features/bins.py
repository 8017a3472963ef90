"""Dense or sparse columns to codes, block by block, for fitting and predicting alike."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import scipy.sparse as sp

from ...progress import Progress, silent
from ..randomness import make_rng
from ..threads import run_all
from ..tolerances import NEGLIGIBLE, ROUNDING
from .codes import LARGE_BLOCK_CELLS, SMALL_BLOCK_CELLS, Codes, DenseCodes, Layout, SparseCodes, blocks

Matrix = Any  # a numpy array or a scipy sparse matrix
QUANTILE_ROWS = 20_000
# A column with more zeros than this is only cut at zero, unless its other cells are many and are amounts.
MOSTLY_ZERO, FEWEST_AMOUNTS = 0.9, 32
# Cells above zero whose mean is no more than this, and which are whole, are taken for counts of a word.
TYPICAL_COUNT = 2


@dataclass(frozen=True)
class Bins:
    """How each column becomes a code. A number falls in the bin after the last cut that it exceeds."""

    sizes: np.ndarray  # (features,) values or bins
    numeric: np.ndarray  # (features,) boolean
    cuts: np.ndarray  # (most cuts, features), padded with infinity

    @cached_property
    def layout(self) -> Layout:
        return Layout(self.sizes)

    def encode(self, x: Matrix, progress: Progress = silent) -> Codes:
        """Codes of the rows. Infinities and indices of no declared value count as missing."""
        if sp.issparse(x):
            return self._encode_sparse(_canonical(x), progress)
        values = np.empty((len(self.sizes), x.shape[0]), dtype=self.layout.dtype)

        def encode_run(run: slice, progress: Progress) -> None:
            cells, codes = x[run], values[:, run]
            for rows in blocks(len(cells), x.shape[1], SMALL_BLOCK_CELLS):
                codes[:, rows] = self._codes(np.asarray(cells[rows], dtype=float), slice(None)).T
                progress(rows.stop / len(cells))

        runs = blocks(x.shape[0], x.shape[1], LARGE_BLOCK_CELLS)
        run_all([partial(encode_run, run) for run in runs], progress, parallel=True)
        return DenseCodes(values, self.layout)

    def _codes(self, cells: np.ndarray, columns: np.ndarray | slice) -> np.ndarray:
        dtype, missing, numeric = self.layout.dtype, self.sizes[columns], self.numeric[columns]
        if not numeric.any() and cells.size and cells.min() >= 0 and cells.max() < missing.min():
            return cells.astype(dtype)
        if not numeric.any() and not (cells < 0).any():
            return np.fmin(cells, missing).astype(dtype)
        codes = np.zeros(cells.shape, dtype=dtype)
        for cuts in self.cuts:
            codes += cells > cuts[columns]
        if not numeric.all():
            codes = np.where(numeric, codes, np.where(cells >= 0, np.fmin(cells, missing), missing).astype(dtype))
        finite = np.isfinite(cells)
        return codes if finite.all() else np.where(finite, codes, missing.astype(dtype))

    def _encode_sparse(self, x: sp.csr_array, progress: Progress) -> SparseCodes:
        layout = self.layout
        slots = np.empty(x.nnz, dtype=x.indices.dtype if layout.n_slots < 2**31 else np.int64)
        # Most cells of a bag of words only say that a word is there, which takes one look-up.
        cut_at_zero = self.numeric & (self.sizes == 2) & (self.cuts[:1] == 0).all(axis=0)
        present = np.where(cut_at_zero, layout.starts + 1, -1).astype(slots.dtype)
        for cells in blocks(x.nnz, 1, SMALL_BLOCK_CELLS):
            columns, values = x.indices[cells], x.data[cells]
            found = present.take(columns, out=slots[cells], mode="clip")
            others = np.flatnonzero(~((found >= 0) & (values > 0) & (values < np.inf)))
            columns = columns[others].astype(np.intp)
            found[others] = layout.starts[columns] + self._codes(values[others].astype(float), columns)
            progress(cells.stop / x.nnz)
        usual = layout.starts + self._codes(np.zeros(layout.n_features), slice(None))
        stored = sp.csr_array((np.ones(x.nnz), slots, x.indptr), shape=(x.shape[0], layout.n_slots))
        return SparseCodes(stored, usual, layout)


def _canonical(x: Matrix) -> sp.csr_array:
    matrix = sp.csr_array(x)
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    return matrix


def fit_bins(
    x: Matrix, sizes: np.ndarray, weights: np.ndarray, n_bins: int, progress: Progress = silent
) -> tuple[Bins, np.ndarray]:
    """Cut the numeric columns (those of size 0) into bins of equal weight, without looking at labels.

    Also returns a position for each slot: the mean of a bin's numbers, NaN for categories.
    """
    numeric = sizes == 0
    cuts = np.full((n_bins - 1, len(sizes)), np.inf)
    means = np.full((n_bins + 1, len(sizes)), np.nan)
    if numeric.any():
        rows = np.flatnonzero(weights > 0)
        if len(rows) > QUANTILE_ROWS:
            rows = np.sort(make_rng(0).choice(rows, QUANTILE_ROWS, replace=False))
        sample, weights = _canonical(sp.csr_array(x)[rows]) if sp.issparse(x) else x[rows], weights[rows]
        presence = numeric & _only_presence_matters(sample, weights)
        cuts[0, presence] = 0
        others = np.flatnonzero(numeric & ~presence)
        sample = sample.tocsc() if sp.issparse(sample) else sample
        for block in blocks(len(others), len(rows)):
            progress(block.start / len(others))
            columns = others[block]
            values = (sample[:, columns].toarray() if sp.issparse(sample) else sample[:, columns]).T.astype(
                float, order="C"
            )
            rising = np.sort(values)
            # Columns of distinct numbers are all cut at the same ranks, which saves a loop over 20,000 genes.
            plain = (
                (rising[:, 1:] > rising[:, :-1]).all(axis=1)
                & np.isfinite(rising[:, [0, -1]]).all(axis=1)
                & (weights == 1).all()
            )
            pieces = [(columns[plain], _cut(rising[plain], np.ones(len(rows)), n_bins))]
            pieces += [(columns[[i]], _cut(*_distinct(values[i], weights), n_bins)) for i in np.flatnonzero(~plain)]
            for chosen, (found, centres) in pieces:
                cuts[: found.shape[1], chosen], means[: centres.shape[1], chosen] = found.T, centres.T
    n_cuts = np.isfinite(cuts).sum(axis=0)
    bins = Bins(np.where(numeric, n_cuts + 1, sizes), numeric, cuts[: n_cuts.max(initial=0)].copy())
    return bins, means[np.minimum(bins.layout.value, n_bins), bins.layout.feature]


def _only_presence_matters(sample: Matrix, weights: np.ndarray) -> np.ndarray:
    """Which columns are mostly zero, never negative, and hold small counts or too few amounts to cut."""
    present = sample.astype(bool).T @ weights
    rare = present < (1 - MOSTLY_ZERO) * weights.sum()
    if not rare.any():
        return rare
    cells = sp.coo_array(sample)
    columns, values, weights = (
        cells.col,
        np.nan_to_num(cells.data.astype(float), posinf=0, neginf=0),
        weights[cells.row],
    )

    def per_column(terms: np.ndarray) -> np.ndarray:
        return np.bincount(columns, terms, len(rare))

    counts = (per_column(values != np.round(values)) == 0) & (
        per_column(values.clip(0, 1e9) * weights) <= TYPICAL_COUNT * present
    )
    return rare & (per_column(values < 0) == 0) & (counts | (per_column(values > 0) < FEWEST_AMOUNTS))


def _distinct(values: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A column's distinct numbers, as one row, and their weights."""
    finite = np.isfinite(values)
    distinct, mass = np.unique(values[finite], return_counts=True)
    if (weights != 1).any():
        mass = np.bincount(np.searchsorted(distinct, values[finite]), weights[finite])
    return distinct[None], mass


def _cut(distinct: np.ndarray, mass: np.ndarray, n_bins: int) -> tuple[np.ndarray, np.ndarray]:
    """The cuts and the bins' means of columns (columns, values) whose rising values have the same weights."""
    if len(mass) < 2:
        return distinct[:, :0], distinct
    if len(mass) <= n_bins:
        last = np.arange(len(mass) - 1)
    else:
        # A value that most rows have, usually 0, fills one bin, and leaves the others to the remaining rows.
        spread = np.where(mass > mass.sum() / 2, (mass.sum() - mass) / max(n_bins - 1, 1), mass)
        # A value joins the bin that its middle falls in, so a heavy value gets a bin of its own.
        bin_of = np.floor((np.cumsum(spread) - spread / 2) / spread.sum() * n_bins + ROUNDING)
        last = np.flatnonzero(np.diff(np.minimum(bin_of, n_bins - 1)))
    starts = np.r_[0, last + 1]
    share = mass / np.repeat(np.add.reduceat(mass, starts), np.diff(np.r_[starts, len(mass)]))
    low, high = distinct[:, last], distinct[:, last + 1]
    # Models keep both. Exact, they would give away a number that only one row has.
    middle = _rounded(low / 2 + high / 2, high / 2 - low / 2)
    means = np.add.reduceat(distinct * share, starts, axis=1)
    gaps = np.pad(np.diff(means / 2), [(0, 0), (1, 1)], constant_values=np.inf)
    is_one_value = np.diff(np.r_[starts, len(mass)]) == 1
    means = np.where(is_one_value, _rounded(means, np.minimum(gaps[:, :-1], gaps[:, 1:])), means)
    return np.where((low <= middle) & (middle < high), middle, low), means


def _rounded(numbers: np.ndarray, half_gaps: np.ndarray) -> np.ndarray:
    """To the largest power of ten that is at most a tenth of the gap between their neighbours."""
    with np.errstate(all="ignore"):  # at the ends of the range of floats, numbers stay as they are
        step = 10 ** np.floor(np.log10(half_gaps / 5) + ROUNDING)
        nearest = np.round(numbers / step) * step
        return np.where(np.isfinite(nearest) & (np.abs(nearest - numbers) > NEGLIGIBLE * step), nearest, numbers)
