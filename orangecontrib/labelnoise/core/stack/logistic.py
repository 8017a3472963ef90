"""Ridge-logistic regression through the noise. All folds are fitted in one descent.

The likelihood of a label is the sum over the true classes k of softmax(coefficients . x)[k] x matrix[k, label].
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.linalg import helmert

from ...progress import Progress
from ..features.additive import Additive, normalise
from ..features.design import PrincipalAxes
from ..features.folds import Folded
from ..features.rows import one_hot
from ..setting import TYPICAL_RATE, NoiseSetting
from .lbfgs import minimise_batch
from .protocol import AdditiveFolds

# The prior standard deviations of a row's log-odds, for a tight fit and a loose one; and that of the intercept
LOG_ODDS_SDS, INTERCEPT_SD = (1.5, 5), 10
# Of one row's loss; it only scales the descent's steps
TYPICAL_CURVATURE = 0.05
MOST_STEPS, TOLERANCE = 20, 0.1


@dataclass(frozen=True)
class RidgeLogistic:
    """Coefficients are (folds, classes - 1, columns + 1), on contrasts of the classes, with the intercept last."""

    design: PrincipalAxes
    n_folds: int

    def fit(self, folded: Folded, setting: NoiseSetting, progress: Progress) -> list[AdditiveFolds]:
        """A model for each prior. Each fit starts from the last."""
        rows, weights = folded.rows, folded.training_weights(self.n_folds)
        x = np.vstack([self.design.matrix(rows.codes), np.ones(len(rows))])
        squares, contrasts = x**2 @ rows.weights, helmert(rows.n_classes).T / np.sqrt(2)
        evidence = np.exp(rows.log_evidence(setting.with_rate(TYPICAL_RATE)))[:, None]

        def loss(precision: np.ndarray, coefficients: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            progress(0)
            by_contrast = coefficients.swapaxes(0, 1).reshape(-1, len(x)) @ x
            residual = (contrasts @ by_contrast.reshape(rows.n_classes - 1, -1)).reshape(-1, *weights.shape)
            normalise(residual)
            posterior = residual * evidence
            likelihood = posterior.sum(axis=0)
            residual -= posterior / likelihood
            residual *= weights
            gradient = (contrasts.T @ residual.reshape(rows.n_classes, -1)).reshape(-1, len(rows)) @ x.T
            penalty = (precision * coefficients**2).sum(axis=(1, 2)) / 2
            gradient = gradient.reshape(-1, len(weights), len(x)).swapaxes(0, 1) + precision * coefficients
            return penalty - (np.log(likelihood) * weights).sum(axis=1), gradient

        coefficients, models = np.zeros((len(weights), rows.n_classes - 1, len(x))), []
        coefficients[..., -1] = 2 * np.log(weights @ one_hot(rows.labels, rows.n_classes).T + 0.5) @ contrasts
        for sd in LOG_ODDS_SDS:
            precision = np.r_[np.full(len(x) - 1, squares[:-1].sum() / squares[-1] / sd**2), INTERCEPT_SD**-2]
            curvature = TYPICAL_CURVATURE * squares + precision
            coefficients = minimise_batch(partial(loss, precision), coefficients, curvature, MOST_STEPS, TOLERANCE)
            by_class = np.tensordot(contrasts, coefficients, axes=(1, 1))
            models.append(AdditiveFolds(Additive(by_class[..., -1], self.design.table(by_class[..., :-1]))))
        return models
