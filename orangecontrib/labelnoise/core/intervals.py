"""95% intervals."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri

from .tolerances import ROUNDING, UNDERFLOW

TAIL = 0.025  # on each side
Z95 = float(-ndtri(TAIL))
# Many figures are tried against their limits, so one proves an assumption wrong only beyond this tail.
PROOF_TAIL = 0.001
PROOF_Z = float(-ndtri(PROOF_TAIL))


class Estimate(NamedTuple):
    """A figure with its 95% interval. It unpacks as ``value, low, high``.

    Attributes
    ----------
    value : float
    low, high : float
        The ends of the interval, which need not be equally far from the value.

    Examples
    --------
    >>> recall = Estimate(0.92, 0.85, 0.96)
    >>> recall.low > 0.8
    True
    """

    # Inside the package they may be arrays of one shape.
    value: Any
    low: Any
    high: Any


def simultaneous_z(n_groups: int, n_classes: int) -> float:
    """Bonferroni's: all differences between groups hold together 95% of the time. Two classes have one share."""
    n_comparisons = max(n_groups * (n_groups - 1) // 2, 1) * (1 if n_classes == 2 else n_classes)
    return float(-ndtri(TAIL / n_comparisons))


def wilson(share: np.ndarray, size: np.ndarray, z: float = Z95) -> np.ndarray:
    """The score interval of a binomial share: (..., 2)."""
    shrinkage = z**2 / np.maximum(size, ROUNDING)
    half = np.sqrt(shrinkage * share * (1 - share) + (shrinkage / 2) ** 2)
    return np.clip(
        np.stack([share + shrinkage / 2 - half, share + shrinkage / 2 + half], axis=-1) / (1 + shrinkage)[..., None],
        0,
        1,
    )


def share_interval(share: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """The wider of the normal and the score interval: one reaches 0, the other allows for skew."""
    score = wilson(share, share * (1 - share) / np.maximum(variance, UNDERFLOW))
    margin = Z95 * np.sqrt(variance)
    ends = [np.minimum(score[..., 0], share - margin), np.maximum(score[..., 1], share + margin)]
    return np.clip(np.stack(ends, axis=-1), 0, 1)


def central(draws: np.ndarray) -> np.ndarray:
    """The middle 95% of draws along the last axis: (..., 2)."""
    return np.moveaxis(np.quantile(draws, [TAIL, 1 - TAIL], axis=-1), 0, -1)
