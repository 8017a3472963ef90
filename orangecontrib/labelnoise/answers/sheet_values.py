"""The values that a returned sheet shows, set against those of the table at hand."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd
from Orange.data import Table, Variable
from Orange.data.variable import MISSING_VALUES

from ..core.rounding import rounded
from ..tables.answers.row_keys import PASSING, word_counts
from ..tables.cells import spelling, texts_of
from .comparison import MOST_FALSE
from .fingerprint import collision, joined
from .row_index import RowIndex

COMPARED_COLUMNS, COMPARED_LETTERS = 20, 10_000
ROW_NAME = "Row"  # in the list of answers


def has_the_same_values(sheet: Table, rows: Mapping[int, int], index: RowIndex) -> bool | None:
    """In most columns that the sheet shares with the table; None if there are none. ``rows`` are by line."""
    lines, theirs, agreement = sheet[[*rows]], index.data[[*rows.values()]], []
    for name in [name for name in _shared(sheet, index) if name != index.id_column][: COMPARED_COLUMNS * bool(rows)]:
        shown, actual = _cells(lines, theirs, name)
        is_number = actual.dtype == float  # which files round
        is_alike = np.isclose(shown, actual, rtol=1e-3, atol=1e-3, equal_nan=True) if is_number else shown == actual
        if len(pd.unique(actual)) > 1 or not is_alike.all() or len(rows) == 1:
            agreement.append(is_alike.mean() >= 0.9)
    return bool(np.mean(agreement) > 0.5) if agreement else None


def rows_by_values(sheet: Table, lines: Sequence[int], index: RowIndex) -> dict[int, int]:
    """By line, the one row that has its ID, or else all its values. Values that are often equal find no row."""
    data, names = index.data, [name for name in index.fingerprint.columns if name in sheet.domain]
    if not lines or not (names := [index.id_column] if index.id_column in names else names[:COMPARED_COLUMNS]):
        return {}
    codes = np.array([_codes(*_cells(sheet[[*lines]], data, name)) for name in names])
    whole = joined(codes)
    alone = pd.Series(whole[len(lines) :]).drop_duplicates(keep=False)
    chance = len(data) * np.prod([collision(np.bincount(column[len(lines) :])) for column in codes])
    if names != [index.id_column] and max(chance, 1 - len(alone) / len(data)) > MOST_FALSE:
        return {}
    places = pd.Index(alone).get_indexer(whole[: len(lines)])
    return {line: int(alone.index[place]) for line, place in zip(lines, places, strict=True) if place >= 0}


def moved_column(sheet: Table, rows: Mapping[int, int], index: RowIndex, *, is_unchanged: bool) -> str | None:
    """One whose cells stand in other lines than their rows do, as after it was sorted without the others.

    ``is_unchanged`` says that the table is as it was when the sheet went out. An edit gives a cell some new value.
    A sort gives it that of another line, which is then out of place too.
    """
    lines, theirs = sheet[[*rows]], index.data[[*rows.values()]]
    columns = {name: _cells(lines, theirs, name) for name in _shared(sheet, index)} if rows else {}
    if rows and is_unchanged and ROW_NAME in sheet.domain and ROW_NAME not in index.data.domain:
        columns[ROW_NAME] = _texts(lines, sheet.domain[ROW_NAME]), _spelled(map(index.name_of, rows.values()))
    for name, cells in columns.items():
        if name in index.question.columns and not is_unchanged:  # labels are often corrected in the meantime
            continue
        shown, actual = _codes(*cells).reshape(2, -1)
        if not (is_wrong := shown != actual).any():
            continue
        is_lasting_id = name == index.id_column and (is_unchanged or not index.fingerprint.skips_id)
        if is_lasting_id and pd.Series(cells[0][is_wrong]).isin(_cells(lines, index.data, name)[1]).any():
            return name
        n_moved, chance = np.isin(shown[is_wrong], actual[is_wrong]).sum(), collision(np.bincount(actual))
        is_permuted = is_unchanged and np.array_equal(np.sort(shown), np.sort(actual))
        is_telling = len(actual) * chance < 0.5 or is_wrong.mean() > (1 - chance) / 2
        if n_moved >= max(2, is_wrong.sum() / 4) and (is_permuted or is_telling):
            return name
    return None


def _shared(sheet: Table, index: RowIndex) -> list[str]:
    names, words = (var.name for var in (*sheet.domain.metas, *sheet.domain.variables)), word_counts(index.data.domain)
    return [name for name in names if name in index.data.domain and name not in words and not PASSING.fullmatch(name)]


def _codes(shown: np.ndarray, actual: np.ndarray) -> np.ndarray:
    return pd.factorize(np.r_[shown, actual], use_na_sentinel=False)[0]


def _cells(sheet: Table, data: Table, name: str) -> tuple[np.ndarray, np.ndarray]:
    """Of both, in one form. A sheet may have been read as nothing but texts, and its numbers may be rounded."""
    column, like = sheet.domain[name], data.domain[name]
    if not like.is_continuous:
        return _texts(sheet, column), _texts(data, like)
    if column.is_continuous and like.is_time == column.is_time:
        shown = np.asarray(sheet.get_column(column), dtype=float)
    elif like.is_time:
        texts, which = texts_of(sheet, column)
        moments = pd.to_datetime(pd.Series(texts), errors="coerce", utc=True, format="ISO8601")
        shown = (moments - pd.Timestamp(0, tz="UTC")).dt.total_seconds().to_numpy()[which]
    else:
        texts, which = texts_of(sheet, column)
        shown = np.array([_number(text) for text in texts], dtype=float)[which]
    actual = np.asarray(data.get_column(like), dtype=float)
    for decimals in range(3, 7):
        if np.array_equal(shown, shown.round(decimals), equal_nan=True):
            return rounded(shown), rounded(actual.round(decimals))
    return rounded(shown), rounded(actual)


def _number(text: str) -> float:
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return np.nan


def _texts(table: Table, column: Variable) -> np.ndarray:
    texts, which = texts_of(table, column)
    return _spelled("" if text in MISSING_VALUES else text[:COMPARED_LETTERS] for text in texts)[which]


def _spelled(texts: Iterable[str]) -> np.ndarray:
    return np.array([*map(spelling, texts)], dtype=object)
