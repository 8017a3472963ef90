"""Whether a table's labels can be taken for the truth, and where the truth is if they cannot."""

import zlib

import numpy as np
from Orange.data import DiscreteVariable, Domain, Table

from ..core.features.rows import UNCHECKED
from .answers.answer_column import ANSWER, read_answers
from .answers.mended_table import RowStatus, is_mended, saved_statuses
from .cells import column_called
from .outputs import with_labels

# In Variable.attributes, so that Label Noise's columns are found under any name
ROLE, TRUE_LABEL, FLIPPED = "label noise", "True label", "Flipped"


def label_checksum(labels: np.ndarray) -> int:
    return zlib.crc32(labels[~np.isnan(labels)].astype(np.int32).tobytes())


def column_in_role(domain: Domain, role: str) -> DiscreteVariable | None:
    """The meta that Label Noise added for this target: TRUE_LABEL or FLIPPED."""
    wanted = f"{role} of {domain.class_var.name}"
    return next((var for var in domain.metas if var.is_discrete and var.attributes.get(ROLE) == wanted), None)


def true_labels(data: Table) -> np.ndarray | None:
    """The labels from before Label Noise changed them, if the table has been through it."""
    column = column_in_role(data.domain, TRUE_LABEL)
    if column is None or column.values != data.domain.class_var.values:
        return None
    return data.get_column(column).astype(float)


def with_clean_labels(data: Table) -> Table:
    """For an experiment that takes the labels for the truth: without the changes that Label Noise made."""
    if (truth := true_labels(data)) is not None:
        return data if np.array_equal(truth, data.Y, equal_nan=True) else with_labels(data, truth)
    if is_partly_mended(data):
        raise ValueError(
            "These labels were mended to suit the features, so they cannot stand for the truth. "
            "Use a table whose labels are known to be right."
        )
    return data


def is_partly_mended(data: Table) -> bool:
    """Mending changes the labels that the features dispute. That is the truth only if every label is an answer."""
    if not data.domain.has_discrete_class or not is_mended(data):
        return False
    if statuses := saved_statuses(data):
        return bool(statuses - {RowStatus.CONFIRMED.words, RowStatus.CORRECTED.words, RowStatus.NO_CLASS.words})
    answers = read_answers(data, column_called(data.domain, ANSWER), data.domain.class_var, otherwise=UNCHECKED)
    return bool(((answers != data.Y) & ~np.isnan(data.Y)).any())
