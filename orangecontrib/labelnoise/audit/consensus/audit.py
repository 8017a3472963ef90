"""The audit of a consensus. Its answers teach the raters' model too, and Fix gives the disputed items."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from Orange.data import DiscreteVariable
from Orange.data.util import get_unique_names

from ...answers.log import AnswerLog
from ...core.features.rows import BLANK, UNCHECKED
from ...core.truth.record import Record
from ...learners.evidence import Evidence
from ...progress import Progress, silent
from ...tables.answers.answer_column import NO_CLASS
from ...tables.answers.checked_labels import CheckedLabels
from ...tables.answers.mended_table import RowStatus
from ...tables.labellers import MOST_LABELLERS
from ..audit import Audit
from ..overview import Kinds
from ..status import OF_A_CONSENSUS

if TYPE_CHECKING:
    from .pooling import Pooling
    from .result import Consensus


class ConsensusAudit(Audit):
    """The labels in its ``table`` are the consensus before any answer."""

    has_own_labels, wording = False, OF_A_CONSENSUS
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
    def _first(self) -> Evidence:
        """Only measuring needs it."""
        return self.pooling.evidence

    def checked_labels(self, rows: Any = None, *, remove: bool = False, drop: Kinds = ()) -> CheckedLabels:
        """No suggestion is applied. But answers show whom to trust, which can change other items' consensus."""
        items, old, new = self.pooling.ballots.items, self.table.Y, self.consensus().labels
        name = self.question or self.pooling.export.form.label or "label"
        target = DiscreteVariable(f"{name} (consensus)" if name in items.domain else name, self.target.values)
        is_revoted = (self.answers < 0) & (self.answers != NO_CLASS) & ~np.isclose(old, new, equal_nan=True)
        others = {RowStatus.REVOTED: is_revoted, RowStatus.DISPUTED: self.disputed_answers, **self._removals(drop)}
        return CheckedLabels.of(items, target, old, new, self.answers, others)

    def _labellers(self) -> dict[str, np.ndarray]:
        """The consensus, and the raters with the most votes. One who voted twice on an item has the commoner vote."""
        ballots, labels = self.pooling.ballots, super()._labellers()
        counts, n_classes = ballots.votes.counts.tocsc(), ballots.votes.n_classes
        for rater in np.sort(np.argsort(-ballots.votes.by_rater.sum(axis=1), kind="stable")[:MOST_LABELLERS]):
            own = counts[:, rater * n_classes : (rater + 1) * n_classes].toarray()
            votes = np.where(own.any(axis=1), ballots.classes[own.argmax(axis=1)], BLANK)
            labels[get_unique_names([*labels], ballots.raters[rater])] = votes.astype(np.int16)
        return labels

    def suspects(self) -> np.ndarray:
        return self.disputed

    def _to_fix(self) -> np.ndarray:
        return self.disputed

    def _settled(self, answers: np.ndarray, record: Record) -> Record:
        return record.settled(answers != UNCHECKED)

    def _forget_findings(self) -> None:
        super()._forget_findings()
        self._consensus = None
