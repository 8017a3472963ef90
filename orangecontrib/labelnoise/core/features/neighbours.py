"""Each row's nearest neighbours, in a time that grows little faster than the rows."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse as sp

from ...progress import Progress, steps
from ..randomness import make_rng
from .codes import blocks

CELLS_AT_ONCE = 2_000_000
# The squared length of the longest sketch. Sums of whole numbers this small are exact in single precision.
LONGEST = 2**20


@dataclass(frozen=True)
class Search:
    """Candidates are found in a count sketch of the vectors, among the rows around the nearest of √n centres."""

    sketch_width: int
    n_compared: int  # with each row, roughly
    n_candidates: int

    def nearest(self, vectors: Any, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
        """(rows, candidates): other rows from the nearest on, and their exact squared distances."""
        searching, measuring = steps(progress, 3, 1)
        count = min(self.n_candidates, vectors.shape[0] - 1)
        others = self._candidates(self._sketch(vectors), count, searching)
        rows = np.repeat(np.arange(len(others)), count)
        distances = squared_distances(vectors, rows, others.ravel(), measuring).reshape(others.shape)
        distances[others == np.arange(len(others))[:, None]] = np.inf  # where too few were compared
        order = np.lexsort((others, distances))
        return np.take_along_axis(others, order, 1), np.take_along_axis(distances, order, 1)

    def _sketch(self, vectors: Any) -> np.ndarray:
        n_rows, width = vectors.shape
        if width > self.sketch_width or sp.issparse(vectors):
            rng = make_rng(7)
            signs, places = rng.choice(np.array([-1, 1], np.float32), width), rng.permutation(width) % self.sketch_width
            projection = sp.csr_array((signs, places, np.arange(width + 1)), shape=(width, self.sketch_width))
            parts = (vectors[part] @ projection for part in blocks(n_rows, self.sketch_width, CELLS_AT_ONCE))
            vectors = np.vstack([part.toarray() if sp.issparse(part) else part for part in parts])
        sketch = (vectors - vectors.mean(axis=0)).astype(np.float32, copy=False)
        sketch *= np.sqrt(LONGEST / (np.einsum("ij,ij->i", sketch, sketch, dtype=float).max() or 1))
        return np.round(sketch, out=sketch)

    def _candidates(self, sketch: np.ndarray, count: int, progress: Progress) -> np.ndarray:
        n_rows, squares = len(sketch), np.einsum("ij,ij->i", sketch, sketch)
        best = np.full((n_rows, count), np.inf, dtype=np.float32)
        found = np.repeat(np.arange(n_rows)[:, None], count, axis=1)
        cells = self._cells(sketch)
        for place, (members, askers) in enumerate(cells):
            inside = -2 * sketch[members].T
            for part in blocks(len(askers), len(members) + count, CELLS_AT_ONCE):
                progress((place + part.start / len(askers)) / len(cells))
                rows = askers[part]
                distances = sketch[rows] @ inside + squares[members]
                distances[rows[:, None] == members] = np.inf
                distances = np.hstack([best[rows], distances])
                chosen = np.argpartition(distances, count - 1)[:, :count]
                earlier = np.take_along_axis(found[rows], chosen.clip(max=count - 1), 1)
                found[rows] = np.where(chosen < count, earlier, members[(chosen - count).clip(0)])
                best[rows] = np.take_along_axis(distances, chosen, 1)
        return found

    def _cells(self, sketch: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each centre: the rows to which it is the nearest, and those to which it is near."""
        n_rows, n_centres = len(sketch), int(np.sqrt(len(sketch)))
        if n_rows <= self.n_compared:
            return [(np.arange(n_rows), np.arange(n_rows))]
        centres = sketch[make_rng(8).permutation(n_rows)[:n_centres]]
        squares, n_near = np.einsum("ij,ij->i", centres, centres), max(self.n_compared // n_centres, 3)
        near = np.empty((n_rows, n_near), dtype=np.intp)
        for part in blocks(n_rows, n_centres):
            # With the centre's number as the last digit, no two are equal, and each processor makes the same choice.
            keys = (squares - 2 * sketch[part] @ centres.T).astype(np.int64) * n_centres + np.arange(n_centres)
            near[part] = np.sort(np.partition(keys, n_near - 1)[:, :n_near]) % n_centres
        cells = zip(_rows_by_cell(near[:, :1], n_centres), _rows_by_cell(near, n_centres), strict=True)
        return [(members, askers) for members, askers in cells if len(members)]


def _rows_by_cell(cells: np.ndarray, n_cells: int) -> list[np.ndarray]:
    rows = np.argsort(cells.ravel(), kind="stable") // cells.shape[1]
    return np.split(rows, np.cumsum(np.bincount(cells.ravel(), minlength=n_cells))[:-1])


def squared_distances(vectors: Any, first: np.ndarray, second: np.ndarray, progress: Progress) -> np.ndarray:
    """Of these pairs of rows."""
    distances = np.empty(len(first))
    for part in blocks(len(first), vectors.size // vectors.shape[0] + 1, CELLS_AT_ONCE // 10):
        progress(part.start / len(first))
        gaps = vectors[first[part]] - vectors[second[part]]
        distances[part] = (gaps * gaps).sum(axis=1)
    return distances
