"""A table with the roles of its columns, made ready for the core."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from Orange.data import Table, Variable

from ..core.data.groups import Groups
from ..core.data.rows import UNCHECKED, Rows
from ..core.diagnostics.scarcity import count_distinct_features
from ..core.progress import Progress
from ..core.warning import NoiseWarning
from .answers.answer_column import (
    answer_column,
    answer_warnings,
    marked_answers,
    read_answers,
)
from .answers.pick_column import pick_column, read_record
from .cells import group_codes, named_column, set_aside
from .encoder import encode_features, usable_features
from .outputs import value_counts
from .phrases import listed
from .table_warnings import column_warnings, holds_images, label_warnings, related_row_warnings, weight_warnings
from .training import Labels, Training
from .validation import REREAD, row_weights


@dataclass(frozen=True)
class Roles:
    """The columns with a job of their own. They are never features."""

    answers: Variable | None = None
    groups: Variable | None = None
    warnings: tuple[NoiseWarning, ...] = ()


def assign_roles(
    data: Table, verified: str | None, groups: str | None, others: Sequence[Variable] = ()
) -> tuple[Table, Roles]:
    """The table with those columns, and the ``others``, as metas."""
    answers = answer_column(data.domain, verified)
    grouping = None if groups is None or groups == "" else named_column(data.domain, groups, "groups")
    if grouping is not None and grouping in data.domain.class_vars:
        raise ValueError(f"'{groups}' is the target itself. For the groups, name a column such as a patient or a site.")
    roles = Roles(answers, grouping, tuple(answer_warnings(data.domain, answers)))
    return set_aside(data, [answers, marked_answers(data.domain), pick_column(data.domain), grouping, *others]), roles


def class_labels(data: Table, roles: Roles) -> Labels:
    variable = data.domain.class_var
    counts = value_counts(variable, data.Y[row_weights(data) > 0] if data.has_weights() else data.Y)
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
    by_row = index[np.fmin(data.Y, len(variable.values)).astype(np.intp)]
    record, broken = read_record(data, roles.answers)
    warnings = (*label_warnings(variable, data.Y, "left out of the fit"), *broken)
    return Labels(variable, classes, by_row, read_answers(data, roles.answers, variable), record, warnings)


def prepare(
    data: Table, labels: Labels, roles: Roles, n_bins: int, progress: Progress, *, needs_features: bool = True
) -> Training:
    weights, misread = row_weights(data), column_warnings(data)
    trains = (labels.by_row >= 0) & (weights > 0)
    kept = np.flatnonzero(trains)
    features = usable_features(data.domain)
    if not features and needs_features:
        raise ValueError(f"The data has no features to learn from. {_advice(data, misread)}")
    encoder, positions, codes = encode_features(data, features, weights * trains, n_bins, progress)
    rows = Rows(codes, labels.by_row, weights, len(labels.classes), np.full(len(data), UNCHECKED, dtype=np.int16))
    rows = rows if trains.all() else rows.take(kept)
    varies = any(count_distinct_features(some, 1) for some in (rows.take(slice(100)), rows))
    if not varies and needs_features:
        raise ValueError(
            f"Every feature is constant or missing, so there is nothing to learn from. {_advice(data, misread)}"
        )

    warnings = [*labels.warnings, *roles.warnings, *misread, *weight_warnings(rows.weights, rows.labels)]
    groups: Groups | None
    if roles.groups is not None:
        groups = Groups.from_codes(group_codes(data, roles.groups)[kept], rows.labels)
        if groups.of_row.max() < 1:
            raise ValueError(
                f"All rows have the same '{roles.groups.name}', so none can be held out. Choose other groups, or none."
            )
    else:
        # Without features all rows look alike, and are yet no copies.
        groups = None if varies else Groups(np.arange(len(rows)), False)
        warnings += related_row_warnings(data, kept, rows.labels, rows.n_classes)
    return Training(labels, encoder, codes, kept, rows, positions, groups, tuple(warnings), varies, weights)


def _advice(data: Table, misread: list[NoiseWarning]) -> str:
    for warning in misread:
        if warning.code == "misread_numbers":
            return warning.message
    texts = [var for var in data.domain.metas if var.is_string]
    if images := listed(var.name for var in texts if holds_images(data, var)):
        return f"For the images in {images}, install the add-on Image Analytics and put Image Embedding first."
    words = (
        f"For the text in {listed(var.name for var in texts)}, install the add-on Text and "
        "put Corpus and Bag of Words first. "
    )
    return f"{words * bool(texts)}Choose features in Select Columns. If they were misread: {REREAD}"
