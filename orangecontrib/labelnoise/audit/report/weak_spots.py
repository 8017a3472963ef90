"""Where, or since when, a labeller is plainly worse."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import timedelta

import numpy as np
import pandas as pd
from Orange.data import Table, Variable
from scipy.special import ndtri

from ...core.features.rows import BLANK
from ...core.intervals import TAIL
from ...core.survey.contrasts import FEWEST_ON_A_SIDE, is_lower, worst_part
from ...core.survey.labellers import ACCURACY
from ...tables.answers.row_keys import model_outputs
from ...tables.grouping import describing_columns
from ...tables.labellers import possible_labellers
from ...tables.own_columns import own_columns
from ...tables.phrases import percent
from .measured_rows import MeasuredRows

SEARCHED_ROWS, SEARCHED_COLUMNS, MOST_NAMED = 3000, 100, 2
# A column of numbers with more values is cut at its quartiles.
MOST_CODES = 12


@dataclass(frozen=True)
class Part:
    """The rows whose cell equals ``low``, or lies from there up to ``high``."""

    column: Variable
    words: str
    low: float | str
    high: float | None = None

    def holds(self, cells: np.ndarray) -> np.ndarray:
        return cells == self.low if self.high is None else (self.low <= cells) & (cells < self.high)


def weak_spots(rows: MeasuredRows, labels: Mapping[str, np.ndarray], by: str | None) -> list[str]:
    """The answers point to a part of the rows. The estimator then tests it, allowing for all that were looked at."""
    totals = rows.totals
    answered = np.flatnonzero((totals.answers >= 0) & (rows.classes[totals.answers] >= 0) & (totals.sample.weight > 0))
    answered = answered[:: len(answered) // SEARCHED_ROWS + 1]
    if len(answered) < 2 * FEWEST_ON_A_SIDE:
        return []
    some = rows.data[rows.in_table[answered]]
    columns = [some.domain[by]] if by else _searched_columns(some, rows, labels)
    cells = {column: some.get_column(column) for column in columns}
    if not (parts := [part for column in columns for part in _parts(column, cells[column])]):
        return []
    is_inside = np.array([part.holds(cells[part.column]) for part in parts])
    weights, truth = (totals.weights * totals.sample.weight)[answered], rows.classes[totals.answers[answered]]
    found = []
    for name, own in labels.items():
        if (has := (given := own[rows.in_table[answered]]) != BLANK).any():
            place, z = worst_part((given != truth)[has], weights[has], is_inside[:, has])
            found.append((z, name, parts[place]))
    needed = float(-ndtri(TAIL / (len(parts) * len(labels))))
    found.sort(key=lambda one: -one[0])
    # The estimator also has the model, and is sharper than the search.
    tested = (_confirmed(rows, name, labels[name], part, needed) for z, name, part in found[:MOST_NAMED] if z > 2)
    return list(filter(None, tested))


def _confirmed(rows: MeasuredRows, name: str, labels: np.ndarray, part: Part, z: float) -> str:
    sides, found = rows.split(1 - part.holds(rows.of(rows.data.get_column(part.column))), 2), []
    for side in sides:
        scores = side.scores(side.of(labels))
        if not side.measure(scores.by_label, scores.is_counted):
            return ""
        found.append(scores.for_population(side.size, z).score(ACCURACY))
    inside, outside = (percent(one.value) for one in found)
    return f"'{name}' is less accurate {part.words}: {inside}, against {outside} in the other rows." * is_lower(*found)


def _searched_columns(some: Table, rows: MeasuredRows, labels: Mapping[str, np.ndarray]) -> list[Variable]:
    """Not those that speak of the labels."""
    domain, dataset = some.domain, rows.evidence.dataset
    roles = (dataset.answers, dataset.confidence, dataset.text, *possible_labellers(some))
    taken = {*labels, *own_columns(some), *model_outputs(domain, rows.variable.values)}
    taken |= {var.name for var in roles if var is not None}
    return [domain[name] for name in describing_columns(some)[:SEARCHED_COLUMNS] if name not in taken]


def _parts(column: Variable, cells: np.ndarray) -> Iterator[Part]:
    if len(counts := pd.Series(cells).value_counts()) < 2:
        return
    if column.is_time:
        yield from _periods(column, cells[~np.isnan(cells)])
    elif column.is_continuous and len(counts) > MOST_CODES:
        for cut in sorted({float(f"{one:.3g}") for one in np.nanquantile(cells, [0.25, 0.5, 0.75])}):
            yield Part(column, f"where '{column.name}' is below {cut:g}", -np.inf, cut)
            yield Part(column, f"where '{column.name}' is {cut:g} or more", cut, np.inf)
    else:
        for value in sorted(counts.index[counts >= FEWEST_ON_A_SIDE]):
            yield Part(column, f"where '{column.name}' is '{column.str_val(value)}'", value)


def _periods(column: Variable, seconds: np.ndarray) -> Iterator[Part]:
    offset = (column.timezone.utcoffset(None) or timedelta()).total_seconds()
    months = np.unique((seconds + offset).astype("datetime64[s]").astype("datetime64[M]"))
    for month in months:
        start, end = np.array([month, month + 1]).astype("datetime64[s]").astype(float) - offset
        for word, low, high in (("since", start, np.inf), ("before", -np.inf, start), ("in", start, end)):
            yield Part(column, f"{word} {month} ('{column.name}')", low, high)
