"""What is known about the noise before a fit."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum

import numpy as np

from .matrix import from_rates


class Case(Enum):
    UNKNOWN = "every entry of the matrix is estimated"
    KNOWN = "the matrix is given"
    POSITIVE_UNLABELED = "two classes, and no row of class 0 carries label 1"


@dataclass(frozen=True)
class NoiseSetting:
    case: Case
    matrix: np.ndarray  # the known noise, or else the identity

    @classmethod
    def unknown(cls, n_classes: int) -> NoiseSetting:
        return cls(Case.UNKNOWN, np.eye(n_classes))

    @classmethod
    def known(cls, matrix: np.ndarray) -> NoiseSetting:
        return cls(Case.KNOWN, matrix)

    @classmethod
    def positive_unlabeled(cls) -> NoiseSetting:
        return cls(Case.POSITIVE_UNLABELED, np.eye(2))

    @property
    def is_known(self) -> bool:
        return self.case is Case.KNOWN

    @property
    def is_positive_unlabeled(self) -> bool:
        return self.case is Case.POSITIVE_UNLABELED

    def with_rate(self, rate: float) -> np.ndarray:
        """The matrix in which every rate that is not known is this one."""
        return self.matrix if self.is_known else from_rates(rate * self.free.diagonal())

    @property
    def free(self) -> np.ndarray:
        """The entries of the matrix that an optimiser may move."""
        free = np.full(self.matrix.shape, not self.is_known)
        free[0] &= not self.is_positive_unlabeled
        return free
