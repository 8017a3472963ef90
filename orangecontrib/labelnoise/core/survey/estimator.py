"""The difference estimator of any total over the table's true classes:

    total = sum over all rows of the model's expectation + sum over answered rows of weight x (value - expectation).

A good model narrows the interval. A bad one cannot bias it, since the weights come from the sampling design.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq

from ..features.rows import UNCHECKED
from ..intervals import Z95
from ..tolerances import ROUNDING, TINY, UNDERFLOW
from .sample import Sample

# A 95% interval allows for this many more draws with the largest possible surprise in each direction (Agresti and Min).
PSEUDO_DRAWS = 0.5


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
    is_calibrated: bool
    z: float = Z95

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
            sample.is_calibrated,
        )

    def at_level(self, z: float) -> Estimator:
        return replace(self, z=z)

    def against_rest(self, target: int, keep_last: bool = False) -> Estimator:
        """With two classes: all others, and this one. With ``keep_last`` the last class stays, as a third.

        A ``target`` beyond the classes stands for one that nothing has shown yet.
        """
        n_merged = len(self.known) - keep_last

        def split(array: np.ndarray) -> np.ndarray:
            own = array[target] if target < n_merged else np.zeros(array.shape[1])
            return np.array([array[:n_merged].sum(axis=0) - own, own, *array[n_merged:]])

        return replace(
            self,
            expected=split(self.expected),
            known=split(self.known),
            unknown=split(self.unknown),
            answer=np.where(self.answer < n_merged, self.answer == target, 2),
            prediction=split(self.prediction),
        )

    def total(self, values: np.ndarray) -> Interval:
        values = np.broadcast_to(values, self.known.shape).astype(float)
        return Interval(self._estimate(values), -self._upper_end(-values), self._upper_end(values))

    def share(self, part: np.ndarray, whole: np.ndarray) -> Interval:
        """The ratio of two totals, from 0 to 1. Its interval holds each r at which part - r x whole may total 0."""
        part, whole = (np.broadcast_to(values, self.known.shape).astype(float) for values in (part, whole))
        if (whole == whole[0]).all() and (size := self._estimate(whole)) > 0:  # no answer can change the whole
            return Interval(*(np.array(self.total(part)) / size).clip(0, 1).tolist())
        inside, outside = self._estimate(part), self._estimate(whole - part)
        if inside + outside <= 0:
            return Interval(np.nan, 0, 1)
        value = inside / (inside + outside)
        if not self.unanswered.any():
            return Interval(value, value, value)
        low, high = 1 - self._highest_share(whole - part, whole), self._highest_share(part, whole)
        return Interval(value, min(low, value), max(high, value))

    def _highest_share(self, part: np.ndarray, whole: np.ndarray) -> float:
        def end(share: float) -> float:
            return self._upper_end(part - share * whole)

        return 1.0 if end(1) >= 0 else 0.0 if end(0) <= 0 else float(brentq(end, 0, 1, xtol=TINY))

    def _limits(self, values: np.ndarray) -> tuple[float, float]:
        """The least and the most that the answers leave possible."""
        known = (values * self.known).sum()
        return known + values.min(axis=0) @ self.unanswered, known + values.max(axis=0) @ self.unanswered

    def _estimate(self, values: np.ndarray) -> float:
        return float(np.clip((values * self.expected).sum(), *self._limits(values)))

    def _upper_end(self, values: np.ndarray) -> float:
        """Rows that no answer stands for are taken at their highest."""
        if not self.unanswered.any():
            return self._estimate(values)
        highest = values.max(axis=0)
        margin = ((highest - values) * self.unknown).sum()
        if len(self.draw):
            usual = (values * self.expected).sum(axis=0) / self.expected.sum(axis=0).clip(UNDERFLOW)
            # A draw cannot stand for more than all the rows that could surprise in its direction.
            surprises = np.array([highest - usual, usual - values.min(axis=0)]).clip(0) * (self.unanswered > 0)
            up, down = self.typical_weight * surprises.max(axis=1)
            margin += self._sampling_margin(values, np.array([up, -min(down, surprises[1] @ self.unanswered)]))
        return float(min(self._estimate(values) + margin, self._limits(values)[1]))

    def _sampling_margin(self, values: np.ndarray, pseudo: np.ndarray) -> float:
        """Where the model expects larger residuals than were seen, the variance goes halfway up to its own."""
        own = values[:, self.cell]
        mean = (own * self.prediction).sum(axis=0)
        residuals = self._centred(np.bincount(self.draw, self.random_weight * (values[self.answer, self.cell] - mean)))
        by_model = np.bincount(
            self.draw, self.random_weight * np.sqrt(((own - mean) ** 2 * self.prediction).sum(axis=0))
        )
        n_pseudo = PSEUDO_DRAWS * (self.z / Z95) ** 2
        second, third = ((residuals**power).sum() + n_pseudo * (pseudo**power).sum() for power in (2, 3))
        variance = second + max(float(by_model @ by_model - residuals @ residuals), 0) / 2
        # As in a score interval, the variance is that at the interval's end: margin^2 = z^2 variance + 2 shift margin.
        # The shift is Cornish and Fisher's, of a studentised quantile.
        # A skew away from this end may be chance, and counts only as far as the possible surprises are lopsided too.
        skew = max(third / max(second, UNDERFLOW), min(pseudo.sum(), 0))
        shift = (2 * self.z**2 + 1) / 6 * skew
        return shift + np.sqrt(self.z**2 * variance + shift**2)

    def _centred(self, residuals: np.ndarray) -> np.ndarray:
        """By draw. Calibrated weights make the estimate a weighted mean, from which a lone draw cannot deviate."""
        if not self.is_calibrated:
            return residuals - residuals.mean()
        weights = np.bincount(self.draw, self.random_weight)
        leverage = weights / weights.sum()
        return (residuals - leverage * residuals.sum()) / np.sqrt((1 - leverage).clip(ROUNDING))
