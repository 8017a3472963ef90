"""The work of Rater Consensus, off the GUI thread, and how its result reads."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from Orange.data import Table

from ...cleaning.batches import batch_table
from ...cleaning.rater_consensus import CONFIDENCE, CONSENSUS, VOTES, WORTH, pool_ballots
from ...core.data.rows import UNCHECKED
from ...core.progress import Progress, part
from ...results.consensus_result import Consensus, disputed_items, judge_raters
from ...tables.ballots import Ballots, read_ballots
from ...tables.cells import text_in
from ...tables.row_keys import RowIndex
from ...tables.vote_forms import WIDE, VoteForm
from .answering import MOST_SHOWN_FEATURES, Gathered, Inbox, texts_of_row
from .desk import Card
from .row_list import Column, class_column, name_columns, number_column

MOST_NAMED_VOTES = 30


@dataclass(frozen=True)
class Counted:
    """What stays valid as answers come in."""

    ballots: Ballots
    index: RowIndex


def count_votes(data: Table, form: VoteForm, verified: str | None, abstain: bool, id_column: str | None) -> Counted:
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
    return Counted(ballots, RowIndex.of(ballots.items, CONSENSUS, id_column, leave_out=[verified]))


@dataclass(frozen=True)
class Combined:
    counted: Counted
    gathered: Gathered
    consensus: Consensus
    disputed: np.ndarray  # the items without an answer, from the one most worth another vote
    batch: Table | None

    @property
    def warnings(self) -> list[object]:
        return [*self.consensus.warnings, *self.gathered.notes]

    def votes_on(self, item: int) -> list[tuple[str, str]]:
        ballots = self.counted.ballots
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
            *name_columns(table, [self.gathered.id_column]),
            class_column(CONSENSUS, table.Y, self.consensus.classes),
            number_column(CONFIDENCE, confidence, ".2f"),
            number_column(WORTH, worth, ".2f"),
            Column(VOTES, self._votes_in_words),
        ]

    def card(self, item: int) -> Card:
        gathered, table, values = self.gathered, self.consensus.table, self.consensus.classes
        label = None if np.isnan(table.Y[item]) else int(table.Y[item])
        title = gathered.name_of(item) + ("" if label is None else f": the consensus is '{values[label]}'")
        votes = "Votes: " + self._votes_in_words(item)
        grid = [[var.name, text_in(table, var, item)] for var in table.domain.attributes[:MOST_SHOWN_FEATURES]]
        texts = texts_of_row(table, item, gathered.id_column, *self.counted.ballots.raters)
        return Card(
            title, values, label, gathered.conflict_in(item) + votes, texts, [["", "This item"], *grid] if grid else ()
        )


def combine_votes(counted: Counted, inbox: Inbox, method: str, seed: int, batch: int, progress: Progress) -> Combined:
    ballots = counted.ballots
    gathered = inbox.gather(counted.index, ballots.values, None, ballots.answers)
    consensus = pool_ballots(ballots.with_answers(gathered.answers), method, seed, part(progress, 0, 0.7))
    judge_raters(consensus, part(progress, 0.7, 1))
    disputed = disputed_items(consensus)
    queue = disputed[gathered.answers[disputed] == UNCHECKED]
    return Combined(counted, gathered, consensus, queue, batch_table(counted.index, queue[:batch]))
