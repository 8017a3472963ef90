"""What is known about each row of a table, with the answers so far."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from Orange.data import ContinuousVariable, Table

from ..core.checking import Checking
from ..core.fit import Noise
from ..learners.method import Study
from ..results.noise_estimate import NoiseEstimate, estimate_for
from ..tables.answer_column import NOT_SURE
from ..tables.noise_table import KnownNoise
from ..tables.outputs import labels_like, ranking_column, with_metas
from ..tables.training import Training

SUSPICION, P_WRONG, SUGGESTED = "Suspicion", "P(wrong)", "Suggested label"
FIX, MEASURE = "fix", "measure"


@dataclass(frozen=True)
class Findings:
    """Arrays and row indices refer to ``data``, and classes to the values of ``training.variable``."""

    data: Table
    training: Training
    study: Study
    known: KnownNoise | None = None
    can_measure: bool = True

    def with_answers(self, answers: np.ndarray, *, can_measure: bool = True) -> Findings:
        """Quick, since no scorer is fitted again."""
        return replace(self, training=self.training.with_answers(answers), can_measure=can_measure)

    @cached_property
    def checking(self) -> Checking:
        return self.study.checking(self.training)

    @cached_property
    def core_noise(self) -> Noise:
        """Answers that cover the ranking prevail here even over given noise."""
        by_features = self.study.by_features
        return self.checking.noise(by_features) if self.training.has_answers and self.can_measure else by_features

    @cached_property
    def noise(self) -> NoiseEstimate:
        return estimate_for(self.training, self.core_noise, self.known)

    @cached_property
    def suspicion(self) -> np.ndarray:
        return self._by_row(self.checking.ranking.suspicion)

    @cached_property
    def p_wrong(self) -> np.ndarray:
        return self._by_row(self.checking.ranking.p_wrong)

    @cached_property
    def suggested(self) -> np.ndarray:
        return self._by_row(self.training.all_classes[self.checking.ranking.suggested])

    @cached_property
    def rival(self) -> np.ndarray:
        return self._by_row(self.training.classes[self.checking.ranking.rival])

    @cached_property
    def gain(self) -> np.ndarray:
        return self._by_row(self.checking.ranking.gain)

    @cached_property
    def order(self) -> np.ndarray:
        """The rows without an answer, by falling suspicion."""
        return self.training.kept[self.checking.ranking.order]

    @cached_property
    def listed(self) -> np.ndarray:
        """The same with one row for each group that is checked as a whole."""
        return self.training.kept[self.checking.to_fix()]

    def to_check(self, goal: str) -> np.ndarray:
        """A row that someone was not sure of is not asked about again."""
        rows = self.listed if goal == FIX else self.training.kept[self.checking.to_measure()]
        return rows[self.training.answers[rows] != NOT_SURE]

    def with_company(self, rows: np.ndarray) -> np.ndarray:
        """Those of ``order`` that are these rows or are checked with them."""
        unit = np.arange(len(self.data)) if self.training.unit is None else self._by_row(self.training.unit)
        return self.order[np.isin(unit[self.order], unit[rows])]

    @cached_property
    def annotated(self) -> Table:
        columns = [
            (ranking_column(SUSPICION, len(self.data)), self.suspicion),
            (ContinuousVariable(P_WRONG, number_of_decimals=6), self.p_wrong),
            (labels_like(self.training.variable, SUGGESTED), self.suggested),
        ]
        return with_metas(self.data, columns)

    def _by_row(self, values: np.ndarray) -> np.ndarray:
        """NaN in the rows that have no label or no weight."""
        spread = np.full(len(self.data), np.nan)
        spread[self.training.kept] = values
        return spread
