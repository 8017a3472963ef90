"""The likelihood of each class's noise, from the curve that the share of its label follows along the stacked score:

    share = lower + (1 - rate - lower) x sigmoid(slope x (score - crossing)).

It levels off below 1 by the class's noise rate, and above 0 by the labels that come from other classes.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from ...progress import Progress, silent
from ..tolerances import TINY, UNDERFLOW
from .label_bins import LabelBins
from .sigmoid import OF_ONE_CLASS, Integral, LinePrior, VaguePrior

CELLS, ZOOMS = 14, 4
# How far a line may be from a known one, as the standard deviations of its slope's logarithm and of its log-odds
# at the crossing: where the score is exact, and where it follows the line of all classes together
EXACT_SDS, COMMON_SDS = (0.1, 0.2), (0.1, 0.15)
P_COMMON = 0.7
NEGLIGIBLE_LOG_LIKELIHOOD = 9


@dataclass(frozen=True)
class Grid:
    """The values that each curve's rate or lower asymptote may take: exactly 0, and then one in each cell."""

    edges: np.ndarray  # (curves, cells + 1)

    @classmethod
    def between(cls, low: np.ndarray | float, high: np.ndarray, n_cells: int) -> Grid:
        """Small shares are known more closely than large ones, and get narrower cells."""
        return cls(np.linspace(np.sqrt(low), np.sqrt(high), n_cells + 1, axis=1) ** 2)

    @property
    def values(self) -> np.ndarray:
        return np.column_stack([np.zeros(len(self.edges)), (self.edges[:, 1:] + self.edges[:, :-1]) / 2])

    def weights(self, at: np.ndarray) -> np.ndarray:
        """Of each of the ``values``, in a linear interpolation at one point for each curve."""
        values = self.values
        place = ((at[:, None] - values[:, :-1]) / np.diff(values).clip(UNDERFLOW)).clip(0, 1).sum(axis=1)
        return (1 - np.abs(np.arange(values.shape[1]) - place[:, None])).clip(0)

    def around(self, log_likelihood: np.ndarray) -> tuple[Grid, np.ndarray]:
        """A closer grid over the likely cells and their neighbours, and by curve whether it is twice as fine."""
        cells, curves = log_likelihood[:, 1:], np.arange(len(self.edges))
        if not (n_cells := cells.shape[1]):
            return self, np.zeros(len(curves), dtype=bool)
        likely = cells > cells.max(axis=1, keepdims=True) - NEGLIGIBLE_LOG_LIKELIHOOD
        first, last = (likely.argmax(axis=1) - 1).clip(0), n_cells - (likely[:, ::-1].argmax(axis=1) - 1).clip(0)
        return Grid.between(self.edges[curves, first], self.edges[curves, last], n_cells), 2 * (last - first) < n_cells

    def draw(self, index: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """A value for each of these indices among the ``values``, (curves, draws), anywhere within its cell."""
        low, high = (np.take_along_axis(self.edges, ends, axis=1) for ends in ((index - 1).clip(0), index))
        return rng.uniform(low, high) * (index > 0)


@dataclass(frozen=True)
class FittedCurve:
    """What a plot of a curve needs. Each point stands for many rows."""

    score: np.ndarray
    share: np.ndarray
    size: np.ndarray
    slope: float
    offset: float
    lower: float
    upper: float

    def overlap(self) -> np.ndarray:
        """The probability that the sigmoid gives to the wrong side in a typical row: of the rest, and of the class."""
        inside = expit(self.slope * self.score + self.offset).clip(TINY, 1 - TINY)
        return self.size @ (inside * (1 - inside)) / (np.array([1 - inside, inside]) @ self.size)


@dataclass(frozen=True)
class Curves:
    """The likelihood by (curve, lower asymptote, rate), with the sigmoid integrated out. That of a flat line is 1."""

    bins: LabelBins
    lower: Grid
    rates: Grid
    log_likelihood: np.ndarray
    penalty: np.ndarray  # what the prior on the line took from it
    line: np.ndarray  # the likeliest: its slope's logarithm and its crossing, along a first axis

    def plots(self, lower: np.ndarray, rates: np.ndarray) -> tuple[FittedCurve, ...]:
        """The lines are interpolated: the nearest cell's would jump as an asymptote crosses an edge."""
        by_cell = np.exp(self.line[0]), -np.exp(self.line[0]) * self.line[1]
        slopes, offsets = np.einsum("cl,cr,nclr->nc", self.lower.weights(lower), self.rates.weights(rates), by_cell)
        lines = zip(slopes, offsets, lower, 1 - rates, strict=True)
        return tuple(FittedCurve(*self.bins.points(curve), *line) for curve, line in enumerate(lines))

    def line_at(self, rates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Of a single curve: the likeliest line for each of these rates, and its penalty beyond the smallest."""
        best = self.log_likelihood[0].argmax(axis=0), np.arange(self.log_likelihood.shape[2])
        found = [np.interp(rates, self.rates.values[0], one[0][best]) for one in (*self.line, self.penalty)]
        return np.array(found[:2]), found[2] - self.penalty[0][best].min()


def fit_curves(
    bins: LabelBins,
    progress: Progress = silent,
    *,
    lower_cells: int = CELLS,
    exact: bool = False,
    common: Curves | None = None,
    vague: VaguePrior = OF_ONE_CLASS,
) -> Curves:
    """If ``exact``, the score is known to be the log-odds. With ``common``, each line is likely close to that one."""
    n_curves = len(bins.share)
    lower, rates = Grid.between(0, bins.share, lower_cells), Grid.between(0, 1 - bins.share, CELLS)
    found, todo = np.empty((2 + 2, n_curves, lower_cells + 1, CELLS + 1)), np.arange(n_curves)
    for zoom in range(ZOOMS):
        progress(zoom / ZOOMS)
        low, rate = np.repeat(lower.values[todo], CELLS + 1, axis=1), np.tile(rates.values[todo], lower_cells + 1)
        some = bins.take(todo)
        own = some.integrate(low, 1 - rate, _near(np.zeros((2, 1, 1)), EXACT_SDS) if exact else vague)
        if common is not None:
            # The prior on the common line counts once. Counted for each class, it would outweigh many small ones.
            line, penalty = common.line_at(rate)
            own = _mixed(own, some.integrate(low, 1 - rate, _near(line, COMMON_SDS)), penalty / n_curves)
        found[:, todo] = np.reshape([own.log_likelihood, own.penalty, *own.line], found[:, todo].shape)
        closer_lower, is_finer = lower.around(found[0].max(axis=2))
        closer_rates, are_finer = rates.around(found[0].max(axis=1))
        if zoom == ZOOMS - 1 or not len(todo := np.flatnonzero(is_finer | are_finer)):
            break
        lower.edges[todo], rates.edges[todo] = closer_lower.edges[todo], closer_rates.edges[todo]
    return Curves(bins, lower, rates, found[0], found[1], found[2:])


def _near(line: np.ndarray, sds: tuple[float, float]) -> LinePrior:
    return LinePrior(line, np.array([np.full_like(line[0], sds[0]), sds[1] / np.exp(line[0])]))


def _mixed(own: Integral, near_common: Integral, penalty: np.ndarray) -> Integral:
    apart, alike = own.log_likelihood + np.log(1 - P_COMMON), near_common.log_likelihood - penalty + np.log(P_COMMON)
    return Integral(np.logaddexp(apart, alike), own.penalty, np.where(alike > apart, near_common.line, own.line))
