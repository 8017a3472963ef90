"""The sigmoid between two asymptotes: priors on its line, and the likelihood with that line integrated out.

A line is (log of the slope, crossing), on a score with a spread of 1.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..features.codes import SMALL_BLOCK_CELLS, blocks
from ..tolerances import TINY

# Fisher scoring stops when no cell of a curve can gain enough, or only cells that lie far below the curve's best.
MOST_STEPS, ENOUGH_GAIN, HOPELESS_GAP = 25, 0.05, 12
MOST_BETWEEN_CLUMPS = 0.99  # of the scores' variance
LARGEST_LOG_ODDS = -np.log(TINY)


@dataclass(frozen=True)
class VaguePrior:
    """Normal, on a line of which only the scores tell. The crossing is expected in their middle."""

    log_slope: float
    log_slope_sd: float
    crossing_sd: float
    clumping: float  # scores in two clumps are likelier to part the classes sharply; the slope follows by this much

    def given(self, x: np.ndarray, weights: np.ndarray) -> LinePrior:
        """For the rising scores of each curve, (curves, bins)."""
        below = np.cumsum(weights, axis=1)
        by_split = (np.cumsum(weights * x, axis=1) ** 2 / (below * (1 - below)).clip(TINY)).max(axis=1)

        def log_slope(between: np.ndarray | float) -> np.ndarray:
            """Of two normal clumps, with this part of the variance between them."""
            return np.log(np.sqrt(between) / (1 - between))

        of_one_normal = 2 / np.pi
        steeper = log_slope(by_split.clip(of_one_normal, MOST_BETWEEN_CLUMPS)) - log_slope(of_one_normal)
        mean = np.array([self.log_slope + self.clumping * steeper, np.zeros(len(x))])
        return LinePrior(mean[..., None], np.array([self.log_slope_sd, self.crossing_sd])[:, None, None])


@dataclass(frozen=True)
class LinePrior:
    """Each broadcasts to (2, curves, cells)."""

    mean: np.ndarray
    sd: np.ndarray


@dataclass(frozen=True)
class Integral:
    """By curve and cell."""

    log_likelihood: np.ndarray
    penalty: np.ndarray  # what the prior on the line took from it
    line: np.ndarray  # (2, curves, cells): the likeliest


# The slope of several classes together varies less from table to table than that of one.
OF_ONE_CLASS, OF_ALL_CLASSES = VaguePrior(1.45, 0.8, 1.0, 0.8), VaguePrior(0.9, 0.5, 1.5, 2.0)


def integrate_line(
    x: np.ndarray, counts: np.ndarray, lower: np.ndarray, upper: np.ndarray, prior: LinePrior, start: np.ndarray
) -> Integral:
    """Laplace's integral for each pair of asymptotes, (curves, cells). The mode is found by Fisher scoring.

    ``counts`` (2, curves, bins) are the rows without and with the label at each of the scores ``x``.
    """
    shape, n_cells = lower.shape, lower.shape[1]
    mean, precision, start = (
        np.broadcast_to(one, (2, *shape)).reshape(2, -1) for one in (prior.mean, prior.sd**-2.0, start)
    )
    by_bin, lower, height = np.array([x.T, counts[0].T, counts[1].T]), lower.ravel(), (upper - lower).ravel()

    def evaluate_block(line: np.ndarray, cells: np.ndarray) -> np.ndarray:
        """By cell: the line, the log posterior, its gradient, and the information's three entries."""
        (scores, misses, hits), slope = by_bin.take(cells // n_cells, axis=2), np.exp(line[0])
        log_odds = (slope * (scores - line[1])).clip(-LARGEST_LOG_ODDS, LARGEST_LOG_ODDS)
        sigmoid = 1 / (1 + np.exp(-log_odds))
        risen = height[cells] * sigmoid
        share, steepness = lower[cells] + risen, risen * (1 - sigmoid)
        deviation, own_precision = line - mean[:, cells], precision[:, cells]
        value = (hits * np.log(share) + misses * np.log(1 - share)).sum(axis=0)
        ratio, sizes = steepness / (share * (1 - share)), hits + misses
        residual, weight = (hits - sizes * share) * ratio, sizes * ratio * steepness
        gradient = np.array([(residual * log_odds).sum(axis=0), -slope * residual.sum(axis=0)])
        moment = weight * log_odds
        diagonal = np.array([(moment * log_odds).sum(axis=0), slope**2 * weight.sum(axis=0)]) + own_precision
        value -= (own_precision * deviation**2).sum(axis=0) / 2
        return np.vstack([line, value, gradient - own_precision * deviation, diagonal, -slope * moment.sum(axis=0)])

    def evaluate(line: np.ndarray, cells: np.ndarray) -> np.ndarray:
        parts = blocks(len(cells), 2 * x.shape[1], SMALL_BLOCK_CELLS // 2)
        return np.hstack([evaluate_block(line[:, part], cells[part]) for part in parts])

    state, trust = evaluate(start, np.arange(lower.size)), np.ones(lower.size)
    line, (value, by_slope, by_crossing, of_slope, of_crossing, mixed) = state[:2], state[2:]  # views of the state
    for _ in range(MOST_STEPS):
        step = np.array([of_crossing * by_slope - mixed * by_crossing, of_slope * by_crossing - mixed * by_slope])
        step /= of_slope * of_crossing - mixed**2
        promised = (step[0] * by_slope + step[1] * by_crossing) * trust
        moving, best = (promised > ENOUGH_GAIN).reshape(shape), value.reshape(shape).max(axis=1, keepdims=True)
        may_matter = (value + 3 * promised).reshape(shape) > best - HOPELESS_GAP
        if not len(cells := np.flatnonzero(moving & (moving & may_matter).any(axis=1, keepdims=True))):
            break
        tried = evaluate((line + step * (trust / np.maximum(np.abs(step).max(axis=0), 1)))[:, cells], cells)
        better = tried[2] >= value[cells]
        state[:, cells[better]] = tried[:, better]
        trust[cells] = np.where(better, np.minimum(2 * trust[cells], 1), trust[cells] / 3)
    narrowing = np.log((of_slope * of_crossing - mixed**2) / precision.prod(axis=0)) / 2
    penalty = ((line - mean) ** 2 * precision).sum(axis=0) / 2 + narrowing
    return Integral((value - narrowing).reshape(shape), penalty.reshape(shape), line.reshape(2, *shape))
