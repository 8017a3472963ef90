"""What the answers so far teach about the labels: the ranking, the changes that may be made, and the rows to fix."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ..features.rows import UNCHECKED
from ..noise.ranking import Doubt, Ranking, rank_rows
from .answers import Answers
from .confirmation import Confirmation
from .copies import with_answers_of_copies
from .fitting import TrueClassFit
from .inputs import Inputs
from .record import BY_FIX, BY_HAND, NOT_PICKED

# Answers without a record are taken for a list of corrections if more than this share of them are.
ONLY_CORRECTIONS = 0.9
# While spot checks are due, one row in so many is still the likeliest mistake.
SUSPECT_EVERY = 5
# After so many rows, the n-th row of a random order is due if no P(wrong) is above 1 / (this + n).
TRIED_FIRST, MOST_EXPLORED = 10, 300


@dataclass(frozen=True)
class Suggestions:
    """Arrays are by labeled row."""

    inputs: Inputs
    answers: Answers
    design_weight: np.ndarray  # of a row that came up by chance, and 0 elsewhere

    @cached_property
    def true_class(self) -> TrueClassFit:
        answers = self.answers
        return TrueClassFit(
            self.inputs,
            answers.classes,
            self._by_hand,
            answers.n_classes,
            answers.has_no_class,
            answers.unit,
            answers.cluster,
        )

    @cached_property
    def ranking(self) -> Ranking:
        return rank_rows(self._doubt, self.inputs.labels, self.answers.classes)

    @cached_property
    def suspects(self) -> np.ndarray:
        """The rows in doubt that have no answer, from the likeliest mistake, with one for each unit."""
        return self.answers.one_of_each_unit(self.ranking.order[self.answers.in_doubt[self.ranking.order]])

    @cached_property
    def to_fix(self) -> np.ndarray:
        return self._with_spot_checks(self._with_exploration(self._open_suspects))

    @cached_property
    def with_spot_checks(self) -> np.ndarray:
        """As ``to_fix``, for use beside random draws, which do the exploring. Sure changes are left out."""
        suspects, units = self._open_suspects, self.answers.units
        return self._with_spot_checks(suspects[~np.isin(units[suspects], units[self.confirmation.needs_no_check])])

    @property
    def _open_suspects(self) -> np.ndarray:
        """No row that was "not sure" comes again."""
        return self.suspects[self.answers.is_open[self.suspects]]

    def _with_spot_checks(self, suspects: np.ndarray) -> np.ndarray:
        """Those that are due come among the first."""
        if not len(spot_checks := self.confirmation.to_check):
            return suspects
        n_done = len(np.unique(self.answers.units[self.answers.has_response]))
        is_spot_check = (n_done + np.arange(2 * len(spot_checks) + 1)) % SUSPECT_EVERY > 0
        before = np.cumsum(~is_spot_check)[is_spot_check][: len(spot_checks)]
        rows = np.insert(suspects, before.clip(max=len(suspects)), spot_checks)
        return rows[np.sort(np.unique(self.answers.units[rows], return_index=True)[1])]

    def _with_exploration(self, suspects: np.ndarray) -> np.ndarray:
        """Once the suspects stop paying, every other row is a random one.

        A whole kind of mistake may look right to every model. Without features, there are no kinds to find.
        """
        answers, inputs = self.answers, self.inputs
        n_tried = np.sum(answers.has_response & (answers.record.picked_by == BY_FIX))
        if n_tried < TRIED_FIRST or inputs.suspects.base_margins is None:
            return suspects
        explored = inputs.random_order[answers.in_doubt[inputs.random_order]][:MOST_EXPLORED]
        promise = 1 / (TRIED_FIRST + np.arange(len(explored)))
        due = explored[np.isin(explored, suspects) & (promise > self.ranking.p_wrong[suspects].max(initial=0))]
        return pd.unique(np.insert(suspects, np.arange(len(due)) + n_tried % 2, due))

    def to_apply(self, *, noise_is_stated: bool) -> np.ndarray:
        """By row: whether its suggestion is confirmed, or follows from stated noise without any answer's help."""
        unit = self.answers.units
        applies = np.isin(unit, unit[self.confirmation.released])
        if noise_is_stated and not self.confirmation.refutes_the_untaught:
            implied = self.inputs.suggested
            applies |= (implied != self.inputs.labels) & (implied == self.ranking.suggested)
        return applies & self.answers.is_open

    @cached_property
    def confirmation(self) -> Confirmation:
        answers, ranking = self.answers, self.ranking
        is_answered, is_open = answers.classes != UNCHECKED, answers.is_open & self._leads_its_unit
        if is_answered.any() and (ranking.gain[is_open] > 0).any():
            doubt = Doubt(*(column.copy() for column in self._doubt))
            for column, held_out in zip(doubt, self.true_class.held_out(), strict=True):
                column[is_answered] = held_out
            ranking = rank_rows(doubt, self.inputs.labels, np.full(len(is_open), UNCHECKED))
        asked_units = answers.units[is_answered & (answers.record.picked_by == BY_FIX)]
        unit_weight = np.bincount(answers.units, self.design_weight * is_answered)[answers.units]
        return Confirmation(
            ranking,
            self.inputs.labels,
            self.inputs.suggested,
            answers.classes,
            is_open,
            np.isin(answers.units, asked_units) & self._leads_its_unit & (unit_weight == 0),
            unit_weight * self._leads_its_unit,
            self.inputs.random_numbers,
        )

    @cached_property
    def _leads_its_unit(self) -> np.ndarray:
        """By its random number, so that the order of the table plays no part."""
        if self.answers.unit is None:
            return np.ones(len(self.inputs.labels), dtype=bool)
        leaders = self.answers.one_of_each_unit(self.inputs.random_order)
        return np.isin(np.arange(len(self.inputs.labels)), leaders)

    @cached_property
    def _doubt(self) -> Doubt:
        return self._with_copies(self.true_class.doubt())

    def _with_copies(self, doubt: Doubt) -> Doubt:
        inputs, answers = self.inputs, self.answers
        if inputs.copies is None:
            return doubt
        return with_answers_of_copies(
            doubt, inputs.labels, answers.classes, len(inputs.suspects.competitors), inputs.copies
        )

    @cached_property
    def _by_hand(self) -> np.ndarray:
        """The answers whose rows may have been picked for being wrong."""
        classes, record = self.answers.classes, self.answers.record
        unrecorded = (classes != UNCHECKED) & (record.picked_by == NOT_PICKED) & ~record.is_random
        only_corrections = np.sum(unrecorded & (classes != self.inputs.labels)) > ONLY_CORRECTIONS * unrecorded.sum()
        return (record.picked_by == BY_HAND) & ~record.is_random | (unrecorded & only_corrections)
