"""How Positive-Unlabeled Prior opens its audit, and how that reads."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from Orange.data import DiscreteVariable, Table

from ....answers.fingerprint import Question
from ....answers.items import Items
from ....answers.located import locate
from ....answers.log import AnswerLog
from ....answers.row_index import RowIndex
from ....audit.answered_table import MEASURE
from ....audit.audit import Audit
from ....audit.pool import examine_pool, pool_table
from ....core.noise.estimate import CHECKED
from ....core.progress import Progress
from ....lab.ground_truth import FLIPPED
from ....learners.model import NaiveBayesCCCNModel
from ....learners.positive_unlabeled import NaiveBayesPULearner, pool_model
from ....results.prior_estimate import PriorEstimate, prior_verdict
from ....tables.answers.row_keys import model_outputs
from ....tables.cells import set_aside
from ....tables.outputs import leading_with, rounded_column, with_metas
from ....tables.phrases import count_of
from ....tables.two_class import two_valued
from ....tables.validation import value_index
from ..desk.cards import feature_grid, plain_grid
from ..desk.columns import Column, name_columns, number_column
from ..desk.row_page import Card
from ..plots.score_plot import Histogram
from .audit_job import Opened, Update
from .checking_widget import opened_audit, outlook, where_to_measure
from .view import View

PROBABILITY = "P(positive)"
HIT_WORDS = ("hit", "yes", "y", "true", "positive", "1")
CLEARED_WORDS = ("cleared", "clear", "no", "n", "false", "negative", "0")


def open_pool(
    data: Table,
    unlabeled: Table | None,
    label: DiscreteVariable | None,
    learner: NaiveBayesPULearner,
    id_column: str | None,
    sampled: str | None,
    log: AnswerLog,
    progress: Progress,
) -> Opened[Audit]:
    """A hit that has since been moved to the positives is counted where it came from, among the unlabeled rows."""
    table = pool_table(data, unlabeled, label, learner)
    is_labeled = value_index(table.domain.class_var, learner.positive) == table.Y
    classes, target = two_valued(table.domain.class_var, learner.positive).values, table.domain.class_var
    hit = classes.index(learner.positive)
    leave_out = [learner.verified, *model_outputs(table.domain, target.values)]
    if unlabeled is not None:  # a row that moves from one table to the other loses these
        leave_out += [
            var.name for var in table.domain.metas if var.name not in data.domain or var.name not in unlabeled.domain
        ]
    question, labels = Question((target.name,), learner.positive), np.where(is_labeled, hit, 1.0 - hit)
    index = RowIndex(table, question, classes, labels, id_column, leave_out=leave_out, is_labeled=is_labeled)
    moved = np.flatnonzero(is_labeled & (locate(log, index).answers == hit))
    examination = examine_pool(table, learner, moved, progress)
    items = Items.of(table, target.values, index.fingerprint.id_column, swaying=[learner.verified, FLIPPED])
    negative, positive = examination.training.classes.tolist()
    synonyms = dict.fromkeys(HIT_WORDS, positive) | dict.fromkeys(CLEARED_WORDS, negative)
    return opened_audit(examination, index, items, sampled, synonyms=synonyms)


@dataclass(frozen=True)
class PoolView(View):
    update: Update[Audit]
    verdict: str
    outlook: str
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
        model = pool_model(examination.dataset, audit._training, examination.analysis, audit._core_noise, progress)
        model.name = "Naive Bayes (PU)"
        is_labeled = audit._training.labels.by_row == 1
        p_positive, order = np.where(is_labeled, 1, audit._ranking.p_wrong), audit._ranking.order
        ranked, _ = order[~is_labeled[order]], audit._listed
        histogram = Histogram.of(audit._state.inputs.suspects.margin, is_labeled[kept], p_positive[kept])
        all_rows = with_metas(audit.data, [(rounded_column(PROBABILITY, 4), p_positive)])
        dataset = examination.dataset
        two_class = audit._with_answers(set_aside(dataset.data, [dataset.groups]))
        assert model.prior_estimate is not None
        verdict = prior_verdict(model.prior_estimate, where_to_measure(update.goal))
        return cls(
            update,
            verdict,
            outlook(update, margin),
            model,
            p_positive,
            ranked,
            histogram,
            two_class,
            all_rows,
            leading_with(all_rows[ranked], all_rows.domain.metas[-1:]),
        )

    @property
    def prior(self) -> PriorEstimate:
        assert self.model.prior_estimate is not None
        return self.model.prior_estimate

    @property
    def names(self) -> list[str]:
        return ["Hit", "Cleared"] if self.positive == 0 else ["Cleared", "Hit"]

    @property
    def warnings(self) -> list[object]:
        return [*self.prior.warnings, *self.update.notes]

    @property
    def repairs(self) -> Sequence[str]:
        return self.update.audit._training.repairs

    @property
    def positive(self) -> int:
        return int(self.update.audit._training.classes[1])

    def columns(self) -> list[Column]:
        audit, explainer = self.update.audit, self.update.audit._examination.explainer
        reasons = Column(
            "Values that point to a positive", lambda row: ", ".join(explainer.reasons(row, self.positive))
        )
        return [
            *name_columns(audit._table, [self.update.id_column]),
            *self.item_columns,
            number_column(PROBABILITY, self.p_positive),
            *([] if self.item_columns else [reasons]),
        ]

    def listed_classes(self, rows: np.ndarray) -> tuple[None, np.ndarray]:
        return None, np.full(len(rows), float(self.positive))

    def expected_hits(self, top: int) -> str:
        rows = self.ranked[:top]
        hits = count_of(round(self.p_positive[rows].sum()), "positive")
        if self.prior.basis == CHECKED:
            return f"The top {len(rows):,} rows should hold about {hits}."
        return (
            f"The top {len(rows):,} rows should hold about {hits}, or many more if only the obvious cases were labeled."
        )

    def card(self, row: int) -> Card:
        update, explainer, positive = self.update, self.update.audit._examination.explainer, self.positive
        title, remark = f"Is {update.name_of(row)} '{update.values[positive]}'?", self.conflict_in(row)
        if update.request.is_blind:
            return Card(title, remark=remark, grid=plain_grid(explainer, row, update.opened.items.swaying))
        names = ["positives" if index == positive else "unlabeled rows" for index in range(2)]
        if update.goal == MEASURE:
            return Card(title, remark=remark, grid=feature_grid(explainer, row, None, names))
        remark += f"It is positive with probability {self.p_positive[row]:.2f}."
        if not update.opened.items.pictures:
            reasons = ", ".join(explainer.reasons(row, positive)) or "its values in combination"
            remark += f" What points to a positive: {reasons}."
        return Card(title, None, positive, remark, feature_grid(explainer, row, positive, names))
