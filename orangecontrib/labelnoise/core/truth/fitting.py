"""Fitting the model of the true class to the answers: for the ranking, and cross-fitted for the measure."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ..features.additive import probabilities
from ..features.groups import pooled
from ..features.rows import UNCHECKED
from ..noise.ranking import against_label
from ..threads import one_thread
from .inputs import CROSS_FITS, Inputs
from .true_class import TrueClassModel, fit_true_class

# The measure is valid with any model, so its cross-fits stop early.
MOST_STEPS, HELD_OUT_STEPS, CROSS_FIT_STEPS = 60, 25, 8
# A fit reads at most so many answers times classes, but no fewer answers than the second number.
MOST_CELLS, FEWEST_ROWS = 10_000, 300


@dataclass(frozen=True)
class TrueClassFit:
    """Arrays are by row."""

    inputs: Inputs
    answers: np.ndarray
    by_hand: np.ndarray
    n_classes: int
    unit: np.ndarray | None
    cluster: np.ndarray

    @one_thread()
    def against_label(self) -> tuple[np.ndarray, np.ndarray]:
        """The log-odds that each label is wrong, and each class's log-probability if it is."""
        if not len(self._rows):
            return self.inputs.log_odds, self.inputs.suspects.competitors
        (model,) = self._fit(self._rows, MOST_STEPS)
        logits = model.logits(self.inputs.terms)
        return against_label(logits if self.unit is None else pooled(logits, self.unit), self.inputs.labels)

    @one_thread()
    def held_out(self) -> tuple[np.ndarray, np.ndarray]:
        """As ``against_label``, for the answered rows alone, each by a model that did not see its answer."""
        rows = np.flatnonzero(self.answers != UNCHECKED)
        logits = self._held_out_logits([late for _, late in self._cross_fits])
        logits = logits if self.unit is None else pooled(logits, self.unit[rows])
        return against_label(logits, self.inputs.labels[rows])

    @one_thread()
    def cross_fitted(self) -> np.ndarray:
        """(classes, rows) probabilities. An answered row's come from a model that did not see its answer.

        The other rows are shared out among the same models, so that the drawn rows stand for those models' errors.
        """
        models = [early for early, _ in self._cross_fits]
        logits = np.empty((self.n_classes, len(self.answers)))
        for model, (members, theirs) in zip(models, self.inputs.folds, strict=True):
            logits[:, members] = model.logits(theirs)
        logits[:, self.answers != UNCHECKED] = self._held_out_logits(models)
        return probabilities(logits)

    @cached_property
    def _cross_fits(self) -> list[list[TrueClassModel]]:
        """By fold: an early and a late model from one descent."""
        rows = self._rows
        return [self._fit(rows[self._fold[rows] != out], CROSS_FIT_STEPS, HELD_OUT_STEPS) for out in range(CROSS_FITS)]

    def _held_out_logits(self, models: list[TrueClassModel]) -> np.ndarray:
        answered = np.flatnonzero(self.answers != UNCHECKED)
        logits = np.empty((self.n_classes, len(answered)))
        for out, model in enumerate(models):
            is_out = self._fold[answered] == out
            logits[:, is_out] = model.logits(self.inputs.terms.take(answered[is_out]))
        return logits

    @cached_property
    def _fold(self) -> np.ndarray:
        """Of each answered row. A cluster's rows share one, since each would give away the others' answers."""
        clusters, fold = pd.unique(self.cluster[self._rows]), np.zeros(self.cluster.max() + 1, dtype=np.intp)
        fold[clusters] = np.arange(len(clusters)) % CROSS_FITS
        return fold[self.cluster]

    @cached_property
    def _rows(self) -> np.ndarray:
        """One answered row for each unit, in an order that does not follow the table's."""
        rows = np.flatnonzero(self.answers != UNCHECKED)
        if self.unit is not None:
            rows = rows[np.argsort(self.by_hand[rows], kind="stable")]
            rows = rows[np.unique(self.unit[rows], return_index=True)[1]]
        return rows[np.lexsort((self.answers[rows], self.inputs.log_odds[rows].round(3)))]

    def _fit(self, rows: np.ndarray, *steps: int) -> list[TrueClassModel]:
        rows = rows[:: len(rows) // max(MOST_CELLS // self.n_classes, FEWEST_ROWS) + 1]
        terms = self.inputs.terms.take(rows)
        return fit_true_class(terms, self.answers[rows], self.by_hand[rows], self.n_classes, steps)
