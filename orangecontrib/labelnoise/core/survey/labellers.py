"""A labeller's scores against the true classes, and the lead of one labeller over another."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..features.rows import BLANK
from ..intervals import Estimate
from ..tolerances import TINY
from .estimator import Estimator, RowTotals

ACCURACY, KAPPA, PRECISION, RECALL, SPECIFICITY, F1 = "accuracy", "kappa", "precision", "recall", "specificity", "f1"
OF_ALL_CLASSES, OF_ONE_CLASS = (ACCURACY, KAPPA), (PRECISION, RECALL, SPECIFICITY, F1)
TITLES = {measure: measure.capitalize() for measure in (*OF_ALL_CLASSES, *OF_ONE_CLASS)}
UNDEFINED = Estimate(np.nan, np.nan, np.nan)
# Up to so many pairs of labels, each is a cell. Beyond, only those that occur.
MOST_PAIRS = 1000


@dataclass(frozen=True)
class LabellerScores:
    by_label: Estimator
    classes: np.ndarray  # the label that names each true class, and -1 for the last if it is "no class"
    is_counted: np.ndarray  # by label

    @classmethod
    def of(cls, totals: RowTotals, labels: np.ndarray, classes: np.ndarray, n_values: int) -> LabellerScores:
        """Rows whose label is BLANK are left out. Any other negative label is wrong."""
        cells = np.where(labels < 0, n_values + (labels == BLANK), labels)
        return cls(totals.by(cells, n_values + 2), classes, np.r_[np.ones(n_values + 1), 0])

    def for_population(self, effective_size: float, z: float) -> LabellerScores:
        return replace(self, by_label=self.by_label.for_population(effective_size, z))

    def score(self, measure: str, target: int | None = None) -> Estimate:
        if measure in OF_ALL_CLASSES:
            is_right = self.classes[:, None] == np.arange(len(self.is_counted))
            belongs = np.outer(self.classes >= 0, self.is_counted)
            return self.by_label.ratio(is_right, belongs) if measure == ACCURACY else self._kappa(is_right, belongs)
        assert target is not None
        one_class = self._against_rest(target)
        belongs = np.outer([1, 1, 0][: len(one_class.known)], self.is_counted)
        actual = belongs * (np.arange(len(belongs)) == 1)[:, None]
        called = belongs * (np.arange(len(self.is_counted)) == target)
        part, whole = {
            PRECISION: (actual * called, called),
            RECALL: (actual * called, actual),
            SPECIFICITY: ((belongs - actual) * (1 - called), belongs - actual),
            F1: (2 * actual * called, actual + called),
        }[measure]
        return one_class.ratio(part, whole)

    def confusion(self, values: list[int]) -> Estimate:
        """Of the weights of rows, as (true class, label)."""
        found = np.zeros((3, len(values), len(values)))
        for row, true in enumerate(values):
            one_class = self._against_rest(true)
            for column, label in enumerate(values):
                is_cell = np.outer(np.arange(len(one_class.known)) == 1, np.arange(len(self.is_counted)) == label)
                found[:, row, column] = one_class.total(is_cell)
        return Estimate(*found.clip(0))

    def _against_rest(self, target: int) -> Estimator:
        own = np.r_[np.flatnonzero(self.classes == target), len(self.classes)][0]
        return self.by_label.against_rest(own, keep_last=bool(self.classes[-1] < 0))

    def _kappa(self, is_right: np.ndarray, belongs: np.ndarray) -> Estimate:
        """Cohen's: (agreement - chance) / (1 - chance), where chance comes from the two margins."""
        joint = self.by_label.expected * belongs
        if (size := joint.sum()) <= 0:
            return UNDEFINED
        # By true class, the share of the label that names it; by label, the share of the class that it names
        of_label, of_class = is_right @ joint.sum(axis=0) / size, joint.sum(axis=1) @ is_right / size
        agreement, chance = (joint * is_right).sum() / size, of_label @ joint.sum(axis=1) / size
        if chance > 1 - TINY:
            return UNDEFINED
        kappa = (agreement - chance) / (1 - chance)
        influence = is_right - agreement - (1 - kappa) * (of_label[:, None] + of_class - 2 * chance)
        found = self.by_label.linearised(kappa, influence * belongs / (size * (1 - chance)))
        return Estimate(*np.clip(found, -1, 1).tolist())


@dataclass(frozen=True)
class Paired:
    """Two labellers, on the rows that both have labeled."""

    by_pair: Estimator
    gain: np.ndarray  # the first's less the second's
    belongs: np.ndarray

    @classmethod
    def of(cls, totals: RowTotals, first: np.ndarray, second: np.ndarray, classes: np.ndarray) -> Paired:
        lowest, highest = int(min(first.min(), second.min())), int(max(first.max(), second.max()))
        size = highest - lowest + 1
        codes = (first.astype(np.intp) - lowest) * size + (second - lowest)
        cells, pairs = (codes, np.arange(size**2)) if size**2 <= MOST_PAIRS else pd.factorize(codes)
        one, other = np.array(np.divmod(pairs, size)) + lowest
        belongs = np.outer(classes >= 0, (one != BLANK) & (other != BLANK))
        gain = (classes[:, None] == one) * 1.0 - (classes[:, None] == other)
        return cls(totals.by(cells, len(pairs)), gain * belongs, belongs)

    def for_population(self, effective_size: float, z: float) -> Paired:
        return replace(self, by_pair=self.by_pair.for_population(effective_size, z))

    def lead(self) -> Estimate:
        if (self.by_pair.expected * self.belongs).sum() <= 0:
            return UNDEFINED
        return Estimate(*np.clip(self.by_pair.smooth(np.divide, self.gain, self.belongs), -1, 1).tolist())
