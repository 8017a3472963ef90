"""An audit as Rater Consensus shows it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from Orange.data import Table

from ....audit.answered_table import MEASURE
from ....audit.consensus.audit import ConsensusAudit
from ....audit.consensus.export_audits import ExportAudits
from ....audit.consensus.pooling import CONFIDENCE, CONSENSUS, VOTES
from ....audit.consensus.questions import QuestionConsensus
from ....audit.consensus.result import Consensus, judge_raters
from ....core.noise.estimate import CHECKED
from ....progress import Progress, steps
from ....tables.answers.answer_column import with_applied_answers
from ....tables.cells import text_in
from ....tables.phrases import count_of, listed
from ..audits.checking_widget import outlook
from ..audits.view import Batch, View
from ..desk.cards import MOST_SHOWN_FEATURES
from ..desk.columns import Column, class_column, name_columns, number_column
from ..desk.row_page import Card
from .agreement_view import AgreementFigures

MOST_NAMED_VOTES = 30


@dataclass(frozen=True)
class ConsensusView(View):
    audit: ConsensusAudit
    batch: Batch
    votes: ExportAudits
    question: str
    questions: QuestionConsensus
    table: Table  # with the answers, or with every question
    agreement: AgreementFigures
    verdict: str
    outlook: str

    @classmethod
    def of(
        cls, audit: ConsensusAudit, batch: Batch, progress: Progress, *, votes: ExportAudits, margin: float
    ) -> ConsensusView:
        question, names = audit.question, votes.export.questions
        judging, *parts = steps(progress, 1, *(name != question for name in names))
        judge_raters(consensus := audit.consensus(), judging)
        questions = QuestionConsensus(
            {
                name: consensus if name == question else votes.consensus_on(name, audit.log, step)
                for name, step in zip(names, parts, strict=True)
            }
        )
        table, verdict = with_applied_answers(consensus.table, audit.answers), consensus.verdict
        if question:
            kind = "tag" if votes.form.tags else "question"
            table, verdict = questions.table, f"'{question}', one of {count_of(len(names), kind)}: {verdict}"
        if batch.goal == MEASURE:
            to_go = outlook(audit, batch.goal, margin)
            verdict = (
                f"{verdict} Before your answers: {audit.noise.verdict}" if audit.noise.basis == CHECKED else verdict
            )
        else:
            to_go = (
                f"Still to settle: {count_of(len(batch.queue), 'item')} with differing votes, or with fewer than two."
            )
        agreement = AgreementFigures.of(questions, question)
        return cls(audit, batch, votes, question, questions, table, agreement, verdict, to_go)

    @property
    def n_without_design(self) -> int:
        """Gold answers are common among votes, and how they were picked matters only for measuring."""
        return self.audit.n_without_design if self.batch.goal == MEASURE else 0

    @property
    def consensus(self) -> Consensus:
        return self.questions[self.question]

    @property
    def warnings(self) -> list[object]:
        found: list[object] = []
        if self.votes.chosen is None and (others := self.votes.guesser.guess().other_votes):
            found.append(
                f"The votes were taken from '{self.votes.form.label}', but {listed(others)} may hold votes too. "
                "To combine those, choose the column as the Vote."
            )
        # What became of the user's answers comes first, since a warning about the raters may never go away.
        of_draws = self.audit.noise.warnings if self.batch.goal == MEASURE else ()
        return [*self.notes, *of_draws, *found, *self.consensus.warnings]

    @property
    def repairs(self) -> tuple[str, ...]:
        return self.consensus.repairs

    def votes_on(self, item: int) -> list[tuple[str, str]]:
        ballots = self.audit.pooling.ballots
        cells = ballots.votes.counts[[item]].tocoo()
        raters, labels = np.divmod(cells.col, ballots.votes.n_classes)
        return [
            (ballots.raters[rater], ballots.values[ballots.classes[label]])
            for rater, label in zip(raters, labels, strict=True)
        ]

    def _votes_in_words(self, item: int) -> str:
        return ", ".join(": ".join(vote) for vote in self.votes_on(item)[:MOST_NAMED_VOTES]) or "none"

    def columns(self) -> list[Column]:
        consensus, table = self.consensus, self.consensus.table
        aided = [] if consensus._aided_labels is None else [consensus._aided_labels]
        return [
            *name_columns(table, [self.audit.index.fingerprint.id_column]),
            *self.item_columns,
            class_column(CONSENSUS, table.Y, consensus.classes),
            number_column(CONFIDENCE, consensus._confidence, ".2f"),
            *(class_column("With features", labels, consensus.classes) for labels in aided),
            number_column("Gain from one more vote", consensus._worth, ".2f"),
            Column(VOTES, self._votes_in_words, search=self._is_voted),
        ]

    def _is_voted(self, word: str) -> np.ndarray:
        """By a rater, or for a class, whose name has the word."""
        ballots = self.audit.pooling.ballots
        by_rater = np.array([word in name.casefold() for name in ballots.raters])
        for_class = np.array([word in ballots.values[value].casefold() for value in ballots.classes])
        return ballots.votes.counts @ (by_rater[:, None] | for_class).ravel().astype(float) > 0

    def listed_classes(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.consensus.table.Y[rows], self.consensus.table.Y[rows]

    def card(self, item: int) -> Card:
        audit, batch, table, values = self.audit, self.batch, self.consensus.table, self.consensus.classes
        hidden = audit.items.influencing if batch.is_blind else ()
        features = [var for var in table.domain.attributes[:MOST_SHOWN_FEATURES] if var.name not in hidden]
        grid = [["", "This item"], *([var.name, text_in(table, var, item)] for var in features)] if features else []
        name, remark = audit.index.name_of(item), self.conflict_in(item)
        asked = f" in '{self.question}'" if self.question else ""
        if batch.is_blind:
            return Card(f"Which class is {name}{asked}?", remark=remark, grid=grid)
        label = None if np.isnan(table.Y[item]) else int(table.Y[item])
        title = name + asked + (": there is no consensus" if label is None else f": the consensus is '{values[label]}'")
        return Card(title, label, label, f"{remark}Votes: {self._votes_in_words(item)}", grid)
