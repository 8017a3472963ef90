"""How Rater Consensus opens its audit, and how that reads."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from Orange.data import Table

from ....cleaning.answers.fingerprint import Question
from ....cleaning.answers.row_index import RowIndex
from ....cleaning.rater_consensus import CONFIDENCE, CONSENSUS, VOTES, WORTH, ConsensusAudit
from ....core.progress import Progress
from ....results.consensus_result import Consensus, judge_raters
from ....tables.answers.answer_column import with_applied_answers
from ....tables.answers.items import Items
from ....tables.cells import text_in
from ....tables.phrases import count_of
from ....tables.votes.ballots import read_ballots
from ....tables.votes.vote_forms import WIDE, VoteForm
from ..desk.cards import MOST_SHOWN_FEATURES
from ..desk.columns import Column, class_column, name_columns, number_column
from ..desk.row_page import Card
from .audit_job import Opened, Update
from .view import View

MOST_NAMED_VOTES = 30


def open_votes(
    data: Table,
    _progress: Progress,
    *,
    form: VoteForm,
    verified: str | None,
    abstain: bool,
    id_column: str | None,
    method: str,
    seed: int,
) -> Opened[ConsensusAudit]:
    if form.form == WIDE:
        if not form.raters:
            raise ValueError(
                "Tick the columns that hold the raters' votes, or choose the form with a row for each vote. "
                "If the columns look wrong, remove what stands above the file's header."
            )
        ballots = read_ballots(data, form.raters, None, None, None, verified, abstain)
    else:
        if not (form.rater and form.label):
            raise ValueError("Choose the columns of the rater and of the vote.")
        ballots = read_ballots(data, None, form.item or None, form.rater, form.label, verified, abstain)
        id_column = form.item or id_column
    if id_column and id_column not in ballots.items.domain:
        id_column = None
    question = Question(tuple(form.raters) if form.form == WIDE else (form.label,))
    counts = ballots.votes.by_class
    leading = np.where(counts.any(axis=0), ballots.classes[counts.argmax(axis=0)], np.nan)
    names = [var.name for var in (*data.domain.variables, *data.domain.metas)]
    index = RowIndex(
        ballots.items,
        question,
        ballots.values,
        leading,
        id_column,
        leave_out=[verified],
        source_columns=names,
        old_target=CONSENSUS,
    )
    items = Items.of(ballots.items, ballots.values, index.fingerprint.id_column, swaying=[verified, *question.columns])
    return Opened(ConsensusAudit(ballots, method, seed), index, items)


@dataclass(frozen=True)
class ConsensusView(View):
    update: Update[ConsensusAudit]
    consensus: Consensus
    table: Table  # with the answers
    verdict: str
    outlook: str

    @classmethod
    def of(cls, update: Update[ConsensusAudit], progress: Progress) -> ConsensusView:
        judge_raters(consensus := update.audit.consensus(), progress)
        disputed = count_of(len(update.queue), "item")
        outlook = f"{disputed} in dispute or with under two votes; the first are most worth another."
        table = with_applied_answers(consensus.table, update.answers)
        return cls(update, consensus, table, consensus.verdict, outlook)

    @property
    def warnings(self) -> list[object]:
        return [*self.consensus.warnings, *self.update.notes]

    def votes_on(self, item: int) -> list[tuple[str, str]]:
        ballots = self.update.audit.ballots
        cells = ballots.votes.counts[[item]].tocoo()
        raters, labels = np.divmod(cells.col, ballots.votes.n_classes)
        return [
            (ballots.raters[rater], ballots.values[ballots.classes[label]] + f" ×{count:.0f}" * bool(count > 1))
            for rater, label, count in zip(raters, labels, cells.data, strict=True)
        ]

    def _votes_in_words(self, item: int) -> str:
        return ", ".join(": ".join(vote) for vote in self.votes_on(item)[:MOST_NAMED_VOTES]) or "none"

    def columns(self) -> list[Column]:
        table = self.consensus.table
        confidence, _, worth = (table.get_column(var).astype(float) for var in table.domain.metas[-3:])
        return [
            *name_columns(table, [self.update.id_column]),
            *self.item_columns,
            class_column(CONSENSUS, table.Y, self.consensus.classes),
            number_column(CONFIDENCE, confidence, ".2f"),
            number_column(WORTH, worth, ".2f"),
            Column(VOTES, self._votes_in_words, search=self._is_voted),
        ]

    def _is_voted(self, word: str) -> np.ndarray:
        """By a rater, or for a class, whose name has the word."""
        ballots = self.update.audit.ballots
        by_rater = np.array([word in name.casefold() for name in ballots.raters])
        for_class = np.array([word in ballots.values[value].casefold() for value in ballots.classes])
        return ballots.votes.counts @ (by_rater[:, None] | for_class).ravel().astype(float) > 0

    def listed_classes(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.consensus.table.Y[rows], self.consensus.table.Y[rows]

    def card(self, item: int) -> Card:
        update, table, values = self.update, self.consensus.table, self.consensus.classes
        hidden = update.opened.items.swaying if update.request.is_blind else ()
        features = [var for var in table.domain.attributes[:MOST_SHOWN_FEATURES] if var.name not in hidden]
        grid = [["", "This item"], *([var.name, text_in(table, var, item)] for var in features)] if features else []
        name, remark = update.name_of(item), self.conflict_in(item)
        if update.request.is_blind:
            return Card(f"Which class is {name}?", remark=remark, grid=grid)
        label = None if np.isnan(table.Y[item]) else int(table.Y[item])
        title = name + ("" if label is None else f": the consensus is '{values[label]}'")
        return Card(title, label, label, f"{remark}Votes: {self._votes_in_words(item)}", grid)
