"""Ridge-logistic regression through the noise. All folds are fitted in one descent."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.linalg import helmert

from ..data.additive import Additive, normalise
from ..data.design import Design
from ..data.folds import Folded
from ..progress import Progress, part
from ..setting import NoiseSetting
from ..tolerances import TINY
from .fold_noise import FoldNoise
from .lbfgs import minimise_batch
from .protocol import AdditiveFolds

# The standard deviations that the penalty expects of the log-odds, from the tightest fit to the loosest
SPREADS = (1.5, 5, 16)
RELEVANCE_POWER = 0.6
# Of one row's loss; it only scales the descent's steps
TYPICAL_CURVATURE = 0.05
MOST_STEPS, TOLERANCE = 20, 0.1
NOISE_STEPS = 5


@dataclass(frozen=True)
class RidgeLogistic:
    design: Design
    n_folds: int

    def fit(self, folded: Folded, setting: NoiseSetting, progress: Progress) -> list[AdditiveFolds]:
        """A fit for each penalty. The last favours the features that its fold leaned on before."""
        path, models = _Path(self.design, folded, FoldNoise(folded, setting, self.n_folds)), []
        for step, spread in enumerate(SPREADS):
            if step == len(SPREADS) - 1:
                path.favour_strong_features()
            models.append(AdditiveFolds(path.fit(spread, part(progress, step / len(SPREADS), 1))))
        return models


class _Path:
    """Each fit starts from the last. Coefficients are (folds, classes - 1, columns + 1), with the intercept last."""

    def __init__(self, design: Design, folded: Folded, noise: FoldNoise) -> None:
        self.design, self.noise, rows = design, noise, folded.rows
        self.x = np.vstack([design.matrix(rows.codes), np.ones(len(rows))])
        self.total = rows.weights.sum()
        self.variance = (self.x[:-1] ** 2 @ rows.weights / self.total).clip(TINY)
        self.contrasts = helmert(rows.n_classes).T / np.sqrt(2)
        self.coefficients = np.zeros((len(noise.weights), rows.n_classes - 1, len(self.x)))
        self.coefficients[..., -1] = 2 * np.log(noise.weights @ noise.labels + 0.5) @ self.contrasts
        self.relevance = np.ones((len(noise.weights), 1, design.n_columns))

    def fit(self, spread: float, progress: Progress) -> Additive:
        expected = np.maximum(self.relevance @ self.variance, TINY)[..., None]
        penalty = np.dstack([expected / self.relevance / spread**2, np.full_like(expected, 0.01)])
        curvature = TYPICAL_CURVATURE * self.total * np.r_[self.variance, 1] + penalty

        def objective(coefficients: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            progress(0)
            loss, gradient = self._loss(coefficients)
            return loss + (penalty * coefficients**2).sum(axis=(1, 2)) / 2, gradient + penalty * coefficients

        self.coefficients = minimise_batch(objective, self.coefficients, curvature, MOST_STEPS, TOLERANCE)
        prior = self._probabilities(self.coefficients)
        for _ in range(NOISE_STEPS):
            posterior = prior * self.noise.evidence
            self.noise.update(posterior / posterior.sum(axis=0))
        by_class = np.tensordot(self.contrasts, self.coefficients, axes=(1, 1))
        return Additive(by_class[..., -1], self.design.table(by_class[..., :-1]))

    def favour_strong_features(self) -> None:
        """Ease the penalty on the features that each fold's last fit leaned on, and tighten it on the others."""
        feature = self.design.feature
        explained = (self.coefficients[..., :-1] ** 2).sum(axis=1) * self.variance
        strength = np.array([np.bincount(feature, row) for row in explained]) / np.bincount(
            feature, self.variance
        ).clip(TINY)
        strength = (strength[:, feature] + TINY) ** RELEVANCE_POWER
        self.relevance = (strength / strength.mean(axis=1, keepdims=True) + 0.05)[:, None]

    def _probabilities(self, coefficients: np.ndarray) -> np.ndarray:
        """(classes, folds, rows)"""
        by_contrast = coefficients.swapaxes(0, 1).reshape(-1, len(self.x)) @ self.x
        scores = self.contrasts @ by_contrast.reshape(self.contrasts.shape[1], -1)
        normalise(scores)
        return scores.reshape(len(scores), len(coefficients), -1)

    def _loss(self, coefficients: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        residual, weights = self._probabilities(coefficients), self.noise.weights
        joint = residual * self.noise.evidence
        likelihood = joint.sum(axis=0)
        residual -= joint / likelihood
        residual *= weights
        by_contrast = self.contrasts.T @ residual.reshape(len(residual), -1)
        gradient = by_contrast.reshape(-1, self.x.shape[1]) @ self.x.T
        return -(np.log(likelihood) * weights).sum(axis=1), gradient.reshape(-1, len(weights), len(self.x)).swapaxes(
            0, 1
        )
