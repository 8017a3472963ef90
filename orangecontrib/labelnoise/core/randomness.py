"""The one source of randomness."""

import numpy as np

OUR_STREAM = 0x4C4E


def make_rng(*seeds: int) -> np.random.Generator:
    """Users draw their data and their noise from ``default_rng(0)`` too; our draws must not echo theirs."""
    return np.random.default_rng([OUR_STREAM, *seeds])
