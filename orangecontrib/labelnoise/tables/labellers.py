"""Further columns that label the same rows: other models, prompts or people."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Collection, Sequence

import numpy as np
import scipy.sparse as sp
from Orange.data import DiscreteVariable, Table, Variable

from ..core.features.rows import BLANK
from .cells import BLANKS, categorical, matcher, named_column, spelling, texts_of
from .own_columns import own_columns
from .phrases import listed
from .rater_names import CHECKED_NAME, PERSON_NAME

OTHER = -2  # a label that is none of the classes, and so is always wrong
MOST_LABELLERS, READ_ROWS, READ_COLUMNS = 50, 500, 200
# Any feature may have these values, so they alone do not show that a column is about the same thing.
COMMON_VALUES = re.compile(r"-?\d+|yes|no|y|n|true|false|t|f|low|medium|high|none|other|.")
MODEL_NAME = re.compile(r"model|prompt|predict|gpt|llm|llama|claude|gemini|mistral|(?<![a-z])shot", re.IGNORECASE)
LABELLED_NAME = re.compile(r"label|vote", re.IGNORECASE)
# A guessed column has a class in this share of the rows, and few other values.
LEAST_FILLED, MOST_OTHERS = 0.5, 0.1


def are_telling(values: Sequence[str]) -> bool:
    return not all(COMMON_VALUES.fullmatch(spelling(value)) for value in values)


def read_labels(data: Table, column: Variable, target: DiscreteVariable) -> np.ndarray:
    """By row: an index of the target's values, BLANK or OTHER."""
    (texts, index), match = texts_of(data, column), matcher(target.values)
    codes = [BLANK if spelling(text) in BLANKS else OTHER for text in texts]
    codes = [code if (found := match(text)) is None else found for code, text in zip(codes, texts, strict=True)]
    return np.array(codes, dtype=np.int16)[index]


def labeller_columns(data: Table, names: Sequence[str] | str) -> list[Variable]:
    """The target is left out, since it is a labeller anyway."""
    target, names = data.domain.class_var, [names] * bool(names) if isinstance(names, str) else names
    columns = [var for var in dict.fromkeys(named_column(data.domain, one, "labels") for one in names) if var != target]
    if len(columns) > MOST_LABELLERS:
        raise ValueError(f"There are {len(columns):,} labellers, and the limit is {MOST_LABELLERS}. Choose fewer.")
    for column in columns:
        if not ((labels := read_labels(data, column, target)) >= 0).sum() > np.sum(labels == OTHER):
            raise ValueError(
                f"The labels in '{column.name}' are {listed(filter(None, texts_of(data, column)[0])) or 'all blank'}, "
                f"but '{target.name}' has {listed(target.values)}. Give them the same names with Edit Domain."
            )
    return columns


def possible_labellers(data: Table, is_wanted: Callable[[Variable], bool] = lambda _: True) -> list[Variable]:
    """The columns that mostly hold the target's classes. Sparse features are words."""
    domain = data.domain
    features = [] if sp.issparse(data.X) else categorical(domain.attributes[:READ_COLUMNS])
    if not are_telling(domain.class_var.values) and not sp.issparse(data.X):
        features = list(domain.attributes[:READ_COLUMNS])  # grades are read as numbers
    if not (columns := [var for var in (*features, *domain.metas) if not var.is_time and is_wanted(var)]):
        return []
    some = data[:: len(data) // READ_ROWS + 1]

    def holds_classes(column: Variable) -> bool:
        labels = read_labels(some, column, domain.class_var)
        return bool(np.mean(labels >= 0) >= LEAST_FILLED and np.mean(labels == OTHER) <= MOST_OTHERS)

    found = list(filter(holds_classes, columns))
    ours = own_columns(some) if found else ()
    return [var for var in found if var.name not in ours]


def guess_labellers(data: Table, taken: Collection[Variable | None]) -> list[str]:
    """A column that is named like the truth is for the user to call an answer, or a labeller."""
    target = data.domain.class_var

    def is_named_like_one(name: str) -> bool:
        shared = os.path.commonprefix([name, target.name])
        is_sibling = len(shared) > 2 and bool(re.search(r"[\W_]", shared))
        return is_sibling or any(pattern.search(name) for pattern in (PERSON_NAME, MODEL_NAME, LABELLED_NAME))

    needs_name = not are_telling(target.values)

    def is_wanted(column: Variable) -> bool:
        is_free = column not in taken and not CHECKED_NAME.search(column.name)
        return is_free and (not needs_name or is_named_like_one(column.name))

    return [var.name for var in possible_labellers(data, is_wanted)][:MOST_LABELLERS]
