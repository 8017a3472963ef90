"""Spoiled labels beside the true ones: the outputs of the Label Noise widget."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from Orange.data import DiscreteVariable, Table, Variable
from Orange.evaluation import Results

from .checks import class_variable, column_warnings, label_warnings, value_index
from .core.noise import from_joint, why_unlearnable
from .corruption import HidePositives, LabelNoise
from .estimate import NoiseEstimate
from .messages import NoiseWarning
from .pu_tables import two_valued
from .scores import CLEAN_LABELS, label_checksum
from .stated import occurring, resolve
from .tables import labels_like, value_counts, with_labels, with_metas, without_metas

# In Variable.attributes, so that a second pass finds the first one's columns under any name
ROLE, TRUE_LABEL, FLIPPED = "label noise", "True label", "Flipped"


@dataclass(frozen=True)
class Injection:
    data: Table
    results: Results | None
    noise: Table
    rows: np.ndarray  # by class value, before this pass
    changed: np.ndarray
    warnings: list[NoiseWarning]


def inject(data: Table, spoiler: LabelNoise | HidePositives) -> Injection:
    variable = class_variable(data)
    labels, occurs = spoiler._labels(data, variable), occurring(variable, data.Y)
    found = [*label_warnings(variable, data.Y, "left as they are"), *column_warnings(data)]
    if isinstance(spoiler, LabelNoise):
        classes, before = variable, data.Y
        matrix = resolve(spoiler.noise, variable, occurs).matrix
        if occurs.sum() < 2:
            found.append(NoiseWarning("one_class", "Only one class occurs, so there is no other label to give."))
        elif reason := why_unlearnable(from_joint(matrix[np.ix_(occurs, occurs)])):
            found.append(NoiseWarning("unlearnable", reason))
    else:
        classes = two_valued(variable, spoiler.positive)
        positive = classes.values.index(spoiler.positive)
        before = np.where(value_index(variable, spoiler.positive) == data.Y, positive, 1.0 - positive)
        matrix = np.eye(2)
        matrix[positive] = np.where(np.arange(2) == positive, spoiler.label_frequency, 1 - spoiler.label_frequency)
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
    return Injection(noisy, _true_against_noisy(noisy, truth), noise, rows, changed, found)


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
    chances = np.eye(len(noisy.domain.class_var.values))[noisy.Y[rows].astype(np.intp)]
    results = Results(
        noisy, row_indices=rows, actual=truth[rows], predicted=noisy.Y[None, rows], probabilities=chances[None]
    )
    results.learner_names = ["Noisy label"]
    return results
