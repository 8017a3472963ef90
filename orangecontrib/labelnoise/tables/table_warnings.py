"""What Orange's readers may have made of a file, and labels that are no classes."""

import re
from collections.abc import Collection
from typing import Any

import numpy as np
from Orange.data import DiscreteVariable, Table, Variable

from ..core.warning import NoiseWarning
from .cells import PLAIN_NUMBER, categorical, texts_of
from .outputs import value_counts
from .phrases import listed
from .sentences import worded
from .tags import holds_tags
from .validation import REREAD

NUMBER = re.compile(r"[-+−]?[$€£]? ?(\d+([.,' \u00a0\u202f]\d+)*|[.,]\d+)([eE][-+]?\d+)? ?[%$€£]?")
# A column is an ID if it has more values than this, and as many as this part of the rows.
FEWEST_IDS, ID_SHARE = 20, 0.75
ROWS_ABOVE_A_HEADER = 5


def label_warnings(variable: DiscreteVariable, labels: np.ndarray) -> list[NoiseWarning]:
    occurring = [variable.values[index] for index in np.flatnonzero(value_counts(variable, labels))]
    return [worded("tags_as_labels")] if holds_tags(occurring) else []


def column_warnings(data: Table, roles: Collection[Variable | None] = ()) -> list[NoiseWarning]:
    """Numbers that were read as categories or text. "1,234" has two meanings, so they are left as they are."""
    misread = [
        var for var in categorical(data.domain.attributes) if len(var.values) > 2 and _misread_numbers(var.values)
    ]
    misread += [var for var in data.domain.metas if var.is_string and _misread_numbers(some_texts(data, var))]
    names = listed(var.name for var in misread if var not in roles)
    return [worded("misread_numbers", names)] if names else []


def check_header(data: Table) -> None:
    """Under a title, Orange numbers the columns and reads their names as a row. A file without any header is sound."""
    target = data.domain.class_var
    if not re.fullmatch(r"Feature \d+", target.name):
        return
    is_header = np.ones(min(len(data), ROWS_ABOVE_A_HEADER + 1), dtype=bool)
    for column in (target, *data.domain.attributes, *data.domain.metas):
        texts, index = texts_of(data, column)
        is_name = np.array([bool(text) and not NUMBER.fullmatch(text) for text in texts]) & (np.bincount(index) == 1)
        if not (is_header := is_header & is_name[index[: len(is_header)]]).any():
            return
    raise ValueError(f"Row {is_header.argmax() + 1} holds the columns' names, as under a title in the file. {REREAD}")


def id_features(data: Table, n_rows: float) -> list[Variable]:
    """Categorical features in which nearly every row has its own value. ``n_rows`` counts the weights."""
    fewest = max(FEWEST_IDS, ID_SHARE * n_rows)
    return [
        var
        for var in categorical(data.domain.attributes)
        if len(var.values) > fewest and np.count_nonzero(value_counts(var, data.get_column(var))) > fewest
    ]


def some_texts(data: Table, variable: Variable) -> list[str]:
    return list({str(text).strip() for text in data[:200].get_column(variable)} - {"", "?", "nan"})


def _misread_numbers(texts: Any) -> bool:
    """Numbers that are spelled in a way that Orange does not read, or many numbers among a few words."""
    numbers = [text for text in texts[:200] if NUMBER.fullmatch(text)]
    words = len(texts[:200]) - len(numbers)
    if words > 3 or len(numbers) < 3:
        return False
    return (words > 0 and len(numbers) >= 10) or not all(map(PLAIN_NUMBER.fullmatch, numbers))
