"""A table of votes as Rater Consensus works on it: an audit for each question. Only its job calls this."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from Orange.data import Table

from ....answers.fingerprint import Question
from ....answers.items import Items
from ....answers.located import locate
from ....answers.log import AnswerLog
from ....answers.row_index import RowIndex
from ....audit.consensus.audit import CONSENSUS, ConsensusAudit
from ....audit.consensus.result import Consensus
from ....core.progress import Progress
from ....votes.export import Export, read_export
from ....votes.guessing import Guess, guess_form
from ....votes.vote_forms import LONG, TRANSPOSED, WIDE, Reading, VoteForm
from ..audits.audit_job import Opened

WHAT_TO_CHOOSE = {
    WIDE: (
        "Tick the columns that hold the raters' votes, or choose the form with a row for each vote. "
        "If the columns look wrong, remove what stands above the file's header."
    ),
    LONG: "Which columns hold the rater and the vote? Choose them under Votes.",
    TRANSPOSED: "Tick the columns that hold the votes on the items.",
}


@dataclass
class Guesser:
    """A guess reads every row, so it is made once for a table, and in the background."""

    data: Table
    as_one_question: bool
    made: Guess | None = None

    def guess(self) -> Guess:
        if self.made is None:
            found = guess_form(self.data)
            self.made = (
                replace(found, form=replace(found.form, question="", tags=False)) if self.as_one_question else found
            )
        return self.made


@dataclass(frozen=True)
class OpenedVotes:
    guesser: Guesser
    chosen: VoteForm | None
    reading: Reading
    id_column: str | None
    method: str
    seed: int
    _opened: dict[str, Opened[ConsensusAudit]] = field(default_factory=dict)
    _answered: dict[str, ConsensusAudit] = field(default_factory=dict)

    @cached_property
    def form(self) -> VoteForm:
        return self.chosen or self.guesser.guess().form

    @cached_property
    def export(self) -> Export:
        if not self.form.is_complete:
            raise ValueError(WHAT_TO_CHOOSE[self.form.form])
        return read_export(self.guesser.data, self.form, self.reading)

    def question(self, wanted: str) -> str:
        return wanted if wanted in self.export.questions else next(iter(self.export.questions))

    def open(self, wanted: str, _progress: Progress) -> Opened[ConsensusAudit]:
        if (name := self.question(wanted)) not in self._opened:
            self._opened[name] = self._open(name)
        return self._opened[name]

    def consensus_on(self, name: str, log: AnswerLog, progress: Progress) -> Consensus:
        """Of a question that is not shown, with the answers that were given while it was."""
        audit = self._audit(name)
        if log.entries:
            opened = self.open(name, progress)
            if not np.array_equal(answers := opened.answers(locate(log, opened.index)), audit._answers):
                self._answered[name] = audit = audit._copy()
                audit._set_answers(answers, audit._record)
        return audit.consensus(progress)

    def _audit(self, name: str) -> ConsensusAudit:
        if name not in self._answered:
            self._answered[name] = ConsensusAudit(self.export.questions[name], self.method, self.seed)
        return self._answered[name]

    def _asked(self, name: str) -> tuple[str, ...]:
        """What the answers remember their question by."""
        return tuple(f"{column}: {name}" if name else column for column in self.form.vote_columns)

    def _open(self, name: str) -> Opened[ConsensusAudit]:
        form, domain, ballots = self.form, self.guesser.data.domain, self.export.questions[name]
        id_column = form.item if form.item and (form.form == LONG or form.question) else self.id_column
        if form.form == TRANSPOSED:
            id_column = ballots.items.domain.metas[0].name
        elif id_column and id_column not in ballots.items.domain:
            id_column = None
        counts, verified = ballots.votes.by_class, self.reading.verified
        # With the other questions among the columns, none of them is taken for this one under a new name.
        names = [var.name for var in (*domain.variables, *domain.metas)]
        names += [column for other in self.export.questions for column in self._asked(other)]
        index = RowIndex(
            ballots.items,
            Question(self._asked(name)),
            ballots.values,
            np.where(counts.any(axis=0), ballots.classes[counts.argmax(axis=0)], np.nan),
            id_column,
            leave_out=[verified],
            source_columns=names,
            old_target=CONSENSUS,
        )
        swaying = [verified, *form.vote_columns, *self.export.items.gold]
        items = Items.of(ballots.items, ballots.values, index.fingerprint.id_column, swaying=swaying)
        return Opened(self._audit(name), index, items, question=name)
