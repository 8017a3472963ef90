"""Fitting the model of the true class to the answers: for the ranking, and cross-fitted for the measure."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..data.additive import probabilities
from ..data.groups import pooled
from ..data.rows import UNCHECKED
from ..noise.ranking import against_label
from ..threads import one_thread
from .inputs import CROSS_FITS, Inputs, Terms
from .true_class import TrueClassModel, fit_true_class

# The measure is valid with any model, so its cross-fits stop early.
MOST_STEPS, CROSS_FIT_STEPS = 60, 8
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

    @one_thread()
    def against_label(self) -> tuple[np.ndarray, np.ndarray]:
        """The log-odds that each label is wrong, and each class's log-probability if it is."""
        if not len(self._rows):
            return self.inputs.log_odds, self.inputs.suspects.competitors
        logits = self._fit(self.inputs.terms, self._rows, MOST_STEPS).logits(self.inputs.terms)
        return against_label(logits if self.unit is None else pooled(logits, self.unit), self.inputs.labels)

    @one_thread()
    def convinces_a_sceptic(self, rows: np.ndarray) -> np.ndarray:
        """Whether these rows' labels are probably wrong even if the features' noise is probably not real."""
        terms = self.inputs.sceptical_terms
        logits = self._fit(terms, self._rows, MOST_STEPS).logits(terms.take(rows))
        logits = logits if self.unit is None else pooled(logits, self.unit[rows])
        return against_label(logits, terms.labels[rows])[0] > 0

    @one_thread()
    def cross_fitted(self) -> np.ndarray:
        """(classes, rows) probabilities. An answered row's come from a model that did not see its answer.

        The other rows are shared out among the same models, so that the drawn rows stand for those models' errors.
        """
        rows, terms = self._rows, self.inputs.terms
        unit = np.arange(len(self.answers)) if self.unit is None else self.unit
        answered, fold = np.flatnonzero(self.answers != UNCHECKED), np.empty(unit.max() + 1, dtype=np.intp)
        fold[unit[rows]] = np.arange(len(rows)) % CROSS_FITS
        models = [self._fit(terms, rows[fold[unit[rows]] != out], CROSS_FIT_STEPS) for out in range(CROSS_FITS)]
        logits = np.empty((self.n_classes, len(unit)))
        for model, (members, theirs) in zip(models, self.inputs.folds, strict=True):
            logits[:, members] = model.logits(theirs)
        for out, model in enumerate(models):
            members = answered[fold[unit[answered]] == out]
            logits[:, members] = model.logits(terms.take(members))
        return probabilities(logits)

    @cached_property
    def _rows(self) -> np.ndarray:
        """One answered row for each unit, in an order that does not follow the table's."""
        rows = np.flatnonzero(self.answers != UNCHECKED)
        if self.unit is not None:
            rows = rows[np.argsort(self.by_hand[rows], kind="stable")]
            rows = rows[np.unique(self.unit[rows], return_index=True)[1]]
        return rows[np.lexsort((self.answers[rows], self.inputs.log_odds[rows].round(3)))]

    def _fit(self, terms: Terms, rows: np.ndarray, most_steps: int) -> TrueClassModel:
        rows = rows[:: len(rows) // max(MOST_CELLS // self.n_classes, FEWEST_ROWS) + 1]
        return fit_true_class(terms.take(rows), self.answers[rows], self.by_hand[rows], self.n_classes, most_steps)
