"""Rows that are the same but for a little jitter or a row number. Labels play no part in finding them."""

import numpy as np
from sklearn.neighbors import NearestNeighbors

from ...progress import Progress, silent
from .budget import Budget
from .codes import blocks
from .copies import components
from .groups import Groups
from .rows import Rows

PROBES, MOST_FEATURES, MOST_COPIES, CANDIDATES = 48, 64, 50, 8
# Among many ordered bins, so many steps make a whole difference; between other values, one does.
STEPS_APART = 4
# A row has copies if the next row after them is this many times as far, and differs in this many features.
GAP, FEWEST_DIFFERENCES = 2.2, 3
FEWEST_PROBES_WITH_COPIES = 8
# Fewer clumps than this for each class may be the classes themselves.
CLUMPS_PER_CLASS = 4


def find_near_copies(
    rows: Rows, positions: np.ndarray, rng: np.random.Generator, progress: Progress = silent
) -> Groups | None:
    """A few rows are compared with all others; if they show copies, every row's nearest are looked up."""
    if not PROBES <= len(rows) <= Budget.of(rows).near_copy_rows or rows.layout.n_features <= FEWEST_DIFFERENCES:
        return None
    layout, shares = rows.layout, rows.layout.shares(rows.label_counts.sum(axis=0))
    features = np.sort(np.argsort(-layout.sum(shares * (1 - shares)), kind="stable")[:MOST_FEATURES])
    codes = rows.codes.select(features).values
    step = np.where(layout.sum(np.isfinite(positions))[features] > 8, 1, STEPS_APART).astype(np.int32)
    values, pattern = _distinct(codes * step[:, None], rng)

    radii = []
    for probe in rng.permutation(values.shape[1])[:PROBES]:
        distances = _distances(values, values[:, [probe]])
        nearest = np.sort(distances)[1 : min(MOST_COPIES, values.shape[1] // 20) + 2]
        if len(gaps := np.flatnonzero((nearest[1:] >= GAP * nearest[:-1]) & (nearest[1:] >= FEWEST_DIFFERENCES))):
            radii.append(nearest[gaps[-1] : gaps[-1] + 2].mean())
    if len(radii) < FEWEST_PROBES_WITH_COPIES:
        return None
    clump = _link(values, float(np.median(radii)), progress)
    if clump.max() < CLUMPS_PER_CLASS * rows.n_classes or np.bincount(clump).max() > len(clump) / 10:
        return None
    return Groups.from_codes(clump[pattern], rows.labels)


def _distinct(values: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    _, first, pattern = np.unique(
        rng.integers(2**40, size=len(values)) @ values, return_index=True, return_inverse=True
    )
    return values[:, first].astype(np.int16 if values.max() < 2**15 else np.int32, order="C"), pattern


def _distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """In features. No feature counts for more than one, so that a row number cannot part two copies."""
    return (np.minimum(np.abs(first - second), STEPS_APART) ** 2).sum(axis=0, dtype=np.int16) / STEPS_APART**2


def _link(values: np.ndarray, radius: float, progress: Progress) -> np.ndarray:
    points, pairs = values.T.astype(np.float32, order="C"), []
    neighbours = NearestNeighbors(n_neighbors=CANDIDATES, algorithm="brute").fit(points)
    for block in blocks(len(points), 1, 2000):
        progress(0)
        rows, others = (
            np.repeat(np.arange(block.start, block.stop), CANDIDATES),
            neighbours.kneighbors(points[block])[1].ravel(),
        )
        pairs.append(np.array([rows, others])[:, _distances(values[:, rows], values[:, others]) <= radius])
    first, second = np.hstack(pairs)
    return components(first, second, len(points))
