"""A table as the core's training rows, and the way back to its classes and rows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from Orange.data import DiscreteVariable

from ..core.features.additive import Additive
from ..core.features.codes import Codes
from ..core.features.groups import Groups
from ..core.features.rows import BLANK, UNCHECKED, Rows
from ..core.survey.groups import GroupedRows
from ..core.truth.answers import Answers
from ..core.truth.record import BY_HAND, NOT_PICKED, Record
from ..core.warning import NoiseWarning
from .answers.answer_column import NO_CLASS, NOT_SURE, is_decided
from .encoder import Encoder
from .sentences import with_names

IMPOSSIBLE_SCORE = -1e4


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
    weights: np.ndarray  # of all rows
    repairs: tuple[str, ...] = ()  # what was put right in the table, each as a short sentence
    related: Groups | None = None  # rows that are not held out together, and yet are not counted as independent

    @property
    def variable(self) -> DiscreteVariable:
        return self.labels.variable

    @property
    def classes(self) -> np.ndarray:
        return self.labels.classes

    def with_answers(self, answers: np.ndarray, record: Record) -> Training:
        if self.labels.is_pool:
            answers = np.where(self.labels.by_row == 1, UNCHECKED, answers)
        return replace(self, labels=replace(self.labels, answers=answers, record=record))

    @cached_property
    def audited(self) -> np.ndarray:
        """The training rows, and then those without a label, which are drawn and counted too."""
        return np.r_[self.kept, np.flatnonzero((self.labels.by_row < 0) & (self.weights > 0))]

    @cached_property
    def audited_weights(self) -> np.ndarray:
        return np.r_[self.blind.weights, self.weights[self.audited[len(self.kept) :]]]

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
        answers = self.answers[self.audited]
        return np.r_[self.classes, np.setdiff1d(answers[answers >= 0], self.classes)].astype(np.intp)

    @cached_property
    def answered(self) -> Answers:
        """By audited row."""
        given, n_real = self.answers[self.audited], len(self.all_classes)
        index = np.full(len(self.variable.values) - NO_CLASS, UNCHECKED, dtype=np.int16)
        index[self.all_classes], index[NO_CLASS] = np.arange(n_real), n_real
        has_no_class = bool((given == NO_CLASS).any())
        in_doubt = self.labels.by_row[self.audited] != 1 if self.labels.is_pool else np.ones(len(given), dtype=bool)
        record = self.settled(self.labels.record).take(self.audited).among(in_doubt)
        unit = None if self.unit is None else self._with_blanks_apart(self.unit)
        cluster = self._with_blanks_apart(self._cluster) if unit is None else unit
        n_classes = n_real + has_no_class
        return Answers(index[given], given != UNCHECKED, record, n_classes, has_no_class, unit, in_doubt, cluster)

    @property
    def _has_related_rows(self) -> bool:
        return self.groups is not None and self.groups.of_row.max() + 1 < len(self.kept)

    @property
    def _cluster(self) -> np.ndarray:
        """By training row. Guessed groups take no answer as wholes, and may yet share their labels."""
        if self.groups is None or not self._has_related_rows:
            return np.arange(len(self.kept))
        return Groups.from_codes(self.groups.of_row, self.blind.labels).units(self.blind.labels)

    @cached_property
    def has_answers(self) -> bool:
        return bool(is_decided(self.labels.answers[self.audited]).any())

    @cached_property
    def rows(self) -> Rows:
        """With the answers that name a class which can be learned."""
        if not self.has_answers:
            return self.blind
        answers = self.answered.classes[: len(self.kept)]
        return replace(self.blind, verified=np.where(answers < len(self.classes), answers, UNCHECKED))

    @cached_property
    def clusters(self) -> Groups | None:
        """By audited row: the related rows, which are one unit of a sample from a population."""
        clusters = self.groups if self._has_related_rows else self.related
        return clusters and replace(clusters, of_row=self._with_blanks_apart(clusters.of_row))

    def grouped(self, group: np.ndarray, n_groups: int, n_classes: int) -> GroupedRows:
        """The audited rows, split for counting."""
        labels = self.labels.by_row[self.audited].clip(BLANK)
        return GroupedRows(labels, n_classes, self.audited_weights, group, n_groups, self.clusters)

    def _with_blanks_apart(self, codes: np.ndarray) -> np.ndarray:
        return np.r_[codes, codes.max() + 1 + np.arange(len(self.audited) - len(self.kept))]

    def with_own_warnings(self, from_core: Sequence[NoiseWarning]) -> tuple[NoiseWarning, ...]:
        """The warnings about the table, and then these, in the names of its features and classes."""
        features = [var.name for var in self.encoder.features] if any(one.features for one in from_core) else []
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
