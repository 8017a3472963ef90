"""Where wrong labels go, with three or more classes: the off-diagonal transitions, by EM in turns with the stack."""

from __future__ import annotations

import numpy as np

from ...progress import Progress
from ..features.additive import probabilities
from ..features.folds import Folded
from ..features.rows import Rows, sum_by_label
from ..matrix import from_rates, rates_of, with_rates
from ..setting import NoiseSetting
from ..stack.scores import BaseModel, Scores
from ..tolerances import NEVER

# Wrong labels are expected to spread evenly, with the weight of one of these numbers of rows per class.
EVEN_ROWS = 3.0 ** np.arange(1, 7)
STEPS = 6
STARTING_RATE, PRIOR_ROWS = 0.2, 10  # of the working rates, which only serve to find the transitions


def stack_with_transitions(
    models: list[BaseModel], sample: Folded, setting: NoiseSetting, progress: Progress
) -> tuple[Scores, np.ndarray]:
    """The stack, and a noise matrix with the transitions that it allows for.

    A stack that expects wrong labels to spread evenly takes those that go to one neighbour for doubt between the two.
    """
    rows, scores = sample.rows, Scores.stack(models, sample, setting, progress)
    matrix = from_rates(np.full(rows.n_classes, STARTING_RATE))
    if rows.n_classes == 2:
        return scores, matrix
    matrix = _fit_matrix(probabilities(scores.stacked), rows, matrix, progress, keep_rates=False)
    return scores.restacked(setting, progress, transitions=matrix), matrix


def transitions_given_rates(
    matrix: np.ndarray, scores: Scores, setting: NoiseSetting, progress: Progress
) -> np.ndarray:
    """The noise matrix with the same rates, and with its transitions fitted to them."""
    if len(matrix) == 2 or not rates_of(matrix).any():
        return matrix
    stacked = scores.restacked(setting.with_matrix(matrix), progress).stacked
    return _fit_matrix(probabilities(stacked), scores.sample.rows, matrix, progress, keep_rates=True)


def _fit_matrix(
    prior: np.ndarray, rows: Rows, matrix: np.ndarray, progress: Progress, *, keep_rates: bool
) -> np.ndarray:
    """From P(true class) by the features, (classes, rows)."""
    rates = rates_of(matrix)
    for step in range(STEPS):
        progress(0)
        posterior = prior * matrix.clip(NEVER).take(rows.labels, axis=1)
        posterior *= rows.weights / posterior.sum(axis=0)
        joint = sum_by_label(posterior, rows.labels)
        if not keep_rates:
            rates = 1 - (joint.diagonal() + PRIOR_ROWS * (1 - STARTING_RATE)) / (joint.sum(axis=1) + PRIOR_ROWS)
        if not step:
            even_rows = _best_evenness(prior, posterior, joint, rows, rates)
        matrix = with_rates(joint + even_rows / (rows.n_classes - 1), rates)
    return matrix


def _best_evenness(prior: np.ndarray, posterior: np.ndarray, joint: np.ndarray, rows: Rows, rates: np.ndarray) -> float:
    """The one under which the other rows' transitions best predict each label. Left in, a row would explain itself."""
    own = rows.labels, np.arange(len(rows))
    if_right, if_wrong = prior[own] * (1 - rates[rows.labels]), prior * rates[:, None]
    if_wrong[own] = 0
    arriving = (joint[:, rows.labels] - posterior).clip(0)
    leaving = ((joint.sum(axis=1) - joint.diagonal())[:, None] - posterior).clip(0)

    def log_likelihood(even_rows: float) -> float:
        shares = (arriving + even_rows / (rows.n_classes - 1)) / (leaving + even_rows)
        return np.log(if_right + np.einsum("cr,cr->r", if_wrong, shares)) @ rows.weights

    return max(EVEN_ROWS, key=log_likelihood)
