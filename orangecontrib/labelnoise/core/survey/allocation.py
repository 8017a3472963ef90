"""How checks are shared between suspects, which find mistakes, and random draws, which count them.

One more suspect, in place of a draw, raises the mistakes found by the part (its lead in P(wrong)) / (those found).
One more draw narrows the interval by the part 1 / (2 x draws). Each check goes where it gains more.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..features.rows import BLANK, UNCHECKED
from ..truth.record import NOT_PICKED
from .sample import FEWEST_DRAWS
from .state import AuditState

# These come first, and teach the model by which the draws are aimed.
FIRST_SUSPECTS = 25
# There is a measure after so many checks, or by the end of a smaller budget.
MEASURED_BY = 100
# An interval that is 1% narrower is worth so many percent more mistakes.
WORTH_OF_PRECISION = 1.5
PRIOR_DRAWS = 10
# They give about ±5 points at worst, so more wait until the suspects stop paying.
ENOUGH_DRAWS = 400
# Suspects pay while the next few are this much likelier to be wrong than a random row.
PAYING_LEAD, NEXT_SUSPECTS = 0.1, 10


@dataclass(frozen=True)
class Allocation:
    """Rows that are checked as one count once."""

    p_suspects: np.ndarray  # P(wrong), in their turn
    p_random: float
    n_checked: int
    n_to_go: int | None  # of a budget
    n_draws: int
    n_found: int

    @classmethod
    def of(cls, state: AuditState, suspects: np.ndarray, n_checked: int, n_to_go: int | None) -> Allocation:
        answers, labels = state.answers, state.labels
        is_found = (answers.classes != UNCHECKED) & (answers.classes != labels)
        n_found = len(answers.one_of_each_unit(np.flatnonzero(is_found & (answers.record.picked_by != NOT_PICKED))))
        p_open = state.p_wrong[answers.is_open & (labels != BLANK)]
        p_random = float(p_open.mean()) if len(p_open) else 0.0
        return cls(state.p_wrong[suspects], p_random, n_checked, n_to_go, state.n_draws, n_found)

    def hit_rate(self, start: int = 0) -> float:
        """Of the next few suspects."""
        following = self.p_suspects[start : start + NEXT_SUSPECTS]
        return float(following.mean()) if len(following) else 0.0

    @property
    def suspects_pay(self) -> bool:
        return self.hit_rate() - self.p_random > PAYING_LEAD

    def is_draw(self, count: int) -> np.ndarray:
        """For each of the next checks, if all before it find what they are expected to."""
        deadline = min(self.n_checked + self.n_to_go, MEASURED_BY) if self.n_to_go else MEASURED_BY
        first = min(FIRST_SUSPECTS, deadline - FEWEST_DRAWS)
        is_draw, n_suspects, n_draws, found = np.ones(count, dtype=bool), 0, self.n_draws, float(self.n_found)
        for place in range(count):
            if n_suspects == len(self.p_suspects):
                break
            turn, lead = self.n_checked + place + 1, self.hit_rate(n_suspects) - self.p_random
            is_behind = n_draws < FEWEST_DRAWS * min((turn - first) / (deadline - first), 1)
            if n_draws < ENOUGH_DRAWS:
                gains_more = lead / (found + 1) < WORTH_OF_PRECISION / (2 * (n_draws + PRIOR_DRAWS))
            else:
                gains_more = lead <= PAYING_LEAD
            if turn > first and (is_behind or gains_more):
                n_draws += 1
                found += self.p_random
            else:
                is_draw[place] = False
                found += self.p_suspects[n_suspects]
                n_suspects += 1
        return is_draw
