"""The scores that clean labels would give, from the answers in the tested table. No model of the noise is needed."""

import numpy as np

from ..noise.corrected_scores import (
    SOUND,
    TOO_WIDE,
    UNDEFINED,
    WIDEST_SHOWN,
    Correction,
    Figure,
    Tested,
    auc_with_error,
    confusion_scores,
    observed_confusion,
)
from .estimator import Estimator, Interval
from .state import AuditState


def measure_scores(
    tested: Tested, n_classes: int, rows: np.ndarray, classes: np.ndarray, state: AuditState
) -> Correction:
    """``rows`` are the audit's tested rows. ``classes`` has its classes as the test's, with -1 for no class."""
    by_prediction = _estimator(state, rows, tested.predicted, n_classes)
    predicted, belongs, target = np.arange(n_classes + 1), (classes >= 0)[:, None] * 1.0, tested.target
    found = {"Accuracy": by_prediction.share(classes[:, None] == predicted, belongs)}
    if target is not None:
        actual, called = (classes == target)[:, None] * 1.0, belongs * (predicted == target)
        found["Recall"] = by_prediction.share(actual * called, actual)
        found["Specificity"] = by_prediction.share((belongs - actual) * (1 - called), belongs - actual)
        is_called = (tested.predicted == target).any()
        found["Precision"] = by_prediction.share(actual * called, called) if is_called else Interval(0, 0, 0)
        found["F1"] = by_prediction.share(2 * actual * called, actual + called)

    observed = observed_confusion(tested, n_classes)
    seen = confusion_scores(observed, target)
    if n_classes == 2 and target is not None and tested.probability is not None:
        seen["AUC"] = np.array(auc_with_error(tested.labels == target, tested.probability)[0])
        by_row = _estimator(state, rows, np.arange(len(rows)), len(rows))
        found["AUC"] = _auc(by_row, np.r_[tested.probability, 0], classes == target, belongs[:, 0] > actual[:, 0])

    confusion = [[_figure(share, Interval(0, 0, 0)) for share in row] for row in observed]
    for own, true in enumerate(classes):
        one_class = by_prediction.against_rest(own)
        for cell in range(n_classes) if 0 <= true < n_classes else ():
            total = one_class.total(np.outer([0, 1 / len(rows)], predicted == cell))
            confusion[true][cell] = _figure(observed[true, cell], total)
    return Correction({name: _figure(float(seen[name]), one) for name, one in found.items()}, confusion)


def measure_accuracy(tested: Tested, n_classes: int, rows: np.ndarray, classes: np.ndarray, state: AuditState) -> float:
    is_right, belongs = classes[:, None] == np.arange(n_classes + 1), (classes >= 0)[:, None] * 1.0
    return _estimator(state, rows, tested.predicted, n_classes).share(is_right, belongs).value


def measure_lead(
    first: Tested, second: Tested, rows: np.ndarray, classes: np.ndarray, state: AuditState, z: float
) -> Figure:
    """The first model's accuracy less the second's, on all rows like these, with the row as the paired unit.

    Its error is that of the answers, and that of the test rows as a sample, which no number of answers removes.
    """
    observed = float(np.mean(first.predicted == first.labels) - np.mean(second.predicted == first.labels))
    pairs, cells = np.unique([first.predicted, second.predicted], axis=1, return_inverse=True)
    lead = np.pad((classes[:, None] == pairs[0]) * 1.0 - (classes[:, None] == pairs[1]), ((0, 0), (0, 1)))
    by_pair = _estimator(state, rows, cells.ravel(), pairs.shape[1]).at_level(z)
    size = by_pair.total((classes >= 0)[:, None]).value
    value, low, high = by_pair.total(lead / size)
    # McNemar's variance, with Agresti and Min's added row
    by_rows = z * np.sqrt(max(by_pair.total(lead**2).value + 1 - size * value**2, 0)) / size
    below, above = np.hypot([value - low, high - value], by_rows)
    return _figure(observed, Interval(value, max(value - below, -1), min(value + above, 1)))


def _estimator(state: AuditState, rows: np.ndarray, cells: np.ndarray, n_cells: int) -> Estimator:
    """Every tested row counts once. The others have no weight, in a last cell of their own."""
    all_cells, weights = np.full(len(state.weights), n_cells), np.zeros(len(state.weights))
    all_cells[rows], weights[rows] = cells, 1
    return state.estimator(all_cells, n_cells + 1, weights)


def _auc(by_row: Estimator, score: np.ndarray, is_positive: np.ndarray, is_negative: np.ndarray) -> Interval:
    """Its interval is that of its first-order change in each row's class, as in DeLong's variance."""
    _, level = np.unique(score, return_inverse=True)
    positives, negatives = (
        np.bincount(level, by_row.expected[side].sum(axis=0)) for side in (is_positive, is_negative)
    )
    if min(positives.sum(), negatives.sum()) < 0.5:
        return Interval(np.nan, np.nan, np.nan)
    beats = (np.cumsum(negatives) - negatives / 2) / negatives.sum()
    beaten_by = 1 - (np.cumsum(positives) - positives / 2) / positives.sum()
    auc = positives @ beats / positives.sum()
    influence = np.outer(is_positive, (beats - auc)[level] / positives.sum())
    influence += np.outer(is_negative, (beaten_by - auc)[level] / negatives.sum())
    change = by_row.total(influence)
    return Interval(*np.clip(auc + np.array(change) - change.value, 0, 1))


def _figure(observed: float, found: Interval) -> Figure:
    if np.isnan(found.value):
        return Figure(observed, np.nan, np.nan, np.nan, UNDEFINED)
    return Figure(observed, *found, SOUND if found.high - found.low <= WIDEST_SHOWN else TOO_WIDE)
