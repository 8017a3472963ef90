"""A table as the core's training rows, and the way back to its classes and rows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from Orange.data import DiscreteVariable, Table, Variable

from ..core.audit.record import BY_HAND, NOT_PICKED, Record
from ..core.audit.state import Answers
from ..core.data.additive import Additive
from ..core.data.codes import Codes
from ..core.data.groups import Groups
from ..core.data.rows import UNCHECKED, Rows
from ..core.diagnostics.scarcity import count_distinct_features
from ..core.progress import Progress
from ..core.shares.groups import GroupedRows
from ..core.warning import NoiseWarning
from .answers.answer_column import (
    NO_CLASS,
    NOT_SURE,
    answer_column,
    answer_warnings,
    is_decided,
    marked_answers,
    read_answers,
)
from .answers.pick_column import pick_column, read_record
from .cells import group_codes, named_column, set_aside
from .encoder import Encoder, encode_features, usable_features
from .outputs import value_counts
from .phrases import listed
from .sentences import with_names
from .table_warnings import column_warnings, holds_images, label_warnings, related_row_warnings, weight_warnings
from .validation import REREAD, row_weights

IMPOSSIBLE_SCORE = -1e4


@dataclass(frozen=True)
class Roles:
    """The columns with a job of their own. They are never features."""

    answers: Variable | None = None
    groups: Variable | None = None
    warnings: tuple[NoiseWarning, ...] = ()


@dataclass(frozen=True)
class Labels:
    """A table's labels, for the core."""

    variable: DiscreteVariable
    classes: np.ndarray  # the value index of each of the core's classes
    by_row: np.ndarray  # the core's class; negative where blank
    answers: np.ndarray  # by row: a value index, UNCHECKED, NOT_SURE or NO_CLASS
    record: Record
    warnings: tuple[NoiseWarning, ...]
    is_pool: bool = False  # positive and unlabeled rows


@dataclass(frozen=True)
class Training:
    labels: Labels
    encoder: Encoder
    codes: Codes  # of all rows
    kept: np.ndarray  # the indices of the rows that train: those with a label and a weight
    blind: Rows  # without the answers
    positions: np.ndarray
    groups: Groups | None
    warnings: tuple[NoiseWarning, ...]
    has_features: bool  # that vary

    @property
    def variable(self) -> DiscreteVariable:
        return self.labels.variable

    @property
    def classes(self) -> np.ndarray:
        return self.labels.classes

    def with_answers(self, answers: np.ndarray, record: Record) -> Training:
        return replace(self, labels=replace(self.labels, answers=answers, record=record))

    @cached_property
    def unit(self) -> np.ndarray | None:
        """By training row, where groups are checked as wholes."""
        return self.groups.units(self.blind.labels) if self.groups is not None and self.groups.share_labels else None

    @cached_property
    def answers(self) -> np.ndarray:
        """By row of the table. An answer for a row of a unit stands for its rows that have none."""
        answers = self.labels.answers.copy()
        if self.unit is not None:
            own, shared = answers[self.kept], np.full(self.unit.max() + 1, UNCHECKED, dtype=answers.dtype)
            for given in (own == NOT_SURE, is_decided(own)):
                shared[self.unit[given]] = own[given]
            answers[self.kept] = np.where(is_decided(own), own, shared[self.unit])
        return answers

    def settled(self, record: Record) -> Record:
        """The record as of these answers. Rows that share a picked row's answer were in effect picked by hand."""
        if self.unit is not None:
            own = (record.picked_by != NOT_PICKED) & (self.labels.answers != UNCHECKED)
            record = record.with_picks(self.kept[np.isin(self.unit, self.unit[own[self.kept]])], BY_HAND)
        return record.settled(self.answers != UNCHECKED)

    @cached_property
    def all_classes(self) -> np.ndarray:
        """``classes``, and then those that only answers name."""
        answers = self.answers[self.kept]
        return np.r_[self.classes, np.setdiff1d(answers[answers >= 0], self.classes)].astype(np.intp)

    @cached_property
    def answered(self) -> Answers:
        given, n_real = self.answers[self.kept], len(self.all_classes)
        index = np.full(len(self.variable.values) - NO_CLASS, UNCHECKED, dtype=np.int16)
        index[self.all_classes], index[NO_CLASS] = np.arange(n_real), n_real
        has_no_class = bool((given == NO_CLASS).any())
        in_doubt = self.blind.labels == 0 if self.labels.is_pool else np.ones(len(given), dtype=bool)
        record = self.settled(self.labels.record).take(self.kept).among(in_doubt)
        return Answers(
            index[given], given != UNCHECKED, record, n_real + has_no_class, has_no_class, self.unit, in_doubt
        )

    @cached_property
    def has_answers(self) -> bool:
        return bool(is_decided(self.labels.answers[self.kept]).any())

    @cached_property
    def rows(self) -> Rows:
        """With the answers that name a class which can be learned."""
        if not self.has_answers:
            return self.blind
        answers = self.answered.classes
        return replace(self.blind, verified=np.where(answers < len(self.classes), answers, UNCHECKED))

    def grouped(self, group: np.ndarray, n_groups: int, n_classes: int) -> GroupedRows:
        """The training rows, split for counting."""
        are_related = self.groups is not None and self.groups.of_row.max() + 1 < len(self.kept)
        clusters = self.groups if are_related else None
        return GroupedRows(self.blind.labels, n_classes, self.blind.weights, group, n_groups, clusters)

    def with_own_warnings(self, from_core: Sequence[NoiseWarning]) -> tuple[NoiseWarning, ...]:
        """The warnings about the table, and then these, in the names of its features and classes."""
        if not self.has_features and any(warning.code == "misordered_probabilities" for warning in self.warnings):
            from_core = [warning for warning in from_core if warning.code != "no_signal"]
        features = [var.name for var in self.encoder.features] if any(one._features for one in from_core) else []
        classes = [self.variable.values[index] for index in self.classes]
        subject = "hidden positives" if self.labels.is_pool else "noise"
        named = [with_names(warning, features=features, classes=classes, subject=subject) for warning in from_core]
        return (*self.warnings, *named)

    def for_all_values(self, model: Additive) -> Additive:
        """The model with a row for each declared value; those that never occur are never predicted."""
        bias = np.full(len(self.variable.values), model.bias.max() + IMPOSSIBLE_SCORE)
        table = np.repeat(model.table.min(axis=0, keepdims=True), len(bias), axis=0)
        bias[self.classes], table[self.classes] = model.bias, model.table
        return Additive(bias, table)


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
    return Training(labels, encoder, codes, kept, rows, positions, groups, tuple(warnings), varies)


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
