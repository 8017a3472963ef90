"""What is wrong with a table or an argument, and which Orange widget mends it."""

import re
from collections import defaultdict
from numbers import Integral, Real
from typing import Any

import numpy as np
from Orange.data import DiscreteVariable, Domain, Table, Variable

from .messages import NoiseWarning, count_of, listed
from .tables import value_counts

MOST_CLASSES = 200
UNLABELED = "counted as unlabeled"
NUMBER = re.compile(r"[-+−]?[$€£]? ?(\d+([.,' \u00a0\u202f]\d+)*|[.,]\d+)([eE][-+]?\d+)? ?[%$€£]?")
PLAIN_NUMBER = re.compile(r"[-+]?\d*\.?\d+([eE][-+]?\d+)?")
REREAD = "Read the file with CSV File Import, which can set the separators and skip rows, or retype it in Edit Domain."


def target_problem(domain: Domain) -> str | None:
    """Why this domain has no class to work with, if so."""
    if len(domain.class_vars) > 1:
        names = listed(var.name for var in domain.class_vars)
        return f"The data has several targets ({names}). Keep one with Select Columns."
    if not domain.class_vars:
        problem = "The data has no target. Choose the column of labels as the target in Select Columns."
        if not domain.attributes:
            return f"{problem} It has no features either, so the file may have been misread. {REREAD}"
        if text := listed(var.name for var in domain.metas if var.is_string):
            return f"{problem} If the labels are in {text}, read as text, first make them categorical with Edit Domain."
        return problem
    target = domain.class_var
    if not target.is_discrete:
        return (
            f"The target '{target.name}' is numeric. If its numbers are classes, make it categorical with Edit Domain."
        )
    if len(target.values) > MOST_CLASSES:
        return (
            f"The target '{target.name}' has {len(target.values):,} values and the limit is {MOST_CLASSES}: "
            "it looks like an ID, not a class. Choose another target in Select Columns."
        )
    return None


def class_variable(data: Table) -> DiscreteVariable:
    """The class of a table that has one, and has rows."""
    if not isinstance(data, Table):
        raise ValueError(
            f"The data must be an Orange Table, not {type(data).__name__}. Load it with Orange.data.Table."
        )
    if not len(data):
        raise ValueError("The data has no rows. Check the file, or the filter that it came through.")
    if problem := target_problem(data.domain):
        raise ValueError(problem)
    return data.domain.class_var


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
    if not data.has_weights():
        return np.ones(len(data))
    weights = np.asarray(data.W, dtype=float).ravel()
    if not np.isfinite(weights).all() or (weights < 0).any():
        raise ValueError("Some row weights are negative, infinite or missing. Make them 0 or more, or drop them.")
    if not weights.any():
        raise ValueError("Every row has a weight of 0. Give some rows a positive weight, or drop the weights.")
    return weights


def label_warnings(variable: DiscreteVariable, labels: np.ndarray, blanks_are: str) -> list[NoiseWarning]:
    """``blanks_are`` says what is done with rows that have no label."""
    found, counts = [], value_counts(variable, labels)
    spellings = defaultdict(list)
    for index in np.flatnonzero(counts):
        spellings[" ".join(variable.values[index].casefold().split())].append(variable.values[index])
    if alike := [listed(names) for names in spellings.values() if len(names) > 1]:
        message = f"Some labels differ only in case or spaces and count as different classes: {'; '.join(alike)}."
        found.append(NoiseWarning("similar_labels", message + " Merge them with Edit Domain."))
    expected = blanks_are == UNLABELED and np.count_nonzero(counts) < 2  # positives, and blanks for all other rows
    if (blank := len(labels) - int(counts.sum())) and not expected:
        found.append(NoiseWarning("blank_labels", f"{count_of(blank, 'row')} without a label: {blanks_are}."))
    return found


def column_warnings(data: Table) -> list[NoiseWarning]:
    """Columns that Orange's readers probably took for something else than was meant."""
    domain, found = data.domain, []
    categorical = [var for var in domain.attributes if var.is_discrete and len(var.values) > 2]
    misread = [var.name for var in categorical if _misread_numbers(var.values)]
    misread += [var.name for var in domain.metas if var.is_string and _misread_numbers(_some_texts(data, var))]
    if misread:
        cause = "as decimal commas, a title above the header or a stray word would cause"
        message = f"The numbers in {listed(misread)} were read as categories or text, {cause}. {REREAD}"
        found.append(NoiseWarning("misread_numbers", message))
    if ids := [var.name for var in categorical if len(var.values) > max(20, len(data) / 2) and var.name not in misread]:
        message = f"Nearly every row has its own value of {listed(ids)}, as with an ID. Remove it with Select Columns."
        found.append(NoiseWarning("id_feature", message))
    if domain.class_var is not None and re.fullmatch(r"Feature \d+", domain.class_var.name):
        message = f"The columns have no names, so a title or the header may have been read as a row. {REREAD}"
        found.append(NoiseWarning("no_header", message))
    return found


def _some_texts(data: Table, variable: Variable) -> list[str]:
    return list({str(text).strip() for text in data[:200].get_column(variable)} - {"", "?", "nan"})


def _misread_numbers(texts: Any) -> bool:
    """Numbers that are spelled in a way that Orange does not read, or many numbers among a few words."""
    numbers = [text for text in texts[:200] if NUMBER.fullmatch(text)]
    words = len(texts[:200]) - len(numbers)
    if words > 3 or len(numbers) < 3:
        return False
    return (words > 0 and len(numbers) >= 10) or not all(map(PLAIN_NUMBER.fullmatch, numbers))
