"""Positive and unlabeled rows as Positive-Unlabeled Prior gets them, made ready for an audit."""

import numpy as np
from Orange.data import DiscreteVariable, Table

from ..core.progress import Progress
from ..core.warning import NoiseWarning
from ..learners.positive_unlabeled import NaiveBayesPULearner
from ..tables.dataset import assign_roles
from ..tables.outputs import with_labels
from ..tables.table_warnings import UNLABELED, label_warnings
from ..tables.two_class import as_target, combine, with_two_valued_class
from ..tables.validation import labeled_table
from .examination import Examination


def pool_table(
    data: Table, unlabeled: Table | None, label: DiscreteVariable | None, learner: NaiveBayesPULearner
) -> tuple[Table, list[NoiseWarning]]:
    """One table with the label as its class. Without ``label``, all of ``data`` is positive."""
    if unlabeled is not None:
        return combine(data, unlabeled, learner.positive, label, (learner.verified, learner.groups))
    if label is None:
        raise ValueError(
            "Choose the column that marks the positives; if it is not on offer, make it categorical with Edit Domain. "
            "Or connect the unlabeled rows as a second table."
        )
    data = labeled_table(as_target(data, label))
    return data, label_warnings(label, data.Y, UNLABELED)


def examine_pool(
    data: Table, found: list[NoiseWarning], learner: NaiveBayesPULearner, returned: np.ndarray, progress: Progress
) -> Examination:
    """The rows in ``returned`` came unlabeled, and go back among those although they now carry the label."""
    two_class = with_two_valued_class(data, learner.positive)
    if len(returned):
        labels = two_class.Y.copy()
        labels[returned] = 1 - two_class.domain.class_var.values.index(learner.positive)
        two_class = with_labels(two_class, labels)
    table, roles = assign_roles(two_class, learner.verified, learner.groups)
    return Examination(data, table, *learner._analyse(table, roles, found, progress, rank=True))
