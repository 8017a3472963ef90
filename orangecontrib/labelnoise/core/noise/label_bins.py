"""What a curve is fitted to: the share of a label in bins of the score."""

from __future__ import annotations

import numpy as np

from ..tolerances import NEGLIGIBLE, ROUNDING, UNDERFLOW
from .sigmoid import VaguePrior, first_guess, integrate_line

FEWEST_BINS, MOST_BINS, ROWS_PER_BIN, PLOTTED_BINS = 12, 40, 8, 12


class Tally:
    """A label's rows and the others, in bins of the score. ``x`` is the score with a spread of 1."""

    def __init__(self, score: np.ndarray, labeled: np.ndarray, weights: np.ndarray, cluster: np.ndarray) -> None:
        n_bins = int(np.clip(len(score) // ROWS_PER_BIN, FEWEST_BINS, MOST_BINS))
        bin_of = _bins(score, weights, labeled, np.argsort(score), n_bins)
        sizes, hits, sums = self.totals = [np.bincount(bin_of, weights * values) for values in (1, labeled, score)]
        self.share = share = np.clip(hits.sum() / sizes.sum(), NEGLIGIBLE, 1 - NEGLIGIBLE)
        balanced = hits / share + (sizes - hits) / (1 - share)
        self.balanced = balanced / balanced.sum()
        self.middle = (sums / sizes) @ self.balanced
        self.scale = max(np.sqrt((sums / sizes - self.middle) ** 2 @ self.balanced), ROUNDING)
        self.x = (sums / sizes - self.middle) / self.scale
        self.counts = np.array([sizes - hits, hits]) / _dispersion(labeled - (hits / sizes)[bin_of], weights, cluster)
        self.flat = self.counts.sum(axis=1) @ np.log([1 - share, share])
        self.flat += np.log(2 * np.pi * share * (1 - share) / self.counts.sum()) / 2

    def prior_near(
        self, slope: float | np.ndarray, crossing: float | np.ndarray, sds: tuple[float, float]
    ) -> tuple[np.ndarray, np.ndarray]:
        """From lines on the score as it stands."""
        slope = np.asarray(slope * self.scale)
        centre = np.stack([np.log(slope), (crossing - self.middle) / self.scale], axis=-1)
        return centre, np.stack([np.full(slope.shape, sds[0]), sds[1] / slope], axis=-1)

    def integrate(
        self, floor: np.ndarray, rate: np.ndarray, prior: tuple[np.ndarray, np.ndarray] | VaguePrior
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The log-likelihoods beyond a flat line's, the prior's tolls, and slopes and offsets on the raw score."""
        if isinstance(prior, VaguePrior):
            prior, start = prior.given(self.x, self.balanced), first_guess(self.x, self.counts, floor, rate)
        else:
            start = np.broadcast_to(prior[0], (len(rate), 2))
        found, tolls, lines = integrate_line(self.x, self.counts, floor, rate, prior, start)
        slope = np.exp(lines[:, 0]) / self.scale
        return found - self.flat, tolls, np.column_stack([slope, -slope * (self.middle + self.scale * lines[:, 1])])

    def points(self) -> tuple[np.ndarray, ...]:
        coarse = np.arange(len(self.x)) * PLOTTED_BINS // max(len(self.x), PLOTTED_BINS)
        size, hits, sums = (np.bincount(coarse, values) for values in self.totals)
        return (*((total / size.clip(UNDERFLOW))[size > 0] for total in (sums, hits)), size[size > 0])


def _bins(score: np.ndarray, weights: np.ndarray, labeled: np.ndarray, order: np.ndarray, n_bins: int) -> np.ndarray:
    """Bins that hold equal parts of the two labels together, so that a rare label is still resolved."""
    balanced = weights / np.where(labeled, weights @ labeled, weights @ ~labeled).clip(UNDERFLOW)
    mass, rising = np.cumsum(balanced[order]), score[order]
    cuts = rising[np.searchsorted(mass, mass[-1] * (np.arange(1, n_bins) / n_bins + ROUNDING))]
    sizes = np.diff(np.unique(np.r_[0, np.searchsorted(rising, cuts + ROUNDING, side="right"), len(score)]))
    bin_of = np.empty(len(score), dtype=np.intp)
    bin_of[order] = np.repeat(np.arange(len(sizes)), sizes)
    return bin_of


def _dispersion(residuals: np.ndarray, weights: np.ndarray, cluster: np.ndarray) -> float:
    """How many rows it takes to make one row's worth of evidence: 1 unless equal rows err together."""
    independent = residuals**2 @ weights
    if independent < ROUNDING:
        return 1.0
    return max(float((np.bincount(cluster, residuals * weights) ** 2).sum() / independent), 1)
