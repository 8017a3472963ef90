"""An audit as Rater Consensus shows it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from Orange.data import Table

from ....audit.answered_table import MEASURE
from ....audit.consensus.audit import ConsensusAudit
from ....audit.consensus.export_audits import ExportAudits
from ....audit.consensus.questions import QuestionConsensus
from ....audit.consensus.result import Consensus
from ....audit.status import AuditStatus, status_of
from ....progress import Progress, part
from ....results.share_estimate import ShareEstimate
from ....results.share_words import overall_in_words
from ....tables.answers.answer_column import with_applied_answers
from ....tables.answers.checked_labels import CheckedLabels
from ....tables.cells import text_in
from ....tables.own_columns import CONFIDENCE, CONSENSUS, VOTES
from ....tables.phrases import count_of, listed
from ....votes.alternative_test import AlternativeTest
from ..audits.view import Batch, View
from ..desk.cards import MOST_SHOWN_FEATURES
from ..desk.columns import Column, class_column, name_columns, number_column
from ..desk.row_page import Card
from .agreement_view import Listing, agreement_listings, question_listing
from .rater_key import rater_with_key

MOST_NAMED_VOTES, CLASSES_IN_THE_SUMMARY = 30, 5


@dataclass(frozen=True)
class ConsensusView(View):
    audit: ConsensusAudit
    batch: Batch
    votes: ExportAudits
    questions: QuestionConsensus
    table: Table  # with the answers, or with every question
    rater_table: Table
    agreement: list[Listing]
    overview: Listing
    verdict: str
    status: AuditStatus
    labels: CheckedLabels
    shares: ShareEstimate | None  # if they are measured
    models: AlternativeTest | None

    @classmethod
    def of(
        cls,
        audit: ConsensusAudit,
        batch: Batch,
        progress: Progress,
        *,
        votes: ExportAudits,
        margin: float,
        model_keys: Sequence[str],
        epsilon: float,
    ) -> ConsensusView:
        consensus = audit.consensus()
        consensus.judge_raters(part(progress, 0, 0.5))
        questions = votes.questions(audit, part(progress, 0.5, 1))
        among = count_of(len(questions), "tag" if votes.export.form.tags else "question")
        verdict = f"'{audit.question}', one of {among}: " * bool(audit.question) + consensus.verdict
        status = status_of(audit, labels := audit.checked_labels(), batch.goal, margin)
        has_shares = bool(status.figure) and audit.evidence.state.measures_all_rows
        models = [name for key in model_keys if (name := rater_with_key(key, consensus.ballots.raters))]
        return cls(
            audit,
            batch,
            votes,
            questions,
            questions.table if audit.question else with_applied_answers(consensus.table, audit.answers),
            consensus.rater_table,
            agreement_listings(consensus.rater_agreement),
            question_listing(questions),
            verdict,
            status,
            labels,
            audit.shares() if has_shares else None,
            consensus.alternative_test(models, epsilon) if models else None,
        )

    @property
    def outlook(self) -> str:
        if self.status.n_checked or self.status.figure:
            return str(self.status)
        return f"Answer items in the tab Check. {self.status.advice}"

    @property
    def details(self) -> list[str]:
        shares = "" if self.shares is None else f"True shares: {overall_in_words(self.shares, CLASSES_IN_THE_SUMMARY)}."
        disputed = count_of(len(self.audit.disputed), "item")
        return [shares, f"Not yet checked: {disputed} with differing votes, or with fewer than two."]

    @property
    def n_without_design(self) -> int:
        """Gold answers are common among votes, and how they were picked matters only for measuring."""
        return self.audit.n_without_design if self.batch.goal == MEASURE else 0

    @property
    def consensus(self) -> Consensus:
        return self.audit.consensus()

    @property
    def warnings(self) -> list[object]:
        found: list[object] = []
        if "form" not in self.votes.chosen and (guess := self.votes.guess) and guess.other_votes:
            found.append(
                f"The votes were taken from '{guess.form.label}', but {listed(guess.other_votes)} may hold votes too. "
                "To combine those, choose the column as the Vote."
            )
        # What became of the user's answers comes first, since a warning about the raters may never go away.
        of_draws = self.audit.noise.warnings if self.audit.is_measurable else ()
        return [*self.notes, *of_draws, *found, *self.consensus.warnings]

    @property
    def repairs(self) -> tuple[str, ...]:
        return self.consensus.repairs

    def _votes_on(self, item: int) -> str:
        return ", ".join(map(": ".join, self.consensus.ballots.votes_on(item)[:MOST_NAMED_VOTES])) or "none"

    def columns(self) -> list[Column]:
        consensus, table = self.consensus, self.consensus.table
        aided = [] if consensus.aided_labels is None else [consensus.aided_labels]
        return [
            *name_columns(table, [self.audit.index.fingerprint.id_column]),
            *self.item_columns,
            class_column(CONSENSUS, table.Y, consensus.classes),
            number_column(CONFIDENCE, consensus.confidence, ".2f"),
            *(class_column("With features", labels, consensus.classes) for labels in aided),
            number_column("Gain from one more vote", consensus.worth, ".2f"),
            Column(VOTES, self._votes_on, search=consensus.ballots.has_vote_with),
        ]

    def listed_classes(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.consensus.table.Y[rows], self.consensus.table.Y[rows]

    def card(self, item: int) -> Card:
        audit, batch, table, values = self.audit, self.batch, self.consensus.table, self.consensus.classes
        hidden = audit.items.influencing if batch.is_blind else ()
        features = [var for var in table.domain.attributes[:MOST_SHOWN_FEATURES] if var.name not in hidden]
        grid = [["", "This item"], *([var.name, text_in(table, var, item)] for var in features)] if features else []
        name, remark = audit.index.name_of(item), self.conflict_in(item)
        asked = f" in '{audit.question}'" if audit.question else ""
        if batch.is_blind:
            return Card(f"Which class is {name}{asked}?", remark=remark, grid=grid)
        label = None if np.isnan(table.Y[item]) else int(table.Y[item])
        title = name + asked + (": there is no consensus" if label is None else f": the consensus is '{values[label]}'")
        return Card(title, label, label, f"{remark}Votes: {self._votes_on(item)}", grid)
