"""The scores that clean labels would give, from the answers in the tested table. No model of the noise is needed."""

from dataclasses import dataclass

import numpy as np

from ..intervals import Estimate
from ..noise.corrected_scores import MISSING, Correction, Figure, Tested, observed_confusion, observed_scores
from .estimator import Estimator
from .state import AuditState


@dataclass(frozen=True)
class TestedRows:
    """The rows of an audit on which models were tested. Each counts once, whatever its weight."""

    state: AuditState
    rows: np.ndarray
    classes: np.ndarray  # the audit's classes as the test's, with -1 for no class
    cluster: np.ndarray | None  # by audited row

    def scores(self, tested: Tested, n_classes: int) -> Correction:
        by_prediction, predicted = self._estimator(tested.predicted, n_classes), np.arange(n_classes)
        found, belongs, target = {"Accuracy": self._accuracy(by_prediction)}, self._belongs, tested.target
        if target is not None:
            actual, called = (self.classes == target)[:, None] * 1.0, belongs * (predicted == target)
            found["Recall"] = by_prediction.ratio(actual * called, actual)
            found["Specificity"] = by_prediction.ratio((belongs - actual) * (1 - called), belongs - actual)
            is_called = (tested.predicted == target).any()
            found["Precision"] = by_prediction.ratio(actual * called, called) if is_called else Estimate(0, 0, 0)
            found["F1"] = by_prediction.ratio(2 * actual * called, actual + called)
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
        return self._accuracy(self._estimator(tested.predicted, n_classes))

    def lead(self, first: Tested, second: Tested, z: float) -> Figure:
        """The first model's accuracy less the second's, paired by row, in the population that the rows come from."""
        observed = np.mean(first.predicted == first.labels) - np.mean(second.predicted == first.labels)
        pairs, cells = np.unique([first.predicted, second.predicted], axis=1, return_inverse=True)
        gain = (self.classes[:, None] == pairs[0]) * 1.0 - (self.classes[:, None] == pairs[1])
        by_pair = self._estimator(cells.ravel(), pairs.shape[1], self.cluster).for_population(len(self.rows), z)
        lead = by_pair.smooth(np.divide, gain, self._belongs)
        return Figure.measured(observed, Estimate(*np.clip(lead, -1, 1).tolist()))

    @property
    def _belongs(self) -> np.ndarray:
        return (self.classes >= 0)[:, None] * 1.0

    def _estimator(self, cells: np.ndarray, n_cells: int, cluster: np.ndarray | None = None) -> Estimator:
        return self.state.estimator(self.rows, cells, n_cells, cluster=cluster, weighted=False)

    def _accuracy(self, by_prediction: Estimator) -> Estimate:
        return by_prediction.ratio(self.classes[:, None] == np.arange(len(by_prediction.unanswered)), self._belongs)

    def _auc(self, tested: Tested) -> Estimate:
        """Its influence function is that of DeLong's variance."""
        assert tested.probability is not None
        levels, level = np.unique(tested.probability, return_inverse=True)
        by_level = self._estimator(level, len(levels))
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
