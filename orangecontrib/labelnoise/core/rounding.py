"""Numbers as they survive a spreadsheet. Stored row keys are made of these, so they must never change."""

import numpy as np


def rounded(numbers: np.ndarray) -> np.ndarray:
    """Fractions keep seven digits."""
    with np.errstate(over="ignore", invalid="ignore"):
        return np.where(numbers == np.round(numbers), numbers, numbers.astype(np.float32)) + 0.0


def number_bits(numbers: np.ndarray) -> np.ndarray:
    """0 for a zero, and 1 for a blank."""
    return np.where(np.isnan(numbers), np.uint64(1), rounded(numbers).view(np.uint64))
