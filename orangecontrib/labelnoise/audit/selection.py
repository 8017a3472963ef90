"""The rules by which Label Issues selects rows, and what it does with them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from Orange.data import Table

from ..answers.log import AnswerLog
from ..core.noise.estimate import CHECKED, NO_BASIS
from ..results.verdicts import warning_codes
from ..tables.answers.answer_column import NO_CLASS, is_decided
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
        none, labels, answers = rows[:0], audit.table.Y, audit.evidence.training.answers
        changed = rows[audit.ranking.suggested[rows] != labels[rows]] if self.remedy == RELABEL else none
        removed = rows if self.remedy == REMOVE else none
        return Mending(
            audit.mended(rows=removed if self.remedy == REMOVE else changed, remove=self.remedy == REMOVE),
            rows,
            int(np.sum(is_decided(answers))),
            int(np.sum((answers >= 0) & (answers != labels))),
            len(changed),
            len(removed),
            int(np.sum(answers == NO_CLASS)),
            _still_wrong(audit, changed, removed),
        )


def _still_wrong(audit: Audit, changed: np.ndarray, removed: np.ndarray) -> tuple[float, float, float] | None:
    """About how many wrong labels are left, with an interval, if the answers measure that.

    It is the measure less what was found, and less what the changes are expected to mend on balance.
    """
    noise, training, ranking = audit.noise, audit.evidence.training, audit.ranking
    if noise.basis != CHECKED:
        return None
    answers = training.answers[training.kept]
    found = np.sum((answers >= 0) & (answers != audit.table.Y[training.kept]))
    gain = ranking.gain[changed].sum() + ranking.p_wrong[removed].sum()
    wrong = np.r_[noise.overall_rate, noise.overall_interval] * np.sum(answers != NO_CLASS)
    left, low, high = (wrong - found - gain).clip(0)
    return left, low, high


@dataclass(frozen=True)
class Mending:
    table: Table
    rows: np.ndarray  # to which the remedy is applied
    n_checked: int
    n_corrected: int
    n_changed: int
    n_removed: int
    n_without_class: int
    still_wrong: tuple[float, float, float] | None
