"""What is known about the noise before a fit."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum

import numpy as np

from .matrix import from_rates

# The share of wrong labels that is assumed until something better is known
TYPICAL_RATE = 0.1
# A share that the user states is as good as one counted in this many rows: within 5 points at one half.
WORTH_OF_SHARES = 400


class Case(Enum):
    UNKNOWN = "every entry of the matrix is estimated"
    KNOWN = "the matrix is given"
    POSITIVE_UNLABELED = "two classes, and no row of class 0 carries label 1"


@dataclass(frozen=True)
class KnownShares:
    """True class shares that the user knows roughly, as independent normal priors."""

    mean: np.ndarray
    precision: np.ndarray  # 0 for a class whose share was not given

    @classmethod
    def of(cls, shares: np.ndarray, n_rows: float) -> KnownShares:
        """``shares`` are NaN where not given. They are of a population, from which the rows differ by chance."""
        mean = np.nan_to_num(shares)
        per_row = mean * (1 - mean) + 1 / WORTH_OF_SHARES
        precision = ~np.isnan(shares) / (per_row * (1 / n_rows + 1 / WORTH_OF_SHARES))
        # Shares that sum to 1 say the same thing once too often.
        return cls(mean, precision if np.isnan(shares).any() else precision * (1 - 1 / len(shares)))

    def chi_square(self, shares: np.ndarray) -> np.ndarray:
        """Of (classes, ...) shares."""
        return (shares.T - self.mean) ** 2 @ self.precision


@dataclass(frozen=True)
class NoiseSetting:
    case: Case
    matrix: np.ndarray  # the known noise, or else the identity
    class_shares: KnownShares | None = None

    @classmethod
    def unknown(cls, n_classes: int) -> NoiseSetting:
        return cls(Case.UNKNOWN, np.eye(n_classes))

    @classmethod
    def known(cls, matrix: np.ndarray) -> NoiseSetting:
        return cls(Case.KNOWN, matrix)

    @classmethod
    def positive_unlabeled(cls) -> NoiseSetting:
        return cls(Case.POSITIVE_UNLABELED, np.eye(2))

    def with_matrix(self, matrix: np.ndarray) -> NoiseSetting:
        """The same, but with this noise taken as known."""
        return NoiseSetting(Case.KNOWN, matrix, self.class_shares)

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
