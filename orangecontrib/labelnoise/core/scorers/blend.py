"""Weigh several held-out scores into one, by the likelihood of the labels through a noise matrix."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from ..additive import normalise, probabilities
from ..data.rows import Rows, sum_by_label
from ..noise.matrix import from_joint
from ..progress import Progress, silent

# Penalties, which matter on small tables only: against huge weights, against trusting one scorer far more
# than the others, and against moving the boundary from where the scorers themselves put it.
ON_SIZE, ON_UNEVENNESS, ON_SHIFT = 0.02, 3.0, 8.0
# The optimiser's unit of weights and biases, which makes them about as stiff as the rates
UNIT = 4.0


@dataclass(frozen=True)
class Blend:
    """P(label | row) = softmax(weights . scores + bias) @ matrix."""

    weights: np.ndarray
    bias: np.ndarray
    matrix: np.ndarray

    def scores(self, scores: np.ndarray) -> np.ndarray:
        """(scorers, classes, rows) to the log-odds of the true classes."""
        return np.einsum("s,scr->cr", self.weights, scores) + self.bias[:, None]


def label_log_likelihood(scores: np.ndarray, rows: Rows, matrix: np.ndarray) -> np.ndarray:
    """Of each row's label, given scores (classes, rows) of the true classes."""
    return np.log((probabilities(scores) * rows.evidence(matrix)).sum(axis=0))


def fit_blend(
    scores: np.ndarray, rows: Rows, matrix: np.ndarray, free: np.ndarray | None = None, progress: Progress = silent
) -> Blend:
    """Fit the weights (never negative), the bias, and the entries of ``matrix`` that are ``free``."""
    problem = _Problem(scores, rows, matrix, np.zeros(matrix.shape, dtype=bool) if free is None else free, progress)
    n_scorers, n_classes, _ = scores.shape
    shares = np.log(rows.label_totals + 0.5)
    roots = np.full(problem.wrong.sum(), np.sqrt(0.1 / (n_classes - 1)))
    start = np.r_[np.full(n_scorers, 1.2 / n_scorers) / UNIT, (shares - shares.mean()) / UNIT, roots]
    bounds = [(0, None)] * n_scorers + [(None, None)] * n_classes + [(1e-4, 3)] * len(roots)
    options = {"maxiter": 80, "ftol": 1e-6, "gtol": 1e-6}
    found = minimize(problem.objective, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
    amounts, bias, noise = problem.unpack(found.x)
    return Blend(amounts / problem.scale, bias - amounts @ problem.own_bias, noise)


class _Problem:
    """The parameters: weights of standardised scores, biases, and square roots of the odds of each wrong label.

    Sums are taken with einsum, because waking numpy's BLAS threads between calls to scipy's slows both tenfold.
    """

    def __init__(
        self, scores: np.ndarray, rows: Rows, matrix: np.ndarray, free: np.ndarray, progress: Progress
    ) -> None:
        self.rows, self.matrix, self.free, self.progress = rows, matrix, free, progress
        self.total = rows.weights.sum()
        scores = np.subtract(scores, scores.mean(axis=1, keepdims=True), order="C")
        centre = np.einsum("scr,r->sc", scores, rows.weights) / self.total
        scores -= centre[..., None]
        self.scale = np.sqrt(np.einsum("scr,r->s", scores**2, rows.weights) / self.total / rows.n_classes)
        self.scale[self.scale < 1e-6] = np.inf
        self.standard, self.own_bias = scores / self.scale[:, None, None], centre / self.scale[:, None]
        self.wrong = free & ~np.eye(rows.n_classes, dtype=bool)
        self.pseudo_counts = free * np.where(self.wrong, 0.5 / (rows.n_classes - 1), 1)
        self.fixed_evidence = None if free.any() else rows.evidence(matrix)

    def unpack(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        n_scorers, n_classes = self.own_bias.shape
        odds = np.eye(n_classes)
        odds[self.wrong] = parameters[n_scorers + n_classes :] ** 2
        noise = np.where(self.free.any(axis=1, keepdims=True), from_joint(odds), self.matrix)
        return UNIT * parameters[:n_scorers], UNIT * parameters[n_scorers : n_scorers + n_classes], noise

    def objective(self, parameters: np.ndarray) -> tuple[float, np.ndarray]:
        self.progress(0)
        amounts, bias, noise = self.unpack(parameters)
        weights = self.rows.weights
        posterior = np.einsum("s,scr->cr", amounts, self.standard) + bias[:, None]
        normalise(posterior)
        given_label = posterior * (self.rows.evidence(noise) if self.fixed_evidence is None else self.fixed_evidence)
        chance = given_label.sum(axis=0)
        given_label *= weights / chance
        residual = posterior * weights - given_label

        uneven, shift = amounts - amounts.mean(), bias - amounts @ self.own_bias
        penalty = (
            ON_SIZE * (amounts @ amounts + bias @ bias) + ON_UNEVENNESS * uneven @ uneven + ON_SHIFT * shift @ shift
        )
        loss = penalty / 2 - (np.log(chance) * weights).sum()
        by_amount = ON_SIZE * amounts + ON_UNEVENNESS * uneven - ON_SHIFT * self.own_bias @ shift
        by_bias = ON_SIZE * bias + ON_SHIFT * shift
        gradient = [
            UNIT * (np.einsum("scr,cr->s", self.standard, residual) + by_amount),
            UNIT * (residual.sum(axis=1) + by_bias),
        ]
        if self.fixed_evidence is None:
            joint = sum_by_label(given_label, self.rows.labels) + self.pseudo_counts
            loss -= (self.pseudo_counts[self.free] * np.log(noise[self.free])).sum()
            by_log_odds = (noise * joint.sum(axis=1, keepdims=True) - joint)[self.wrong]
            gradient.append(2 * by_log_odds / parameters[-len(by_log_odds) :])
        return loss / self.total, np.concatenate(gradient) / self.total
