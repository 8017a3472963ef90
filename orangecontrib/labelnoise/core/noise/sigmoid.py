"""The sigmoid between two plateaus: priors on its line, and the likelihood with that line integrated out.

A line is (log of the slope, crossing), on a score with a spread of 1.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

MOST_STEPS, ENOUGH_GAIN, HOPELESS_GAP = 25, 0.02, 12


@dataclass(frozen=True)
class VaguePrior:
    """Normal, on a line of which only the scores tell. The crossing is expected in their middle."""

    log_slope: float
    log_slope_sd: float
    crossing_sd: float
    clumping: float  # scores in two clumps are likelier to part the classes sharply; the slope follows by this much

    def given(self, x: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the standard deviations, for these rising scores."""
        below = np.cumsum(weights)[:-1]
        between = np.r_[2 / np.pi, np.cumsum(weights * x)[:-1] ** 2 / (below * (1 - below)).clip(1e-12)].clip(max=0.99)
        # The slopes that one normal implies, and that each split into two normal clumps does
        log_slopes = np.log(np.sqrt(between.clip(1e-12)) / (1 - between))
        log_slope = self.log_slope + self.clumping * (log_slopes.max() - log_slopes[0])
        return np.array([log_slope, 0]), np.array([self.log_slope_sd, self.crossing_sd])


# The slope of several classes together varies less from table to table than that of one.
OF_ONE_CLASS, OF_ALL_CLASSES = VaguePrior(1.45, 0.8, 1.0, 0.8), VaguePrior(0.9, 0.5, 1.5, 2.0)


def first_guess(x: np.ndarray, counts: np.ndarray, floor: np.ndarray, rate: np.ndarray) -> np.ndarray:
    """Lines that cross one half where the share of the class puts it."""
    sizes = counts.sum(axis=0)
    inside = ((counts[1].sum() / sizes.sum() - floor) / (1 - floor - rate)).clip(0.001, 0.999)
    crossing = np.interp(1 - inside, (np.cumsum(sizes) - sizes / 2) / sizes.sum(), x)
    return np.column_stack([np.ones_like(crossing), crossing])


def integrate_line(
    x: np.ndarray,
    counts: np.ndarray,
    floor: np.ndarray,
    rate: np.ndarray,
    prior: tuple[np.ndarray, np.ndarray],
    start: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each floor and rate: Laplace's integral, the part of it that is the prior's toll, and the likeliest line.

    ``counts`` are the rows without and with the label at each of the scores ``x``. The mode is found by Fisher scoring.
    """
    (misses, hits), sizes = counts, counts.sum(axis=0)
    centre, precision = np.broadcast_to(prior[0], start.shape), np.broadcast_to(prior[1] ** -2.0, start.shape)

    def evaluate(line: np.ndarray, cells: np.ndarray | slice) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        slope, pull = np.exp(line[:, 0]), (line - centre[cells]) * precision[cells]
        log_odds = (slope[:, None] * (x - line[:, 1:])).clip(-25, 25)
        sigmoid = 1 / (1 + np.exp(-log_odds))
        risen = (1 - floor - rate)[cells, None] * sigmoid
        share = floor[cells, None] + risen
        value = np.log(share) @ hits + np.log(1 - share) @ misses - (pull * (line - centre[cells])).sum(axis=1) / 2
        steepness = risen * (1 - sigmoid)
        ratio = steepness / (share * (1 - share))
        residual, weight = (hits - sizes * share) * ratio, sizes * ratio * steepness
        gradient = np.column_stack([np.einsum("ij,ij->i", residual, log_odds), -slope * residual.sum(axis=1)])
        moment = weight * log_odds
        information = (
            np.einsum("ij,ij->i", moment, log_odds) + precision[cells, 0],
            -slope * moment.sum(axis=1),
            slope**2 * weight.sum(axis=1) + precision[cells, 1],
        )
        return value, gradient - pull, np.column_stack(information)

    line, trust = start.copy(), np.ones(len(start))
    value, gradient, information = evaluate(line, slice(None))
    for _ in range(MOST_STEPS):
        (aa, ab, bb), (ga, gb) = information.T, gradient.T
        step = np.column_stack([bb * ga - ab * gb, aa * gb - ab * ga]) / (aa * bb - ab**2)[:, None]
        promised = (step * gradient).sum(axis=1) * trust
        moving = promised > ENOUGH_GAIN
        if not (moving & (value + 3 * promised > value.max() - HOPELESS_GAP)).any():
            break
        cells = np.flatnonzero(moving)
        trial = line[cells] + (step * (trust / np.maximum(np.abs(step).max(axis=1), 1))[:, None])[cells]
        tried = evaluate(trial, cells)
        better = tried[0] >= value[cells]
        for kept, new in zip((line, value, gradient, information), (trial, *tried), strict=True):
            kept[cells[better]] = new[better]
        trust[cells] = np.where(better, np.minimum(2 * trust[cells], 1), trust[cells] / 3)
    aa, ab, bb = information.T
    narrowing = np.log((aa * bb - ab**2) / precision.prod(axis=1)) / 2
    return value - narrowing, -((line - centre) ** 2 * precision).sum(axis=1) / 2 - narrowing, line
