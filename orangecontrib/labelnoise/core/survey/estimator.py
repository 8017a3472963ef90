"""The one estimator of every figure that answers measure.

A *function* gives each row a value for each true class that it may have. Its total is the difference estimator

    total = sum over all rows of the model's expectation + sum over answered rows of weight x (value - expectation).

A good model narrows the interval. A bad one cannot bias it, since the weights come from the sampling design.
A figure is a total, a ratio of two, or a smooth function of several. To first order that is a total too, of the
gradient times the functions, whose variance is gradient' covariance gradient (the delta method).
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.optimize import approx_fprime, brentq

from ..features.rows import UNCHECKED
from ..intervals import Z95, Estimate
from ..tolerances import ROUNDING, TINY, UNDERFLOW
from .sample import Sample

# A 95% interval allows for this many more draws with the largest possible surprise in each direction (Agresti and Min).
PSEUDO_DRAWS = 0.5
FEWEST_TELLING = 5


@dataclass(frozen=True)
class Clusters:
    """Related rows, such as the turns of a conversation. Arrays are by row."""

    cluster: np.ndarray  # from 0, without gaps
    cell: np.ndarray
    expected: np.ndarray  # (classes, rows): the row's part in the estimated weight of each class

    def sum_of_squares(self, function: np.ndarray) -> float:
        """Of the clusters' estimated totals, for a function whose total is 0."""
        totals = np.bincount(self.cluster, (function[:, self.cell] * self.expected).sum(axis=0))
        return float(totals @ totals) * len(totals) / max(len(totals) - 1, 1)


@dataclass(frozen=True)
class RowTotals:
    """Each row's part in the estimated totals. Arrays are by row."""

    predictions: np.ndarray  # (classes, rows); they have not seen their own row's answer
    answers: np.ndarray
    weights: np.ndarray
    sample: Sample
    cluster: np.ndarray | None = None
    doubt: np.ndarray | None = None  # the probability that the answer is a slip
    has_no_class: bool = False

    @cached_property
    def expected(self) -> np.ndarray:
        """(classes, rows): the estimated weight of each pair."""
        known, design_weights = self._known, self.weights * self.sample.weight
        expected = self.predictions * (self.weights - design_weights * (self.answers != UNCHECKED))
        expected[self.answers[known], known] += design_weights[known]
        return expected

    def by(self, cells: np.ndarray, n_cells: int) -> Estimator:
        known, unknown, drawn, weights = self._known, self._unknown, self._drawn, self.weights
        known_totals = np.zeros((len(self.predictions), n_cells))
        np.add.at(known_totals, (self.answers[known], cells[known]), weights[known])
        shared_out = self.predictions[:, unknown] * (weights[unknown] * self.sample.weight[unknown])
        is_real = np.arange(len(known_totals)) < len(known_totals) - self.has_no_class
        return Estimator(
            np.array([np.bincount(cells, one, n_cells) for one in self.expected]),
            known_totals,
            np.bincount(cells, self._open_weights, n_cells),
            np.array([np.bincount(cells[unknown], one, n_cells) for one in shared_out], dtype=float),
            cells[drawn],
            self.answers[drawn],
            self.predictions[:, drawn],
            weights[drawn] * self.sample.random_weight[drawn],
            np.unique(self.sample.draw[drawn], return_inverse=True)[1],
            self.sample.is_calibrated,
            None if self._clusters is None else Clusters(self._clusters, cells, self.expected),
            self._mean_doubt,
            is_real / is_real.sum(),
        )

    @cached_property
    def _known(self) -> np.ndarray:
        return np.flatnonzero(self.answers != UNCHECKED)

    @cached_property
    def _open_weights(self) -> np.ndarray:
        return self.weights * (self.answers == UNCHECKED)

    @cached_property
    def _unknown(self) -> np.ndarray:
        """The rows that stand for some, and have no answer."""
        return np.flatnonzero(self._open_weights * self.sample.weight)

    @cached_property
    def _drawn(self) -> np.ndarray:
        return self._known[self.weights[self._known] * self.sample.random_weight[self._known] > 0]

    @cached_property
    def _clusters(self) -> np.ndarray | None:
        return None if self.cluster is None else np.unique(self.cluster, return_inverse=True)[1]

    @cached_property
    def _mean_doubt(self) -> float:
        stands_for = self.weights[self._known] * self.sample.weight[self._known]
        return 0.0 if self.doubt is None else float(self.doubt[self._known] @ stands_for / max(stands_for.sum(), TINY))


@dataclass(frozen=True)
class Estimator:
    """Rows that no function tells apart share a cell, so a function is an array (classes, cells)."""

    expected: np.ndarray  # (classes, cells): the estimated weight of each pair
    known: np.ndarray  # (classes, cells): that of the answered rows
    unanswered: np.ndarray  # by cell: the weight of the other rows
    unknown: np.ndarray  # (classes, cells): the model's share-out of the rows that no answer stands for
    # By drawn row that has an answer
    cell: np.ndarray
    answer: np.ndarray
    prediction: np.ndarray  # (classes, drawn rows)
    random_weight: np.ndarray
    draw: np.ndarray  # from 0, without gaps
    is_calibrated: bool
    clusters: Clusters | None  # they matter only for a population
    # This part of the answers may be slips, which are spread over the classes as ``slips`` says.
    doubt: float
    slips: np.ndarray
    effective_size: float | None = None  # of the rows as a sample from a population; None for this very table
    z: float = Z95

    @property
    def n_draws(self) -> int:
        return int(self.draw.max(initial=-1)) + 1

    def for_population(self, effective_size: float, z: float = Z95) -> Estimator:
        """Its intervals also allow for the rows being a sample, worth at most so many independent rows."""
        return replace(self, effective_size=effective_size, z=z)

    def against_rest(self, target: int, keep_last: bool = False) -> Estimator:
        """With two classes: all others, and this one. With ``keep_last`` the last class stays, as a third.

        It is quicker where the classes are many. A ``target`` beyond them stands for one that nothing has shown yet.
        """
        n_merged = len(self.known) - keep_last
        merged = np.r_[np.arange(n_merged) == target, [2] * keep_last].astype(np.intp)

        def merge(by_class: np.ndarray, total: np.ndarray) -> np.ndarray:
            apart = [by_class[merged == index].sum(axis=0) for index in range(1, 2 + keep_last)]
            return np.array([total - sum(apart), *apart])

        clusters, (expected, known, unknown) = self.clusters, self._of_all_classes
        return replace(
            self,
            expected=merge(self.expected, expected),
            known=merge(self.known, known),
            unknown=merge(self.unknown, unknown),
            answer=merged[self.answer],
            prediction=merge(self.prediction, np.ones(len(self.answer))).clip(0),
            slips=merge(self.slips, np.array(1.0)),
            clusters=clusters and replace(clusters, expected=merge(clusters.expected, clusters.expected.sum(axis=0))),
        )

    @cached_property
    def _of_all_classes(self) -> list[np.ndarray]:
        return [by_class.sum(axis=0) for by_class in (self.expected, self.known, self.unknown)]

    def total(self, function: np.ndarray) -> Estimate:
        function = self._by_cell(function)
        found = Estimate(self._value(function), -self._upper_end(-function), self._upper_end(function))
        return self._with_row_sampling(found, function)

    def ratio(self, part: np.ndarray, whole: np.ndarray) -> Estimate:
        """Of two totals, from 0 to 1. Its interval holds each r at which part - r x whole may total 0 (Fieller)."""
        part, whole = self._by_cell(part), self._by_cell(whole)
        is_fixed = (whole == whole[0]).all()  # no answer can change the whole
        inside = self._value(part)
        size = self._value(whole) if is_fixed else inside + self._value(whole - part)
        if size <= 0:
            return Estimate(np.nan, 0.0, 1.0)
        value = inside / size
        if is_fixed or not (self.unanswered.any() or self.doubt):
            low, high = -self._upper_end(-part) / size, self._upper_end(part) / size
        else:
            low, high = 1 - self._highest_ratio(whole - part, whole), self._highest_ratio(part, whole)
        found = Estimate(value, min(low, value), max(high, value))
        return Estimate(*np.clip(self._with_row_sampling(found, (part - value * whole) / size), 0, 1).tolist())

    def smooth(self, figure: Callable[..., float], *functions: np.ndarray) -> Estimate:
        """``figure`` takes the totals of the functions."""
        stacked = np.array([self._by_cell(one) for one in functions])
        totals = np.array([self._value(one) for one in stacked])
        gradient = approx_fprime(totals, lambda at: figure(*at), 1e-7 * np.abs(totals).max())
        return self.linearised(figure(*totals), np.tensordot(gradient, stacked, 1))

    def linearised(self, value: float, influence: np.ndarray) -> Estimate:
        """A figure that changes, to first order, as the total of its influence function does."""
        change = self.total(influence)
        return Estimate(*(float(value + end - change.value) for end in change))

    def _by_cell(self, function: np.ndarray) -> np.ndarray:
        return np.broadcast_to(function, self.known.shape).astype(float)

    def _highest_ratio(self, part: np.ndarray, whole: np.ndarray) -> float:
        def end(ratio: float) -> float:
            return self._upper_end(part - ratio * whole)

        return 1.0 if end(1) >= 0 else 0.0 if end(0) <= 0 else float(brentq(end, 0, 1, xtol=TINY))

    def _limits(self, function: np.ndarray) -> tuple[float, float]:
        """The least and the most that the answers leave possible."""
        known = (function * self.known).sum()
        return known + function.min(axis=0) @ self.unanswered, known + function.max(axis=0) @ self.unanswered

    def _value(self, function: np.ndarray) -> float:
        least, most = self._limits(function)
        return float(min(max((function * self.expected).sum(), least), most))

    def _upper_end(self, function: np.ndarray) -> float:
        """If answers may be slips, it also holds for the function that undoes them on average (Rogan and Gladen)."""
        if not self.doubt:
            return self._upper_end_by_answers(function)
        undone = (function - self.doubt * self.slips @ function) / (1 - self.doubt)
        return max(self._upper_end_by_answers(function), self._upper_end_by_answers(undone))

    def _upper_end_by_answers(self, function: np.ndarray) -> float:
        """Rows that no answer stands for are taken at their highest."""
        margin = ((function.max(axis=0) - function) * self.unknown).sum()
        if len(self.draw) and self.unanswered.any():
            margin += self._margin_of_draws(function)
        return float(min(self._value(function) + margin, self._limits(function)[1]))

    def _residuals(self, function: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """By draw, and weighted: the residual, and its standard deviation under the model."""
        possible = function[:, self.cell]
        mean = (possible * self.prediction).sum(axis=0)
        deviation = np.sqrt(((possible - mean) ** 2 * self.prediction).sum(axis=0))
        residual = function[self.answer, self.cell] - mean
        residuals, deviations = (np.bincount(self.draw, self.random_weight * one) for one in (residual, deviation))
        return residuals, deviations

    def _margin_of_draws(self, function: np.ndarray) -> float:
        residuals, deviations = self._residuals(function)
        weights = np.bincount(self.draw, self.random_weight)
        leverage = weights / weights.sum()
        if self.is_calibrated:  # the estimate is then a weighted mean, from which a lone draw cannot deviate
            residuals = (residuals - leverage * residuals.sum()) / np.sqrt((1 - leverage).clip(ROUNDING))
        else:
            residuals = residuals - residuals.mean()
        usual = (function * self.expected).sum(axis=0) / self.expected.sum(axis=0).clip(UNDERFLOW)
        surprises = np.array([function.max(axis=0) - usual, usual - function.min(axis=0)]).clip(0)
        # Only the draws whose value an answer could change show what a surprising one would weigh.
        telling = weights * (np.bincount(self.draw, np.ptp(function, axis=0)[self.cell]) > 0)
        typical = (
            telling @ telling / telling.sum() if np.count_nonzero(telling) >= FEWEST_TELLING else leverage @ weights
        )
        up, down = typical * (surprises * (self.unanswered > 0)).max(axis=1)
        # A draw cannot stand for more than all the rows that could surprise in its direction.
        down = min(down, surprises[1] @ self.unanswered)
        moments = residuals @ residuals, (residuals**3).sum(), deviations @ deviations
        return score_margin(*moments, up=up, down=down, size=1 / (leverage @ leverage), z=self.z)

    def _with_row_sampling(self, found: Estimate, influence: np.ndarray) -> Estimate:
        """The error of the rows as a sample, which no answer removes, adds in squares to that of the draws."""
        if self.effective_size is None:
            return found
        size, weight = self.effective_size, self.expected.sum()
        shares = self.expected.clip(0) / self.expected.clip(0).sum()
        centred = influence - (influence * shares).sum()
        variance = (centred**2 * shares).sum() * weight**2 / size
        if self.clusters is not None and variance > 0:
            # The clusters' estimated totals also vary with the draws, whose error is already in the interval.
            by_clusters = self.clusters.sum_of_squares(centred) - np.sum(self._residuals(centred)[0] ** 2)
            size /= max(by_clusters / variance, 1)
        centred = centred * weight / size  # of one independent row
        second, third = (size * (centred**power * shares).sum() for power in (2, 3))
        possible = centred[:, self.expected.any(axis=0)]
        up, down = possible.max(), -possible.min()
        below = score_margin(second, -third, second, up=down, down=up, size=size, z=self.z)
        above = score_margin(second, third, second, up=up, down=down, size=size, z=self.z)
        value, low, high = found
        return Estimate(
            value, value - float(np.hypot(value - low, below)), value + float(np.hypot(high - value, above))
        )


def score_margin(
    squares: float, cubes: float, expected_squares: float, *, up: float, down: float, size: float, z: float
) -> float:
    """The upper margin of a sum of ``size`` independent residuals, the largest possible being ``up`` and ``-down``.

    As in Wilson's interval, it takes the variance that the sum would have at the interval's end:

        margin^2 = z^2 (variance - margin^2 / size) + 2 shift margin.
    """
    n_pseudo = PSEUDO_DRAWS * (z / Z95) ** 2
    pseudo = n_pseudo * (up**2 + down**2)
    # A sample may miss large residuals. Where the model expects them, the variance goes halfway up to its own.
    # Pseudo-draws guard against those that it does not expect, and so fade where it expects many.
    variance = max(squares, (squares + expected_squares) / 2) + pseudo**2 / max(pseudo + expected_squares, UNDERFLOW)
    skew = (cubes + n_pseudo * (up**3 - down**3)) / max(squares + pseudo, UNDERFLOW)
    # Cornish and Fisher's shift of a studentised quantile. A skew away from this end may be chance, and counts only
    # as far as the possible residuals are lopsided too.
    shift = (2 * z**2 + 1) / 6 * max(skew, min(up - down, 0))
    shrinkage = 1 + z**2 / size
    return float(shift + np.sqrt(shift**2 + shrinkage * z**2 * variance)) / shrinkage
