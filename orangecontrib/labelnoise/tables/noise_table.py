"""Noise as users state it: a rate, a dict, a matrix, an estimate or a noise table."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from Orange.data import DiscreteVariable, Table, Variable
from Orange.data.util import get_unique_names

from ..core.noise.matrix import from_joint, from_rates, why_unlearnable
from .outputs import value_counts
from .phrases import listed
from .validation import number_in, value_index

TRUE_CLASS, RATE, LOW, HIGH, SHARE = "True class", "Noise rate", "Rate low", "Rate high", "Class share"
# Any of the forms above
NoiseLike = Any
FORMS = "Give one rate, a dict from class value to rate, a noise matrix, an estimate or a noise table."


@dataclass(frozen=True)
class KnownNoise:
    """In the order of the class variable's values."""

    matrix: np.ndarray
    intervals: np.ndarray | None = None
    class_shares: np.ndarray | None = None

    def among(self, classes: np.ndarray) -> np.ndarray:
        """The matrix for these classes alone; it must leave something to learn."""
        matrix = from_joint(self.matrix[np.ix_(classes, classes)])
        if reason := why_unlearnable(matrix):
            raise ValueError(reason)
        return matrix


def occurring(variable: DiscreteVariable, labels: np.ndarray) -> np.ndarray:
    return value_counts(variable, labels) > 0


def resolve_noise(noise: NoiseLike, variable: DiscreteVariable, occurs: np.ndarray) -> KnownNoise:
    if isinstance(noise, Real):
        return KnownNoise(from_rates(np.full(len(occurs), number_in(noise, "The noise rate", 0, 1)), occurs))
    if isinstance(noise, Mapping):
        rates = np.zeros(len(occurs))
        for value, rate in noise.items():
            rates[value_index(variable, value)] = number_in(rate, f"The noise rate of '{value}'", 0, 1)
        return KnownNoise(from_rates(rates, occurs))
    if isinstance(noise, Table):
        return _from_table(noise, variable, occurs)
    if hasattr(noise, "to_table"):
        return _from_table(noise.to_table(), variable, occurs)
    try:
        matrix = np.array(noise, dtype=float)
    except (TypeError, ValueError):
        raise ValueError(f"{noise!r} does not state any noise. {FORMS}") from None
    if matrix.shape != (len(occurs),) * 2:
        raise ValueError(f"A noise matrix needs a row and a column for each of {listed(variable.values)}. {FORMS}")
    return KnownNoise(_checked(matrix, variable, occurs))


def _checked(matrix: np.ndarray, variable: DiscreteVariable, occurs: np.ndarray) -> np.ndarray:
    matrix = np.where(occurs[:, None], matrix, np.eye(len(matrix)))
    # A table that was saved with three decimals is off by its rounding.
    bad = ~(matrix >= -1e-9).all(axis=1) | ~(np.abs(matrix.sum(axis=1) - 1) <= 0.001 * len(matrix))
    if bad.any():
        raise ValueError(
            f"In the noise matrix, the row of {listed(np.array(variable.values)[bad])} must hold shares that sum to 1. "
            "Rows are true classes and columns are observed labels."
        )
    return from_joint(matrix.clip(0))


def _from_table(table: Table, variable: DiscreteVariable, occurs: np.ndarray) -> KnownNoise:
    domain, values = table.domain, [column_name(value) for value in variable.values]
    name_column = _name_column(table, values)
    names = [
        name_column.str_val(cell) if not name_column.is_continuous else f"{cell:g}"
        for cell in table.get_column(name_column)
    ]
    needed = {value for value, occurs_here in zip(values, occurs, strict=True) if occurs_here}
    if not needed <= set(names) <= set(values) or len(set(names)) < len(names):
        raise ValueError(
            f"The noise is stated for the classes {listed(names)}, but '{variable.name}' has {listed(values)}. "
            "Use noise that was estimated for this target, or rename the values with Edit Domain."
        )
    if missing := [name for name in names if name not in domain]:
        raise ValueError(f"The noise table has no column for the label {listed(missing)}. Add one for each label.")
    order = [values.index(name) for name in names]
    matrix = np.eye(len(values))
    matrix[np.ix_(order, order)] = np.column_stack([_numbers(table, name) for name in names])

    def optional(*columns: str) -> np.ndarray | None:
        found = np.zeros((len(values), len(columns)))
        for place, column in enumerate(get_unique_names(names, column) for column in columns):
            found[order, place] = _numbers(table, column) if column in domain else np.nan
        return None if np.isnan(found).any() else (found * occurs[:, None]).clip(0, 1)

    shares = optional(SHARE)
    return KnownNoise(_checked(matrix, variable, occurs), optional(LOW, HIGH), None if shares is None else shares[:, 0])


def _name_column(table: Table, values: list[str]) -> Variable:
    """A file without Orange's header leaves the names in an ordinary column."""
    domain = table.domain
    columns = [var for var in (*domain.metas, *domain.variables) if var.name not in values]
    found = [var for var in columns if var.name.startswith(TRUE_CLASS)] or [v for v in columns if not v.is_continuous]
    if not found or len(table) > len(values):
        raise ValueError(
            f"This is not a noise table for {listed(values)}. It needs a row for each class, named in the column "
            f"'{TRUE_CLASS}', and a column for each label, as Label Noise and Naive Bayes (CCCN) send it."
        )
    return found[0]


def _numbers(table: Table, name: str) -> np.ndarray:
    """Orange reads a column of zeros and ones as categories."""
    column, cells = table.domain[name], table.get_column(name)
    try:
        return (
            cells if column.is_continuous else np.array([float(column.str_val(c).replace("?", "nan")) for c in cells])
        )
    except ValueError:
        raise ValueError(f"The column '{name}' of the noise table must hold numbers. {FORMS}") from None


def column_name(value: str) -> str:
    return value or "(blank)"
