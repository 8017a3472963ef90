"""The work of Positive-Unlabeled Prior, off the GUI thread, and how its result reads."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from Orange.data import DiscreteVariable, Table

from ...cleaning.answer_book import AnswerBook
from ...cleaning.batches import batch_table
from ...cleaning.explanation import Explainer
from ...cleaning.findings import MEASURE
from ...cleaning.pool import PROBABILITY, Pool, pool_table, rank_pool
from ...core.data.rows import UNCHECKED
from ...core.fit import CHECKED
from ...core.progress import Progress, part
from ...learners.model import NaiveBayesCCCNModel
from ...learners.positive_unlabeled import NaiveBayesPULearner
from ...tables.phrases import count_of
from ...tables.row_keys import RowIndex
from ...tables.validation import value_index
from .answering import Gathered, Inbox, feature_grid, texts_of_row
from .checking_widget import outlook
from .desk import Card
from .row_list import Column, name_columns, number_column

HIT_WORDS, CLEARED_WORDS = (
    ("hit", "yes", "y", "true", "positive", "1"),
    ("cleared", "clear", "no", "n", "false", "negative", "0"),
)


@dataclass(frozen=True)
class RankedPool:
    """What stays valid as answers come in."""

    pool: Pool
    index: RowIndex
    explainer: Explainer
    two_class: Table


def rank_tables(
    data: Table,
    unlabeled: Table | None,
    label: DiscreteVariable | None,
    learner: NaiveBayesPULearner,
    id_column: str | None,
    book: AnswerBook,
    progress: Progress,
) -> RankedPool:
    """A hit that has since been moved to the positives is counted where it came from, among the unlabeled rows."""
    table, found = pool_table(data, unlabeled, label, learner)
    is_labeled = value_index(table.domain.class_var, learner.positive) == table.Y
    index = RowIndex.of(table, learner.positive, id_column, is_labeled, leave_out=[learner.verified])
    answered = np.unique(book.rows(index))
    pool = rank_pool(table, found, learner, answered[(answered >= 0) & is_labeled[answered]], progress)
    findings = pool.findings
    return RankedPool(pool, index, Explainer(findings.data, findings.training, findings.study), findings.data)


@dataclass(frozen=True)
class PoolResult:
    ranked: RankedPool
    gathered: Gathered
    pool: Pool
    goal: str
    queue: np.ndarray
    outlook: str
    model: NaiveBayesCCCNModel
    two_class: Table
    all_rows: Table
    candidates: Table
    batch: Table | None

    @property
    def warnings(self) -> list[object]:
        return [*self.pool.prior.warnings, *self.gathered.notes]

    @property
    def positive(self) -> int:
        return int(self.pool.findings.training.classes[1])

    def columns(self) -> list[Column]:
        explainer = self.ranked.explainer
        return [
            *name_columns(self.pool.data, [self.gathered.id_column]),
            number_column(PROBABILITY, self.pool.p_positive),
            Column("Speaks for a positive", lambda row: ", ".join(explainer.reasons(row, self.positive))),
        ]

    def expected_hits(self, top: int) -> str:
        rows = self.pool.candidates[:top]
        hits = count_of(round(self.pool.p_positive[rows].sum()), "hit")
        if self.pool.prior.basis == CHECKED:
            return f"The top {len(rows):,} should hold about {hits}."
        return f"The top {len(rows):,} should hold about {hits}, or many more if only blatant cases were labeled."

    def card(self, row: int) -> Card:
        gathered, explainer, positive = self.gathered, self.ranked.explainer, self.positive
        choices, names = ["Cleared"] * 2, ["unlabeled rows"] * 2
        choices[positive], names[positive], remark = "Hit", "positives", gathered.conflict_in(row)
        if self.goal != MEASURE:
            reasons = ", ".join(explainer.reasons(row, positive)) or "its values in combination"
            remark += f"P(positive) is {self.pool.p_positive[row]:.2f}. What speaks for a positive: {reasons}."
        grid = feature_grid(explainer, row, None if self.goal == MEASURE else positive, names)
        title = f"Is {gathered.name_of(row)} '{gathered.values[positive]}'?"
        return Card(title, choices, None, remark, texts_of_row(self.pool.data, row, gathered.id_column), grid)


def review_pool(
    ranked: RankedPool, inbox: Inbox, goal: str, margin: float, batch: int, progress: Progress
) -> PoolResult:
    base = ranked.pool.findings
    target, (negative, positive) = base.training.variable, base.training.classes.tolist()
    inbox = replace(inbox, synonyms=dict.fromkeys(HIT_WORDS, positive) | dict.fromkeys(CLEARED_WORDS, negative))
    gathered = inbox.gather(ranked.index, target.values, None, base.training.labels.answers)
    pool = replace(
        ranked.pool, findings=base.with_answers(np.where(ranked.pool.is_labeled, UNCHECKED, gathered.answers))
    )
    pool.prior, pool.histogram, base.study.resemblance_table  # noqa: B018 (computed here, for the GUI thread)
    queue, ahead = pool.findings.to_check(goal), outlook(pool.findings, goal, margin)
    model, all_rows = (
        pool.model(part(progress, 0.8, 0.95)),
        pool.annotated(gathered.with_column(pool.data, target.name)),
    )
    model.name, two_class = "Naive Bayes (PU)", gathered.with_column(ranked.two_class, target.name)
    to_check = batch_table(ranked.index, queue[:batch])
    return PoolResult(
        ranked, gathered, pool, goal, queue, ahead, model, two_class, all_rows, all_rows[pool.candidates], to_check
    )
