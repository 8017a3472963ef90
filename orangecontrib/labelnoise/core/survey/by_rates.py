"""Shares from noise rates, which are taken to be the same in every group."""

import numpy as np

from ..intervals import TAIL, Z95, Estimate, simultaneous_z
from ..noise.corrected_scores import draw_matrices
from ..noise.unmixing import ruled_out, unmixed_shares
from ..randomness import make_rng
from ..tolerances import NEGLIGIBLE, ROUNDING
from ..warning import NoiseWarning
from .groups import GroupedRows
from .shares import Shares

MOST_DRAWN_CELLS = 5_000_000
# With more rows than this without a label, there is only an interval.
MOST_BLANK = 0.05


def unmix_shares(rows: GroupedRows, matrix: np.ndarray, intervals: np.ndarray | None) -> Shares | None:
    """None if any group's labels rule the rates out, for they are then not the same in all groups.

    A share that falls below 0 by chance is 0. Rows without a label may have any class.
    """
    seen, sizes, blank = rows.label_shares[:, : len(matrix)], rows.labeled_sizes, rows.blank_shares
    strict_z = simultaneous_z(rows.n_groups, len(matrix))
    raw, margins = unmixed_shares(matrix, seen, sizes, Z95)
    deviations = _deviations(raw, seen, matrix, intervals)
    if ruled_out(matrix, seen, sizes, _rate_error(deviations)).any():
        return None
    value = raw.clip(0) / raw.clip(0).sum(axis=1, keepdims=True).clip(ROUNDING)
    labeled, by_blanks = (1 - blank)[:, None, None], blank[:, None, None] * np.stack([value, 1 - value], axis=-1)

    def estimate(margins: np.ndarray) -> Estimate:
        margins = labeled * _from(value, raw, margins) + by_blanks
        return Estimate(value, value - margins[..., 0], value + margins[..., 1])

    strict = estimate(unmixed_shares(matrix, seen, sizes, strict_z)[1])
    no_draws = np.zeros(rows.n_groups, dtype=np.intp)
    return Shares(estimate(margins), strict, strict_z, labeled * deviations, blank <= MOST_BLANK, no_draws, True)


def ruling_out(whole: GroupedRows, matrix: np.ndarray, intervals: np.ndarray | None) -> NoiseWarning | None:
    """About classes that have fewer labels than these rates would give them by mistake alone."""
    seen = whole.label_shares
    if (raw := seen @ np.linalg.pinv(matrix)).min() >= -ROUNDING:
        return None
    (named,) = ruled_out(matrix, seen, whole.labeled_sizes, _rate_error(_deviations(raw, seen, matrix, intervals)))
    classes, share = tuple(np.flatnonzero(named).tolist()), float(seen[0, named].sum())
    return NoiseWarning("ruled_out", classes=classes, figure=share) if classes else None


def _rate_error(deviations: np.ndarray) -> np.ndarray | float:
    return np.quantile(deviations, 1 - TAIL, axis=-1).clip(0) / Z95 if deviations.size else 0


def _from(value: np.ndarray, raw: np.ndarray, margins: np.ndarray) -> np.ndarray:
    """Margins about a value that was brought into range: as wide as before, and reaching as far."""
    return margins + ((raw.clip(0, 1) - value)[..., None] * [-1, 1]).clip(0)


def _deviations(raw: np.ndarray, seen: np.ndarray, matrix: np.ndarray, intervals: np.ndarray | None) -> np.ndarray:
    """(groups, classes, draws): how the shares move as the rates vary within their intervals."""
    if intervals is None or np.ptp(intervals, axis=1).max() < ROUNDING:
        return np.empty((*raw.shape, 0))
    matrices = draw_matrices(matrix, intervals, make_rng(0))[: max(MOST_DRAWN_CELLS // raw.size, 100)]
    drawn = seen @ np.linalg.pinv(matrices) - raw
    if len(matrix) == 2:  # a draw of rates that leaves nothing to learn allows any share at all
        hopeless = np.flatnonzero(np.linalg.det(matrices) < NEGLIGIBLE)
        drawn[hopeless] = (-1.0) ** np.arange(len(hopeless))[:, None, None] * [1, -1]
    return np.moveaxis(drawn.clip(-1, 1), 0, -1)
