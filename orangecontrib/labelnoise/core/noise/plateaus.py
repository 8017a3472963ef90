"""One class against the rest: the share of its label along a held-out score.

The share follows ``floor + (1 - rate - floor) * sigmoid(a * score + b)``. It levels off below 1 by
the class's noise rate, and above 0 by the ``floor`` of labels that come from other classes.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from ..data.rows import UNCHECKED, Rows
from ..intervals import Z95

GRID = 15
BINS = 40
PICTURE_BINS = 12
# High rates leave more sigmoids that fit. Counting all of that room overstates the noise; counting none understates it.
VOLUME_WEIGHT = 0.6
# Scores are not exactly log-odds, which biases a rate by about this part of it however many rows there are.
SHAPE_ERROR = 0.02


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


@dataclass(frozen=True)
class Curve:
    rate: float
    floor: float
    rate_interval: tuple[float, float]
    floor_interval: tuple[float, float]
    gain: float  # log-likelihood over a flat line
    overlap: tuple[float, float]  # the chance that the score gives to the wrong side, in the rest and in the class
    picture: PlateauPlot


def fit_curve(score: np.ndarray, rows: Rows, target: int, cluster: np.ndarray, *, has_floor: bool) -> Curve:
    labeled, order = rows.labels == target, np.argsort(score)
    bin_of = _bins(score, rows.weights, labeled, order, BINS)
    # Cells: not checked, checked as another class, checked as this one; each without and with the label.
    kind = np.where(rows.verified == UNCHECKED, 0, 1 + (rows.verified == target))
    n_bins = bin_of.max() + 1
    counts = (
        np.bincount((kind * 2 + labeled) * n_bins + bin_of, rows.weights, 6 * n_bins).reshape(3, 2, -1).astype(float)
    )
    sizes = counts.sum(axis=(0, 1))
    centres = np.bincount(bin_of, score * rows.weights) / sizes
    middle = centres @ sizes / sizes.sum()
    scale = max(np.sqrt((centres - middle) ** 2 @ sizes / sizes.sum()), 1e-9)
    x = (centres - middle) / scale
    counts = counts / _dispersion(labeled - (counts[:, 1].sum(axis=0) / sizes)[bin_of], rows.weights, cluster)

    (floor, rate), (floor_interval, rate_interval), best = _asymptotes(x, counts, has_floor)
    slope, offset = _profile(x, counts, np.array([floor]), np.array([rate]))[1][0]
    flat = _profile(0 * x, counts, np.array([floor]), np.array([rate]))[0][0]
    inside = expit(slope * x + offset).clip(1e-12, 1 - 1e-12)
    confused = sizes @ (inside * (1 - inside))
    coarse = _bins(score, rows.weights, labeled, order, PICTURE_BINS)
    size = np.bincount(coarse, rows.weights)
    mean_score, share = (np.bincount(coarse, rows.weights * values) / size for values in (score, labeled))
    picture = PlateauPlot(mean_score, share, size, slope / scale, offset - slope * middle / scale, floor, 1 - rate)
    overlap = (confused / (sizes @ (1 - inside)), confused / (sizes @ inside))
    return Curve(rate, floor, rate_interval, floor_interval, best - flat, overlap, picture)


def _asymptotes(
    x: np.ndarray, counts: np.ndarray, has_floor: bool
) -> tuple[np.ndarray, list[tuple[float, float]], float]:
    """The floor and the rate, their intervals and the best log-likelihood, on a grid that zooms in."""
    overall = counts[:, 1].sum() / counts.sum()
    spans = np.array([[0, overall * has_floor], [0, 1 - overall]]) * 0.999
    for _ in range(4):
        axes = [np.linspace(low, high, GRID if high > 0 else 1) for low, high in spans]
        floors, rates = np.meshgrid(*axes, indexing="ij")
        likelihood, _, volume = _profile(x, counts, floors.ravel(), rates.ravel())
        likelihood, volume = likelihood.reshape(floors.shape), volume.reshape(floors.shape)
        profiles = list(zip(axes, (likelihood.max(axis=1), likelihood.max(axis=0)), strict=True))
        previous, spans = spans, np.array([_around(*pair) for pair in profiles])
        if (np.diff(spans) >= 0.5 * np.diff(previous)).all():
            break

    best = float(likelihood.max())
    posterior = np.exp(likelihood - best + VOLUME_WEIGHT * volume)
    if not has_floor:
        # A flat prior on the rate would favour few hidden positives. This one is on their share s, as 1 - s.
        share = overall / (1 - rates)
        posterior *= share**2 * (1 - share).clip(1e-9)
    medians = np.array([_median(axes[0], posterior.sum(axis=1)), _median(axes[1], posterior.sum(axis=0))])
    if has_floor:  # where no noise at all explains the curve as well, go half way to none
        medians *= 1 - np.exp(min(_profile(x, counts, np.zeros(1), np.zeros(1))[0][0] - best, 0)) / 2
    return medians, [_interval(*pair) for pair in profiles], best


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


def _profile(x: np.ndarray, counts: np.ndarray, floors: np.ndarray, rates: np.ndarray) -> tuple[np.ndarray, ...]:
    """For each pair of asymptotes: the best log-likelihood, its (a, b), and the log of the room around them."""
    floor, rate = floors.clip(1e-9)[:, None], rates.clip(1e-9)[:, None]
    height = 1 - floor - rate
    (without, with_label), checked = counts[0], counts[1:].sum(axis=1)
    sizes, n_checked = without + with_label, checked.sum(axis=0)
    design, products = np.array([x, np.ones_like(x)]).T, np.array([x * x, x, np.ones_like(x)]).T
    ridge = np.array([0.005, 0.002])
    constant = np.log(np.hstack([1 - floor, floor, rate, 1 - rate])) @ counts[1:].sum(axis=2).ravel()

    def evaluate(line: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        sigmoid = 1 / (1 + np.exp(-(line @ design.T).clip(-30, 30)))
        share = floor + height * sigmoid
        value = np.log(share) @ with_label + np.log(1 - share) @ without - line**2 @ ridge / 2
        bell = sigmoid * (1 - sigmoid)
        factor = height * bell / (share * (1 - share))
        residual, information = (with_label - sizes * share) * factor, sizes * factor * height * bell
        if n_checked.any():
            value += np.log(sigmoid) @ checked[1] + np.log(1 - sigmoid) @ checked[0]
            residual += checked[1] - n_checked * sigmoid
            information += n_checked * bell
        return value, residual @ design - ridge * line, information @ products + [ridge[0], 0, ridge[1]]

    # Start from a sigmoid that crosses one half where the share of the class puts it.
    totals = sizes + n_checked
    positive = ((counts[:, 1].sum() / totals.sum() - floor) / height).clip(0.001, 0.999)[:, 0]
    crossing = np.interp(1 - positive, (np.cumsum(totals) - totals / 2) / totals.sum(), x)
    line = 2 * np.column_stack([np.ones_like(crossing), -crossing])
    value, gradient, curvature = evaluate(line)
    trust = np.ones(len(line))
    for _ in range(25):
        (aa, ab, bb), (ga, gb) = curvature.T, gradient.T
        step = np.column_stack([bb * ga - ab * gb, aa * gb - ab * ga]) / (aa * bb - ab**2)[:, None]
        promised = (step * gradient).sum(axis=1) * trust
        if promised[value + 3 * promised > value.max() - 12].max() < 0.02:
            break
        trial = line + step * (trust / np.maximum(np.abs(step).max(axis=1) / 4, 1))[:, None]
        trial[:, 0] = trial[:, 0].clip(0)
        tried = evaluate(trial)
        better = tried[0] >= value
        for kept, new in zip((line, value, gradient, curvature), (trial, *tried), strict=True):
            kept[better] = new[better]
        trust = np.where(better, np.minimum(2 * trust, 1), trust / 3)
    return value + constant, line, -np.log(curvature[:, 0] * curvature[:, 2] - curvature[:, 1] ** 2) / 2


def _around(nodes: np.ndarray, profile: np.ndarray) -> tuple[float, float]:
    likely = np.flatnonzero(profile > profile.max() - 7)
    return nodes[max(likely[0] - 1, 0)], nodes[min(likely[-1] + 1, len(nodes) - 1)]


def _median(nodes: np.ndarray, density: np.ndarray) -> float:
    mass = np.r_[0, np.cumsum(density[1:] + density[:-1])]
    return float(np.interp(mass[-1] / 2, mass, nodes))


def _interval(nodes: np.ndarray, profile: np.ndarray) -> tuple[float, float]:
    fine = np.linspace(nodes[0], nodes[-1], 200)
    inside = fine[np.interp(fine, nodes, profile) >= profile.max() - Z95**2 / 2]
    return float(inside[0] * (1 - SHAPE_ERROR)), float(min(inside[-1] * (1 + SHAPE_ERROR), 1))
