"""The column that says whether a row is for training, validation or testing."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence

import numpy as np
from Orange.data import DiscreteVariable, Table, Variable

from .cells import BLANKS, categorical, spelling, texts_of
from .outputs import with_labels, with_metas, with_repair

SPLIT = "split"
# In the order in which a model meets them
STAGES = [
    re.compile(rf"([a-z]+[ _-])?({names})([ _-]?(set|data|split|images))?[ _-]?\d*", re.IGNORECASE)
    for names in ("train|training", "val|valid|validation|dev|development", "test|testing|eval|evaluation|holdout")
]
TRAINING, NO_STAGE = 0, -1
SEARCHED_ROWS, SEARCHED_COLUMNS, MOST_SPLITS = 5000, 1000, 6


def stage_of(name: str) -> int:
    return next((stage for stage, names in enumerate(STAGES) if names.fullmatch(name.strip())), NO_STAGE)


def are_splits(names: Collection[str]) -> bool:
    """A training split, and others. A class or a source that is called "test" makes no split."""
    stages = {stage_of(name) for name in names}
    return len(names) <= MOST_SPLITS and NO_STAGE not in stages and TRAINING in stages and len(stages) > 1


def guess_split(data: Table, taken: Collection[Variable | None]) -> str:
    some = data[:: len(data) // SEARCHED_ROWS + 1]
    for column in (*data.domain.metas, *categorical(data.domain.attributes[:SEARCHED_COLUMNS])):
        if not column.is_continuous and column not in taken:
            names = column.values if column.is_discrete else texts_of(some, column)[0]
            if are_splits({*map(spelling, names[: 2 * MOST_SPLITS])} - BLANKS):
                return column.name
    return ""


def read_stages(data: Table, column: Variable) -> np.ndarray:
    """By row: of two copies, the one with the lower number is on the training side. NO_STAGE for a blank.

    If the names do not say which, the larger split is taken to train.
    """
    names, index = texts_of(data, column)
    stages = np.array([stage_of(name) for name in names])
    is_named = np.array([spelling(name) not in BLANKS for name in names])
    if (stages[is_named] == NO_STAGE).any():
        sizes = np.bincount(index, minlength=len(names))
        stages = np.lexsort((-sizes, stages != TRAINING)).argsort()
    return np.where(is_named, stages, NO_STAGE)[index]


def splits_and_classes(folders: Sequence[Sequence[str]]) -> list[tuple[str, str]]:
    """For each path of folders, its split and its class, or "". What all paths share is no part of a class."""
    splits = [""] * len(folders)
    for level in range(max(map(len, folders), default=0)):
        if are_splits({path[level] for path in folders if len(path) > level}):
            splits = ["".join(path[level : level + 1]) for path in folders]
            folders = [[*path[:level], *path[level + 1 :]] for path in folders]
            break
    for end, rest in (0, slice(1, None)), (-1, slice(-1)):
        while len({path[end] for path in folders if path}) == 1 and any(len(path) > 1 for path in folders):
            folders = [path[rest] for path in folders]
    return [(split, "/".join(path)) for split, path in zip(splits, folders, strict=True)]


def classes_apart(values: Sequence[str]) -> list[tuple[str, str]]:
    """Each value's split and class. Without splits, the values are the classes as they stand."""
    found = splits_and_classes([re.split(r"[/\\]", value) for value in values])
    return found if any(split for split, _ in found) else [("", value) for value in values]


def with_split_apart(data: Table) -> Table:
    """Import Images calls its classes "train/cat" and "test/cat", which are one class in two splits."""
    target = data.domain.class_var
    found = classes_apart(target.values)
    splits, classes = [split for split, _ in found], [name for _, name in found]
    if not any(splits) or len({*filter(None, classes)}) < 2:
        return data

    def column(name: str, by_value: Sequence[str]) -> tuple[DiscreteVariable, np.ndarray]:
        codes = {value: code for code, value in enumerate(dict.fromkeys(filter(None, by_value)))}
        lookup = np.array([*(codes.get(value, np.nan) for value in by_value), np.nan])
        return DiscreteVariable(name, [*codes]), lookup[np.fmin(data.Y, len(by_value)).astype(np.intp)]

    variable, labels = column(target.name, classes)
    table = with_metas(with_labels(data, labels, variable), [column(SPLIT, splits)])
    return with_repair(table, f"Labels such as '{target.values[0]}' are read as a split and a class.")
