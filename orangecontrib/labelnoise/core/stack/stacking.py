"""Weigh several held-out scores into one, by the likelihood of the labels through the noise."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit, xlogy

from ..data.additive import normalise
from ..data.rows import Rows
from ..matrix import with_rates
from ..progress import Progress, silent
from ..setting import NoiseSetting
from ..tolerances import NEGLIGIBLE, NEVER

# Precisions of the normal priors, which matter on small tables only: on the size of the weights, on their
# differences from each other, and on moving the boundary from where the scorers themselves put it.
ON_SIZE, ON_UNEVENNESS, ON_SHIFT = 0.02, 3.0, 8.0
# A ranking gains from every scorer's view, and a classifier from leaning on the best.
ON_UNEVENNESS_OF_A_MODEL = 0.7
# The same for the log-odds of the rates: on their mean, and on their differences
ON_MEAN_RATE, ON_UNEVEN_RATES, TYPICAL_RATE = 0.5, 2.0, 0.1
UNIT = 2.0  # of the optimiser's weights and biases, which evens out the curvature


@dataclass(frozen=True)
class Blend:
    """P(true class | row) = softmax(weights . scores + bias)."""

    weights: np.ndarray
    bias: np.ndarray
    explained: float  # the log-likelihood beyond that of guessing

    @classmethod
    def of_one(cls, n_classes: int) -> Blend:
        """A single scorer as it stands."""
        return cls(np.ones(1), np.zeros(n_classes), np.nan)

    def scores(self, scores: Sequence[np.ndarray]) -> np.ndarray:
        """Each scorer's (classes, rows) to the log-odds of the true classes."""
        blended = np.repeat(self.bias[:, None], scores[0].shape[1], axis=1)
        for weight, one in zip(self.weights, scores, strict=True):
            if weight:
                blended += weight * one
        return blended


def fit_blend(
    scores: Sequence[np.ndarray],
    rows: Rows,
    setting: NoiseSetting,
    progress: Progress = silent,
    evenness: float = ON_UNEVENNESS,
    destinations: np.ndarray | None = None,
    near: Blend | None = None,
) -> Blend:
    """Fit the weights (never negative) and the bias, along with any rates that are not known.

    With those, wrong labels go where they do in the noise matrix ``destinations``, or else spread evenly.
    The search starts from ``near``, an earlier blend of the same scores.
    """
    problem, n_scorers = BlendLoss(scores, rows, setting, progress, evenness, destinations), len(scores)
    shares = np.log(rows.label_totals + 0.5)
    rates = np.full(problem.free.sum(), logit(TYPICAL_RATE))
    amounts, bias = np.full(n_scorers, 1.5 / n_scorers), shares - shares.mean()
    if near is not None:
        amounts = near.weights * np.where(np.isfinite(problem.scale), problem.scale, 0)
        bias = near.bias + amounts @ problem.own_bias
    start = np.r_[amounts, bias, rates] / problem.units
    bounds = [(0, None)] * n_scorers + [(None, None)] * rows.n_classes
    bounds += [(-12 / unit, 3 / unit) for unit in problem.units[len(bounds) :]]
    options = {"maxiter": 60, "ftol": NEGLIGIBLE, "gtol": NEGLIGIBLE}
    found = minimize(problem, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
    amounts, bias, _ = problem.unpack(found.x)
    guessing = xlogy(rows.label_totals, rows.label_totals / problem.total).sum()
    return Blend(amounts / problem.scale, bias - amounts @ problem.own_bias, -found.fun * problem.total - guessing)


class BlendLoss:
    """The parameters: weights of standardised scores, biases, and the log-odds of the unknown rates."""

    def __init__(
        self,
        scores: Sequence[np.ndarray],
        rows: Rows,
        setting: NoiseSetting,
        progress: Progress,
        evenness: float = ON_UNEVENNESS,
        destinations: np.ndarray | None = None,
    ) -> None:
        self.evenness = evenness
        self.rows, self.progress, self.total = rows, progress, rows.weights.sum()
        self.standard = np.array([one - one.mean(axis=0) for one in scores])
        centre = self.standard @ rows.weights / self.total
        self.standard -= centre[..., None]
        self.scale = np.sqrt(
            np.einsum("scr,scr,r->s", self.standard, self.standard, rows.weights) / self.total / rows.n_classes
        )
        self.scale[self.scale < NEGLIGIBLE] = np.inf
        self.standard /= self.scale[:, None, None]
        self.own_bias = centre / self.scale[:, None]
        self.free, self.own = setting.free.diagonal(), (rows.labels, np.arange(len(rows)))
        by_class = np.r_[np.full(rows.n_classes, UNIT), np.ones(self.free.sum())] * np.sqrt(rows.n_classes / 2)
        self.units = np.r_[np.full(len(scores), UNIT), by_class]
        goes = np.ones_like(setting.matrix) if destinations is None else destinations
        # Unknown rates come in later, as factors.
        unscaled = with_rates(goes, np.ones(rows.n_classes)) + np.eye(rows.n_classes)
        self.evidence = rows.evidence(setting.matrix if setting.is_known else unscaled)

    def unpack(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        n_scorers, n_classes = self.own_bias.shape
        amounts, bias, log_odds = np.split(parameters * self.units, [n_scorers, n_scorers + n_classes])
        return amounts, bias, log_odds

    def __call__(self, parameters: np.ndarray) -> tuple[float, np.ndarray]:
        self.progress(0)
        amounts, bias, log_odds = self.unpack(parameters)
        weights, rates = self.rows.weights, np.full(len(bias), NEVER)
        prior = np.tensordot(amounts, self.standard, 1)
        prior += bias[:, None]
        normalise(prior)
        posterior = prior * self.evidence
        if len(log_odds):
            rates[self.free] = expit(log_odds)
            if_right = posterior[self.own] * (1 - rates[self.rows.labels])
            posterior *= rates[:, None]
            posterior[self.own] = if_right
        likelihood = posterior.sum(axis=0)
        posterior *= weights / likelihood
        residual = np.subtract(np.multiply(prior, weights, out=prior), posterior, out=prior)

        uneven, shift = amounts - amounts.mean(), bias - amounts @ self.own_bias
        penalty = (
            ON_SIZE * (amounts @ amounts + bias @ bias) + self.evenness * uneven @ uneven + ON_SHIFT * shift @ shift
        )
        by_amount = ON_SIZE * amounts + self.evenness * uneven - ON_SHIFT * self.own_bias @ shift
        gradient = [
            np.tensordot(self.standard, residual, 2) + by_amount,
            residual.sum(axis=1) + ON_SIZE * bias + ON_SHIFT * shift,
        ]
        if len(log_odds):
            level, differences = log_odds.mean() - logit(TYPICAL_RATE), log_odds - log_odds.mean()
            penalty += ON_MEAN_RATE * level**2 + ON_UNEVEN_RATES * differences @ differences
            right = np.bincount(self.rows.labels, posterior[self.own], len(rates))
            by_rate = (right - (1 - rates) * posterior.sum(axis=1))[self.free]
            gradient.append(by_rate + ON_MEAN_RATE * level / len(log_odds) + ON_UNEVEN_RATES * differences)
        loss = penalty / 2 - np.log(likelihood) @ weights
        return loss / self.total, np.concatenate(gradient) * self.units / self.total
