"""The copies among a table's rows, by its texts and pictures, or else by its features."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp
from Orange.data import Table, Variable

from ..core.features.copies import FEATURES, PICTURES, TEXTS, Copies, group_numbers, joint_codes
from ..core.features.repeats import are_repeats_chance, row_hashes, standardised
from ..core.features.vectors import trigram_vectors
from ..progress import Progress, steps
from .cells import BLANKS, texts_of
from .matching import columns_of
from .pictures import Pixels

MOST_ITEMS, MOST_CHARACTERS, MOST_CELLS = 200_000, 30_000_000, 30_000_000
# A text that more rows share, or that most rows share with another, is a stock phrase or a question with many answers.
MOST_WITH_ONE_TEXT, MOST_REPEATED = 5, 0.5
MOST_DIFFERING = 2
NOTHING = -1


class Matches(NamedTuple):
    """What one column, or all features, say of each row."""

    item: np.ndarray  # equal for equal ones; NOTHING for a blank
    group: np.ndarray  # and for near-copies
    is_outlier: np.ndarray
    is_past_the_limit: bool = False

    @classmethod
    def exact(cls, item: np.ndarray, *, is_past_the_limit: bool = False) -> Matches:
        return cls(item, item, np.zeros(len(item), dtype=bool), is_past_the_limit)

    @classmethod
    def near(cls, item: np.ndarray, group: np.ndarray, is_outlier: np.ndarray) -> Matches:
        """Items beyond the ``group``'s have no vector."""
        group = np.r_[group, np.arange(len(group), item.max() + 1), NOTHING]
        return cls(item, group[item], np.isin(item, np.flatnonzero(is_outlier)))


@dataclass(frozen=True)
class CopySearch:
    tables: Sequence[Table]  # whose rows are searched as one list. The first has the features.
    texts: Sequence[Variable]
    pixels: Pixels | None
    picture_vectors: np.ndarray | None
    has_embedding: bool

    def copies(self, progress: Progress) -> tuple[Copies, bool]:
        """And whether the table was too large for near-copies. Rows must be copies in each of the columns."""
        *by_text, by_picture = steps(progress, *[1] * len(self.texts), 1 if self.pixels or not self.texts else 0)
        columns = [self._by_text(column, part) for column, part in zip(self.texts, by_text, strict=True)]
        if self.pixels is not None and (len(self.pixels.thumbnails) or not self.has_embedding):
            columns.insert(0, self._by_picture(by_picture))
        has_items, columns = bool(columns), columns or [self._by_features(by_picture)]
        is_blank = np.all([column.item == NOTHING for column in columns], axis=0)
        alone = is_blank * np.arange(1, len(is_blank) + 1)
        item = joint_codes(alone, *(one.item for one in columns))
        cluster = joint_codes(alone, *(one.group for one in columns))
        if has_items and len(np.unique(item[~is_blank])) * MOST_WITH_ONE_TEXT < np.sum(~is_blank):
            item = cluster = np.arange(len(cluster))  # so few different texts are categories
        group = cluster
        if has_items and not self.has_embedding and (x := self._features()).shape[1]:
            features = row_hashes(x) * np.isin(cluster, cluster[_is_common(item) | _differs_widely(x, cluster)])
            item, group = joint_codes(item, features), joint_codes(cluster, features)
        is_past_the_limit = any(column.is_past_the_limit for column in columns)
        return Copies(group_numbers(group), item, cluster, columns[0].is_outlier), is_past_the_limit

    def _by_text(self, column: Variable, progress: Progress) -> Matches:
        by_row = []
        for data in self.tables:
            texts, index = texts_of(data, data.domain[column.name])
            plain = [" ".join(unicodedata.normalize("NFKC", text).casefold().split()) for text in texts]
            by_row.append(np.array([None if text in BLANKS else text for text in plain], dtype=object)[index])
        item, distinct = pd.factorize(np.concatenate(by_row), sort=True)
        if len(distinct) > MOST_ITEMS or sum(map(len, distinct)) > MOST_CHARACTERS:
            return Matches.exact(item, is_past_the_limit=True)
        if not len(distinct):
            return Matches.exact(item)
        return Matches.near(item, *TEXTS.groups(trigram_vectors(distinct.tolist()), progress))

    def _by_picture(self, progress: Progress) -> Matches:
        """A picture that was not read is known by its address."""
        assert self.pixels is not None
        pixels, n_read = self.pixels, len(self.pixels.thumbnails)
        item = np.select([pixels.picture >= 0, pixels.source >= 0], [pixels.picture, n_read + pixels.source], NOTHING)
        if self.picture_vectors is None or n_read > MOST_ITEMS:
            return Matches.exact(item, is_past_the_limit=n_read > MOST_ITEMS)
        return Matches.near(item, *PICTURES.groups(self.picture_vectors, progress))

    def _by_features(self, progress: Progress) -> Matches:
        x = self._features()
        hashes = row_hashes(x)
        _, first, item = np.unique(hashes, return_index=True, return_inverse=True)
        has_few_patterns = len(first) < len(item) and are_repeats_chance(x, hashes)
        if has_few_patterns or len(first) < 2:
            return Matches.exact(np.full(len(item), NOTHING))
        item[hashes == 0] = NOTHING  # all zero, as a text without any of the counted words
        if len(first) > MOST_ITEMS or x.size > MOST_CELLS:
            return Matches.exact(item, is_past_the_limit=True)
        sizes = np.array([len(getattr(var, "values", ())) for var in self.tables[0].domain.attributes])
        return Matches.near(item, *FEATURES.groups(standardised(x, first, sizes), progress))

    def _features(self) -> Any:
        own, *others = self.tables
        if not others:
            return own.X
        features = own.domain.attributes
        parts = [own.X, *(columns_of(data, features) if features else np.empty((len(data), 0)) for data in others)]
        return (
            sp.vstack([*map(sp.csr_array, parts)], format="csr") if any(map(sp.issparse, parts)) else np.vstack(parts)
        )


def _is_common(item: np.ndarray) -> np.ndarray:
    """By row: whether its text or picture alone does not say which row it is, so that its features must agree too."""
    counts = np.bincount(item)[item]
    return counts > (1 if np.mean(counts > 1) > MOST_REPEATED else MOST_WITH_ONE_TEXT)


def _differs_widely(x: Any, cluster: np.ndarray) -> np.ndarray:
    """By row: whether most features differ from those of the first row in its cluster. A source and a date may."""
    first = np.unique(cluster, return_index=True)[1][cluster]
    rows, differs = np.flatnonzero(first != np.arange(len(cluster))), np.zeros(len(cluster), dtype=bool)
    differs[rows] = (abs(x[rows] - x[first[rows]]) > 0).sum(axis=1) > max(MOST_DIFFERING, x.shape[1] / 2)
    return differs
