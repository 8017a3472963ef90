"""Noise as users state it: a rate, a dict, a matrix, an estimate or a noise table."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from Orange.data import DiscreteVariable, Table, Variable

from ..core.intervals import wilson
from ..core.matrix import from_joint, from_rates, rates_of, why_unlearnable
from ..core.noise.estimate import CHECKED, FEATURES, NO_BASIS, RATERS, STATED
from ..core.warning import NoiseWarning
from .cells import cell_text, matcher, numbers_of, spelling, texts_of
from .outputs import value_counts
from .phrases import listed, percent, span
from .validation import number_in, value_index

TRUE_CLASS, RATE, LOW, HIGH, SHARE = "True class", "Noise rate", "Rate low", "Rate high", "Class share"
BASIS, CODES, WARNINGS = "Basis", "Warning codes", "Warnings"
ROWS = "Rows"  # of each true class, in the table that was measured
BETWEEN_WARNINGS = " | "
ROUNDING = 0.011
# Any of the forms above
NoiseLike = Any
FORMS = "Give one rate, a dict from class value to rate, a noise matrix, an estimate or a noise table."


@dataclass(frozen=True)
class KnownNoise:
    """In the order of the class variable's values."""

    matrix: np.ndarray
    intervals: np.ndarray | None = None
    class_shares: np.ndarray | None = None
    basis: str = STATED  # with NO_BASIS, there are no rates to use
    warnings: tuple[NoiseWarning, ...] = ()  # those that came with an estimate

    @property
    def is_exact(self) -> bool:
        """As typed rates are."""
        return self.basis == STATED and (self.intervals is None or not np.ptp(self.intervals, axis=1).any())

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
    # People type two decimals, each off by up to half of the last.
    bad = ~(matrix >= -1e-9).all(axis=1) | ~(np.abs(matrix.sum(axis=1) - 1) <= min(0.005 * len(matrix), 0.05) + 1e-9)
    if bad.any():
        raise ValueError(
            f"In the noise matrix, the row of {listed(np.array(variable.values)[bad])} must hold shares that sum to 1. "
            "Rows are true classes and columns are observed labels."
        )
    return from_joint(matrix.clip(0))


def column_name(value: str) -> str:
    return value or "(blank)"


def _from_table(table: Table, variable: DiscreteVariable, occurs: np.ndarray) -> KnownNoise:
    values = [column_name(value) for value in variable.values]
    match, columns = matcher(values), (*table.domain.metas, *table.domain.variables)
    by_label = {
        index: var for var in columns if not var.name.startswith("Feature ") and (index := match(var.name)) is not None
    }
    by_label |= {index: table.domain[value] for index, value in enumerate(values) if value in table.domain}
    others = [var for var in columns if var not in by_label.values()]
    names = _class_names(table, others, values)
    table, names = table[[bool(name.strip()) for name in names]], [name for name in names if name.strip()]
    order: list[Any] = [match(name) for name in names]
    if any(spelling(name) == spelling(TRUE_CLASS) for name in names):
        raise ValueError("The noise table's header was read as a row. Remove what stands above it in the file.")
    if None in order or len(set(order)) < len(order) or not set(np.flatnonzero(occurs)) <= set(order):
        raise ValueError(
            f"The noise is stated for the classes {listed(names)}, but '{variable.name}' has {listed(values)}. "
            "Use noise that was estimated for this target, or rename the values with Edit Domain."
        )

    def column(name: str) -> Variable | None:
        return next((var for var in others if spelling(var.name) in (spelling(name), spelling(f"{name} (1)"))), None)

    def shares(*wanted: str) -> np.ndarray | None:
        found = np.zeros((len(values), len(wanted)))
        for place, var in enumerate(map(column, wanted)):
            found[order, place] = np.nan if var is None else numbers_of(table, var)
        return None if np.isnan(found).any() else _from_percent(found) * occurs[:, None]

    basis, warnings = _provenance(table, *map(column, (BASIS, CODES, WARNINGS)))
    if basis == NO_BASIS:
        return KnownNoise(np.eye(len(values)), basis=NO_BASIS, warnings=warnings)
    rates, intervals, class_shares = shares(RATE), shares(LOW, HIGH), shares(SHARE)
    if missing := [name for name, index in zip(names, order, strict=True) if index not in by_label]:
        if rates is None or by_label:
            raise ValueError(f"The noise table has no column for the label {listed(missing)}. Add one for each label.")
        matrix = from_rates(rates[:, 0], occurs)
    else:
        matrix = np.eye(len(values))
        matrix[np.ix_(order, order)] = _from_percent(
            np.nan_to_num([numbers_of(table, by_label[index]) for index in order]).T
        )
    matrix = _checked(matrix, variable, occurs)
    _check_agreement(matrix, rates, intervals, values)
    if intervals is not None and (counts := column(ROWS)) is not None:
        intervals[order] = _for_other_rows(rates_of(matrix)[order], intervals[order], numbers_of(table, counts))
    return KnownNoise(matrix, intervals, None if class_shares is None else class_shares[:, 0], basis, warnings)


def _for_other_rows(rates: np.ndarray, intervals: np.ndarray, n_rows: np.ndarray) -> np.ndarray:
    """Measured intervals are for the measured table, which is itself only a sample of the labeller's work."""
    margins = np.hypot(intervals - rates[:, None], wilson(rates, np.nan_to_num(n_rows)) - rates[:, None])
    return (rates[:, None] + margins * [-1, 1]).clip(0, 1)


def _from_percent(numbers: np.ndarray) -> np.ndarray:
    return numbers / 100 if numbers.max(initial=0) > 1.5 else numbers


def _class_names(table: Table, others: list[Variable], values: list[str]) -> list[str]:
    """A file without Orange's header leaves the names in an ordinary column, which may have no name."""
    match = matcher(values)
    candidates = [var for var in others if spelling(var.name).startswith(spelling(TRUE_CLASS))] or others
    if len(table) <= 2 * len(values) + 10:
        cells = [[cell_text(var, cell) for cell in table.get_column(var)] for var in candidates]
        names = max(cells, key=lambda texts: len({match(text) for text in texts} - {None}), default=[])
        if any(map(str.strip, names)) and (candidates is not others or any(match(name) is not None for name in names)):
            return names
    raise ValueError(
        f"This is not a noise table for {listed(values)}. It needs a row for each class, named in the column "
        f"'{TRUE_CLASS}', and a column for each label, as Label Noise and Naive Bayes (CCCN) send it. "
        "If a widget sent it, double-click the link and choose the output Noise."
    )


def _check_agreement(
    matrix: np.ndarray, rates: np.ndarray | None, intervals: np.ndarray | None, values: list[str]
) -> None:
    own = rates_of(matrix)
    if rates is not None and len(edited := np.flatnonzero(np.abs(rates[:, 0] - own) > ROUNDING)):
        raise ValueError(
            f"In the noise table, the '{RATE}' of '{values[edited[0]]}' is "
            f"{percent(rates[edited[0], 0])}, but its labels' "
            f"columns give {percent(own[edited[0]])}. Make them agree, or remove one or the other."
        )
    if intervals is not None and len(
        outside := np.flatnonzero((intervals[:, 0] > own + ROUNDING) | (intervals[:, 1] < own - ROUNDING))
    ):
        raise ValueError(
            f"In the noise table, the interval of '{values[outside[0]]}' "
            f"({span(intervals[outside[0]])}) does not hold its "
            f"rate ({percent(own[outside[0]])}). Correct '{LOW}' and '{HIGH}', or remove them."
        )


def _provenance(table: Table, *columns: Variable | None) -> tuple[str, tuple[NoiseWarning, ...]]:
    basis, codes, messages = ("" if var is None else max(texts_of(table, var)[0], key=len) for var in columns)
    known = basis if basis in (FEATURES, RATERS, CHECKED, NO_BASIS) else STATED
    return known, tuple(map(NoiseWarning, codes.split(), messages.split(BETWEEN_WARNINGS, len(codes.split()) - 1)))
