"""The rows of a table, split by the values of a column."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import timedelta

import numpy as np
import pandas as pd
import scipy.sparse as sp
from Orange.data import Table, Variable

from .answers.answer_column import marked_answers
from .answers.row_keys import PASSING
from .cells import named_column, texts_of
from .phrases import listed

MONTH, YEAR = "month", "year"
BLANK = "(blank)"
MOST_GROUPS, MOST_SHARES, MOST_COLUMNS = 500, 20_000, 1000


@dataclass(frozen=True)
class Grouping:
    column: str
    names: tuple[str, ...]
    of_row: np.ndarray  # negative for a row that is left out
    repairs: tuple[str, ...]

    @classmethod
    def of(cls, data: Table, by: object, period: str, rows: np.ndarray, counted: np.ndarray) -> Grouping:
        """For these ``rows`` of the table, of which only the ``counted`` ones get a group."""
        if period not in (MONTH, YEAR):
            raise ValueError(f"There is no period {period!r}. Use '{MONTH}' or '{YEAR}'.")
        column = named_column(data.domain, by, "groups")
        if column in data.domain.class_vars or column == marked_answers(data.domain):
            raise ValueError(f"'{column.name}' holds the classes themselves. Split by a column such as a source.")
        texts, index = _periods(data, column, period) if column.is_time else texts_of(data, column)
        index = index[rows]
        occurring = np.flatnonzero(np.bincount(index[counted], minlength=len(texts)))
        names = [texts[place].strip() for place in occurring]
        written = [BLANK if name in ("", "?") else name for name in names]
        names = _merged(written)
        merged = dict.fromkeys(old for old, new in zip(written, names, strict=True) if old != new)
        repairs = (f"Groups that differ only in case or spaces are one: {listed(merged, 3)}.",) if merged else ()
        distinct = list(dict.fromkeys(names))
        _check_count(column, len(distinct), len(data.domain.class_var.values))
        distinct.sort(key=lambda name: (name == BLANK, name.casefold() if column.is_string else ""))
        group = np.full(len(texts), -1)
        group[occurring] = pd.Index(distinct).get_indexer(names)
        return cls(column.name, tuple(distinct), np.where(counted, group[index], -1), repairs)


def describing_columns(data: Table | None) -> list[str]:
    """Categories, texts and dates, and then numbers, which may name a site or a year. Sparse features are words."""
    if data is None:
        return []
    columns = data.domain.metas + (() if sp.issparse(data.X) else data.domain.attributes[:MOST_COLUMNS])
    columns = sorted(columns, key=lambda var: var.is_continuous and not var.is_time)
    return [var.name for var in columns if not PASSING.fullmatch(var.name)]


def _periods(data: Table, column: Variable, period: str) -> tuple[list[str], np.ndarray]:
    """As `texts_of`. Dates are taken in the column's own time zone, in which Orange shows them."""
    seconds = np.asarray(data.get_column(column), dtype=float)
    offset = column.timezone.utcoffset(None) or timedelta()
    days = np.floor((seconds + offset.total_seconds()) / 86_400)
    index, days = pd.factorize(days, sort=True, use_na_sentinel=False)
    periods = days.astype("datetime64[D]").astype("datetime64[M]" if period == MONTH else "datetime64[Y]")
    return ["" if text == "NaT" else text for text in periods.astype(str).tolist()], index


def _check_count(column: Variable, n_groups: int, n_classes: int) -> None:
    if n_groups > (most := min(MOST_GROUPS, MOST_SHARES // n_classes)):
        remedy = "merge values with Edit Domain"
        if column.is_continuous:
            remedy = "split by year" if column.is_time else "make ranges of it with Discretize"
        raise ValueError(
            f"'{column.name}' gives {n_groups:,} groups, and the limit is {most:,}. Choose another column, or {remedy}."
        )


def _merged(names: list[str]) -> list[str]:
    """Names that differ only in case or spaces all become the first of them."""
    first: dict[str, str] = {}
    return [first.setdefault(" ".join(name.casefold().split()), name) for name in names]
