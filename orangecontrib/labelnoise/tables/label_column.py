"""The column of labels in a table that has no target, or the wrong one."""

import re
from collections import Counter

import numpy as np
import scipy.sparse as sp
from Orange.data import DiscreteVariable, Domain, Table, Variable
from Orange.data.variable import MISSING_VALUES

from .answers.roles import CONFIDENCE_NAME, columns_from_labels
from .answers.row_keys import PASSING
from .cells import named_column, texts_of
from .labellers import are_telling
from .outputs import rebuilt
from .rater_names import CHECKED_NAME, ID_NAME, PERSON_NAME
from .two_class import as_target
from .validation import check_class_count, check_rows

# From the surest
LABEL_NAMES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"^(labels?|class|target|y)$",
        r"(?<![a-z])(labels?|class|target)(?![a-z])",
        r"categor|annotation|verdict|outcome|diagnos|sentiment|stance|intent|topic|predict|decision|rating|tags?$",
    )
]
READ_ROWS, READ_COLUMNS = 2000, 200
# In a column of classes, at most this share of the cells differ from all before them.
MOST_DISTINCT = 0.6


def label_candidates(data: Table) -> list[Variable]:
    """The targets, and the columns whose few values could be classes. Sparse features are words."""
    domain, some = data.domain, data[:: len(data) // READ_ROWS + 1]
    features = () if sp.issparse(data.X) else domain.attributes
    others = dict.fromkeys([*domain.metas, *features[:READ_COLUMNS], *features[-READ_COLUMNS:]])
    ours = columns_from_labels(list(others), domain)
    usable = (var for var in others if not PASSING.fullmatch(var.name) and var not in ours)
    return [*domain.class_vars, *(var for var in usable if _holds_classes(some, var))]


def _holds_classes(some: Table, column: Variable) -> bool:
    if column.is_discrete or column.is_time:
        return column.is_discrete and len(column.values) > 1
    if column.is_continuous and not _is_whole(some, column):
        return False
    texts, index = texts_of(some, column)
    is_filled = np.array([text.strip() not in MISSING_VALUES for text in texts])
    return 1 < is_filled.sum() <= MOST_DISTINCT * is_filled[index].sum()


def _is_whole(data: Table, column: Variable) -> bool:
    numbers = np.asarray(data.get_column(column), dtype=float)
    return bool((np.isnan(numbers) | (numbers == numbers.round())).all())


def guess_label(data: Table, candidates: list[Variable]) -> str:
    """The one target, or "" of several. Without any: by name, the first labeller, or the last that is no number."""
    if targets := data.domain.class_vars:
        return targets[0].name if len(targets) == 1 else ""

    # Columns with the same telling values are labellers, and the first is the main one.
    same_values = Counter(frozenset(var.values) for var in candidates if var.is_discrete)
    labellers = [
        var
        for var in candidates
        if var.is_discrete
        and same_values[frozenset(var.values)] > 1
        and are_telling(var.values)
        and not CHECKED_NAME.search(var.name)
    ]

    def likeness(column: Variable) -> tuple[bool | int, ...]:
        name = column.name.strip()
        is_other = any(pattern.search(name) for pattern in (CHECKED_NAME, CONFIDENCE_NAME, PERSON_NAME, ID_NAME))
        by_name = (bool(pattern.search(name)) for pattern in LABEL_NAMES)
        return not is_other, *by_name, column in labellers[:1], not column.is_continuous

    return max(reversed(candidates), key=likeness).name if candidates else ""


def with_label(data: Table, name: str) -> Table:
    """With this column as its target. Text and whole numbers become classes."""
    check_rows(data)
    column = named_column(data.domain, name, "labels")
    if column.is_discrete:
        return as_target(data, column)
    if column.is_continuous and (column.is_time or not _is_whole(data, column)):
        raise ValueError(
            f"'{column.name}' holds measurements, and not classes. Choose another column of labels, "
            "or cut it into classes with Discretize or Edit Domain."
        )
    texts, index = texts_of(data, column)
    classes = [text for text in dict.fromkeys(texts) if text.strip() not in MISSING_VALUES]
    check_class_count(column.name, len(classes), len(data))
    target = DiscreteVariable(column.name, sorted(classes) if column.is_string else classes)
    codes = {value: code for code, value in enumerate(target.values)}
    labels = np.array([codes.get(text, np.nan) for text in texts], dtype=float)[index]

    domain = data.domain
    features = [place for place, var in enumerate(domain.attributes) if var is not column]
    metas = [var for var in domain.metas + domain.class_vars if var is not column]
    cells = np.empty((len(data), len(metas)), dtype=object)
    for place, var in enumerate(metas):
        cells[:, place] = data.get_column(var)
    changed = Domain([domain.attributes[place] for place in features], target, metas)
    return rebuilt(data, changed, labels, cells, data.X[:, features])
