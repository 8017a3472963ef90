"""Keys by which a row is recognised again after sorting, filtering or a trip through a file.

Workflows store these keys, so the way they are computed must never change.
"""

from __future__ import annotations

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from Orange.data import Domain, Table, Variable

from .answer_column import ANSWERS_FOR
from .cells import PLAIN_NUMBER, texts_of

ID_NAME = re.compile(
    r"(^|[\W_])(id|key|uid|uuid|name|code|file|filename|path)($|[\W_])|[a-z](Id|ID)$|^(Id|ID|Key|Name)", re.ASCII
)
# Our own outputs' columns, which change from one round of checking to the next
ROW_KEY = "Row key"
PASSING = re.compile(
    r"(Suspicion|P\(wrong\)|P\(positive\)|Suggested label|Selected|Row key|Answer|How picked|Fold)( \(\d+\))?"
)


def id_candidates(data: Table) -> list[str]:
    """The metas that may be IDs, those that are named like one first. Whether they are distinct shows later."""
    columns = [
        var
        for var in data.domain.metas
        if not PASSING.fullmatch(var.name) and (not var.is_discrete or len(var.values) >= len(data))
    ]
    columns += [var for var in data.domain.attributes[:1000] if not var.is_discrete and _is_named_id(var.name)]
    return [var.name for var in sorted(columns, key=lambda var: not _is_named_id(var.name))]


def _is_named_id(name: str) -> bool:
    return bool(ID_NAME.search(name) or ID_NAME.search(name.lower()))


def guess_id(data: Table, is_second: np.ndarray | None = None) -> str:
    """A column that is named like an ID and tells the rows apart; "" if there is none."""
    return next((name for name in id_candidates(data) if _is_named_id(name) and is_id(data, name, is_second)), "")


def is_id(data: Table, name: str, is_second: np.ndarray | None = None) -> bool:
    cells = pd.Series(data.get_column(name)[slice(None) if is_second is None else ~is_second])
    return bool(cells.is_unique and cells.notna().all() and (cells != "").all())


def content_columns(domain: Domain, *, features_only: bool) -> list[str]:
    others = () if features_only else domain.class_vars + domain.metas
    return [
        var.name
        for var in domain.attributes + others
        if not PASSING.fullmatch(var.name) and ANSWERS_FOR not in var.attributes
    ]


def row_keys(
    data: Table, names: Sequence[str], *, by_id: bool, is_second: np.ndarray | None = None
) -> np.ndarray | None:
    """None if a column is missing. Equal rows are told apart by their order, with the ``is_second`` ones last.

    An ID that two rows share recognises neither.
    """
    if not all(name in data.domain for name in names):
        return None
    columns, keys = [data.domain[name] for name in names], np.zeros(len(data), dtype=np.uint64)
    if sp.issparse(data.X):
        stored = [var for var in columns if var.is_continuous and 0 <= data.domain.index(var) < data.X.shape[1]]
        cells = sp.coo_array(data.X[:, [data.domain.index(var) for var in stored]])
        salts = np.array([_digest(var.name) for var in stored], dtype=np.uint64)
        np.add.at(keys, cells.row, _term(_number_bits(cells.data.astype(float)), salts[cells.col]))
        columns = list(set(columns) - set(stored))
    for column in columns:
        keys += _term(_cell_bits(data, column), np.uint64(_digest(column.name)))
    order = np.arange(len(keys)) if is_second is None else np.argsort(is_second, kind="stable")
    turn = np.empty(len(keys), dtype=np.uint64)
    turn[order] = pd.Series(order).groupby(keys[order]).cumcount()
    if by_id:
        is_first = np.ones(len(keys), dtype=bool) if is_second is None else ~is_second
        turn += np.isin(keys, keys[is_first & (turn > 0)])
    return _mix(keys + turn * np.uint64(0x9E3779B97F4A7C15))


def _cell_bits(data: Table, column: Variable) -> np.ndarray:
    """A number has the same bits whether it is read as numeric, as a category or as text."""
    if column.is_continuous:
        return _number_bits(np.asarray(data.get_column(column), dtype=float))
    texts, index = texts_of(data, column)
    texts = [text.strip() for text in texts]
    is_number = np.array([not text or (len(text) < 16 and bool(PLAIN_NUMBER.fullmatch(text))) for text in texts])
    numbers = np.array([float(text or "nan") if plain else 0 for text, plain in zip(texts, is_number, strict=True)])
    return np.where(is_number, _number_bits(numbers), np.array([_digest(text) for text in texts], dtype=np.uint64))[
        index
    ]


def _number_bits(numbers: np.ndarray) -> np.ndarray:
    """Fractions keep seven digits, which survive a spreadsheet."""
    with np.errstate(over="ignore", invalid="ignore"):
        rounded = np.where(numbers == np.round(numbers), numbers, numbers.astype(np.float32)) + 0.0
    return np.where(np.isnan(numbers), np.uint64(1), rounded.view(np.uint64))


def _term(bits: np.ndarray, salt: Any) -> np.ndarray:
    """Zeros add nothing, so that sparse and dense tables agree."""
    return _mix(_mix(bits) ^ salt) * (bits != 0)


def _mix(bits: np.ndarray) -> np.ndarray:
    """The finaliser of SplitMix64."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


def _digest(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest(), "little")


@dataclass(frozen=True)
class RowIndex:
    """Finds a table's rows by their keys. A *scheme* is a plain dict that says which columns a key was made from."""

    data: Table
    scheme: dict[str, Any]  # for new keys
    by_content: dict[str, Any]
    is_second: np.ndarray | None = None
    _known: dict[str, pd.Index | None] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        data: Table,
        target: str,
        id_column: str | None,
        is_second: np.ndarray | None = None,
        leave_out: Sequence[str | None] = (),
    ) -> RowIndex:
        """``id_column`` is None to guess one, and "" for none. With ``is_second``, only features count as content."""
        name = guess_id(data, is_second) if id_column is None else id_column
        if name and not is_id(data, name, is_second):
            raise ValueError(f"'{name}' has blank or repeated values, so it cannot be the rows' ID. Choose another.")
        columns = [
            name for name in content_columns(data.domain, features_only=is_second is not None) if name not in leave_out
        ]
        by_content = {"target": target, "id": False, "columns": columns}
        index = cls(
            data, {"target": target, "id": True, "columns": [name]} if name else by_content, by_content, is_second
        )
        index.rows(index.scheme, [0])
        return index

    def keys(self, rows: Any) -> list[int]:
        keys = self._keys(self.scheme)
        assert keys is not None
        return keys[rows].tolist()

    def all_keys(self, scheme: dict[str, Any]) -> np.ndarray | None:
        """None if the table lacks what the scheme needs."""
        return None if (keys := self._keys(scheme)) is None else keys.to_numpy()

    def rows(self, scheme: dict[str, Any], keys: Sequence[int]) -> np.ndarray:
        """-1 where the row is absent."""
        known = self._keys(scheme)
        return np.full(len(keys), -1) if known is None else known.get_indexer(np.array(keys, dtype=np.uint64))

    def _keys(self, scheme: dict[str, Any]) -> pd.Index | None:
        name = repr(sorted(scheme.items()))
        if name not in self._known:
            is_ours = scheme["target"] == self.scheme["target"]
            keys = (
                row_keys(self.data, scheme["columns"], by_id=scheme["id"], is_second=self.is_second)
                if is_ours
                else None
            )
            self._known[name] = None if keys is None else pd.Index(keys)
        return self._known[name]
