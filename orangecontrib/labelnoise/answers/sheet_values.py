"""The values that a returned sheet shows, set against those of the table at hand."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from Orange.data import Table, Variable
from Orange.data.variable import MISSING_VALUES

from ..tables.answers.row_keys import PASSING, rounded
from ..tables.cells import PLAIN_NUMBER, spelling, text_in, texts_of
from .comparison import MOST_FALSE
from .fingerprint import collision, joined
from .row_index import RowIndex

COMPARED_ROWS, COMPARED_COLUMNS = 100, 20


def has_the_same_values(sheet: Table, rows: Mapping[int, int], index: RowIndex) -> bool | None:
    """In most columns that the sheet shares with the table; None if there are none. ``rows`` are by line."""
    data, pairs = index.data, [*rows.items()][:COMPARED_ROWS]
    shared = [
        var
        for var in (*sheet.domain.metas, *sheet.domain.variables)
        if var.name in data.domain and var.name != index.fingerprint.id_column and not PASSING.fullmatch(var.name)
    ]
    agreement = []
    for var in shared[:COMPARED_COLUMNS]:
        cells = [(text_in(sheet, var, line), text_in(data, data.domain[var.name], row)) for line, row in pairs]
        is_alike = [_is_alike(*pair) for pair in cells]
        if len({ours for _, ours in cells}) > 1 or (cells and not all(is_alike)) or len(cells) == 1:
            agreement.append(np.mean(is_alike) >= 0.9)
    return bool(np.mean(agreement) > 0.5) if agreement else None


def rows_by_values(sheet: Table, lines: Sequence[int], index: RowIndex) -> dict[int, int]:
    """By line, the one row that has its ID, or else all its values. Values that are often equal find no row."""
    data, id_column = index.data, index.fingerprint.id_column
    names = [name for name in index.fingerprint.columns if name in sheet.domain]
    if not (names := [id_column] if id_column in names else names[:COMPARED_COLUMNS]):
        return {}
    columns = (np.r_[_cells(data, data.domain[name]), _cells(sheet, data.domain[name])[lines]] for name in names)
    codes = np.array([pd.factorize(cells, use_na_sentinel=False)[0] for cells in columns])
    whole = joined(codes).sum(axis=0)
    alone = pd.Series(whole[: len(data)]).drop_duplicates(keep=False)
    chance = len(data) * np.prod([collision(np.bincount(column[: len(data)])) for column in codes])
    if names != [id_column] and max(chance, 1 - len(alone) / len(data)) > MOST_FALSE:
        return {}
    places = pd.Index(alone).get_indexer(whole[len(data) :])
    return {line: int(alone.index[place]) for line, place in zip(lines, places, strict=True) if place >= 0}


def _cells(table: Table, like: Variable) -> np.ndarray:
    """As the table at hand has them. A sheet may have been read as nothing but texts."""
    column = table.domain[like.name]
    if like.is_continuous and column.is_continuous and like.is_time == column.is_time:
        return rounded(np.asarray(table.get_column(column), dtype=float))
    texts, which = texts_of(table, column)
    if like.is_time:
        moments = pd.to_datetime(pd.Series(texts), errors="coerce", utc=True, format="ISO8601")
        return rounded((moments - pd.Timestamp(0, tz="UTC")).dt.total_seconds().to_numpy())[which]
    if like.is_continuous:
        return rounded(pd.to_numeric(pd.Series(texts), errors="coerce").to_numpy(dtype=float))[which]
    return np.array([*map(spelling, texts)], dtype=object)[which]


def _is_alike(first: str, second: str) -> bool:
    """Files round numbers."""
    first, second = spelling(first), spelling(second)
    if PLAIN_NUMBER.fullmatch(first) and PLAIN_NUMBER.fullmatch(second):
        return bool(np.isclose(float(first), float(second), rtol=1e-3, atol=1e-3))
    return first == second or first in MISSING_VALUES and second in MISSING_VALUES
