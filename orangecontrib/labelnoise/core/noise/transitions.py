"""Where wrong labels go, with three or more classes: by EM, in turns with the blend."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..data.additive import probabilities
from ..data.rows import Rows, sum_by_label
from ..matrix import from_rates, rates_of, with_rates
from ..progress import Progress
from ..setting import NoiseSetting
from ..stack.stacking import Blend, fit_blend

# Wrong labels are expected to spread evenly, with the weight of one of these numbers of rows per class.
EVEN_ROWS = (3, 10, 30, 100, 1000)
STEPS = 6
STARTING_RATE, PRIOR_ROWS = 0.2, 10  # of the working rates, which only serve to find the destinations


def blend_through_confusions(
    scores: Sequence[np.ndarray], rows: Rows, setting: NoiseSetting, progress: Progress
) -> tuple[Blend, np.ndarray]:
    """The blend, and a noise matrix with the destinations that it allows for.

    A blend that expects wrong labels to spread evenly takes those that go to one neighbour for doubt between the two.
    """
    blend, matrix = fit_blend(scores, rows, setting, progress), from_rates(np.full(rows.n_classes, STARTING_RATE))
    if rows.n_classes == 2:
        return blend, matrix
    matrix = _fit_matrix(probabilities(blend.scores(scores)), rows, matrix, progress, keep_rates=False)
    return fit_blend(scores, rows, setting, progress, destinations=matrix, near=blend), matrix


def with_destinations(
    rates: np.ndarray, start: np.ndarray, blend: Blend, scores: Sequence[np.ndarray], rows: Rows, progress: Progress
) -> np.ndarray:
    """The noise matrix with these rates, and with destinations fitted to them from those in ``start``."""
    matrix = with_rates(start, rates)
    if rows.n_classes == 2 or not rates.any():
        return matrix
    blend = fit_blend(scores, rows, NoiseSetting.known(matrix), progress, near=blend)
    return _fit_matrix(probabilities(blend.scores(scores)), rows, matrix, progress, keep_rates=True)


def _fit_matrix(
    prior: np.ndarray, rows: Rows, matrix: np.ndarray, progress: Progress, *, keep_rates: bool
) -> np.ndarray:
    """From P(true class) by the features, (classes, rows)."""
    rates = rates_of(matrix)
    for step in range(STEPS):
        progress(0)
        posterior = prior * rows.evidence(matrix)
        posterior *= rows.weights / posterior.sum(axis=0)
        joint = sum_by_label(posterior, rows.labels)
        if not keep_rates:
            rates = 1 - (joint.diagonal() + PRIOR_ROWS * (1 - STARTING_RATE)) / (joint.sum(axis=1) + PRIOR_ROWS)
        if not step:
            even_rows = _best_evenness(prior, posterior, joint, rows, rates)
        matrix = with_rates(joint + even_rows / (rows.n_classes - 1), rates)
    return matrix


def _best_evenness(prior: np.ndarray, posterior: np.ndarray, joint: np.ndarray, rows: Rows, rates: np.ndarray) -> float:
    """The one under which the other rows' destinations best predict each label. Left in, a row would explain itself."""
    own = rows.labels, np.arange(len(rows))
    if_right, if_wrong = prior[own] * (1 - rates[rows.labels]), prior * rates[:, None]
    if_wrong[own] = 0
    arriving = (joint[:, rows.labels] - posterior).clip(0)
    leaving = ((joint.sum(axis=1) - joint.diagonal())[:, None] - posterior).clip(0)

    def log_likelihood(even_rows: float) -> float:
        shares = (arriving + even_rows / (rows.n_classes - 1)) / (leaving + even_rows)
        return np.log(if_right + np.einsum("cr,cr->r", if_wrong, shares)) @ rows.weights

    return max(EVEN_ROWS, key=log_likelihood)
