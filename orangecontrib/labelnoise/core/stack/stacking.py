"""Stacking: P(true class | row) = softmax(weights . base scores + bias), by the likelihood of the labels.

A label's likelihood is the sum over the true classes k of P(k | row) x matrix[k, label].
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit, xlogy

from ...progress import Progress, silent
from ..features.additive import normalise
from ..features.rows import Rows
from ..matrix import with_rates
from ..setting import TYPICAL_RATE, NoiseSetting
from ..tolerances import NEGLIGIBLE, NEVER

# Precisions of the normal priors, which matter on small tables only: on the size of the weights, on their
# differences from each other, and on moving the boundary from where the base learners themselves put it.
ON_SIZE, ON_UNEVENNESS, ON_SHIFT = 0.02, 3.0, 8.0
# The same for the log-odds of the rates: on their mean, and on their differences
ON_MEAN_RATE, ON_UNEVEN_RATES = 0.5, 2.0
MOST_STEPS, RATE_BOUNDS = 60, (logit(NEGLIGIBLE), 3)
UNIT = 2.0  # of the optimiser's weights and biases, which evens out the curvature


@dataclass(frozen=True)
class Stacking:
    weights: np.ndarray
    bias: np.ndarray
    explained: float = np.nan  # the log-likelihood beyond that of guessing

    def scores(self, base: Sequence[np.ndarray]) -> np.ndarray:
        """Each base model's (classes, rows) to the log-odds of the true classes."""
        stacked = np.repeat(self.bias[:, None], base[0].shape[1], axis=1)
        for weight, scores in zip(self.weights, base, strict=True):
            if weight:
                stacked += weight * scores
        return stacked


class Stacker:
    """Base scores, standardised once for all fits. A score that never varies gets an infinite scale, and no weight."""

    def __init__(self, base: Sequence[np.ndarray], rows: Rows) -> None:
        self.rows, shares = rows, rows.weights / rows.weights.sum()
        self.standard = np.array([scores - scores.mean(axis=0) for scores in base])
        centre = self.standard @ shares
        self.standard -= centre[..., None]
        self.scale = np.sqrt(np.einsum("scr,scr,r->s", self.standard, self.standard, shares) / rows.n_classes)
        self.scale[self.scale < NEGLIGIBLE] = np.inf
        self.standard /= self.scale[:, None, None]
        self.own_bias = centre / self.scale[:, None]

    def fit(
        self,
        setting: NoiseSetting,
        progress: Progress = silent,
        *,
        transitions: np.ndarray | None = None,
        start: Stacking | None = None,
    ) -> Stacking:
        """The weights (never negative) and the bias, fitted along with any rates that are not known.

        With such rates, wrong labels go where they do in the noise matrix ``transitions``, or else spread evenly.
        """
        loss, totals = StackingLoss(self, setting, progress, transitions), self.rows.label_totals
        if start is None:
            weights, bias = np.full(len(self.scale), 3 / 2 / len(self.scale)), np.log(totals + 0.5)
            bias -= bias.mean()
        else:
            weights = start.weights * np.where(np.isfinite(self.scale), self.scale, 0)
            bias = start.bias + weights @ self.own_bias
        bounds = [(0, None)] * len(weights) + [(None, None)] * len(bias)
        bounds += [np.divide(RATE_BOUNDS, unit) for unit in loss.units[len(bounds) :]]
        first = np.r_[weights, bias, np.full(loss.free.sum(), logit(TYPICAL_RATE))] / loss.units
        options = {"maxiter": MOST_STEPS, "ftol": NEGLIGIBLE, "gtol": NEGLIGIBLE}
        found = minimize(loss, first, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
        weights, bias, _ = loss.unpack(found.x)
        explained = -found.fun * totals.sum() - xlogy(totals, totals / totals.sum()).sum()
        return Stacking(weights / self.scale, bias - weights @ self.own_bias, explained)


class StackingLoss:
    """The negative log posterior per row, of the standardised scores' weights, the biases and the rates' log-odds."""

    def __init__(
        self, base: Stacker, setting: NoiseSetting, progress: Progress, transitions: np.ndarray | None
    ) -> None:
        self.base, self.progress, self.class_shares = base, progress, setting.class_shares
        rows, self.free = base.rows, setting.free.diagonal()
        self.own = rows.labels, np.arange(len(rows))
        by_class = np.r_[np.full(rows.n_classes, UNIT), np.ones(self.free.sum())] * np.sqrt(rows.n_classes / 2)
        self.units = np.r_[np.full(len(base.scale), UNIT), by_class]
        # Unknown rates come in later, as factors.
        unscaled = with_rates(
            np.ones_like(setting.matrix) if transitions is None else transitions, np.ones(rows.n_classes)
        )
        matrix = setting.matrix if setting.is_known else unscaled + np.eye(rows.n_classes)
        self.evidence = np.exp(rows.log_evidence(matrix))

    def unpack(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        (n_models, n_classes), scaled = self.base.own_bias.shape, parameters * self.units
        return scaled[:n_models], scaled[n_models : n_models + n_classes], scaled[n_models + n_classes :]

    def __call__(self, parameters: np.ndarray) -> tuple[float, np.ndarray]:
        self.progress(0)
        weights, bias, log_odds = self.unpack(parameters)
        rows, own_bias, standard = self.base.rows, self.base.own_bias, self.base.standard.reshape(len(weights), -1)
        total, rates = rows.label_totals.sum(), np.full(len(bias), NEVER)
        prior = (weights @ standard).reshape(len(bias), -1)
        prior += bias[:, None]
        normalise(prior)
        posterior = prior * self.evidence
        if len(log_odds):
            rates[self.free] = expit(log_odds)
            if_right = posterior[self.own] * (1 - rates[rows.labels])
            posterior *= rates[:, None]
            posterior[self.own] = if_right
        likelihood = posterior.sum(axis=0)
        posterior *= rows.weights / likelihood
        residual = prior * rows.weights - posterior

        uneven, shift = weights - weights.sum() / len(weights), bias - weights @ own_bias
        penalty = (
            ON_SIZE * (weights @ weights + bias @ bias) + ON_UNEVENNESS * uneven @ uneven + ON_SHIFT * shift @ shift
        )
        if self.class_shares is not None:  # a prior on the mean of each class's probability
            shares = prior @ rows.weights / total
            penalty += self.class_shares.chi_square(shares)
            by_share = (shares - self.class_shares.mean) * self.class_shares.precision / total
            residual += prior * rows.weights * (by_share[:, None] - by_share @ prior)
        gradient = [
            standard @ residual.ravel() + ON_SIZE * weights + ON_UNEVENNESS * uneven - ON_SHIFT * own_bias @ shift,
            residual.sum(axis=1) + ON_SIZE * bias + ON_SHIFT * shift,
        ]
        if len(log_odds):
            level, differences = log_odds.mean() - logit(TYPICAL_RATE), log_odds - log_odds.mean()
            penalty += ON_MEAN_RATE * level**2 + ON_UNEVEN_RATES * differences @ differences
            right = np.bincount(rows.labels, posterior[self.own], len(rates))
            by_rate = (right - (1 - rates) * posterior.sum(axis=1))[self.free]
            gradient.append(by_rate + ON_MEAN_RATE * level / len(log_odds) + ON_UNEVEN_RATES * differences)
        loss = penalty / 2 - np.log(likelihood) @ rows.weights
        return loss / total, np.concatenate(gradient) * self.units / total
