"""The table at hand, with the hashes and keys by which its rows are recognised."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from Orange.data import Table, Variable

from ..tables.answers.row_keys import content_columns, content_hashes, digest, guess_id, is_id, row_keys, word_counts
from ..tables.cells import cell_text, texts_of
from .fingerprint import (
    KEY,
    NO_LABEL,
    Fingerprint,
    Part,
    Question,
    checksum,
    collision,
    duplicate_rate,
    joined,
    salted_hashes,
)

MOST_FEATURE_PARTS, MOST_OTHER_PARTS, FEWEST_ANCHORS, SAMPLED_CELLS = 16, 8, 32, 200
FEWEST_CHANGES = 20  # from row to row, in a part that counts as shuffled
# Values tell the rows apart if a row of another table would equal one of this table's less often than this.
RARELY_EQUAL = 1e-6


class RowIndex:
    """Nothing is hashed until the answers leave this table, in a file, on a sheet or for another table.

    ``labels`` are indices of the ``classes``, or NaN. They tell a renamed question from another one. ``id_column`` is
    None to guess one, and "" for none. ``is_labeled`` marks a pool's positives, whose IDs may repeat those of the
    unlabeled rows.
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
    ) -> None:
        if id_column and not is_id(data, id_column, is_labeled):
            raise ValueError(
                f"'{id_column}' has blank or repeated values, so it cannot be the rows' ID. Choose another."
            )
        self.data, self.question, self.classes, self.is_labeled = data, question, tuple(classes), is_labeled
        self.labels = np.nan_to_num(labels, nan=NO_LABEL).astype(np.int16)
        self.matches: dict[Fingerprint, Any] = {}  # for `matching` to remember
        self._chosen_id, self._leave_out, self._source_columns = id_column, {*leave_out}, [*source_columns]
        self._cache: dict[Any, Any] = {}

    @cached_property
    def id_column(self) -> str:
        return guess_id(self.data, self.is_labeled) if self._chosen_id is None else self._chosen_id

    @cached_property
    def name_of(self) -> Callable[[int], str]:
        """Of a row. It holds only the IDs, so it can outlast the table."""
        column = self.data.domain[self.id_column] if self.id_column else None
        return partial(_name, column, None if column is None else self.data.get_column(column).copy())

    @cached_property
    def fingerprint(self) -> Fingerprint:
        columns, others = self._columns()
        groups = self._grouped(columns)
        cells = np.array([self.hashes(group, self.classes) for group in groups])
        parts, whole = tuple(map(self._part, groups, cells)), joined(cells)
        key_columns = [self.id_column] if self.id_column else columns
        plain = self.plain_keys(key_columns, key_columns, by_id=bool(self.id_column)).to_numpy()
        facts = (tuple(self.question), self.id_column, columns, self.classes, [*map(tuple, parts)], checksum(plain))
        table = Fingerprint(
            f"{digest(repr(facts)) >> 24:010x}",
            self.question,
            self.id_column,
            columns,
            others,
            self.classes,
            len(self.data),
            parts,
            salt=f"{digest(f'salt {facts}'):016x}",
            duplicate_rate=duplicate_rate(np.bincount(pd.factorize(whole)[0])),
            in_any_order=checksum(whole, in_order=False),
            ids_in_order=checksum(self.hashes([self.id_column])) if self.id_column else 0,
        ).with_salted_checksums()
        table = replace(table, skips_id=self._can_skip_id(table, cells))
        keys = np.zeros(len(self.data), KEY)
        keys["position"], keys["plain"], keys["label"] = np.arange(len(keys)), plain, self.labels
        keys["salted"], label_salts = self.salted_hashes(table, {name: name for name in columns})
        keys["is_duplicate"] = pd.Series(joined(cells[[*map(bool, groups)]])).duplicated(keep=False)
        keys["is_anchor"][self._anchors()] = True
        return replace(table, keys=keys, cells=cells, label_salts=label_salts, names=self.name_of)

    def hashes(self, columns: Sequence[str], classes: Sequence[str] = ()) -> np.ndarray:
        """Of a part, whatever its columns are called. The label's are as if its classes had these names."""
        if not columns:
            return np.array([digest(name) >> 32 for name in classes] + [0], dtype=np.uint32)[self.labels]
        if (name := tuple(columns)) not in self._cache:
            hashes = content_hashes(self.data, columns, [str(place) for place in range(len(columns))])
            self._cache[name] = (hashes >> np.uint64(32)).astype(np.uint32)
        return self._cache[name]

    def plain_keys(self, columns: Sequence[str], old_names: Sequence[str], *, by_id: bool) -> pd.Index:
        if (name := (tuple(columns), tuple(old_names), by_id)) not in self._cache:
            keys = row_keys(self.data, columns, old_names, by_id=by_id, is_second=self.is_labeled)
            self._cache[name] = pd.Index(keys)
        return self._cache[name]

    def salted_hashes(self, table: Fingerprint, names: Mapping[str, str]) -> np.ndarray:
        """As that table made them. ``names`` are the present names of its columns."""
        values = joined(self.part_hashes(table, table.hashed_parts if table.id_column else [], names))
        if table.skips_id:
            keys = pd.Series(values).groupby(values, sort=False).cumcount().to_numpy(dtype=np.uint64)
        else:
            columns = [names[name] for name in table.key_columns]
            keys = self.plain_keys(columns, table.key_columns, by_id=bool(table.id_column)).to_numpy()
        return salted_hashes(table.salt, keys, values)

    def part_hashes(
        self, table: Fingerprint, places: Iterable[int], names: Mapping[str, str], classes: Sequence[str] = ()
    ) -> np.ndarray:
        """(parts, rows), for some parts of that table."""
        hashes = [self.hashes([names[name] for name in table.parts[place].columns], classes) for place in places]
        return np.array(hashes, dtype=np.uint32).reshape(len(hashes), len(self.data))

    def _columns(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """Those that the rows are known by, and the others. Counts of words are neither: they change with any text."""
        domain, words = self.data.domain, word_counts(self.data.domain)
        targets = {var.name for var in domain.class_vars} & {*self.question.columns}
        unwanted = (self._leave_out | targets | words) - {self.id_column}
        columns = tuple(name for name in content_columns(domain, features_only=False) if name not in unwanted)
        every = {*(var.name for var in (*domain.variables, *domain.metas)), *self._source_columns}
        return columns, tuple(sorted(every - {*columns} - words))

    def _grouped(self, columns: Sequence[str]) -> list[tuple[str, ...]]:
        features = {var.name for var in self.data.domain.attributes}
        names = [name for name in columns if name != self.id_column]
        groups = _split([name for name in names if name in features], MOST_FEATURE_PARTS)
        groups += _split([name for name in names if name not in features], MOST_OTHER_PARTS)
        # Where the votes are among the columns, the label only repeats them.
        return groups if groups and set(self.question.columns) & set(columns) else [*groups, ()]

    def _part(self, columns: tuple[str, ...], hashes: np.ndarray) -> Part:
        codes, n_rows = pd.factorize(hashes)[0], len(hashes)
        counts = np.bincount(codes)
        is_numbering = len(columns) == 1 and 2 * len(counts) > n_rows and self._is_numbering(columns[0])
        # Any row of another table may well have the same number as one here.
        chance = counts @ counts / n_rows**2 if is_numbering else collision(counts)
        is_shuffled = bool(np.count_nonzero(np.diff(codes)) >= FEWEST_CHANGES)
        return Part(columns, checksum(hashes), checksum(codes), float(f"{chance:.3g}"), is_numbering, is_shuffled)

    def _can_skip_id(self, table: Fingerprint, cells: np.ndarray) -> bool:
        parts = [table.parts[place] for place in table.hashed_parts]
        chance = table.size * np.prod([part.collision for part in parts if not part.is_numbering])
        if not table.id_column or chance > RARELY_EQUAL or not self._is_numbering(table.id_column):
            return False
        return bool(pd.Series(joined(cells[table.hashed_parts])).is_unique)

    def _is_numbering(self, name: str) -> bool:
        column, sample = self.data.domain[name], self.data[:SAMPLED_CELLS]
        if column.is_continuous:
            cells = np.asarray(sample.get_column(column), dtype=float)
            with np.errstate(invalid="ignore"):
                return not (cells % 1 > 0).any() or bool((np.diff(cells) > 0).all())
        texts = texts_of(sample, column)[0]
        return 2 * len({re.sub(r"\d", "", text) for text in texts}) <= len(texts)

    def _anchors(self) -> np.ndarray:
        codes = pd.factorize(self.labels)[0]
        by_class = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
        each = max(2, FEWEST_ANCHORS // len(by_class))
        return np.concatenate([rows[np.linspace(0, len(rows) - 1, each).astype(int)] for rows in by_class])


def _name(id_column: Variable | None, ids: Any, row: int) -> str:
    return f"Row {row + 1}" if id_column is None else f"{id_column.name} {cell_text(id_column, ids[row])}"


def _split(names: list[str], most: int) -> list[tuple[str, ...]]:
    count = min(most, len(names))
    return [tuple(names[len(names) * part // count : len(names) * (part + 1) // count]) for part in range(count)]
