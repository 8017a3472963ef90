"""Items that are the same but for small changes, and items that resemble nothing. Labels play no part."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components

from ...progress import Progress
from ..tolerances import TINY
from .neighbours import Search

NO_COPY = -1
# The distances to the fifth and the tenth neighbour show how dense the items lie, and in how many dimensions.
FIFTH, TENTH = 4, 9
# In a clump of more than five copies the fifth neighbour is a copy too. So its distance counts as at least this part of
# the usual one.
DENSEST = 0.25
TUKEYS_FENCE = 1.5


@dataclass(frozen=True)
class NearCopyRule:
    """Two items are near-copies if their squared distance is small beside those to their fifth neighbours."""

    search: Search
    false_share: float  # of the near-copies found, if items were otherwise scattered at random
    highest_ratio: float
    farthest: float = np.inf  # that two vectors can be, squared

    def groups(self, vectors: Any, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
        """A number that near-copies share, and whether each item is an outlier."""
        n_items = vectors.shape[0]
        if n_items <= self.search.n_candidates:
            return np.arange(n_items), np.zeros(n_items, dtype=bool)
        others, distances = self.search.nearest(vectors, progress)
        distances = distances.clip(TINY, min(self.farthest * (1 - 1e-3), 1 / TINY))
        fifth = distances[:, FIFTH].clip(DENSEST * np.median(distances[:, FIFTH]))
        ratios = distances / np.sqrt(fifth[:, None] * fifth[others])
        is_copy = ratios <= self._cut(ratios.min(axis=1), distances)
        group = components(np.nonzero(is_copy)[0], others[is_copy], n_items)

        remoteness = np.log(distances) - np.log1p(-distances / self.farthest)
        low, high = np.quantile(remoteness[:, FIFTH], [0.25, 0.75])
        nearest = np.where(group[others] == group[:, None], np.inf, remoteness).min(axis=1)
        fence = high + max(TUKEYS_FENCE * (high - low), np.log(2))
        return group, (fence < nearest) & (nearest < np.inf)

    def _cut(self, ratios: np.ndarray, distances: np.ndarray) -> float:
        """Benjamini and Hochberg's. In d dimensions, chance gives a ratio below r with probability 4 r^(d/2)."""
        two_by_dimensions = np.median(np.log(distances[:, TENTH] / distances[:, FIFTH])) / np.log(2)
        levels = self.false_share * np.arange(1, len(ratios) + 1) / len(ratios)
        cuts = np.minimum((levels / 4) ** two_by_dimensions, self.highest_ratio)
        return float(cuts[np.sort(ratios) <= cuts].max(initial=0))


TEXTS = NearCopyRule(Search(512, 5000, 12), 0.1, 0.48, farthest=2)
PICTURES = NearCopyRule(Search(1024, 5000, 12), 0.1, 0.7)
# Features of mixed kinds lie in clumps by nature, and their copies are very close.
FEATURES = NearCopyRule(Search(64, 300, 10), 1e-5, 0.3)


@dataclass(frozen=True)
class Copies:
    """By row."""

    group: np.ndarray  # from 0, or NO_COPY
    item: np.ndarray  # equal for exact copies
    cluster: np.ndarray  # equal for the rows that are held out together: copies, and other rows with the same text
    is_outlier: np.ndarray

    def take(self, rows: np.ndarray | slice) -> Copies:
        return Copies(self.group[rows], self.item[rows], self.cluster[rows], self.is_outlier[rows])


def components(first: np.ndarray, second: np.ndarray, size: int) -> np.ndarray:
    """The connected components of these pairs."""
    graph = sp.coo_array((np.ones(len(first)), (first, second)), shape=(size, size))
    return connected_components(graph, directed=False)[1]


def joint_codes(*columns: np.ndarray) -> np.ndarray:
    """A number that rows share if they are equal in all of these, counted from the first row on."""
    codes = np.zeros(len(columns[0]), dtype=np.int64)
    for column in columns:
        codes = pd.factorize(codes * len(codes) + pd.factorize(column)[0])[0]
    return codes


def group_numbers(codes: np.ndarray) -> np.ndarray:
    """NO_COPY for a row that is alone."""
    has_copy, group = np.bincount(codes)[codes] > 1, np.full(len(codes), NO_COPY)
    group[has_copy] = pd.factorize(codes[has_copy])[0]
    return group
