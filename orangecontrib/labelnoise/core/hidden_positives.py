"""Positive and unlabeled rows. Label 0 is the pool, and the noise rate of class 1 is its share that hides there."""

import numpy as np

from .tolerances import TINY

FAINTEST_SHARE = 1e-4


def pool_share(rates: np.ndarray, label_totals: np.ndarray) -> np.ndarray:
    """The share of positives in the pool, for each of these rates of the positive class."""
    return np.minimum(label_totals[1] / label_totals[0] * rates / np.maximum(1 - rates, TINY), 1)


def rate_intervals(share_ends: np.ndarray, label_totals: np.ndarray) -> np.ndarray:
    """Both classes' intervals, from that of the pool's share."""
    hidden = share_ends * label_totals[0]
    return np.array([[0, 0], hidden / (hidden + label_totals[1])])


def pool_shift(matrix: np.ndarray) -> float:
    """What is added to a row's log-odds of being positive once it is known to be unlabeled."""
    return float(np.log(max(matrix[1, 0], FAINTEST_SHARE)))
