"""The sigmoid between two plateaus: priors on its line, and the likelihood with that line integrated out.

A line is (log of the slope, crossing), on a score with a spread of 1.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..tolerances import TINY

MOST_STEPS, ENOUGH_GAIN, HOPELESS_GAP = 25, 0.05, 12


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
        between = np.r_[2 / np.pi, np.cumsum(weights * x)[:-1] ** 2 / (below * (1 - below)).clip(TINY)].clip(max=0.99)
        # The slopes that one normal implies, and that each split into two normal clumps does
        log_slopes = np.log(np.sqrt(between.clip(TINY)) / (1 - between))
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
    (misses, hits), sizes, height = counts, counts.sum(axis=0), 1 - floor - rate
    centre, precision = (np.broadcast_to(values, start.shape).T for values in (prior[0], prior[1] ** -2.0))

    def evaluate(line: np.ndarray, cells: np.ndarray | slice) -> np.ndarray:
        """By cell: the line, the log posterior, its gradient, and the information's three entries."""
        slope, off, firm = np.exp(line[0]), line - centre[:, cells], precision[:, cells]
        log_odds = (slope * (x[:, None] - line[1])).clip(-25, 25)
        sigmoid = 1 / (1 + np.exp(-log_odds))
        risen = height[cells] * sigmoid
        share = floor[cells] + risen
        rest, steepness, pull = 1 - share, risen * (1 - sigmoid), off * firm
        value = hits @ np.log(share) + misses @ np.log(rest) - (pull * off).sum(axis=0) / 2
        ratio = steepness / (share * rest)
        residual, weight = (hits[:, None] - sizes[:, None] * share) * ratio, ratio * steepness
        gradient = np.einsum("ij,ij->j", residual, log_odds) - pull[0], -slope * residual.sum(axis=0) - pull[1]
        moment = weight * log_odds
        information = (
            sizes @ (moment * log_odds) + firm[0],
            -slope * (sizes @ moment),
            slope**2 * (sizes @ weight) + firm[1],
        )
        return np.array([*line, value, *gradient, *information])

    state, trust = evaluate(start.T, slice(None)), np.ones(len(start))
    line, (value, ga, gb, aa, ab, bb) = state[:2], state[2:]  # views, which follow the state
    for _ in range(MOST_STEPS):
        step = np.array([bb * ga - ab * gb, aa * gb - ab * ga]) / (aa * bb - ab**2)
        promised = (step[0] * ga + step[1] * gb) * trust
        moving = promised > ENOUGH_GAIN
        if not (moving & (value + 3 * promised > value.max() - HOPELESS_GAP)).any():
            break
        cells = np.flatnonzero(moving)
        tried = evaluate((line + step * (trust / np.maximum(np.abs(step).max(axis=0), 1)))[:, cells], cells)
        better = tried[2] >= value[cells]
        state[:, cells[better]] = tried[:, better]
        trust[cells] = np.where(better, np.minimum(2 * trust[cells], 1), trust[cells] / 3)
    narrowing = np.log((aa * bb - ab**2) / precision.prod(axis=0)) / 2
    return value - narrowing, -((line - centre) ** 2 * precision).sum(axis=0) / 2 - narrowing, line.T
