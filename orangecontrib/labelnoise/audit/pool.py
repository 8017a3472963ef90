"""The audit of a pool of unlabeled rows, as Positive-Unlabeled Prior gets it."""

from collections.abc import Sequence

import numpy as np
from Orange.data import DiscreteVariable, Table

from ..answers.log import AnswerLog
from ..learners.model import NaiveBayesCCCNModel
from ..learners.positive_unlabeled import NaiveBayesPULearner, pool_model
from ..progress import Progress
from ..tables.answers.own_sample import probability_column
from ..tables.cells import set_aside
from ..tables.outputs import with_labels
from ..tables.two_class import as_target, combine
from ..tables.validation import labeled_table
from .audit import Audit
from .opening import row_index, with_hits_unlabeled

HIT_WORDS = ("hit", "yes", "y", "true", "positive", "1")
CLEARED_WORDS = ("cleared", "clear", "no", "n", "false", "negative", "0")


class PoolAudit(Audit):
    """``Audit(positive=...)`` of one table or two, by the learner's method.

    It gives a model too, and so takes no text, confidence or probabilities, which new rows would not have.
    """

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
        aside = [learner.verified, learner.groups, sampled]
        table, leave_out = _as_one_table(data, unlabeled, label, learner.positive, aside), [learner.verified]
        if unlabeled is not None:  # a row that moves from one table to the other loses these
            metas = (var.name for var in table.domain.metas)
            leave_out += [name for name in metas if name not in data.domain or name not in unlabeled.domain]
        dataset = learner.dataset(set_aside(table, [probability_column(table, sampled)]))
        self.index = row_index(dataset.data, learner.positive, row_id, leave_out)
        evidence = learner.evidence(with_hits_unlabeled(dataset, log.on(self.index)), progress, rank=True)
        self._begin(evidence, dataset.data, sampled)
        self._passing = [learner.verified]
        self.positive = self.target.values.index(learner.positive)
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

    def expected_hits(self, count: int) -> int:
        """Among so many of the first candidates."""
        return round(self.p_positive[self.candidates[:count]].sum())

    def scores(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """By training row: how much it looks like the labeled positives, whether it is one, and ``p_positive``."""
        kept = self.evidence.training.kept
        return self.evidence.state.inputs.suspects.margin, self.is_labeled[kept], self.p_positive[kept]

    @property
    def two_class_data(self) -> Table:
        dataset = self._first.dataset
        return self._with_answers(set_aside(with_labels(self.table, dataset.table.Y, self.target), [dataset.groups]))


def _as_one_table(
    data: Table, unlabeled: Table | None, label: DiscreteVariable | None, positive: str, aside: Sequence[str | None]
) -> Table:
    """With the label as its class. Without ``label``, all of ``data`` is positive."""
    if unlabeled is not None:
        return combine(data, unlabeled, positive, label, aside)
    if label is None:
        raise ValueError(
            "Choose the column that marks the positives; if it is not on offer, make it categorical with Edit Domain. "
            "Or connect the unlabeled rows as a second table."
        )
    return labeled_table(as_target(data, label), positive)
