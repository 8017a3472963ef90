"""The rules by which Label Issues selects rows, and what it does with them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from Orange.data import Table

from ..answers.log import AnswerLog
from ..core.noise.estimate import NO_BASIS
from ..results.verdicts import warning_codes
from ..tables.answers.checked_labels import CheckedLabels
from .audit import Audit

LIKELY, TOP, ABOVE, BY_HAND = "likely", "top", "above", "by hand"
RELABEL, REMOVE, KEEP = "relabel", "remove", "keep"


@dataclass(frozen=True)
class Selection:
    rule: str
    top: int
    threshold: float
    ticks: AnswerLog
    remedy: str
    drop: tuple[str, ...] = ()  # findings of the overview

    def rows(self, audit: Audit) -> np.ndarray:
        """By falling suspicion, and never a row with an answer."""
        if self.rule == TOP:
            return audit.ranking.with_company(audit.ranking.suspects[: self.top])
        if self.rule == BY_HAND:
            return audit.ranking.with_company(self.ticks.on(audit.index).found_rows)
        if self.rule == ABOVE:
            return audit.ranking.above(self.threshold)
        # Where the labels may all be right, only what is confirmed is called an error.
        may_be_right = audit.noise.basis == NO_BASIS or "overlap" in warning_codes(audit.noise)
        return audit.ranking.confirmed if may_be_right else audit.ranking.above(0.5)

    def mend(self, audit: Audit, rows: np.ndarray) -> Mending:
        """By the default rule, only the rows that are confirmed. Any other rule is the user's own choice."""
        rows = audit.ranking.confirmed if self.rule == LIKELY else rows
        changed, remove = rows[:0] if self.remedy == KEEP else rows, self.remedy == REMOVE
        table = audit.mended(rows=changed, remove=remove, drop=self.drop)
        return Mending(table, rows, audit.checked_labels(changed, remove=remove, drop=self.drop))


@dataclass(frozen=True)
class Mending:
    table: Table
    rows: np.ndarray  # to which the remedy is applied
    labels: CheckedLabels
