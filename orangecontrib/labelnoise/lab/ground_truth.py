"""Corrupted labels beside the true ones: the outputs of the Label Noise widget."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from Orange.data import DiscreteVariable, Table, Variable
from Orange.evaluation import Results

from ..cleaning.corrected_scores import CLEAN_LABELS, label_checksum
from ..core.matrix import from_joint, why_unlearnable
from ..core.warning import NoiseWarning
from ..results.noise_estimate import NoiseEstimate
from ..tables.answers.mended_table import is_mended
from ..tables.noise_table import occurring, resolve_noise
from ..tables.outputs import labels_like, value_counts, with_labels, with_metas, without_metas
from ..tables.sentences import worded
from ..tables.table_warnings import column_warnings, label_warnings
from ..tables.true_labels import FLIPPED, ROLE, TRUE_LABEL
from ..tables.two_class import two_valued
from ..tables.validation import labeled_table, value_index
from .corruption import HidePositives, LabelNoise


@dataclass(frozen=True)
class GroundTruth:
    data: Table
    results: Results | None
    noise: Table
    rows: np.ndarray  # by class value, before this pass
    changed: np.ndarray
    warnings: list[NoiseWarning]


def with_ground_truth(data: Table, corruptor: LabelNoise | HidePositives) -> GroundTruth:
    data = labeled_table(data)
    variable = data.domain.class_var
    labels, occurs = corruptor._labels(data, variable), occurring(variable, data.Y)
    found = [*[*label_warnings(variable, data.Y, "left as they are"), *column_warnings(data)]]
    if is_mended(data):
        found.append(worded("mended_labels"))
    if isinstance(corruptor, LabelNoise):
        classes, before = variable, data.Y
        matrix = resolve_noise(corruptor.noise, variable, occurs).matrix
        if occurs.sum() < 2:
            found.append(worded("one_class"))
        elif reason := why_unlearnable(from_joint(matrix[np.ix_(occurs, occurs)])):
            found.append(NoiseWarning("unlearnable", reason))
    else:
        classes = two_valued(variable, corruptor.positive)
        positive = classes.values.index(corruptor.positive)
        before = np.where(value_index(variable, corruptor.positive) == data.Y, positive, 1.0 - positive)
        matrix = np.eye(2)
        matrix[positive] = np.where(np.arange(2) == positive, corruptor.label_frequency, 1 - corruptor.label_frequency)
        if not np.isfinite(labels).any():
            found.append(NoiseWarning("unlearnable", "No positive keeps its label, which leaves nothing to learn."))

    sizes = value_counts(classes, before)
    shares = sizes / max(sizes.sum(), 1)
    noise = NoiseEstimate(
        tuple(classes.values), matrix, shares, shares > 0, np.outer(1 - matrix.diagonal(), [1, 1])
    ).to_table()
    noise.attributes[CLEAN_LABELS] = label_checksum(data.Y)
    noisy, truth = _with_truth(data, labels)
    rows, changed = value_counts(variable, data.Y), value_counts(variable, data.Y[labels != data.Y])
    return GroundTruth(noisy, _true_against_noisy(noisy, truth), noise, rows, changed, found)


def _with_truth(data: Table, labels: np.ndarray) -> tuple[Table, np.ndarray]:
    variable, truth = data.domain.class_var, data.Y
    role = {var.attributes.get(ROLE): var for var in data.domain.metas}
    first: Variable | None = role.get(f"{TRUE_LABEL} of {variable.name}")
    if first is not None and first.is_discrete and first.values == variable.values:
        truth = data.get_column(first).astype(float)
        data = without_metas(data, [first, role.get(f"{FLIPPED} of {variable.name}")])
    columns = [
        (labels_like(variable, TRUE_LABEL), truth),
        (DiscreteVariable(FLIPPED, ("No", "Yes")), ((truth != labels) & ~np.isnan(truth)).astype(float)),
    ]
    for column, _ in columns:
        column.attributes[ROLE] = f"{column.name} of {variable.name}"
    return with_metas(with_labels(data, labels), columns), truth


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
