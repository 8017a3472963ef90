"""Draws of the noise matrix and of the class shares. A stated matrix is one draw, and intervals are quantiles."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import brentq
from scipy.special import softmax

from ..features.codes import blocks
from ..intervals import Z95
from ..matrix import rates_of, with_rates
from ..setting import KnownShares

# Known shares never leave fewer effective draws than this part of all. A few draws would give a false certainty.
EFFECTIVE_PART = 0.02
# Predictions are averaged over one matrix for each such step in the standard deviation of the least certain rate.
SD_PER_MATRIX, MOST_MATRICES = 0.02, 8


@dataclass(frozen=True)
class NoiseDraws:
    """The rates vary from draw to draw. Where each class's wrong labels go is the same in all."""

    rates: np.ndarray  # (classes, draws)
    transitions: np.ndarray  # a noise matrix, of which only the proportions off the diagonal count

    @classmethod
    def stated(cls, matrix: np.ndarray) -> NoiseDraws:
        return cls(rates_of(matrix)[:, None], matrix)

    @classmethod
    def within(cls, matrix: np.ndarray, intervals: np.ndarray, n_draws: int, rng: np.random.Generator) -> NoiseDraws:
        """Rates that scatter about this matrix's as their 95% intervals say."""
        rates, z = rates_of(matrix), rng.standard_normal((n_draws, len(matrix))) / Z95
        return cls((rates + z * np.where(z > 0, intervals[:, 1] - rates, rates - intervals[:, 0])).clip(0, 1).T, matrix)

    @property
    def matrices(self) -> np.ndarray:
        """(draws, classes, classes)"""
        return with_rates(self.transitions, self.rates.T)

    @property
    def p_noise(self) -> float:
        """That any label is wrong."""
        return float(self.rates.any(axis=0).mean())

    @property
    def mean(self) -> np.ndarray:
        return with_rates(self.transitions, self.rates.mean(axis=1))

    @property
    def mean_if_noisy(self) -> np.ndarray:
        return with_rates(self.transitions, self.rates.mean(axis=1) / (self.p_noise or 1))

    def class_shares(self, label_totals: np.ndarray) -> np.ndarray:
        """(classes, draws): the shares of the true classes that would give these label counts."""
        # In blocks, since all matrices of 1,000 classes would take gigabytes.
        parts = (self.take(draws).matrices for draws in blocks(self.rates.shape[1], self.transitions.size))
        solved = [np.linalg.solve(part.swapaxes(1, 2), label_totals[None, :, None]) for part in parts]
        totals = np.concatenate(solved)[..., 0].T.clip(0)
        return totals / totals.sum(axis=0)

    def given(self, known: KnownShares, label_totals: np.ndarray) -> np.ndarray:
        """The indices of a resample, weighted by how well each draw's class shares agree with the known ones."""
        log_weights, n_draws = -known.chi_square(self.class_shares(label_totals)) / 2, self.rates.shape[1]

        def spare_draws(power: float) -> float:
            return 1 / np.sum(softmax(power * log_weights) ** 2) - EFFECTIVE_PART * n_draws

        power = 1 if spare_draws(1) >= 0 else brentq(spare_draws, 0, 1)
        return np.searchsorted(np.cumsum(softmax(power * log_weights)), (np.arange(n_draws) + 0.5) / n_draws)

    def take(self, draws: np.ndarray | slice) -> NoiseDraws:
        return replace(self, rates=self.rates[:, draws])

    def representatives(self) -> np.ndarray:
        """A few matrices that stand for all: evenly spaced along the direction in which the rates vary most."""
        count = min(int(self.rates.std(axis=1).max() / SD_PER_MATRIX), MOST_MATRICES)
        if count <= 1:
            return self.mean[None]
        direction = np.linalg.eigh(np.cov(self.rates))[1][:, -1]
        order = np.argsort(direction * np.sign(direction[np.abs(direction).argmax()]) @ self.rates, kind="stable")
        return self.take(order[((np.arange(count) + 0.5) / count * len(order)).astype(np.intp)]).matrices
