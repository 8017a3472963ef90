"""A table of votes as Rater Consensus works on it: an audit for each question."""

from __future__ import annotations

from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from Orange.data import Table

from ...answers.log import AnswerLog
from ...progress import Progress
from ...votes.export import Export, read_export
from ...votes.guessing import Guess, guess_form
from ...votes.vote_forms import LONG, TRANSPOSED, WIDE, Reading, VoteForm
from .audit import ConsensusAudit
from .pooling import Pooling
from .result import Consensus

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
class ExportAudits:
    guesser: Guesser
    chosen: VoteForm | None
    reading: Reading
    id_column: str | None
    method: str
    seed: int
    sampled: str | None
    _audits: dict[str, ConsensusAudit] = field(default_factory=dict)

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

    def audit(self, wanted: str, log: AnswerLog) -> ConsensusAudit:
        """A new one for that question, with the log's answers."""
        last = self._last_audit(self.question(wanted))
        _ = last.index  # so that all copies share it
        audit = copy(last)
        audit.resume(log)
        return audit

    def consensus_on(self, name: str, log: AnswerLog, progress: Progress) -> Consensus:
        """Of a question that is not shown, with the answers that were given while it was."""
        last = self._last_audit(name)
        if log.entries or last.answers is not last.answers_in_column:
            audit = self.audit(name, log)
            self._audits[name] = last = last if np.array_equal(audit.answers, last.answers) else audit
        return last.consensus(progress)

    def _last_audit(self, name: str) -> ConsensusAudit:
        if name not in self._audits:
            self._audits[name] = self._new_audit(name)
        return self._audits[name]

    def _asked(self, name: str) -> tuple[str, ...]:
        return tuple(f"{column}: {name}" if name else column for column in self.form.vote_columns)

    def _new_audit(self, name: str) -> ConsensusAudit:
        form, domain, ballots = self.form, self.guesser.data.domain, self.export.questions[name]
        id_column = form.item if form.item and (form.form == LONG or form.question) else self.id_column
        if form.form == TRANSPOSED:
            id_column = ballots.items.domain.metas[0].name
        elif id_column and id_column not in ballots.items.domain:
            id_column = None
        # With the other questions among the columns, none of them is taken for this one under a new name.
        names = [var.name for var in (*domain.variables, *domain.metas)]
        names += [column for other in self.export.questions for column in self._asked(other)]
        return ConsensusAudit(
            Pooling(ballots, self.method, self.seed),
            name,
            self._asked(name),
            sampled=self.sampled,
            row_id=id_column,
            verified=self.reading.verified,
            influencing=[*form.vote_columns, *self.export.items.gold],
            source_columns=names,
        )
