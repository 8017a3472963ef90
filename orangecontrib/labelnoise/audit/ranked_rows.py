"""The ranking of an audit's labels, by row of its table and value of its target."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from Orange.data import Table

from ..core.features.copies import NO_COPY
from ..core.intervals import Estimate
from ..core.truth.confirmation import Confirmation
from ..learners.evidence import Evidence
from ..tables.answers.answer_column import SUGGESTED
from ..tables.outputs import labels_like, ranking_column, rounded_column, with_metas

SUSPICION, P_WRONG, COPY_GROUP = "Suspicion", "P(wrong)", "Copy group"


@dataclass(frozen=True)
class RankedRows:
    """The arrays are as in the core's `Ranking`. Rows without a label or a weight have NaN."""

    evidence: Evidence
    p_wrong: np.ndarray
    suspicion: np.ndarray
    competitor: np.ndarray
    gain: np.ndarray
    suggested: np.ndarray
    order: np.ndarray
    suspects: np.ndarray  # the rows in doubt by falling suspicion, with one for each group that is checked as a whole

    @classmethod
    def of(cls, evidence: Evidence) -> RankedRows:
        training, ranking = evidence.training, evidence.state.ranking
        kept, values = training.kept, np.r_[training.all_classes, np.nan]

        def by_row(column: np.ndarray) -> np.ndarray:
            spread = np.full(len(training.weights), np.nan)
            spread[kept] = column
            return spread

        return cls(
            evidence,
            p_wrong=by_row(ranking.p_wrong),
            suspicion=by_row(ranking.suspicion),
            competitor=by_row(values[ranking.competitor]),
            gain=by_row(ranking.gain),
            suggested=by_row(values[ranking.suggested]),
            order=kept[ranking.order],
            suspects=kept[evidence.state.suggestions.suspects],
        )

    @property
    def confirmation(self) -> Confirmation:
        return self.evidence.state.suggestions.confirmation

    @property
    def spot_checks(self) -> np.ndarray:
        return self.evidence.training.kept[self.confirmation.to_check]

    @cached_property
    def confirmed(self) -> np.ndarray:
        """The rows whose suggestions are applied by default, by falling suspicion."""
        evidence, order = self.evidence, self.evidence.state.ranking.order
        # Rates that were estimated or measured say nothing of whether mistakes are random. Typed ones assert it.
        is_stated = evidence.known is not None and evidence.known.is_exact and not evidence.is_contradicted
        return self.order[evidence.state.suggestions.to_apply(noise_is_stated=is_stated)[order]]

    @cached_property
    def released(self) -> np.ndarray:
        """Those of ``confirmed`` that answers have confirmed, and not the stated noise."""
        return self.evidence.training.kept[self.evidence.state.suggestions.to_apply(noise_is_stated=False)]

    def gain_of_changing(self, rows: np.ndarray) -> Estimate:
        """The wrong labels that their suggestions remove on balance.

        The model overrates its own suggestions, so spot checks bound its figure. Without them, anything is possible.
        """
        is_released = np.isin(rows, self.released)
        by_checks, low, high = is_released.sum() * self.confirmation.overall.gain
        value = min(max(by_checks, 0), self.gain[rows[is_released]].sum()) + self.gain[rows[~is_released]].sum()
        return Estimate(value, min(low - np.sum(~is_released), value), max(high + np.sum(~is_released), value))

    def above(self, threshold: float) -> np.ndarray:
        """The rows without an answer whose P(wrong) is higher, by falling suspicion."""
        return self.order[self.p_wrong[self.order] > threshold]

    def with_company(self, rows: np.ndarray) -> np.ndarray:
        """The rows without an answer that are among these, or are checked with them."""
        training, unit = self.evidence.training, np.arange(len(self.p_wrong))
        if training.unit is not None:
            unit = np.full(len(unit), -1)
            unit[training.kept] = training.unit
        return self.order[np.isin(unit[self.order], unit[rows])]

    def is_unconfident(self, row: int) -> bool:
        """Whether the labeller was less sure of it than usual."""
        inputs = self.evidence.state.inputs
        return bool(inputs.confidence_score[np.searchsorted(self.evidence.training.kept, row)] < 0)

    def added_to(self, table: Table) -> Table:
        columns = [
            (ranking_column(SUSPICION, len(table)), self.suspicion),
            (rounded_column(P_WRONG), self.p_wrong),
            (labels_like(self.evidence.training.variable, SUGGESTED), self.suggested),
        ]
        if (contents := self.evidence.dataset.contents) is not None:
            group = contents.copies.group[: len(table)]
            columns.insert(0, (rounded_column(COPY_GROUP, 0), np.where(group == NO_COPY, np.nan, group + 1)))
        return with_metas(table, columns)
