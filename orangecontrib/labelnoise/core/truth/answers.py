"""The answers of an audit, as arrays."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .record import Record


@dataclass(frozen=True)
class Answers:
    """By row. Rows of one ``unit`` are checked as one."""

    classes: np.ndarray  # UNCHECKED where there is no answer, or it is "not sure"
    has_response: np.ndarray  # "not sure" too
    record: Record
    n_classes: int  # with those that only answers name
    has_no_class: bool  # the last class stands for rows that do not belong in the table
    unit: np.ndarray | None
    in_doubt: np.ndarray  # labeled positives are not
    cluster: np.ndarray  # rows of one share their mistakes, whether or not they are checked as one

    @cached_property
    def is_open(self) -> np.ndarray:
        return self.in_doubt & ~self.has_response

    @cached_property
    def units(self) -> np.ndarray:
        return np.arange(len(self.classes)) if self.unit is None else self.unit

    def first(self, count: int) -> Answers:
        if count == len(self.classes):
            return self
        rows = np.arange(count)
        return replace(
            self,
            classes=self.classes[rows],
            has_response=self.has_response[rows],
            record=self.record.take(rows),
            unit=None if self.unit is None else self.unit[rows],
            in_doubt=self.in_doubt[rows],
            cluster=self.cluster[rows],
        )

    def one_of_each_unit(self, rows: np.ndarray) -> np.ndarray:
        """The first, in the order given."""
        return rows if self.unit is None else rows[np.sort(np.unique(self.unit[rows], return_index=True)[1])]
