"""How Rater Consensus opens its audit, and how that reads."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from Orange.data import Table

from ...cleaning.rater_consensus import CONFIDENCE, CONSENSUS, VOTES, WORTH, ConsensusAudit
from ...core.progress import Progress
from ...results.consensus_result import Consensus, judge_raters
from ...tables.ballots import read_ballots
from ...tables.cells import text_in
from ...tables.phrases import count_of
from ...tables.row_keys import RowIndex
from ...tables.vote_forms import WIDE, VoteForm
from .audit_job import Opened, Update
from .cards import MOST_SHOWN_FEATURES, texts_of_row
from .desk import Card
from .row_list import Column, class_column, name_columns, number_column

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
    index = RowIndex.of(ballots.items, CONSENSUS, id_column, leave_out=[verified])
    return Opened(ConsensusAudit(ballots, method, seed), index)


@dataclass(frozen=True)
class ConsensusView:
    update: Update[ConsensusAudit]
    consensus: Consensus

    @classmethod
    def of(cls, update: Update[ConsensusAudit], progress: Progress) -> ConsensusView:
        judge_raters(consensus := update.audit.consensus(), progress)
        return cls(update, consensus)

    @property
    def verdict(self) -> str:
        return self.consensus.verdict

    @property
    def tally(self) -> str:
        disputed = count_of(len(self.update.queue), "item")
        return (
            f"{disputed} in dispute or with under two votes; the first are most worth another. {self.update.in_words()}"
        )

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
            class_column(CONSENSUS, table.Y, self.consensus.classes),
            number_column(CONFIDENCE, confidence, ".2f"),
            number_column(WORTH, worth, ".2f"),
            Column(VOTES, self._votes_in_words),
        ]

    def card(self, item: int) -> Card:
        update, table, values = self.update, self.consensus.table, self.consensus.classes
        label = None if np.isnan(table.Y[item]) else int(table.Y[item])
        title = update.name_of(item) + ("" if label is None else f": the consensus is '{values[label]}'")
        votes = "Votes: " + self._votes_in_words(item)
        grid = [[var.name, text_in(table, var, item)] for var in table.domain.attributes[:MOST_SHOWN_FEATURES]]
        texts = texts_of_row(table, item, update.id_column, *self.update.audit.ballots.raters)
        return Card(
            title, values, label, update.conflict_in(item) + votes, texts, [["", "This item"], *grid] if grid else ()
        )
