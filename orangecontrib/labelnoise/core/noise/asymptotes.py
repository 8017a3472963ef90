"""The likelihood of one class's noise: the share of its label along the blended score.

The share follows ``floor + (1 - rate - floor) * sigmoid(slope * (score - crossing))``. It levels off below 1 by
the class's noise rate, and above 0 by the ``floor`` of labels that come from other classes.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from ..tolerances import TINY
from .label_bins import Tally
from .sigmoid import OF_ONE_CLASS, VaguePrior

CELLS, ZOOMS = 14, 4
# How far a line may be from a known one, as the standard deviations of its slope's logarithm and of its log-odds
# at the crossing: where the score is exact, and where it follows the line of all classes together
EXACT_SDS, COMMON_SDS = (0.1, 0.2), (0.1, 0.15)
P_COMMON = 0.7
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

    def weights(self, value: float) -> np.ndarray:
        """Of each of the ``values``, in a linear interpolation at this one."""
        places = np.arange(len(self.edges))
        return (1 - np.abs(places - np.interp(value, self.values, places))).clip(0)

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
    tolls: np.ndarray  # (floors, rates): what the prior on that line took from the likelihood
    label_share: float
    points: tuple[np.ndarray, ...]  # score, share and size of groups of rows

    def overlap(self, floor: float, rate: float) -> np.ndarray:
        """The probability that the sigmoid gives to the wrong side in a typical row: of the rest, and of the class."""
        plot = self.plot(floor, rate)
        inside = expit(plot.slope * plot.score + plot.offset).clip(TINY, 1 - TINY)
        return plot.size @ (inside * (1 - inside)) / (np.array([1 - inside, inside]) @ plot.size)

    def plot(self, floor: float, rate: float) -> PlateauPlot:
        """The line is interpolated: the nearest cell's would jump as a floor or a rate crosses an edge."""
        score, share, size = self.points
        slope, offset = np.einsum("f,r,frl->l", self.floors.weights(floor), self.rates.weights(rate), self.lines)
        return PlateauPlot(score, share, size, slope, offset, floor, 1 - rate)


@dataclass(frozen=True)
class CommonLine:
    """The line of all classes' rows together, by the rate that it goes with."""

    curve: Plateaus
    n_classes: int

    def at(self, rates: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Slopes, crossings and one class's part of the toll.

        The prior on this line then counts once. Counted for each class, it would outweigh many small ones.
        """
        curve = self.curve
        best = curve.log_likelihood.argmax(axis=0), np.arange(len(curve.rates.values))
        (slope, offset), toll = curve.lines[best].T, curve.tolls[best]
        log_slope, crossing, toll = (
            np.interp(rates, curve.rates.values, values)
            for values in (np.log(slope), -offset / slope, toll - toll.max())
        )
        return np.exp(log_slope), crossing, toll / self.n_classes


def fit_plateaus(
    score: np.ndarray,
    labeled: np.ndarray,
    weights: np.ndarray,
    cluster: np.ndarray,
    *,
    has_floor: bool = True,
    exact: bool = False,
    common: CommonLine | None = None,
    vague: VaguePrior = OF_ONE_CLASS,
) -> Plateaus:
    """If ``exact``, the score is known to be the log-odds. With ``common``, the line is likely close to that one."""
    tally = Tally(score, labeled, weights, cluster)
    floors, rates = Axis.between(0, tally.share * has_floor), Axis.between(0, 1 - tally.share)
    for zoom in range(ZOOMS):
        floor, rate = (axis.ravel() for axis in np.meshgrid(floors.values, rates.values, indexing="ij"))
        found, tolls, lines = tally.integrate(floor, rate, tally.prior_near(1.0, 0.0, EXACT_SDS) if exact else vague)
        if common is not None:
            slope, crossing, toll = common.at(rate)
            alike, _, alike_lines = tally.integrate(floor, rate, tally.prior_near(slope, crossing, COMMON_SDS))
            found, alike = found + np.log(1 - P_COMMON), alike + toll + np.log(P_COMMON)
            found, lines = np.logaddexp(found, alike), np.where((alike > found)[:, None], alike_lines, lines)
        found = np.logaddexp(found + np.log(1 - P_USELESS), np.log(P_USELESS)).reshape(len(floors.values), -1)
        closer = floors.around(found.max(axis=1)), rates.around(found.max(axis=0))
        if zoom == ZOOMS - 1 or all(
            np.ptp(a.edges**0.5) >= 0.5 * np.ptp(b.edges**0.5) for a, b in zip(closer, (floors, rates), strict=True)
        ):
            break
        floors, rates = closer
    return Plateaus(
        floors, rates, found, lines.reshape(*found.shape, 2), tolls.reshape(found.shape), tally.share, tally.points()
    )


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
