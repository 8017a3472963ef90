"""What each row resembles, so that an answer can speak for rows like it. No label plays a part."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp
from sklearn.cluster import KMeans
from sklearn.utils.extmath import randomized_svd

from ..features.codes import LARGE_BLOCK_CELLS, Codes, SparseCodes, blocks
from ..features.design import make_design
from ..features.rows import Rows
from ..randomness import make_rng
from ..threads import one_thread
from ..tolerances import TINY

COMPONENTS, FITTED_ROWS, MOST_COLUMNS, MOST_COLUMNS_WITH_BENDS = 30, 3000, 1000, 100
# A category or a word gets a term of its own if fewer rows than this have it. Commoner ones show in the components.
# The rows are also clustered, coarsely and finely, for kinds of mistake that lie in one corner of the features.
CLUSTERS, CLUSTER_SCALE = (8, 32), 0.5
RARE, MOST_CATEGORICAL = 0.25, 200


@dataclass(frozen=True)
class Resemblance:
    """Each kind of term is scaled so that a typical row's terms have a length of about 1."""

    rows: Rows
    positions: np.ndarray
    groups: np.ndarray | None = None

    def components(self) -> np.ndarray:
        """(rows, components): the principal ones of the features."""
        fitted, _ = self.rows.sample(FITTED_ROWS, make_rng(0))
        design = make_design(fitted, self.positions, MOST_COLUMNS, MOST_COLUMNS_WITH_BENDS)
        if not design.n_columns:
            return np.zeros((len(self.rows), 0), dtype=np.float32)
        with one_thread():
            axes, sizes, _ = randomized_svd(design.matrix(fitted.codes), COMPONENTS, random_state=0)
            axes *= np.sqrt(len(fitted) / max(sizes @ sizes, TINY))
            parts = blocks(len(self.rows), design.n_columns, LARGE_BLOCK_CELLS)
            by_part = (design.matrix(self.rows.codes.take(part)).T @ axes for part in parts)
            return np.vstack([components.astype(np.float32) for components in by_part])

    def indicators(self, components: np.ndarray) -> sp.csr_array:
        """(rows, indicators): its rare categories and words, its clusters and its group."""
        found = _unordered_values(self.rows.codes, self.positions)
        found = found[:, np.flatnonzero(found.sum(axis=0) < RARE * len(self.rows))]
        parts = [found / np.sqrt(max(found.nnz / len(self.rows), 1))]
        parts += [
            sparse_one_hot(_clusters(components, count)) * CLUSTER_SCALE for count in CLUSTERS if components.shape[1]
        ]
        parts += [] if self.groups is None else [sparse_one_hot(self.groups)]
        return sp.csr_array(sp.hstack(parts), dtype=float)


@one_thread()
def _clusters(components: np.ndarray, count: int) -> np.ndarray:
    fitted = np.unique(components[:: len(components) // FITTED_ROWS + 1].astype(float).round(3), axis=0)
    means = KMeans(min(count, len(fitted)), n_init=1, random_state=0).fit(fitted)
    parts = blocks(len(components), COMPONENTS, LARGE_BLOCK_CELLS)
    return np.concatenate([means.predict(components[part].astype(float)) for part in parts])


def sparse_one_hot(codes: np.ndarray) -> sp.csr_array:
    return sp.csr_array((np.ones(len(codes)), codes, np.arange(len(codes) + 1)))


def _unordered_values(codes: Codes, positions: np.ndarray) -> sp.csr_array:
    """(rows, slots)"""
    if isinstance(codes, SparseCodes):
        return codes.stored
    layout = codes.layout
    features = np.flatnonzero((layout.sum(np.isfinite(positions)) == 0) | (layout.sizes <= 2))[:MOST_CATEGORICAL]
    if not len(features):
        return sp.csr_array((codes.n_rows, 0))
    chosen = codes.select(features)
    slots = (chosen.values + chosen.layout.starts[:, None]).T.ravel()
    ends = np.arange(0, len(slots) + 1, len(features))
    return sp.csr_array(
        (np.ones(len(slots), dtype=np.float32), slots, ends), shape=(codes.n_rows, chosen.layout.n_slots)
    )
