"""Class shares from label shares and known rates (Rogan and Gladen, 1978), and whether the two can both be right."""

import numpy as np
from scipy.special import ndtri

from ..intervals import PROOF_TAIL
from ..tolerances import ROUNDING


def unmixed_shares(
    matrix: np.ndarray, label_shares: np.ndarray, sizes: np.ndarray, z: float
) -> tuple[np.ndarray, np.ndarray]:
    """(groups, classes) shares, which may leave the range from 0 to 1, and the margins below and above them.

    A share is the mean of a value that each label has. As in Agresti and Coull's interval, z^2 rows are added,
    half with the lowest value and half with the highest.
    """
    values = np.linalg.pinv(matrix)
    extremes, added = np.array([values.min(axis=0), values.max(axis=0)]), (z**2 / (sizes + z**2))[:, None]
    mean, square = (
        (1 - added) * (label_shares @ values**power) + added * (extremes**power).mean(axis=0) for power in (1, 2)
    )
    half = z * np.sqrt((square - mean**2).clip(0) / (sizes[:, None] + z**2))
    shares = label_shares @ values
    return shares, np.stack([shares - mean + half, mean - shares + half], axis=-1).clip(0)


def ruled_out(
    matrix: np.ndarray, label_shares: np.ndarray, sizes: np.ndarray, rate_error: np.ndarray | float = 0
) -> np.ndarray:
    """(groups, classes): whether a share falls below 0 beyond chance. ``rate_error`` is its standard error from the
    uncertainty of the rates.
    """
    z = float(-ndtri(PROOF_TAIL / len(label_shares)))
    shares, margins = unmixed_shares(matrix, label_shares, sizes, z)
    return shares + np.hypot(margins[..., 1], z * rate_error) < -ROUNDING
