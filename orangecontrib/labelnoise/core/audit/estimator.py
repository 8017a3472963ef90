"""The difference estimator of any total over the table's true classes:

    total = sum over all rows of the model's expectation + sum over answered rows of weight x (value - expectation).

A good model narrows the interval. A bad one cannot bias it, since the weights come from the sampling design.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq

from ..data.rows import UNCHECKED
from ..intervals import Z95
from .sample import Sample

# Each end of an interval allows for this many more draws with the largest possible surprise, as Jeffreys' prior does.
PSEUDO_DRAWS = 0.5
# Cornish and Fisher's shift of a studentised 97.5% point, per unit of third moment over variance
SKEW_SHIFT = (2 * Z95**2 + 1) / 6


class Interval(NamedTuple):
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Estimator:
    """Rows fall into cells, and a quantity gives a value to each pair of a true class and a cell: (classes, cells)."""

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
    typical_weight: float  # of a draw, over the rows of the table

    @classmethod
    def of(
        cls,
        predictions: np.ndarray,
        answers: np.ndarray,
        weights: np.ndarray,
        sample: Sample,
        cells: np.ndarray,
        n_cells: int,
    ) -> Estimator:
        """``predictions`` (classes, rows) have not seen their own row's answer."""
        n_classes, is_known = len(predictions), answers != UNCHECKED

        known = np.flatnonzero(is_known)

        def by_model(factor: np.ndarray) -> np.ndarray:
            factor = weights * factor
            return np.array([np.bincount(cells, one * factor, n_cells) for one in predictions])

        def by_answers(factor: np.ndarray) -> np.ndarray:
            pairs = answers[known].astype(np.intp) * n_cells + cells[known]
            return np.bincount(pairs, weights[known] * factor[known], n_classes * n_cells).reshape(n_classes, -1)

        random_weight = weights * sample.random_weight
        drawn = np.flatnonzero(is_known & (random_weight > 0))
        draw = np.unique(sample.draw[drawn], return_inverse=True)[1]
        by_draw = np.bincount(draw, random_weight[drawn])
        return cls(
            by_model(1 - sample.weight * is_known) + by_answers(sample.weight),
            by_answers(is_known),
            np.bincount(cells, weights * ~is_known, n_cells),
            by_model(sample.weight * ~is_known),
            cells[drawn],
            answers[drawn],
            predictions[:, drawn],
            random_weight[drawn],
            draw,
            float(by_draw @ by_draw / by_draw.sum()) if len(drawn) else 0.0,
        )

    def against_rest(self, target: int) -> Estimator:
        """With two classes: all others, and this one."""

        def split(array: np.ndarray) -> np.ndarray:
            return np.array([array.sum(axis=0) - array[target], array[target]])

        return replace(
            self,
            expected=split(self.expected),
            known=split(self.known),
            unknown=split(self.unknown),
            answer=(self.answer == target).astype(np.intp),
            prediction=split(self.prediction),
        )

    def total(self, values: np.ndarray) -> Interval:
        values = np.broadcast_to(values, self.known.shape).astype(float)
        return Interval(self._estimate(values), -self._upper_end(-values), self._upper_end(values))

    def share(self, part: np.ndarray, whole: np.ndarray) -> Interval:
        """The ratio of two totals, from 0 to 1. Its interval holds each r at which part - r x whole may total 0."""
        part, whole = (np.broadcast_to(values, self.known.shape).astype(float) for values in (part, whole))
        inside, outside = self._estimate(part), self._estimate(whole - part)
        if inside + outside <= 0:
            return Interval(np.nan, 0, 1)
        value = inside / (inside + outside)
        low, high = 1 - self._highest_share(whole - part, whole), self._highest_share(part, whole)
        return Interval(value, min(low, value), max(high, value))

    def _highest_share(self, part: np.ndarray, whole: np.ndarray) -> float:
        def end(share: float) -> float:
            return self._upper_end(part - share * whole)

        return 1.0 if end(1) >= 0 else 0.0 if end(0) <= 0 else float(brentq(end, 0, 1, xtol=1e-10))

    def _limits(self, values: np.ndarray) -> tuple[float, float]:
        """The least and the most that the answers leave possible."""
        known = (values * self.known).sum()
        return known + values.min(axis=0) @ self.unanswered, known + values.max(axis=0) @ self.unanswered

    def _estimate(self, values: np.ndarray) -> float:
        return float(np.clip((values * self.expected).sum(), *self._limits(values)))

    def _upper_end(self, values: np.ndarray) -> float:
        """Rows that no answer stands for are taken at their highest."""
        highest = values.max(axis=0)
        margin = ((highest - values) * self.unknown).sum()
        if len(self.draw):
            usual = (values * self.expected).sum(axis=0) / self.expected.sum(axis=0).clip(1e-300)
            margin += self._sampling_margin(values, (highest - usual)[self.unanswered > 0].max(initial=0))
        return float(min(self._estimate(values) + margin, self._limits(values)[1]))

    def _sampling_margin(self, values: np.ndarray, largest_surprise: float) -> float:
        """Where the model expects larger residuals than were seen, the variance goes halfway up to its own."""
        own = values[:, self.cell]
        mean = (own * self.prediction).sum(axis=0)
        residuals = np.bincount(self.draw, self.random_weight * (values[self.answer, self.cell] - mean))
        residuals -= residuals.mean()
        by_model = np.bincount(
            self.draw, self.random_weight * np.sqrt(((own - mean) ** 2 * self.prediction).sum(axis=0))
        )
        pseudo = self.typical_weight * largest_surprise
        second, third = ((residuals**power).sum() + PSEUDO_DRAWS * pseudo**power for power in (2, 3))
        variance = second + max(float(by_model @ by_model - residuals @ residuals), 0) / 2
        # As in a score interval, the variance is that at the interval's end: margin^2 = z^2 variance + 2 shift margin.
        shift = SKEW_SHIFT * third / max(second, 1e-300)
        return shift + np.sqrt(Z95**2 * variance + shift**2)
