"""The one source of randomness."""

import numpy as np

OUR_STREAM = 0x4C4E


def make_rng(*seeds: int) -> np.random.Generator:
    """Users draw their data and their noise from ``default_rng(0)`` too; our draws must not echo theirs."""
    return np.random.default_rng([OUR_STREAM, *seeds])


def mix(bits: np.ndarray) -> np.ndarray:
    """The finaliser of SplitMix64. Stored row keys depend on it, so it must never change."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))
