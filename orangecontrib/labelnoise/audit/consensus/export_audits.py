"""A table of votes as Rater Consensus works on it: an audit for each question."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from Orange.data import Table

from ...answers.log import AnswerLog
from ...progress import Progress, part, silent, steps
from ...votes.export import Export, read_export
from ...votes.guessing import Guess, guess_unpacked
from ...votes.tools import Unpacked, unpacked
from ...votes.vote_forms import COUNTS, LONG, TRANSPOSED, WIDE, Reading, VoteForm
from .audit import ConsensusAudit
from .pooling import Pooling
from .questions import QuestionConsensus
from .result import Consensus

WHAT_TO_CHOOSE = {
    WIDE: (
        "Tick the columns that hold the raters' votes, or choose the form with a row for each vote. "
        "If the columns look wrong, remove what stands above the file's header."
    ),
    LONG: "Which columns hold the rater and the vote? Choose them under Votes.",
    TRANSPOSED: "Tick the columns that hold the votes on the items.",
    COUNTS: "Tick the columns that hold each class's number of votes.",
}


@dataclass
class ExportAudits:
    """Nothing is read before it is asked for, so that a background job does all the work."""

    data: Table
    chosen: Mapping[str, Any]  # fields of a `VoteForm`; without "form" the others are guessed
    reading: Reading = field(default_factory=Reading)
    method: str = "auto"
    seed: int = 0
    row_id: str | None = None
    sampled: str | None = None
    # These read every row, so they are handed on while the table stays.
    guess: Guess | None = None
    source: Unpacked | None = None
    _poolings: dict[str, Pooling] = field(default_factory=dict, init=False)

    @cached_property
    def export(self) -> Export:
        self.source = self.source or unpacked(self.data)
        if not VoteForm(**self.chosen).fits(self.source.table.domain):
            # Columns that were chosen in another table are guessed anew. What is not to be looked for stays so.
            self.chosen = {name: value for name, value in self.chosen.items() if value is None}
        if "form" in self.chosen:
            form = VoteForm(**self.chosen)
        else:
            self.guess = self.guess or guess_unpacked(self.source)
            form = replace(self.guess.form, **self.chosen)
        if not form.is_complete:
            raise ValueError(WHAT_TO_CHOOSE[form.form])
        return read_export(self.source, form, self.reading)

    def audit(self, question: str, log: AnswerLog, progress: Progress = silent) -> ConsensusAudit:
        """A new one with the log's answers, for that question or else the first."""
        question = question if question in self.export.questions else next(iter(self.export.questions))
        pooling = self._pooling(question, part(progress, 0, 0.8))
        return ConsensusAudit(pooling, self.sampled, log, part(progress, 0.8, 1))

    def questions(self, shown: ConsensusAudit, progress: Progress = silent) -> QuestionConsensus:
        """Each with its answers from the log of the one that is shown."""
        names = list(self.export.questions)
        return QuestionConsensus(
            {
                name: shown.consensus(step) if name == shown.question else self._consensus(name, shown.log, step)
                for name, step in zip(names, steps(progress, *[1] * len(names)), strict=True)
            }
        )

    def _consensus(self, question: str, log: AnswerLog, progress: Progress) -> Consensus:
        pooling = self._pooling(question, part(progress, 0, 0.8))
        answers = ConsensusAudit(pooling, None, log).answers if len(log.entries) else pooling.ballots.answers
        return pooling.consensus(answers, part(progress, 0.8, 1))

    def _pooling(self, question: str, progress: Progress) -> Pooling:
        if question not in self._poolings:
            self._poolings[question] = Pooling(self.export, question, self.method, self.seed, self.row_id, progress)
        return self._poolings[question]
