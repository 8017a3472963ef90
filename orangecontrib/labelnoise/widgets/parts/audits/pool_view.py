"""How Positive-Unlabeled Prior opens its audit, and how that reads."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from Orange.data import DiscreteVariable, Table

from ....answers.log import AnswerLog
from ....audit.pool import PoolAudit
from ....audit.status import AuditStatus, status_of
from ....learners.model import NaiveBayesCCCNModel
from ....learners.positive_unlabeled import NaiveBayesPULearner
from ....progress import Progress
from ....results import CHECKED, FEATURES
from ....results.prior_estimate import ASSUMPTION, PriorEstimate, figures_in_words, prior_verdict
from ....tables.answers.checked_labels import CheckedLabels
from ....tables.outputs import rounded_column, with_metas
from ....tables.phrases import count_of
from ..desk.cards import feature_grid, plain_grid
from ..desk.columns import Column, name_columns, number_column
from ..desk.row_page import Card
from ..plots.score_plot import Histogram
from .checking_widget import where_to_measure
from .view import Batch, View

PROBABILITY = "P(positive)"


def open_pool(
    data: Table,
    unlabeled: Table | None,
    label: DiscreteVariable | None,
    learner: NaiveBayesPULearner,
    log: AnswerLog,
    progress: Progress,
    **columns: str | None,
) -> PoolAudit:
    audit = PoolAudit(data, unlabeled, label, learner, log=log, progress=progress, **columns)
    audit.prepare()
    return audit


@dataclass(frozen=True)
class PoolView(View):
    audit: PoolAudit
    batch: Batch
    status: AuditStatus
    labels: CheckedLabels
    verdict: str
    model: NaiveBayesCCCNModel
    prior: PriorEstimate
    p_positive: np.ndarray
    histogram: Histogram
    two_class: Table
    all_rows: Table
    candidates: Table

    @classmethod
    def of(cls, audit: PoolAudit, batch: Batch, progress: Progress, *, margin: float) -> PoolView:
        prior, p_positive, ranked = audit.prior_estimate, audit.p_positive, audit.candidates
        data, column = audit.data, rounded_column(PROBABILITY, 4)
        assert prior is not None
        status = status_of(audit, labels := audit.checked_labels(), batch.goal, margin)
        has_begun = status.n_checked or status.figure
        return cls(
            audit,
            batch,
            status,
            labels,
            status.headline if has_begun else prior_verdict(prior, where_to_measure(batch.goal)),
            audit.model(progress),
            prior,
            p_positive,
            Histogram.of(*audit.scores()),
            audit.two_class_data,
            with_metas(data, [(column, p_positive)]),
            with_metas(data[ranked], [(column, p_positive[ranked])], at=0),
        )

    @property
    def names(self) -> list[str]:
        return ["Hit", "Cleared"] if self.audit.positive == 0 else ["Cleared", "Hit"]

    @property
    def outlook(self) -> str:
        """Before the first answer, the headline says what to do."""
        return self.status.advice if self.verdict == self.status.headline else ""

    @property
    def details(self) -> list[str]:
        # Until the answers measure it, the headline no longer has the share that the features suggest.
        figures = figures_in_words(self.prior)[self.verdict != self.status.headline or bool(self.status.figure) :]
        return [*(f"• {name}: {text}" for name, text in figures), ASSUMPTION * (self.prior.basis == FEATURES)]

    @property
    def warnings(self) -> list[object]:
        return [*self.prior.warnings, *self.notes]

    @property
    def repairs(self) -> Sequence[str]:
        return self.audit.noise.repairs

    def columns(self) -> list[Column]:
        audit, explainer = self.audit, self.audit.explainer
        reasons = Column(
            "Values that point to a positive", lambda row: ", ".join(explainer.reasons(row, self.audit.positive))
        )
        return [
            *name_columns(audit.table, [self.audit.index.fingerprint.id_column]),
            *self.item_columns,
            number_column(PROBABILITY, self.p_positive),
            *([] if self.item_columns else [reasons]),
        ]

    def listed_classes(self, rows: np.ndarray) -> tuple[None, np.ndarray]:
        return None, np.full(len(rows), float(self.audit.positive))

    def expected_hits(self, top: int) -> str:
        hits = count_of(self.audit.expected_hits(top), "positive")
        caveat = "" if self.prior.basis == CHECKED else ", or many more if only the obvious cases were labeled"
        return f"The top {min(top, len(self.candidates)):,} rows should hold about {hits}{caveat}."

    def card(self, row: int) -> Card:
        audit, batch, explainer, positive = self.audit, self.batch, self.audit.explainer, self.audit.positive
        title, remark = f"Is {audit.index.name_of(row)} '{audit.target.values[positive]}'?", self.conflict_in(row)
        if batch.is_blind:
            return Card(title, remark=remark, grid=plain_grid(explainer, row, audit.items.influencing))
        names = ["positives" if index == positive else "unlabeled rows" for index in range(2)]
        if self.is_random(row):
            return Card(title, remark=remark, grid=feature_grid(explainer, row, None, names))
        remark += f"It is positive with probability {self.p_positive[row]:.2f}."
        if not audit.items.pictures:
            reasons = ", ".join(explainer.reasons(row, positive)) or "its values in combination"
            remark += f" What points to a positive: {reasons}."
        return Card(title, None, positive, remark, feature_grid(explainer, row, positive, names))
