"""How Positive-Unlabeled Prior opens its audit, and how that reads."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from Orange.data import ContinuousVariable, DiscreteVariable, Table

from ...cleaning.answer_log import AnswerLog
from ...cleaning.answered_table import MEASURE
from ...cleaning.audit import Audit
from ...cleaning.pool import examine_pool, pool_table
from ...core.fit import CHECKED
from ...core.progress import Progress
from ...learners.model import NaiveBayesCCCNModel
from ...learners.positive_unlabeled import NaiveBayesPULearner, pool_model
from ...results.prior_estimate import PriorEstimate, prior_verdict
from ...tables.outputs import with_metas
from ...tables.phrases import count_of
from ...tables.row_keys import RowIndex
from ...tables.validation import value_index
from .audit_job import Opened, Update
from .cards import feature_grid, texts_of_row
from .checking_widget import opened_audit, outlook, where_to_measure
from .desk import Card
from .row_list import Column, name_columns, number_column
from .score_plot import Histogram

PROBABILITY = "P(positive)"
HIT_WORDS = ("hit", "yes", "y", "true", "positive", "1")
CLEARED_WORDS = ("cleared", "clear", "no", "n", "false", "negative", "0")


def open_pool(
    data: Table,
    unlabeled: Table | None,
    label: DiscreteVariable | None,
    learner: NaiveBayesPULearner,
    id_column: str | None,
    log: AnswerLog,
    progress: Progress,
) -> Opened[Audit]:
    """A hit that has since been moved to the positives is counted where it came from, among the unlabeled rows."""
    table, found = pool_table(data, unlabeled, label, learner)
    is_labeled = value_index(table.domain.class_var, learner.positive) == table.Y
    index = RowIndex.of(table, learner.positive, id_column, is_labeled, leave_out=[learner.verified])
    answered = np.unique(log.rows(index))
    examination = examine_pool(table, found, learner, answered[(answered >= 0) & is_labeled[answered]], progress)
    negative, positive = examination.training.classes.tolist()
    synonyms = dict.fromkeys(HIT_WORDS, positive) | dict.fromkeys(CLEARED_WORDS, negative)
    return opened_audit(examination, index, synonyms=synonyms)


@dataclass(frozen=True)
class PoolView:
    update: Update[Audit]
    tally: str
    model: NaiveBayesCCCNModel
    p_positive: np.ndarray
    ranked: np.ndarray  # the unlabeled rows without an answer, from the likeliest positive
    histogram: Histogram
    two_class: Table
    all_rows: Table
    candidates: Table

    @classmethod
    def of(cls, update: Update[Audit], progress: Progress, *, margin: float) -> PoolView:
        audit, examination, kept = update.audit, update.audit._examination, update.audit._training.kept
        model = pool_model(examination.studied, audit._training, examination.study, audit._core_noise, progress)
        model.name = "Naive Bayes (PU)"
        is_labeled = audit._training.labels.by_row == 1
        p_positive, order = np.where(is_labeled, 1, audit._ranking.p_wrong), audit._ranking.order
        ranked, _ = order[~is_labeled[order]], audit._listed
        histogram = Histogram.of(audit._state.inputs.suspects.margin, is_labeled[kept], p_positive[kept])
        all_rows = with_metas(audit.data, [(ContinuousVariable(PROBABILITY, number_of_decimals=8), p_positive)])
        two_class = audit._with_answers(examination.studied)
        return cls(
            update, outlook(update, margin), model, p_positive, ranked, histogram, two_class, all_rows, all_rows[ranked]
        )

    @property
    def prior(self) -> PriorEstimate:
        assert self.model.prior_estimate is not None
        return self.model.prior_estimate

    @property
    def verdict(self) -> str:
        return prior_verdict(self.prior, where_to_measure(self.update.goal))

    @property
    def warnings(self) -> list[object]:
        return [*self.prior.warnings, *self.update.notes]

    @property
    def positive(self) -> int:
        return int(self.update.audit._training.classes[1])

    def columns(self) -> list[Column]:
        audit = self.update.audit
        return [
            *name_columns(audit._table, [self.update.id_column]),
            number_column(PROBABILITY, self.p_positive),
            Column(
                "Speaks for a positive", lambda row: ", ".join(audit._examination.explainer.reasons(row, self.positive))
            ),
        ]

    def expected_hits(self, top: int) -> str:
        rows = self.ranked[:top]
        hits = count_of(round(self.p_positive[rows].sum()), "hit")
        if self.prior.basis == CHECKED:
            return f"The top {len(rows):,} should hold about {hits}."
        return f"The top {len(rows):,} should hold about {hits}, or many more if only blatant cases were labeled."

    def card(self, row: int) -> Card:
        update, explainer, positive = self.update, self.update.audit._examination.explainer, self.positive
        choices, names = ["Cleared"] * 2, ["unlabeled rows"] * 2
        choices[positive], names[positive], remark = "Hit", "positives", update.conflict_in(row)
        if update.goal != MEASURE:
            reasons = ", ".join(explainer.reasons(row, positive)) or "its values in combination"
            remark += f"P(positive) is {self.p_positive[row]:.2f}. What speaks for a positive: {reasons}."
        grid = feature_grid(explainer, row, None if update.goal == MEASURE else positive, names)
        title = f"Is {update.name_of(row)} '{update.values[positive]}'?"
        return Card(title, choices, None, remark, texts_of_row(update.audit._table, row, update.id_column), grid)
