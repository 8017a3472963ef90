"""Some rows of an audit, ready for the estimator."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from Orange.data import DiscreteVariable, Table

from ...core.features.rows import BLANK
from ...core.survey.estimator import Estimator, RowTotals
from ...core.survey.groups import GroupedRows
from ...core.survey.labellers import LabellerScores
from ...learners.evidence import Evidence
from ...tables.two_class import is_one_table


@dataclass(frozen=True)
class MeasuredRows:
    evidence: Evidence
    rows: np.ndarray  # among the audited ones
    agreement: str  # of the checkers, in words

    @classmethod
    def all_of(cls, evidence: Evidence, agreement: str) -> MeasuredRows:
        if evidence.training.labels.is_pool and not is_one_table(evidence.dataset.data):
            raise ValueError(
                "The positives were collected apart from the unlabeled rows, so together they are a sample of nothing. "
                "Use one table that holds both."
            )
        return cls(evidence, np.arange(len(evidence.training.audited)), agreement)

    def split(self, group: np.ndarray, n_groups: int) -> list[MeasuredRows]:
        return [replace(self, rows=self.rows[members]) for members in self._grouped(group, n_groups).members]

    @property
    def data(self) -> Table:
        return self.evidence.dataset.data

    @property
    def variable(self) -> DiscreteVariable:
        return self.evidence.training.variable

    @cached_property
    def in_table(self) -> np.ndarray:
        return self.evidence.training.audited[self.rows]

    def of(self, by_row: np.ndarray) -> np.ndarray:
        return by_row[self.in_table]

    @cached_property
    def classes(self) -> np.ndarray:
        """The value index of each true class, and -1 for "no class"."""
        return np.r_[self.evidence.training.all_classes, -1][: self.evidence.state.answers.n_classes]

    @cached_property
    def totals(self) -> RowTotals:
        clusters, is_part = self.evidence.training.clusters, len(self.rows) < len(self.evidence.training.audited)
        return self.evidence.state.totals(self.rows, cluster=clusters.of_row if clusters else None, calibrated=is_part)

    @cached_property
    def size(self) -> float:
        """As a sample from a population. The estimator allows for related rows by itself."""
        return float(self._grouped(np.zeros(len(self.rows), dtype=np.intp), 1).effective_sizes[0])

    def scores(self, labels: np.ndarray) -> LabellerScores:
        return LabellerScores.of(self.totals, labels, self.classes, len(self.variable.values))

    def measure(self, estimator: Estimator, is_counted: np.ndarray) -> bool:
        """Whether these cells hold a draw, or else need none."""
        has_draw = self.evidence.state.sample is not None and is_counted[estimator.cell].any()
        return bool(has_draw or not estimator.unanswered @ is_counted)

    def _grouped(self, group: np.ndarray, n_groups: int) -> GroupedRows:
        weights = self.evidence.training.audited_weights[self.rows]
        return GroupedRows(np.full(len(group), BLANK), 1, weights, group, n_groups)
