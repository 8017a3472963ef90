"""The scores that clean labels would give, from the answers in the tested table. No model of the noise is needed."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..intervals import Estimate
from ..noise.corrected_scores import MISSING, Correction, Figure, Tested, observed_confusion, observed_scores
from .estimator import RowTotals
from .labellers import ACCURACY, F1, PRECISION, RECALL, SPECIFICITY, TITLES, LabellerScores, Paired
from .state import AuditState


@dataclass(frozen=True)
class TestedRows:
    """The rows of an audit on which models were tested. Each counts once, whatever its weight."""

    state: AuditState
    rows: np.ndarray
    classes: np.ndarray  # the audit's classes as the test's, with -1 for no class
    cluster: np.ndarray | None  # by audited row

    def scores(self, tested: Tested, n_classes: int) -> Correction:
        card, predicted = self._card(tested.predicted, n_classes), np.arange(n_classes)
        found, by_prediction = {"Accuracy": card.score(ACCURACY)}, card.by_label
        if (target := tested.target) is not None:
            found |= {TITLES[measure]: card.score(measure, target) for measure in (RECALL, SPECIFICITY, PRECISION, F1)}
            found["Precision"] = found["Precision"] if (tested.predicted == target).any() else Estimate(0, 0, 0)
        seen, observed = observed_scores(tested, n_classes), observed_confusion(tested, n_classes)
        if "AUC" in seen:
            found["AUC"] = self._auc(tested)

        confusion = [[Figure.measured(share, Estimate(0, 0, 0)) for share in row] for row in observed]
        for own, true in enumerate(self.classes):
            one_class = by_prediction.against_rest(own)
            for cell in range(n_classes) if 0 <= true < n_classes else ():
                total = one_class.total(np.outer([0, 1 / len(self.rows)], predicted == cell))
                confusion[true][cell] = Figure.measured(observed[true, cell], total)
        return Correction({name: Figure.measured(seen[name], one) for name, one in found.items()}, confusion)

    def accuracy(self, tested: Tested, n_classes: int) -> Estimate:
        return self._card(tested.predicted, n_classes).score(ACCURACY)

    def lead(self, first: Tested, second: Tested, z: float) -> Figure:
        """The first model's accuracy less the second's, paired by row, in the population that the rows come from."""
        observed = np.mean(first.predicted == first.labels) - np.mean(second.predicted == first.labels)
        paired = Paired.of(self._totals, first.predicted, second.predicted, self.classes)
        return Figure.measured(observed, paired.for_population(len(self.rows), z).lead())

    @cached_property
    def _totals(self) -> RowTotals:
        return self.state.totals(self.rows, cluster=self.cluster, weighted=False)

    def _card(self, predicted: np.ndarray, n_classes: int) -> LabellerScores:
        return LabellerScores(self._totals.by(predicted, n_classes), self.classes, np.ones(n_classes))

    def _auc(self, tested: Tested) -> Estimate:
        """Its influence function is that of DeLong's variance."""
        assert tested.probability is not None
        levels, level = np.unique(tested.probability, return_inverse=True)
        by_level = self._totals.by(level, len(levels))
        is_positive = self.classes == tested.target
        is_negative = (self.classes >= 0) & ~is_positive
        positives, negatives = (by_level.expected[side].sum(axis=0) for side in (is_positive, is_negative))
        if min(positives.sum(), negatives.sum()) < 0.5:
            return MISSING
        beats = (np.cumsum(negatives) - negatives / 2) / negatives.sum()
        beaten_by = 1 - (np.cumsum(positives) - positives / 2) / positives.sum()
        auc = positives @ beats / positives.sum()
        influence = np.outer(is_positive, (beats - auc) / positives.sum())
        influence += np.outer(is_negative, (beaten_by - auc) / negatives.sum())
        return Estimate(*np.clip(by_level.linearised(auc, influence), 0, 1).tolist())
