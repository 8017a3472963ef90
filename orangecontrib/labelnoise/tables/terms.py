"""A table's columns as the outcome and the terms of a regression."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from Orange.data import Table, Variable

from .cells import matcher, named_column
from .grouping import BLANK, MONTH, Grouping
from .phrases import listed

MOST_TERMS, SECONDS_IN_A_YEAR = 100, 365.25 * 86_400


def regression_columns(data: Table, outcome: str, predictors: Sequence[str] | str) -> list[Variable]:
    """The outcome comes first."""
    names = [outcome, *dict.fromkeys([predictors] if isinstance(predictors, str) else predictors)]
    columns, label = [named_column(data.domain, name, "regression") for name in names], data.domain.class_var
    if len(columns) < 2 or columns[0] in columns[1:]:
        raise ValueError("A regression takes at least one predictor, and the outcome cannot be among them.")
    if label not in columns:
        raise ValueError(f"There is nothing to correct unless '{label.name}' is the outcome or a predictor.")
    return columns


@dataclass(frozen=True)
class Terms:
    names: list[str]
    values: np.ndarray  # (rows, terms), NaN where missing
    _levels: dict[str, np.ndarray]  # by "column=value", the first value too: which rows have it

    @classmethod
    def of(cls, data: Table, columns: Sequence[Variable], rows: np.ndarray) -> Terms:
        terms: dict[str, np.ndarray] = {}
        levels: dict[str, np.ndarray] = {}
        for column in columns:
            if column.is_continuous:
                terms[column.name + " (per year)" * column.is_time] = _numbers(data, column, rows)
                continue
            values, codes = _categories(data, column, rows)
            if len(terms) + len(values) > MOST_TERMS:
                raise ValueError(f"'{column.name}' has {len(values):,} values. Merge them with Edit Domain.")
            levels |= (own := {f"{column.name}={value}": codes == code for code, value in enumerate(values)})
            terms |= {name: np.where(codes < 0, np.nan, has) for name, has in [*own.items()][1:]}
        if len(terms) > MOST_TERMS:
            raise ValueError(f"There are {len(terms):,} terms, and the limit is {MOST_TERMS}. Choose fewer predictors.")
        return cls(list(terms), np.array([*terms.values()]).reshape(len(terms), len(rows)).T, levels)

    def centred(self, among: np.ndarray) -> np.ndarray:
        return self.values[among] - self.values[among].mean(axis=0)

    def levels(self, among: np.ndarray) -> dict[str, np.ndarray]:
        return {name: has[among] for name, has in self._levels.items()}


def outcome_of(data: Table, column: Variable, target: str | None, rows: np.ndarray) -> tuple[str, np.ndarray, bool]:
    """Its name, its values, and whether they are 0 and 1 for a class."""
    if column.is_continuous:
        if target is not None:
            raise ValueError(f"'{column.name}' is a number, and has no classes. Leave out target=.")
        return column.name, _numbers(data, column, rows), False
    values, codes = _categories(data, column, rows)
    if (hit := len(values) - 1 if target is None else matcher(values)(str(target))) is None:
        raise ValueError(f"'{column.name}' has no value {target!r}. Give one of {listed(values)} as the target.")
    return f"{column.name}={values[hit]}", np.where(codes < 0, np.nan, codes == hit), True


def _numbers(data: Table, column: Variable, rows: np.ndarray) -> np.ndarray:
    numbers = np.asarray(data.get_column(column), dtype=float)[rows] / (SECONDS_IN_A_YEAR if column.is_time else 1)
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _categories(data: Table, column: Variable, rows: np.ndarray) -> tuple[list[str], np.ndarray]:
    """The values that occur, and each row's, which is negative where blank."""
    grouping = Grouping.of(data, column.name, MONTH, rows, np.ones(len(rows), dtype=bool))
    if len(values := [name for name in grouping.names if name != BLANK]) < 2:
        raise ValueError(f"'{column.name}' has fewer than two different values. Leave it out.")
    return values, np.where(grouping.of_row < len(values), grouping.of_row, -1)
