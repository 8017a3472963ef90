"""Positive and unlabeled rows as Positive-Unlabeled Prior gets them, made ready for an audit."""

import numpy as np
from Orange.data import DiscreteVariable, Table

from ..core.progress import Progress
from ..learners.positive_unlabeled import NaiveBayesPULearner
from ..tables.cells import set_aside
from ..tables.outputs import with_labels, without_repairs
from ..tables.two_class import as_target, combine, with_two_valued_class
from ..tables.validation import labeled_table
from .examination import Examination


def pool_table(
    data: Table, unlabeled: Table | None, label: DiscreteVariable | None, learner: NaiveBayesPULearner
) -> Table:
    """One table with the label as its class. Without ``label``, all of ``data`` is positive."""
    if unlabeled is not None:
        return combine(data, unlabeled, learner.positive, label, (learner.verified, learner.groups))
    if label is None:
        raise ValueError(
            "Choose the column that marks the positives; if it is not on offer, make it categorical with Edit Domain. "
            "Or connect the unlabeled rows as a second table."
        )
    return labeled_table(as_target(data, label), learner.positive)


def examine_pool(data: Table, learner: NaiveBayesPULearner, returned: np.ndarray, progress: Progress) -> Examination:
    """The rows in ``returned`` came unlabeled, and go back among those although they now carry the label."""
    two_class = with_two_valued_class(data, learner.positive)
    if len(returned):
        labels = two_class.Y.copy()
        labels[returned] = 1 - two_class.domain.class_var.values.index(learner.positive)
        two_class = with_labels(two_class, labels)
    dataset = learner._dataset(two_class)
    moved = dataset.data.domain.metas[len(data.domain.metas) :]
    return Examination(
        set_aside(without_repairs(data), moved), dataset, *learner._analyse(dataset, progress, rank=True)
    )
