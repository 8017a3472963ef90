"""A table with its labels mended."""

import numpy as np
from Orange.data import DiscreteVariable, Table

from ..cells import column_called, texts_of
from ..outputs import labels_like, with_labels, with_metas
from .answer_column import NO_CLASS, without_mark

OLD_LABEL, CHANGED_BY, SOURCES = "Old label", "Changed by", ("answer", "suggestion")
# In Table.attributes
SUSPECTS_REMOVED = "suspect rows were removed"


def mended_table(data: Table, answers: np.ndarray, suggested: np.ndarray, removed: np.ndarray | None = None) -> Table:
    """Without the ``removed`` rows, and those that have no class."""
    labels = np.where(answers >= 0, answers, suggested)
    source = np.where((labels == data.Y) | np.isnan(labels), np.nan, answers < 0)
    columns = [(labels_like(data.domain.class_var, OLD_LABEL), data.Y), (DiscreteVariable(CHANGED_BY, SOURCES), source)]
    table, stays = with_metas(with_labels(without_mark(data), labels), columns), answers != NO_CLASS
    if removed is not None and len(removed):
        stays[removed], table.attributes[SUSPECTS_REMOVED] = False, True
    return table if stays.all() else table[np.flatnonzero(stays)]


def is_mended(data: Table) -> bool:
    """Whether mending has changed a label of this table, or removed a suspect row."""
    if (column := column_called(data.domain, CHANGED_BY)) is None:
        return False
    return bool(data.attributes.get(SUSPECTS_REMOVED) or set(SOURCES) & set(texts_of(data, column)[0]))
