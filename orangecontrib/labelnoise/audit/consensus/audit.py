"""The audit of a consensus. Its answers teach the raters' model too, and Fix gives the disputed items."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from Orange.data import DiscreteVariable

from ...answers.fingerprint import Question
from ...answers.items import Items
from ...answers.row_index import RowIndex
from ...core.features.rows import UNCHECKED
from ...core.truth.record import Record
from ...learners.evidence import Evidence
from ...progress import Progress, silent
from ..answered_table import AnsweredTable
from ..audit import Audit
from .pooling import CONSENSUS, Pooling
from .result import Consensus, disputed_items


class ConsensusAudit(Audit):
    """``table`` has the items without a label. ``asked`` is what the answers remember their question by."""

    has_own_labels = False
    _consensus: Consensus | None

    def __init__(
        self,
        pooling: Pooling,
        question: str,
        asked: tuple[str, ...],
        *,
        sampled: str | None,
        row_id: str | None,
        verified: str | None,
        influencing: Sequence[str],
        source_columns: Sequence[str],
    ) -> None:
        ballots, self.pooling, self.question = pooling.ballots, pooling, question
        self._asked, self._influencing, self._source_columns = asked, influencing, source_columns
        self._sampled, self._row_id, self._passing = sampled, row_id, [verified]
        target, record = DiscreteVariable(CONSENSUS, ballots.values), Record.empty(len(ballots.items))
        AnsweredTable.__init__(self, ballots.items, target, ballots.answers, record, pooling.seed)
        self._forget_findings()

    def consensus(self, progress: Progress = silent) -> Consensus:
        if self._consensus is None:
            self._consensus = self.pooling.consensus(self.answers, progress)
        return self._consensus

    @property
    def disputed(self) -> np.ndarray:
        """The items without an answer, from the one most worth another vote."""
        disputed = disputed_items(self.consensus())
        return disputed[self.answers[disputed] == UNCHECKED]

    @cached_property
    def index(self) -> RowIndex:
        ballots, counts = self.pooling.ballots, self.pooling.ballots.votes.by_class
        return RowIndex(
            ballots.items,
            Question(self._asked),
            ballots.values,
            np.where(counts.any(axis=0), ballots.classes[counts.argmax(axis=0)], np.nan),
            self._row_id,
            leave_out=self._passing,
            source_columns=self._source_columns,
            old_target=CONSENSUS,
        )

    @cached_property
    def items(self) -> Items:
        influencing = [*self._passing, *self._influencing]
        return Items.of(self.table, self.target.values, self.index.fingerprint.id_column, influencing=influencing)

    @property
    def _first(self) -> Evidence:
        """Only measuring needs it."""
        return self.pooling.evidence

    def _to_fix(self) -> np.ndarray:
        return self.disputed

    def _settled(self, answers: np.ndarray, record: Record) -> Record:
        return record.settled(answers != UNCHECKED)

    def _forget_findings(self) -> None:
        super()._forget_findings()
        self._consensus = None
