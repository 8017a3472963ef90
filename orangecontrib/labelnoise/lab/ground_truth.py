"""Corrupted labels beside the true ones: the outputs of the Label Noise widget."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from Orange.data import DiscreteVariable, Table
from Orange.evaluation import Results

from ..audit.withheld_scores import CLEAN_LABELS
from ..core.matrix import from_joint, why_unlearnable
from ..core.warning import NoiseWarning
from ..results.noise_estimate import NoiseEstimate
from ..tables.noise_table import occurring
from ..tables.outputs import labels_like, value_counts, with_labels, with_metas, without_metas
from ..tables.table_warnings import column_warnings, label_warnings
from ..tables.true_labels import (
    FLIPPED,
    ROLE,
    TRUE_LABEL,
    column_in_role,
    is_partly_mended,
    label_checksum,
    true_labels,
)
from ..tables.two_class import two_valued
from ..tables.validation import labeled_table, value_index
from .corruption import HidePositives, LabelNoise, matrix_to_flip_by

NO_TRUTH = (
    "These labels were mended, and are not the truth. So no True label, Evaluation Results or Noise is sent, and "
    "Flipped marks only this widget's changes. To experiment, use a table whose labels are known to be right."
)


@dataclass(frozen=True)
class GroundTruth:
    data: Table
    results: Results | None
    noise: Table | None
    rows: np.ndarray  # by class value, before this pass
    changed: np.ndarray
    warnings: list[NoiseWarning]


def with_ground_truth(data: Table, corruptor: LabelNoise | HidePositives) -> GroundTruth:
    data = labeled_table(data)
    variable = data.domain.class_var
    labels, occurs = corruptor.noisy_labels(data, variable), occurring(variable, data.Y)
    truth, found = true_labels(data), []
    if isinstance(corruptor, LabelNoise):
        classes, before = variable, data.Y
        matrix = matrix_to_flip_by(corruptor.noise, data)
        if occurs.sum() < 2:
            found.append(NoiseWarning("unlearnable", "Only one class occurs, so there is no other label to give."))
        elif reason := why_unlearnable(from_joint(matrix[np.ix_(occurs, occurs)])):
            found.append(NoiseWarning("unlearnable", reason))
        if truth is not None:  # the labels carry an earlier pass's noise too
            before, matrix = truth, _matrix_between(truth, data.Y, len(matrix)) @ matrix
    else:
        classes = two_valued(variable, corruptor.positive)
        positive = classes.values.index(corruptor.positive)
        before = np.where(value_index(variable, corruptor.positive) == data.Y, positive, 1.0 - positive)
        matrix = np.eye(2)
        matrix[positive] = np.where(np.arange(2) == positive, corruptor.label_frequency, 1 - corruptor.label_frequency)
        if not np.isfinite(labels).any():
            found.append(NoiseWarning("unlearnable", "No positive keeps its label, which leaves nothing to learn."))
    found += [*label_warnings(variable, data.Y), *column_warnings(data)]
    rows, changed = value_counts(variable, data.Y), value_counts(variable, data.Y[labels != data.Y])
    if truth is None and is_partly_mended(data):
        noisy = _with_columns(data, labels, [(DiscreteVariable(FLIPPED, ("No", "Yes")), _differ(data.Y, labels))])
        return GroundTruth(noisy, None, None, rows, changed, [NoiseWarning("mended_labels", NO_TRUTH), *found])

    sizes = value_counts(classes, before)
    shares = sizes / max(sizes.sum(), 1)
    noise = NoiseEstimate(
        tuple(classes.values), matrix, shares, shares > 0, np.outer(1 - matrix.diagonal(), [1, 1])
    ).to_table()
    truth = data.Y if truth is None else truth
    noise.attributes[CLEAN_LABELS] = label_checksum(truth)
    columns = [
        (labels_like(variable, TRUE_LABEL), truth),
        (DiscreteVariable(FLIPPED, ("No", "Yes")), _differ(truth, labels)),
    ]
    noisy = _with_columns(data, labels, columns)
    return GroundTruth(noisy, _true_against_noisy(noisy, truth), noise, rows, changed, found)


def _matrix_between(truth: np.ndarray, labels: np.ndarray, n_classes: int) -> np.ndarray:
    cells = (truth * n_classes + labels)[~np.isnan(truth + labels)].astype(np.intp)
    return from_joint(np.bincount(cells, minlength=n_classes**2).reshape(n_classes, n_classes))


def _differ(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    return ((before != after) & ~np.isnan(before)).astype(float)


def _with_columns(data: Table, labels: np.ndarray, columns: list[tuple[DiscreteVariable, np.ndarray]]) -> Table:
    """With the new labels, and these columns in place of an earlier pass's."""
    data = without_metas(data, [column_in_role(data.domain, column.name) for column, _ in columns])
    for column, _ in columns:
        column.attributes[ROLE] = f"{column.name} of {data.domain.class_var.name}"
    return with_metas(with_labels(data, labels), columns)


def _true_against_noisy(noisy: Table, truth: np.ndarray) -> Results | None:
    """For Confusion Matrix, which refuses missing labels."""
    rows = np.flatnonzero(~np.isnan(truth) & ~np.isnan(noisy.Y))
    if not len(rows):
        return None
    probs = np.eye(len(noisy.domain.class_var.values))[noisy.Y[rows].astype(np.intp)]
    results = Results(
        noisy, row_indices=rows, actual=truth[rows], predicted=noisy.Y[None, rows], probabilities=probs[None]
    )
    results.learner_names = ["Noisy label"]
    return results
