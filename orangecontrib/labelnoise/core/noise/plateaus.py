"""The likelihood of one class's noise: the share of its label along the blended score.

The share follows ``floor + (1 - rate - floor) * sigmoid(slope * (score - crossing))``. It levels off below 1 by
the class's noise rate, and above 0 by the ``floor`` of labels that come from other classes.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

CELLS, ZOOMS, BINS, PLOTTED_BINS = 14, 4, 40, 12
# The normal priors of the slope's logarithm and of the crossing, on a score with a spread of 1
LOG_SLOPE, LOG_SLOPE_SD, CROSSING_SD = 1.45, 0.8, 1.0
# Scores in two clumps are likelier to part the classes sharply. The prior follows that by this much.
CLUMPING = 0.8
# The same where the score is known to be the log-odds, in those units
EXACT_SLOPE_SD, EXACT_CROSSING_SD = 0.1, 0.2
# The prior probability that the score says nothing about the class, which leaves every rate as likely as before
P_USELESS = 0.03
NEGLIGIBLE_LOG_LIKELIHOOD = 9


@dataclass(frozen=True)
class Axis:
    """The values that a floor or a rate may take: exactly 0, and then a value in each of several cells."""

    edges: np.ndarray

    @classmethod
    def between(cls, low: float, high: float) -> Axis:
        """Small shares are known more closely than large ones, and get narrower cells."""
        return cls(np.linspace(np.sqrt(low), np.sqrt(high), CELLS + 1 if high else 1) ** 2)

    @property
    def values(self) -> np.ndarray:
        return np.r_[0, (self.edges[1:] + self.edges[:-1]) / 2]

    def around(self, log_likelihood: np.ndarray) -> Axis:
        cells = log_likelihood[1:]
        if not len(cells):
            return self
        likely = np.flatnonzero(cells > cells.max() - NEGLIGIBLE_LOG_LIKELIHOOD)
        return Axis.between(self.edges[max(likely[0] - 1, 0)], self.edges[min(likely[-1] + 2, CELLS)])

    def draw(self, index: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """A value within each of these cells."""
        ends = np.r_[0, self.edges[:-1]][index], np.r_[0, self.edges[1:]][index]
        return rng.uniform(*ends)


@dataclass(frozen=True)
class Plateaus:
    """The likelihood on a grid of (floors, rates), with the sigmoid integrated out. That of a flat line is 1."""

    floors: Axis
    rates: Axis
    log_likelihood: np.ndarray
    lines: np.ndarray  # (floors, rates, 2): the likeliest slope and offset on the score
    label_share: float
    points: tuple[np.ndarray, ...]  # score, share and size of groups of rows

    def overlap(self, floor: float, rate: float) -> np.ndarray:
        """The probability that the sigmoid gives to the wrong side in a typical row: of the rest, and of the class."""
        plot = self.plot(floor, rate)
        inside = expit(plot.slope * plot.score + plot.offset).clip(1e-12, 1 - 1e-12)
        return plot.size @ (inside * (1 - inside)) / (np.array([1 - inside, inside]) @ plot.size)

    def plot(self, floor: float, rate: float) -> PlateauPlot:
        nearest = np.abs(self.floors.values - floor).argmin(), np.abs(self.rates.values - rate).argmin()
        score, share, size = self.points
        slope, offset = self.lines[nearest]
        return PlateauPlot(score, share, size, slope, offset, floor, 1 - rate)


def fit_plateaus(
    score: np.ndarray,
    labeled: np.ndarray,
    weights: np.ndarray,
    cluster: np.ndarray,
    *,
    has_floor: bool,
    exact: bool = False,
) -> Plateaus:
    order = np.argsort(score)
    bin_of = _bins(score, weights, labeled, order, BINS)
    sizes, hits, sums = (np.bincount(bin_of, weights * values) for values in (1, labeled, score))
    share, centres = np.clip(hits.sum() / sizes.sum(), 1e-6, 1 - 1e-6), sums / sizes
    balanced = hits / share + (sizes - hits) / (1 - share)
    balanced /= balanced.sum()
    middle = centres @ balanced
    scale = max(np.sqrt((centres - middle) ** 2 @ balanced), 1e-9)
    counts = np.array([sizes - hits, hits]) / _dispersion(labeled - (hits / sizes)[bin_of], weights, cluster)
    flat = counts.sum(axis=1) @ np.log([1 - share, share]) + np.log(2 * np.pi * share * (1 - share) / counts.sum()) / 2

    prior = np.array(
        [[LOG_SLOPE + CLUMPING * _clumping((centres - middle) / scale, balanced), 0], [LOG_SLOPE_SD, CROSSING_SD]]
    )
    if exact:
        prior = np.array([[np.log(scale), -middle / scale], [EXACT_SLOPE_SD, EXACT_CROSSING_SD / scale]])
    floors, rates = Axis.between(0, share * has_floor), Axis.between(0, 1 - share)
    for zoom in range(ZOOMS):
        grid = np.meshgrid(floors.values, rates.values, indexing="ij")
        found, lines = _integrate_sigmoid(
            (centres - middle) / scale, counts, prior, *(axis.reshape(-1, 1) for axis in grid)
        )
        found = np.logaddexp(found.reshape(grid[0].shape) - flat + np.log(1 - P_USELESS), np.log(P_USELESS))
        closer = floors.around(found.max(axis=1)), rates.around(found.max(axis=0))
        if zoom == ZOOMS - 1 or all(
            np.ptp(a.edges**0.5) >= 0.5 * np.ptp(b.edges**0.5) for a, b in zip(closer, (floors, rates), strict=True)
        ):
            break
        floors, rates = closer
    slope = np.exp(lines[:, 0]) / scale
    lines = np.column_stack([slope, -slope * (middle + scale * lines[:, 1])]).reshape(*found.shape, 2)
    coarse = np.arange(len(sizes)) * PLOTTED_BINS // max(len(sizes), PLOTTED_BINS)
    size, *totals = (np.bincount(coarse, values) for values in (sizes, sums, hits))
    points = (*((total / size.clip(1e-300))[size > 0] for total in totals), size[size > 0])
    return Plateaus(floors, rates, found, lines, share, points)


def _clumping(x: np.ndarray, weights: np.ndarray) -> float:
    """The log of the slope that the best split into two normal clumps implies, less that for one normal."""
    below = np.cumsum(weights)[:-1]
    between = np.r_[2 / np.pi, np.cumsum(weights * x)[:-1] ** 2 / (below * (1 - below)).clip(1e-12)].clip(max=0.99)
    slopes = np.log(np.sqrt(between.clip(1e-12)) / (1 - between))
    return float(slopes.max() - slopes[0])


def _integrate_sigmoid(
    x: np.ndarray, counts: np.ndarray, prior: np.ndarray, floor: np.ndarray, rate: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each floor and rate, Laplace's integral over (log slope, crossing), and its mode by Fisher scoring."""
    (misses, hits), sizes, height = counts, counts.sum(axis=0), 1 - floor - rate
    centre, precision = prior[0], prior[1] ** -2.0

    def evaluate(line: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        slope = np.exp(line[:, :1])
        log_odds = (slope * (x - line[:, 1:])).clip(-25, 25)
        sigmoid = 1 / (1 + np.exp(-log_odds))
        share = floor + height * sigmoid
        value = np.log(share) @ hits + np.log(1 - share) @ misses - (line - centre) ** 2 @ precision / 2
        steepness = height * sigmoid * (1 - sigmoid)
        ratio = steepness / (share * (1 - share))
        residual, weight, slope = (hits - sizes * share) * ratio, sizes * ratio * steepness, slope[:, 0]
        gradient = np.column_stack([np.einsum("ij,ij->i", residual, log_odds), -slope * residual.sum(axis=1)])
        moment = weight * log_odds
        information = (
            np.einsum("ij,ij->i", moment, log_odds) + precision[0],
            -slope * moment.sum(axis=1),
            slope**2 * weight.sum(axis=1) + precision[1],
        )
        return value, gradient - (line - centre) * precision, np.column_stack(information)

    # Start from a sigmoid that crosses one half where the share of the class puts it.
    inside = ((hits.sum() / sizes.sum() - floor) / height).clip(0.001, 0.999)[:, 0]
    crossing = np.interp(1 - inside, (np.cumsum(sizes) - sizes / 2) / sizes.sum(), x)
    line, trust = np.column_stack([np.ones_like(crossing), crossing]), np.ones(len(crossing))
    value, gradient, information = evaluate(line)
    for _ in range(25):
        (aa, ab, bb), (ga, gb) = information.T, gradient.T
        step = np.column_stack([bb * ga - ab * gb, aa * gb - ab * ga]) / (aa * bb - ab**2)[:, None]
        promised = (step * gradient).sum(axis=1) * trust
        if promised[value + 3 * promised > value.max() - 12].max() < 0.02:
            break
        trial = line + step * (trust / np.maximum(np.abs(step).max(axis=1), 1))[:, None]
        tried = evaluate(trial)
        better = tried[0] >= value
        for kept, new in zip((line, value, gradient, information), (trial, *tried), strict=True):
            kept[better] = new[better]
        trust = np.where(better, np.minimum(2 * trust, 1), trust / 3)
    aa, ab, bb = information.T
    return value - np.log((aa * bb - ab**2) / precision.prod()) / 2, line


@dataclass(frozen=True)
class PlateauPlot:
    """What a plot of the curve needs. Each point stands for many rows."""

    score: np.ndarray
    share: np.ndarray
    size: np.ndarray
    slope: float
    offset: float
    floor: float
    ceiling: float


def _bins(score: np.ndarray, weights: np.ndarray, labeled: np.ndarray, order: np.ndarray, n_bins: int) -> np.ndarray:
    """Bins that hold equal parts of the two labels together, so that a rare label is still resolved."""
    balanced = weights / np.where(labeled, weights @ labeled, weights @ ~labeled).clip(1e-300)
    mass, rising = np.cumsum(balanced[order]), score[order]
    cuts = rising[np.searchsorted(mass, mass[-1] * (np.arange(1, n_bins) / n_bins + 1e-9))]
    sizes = np.diff(np.unique(np.r_[0, np.searchsorted(rising, cuts + 1e-9, side="right"), len(score)]))
    bin_of = np.empty(len(score), dtype=np.intp)
    bin_of[order] = np.repeat(np.arange(len(sizes)), sizes)
    return bin_of


def _dispersion(residuals: np.ndarray, weights: np.ndarray, cluster: np.ndarray) -> float:
    """How many rows it takes to make one row's worth of evidence: 1 unless equal rows err together."""
    independent = residuals**2 @ weights
    if independent < 1e-9:
        return 1.0
    return max(float((np.bincount(cluster, residuals * weights) ** 2).sum() / independent), 1)
