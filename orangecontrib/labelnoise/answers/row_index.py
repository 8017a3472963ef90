"""The table at hand, with the hashes and keys by which its rows are recognised."""

from __future__ import annotations

import base64
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from Orange.data import Table

from ..tables.answers.row_keys import content_columns, content_hashes, digest, guess_id, is_id, row_keys
from ..tables.cells import text_in, texts_of
from .fingerprint import (
    ANY_TWIN,
    Fingerprint,
    Mark,
    Part,
    Question,
    checksum,
    collision,
    joined,
    salted_hashes,
    twin_rate,
)

MOST_FEATURE_PARTS, MOST_OTHER_PARTS, FEWEST_ANCHORS, SAMPLED_CELLS = 16, 8, 32, 200
FEWEST_CHANGES = 20  # from row to row, in a part that counts as shuffled
# Values tell the rows apart if a row of another table would equal one of this table's less often than this.
RARELY_EQUAL = 1e-6


class RowIndex:
    """``labels`` are indices of the ``classes``, or NaN. They tell a renamed question from another one.

    ``id_column`` is None to guess one, and "" for none. ``is_labeled`` marks a pool's positives, whose IDs may repeat
    those of the unlabeled rows. ``old_target`` is what formats 2 and 3 stored of the question.
    """

    def __init__(
        self,
        data: Table,
        question: Question,
        classes: Sequence[str],
        labels: np.ndarray,
        id_column: str | None,
        *,
        leave_out: Iterable[str | None] = (),
        source_columns: Iterable[str] = (),
        is_labeled: np.ndarray | None = None,
        old_target: str = "",
    ) -> None:
        self.data, self.labels, self.is_labeled = data, labels, is_labeled
        self.old_target = old_target or question.positive or question.columns[0]
        self._cache: dict[Any, Any] = {}
        self.matches: dict[tuple[str, str], Any] = {}  # for `matching` to remember
        id_column = guess_id(data, is_labeled) if id_column is None else id_column
        if id_column and not is_id(data, id_column, is_labeled):
            raise ValueError(
                f"'{id_column}' has blank or repeated values, so it cannot be the rows' ID. Choose another."
            )
        domain = data.domain
        unwanted = {*leave_out, *(var.name for var in domain.class_vars if var.name in question.columns)} - {id_column}
        columns = [name for name in content_columns(domain, features_only=False) if name not in unwanted]
        every = dict.fromkeys([*(var.name for var in (*domain.variables, *domain.metas)), *source_columns])
        others = tuple(name for name in every.keys() - set(columns))

        features = {var.name for var in domain.attributes}
        groups = _split([name for name in columns if name in features and name != id_column], MOST_FEATURE_PARTS)
        groups += _split([name for name in columns if name not in features and name != id_column], MOST_OTHER_PARTS)
        # Where the votes are among the columns, the label only repeats them.
        groups += [] if set(question.columns) & set(columns) else [()]
        self._classes = tuple(classes)
        self._hashes = np.array([self.hashes(group, classes) for group in groups])
        parts = tuple(map(self._part, groups, self._hashes))
        terms = joined(self._hashes)
        whole = terms.sum(axis=0)
        self._twins = np.zeros(len(data), dtype=np.int32)
        for bit, term in enumerate([*terms, np.uint64(0)]):
            self._twins |= pd.Series(whole - term).duplicated(keep=False).to_numpy(dtype=np.int32) << bit

        self._id_column, self._key_columns = id_column, (id_column,) if id_column else tuple(columns)
        self.own_keys = self.keys(self._key_columns, self._key_columns, by_id=bool(id_column)).to_numpy()
        facts = (question, id_column, columns, self._classes, parts, checksum(self.own_keys, in_order=True))
        table = Fingerprint(
            f"{digest(repr(facts)) >> 24:010x}",
            question,
            id_column,
            tuple(columns),
            tuple(sorted(others)),
            self._classes,
            len(data),
            parts,
            checksum(whole, in_order=False),
            twin_rate(pd.Series(whole).value_counts().to_numpy()),
            salt=f"{digest(f'salt {facts}'):016x}",
            ids_in_order=checksum(self.hashes([id_column], ()), in_order=True) if id_column else 0,
        )
        self.fingerprint = table = replace(table, skips_id=self._can_skip_id(table))
        self.salted, self.label_salts = self.salted_hashes(table, {name: name for name in columns})
        self.fingerprint = replace(table, anchors=tuple(self.mark(row)._replace(name="") for row in self._anchors()))

    def hashes(self, columns: Sequence[str], classes: Sequence[str]) -> np.ndarray:
        """Of a part, whatever its columns are called. The label's are as if its classes had these names."""
        if not columns:
            by_class = np.array([digest(name) >> 32 for name in classes] + [0], dtype=np.uint32)
            return by_class[np.nan_to_num(self.labels, nan=-1).astype(np.intp)]
        if (name := tuple(columns)) not in self._cache:
            hashes = content_hashes(self.data, columns, [str(place) for place in range(len(columns))])
            self._cache[name] = (hashes >> np.uint64(32)).astype(np.uint32)
        return self._cache[name]

    def keys(self, columns: Sequence[str], old_names: Sequence[str], *, by_id: bool) -> pd.Index:
        if (name := (tuple(columns), tuple(old_names), by_id)) not in self._cache:
            self._cache[name] = pd.Index(
                row_keys(self.data, columns, old_names, by_id=by_id, is_second=self.is_labeled)
            )
        return self._cache[name]

    def salted_hashes(self, table: Fingerprint, names: Mapping[str, str]) -> np.ndarray:
        """As that table made them. ``names`` are the present names of its columns."""
        values = np.zeros(len(self.data), dtype=np.uint64)
        if table.id_column:
            values = joined(self.part_hashes(table, table.hashed_parts, names)).sum(axis=0)
        if table.skips_id:
            keys = pd.Series(values).groupby(values).cumcount().to_numpy(dtype=np.uint64)
        else:
            columns = [names[name] for name in table.key_columns]
            keys = self.keys(columns, table.key_columns, by_id=bool(table.id_column)).to_numpy()
        return salted_hashes(table.salt, keys, values)

    def part_hashes(
        self, table: Fingerprint, places: Iterable[int], names: Mapping[str, str], classes: Sequence[str] = ()
    ) -> np.ndarray:
        """(parts, rows), for some parts of that table."""
        hashes = [self.hashes([names[name] for name in table.parts[place].columns], classes) for place in places]
        return np.array(hashes, dtype=np.uint32).reshape(len(hashes), len(self.data))

    def mark(self, row: int) -> Mark:
        hashes = base64.b64encode(self._hashes[:, row].astype("<u4").tobytes()).decode()
        key, twins = int(self.own_keys[row]), int(self._twins[row])
        return Mark(key, row, twins, self.label(row), self.name_of(row), hashes, int(self.salted[row]))

    def short_marks(self, rows: np.ndarray) -> list[Mark]:
        """Without hashes, for rows that are not answered yet."""
        twins = np.where(self.has_twin(rows), ANY_TWIN, 0)
        columns = (column.tolist() for column in (self.own_keys[rows], rows, twins, self.salted[rows]))
        return [Mark(key, row, twin, salted=salted) for key, row, twin, salted in zip(*columns, strict=True)]

    def has_twin(self, rows: np.ndarray) -> np.ndarray:
        """Whether another row equals it, but for the label and the ID."""
        return self.fingerprint.has_twin(self._twins[rows])

    def label(self, row: int) -> str | None:
        return None if np.isnan(self.labels[row]) else self._classes[int(self.labels[row])]

    def name_of(self, row: int) -> str:
        if not (column := self._id_column):
            return f"Row {row + 1}"
        return f"{column} {text_in(self.data, self.data.domain[column], row)}"

    def _part(self, columns: tuple[str, ...], hashes: np.ndarray) -> Part:
        codes, n_rows = pd.factorize(hashes)[0], len(hashes)
        counts = np.bincount(codes)
        is_numbering = len(columns) == 1 and 2 * len(counts) > n_rows and self._is_numbering(columns[0])
        # Any row of another table may well have the same number as one here.
        chance = counts @ counts / n_rows**2 if is_numbering else collision(counts)
        checksums = checksum(hashes, in_order=True), checksum(hashes, in_order=False), checksum(codes, in_order=True)
        is_shuffled = bool(np.count_nonzero(np.diff(codes)) >= FEWEST_CHANGES)
        return Part(columns, *checksums, float(f"{chance:.3g}"), is_numbering, is_shuffled)

    def _can_skip_id(self, table: Fingerprint) -> bool:
        parts = [table.parts[place] for place in table.hashed_parts]
        chance = table.size * np.prod([part.collision for part in parts if not part.is_numbering])
        if not table.id_column or chance > RARELY_EQUAL or not self._is_numbering(table.id_column):
            return False
        return bool(pd.Series(joined(self._hashes[table.hashed_parts]).sum(axis=0)).is_unique)

    def _is_numbering(self, name: str) -> bool:
        column, sample = self.data.domain[name], self.data[:SAMPLED_CELLS]
        if column.is_continuous:
            cells = np.asarray(sample.get_column(column), dtype=float)
            with np.errstate(invalid="ignore"):
                return not (cells % 1 > 0).any() or bool((np.diff(cells) > 0).all())
        texts = texts_of(sample, column)[0]
        return 2 * len({re.sub(r"\d", "", text) for text in texts}) <= len(texts)

    def _anchors(self) -> list[int]:
        codes = pd.factorize(self.labels, use_na_sentinel=False)[0]
        by_class = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
        each = max(2, FEWEST_ANCHORS // len(by_class))
        return sorted({int(row) for rows in by_class for row in rows[np.linspace(0, len(rows) - 1, each).astype(int)]})


def _split(names: list[str], most: int) -> list[tuple[str, ...]]:
    count = min(most, len(names))
    return [tuple(names[len(names) * part // count : len(names) * (part + 1) // count]) for part in range(count)]
