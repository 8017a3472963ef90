"""Fitting the model of the true class to the answers: for the ranking, and cross-fitted for the measure."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ..features.additive import normalise
from ..features.groups import pooled
from ..features.rows import UNCHECKED
from ..noise.ranking import Doubt, against_label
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
    has_no_class: bool
    unit: np.ndarray | None
    cluster: np.ndarray

    @one_thread()
    def doubt(self) -> Doubt:
        if not len(self._rows):
            return self.inputs.doubt
        (model,) = self._fit(self._rows, MOST_STEPS)
        return self._doubt(model.logits(self.inputs.terms), slice(None))

    @one_thread()
    def held_out(self) -> Doubt:
        """Of the answered rows alone, each by a model that did not see its answer."""
        logits = self._held_out_logits([late for _, late in self._cross_fits])
        return self._doubt(logits, np.flatnonzero(self.answers != UNCHECKED))

    @one_thread()
    def cross_fitted(self) -> np.ndarray:
        """(classes, rows) probabilities. An answered row's come from a model that did not see its answer.

        The other rows are shared out among the same models, so that the drawn rows stand for those models' errors.
        """
        inputs, models = self.inputs, [early for early, _ in self._cross_fits]
        found = np.empty((self._n_taught, len(self.answers)))
        for model, members in zip(models, inputs.folds, strict=True):
            found[:, members] = model.logits(inputs.terms.take(members))
        found[:, self.answers != UNCHECKED] = self._held_out_logits(models)
        normalise(found)
        if not inputs.has_many_classes:
            return found
        by_class, competitors = np.zeros((self.n_classes, len(self.answers))), inputs.suspects.competitors
        np.exp(competitors, out=by_class[: len(competitors)])
        by_class *= found[1]
        by_class[inputs.labels, np.arange(len(self.answers))] = found[0]
        return by_class

    def _doubt(self, logits: np.ndarray, rows: np.ndarray | slice) -> Doubt:
        logits, labels = (
            logits if self.unit is None else pooled(logits, self.unit[rows]),
            self.inputs.terms.labels[rows],
        )
        log_odds, competitors = against_label(logits, labels)
        if self.inputs.has_many_classes:
            return Doubt(log_odds, self.inputs.doubt.competitor[rows], self.inputs.doubt.p_competitor[rows])
        # Only an answer can say that a row has no class.
        return Doubt.of(log_odds, competitors[: self.n_classes - self.has_no_class], labels)

    @property
    def _n_taught(self) -> int:
        return 2 if self.inputs.has_many_classes else self.n_classes

    @cached_property
    def _cross_fits(self) -> list[list[TrueClassModel]]:
        """By fold: an early and a late model from one descent."""
        rows = self._rows
        return [self._fit(rows[self._fold[rows] != out], CROSS_FIT_STEPS, HELD_OUT_STEPS) for out in range(CROSS_FITS)]

    def _held_out_logits(self, models: list[TrueClassModel]) -> np.ndarray:
        answered = np.flatnonzero(self.answers != UNCHECKED)
        logits = np.empty((self._n_taught, len(answered)))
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
        rows = rows[:: len(rows) // max(MOST_CELLS // self._n_taught, FEWEST_ROWS) + 1]
        answers = self.answers[rows]
        if self.inputs.has_many_classes:
            answers = (answers != self.inputs.labels[rows]).astype(np.intp)
        return fit_true_class(self.inputs.terms.take(rows), answers, self.by_hand[rows], self._n_taught, steps)
