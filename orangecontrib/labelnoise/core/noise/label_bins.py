"""What the curves are fitted to: the share of a label in bins of the score."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from ..tolerances import NEGLIGIBLE, ROUNDING, UNDERFLOW
from .sigmoid import Integral, LinePrior, VaguePrior, integrate_line

FEWEST_BINS, MOST_BINS, ROWS_PER_BIN = 12, 40, 8


class ScoredRows(NamedTuple):
    """The rows of one curve."""

    score: np.ndarray
    has_label: np.ndarray
    weights: np.ndarray
    cluster: np.ndarray


@dataclass(frozen=True)
class LabelBins:
    """Arrays are (curves, bins), or (curves, 1). A curve with fewer bins than the others ends in empty ones."""

    sizes: np.ndarray
    hits: np.ndarray  # the rows with the label
    sums: np.ndarray  # of the scores
    dispersion: np.ndarray

    @classmethod
    def of(cls, curves: Sequence[ScoredRows]) -> LabelBins:
        totals, dispersions = np.zeros((3, len(curves), MOST_BINS)), []
        for index, rows in enumerate(curves):
            bin_of = _bins(rows, min(max(len(rows.score) // ROWS_PER_BIN, FEWEST_BINS), MOST_BINS))
            sizes, hits, _ = found = [
                np.bincount(bin_of, rows.weights * one) for one in (1, rows.has_label, rows.score)
            ]
            totals[:, index, : len(sizes)] = found
            dispersions.append([_dispersion(rows.has_label - (hits / sizes)[bin_of], rows)])
        sizes, hits, sums = totals[..., totals[0].any(axis=0)]
        return cls(sizes, hits, sums, np.array(dispersions))

    @property
    def share(self) -> np.ndarray:
        """By curve: of the label."""
        return (self.hits.sum(axis=1) / self.sizes.sum(axis=1)).clip(NEGLIGIBLE, 1 - NEGLIGIBLE)

    def take(self, curves: np.ndarray) -> LabelBins:
        return LabelBins(self.sizes[curves], self.hits[curves], self.sums[curves], self.dispersion[curves])

    def towards_ranks(self, bounded: float) -> LabelBins:
        """Each bin's score moves to the normal score of its rank: halfway, if all of it is ``bounded``.

        Trees and kernels give bounded scores, in which the clear rows huddle at the ends and show no plateau.
        """
        x, balanced, middle, scale = self._standardised()
        rank = (np.cumsum(balanced, axis=1) - balanced / 2).clip(NEGLIGIBLE, 1 - NEGLIGIBLE)
        return replace(self, sums=self.sizes * (middle + scale * (x + bounded * (ndtri(rank) - x) / 2)))

    def _standardised(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """The scores, with the bins' weights, the middle and the spread. Both labels count alike."""
        share, score = self.share[:, None], self.sums / self.sizes.clip(UNDERFLOW)
        balanced = self.hits / share + (self.sizes - self.hits) / (1 - share)
        balanced /= balanced.sum(axis=1, keepdims=True)
        middle = (score * balanced).sum(axis=1, keepdims=True)
        scale = np.sqrt(((score - middle) ** 2 * balanced).sum(axis=1, keepdims=True)).clip(ROUNDING)
        return np.where(self.sizes > 0, (score - middle) / scale, 0), balanced, middle, scale

    def integrate(self, lower: np.ndarray, upper: np.ndarray, prior: LinePrior | VaguePrior) -> Integral:
        """The log-likelihoods beyond a flat line's. Lines, in the prior too, are on the score as it stands."""
        share, (x, balanced, middle, scale) = self.share[:, None], self._standardised()
        if isinstance(prior, VaguePrior):
            prior, start = prior.given(x, balanced), self._first_guess(x, (share - lower) / (upper - lower))
        else:
            start = np.array([prior.mean[0] + np.log(scale), (prior.mean[1] - middle) / scale])
            prior = LinePrior(start, np.array([prior.sd[0] + 0 * scale, prior.sd[1] / scale]))
        counts = np.array([self.sizes - self.hits, self.hits]) / self.dispersion
        found = integrate_line(x, counts, lower, upper, prior, start)

        without, with_label = counts.sum(axis=2, keepdims=True)
        flat = without * np.log(1 - share) + with_label * np.log(share)
        flat += np.log(2 * np.pi * share * (1 - share) / (without + with_label)) / 2
        line = np.array([found.line[0] - np.log(scale), middle + scale * found.line[1]])
        return replace(found, log_likelihood=found.log_likelihood - flat, line=line)

    def _first_guess(self, x: np.ndarray, class_share: np.ndarray) -> np.ndarray:
        """Lines that cross one half where the share of the class puts it."""
        below = (np.cumsum(self.sizes, axis=1) - self.sizes / 2) / self.sizes.sum(axis=1, keepdims=True)
        by_curve = zip(1 - class_share, below, x, self.sizes > 0, strict=True)
        crossing = np.array(
            [np.interp(wanted, shares[used], scores[used]) for wanted, shares, scores, used in by_curve]
        )
        return np.array([np.ones_like(crossing), crossing])

    def points(self, curve: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For a plot: the score, the label's share and the size of a few joined bins."""
        n_bins = int(np.count_nonzero(self.sizes[curve]))
        coarse = np.arange(n_bins) * min(FEWEST_BINS, n_bins) // n_bins
        size, hits, sums = (np.bincount(coarse, one[curve, :n_bins]) for one in (self.sizes, self.hits, self.sums))
        return sums / size, hits / size, size


def _bins(rows: ScoredRows, n_bins: int) -> np.ndarray:
    """Bins that hold equal parts of the two labels together, so that a rare label is still resolved."""
    (score, has_label, weights, _), order = rows, np.argsort(rows.score)
    balanced = weights / np.where(has_label, weights @ has_label, weights @ ~has_label).clip(UNDERFLOW)
    mass, rising = np.cumsum(balanced[order]), score[order]
    cuts = rising[np.searchsorted(mass, mass[-1] * (np.arange(1, n_bins) / n_bins + ROUNDING))]
    ends = np.searchsorted(rising, cuts + ROUNDING, side="right")
    sizes = np.diff(np.concatenate([[0], ends, [len(score)]]))
    bin_of = np.empty(len(score), dtype=np.intp)
    bin_of[order] = np.repeat(np.arange(np.count_nonzero(sizes)), sizes[sizes > 0])
    return bin_of


def _dispersion(residuals: np.ndarray, rows: ScoredRows) -> float:
    """How many rows it takes to make one row's worth of evidence: 1 unless equal rows err together."""
    independent = residuals**2 @ rows.weights
    if independent < ROUNDING:
        return 1.0
    return max(float((np.bincount(rows.cluster, residuals * rows.weights) ** 2).sum() / independent), 1)
