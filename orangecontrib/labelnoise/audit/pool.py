"""The audit of a pool of unlabeled rows, as Positive-Unlabeled Prior gets it."""

import numpy as np
from Orange.data import DiscreteVariable, Table

from ..answers.log import AnswerLog
from ..learners.model import NaiveBayesCCCNModel
from ..learners.positive_unlabeled import NaiveBayesPULearner, pool_model
from ..progress import Progress
from ..tables.cells import set_aside
from ..tables.outputs import with_labels, without_repairs
from ..tables.two_class import as_target, combine, with_two_valued_class
from ..tables.validation import labeled_table
from .audit import Audit
from .opening import row_index

HIT_WORDS = ("hit", "yes", "y", "true", "positive", "1")
CLEARED_WORDS = ("cleared", "clear", "no", "n", "false", "negative", "0")


class PoolAudit(Audit):
    """A hit that has since been moved to the positives is counted where it came from, among the unlabeled rows."""

    has_own_labels = False

    def __init__(
        self,
        data: Table,
        unlabeled: Table | None,
        label: DiscreteVariable | None,
        learner: NaiveBayesPULearner,
        *,
        sampled: str | None,
        row_id: str | None,
        log: AnswerLog,
        progress: Progress,
    ) -> None:
        table, leave_out = _as_one_table(data, unlabeled, label, learner), [learner.verified]
        if unlabeled is not None:  # a row that moves from one table to the other loses these
            metas = (var.name for var in table.domain.metas)
            leave_out += [name for name in metas if name not in data.domain or name not in unlabeled.domain]
        self.index = row_index(table, learner.positive, row_id, leave_out)
        two_class = with_two_valued_class(table, learner.positive)
        self.positive = two_class.domain.class_var.values.index(learner.positive)
        if (is_moved := (self.positive == two_class.Y) & (log.on(self.index).answers == self.positive)).any():
            two_class = with_labels(two_class, np.where(is_moved, 1 - self.positive, two_class.Y))
        evidence = learner.evidence(learner.dataset(two_class), progress, rank=True)
        now_metas = evidence.dataset.data.domain.metas[len(table.domain.metas) :]
        self._begin(evidence, set_aside(without_repairs(table), now_metas), sampled)
        self._passing = [learner.verified]
        self.synonyms = dict.fromkeys(HIT_WORDS, self.positive) | dict.fromkeys(CLEARED_WORDS, 1 - self.positive)
        self.resume(log)

    def model(self, progress: Progress) -> NaiveBayesCCCNModel:
        return pool_model(self.evidence, progress)

    @property
    def is_labeled(self) -> np.ndarray:
        return self._first.training.labels.by_row == 1

    @property
    def p_positive(self) -> np.ndarray:
        return np.where(self.is_labeled, 1, self.ranking.p_wrong)

    @property
    def candidates(self) -> np.ndarray:
        """The unlabeled rows without an answer, from the likeliest positive."""
        return self.ranking.order[~self.is_labeled[self.ranking.order]]

    @property
    def two_class_data(self) -> Table:
        dataset = self._first.dataset
        return self._with_answers(set_aside(dataset.data, [dataset.groups]))


def _as_one_table(
    data: Table, unlabeled: Table | None, label: DiscreteVariable | None, learner: NaiveBayesPULearner
) -> Table:
    """With the label as its class. Without ``label``, all of ``data`` is positive."""
    if unlabeled is not None:
        return combine(data, unlabeled, learner.positive, label, (learner.verified, learner.groups))
    if label is None:
        raise ValueError(
            "Choose the column that marks the positives; if it is not on offer, make it categorical with Edit Domain. "
            "Or connect the unlabeled rows as a second table."
        )
    return labeled_table(as_target(data, label), learner.positive)
