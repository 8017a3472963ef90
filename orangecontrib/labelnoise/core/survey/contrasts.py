"""Where a labeller is worse: the search among parts of the rows, and the test of the part that it finds."""

from __future__ import annotations

import numpy as np

from ..intervals import Estimate
from ..tolerances import TINY

# Of answered rows, on each side
FEWEST_ON_A_SIDE = 5


def worst_part(is_wrong: np.ndarray, weights: np.ndarray, parts: np.ndarray) -> tuple[int, float]:
    """Of these (parts, answered rows), the one whose rate lies most standard errors above the others', and that z."""
    rate, sides = np.average(is_wrong, weights=weights), np.array([parts, ~parts])
    sizes = (sides @ weights).clip(TINY)
    inside, outside = sides @ (weights * is_wrong) / sizes
    variance = rate * (1 - rate) * (sides @ weights**2 / sizes**2).sum(axis=0)
    z = (inside - outside) / np.sqrt(variance.clip(TINY)) * (sides.sum(axis=2).min(axis=0) >= FEWEST_ON_A_SIDE)
    return int(z.argmax()), float(z.max())


def is_lower(first: Estimate, second: Estimate) -> bool:
    """For figures that share no draw, the margins add in squares, each on its own side (Newcombe, 1998)."""
    return bool(second.value - first.value > np.hypot(first.high - first.value, second.value - second.low) + TINY)
