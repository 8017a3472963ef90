"""Keys by which a row is recognised again after sorting, filtering or a trip through a file.

Workflows store salted hashes of these keys, and older ones the keys themselves, so the way they are computed
must never change.
"""

from __future__ import annotations

import hashlib
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from Orange.data import Domain, Table, Variable

from ...core.randomness import mix
from ...core.rounding import number_bits
from ..cells import PLAIN_NUMBER, texts_of
from .answer_column import ANSWERS_FOR

ID_NAME = re.compile(
    r"(^|[\W_])(id|key|uid|uuid|name|code|file|filename|path)($|[\W_])|[a-z](Id|ID)$|^(Id|ID|Key|Name)", re.ASCII
)
# Our own outputs' columns, which change from one round of checking to the next
ROW_KEY = "Row key"
PASSING = re.compile(
    r"(Suspicion|P\(wrong\)|P\(positive\)|Suggested label|Copy group|Selected|Row key|Answer|How picked|Fold)"
    r"( \(\d+\))?"
)
SEARCHED_ROWS, MOST_SEARCHED_COLUMNS = 1000, 1000
CELLS_AT_ONCE = 2**14  # which stay in the processor's cache
# In Variable.attributes, where Orange3-Text has computed a feature from the texts
MADE_FROM_TEXTS = frozenset({"bow-feature", "embedding-feature"})


def id_candidates(data: Table) -> list[str]:
    """The columns that may be IDs, those that are named like one first. Whether all are distinct shows later."""
    columns = [
        var
        for var in data.domain.metas
        if not PASSING.fullmatch(var.name) and (not var.is_discrete or len(var.values) >= len(data))
    ]
    first = data.X[:SEARCHED_ROWS, :MOST_SEARCHED_COLUMNS]
    first = np.sort(first.toarray() if sp.issparse(first) else first, axis=0)
    with np.errstate(invalid="ignore"):
        is_distinct = (np.diff(first, axis=0) > 0).all(axis=0) & (first == np.round(first)).all(axis=0)
    columns += [
        var
        for var, distinct in zip(data.domain.attributes, is_distinct, strict=False)
        if (distinct or (not var.is_discrete and _is_named_id(var.name))) and MADE_FROM_TEXTS.isdisjoint(var.attributes)
    ]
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


def word_counts(domain: Domain) -> set[str]:
    """The features of a bag of words or of an embedding, as long as the table has texts to stand in for them."""
    if not any(var.is_string for var in domain.metas):
        return set()
    return {var.name for var in domain.attributes if not MADE_FROM_TEXTS.isdisjoint(var.attributes)}


def model_outputs(domain: Domain, classes: Sequence[str]) -> set[str]:
    """The metas that Predictions and Test and Score add, which change whenever the model does."""
    endings = [f" ({name})" for name in (*classes, "error")]
    found = {var.name for var in domain.metas if var.is_discrete and set(var.values) == set(classes)}
    return found | {var.name for var in domain.metas if var.is_continuous and var.name.endswith(tuple(endings))}


def content_hashes(data: Table, names: Sequence[str], salts: Sequence[str]) -> np.ndarray:
    """Equal for rows that are equal in these columns. The ``salts`` tell the columns apart."""
    places = np.array([data.domain.index(name) for name in names], dtype=np.intp)
    by_column = np.array([*map(digest, salts)], dtype=np.uint64)
    is_number = np.array([data.domain[name].is_continuous for name in names], dtype=bool)
    in_x = is_number & (places >= 0) & (places < data.X.shape[1])
    hashes, columns, of_x = np.zeros(len(data), dtype=np.uint64), places[in_x], by_column[in_x]
    if len(columns) and sp.issparse(data.X):
        cells = sp.coo_array(data.X[:, columns])
        np.add.at(hashes, cells.row, _term(number_bits(cells.data.astype(float)), of_x[cells.col]))
    elif len(columns):
        for start in range(0, len(data), step := CELLS_AT_ONCE // len(columns) + 1):
            block = np.asarray(data.X[start : start + step, columns], dtype=float)
            hashes[start : start + step] = _term(number_bits(block), of_x).sum(axis=1)
    for place, salt in zip(places[~in_x].tolist(), by_column[~in_x], strict=True):
        hashes += _term(_cell_bits(data, data.domain[place]), salt)
    return hashes


def row_keys(
    data: Table, names: Sequence[str], salts: Sequence[str], *, by_id: bool, is_second: np.ndarray | None = None
) -> np.ndarray:
    """The ``salts`` are the names that the columns had when the keys were first made.

    Equal rows are told apart by their order, with the ``is_second`` ones last. An ID that two rows share recognises
    neither.
    """
    keys = content_hashes(data, names, salts)
    order = np.arange(len(keys)) if is_second is None else np.argsort(is_second, kind="stable")
    turn = np.empty(len(keys), dtype=np.uint64)
    turn[order] = pd.Series(order).groupby(keys[order], sort=False).cumcount()
    if by_id:
        is_first = np.ones(len(keys), dtype=bool) if is_second is None else ~is_second
        turn += np.isin(keys, keys[is_first & (turn > 0)])
    return mix(keys + turn * np.uint64(0x9E3779B97F4A7C15))


def _cell_bits(data: Table, column: Variable) -> np.ndarray:
    """A number has the same bits whether it is read as numeric, as a category or as text."""
    if column.is_continuous:
        return number_bits(np.asarray(data.get_column(column), dtype=float))
    texts, index = texts_of(data, column)
    texts = [text.strip() for text in texts]
    is_number = np.array([not text or (len(text) < 16 and bool(PLAIN_NUMBER.fullmatch(text))) for text in texts])
    numbers = np.array([float(text or "nan") if plain else 0 for text, plain in zip(texts, is_number, strict=True)])
    return np.where(is_number, number_bits(numbers), np.array([digest(text) for text in texts], dtype=np.uint64))[index]


def _term(bits: np.ndarray, salt: Any) -> np.ndarray:
    """Zeros add nothing, so that sparse and dense tables agree."""
    return mix(mix(bits) ^ salt) * (bits != 0)


def digest(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest(), "little")
