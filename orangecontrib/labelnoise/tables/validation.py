"""What is wrong with a table or an argument, and which Orange widget mends it."""

import re
from numbers import Integral, Real
from typing import Any

import numpy as np
from Orange.data import DiscreteVariable, Domain, Table

from .outputs import value_counts, with_labels
from .phrases import count_of, listed
from .spellings import with_merged_spellings

PLAIN_ID = re.compile(r"(^|[\W_])id$", re.I)
MOST_CLASSES = 1000
# More classes than this, with fewer than two rows each, are an ID.
MOST_SINGLE_CLASSES = 200
REREAD = "Read the file with CSV File Import, which can set the separators and skip rows, or retype it in Edit Domain."


ONE_COLUMN = (
    "The file was read as a single column, as File does with some quoted texts. "
    "Delete File, and connect the widget CSV File Import in its place. Or save the file in Excel's format."
)


def is_one_column(domain: Domain) -> bool:
    columns = (*domain.variables, *domain.metas)
    return len(columns) == 1 and bool(re.search(r"[,;\t]", columns[0].name))


def target_problem(domain: Domain) -> str | None:
    """Why this domain has no class to work with, if so."""
    if len(domain.class_vars) > 1:
        names = listed(var.name for var in domain.class_vars)
        return (
            f"The data has several targets ({names}). If they are raters, combine them with Rater Consensus; "
            "otherwise keep one with Select Columns."
        )
    if is_one_column(domain):
        return ONE_COLUMN
    if not domain.class_vars:
        problem = "The data has no target. Make the column of labels the target, in File or Select Columns."
        if not domain.attributes:
            return f"{problem} It has no features either, so the file may have been misread. {REREAD}"
        if text := listed(var.name for var in domain.metas if var.is_string and not PLAIN_ID.search(var.name)):
            return f"{problem} If the labels are in {text}, read as text, first make them categorical with Edit Domain."
        return problem
    target = domain.class_var
    if not target.is_discrete:
        return (
            f"The target '{target.name}' is numeric. If its numbers are classes, make it categorical with Edit Domain."
        )
    return None


def check_rows(data: Table) -> None:
    if not isinstance(data, Table):
        raise ValueError(
            f"The data must be an Orange Table, not {type(data).__name__}. Load it with Orange.data.Table."
        )
    if not len(data):
        raise ValueError("The data has no rows. Check the file, or the filter that it came through.")


def labeled_table(data: Table, preferred: str | None = None) -> Table:
    """The one check of a table with a class. Each class gets one spelling, such as the ``preferred`` one."""
    check_rows(data)
    if problem := target_problem(data.domain):
        raise ValueError(problem)
    return with_merged_spellings(_with_few_classes(data), preferred)


def _with_few_classes(data: Table) -> Table:
    """A target that declares too many values keeps only those that occur."""
    variable = data.domain.class_var
    if len(variable.values) <= MOST_SINGLE_CLASSES:
        return data
    occurring = np.flatnonzero(value_counts(variable, data.Y))
    check_class_count(variable.name, len(occurring), len(data))
    if len(variable.values) <= MOST_CLASSES:
        return data
    labels = np.where(np.isnan(data.Y), np.nan, np.searchsorted(occurring, data.Y))
    return with_labels(data, labels, DiscreteVariable(variable.name, [variable.values[index] for index in occurring]))


def check_class_count(name: str, n_classes: int, n_labels: int) -> None:
    if n_classes > min(MOST_CLASSES, max(MOST_SINGLE_CLASSES, n_labels / 2)):
        raise ValueError(
            f"'{name}' has {n_classes:,} values in {count_of(n_labels, 'row')}, so it looks like an ID, not a class "
            f"(the limit is {MOST_CLASSES:,} classes). Choose another column of labels, in Label Issues "
            "or Select Columns."
        )


def value_index(variable: DiscreteVariable, value: object) -> int:
    """The index of a class value that is given by its name."""
    if str(value) not in variable.values:
        raise ValueError(f"'{value}' is not a value of '{variable.name}'. Use one of {listed(variable.values, 10)}.")
    return variable.values.index(str(value))


def number_in(value: Any, name: str, low: float, high: float) -> float:
    if not isinstance(value, Real) or not low <= float(value) <= high:
        raise ValueError(f"{name} must be a number from {low:,.10g} to {high:,.10g}, not {value!r}.")
    return float(value)


def whole_number_in(value: Any, name: str, low: int, high: int) -> int:
    if not isinstance(value, Integral) or not low <= int(value) <= high:
        raise ValueError(f"{name} must be a whole number from {low:,} to {high:,}, not {value!r}.")
    return int(value)


def seed_of(value: Any) -> int:
    return whole_number_in(value, "The seed", 0, 2**63 - 1)


def row_weights(data: Table) -> np.ndarray:
    """Whole weights count rows. Any others only say how rows compare, and are scaled to a mean of 1."""
    if not data.has_weights():
        return np.ones(len(data))
    weights = np.asarray(data.W, dtype=float).ravel()
    if not np.isfinite(weights).all() or (weights < 0).any():
        raise ValueError("Some row weights are negative, infinite or missing. Make them 0 or more, or drop them.")
    if not weights.any():
        raise ValueError("Every row has a weight of 0. Give some rows a positive weight, or drop the weights.")
    return weights if (weights == np.round(weights)).all() else weights / weights[weights > 0].mean()
