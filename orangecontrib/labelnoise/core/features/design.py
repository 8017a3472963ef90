"""Codes as a matrix of numbers, for learners that weigh, compare or split features. It never looks at a label."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..tolerances import NEGLIGIBLE, TINY, UNDERFLOW
from .codes import Codes, Layout, blocks
from .rows import Rows

# The variance that a prior expects of an ordered feature's slope and of its bends; a category's is about 0.5.
SLOPE_VARIANCE, BEND_VARIANCE = 0.5, 0.3
MOST_BENDS, MOST_CATEGORIES = 5, 32


@dataclass(frozen=True)
class Design:
    """Each column is a function of one feature, with a mean of 0, which is also its value for "missing".

    A category has a column of its own. Ordered values have a slope, and cosines of falling size for bends,
    so that many bins cost little until the data asks for a curve.
    """

    layout: Layout  # of all features
    features: np.ndarray  # those that have columns
    layers: np.ndarray  # (layers, their slots): each feature's first column, its second and so on
    used: np.ndarray  # (layers, features): which of those columns exist

    @property
    def n_columns(self) -> int:
        return int(self.used.sum())

    def matrix(self, codes: Codes, dtype: type = float) -> np.ndarray:
        """(columns, rows)

        Products need double precision: each processor rounds them its own way, and the descents that follow
        magnify that a million times.
        """
        chosen = codes.select(self.features)
        columns: np.ndarray = np.empty((self.n_columns, codes.n_rows), dtype=dtype)
        ends = np.cumsum(self.used.sum(axis=1))
        for rows in blocks(codes.n_rows, len(self.features)):
            slots = chosen.layout.starts[:, None] + chosen.values[:, rows]
            for layer, used, end in zip(self.layers, self.used, ends, strict=True):
                columns[end - used.sum() : end, rows] = layer.take(slots if used.all() else slots[used])
        return columns

    def table(self, coefficients: np.ndarray) -> np.ndarray:
        """The additive table of a linear model: (..., columns) to (..., slots)."""
        chosen, stacked = Layout(self.layout.sizes[self.features]), coefficients.shape[:-1]
        by_layer = np.zeros((*stacked, *self.used.shape))
        by_layer[..., self.used] = coefficients
        table = np.zeros((*stacked, self.layout.n_slots))
        table[..., self.layout.slots(self.features)] = sum(
            chosen.spread(by_layer[..., index, :]) * layer for index, layer in enumerate(self.layers)
        )
        return table


def make_design(rows: Rows, positions: np.ndarray, most_columns: int, most_with_bends: int) -> Design:
    """Where the columns would be too many, bends go first, and then the features that vary least."""
    everything = rows.layout.shares(rows.label_counts.sum(axis=0))
    variety = rows.layout.sum(everything * (1 - everything))
    seen = rows.layout.sum(everything > TINY)
    ordered = (rows.layout.sum(np.isfinite(positions) & (everything > TINY)) == seen) & (seen > 2)
    straight = np.where(ordered | (seen == 2), 1, np.minimum(seen, MOST_CATEGORIES)) * (seen > 1)
    by_variety = np.argsort(-variety, kind="stable")
    features = np.sort(by_variety[(np.cumsum(straight[by_variety]) <= most_columns) & (straight[by_variety] > 0)])
    spare = (most_with_bends - straight[features].sum()) // max(ordered[features].sum(), 1)
    n_bends = int(np.clip(spare, 0, MOST_BENDS))

    layout, slots = Layout(rows.layout.sizes[features]), rows.layout.slots(features)
    shares, seen, ordered = everything[slots], seen[features], ordered[features]
    n_columns = np.where(ordered, 1 + np.minimum(n_bends, seen - 1), straight[features])
    layers = np.zeros((n_columns.max(initial=1), layout.n_slots))
    is_ordered, places = layout.spread(ordered), np.where(shares > TINY, positions[slots], np.inf)
    # Categories take the layers from the commonest down; ordered values are ranked by their positions.
    rank = np.empty(layout.n_slots, dtype=np.intp)
    rank[np.lexsort((np.where(is_ordered, places, -shares), layout.feature))] = layout.value
    own = np.flatnonzero(~is_ordered & (rank < layout.spread(n_columns)))
    layers[rank[own], own] = np.where(layout.spread(seen)[own] == 2, np.sqrt(2), 1)
    if ordered.any():
        places = np.where(np.isfinite(places) & is_ordered, places, 0)
        places /= layout.spread(np.maximum.reduceat(np.abs(places), layout.starts)).clip(UNDERFLOW)
        slope = layout.centre(places, shares) * (shares > TINY)
        layers[0] += slope * layout.spread(np.sqrt(SLOPE_VARIANCE / layout.sum(slope**2 * shares).clip(UNDERFLOW)))
        for bend in range(1, min(n_bends + 1, len(layers))):
            wave = np.cos(np.pi * bend * (rank + 0.5) / layout.spread(seen)) * (shares > TINY)
            layers[bend] += is_ordered * wave * np.sqrt(12 * BEND_VARIANCE) / (np.pi * bend)
    used = np.arange(len(layers))[:, None] < n_columns
    layers = layout.centre(layers, shares) * (shares > TINY) if len(features) else layers
    return Design(rows.layout, features, layers, used)


@dataclass(frozen=True)
class PrincipalAxes:
    """A design, turned so that its columns are uncorrelated. Distances and ridge penalties stay as they are.

    Descents then converge sooner, and a table with more columns than rows keeps only one axis for each row.
    """

    design: Design
    axes: np.ndarray  # (axes, the design's columns), orthonormal

    @classmethod
    def of(cls, design: Design, codes: Codes) -> PrincipalAxes:
        x = design.matrix(codes)
        if design.n_columns <= codes.n_rows:
            return cls(design, np.linalg.eigh(x @ x.T)[1].T)
        squares, by_row = np.linalg.eigh(x.T @ x)
        kept = squares > NEGLIGIBLE * squares[-1]
        return cls(design, (by_row[:, kept] / np.sqrt(squares[kept])).T @ x.T)

    def matrix(self, codes: Codes) -> np.ndarray:
        return self.axes @ self.design.matrix(codes)

    def table(self, coefficients: np.ndarray) -> np.ndarray:
        return self.design.table(np.tensordot(coefficients, self.axes, 1))
