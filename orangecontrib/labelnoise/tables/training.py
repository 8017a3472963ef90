"""A table as the core's training rows, and the way back to its classes and rows."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from Orange.data import DiscreteVariable, Domain, Table, Variable

from ..core.additive import Additive
from ..core.data.codes import Codes
from ..core.data.rows import UNCHECKED, Rows
from ..core.diagnostics.scarcity import count_distinct_features
from ..core.progress import Progress, part
from .encoder import Encoder, columns_of, fit_encoder
from .notices import Notice, column_notices, label_notices
from .outputs import rearranged, value_counts
from .phrases import listed
from .validation import REREAD, row_weights

IMPOSSIBLE_SCORE = -1e4


@dataclass(frozen=True)
class Training:
    variable: DiscreteVariable
    classes: np.ndarray  # the value index of each of the core's classes
    encoder: Encoder
    codes: Codes  # of all rows
    kept: np.ndarray  # which rows train: those with a label and a weight
    rows: Rows
    positions: np.ndarray
    notices: tuple[Notice, ...]
    subject: str = "noise"  # what the warnings call that which is estimated

    def for_all_values(self, model: Additive) -> Additive:
        """The model with a row for each declared value; those that never occur are never predicted."""
        bias = np.full(len(self.variable.values), model.bias.max() + IMPOSSIBLE_SCORE)
        table = np.repeat(model.table.min(axis=0, keepdims=True), len(bias), axis=0)
        bias[self.classes], table[self.classes] = model.bias, model.table
        return Additive(bias, table)


def prepare(data: Table, n_bins: int, verified: str | None, progress: Progress) -> Training:
    variable = data.domain.class_var
    weights = row_weights(data)
    counts = value_counts(variable, data.Y[weights > 0])
    # Sorted by name, so that the order in which the values were declared cannot change the result.
    classes = np.array(sorted(np.flatnonzero(counts), key=lambda index: variable.values[index]), dtype=np.intp)
    if len(classes) < 2:
        found = f"only the label '{variable.values[classes[0]]}'" if len(classes) else "no labels"
        raise ValueError(
            f"The target '{variable.name}' has {found}, and two classes are needed. "
            "For positives among unlabeled rows, use Positive-Unlabeled Prior."
        )
    index = np.full(len(variable.values) + 1, -1, dtype=np.int16)
    index[classes] = np.arange(len(classes))
    labels = index[np.fmin(data.Y, len(variable.values)).astype(np.intp)]
    truth = np.full(len(data), UNCHECKED, dtype=np.int16)
    if verified is not None:
        checked = verified_labels(data, verified)
        truth = index[np.fmin(checked, len(variable.values)).astype(np.intp)]
        if len(strange := np.unique(checked[~np.isnan(checked) & (truth < 0)])):
            raise ValueError(
                f"'{verified}' holds {listed(variable.values[int(value)] for value in strange)}, which no row is "
                "labeled with, so that class cannot be learned. Relabel those rows, or remove them with Select Rows."
            )
    found_in_labels = label_notices(variable, data.Y, "left out of the fit")
    return encode_training(data, variable, classes, (labels, truth, weights), n_bins, found_in_labels, progress)


def encode_training(
    data: Table,
    variable: DiscreteVariable,
    classes: np.ndarray,
    per_row: tuple[np.ndarray, np.ndarray, np.ndarray],
    n_bins: int,
    found_in_labels: list[Notice],
    progress: Progress,
) -> Training:
    """``per_row`` holds the labels (negative where blank), the re-checked labels and the weights."""
    labels, truth, weights = per_row
    kept = (labels >= 0) & (weights > 0)
    found = column_notices(data)
    features = tuple(var for var in data.domain.attributes if not var.is_discrete or var.values)
    advice = f"Choose features in Select Columns. If they were misread: {REREAD}"
    for notice in found:
        if notice.code == "misread_numbers":
            advice = f"The numbers in {notice.words[0]} were read as categories or text. {REREAD}"
    if not features:
        raise ValueError(f"The data has no features to learn from. {advice}")
    x = columns_of(data, features)
    encoder, positions = fit_encoder(features, x, weights * kept, n_bins)
    codes = encoder.bins.encode(x, part(progress, 0.1, 1))
    rows = Rows(codes, labels, weights, len(classes), truth)
    if not kept.all():
        rows = rows.take(np.flatnonzero(kept))
    if not any(count_distinct_features(some, 1) for some in (rows.take(slice(100)), rows)):
        raise ValueError(f"Every feature is constant or missing, so there is nothing to learn from. {advice}")
    return Training(variable, classes, encoder, codes, kept, rows, positions, (*found_in_labels, *found))


def with_answers_as_meta(data: Table, verified: str | None) -> Table:
    """The table with the column of re-checked labels as a meta, where no learner or preprocessor touches it."""
    if verified is None:
        return data
    domain = data.domain
    if not isinstance(verified, str) or verified not in domain:
        raise ValueError(f"There is no column {verified!r} of re-checked labels. Give the name of one, or none.")
    column = domain[verified]
    if column in domain.class_vars:
        raise ValueError(f"'{verified}' is the target itself. Keep the re-checked labels in a column of their own.")
    if column in domain.metas:
        return data
    features = tuple(var for var in domain.attributes if var is not column)
    return rearranged(data, Domain(features, domain.class_vars, (*domain.metas, column)), columns_of(data, features))


def verified_labels(data: Table, name: str) -> np.ndarray:
    """The re-checked labels as indices of class values, NaN where there is none."""
    column, target = data.domain[name], data.domain.class_var
    cells = data.get_column(column)
    if column.is_string:
        cells = np.array(["" if cell is None else str(cell) for cell in cells])
    distinct, index = np.unique(cells, return_inverse=True)
    texts = [_cell_text(column, cell) for cell in distinct]
    lookup = {**dict.fromkeys(("", "?", "nan"), np.nan), **{value: i for i, value in enumerate(target.values)}}
    if strange := [text for text in texts if text not in lookup]:
        raise ValueError(
            f"The re-checked labels in '{name}' include {listed(strange)}, but '{target.name}' has "
            f"{listed(target.values)}. Make them agree with Edit Domain, or choose another column."
        )
    return np.array([lookup[text] for text in texts], dtype=float)[index]


def _cell_text(column: Variable, cell: Any) -> str:
    if column.is_string:
        return str(cell).strip()
    return "" if np.isnan(cell) else column.values[int(cell)] if column.is_discrete else f"{cell:g}"
