"""The audit of a consensus. Its answers teach the raters' model too, and Fix gives the disputed items."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ...answers.log import AnswerLog
from ...core.features.rows import UNCHECKED
from ...core.truth.record import Record
from ...learners.evidence import Evidence
from ...progress import Progress, silent
from ..audit import Audit

if TYPE_CHECKING:
    from .pooling import Pooling
    from .result import Consensus


class ConsensusAudit(Audit):
    """The labels in its ``table`` are the consensus before any answer."""

    has_own_labels = False
    _consensus: Consensus | None

    def __init__(
        self, pooling: Pooling, sampled: str | None, log: AnswerLog | None, progress: Progress = silent
    ) -> None:
        self.pooling, self.question = pooling, pooling.question
        self.index, self.items = pooling.index, pooling.items
        table, _ = pooling.before_answers(progress)
        self.is_measurable = pooling.is_measurable
        record = Record.empty(len(table))
        self._start(table, table.domain.class_var, pooling.ballots.answers, record, pooling.seed, sampled)
        if log is not None:
            self.resume(log)

    def consensus(self, progress: Progress = silent) -> Consensus:
        """With the answers so far."""
        if self._consensus is None:
            self._consensus = self.pooling.consensus(self.answers, progress)
        return self._consensus

    @property
    def disputed(self) -> np.ndarray:
        """The items without an answer, from the one most worth another vote."""
        disputed = self.consensus().disputed
        return disputed[self.answers[disputed] == UNCHECKED]

    @property
    def has_sample(self) -> bool:
        """Whether ``noise`` may hold a measure. Unlike that, this is known at no cost."""
        return bool(self._record.n_draws or self._sampled) and self.is_measurable

    @property
    def _first(self) -> Evidence:
        """Only measuring needs it."""
        return self.pooling.evidence

    def suspects(self) -> np.ndarray:
        return self.disputed

    def _to_fix(self) -> np.ndarray:
        return self.disputed

    def _settled(self, answers: np.ndarray, record: Record) -> Record:
        return record.settled(answers != UNCHECKED)

    def _forget_findings(self) -> None:
        super()._forget_findings()
        self._consensus = None
