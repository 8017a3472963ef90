"""A table with its labels mended."""

from collections.abc import Mapping
from enum import IntEnum

import numpy as np
from Orange.data import DiscreteVariable, Table

from ..cells import column_called, texts_of
from ..outputs import labels_like, with_labels, with_metas
from .answer_column import NO_CLASS, without_mark

OLD_LABEL, CHANGED_BY, SOURCES = "Old label", "Changed by", ("answer", "suggestion")
# A column, since a table's attributes do not survive an Excel file
SUSPECTS_REMOVED = "Suspects removed"
# The columns that a saved table gains, after the name of its labels
OLD, STATUS = "{} (old)", "{} (status)"


class RowStatus(IntEnum):
    """Of a row in a saved table. Later releases must know the words."""

    CONFIRMED, CORRECTED, DISPUTED, NO_CLASS, SUGGESTED, UNCONFIRMED, REVOTED, REMOVED, UNCHECKED = range(9)
    CONFLICT, COPY, LEAK, OUTLIER, UNREADABLE = range(9, 14)

    @property
    def words(self) -> str:
        return STATUS_WORDS[self]


STATUS_WORDS = (
    "confirmed",
    "corrected",
    "disputed",
    "no class",
    "changed on a confirmed suggestion",
    "changed on an unconfirmed suggestion",
    "changed with the raters' weights",
    "removed as a suspect",
    "unchecked",
    "removed as a copy with another label",
    "removed as a copy",
    "removed as a copy of a held-out row",
    "removed as resembling nothing else",
    "removed as unreadable",
)
# Whatever their labels are
LABEL_FREE_REMOVALS = RowStatus.COPY, RowStatus.LEAK, RowStatus.OUTLIER, RowStatus.UNREADABLE
LEFT_OUT = RowStatus.NO_CLASS, RowStatus.REMOVED, RowStatus.CONFLICT, *LABEL_FREE_REMOVALS


def saved_statuses(data: Table) -> set[str]:
    """Empty unless the table is one that we have saved."""
    column = column_called(data.domain, STATUS.format(data.domain.class_var.name)) if data.domain.class_var else None
    return set() if column is None else {*texts_of(data, column)[0]} & {*STATUS_WORDS}


def mended_table(
    data: Table, answers: np.ndarray, suggested: np.ndarray, removals: Mapping[RowStatus, np.ndarray] | None = None
) -> Table:
    """Without the ``removals``, and the rows that have no class."""
    labels = np.where(answers >= 0, answers, suggested)
    source = np.where((labels == data.Y) | np.isnan(labels), np.nan, answers < 0)
    columns = [(labels_like(data.domain.class_var, OLD_LABEL), data.Y), (DiscreteVariable(CHANGED_BY, SOURCES), source)]
    stays = answers != NO_CLASS
    for rows in (removals := removals or {}).values():
        stays[rows] = False
    if any(len(rows) for reason, rows in removals.items() if reason not in LABEL_FREE_REMOVALS):
        columns.append((DiscreteVariable(SUSPECTS_REMOVED, ("yes",)), np.zeros(len(data))))
    table = with_metas(with_labels(without_mark(data), labels), columns)
    return table if stays.all() else table[np.flatnonzero(stays)]


def were_applied(data: Table, is_answered: np.ndarray, answers: np.ndarray) -> bool:
    """Whether these answers, rather than new ones, are those that have mended the labels."""
    if (column := column_called(data.domain, CHANGED_BY)) is None:
        return False
    texts, index = texts_of(data, column)
    by_answer = np.array([text == SOURCES[0] for text in texts])[index]
    return bool(by_answer.any() and (is_answered & (answers == data.Y))[by_answer].all())


def is_mended(data: Table) -> bool:
    """Whether mending has changed a label of this table, or removed a suspect row."""
    if saved_statuses(data) - {one.words for one in (RowStatus.CONFIRMED, RowStatus.UNCHECKED, *LABEL_FREE_REMOVALS)}:
        return True
    if (column := column_called(data.domain, CHANGED_BY)) is None:
        return False
    # Earlier releases noted the removal in the attributes of the tables that users saved.
    was_cut = column_called(data.domain, SUSPECTS_REMOVED) is not None or "suspect rows were removed" in data.attributes
    return was_cut or bool(set(SOURCES) & set(texts_of(data, column)[0]))
