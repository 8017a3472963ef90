"""Users' own held-out probabilities: an array, columns of the table, or the results of Test and Score."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from Orange.data import DiscreteVariable, Domain, Table, Variable
from Orange.evaluation import Results

from ...core.checks.provenance import misplaced_columns
from ...core.features.rows import BLANK
from ..answers.answer_column import answers_among_features
from ..answers.roles import GUESSED_FROM_ROWS
from ..cells import matcher, named_column, numbers_of
from ..labellers import OTHER
from ..outputs import value_counts
from ..phrases import listed, some_of
from ..validation import MOST_CLASSES
from .evaluation import learner_name, results_class, working_models

# Classes that together have at most this share of the labels, as typing errors do, need no column.
MOST_STRAYS = 0.05
REMEDY = "Give a column of probabilities for each class, with the class in its name, as in 'Model (yes)'."
OTHER_ROWS = "The results are for other rows or classes than the data. Give Test and Score the same table."


def class_in_name(name: str, values: Sequence[str]) -> tuple[int, str] | None:
    """The class that a column's name ends with, and the name with "…" in its place."""
    found = []
    for index, value in enumerate(values):
        if value.strip().casefold() in name.casefold():
            pattern = rf"(?:^|(?<=[\s_(\[=:.'\"-])){re.escape(value.strip())}(?=[)\]'\"\s]*$)"
            if hit := re.search(pattern, name, re.IGNORECASE):
                found.append((len(value), value in name, index, f"{name[: hit.start()]}…{name[hit.end() :]}"))
    return max(found)[2:] if found else None


def probability_families(data: Table) -> dict[str, list[str]]:
    """Sets of numeric columns that differ only in the class that they name, and name all classes but stray ones."""
    domain = data.domain
    families: dict[str, dict[str, int]] = defaultdict(dict)
    for column in domain.metas + domain.attributes[: 4 * MOST_CLASSES]:
        if column.is_continuous and (named := class_in_name(column.name, domain.class_var.values)):
            families[named[1]][column.name] = named[0]
    counts = value_counts(domain.class_var, data.Y)
    return {
        pattern: [*classes]
        for pattern, classes in families.items()
        if len({*classes.values()}) > 1 and _only_strays_besides([*classes.values()], counts)
    }


def guess_probabilities(data: Table, families: dict[str, list[str]]) -> str:
    """The first of the families whose rows sum to 1. Features of zeros and ones are a continuized column."""
    counts, some = value_counts(data.domain.class_var, data.Y), data[:: len(data) // GUESSED_FROM_ROWS + 1]
    for pattern, names in families.items():
        with suppress(ValueError):
            found = read_probabilities(some, names, counts)
            if data.domain.index(names[0]) < 0 or (found % 1 > 0).any():
                return pattern
    return ""


def _only_strays_besides(classes: list[int], counts: np.ndarray) -> bool:
    others = np.delete(counts, classes)
    return bool((others <= 1).all() or others.sum() <= MOST_STRAYS * counts.sum())


def probability_columns(domain: Domain, given: Any) -> list[Variable]:
    """Empty unless ``given`` names columns."""
    names = [given] * bool(given) if isinstance(given, str) else given
    if not isinstance(names, (list, tuple)) or not all(isinstance(name, (str, Variable)) for name in names):
        return []
    return [named_column(domain, name, "probabilities") for name in names]


def read_probabilities(data: Table, given: Any, counts: np.ndarray | None = None) -> np.ndarray:
    """(rows, the target's values), with rows that sum to 1 or are missing. ``counts`` are those of the labels."""
    values = data.domain.class_var.values
    counts = value_counts(data.domain.class_var, data.Y) if counts is None else counts
    if columns := probability_columns(data.domain, given):
        found = _from_columns(data, columns, counts)
    else:
        try:
            found = np.array(given, dtype=float)
        except (TypeError, ValueError):
            found = np.empty(0)
        if found.shape != (len(data), len(values)):
            raise ValueError(
                f"The probabilities must be column names, or an array with {len(data):,} rows and a column for each "
                f"of {listed(values)}, in that order."
            )
    totals = found.sum(axis=1, keepdims=True)
    if (
        np.isnan(totals).all()
        or (found < 0).any()
        or (np.abs(totals / np.where(np.nanmedian(totals) > 50, 100, 1) - 1) > 0.05).any()
    ):
        raise ValueError(f"In each row, the probabilities of {listed(values)} must be 0 or more and sum to 1. {REMEDY}")
    return found / totals


def _from_columns(data: Table, columns: list[Variable], counts: np.ndarray) -> np.ndarray:
    values = data.domain.class_var.values
    found, given = np.zeros((len(data), len(values))), []
    for column in columns:
        if (named := class_in_name(column.name, values)) is None:
            raise ValueError(f"The name '{column.name}' ends with none of the classes {listed(values)}. {REMEDY}")
        found[:, named[0]] += numbers_of(data, column)
        given.append(named[0])
    missing = [index for index in np.argsort(-counts, kind="stable") if counts[index] and index not in given]
    if len(columns) == 1 and missing and _only_strays_besides([*given, missing[0]], counts):
        found[:, missing[0]] = 1 - found.sum(axis=1)
    elif not _only_strays_besides(given, counts):
        raise ValueError(f"No column holds the probability of {listed(np.array(values)[missing])}. {REMEDY}")
    return found


def merged_by_class(given: Any, before: DiscreteVariable, after: DiscreteVariable) -> Any:
    """An array with a column for each spelling gets one for each class. Anything else stays as it is."""
    if before.values == after.values or np.asarray(given, dtype=object).shape[1:] != (len(before.values),):
        return given
    classes = np.array([*map(matcher(after.values), before.values)])
    return np.asarray(given) @ (classes[:, None] == np.arange(len(after.values)))


def in_order_of_labels(
    probabilities: np.ndarray, labels: np.ndarray, names: Sequence[str], *, is_named: bool
) -> tuple[np.ndarray, str]:
    """The (classes, rows) with each class in its place, and the repair if that took one."""
    if not (misplaced := misplaced_columns(probabilities, labels)):
        return probabilities, ""
    pairs = some_of([f"the one for '{names[column]}' fits '{names[label]}'" for column, label in misplaced.items()], 3)
    if is_named:
        raise ValueError(
            f"The columns of probabilities contradict their names: {pairs}. Either those names or the labels are "
            "swapped. Correct them with Edit Domain, or use no probabilities."
        )
    order = np.arange(len(probabilities))
    order[list(misplaced.values())] = list(misplaced)
    return probabilities[order], f"The columns of probabilities were put in order: {pairs}."


def probabilities_in(results: Results, data: Table) -> list[np.ndarray]:
    """Each model's probabilities for the rows of ``data``. A row that was tested several times gets their mean."""
    if results.data is None or results.probabilities is None or not results.data.domain.has_discrete_class:
        raise ValueError("The results hold no probabilities of classes. Take them from Test and Score.")
    place = _places(results, data)
    match, values = matcher(data.domain.class_var.values), results.data.domain.class_var.values
    columns = [(index, own) for index, value in enumerate(values) if (own := match(value)) is not None]
    if (place < 0).all() or len(columns) < 2:
        raise ValueError(OTHER_ROWS)
    tests, found = np.bincount(place[place >= 0], minlength=len(data)), []
    for probabilities in results.probabilities[working_models(results)]:
        sums = np.zeros((len(data), len(data.domain.class_var.values)))
        for index, own in columns:
            sums[:, own] += np.bincount(place[place >= 0], probabilities[place >= 0, index], len(data))
        found.append(sums / np.where(tests, tests, np.nan)[:, None])
    return found


def predictions_in(results: Results, data: Table, target: Variable) -> list[tuple[str, np.ndarray]]:
    """Each model's name and its first prediction for each row of ``data``: an index of the target's values."""
    values, match = results_class(results).values, matcher(target.values)
    if results.data is None:
        raise ValueError("The results do not hold the tested table. Evaluate with store_data=True.")
    if answers_among_features(results.data, None) is not None:
        raise ValueError("The models had the answers as a feature. Make that column a meta with Select Columns.")
    rows, first = np.unique(_places(results, data), return_index=True)
    codes = np.array([OTHER if (own := match(value)) is None else own for value in values])
    if (rows < 0).all() or (codes == OTHER).all():
        raise ValueError(OTHER_ROWS)
    found = []
    for index in working_models(results):
        predicted = np.full(len(data), BLANK, dtype=np.int16)
        predicted[rows[rows >= 0]] = codes[results.predicted[index][first[rows >= 0]].astype(np.intp)]
        found.append((learner_name(results, index), predicted))
    return found


def _places(results: Results, data: Table) -> np.ndarray:
    """By test: its row in ``data``, or -1."""
    same_rows = len(results.data) == len(data) and np.array_equal(results.data.Y, data.Y, equal_nan=True)
    first = ~pd.Index(data.ids).duplicated()
    place = np.r_[np.flatnonzero(first), -1][pd.Index(data.ids[first]).get_indexer(results.data.ids)]
    if same_rows and ((place < 0).all() or np.array_equal(results.data.ids, data.ids)):
        place = np.arange(len(data))
    return place[np.arange(len(place))[results.row_indices]]
