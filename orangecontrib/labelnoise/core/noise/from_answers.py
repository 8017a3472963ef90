"""Noise rates from re-checked rows, without assuming that mistakes ignore the features.

Within each label, the true class of the checked rows is regressed on the held-out scores and
predicted for the rest. That stays sound when rows were picked for checking by score and label.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from ..additive import probabilities
from ..data.rows import UNCHECKED, Rows, one_hot, sum_by_label
from ..intervals import Z95, wilson
from .matrix import from_joint

SLOPE_DOUBT, OFFSET_DOUBT = 0.7, 2.5  # standard deviations of the prior around the features' own view
DRAWS = 400
SCORE_LIMIT = 8


@dataclass(frozen=True)
class Recheck:
    lines: np.ndarray  # (labels, 1 + classes): a slope on the scores, then an offset per true class
    matrix: np.ndarray
    intervals: np.ndarray

    def posterior(self, scores: np.ndarray, labels: np.ndarray, verified: np.ndarray) -> np.ndarray:
        lines = self.lines[labels].T
        posterior = probabilities(lines[0] * _tempered(scores) + lines[1:])
        return np.where(verified == UNCHECKED, posterior, one_hot(verified, len(scores)))


def _tempered(scores: np.ndarray) -> np.ndarray:
    return np.maximum(scores - scores.max(axis=0), -SCORE_LIMIT)


def fit_recheck(scores: np.ndarray, rows: Rows, matrix: np.ndarray, rng: np.random.Generator) -> Recheck:
    n_classes, tempered = rows.n_classes, _tempered(scores)
    lines = np.zeros((n_classes, 1 + n_classes))
    joints = np.zeros((DRAWS, n_classes, n_classes))
    for label in range(n_classes):
        checked = rows.checked[rows.labels[rows.checked] == label]
        centre = np.r_[1, np.log(matrix[:, label] + 0.1 / n_classes)]
        truth = one_hot(rows.verified[checked], n_classes) * rows.weights[checked]
        lines[label], covariance = _regress(tempered[:, checked], truth, centre)
        others = np.flatnonzero((rows.labels == label) & (rows.verified == UNCHECKED))
        some = rng.permutation(others)[: 4000 // n_classes]
        weights = rows.weights[some] * rows.weights[others].sum() / max(rows.weights[some].sum(), 1e-300)
        for draw, line in enumerate(rng.multivariate_normal(lines[label], covariance, DRAWS, method="cholesky")):
            joints[draw, :, label] = probabilities(line[0] * tempered[:, some] + line[1:, None]) @ weights
        joints[:, :, label] += truth.sum(axis=1)

    posterior = Recheck(lines, matrix, np.empty(0)).posterior(scores, rows.labels, rows.verified)
    joint = sum_by_label(posterior * rows.weights, rows.labels)
    estimate = from_joint(joint)
    rates = 1 - estimate.diagonal()
    drawn = 1 - joints.diagonal(axis1=1, axis2=2) / np.maximum(joints.sum(axis=2), 1e-300)
    # The doubt about the lines, and that which would remain if every row were checked
    reaches = (np.quantile(drawn, [0.025, 0.975], axis=0).T, wilson(rates, joint.sum(axis=1)))
    reach = np.hypot(*(ends - rates[:, None] for ends in reaches))
    return Recheck(lines, estimate, (rates[:, None] + [-1, 1] * reach).clip(0, 1))


def _regress(scores: np.ndarray, truth: np.ndarray, centre: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The most probable line, and its covariance."""
    precision = np.r_[SLOPE_DOUBT, np.full(len(scores), OFFSET_DOUBT)] ** -2.0
    weights = truth.sum(axis=0)

    def objective(line: np.ndarray) -> tuple[float, np.ndarray]:
        probs = probabilities(line[0] * scores + line[1:, None])
        residual, shift = probs * weights - truth, line - centre
        loss = shift**2 @ precision / 2 - (truth * np.log(probs)).sum()
        return loss, np.r_[(residual * scores).sum(), residual.sum(axis=1)] + precision * shift

    line = minimize(objective, centre, jac=True, method="L-BFGS-B").x
    probs = probabilities(line[0] * scores + line[1:, None])
    centred = scores - (probs * scores).sum(axis=0)
    hessian = np.diag(precision + np.r_[(probs * centred**2).sum(axis=0) @ weights, probs @ weights])
    hessian[1:, 1:] -= (probs * weights) @ probs.T
    hessian[0, 1:] = hessian[1:, 0] = (probs * centred) @ weights
    return line, np.linalg.inv(hessian)


def contradicts(recheck: Recheck, matrix: np.ndarray, intervals: np.ndarray) -> bool:
    """Whether the rates from the checked rows and those from the features differ by more than chance."""
    ours, theirs = 1 - recheck.matrix.diagonal(), 1 - matrix.diagonal()
    higher = ours > theirs
    reach = np.where(higher, ours - recheck.intervals[:, 0], recheck.intervals[:, 1] - ours)
    their_reach = np.where(higher, intervals[:, 1] - theirs, theirs - intervals[:, 0])
    z = Z95 * np.abs(ours - theirs) / np.maximum(np.hypot(reach, their_reach), 1e-9)
    return bool(z.max() > 2.2 + 0.25 * np.log(len(z) / 2))
