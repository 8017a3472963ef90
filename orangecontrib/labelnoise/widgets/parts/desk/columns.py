"""The columns of a list of rows. Each reads its cells on demand."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
from Orange.data import Table, Variable

from ....answers.items import Items
from ....tables.cells import text_in, texts_of

PLAIN, TEXT, PICTURE = range(3)
Search = Callable[[str], np.ndarray]


@dataclass(frozen=True)
class Column:
    header: str
    text: Callable[[int], str]  # of a picture, its path or URL
    keys: np.ndarray | None = None  # by row of the table, for sorting
    search: Search | None = None  # by row of the table: whether it holds a word, which is given in lower case
    kind: int = PLAIN


def searching(cells: Callable[[], tuple[Sequence[str], np.ndarray]]) -> Search:
    """``cells`` gives the distinct texts, and each row's index among them."""

    @cache
    def folded() -> tuple[list[str], np.ndarray]:
        texts, index = cells()
        return [text.casefold() for text in texts], index

    return lambda word: np.array([word in text for text in folded()[0]], dtype=bool)[folded()[1]]


def number_column(header: str, values: np.ndarray, form: str = ".3f") -> Column:
    return Column(header, lambda row: "" if np.isnan(values[row]) else format(values[row], form), values)


def class_column(header: str, labels: np.ndarray, values: Sequence[str]) -> Column:
    search = searching(lambda: ([*values, ""], np.nan_to_num(labels, nan=-1).astype(np.intp)))
    return Column(header, lambda row: "" if np.isnan(labels[row]) else values[int(labels[row])], labels, search)


def table_column(data: Table, column: Variable, kind: int = PLAIN) -> Column:
    return Column(column.name, partial(text_in, data, column), None, searching(partial(texts_of, data, column)), kind)


def name_columns(data: Table, names: Iterable[str]) -> list[Column]:
    """The rows' numbers, unless these columns can name them."""
    numbers = np.arange(len(data))
    columns = [table_column(data, data.domain[name]) for name in dict.fromkeys(filter(None, names))]
    return columns or [Column("Row", lambda row: str(row + 1), numbers, lambda word: numbers + 1 == _number(word))]


def item_columns(items: Items) -> list[Column]:
    """The first picture, and the texts."""
    pictures = [
        Column(var.name, lambda row: items.sources(row)[0], None, table_column(items.data, var).search, PICTURE)
        for var in items.pictures[:1]
    ]
    return [*pictures, *(table_column(items.data, var, TEXT) for var in items.texts)]


def rows_holding(words: str, searches: Iterable[Search | None], rows: np.ndarray) -> np.ndarray:
    """Those in which each word stands in some column."""
    searches = list(filter(None, searches))
    for word in words.casefold().split():
        rows = rows[
            np.logical_or.reduce([np.zeros(len(rows), dtype=bool), *(find(word)[rows] for find in searches if find)])
        ]
    return rows


def _number(word: str) -> int:
    return int(word) if word.isdecimal() and len(word) < 10 else -1
