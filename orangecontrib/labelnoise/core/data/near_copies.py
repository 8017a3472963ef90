"""Rows that are the same but for a little jitter or a row number. Labels play no part in finding them."""

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components

from ..budget import Budget
from .groups import Groups
from .rows import Rows

PROBES, MOST_FEATURES, MOST_COPIES, BANDS = 48, 64, 50, 24
# A row has copies if the next row after them is this many times as far, and differs in this many features.
GAP, FEWEST_DIFFERENCES = 2.5, 3
FEWEST_PROBES_WITH_COPIES = 8
# Fewer clumps than this for each class may be the classes themselves.
CLUMPS_PER_CLASS = 4


def find_near_copies(rows: Rows, positions: np.ndarray, rng: np.random.Generator) -> Groups | None:
    """A few rows are compared with all others; if they show copies, the rest are found by hashing."""
    if not PROBES <= len(rows) <= Budget.of(rows).near_copy_rows or rows.layout.n_features <= FEWEST_DIFFERENCES:
        return None
    layout, shares = rows.layout, rows.layout.shares(rows.label_counts.sum(axis=0))
    features = np.sort(np.argsort(-layout.sum(shares * (1 - shares)), kind="stable")[:MOST_FEATURES])
    codes = rows.codes.select(features).values
    # Among many ordered bins the next one is half a difference; any other value is a whole one.
    step = np.where(layout.sum(np.isfinite(positions))[features] > 8, 1, 2).astype(np.int32)
    values, pattern = _distinct(codes * step[:, None], rng)

    radii = []
    for probe in rng.permutation(values.shape[1])[:PROBES]:
        distances = _distances(values, values[:, [probe]])
        nearest = np.sort(distances)[1 : min(MOST_COPIES, values.shape[1] // 20) + 2]
        if len(gaps := np.flatnonzero((nearest[1:] >= GAP * nearest[:-1]) & (nearest[1:] >= FEWEST_DIFFERENCES))):
            radii.append(nearest[gaps[-1] : gaps[-1] + 2].mean())
    if len(radii) < FEWEST_PROBES_WITH_COPIES:
        return None
    clump = _link(values, float(np.median(radii)), rng)
    if clump.max() < CLUMPS_PER_CLASS * rows.n_classes or np.bincount(clump).max() > len(clump) / 10:
        return None
    return Groups.from_codes(clump[pattern], rows.labels)


def _distinct(values: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    _, first, pattern = np.unique(
        rng.integers(2**40, size=len(values)) @ values, return_index=True, return_inverse=True
    )
    return values[:, first].astype(np.int16 if values.max() < 2**15 else np.int32, order="C"), pattern


def _distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.minimum(np.abs(first - second), 2).sum(axis=0, dtype=np.int16) / 2


def _link(values: np.ndarray, radius: float, rng: np.random.Generator) -> np.ndarray:
    """Sorted by a few of their features, copies are likely to lie side by side."""
    n_features, n_rows = values.shape
    pairs = []
    for _ in range(BANDS):
        order = np.lexsort(values[rng.permutation(n_features)[:8]])
        for apart in (1, 2):
            close = _distances(values[:, order[apart:]], values[:, order[:-apart]]) <= radius
            pairs.append(np.array([order[apart:][close], order[:-apart][close]]))
    ends = np.hstack(pairs)
    return connected_components(
        sp.coo_array((np.ones(ends.shape[1]), tuple(ends)), shape=(n_rows, n_rows)), directed=False
    )[1]
