"""Regression in which the outcome or a predictor is the true class.

The coefficients solve the estimated totals of the score equations, sum of x (y - mean(x . b)) = 0. To first order
each is then a total too, of inverse(Hessian) x (y - mean), so the one estimator gives its interval.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from ..intervals import Estimate
from ..tolerances import NEGLIGIBLE, TINY
from .estimator import RowTotals

MOST_STEPS = 50


@dataclass(frozen=True)
class Regression:
    """Each row has terms and an outcome for each true class that it may have."""

    covariates: np.ndarray  # (rows, terms), with the intercept first
    class_terms: np.ndarray  # (classes, terms): these follow the covariates
    outcome: np.ndarray  # broadcasts to (classes, rows)
    belongs: np.ndarray  # by class: 0 for rows that are left out
    is_logistic: bool

    @property
    def is_determined(self) -> bool:
        """Whether no covariate is constant, or a sum of others."""
        standard = self.covariates / np.abs(self.covariates).max(axis=0).clip(TINY)
        return bool(np.linalg.matrix_rank(standard.T @ standard, hermitian=True) == standard.shape[1])

    def coefficients(self, weights: np.ndarray) -> np.ndarray | None:
        """By Newton's method, with (classes, rows) weights. None if there is no finite solution."""
        weights, found = weights * self.belongs[:, None], np.zeros(self.covariates.shape[1] + self.class_terms.shape[1])
        for _ in range(MOST_STEPS):
            residuals, hessian = self._at(found, weights)
            scale = np.sqrt(np.abs(hessian.diagonal())).clip(NEGLIGIBLE**4)
            if np.linalg.eigvalsh(hessian / np.outer(scale, scale))[0] < NEGLIGIBLE**2:
                return None
            parts = weights * residuals
            step = np.linalg.solve(
                hessian, np.r_[parts.sum(axis=0) @ self.covariates, parts.sum(axis=1) @ self.class_terms]
            )
            found = found + step
            if not self.is_logistic or np.abs(self._linear(step)).max() < NEGLIGIBLE:
                return found
        return None

    def estimates(self, totals: RowTotals, effective_size: float) -> list[Estimate] | None:
        """For a population."""
        if (found := self.coefficients(totals.expected)) is None:
            return None
        residuals, hessian = self._at(found, totals.expected * self.belongs[:, None])
        by_row = totals.by(np.arange(len(self.covariates)), len(self.covariates)).for_population(effective_size)
        residuals = residuals * self.belongs[:, None]
        return [
            by_row.linearised(value, self._linear(inverse) * residuals)
            for value, inverse in zip(found, np.linalg.inv(hessian), strict=True)
        ]

    def _linear(self, coefficients: np.ndarray) -> np.ndarray:
        """(classes, rows)"""
        of_covariates, of_classes = np.split(coefficients, [self.covariates.shape[1]])
        return self.covariates @ of_covariates + (self.class_terms @ of_classes)[:, None]

    def _at(self, coefficients: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The residuals, and the Hessian of the loss."""
        mean = expit(self._linear(coefficients)) if self.is_logistic else self._linear(coefficients)
        curvature = weights * mean * (1 - mean) if self.is_logistic else weights
        x, z = self.covariates, self.class_terms
        across = z.T @ curvature @ x
        blocks = [[x.T * curvature.sum(axis=0) @ x, across.T], [across, z.T * curvature.sum(axis=1) @ z]]
        return self.outcome - mean, np.block(blocks)
