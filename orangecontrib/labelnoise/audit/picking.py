"""The part of an audit that picks the rows to check."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import replace

import numpy as np

from ..core.features.rows import UNCHECKED
from ..core.survey.allocation import Allocation
from ..core.survey.sample import FEWEST_DRAWS
from ..core.truth.record import BY_FIX, DRAWN, NOT_PICKED, Record
from ..learners.evidence import Evidence
from ..tables.validation import number_in, whole_number_in
from .answered_table import BOTH, FIX, MEASURE, AnsweredTable


class Picking(AnsweredTable):
    budget: int | None = None
    is_measurable = True

    @property
    @abstractmethod
    def evidence(self) -> Evidence: ...

    def next_rows(self, count: int, goal: str = MEASURE, *, peek: bool = False) -> np.ndarray:
        """Indices of the rows to check next; fewer than ``count`` if no more are left.

        ``"fix"`` gives the likeliest mistakes. With ``peek`` they are only listed, and do not count as picked.
        ``"measure"`` draws rows at random: answer them in their order, and stop where you like. Drawn rows that still
        have no answer come first. ``"both"`` mixes the two. The mix follows your answers, so ask for a few rows at a
        time, until ``status()`` says to stop.
        """
        count, goal = min(whole_number_in(count, "The count", 0, 10**12), len(self.table)), self.feasible(goal)
        if goal == MEASURE:
            return self._drawn(count)
        rows = self._to_fix()[:count] if goal == FIX else self._mixed(count)
        self._keep_picks(self._record if peek else self._record.with_picks(rows, BY_FIX))
        return rows

    def answers_needed(self, margin: float) -> int:
        """About how many more answers with the goal ``"measure"`` give the share of wrong labels to ± ``margin``."""
        return self.evidence.state.answers_needed(number_in(margin, "The margin", 0, 1))

    @property
    def n_checked(self) -> int:
        """What counts towards the budget. Answers that came without a record are no part of this work."""
        return int(np.sum((self.answers != UNCHECKED) & (self._record.picked_by != NOT_PICKED)))

    @property
    def n_to_go(self) -> int | None:
        """Of the budget. None without one, and 0 once it is spent."""
        return None if self.budget is None else max(self.budget - self.n_checked, 0)

    def feasible(self, goal: str) -> str:
        """Where draws could not give a measure, the mix has none."""
        if goal not in (BOTH, FIX, MEASURE):
            raise ValueError(f"There is no goal {goal!r}. Use '{BOTH}', '{MEASURE}' or '{FIX}'.")
        if goal != BOTH:
            return goal
        if not self.is_measurable or (self.n_to_go and self.n_to_go + self.evidence.state.n_draws < FEWEST_DRAWS):
            return FIX
        return BOTH

    def suspects(self) -> np.ndarray:
        """In their turn, with the spot checks that are due."""
        return self.evidence.training.audited[self.evidence.state.suggestions.with_spot_checks]

    def allocation(self, suspects: np.ndarray) -> Allocation:
        audited, places = self.evidence.training.audited, np.zeros(len(self.table), dtype=np.intp)
        places[audited] = np.arange(len(audited))
        return Allocation.of(self.evidence.state, places[suspects], self.n_checked, self.n_to_go)

    def is_drawn(self, rows: np.ndarray) -> np.ndarray:
        return self._record.picked_by[rows] == DRAWN

    def _to_fix(self) -> np.ndarray:
        return self.evidence.training.audited[self.evidence.state.suggestions.to_fix]

    def _drawn(self, count: int, *, also_to_find: bool = False) -> np.ndarray:
        record, audited = self._record_with_own_sample(), self.evidence.training.audited
        drawn, rows = self.evidence.state.to_measure(record.take(audited), count, self.seed, also_to_find=also_to_find)
        self._keep_picks(record.updated(audited, drawn) if drawn.n_draws > record.n_draws else record)
        return audited[rows[:count]]

    def _mixed(self, count: int) -> np.ndarray:
        """A suspect that was drawn waits for its turn among the draws, which are a sample only in their order."""
        suspects = self.suspects()
        suspects = suspects[~self.is_drawn(suspects)]
        is_draw = self.allocation(suspects).is_draw(count)
        n_wanted, draws = int(is_draw.sum()), suspects[:0]
        while len(draws) < n_wanted:  # again only if the draws have taken so many suspects that too few are left
            draws = self._drawn(n_wanted, also_to_find=True)
            suspects = suspects[~self.is_drawn(suspects)]
            n_wanted = count - len(suspects) if len(draws) == n_wanted else 0
        suspects_before = np.r_[np.cumsum(~is_draw)[is_draw], np.full(len(draws), count)][: len(draws)]
        return np.insert(suspects, suspects_before.clip(max=len(suspects)), draws)[:count]

    def _record_with_own_sample(self) -> Record:
        return replace(self._record, own_sample=self.evidence.training.labels.record.own_sample)
