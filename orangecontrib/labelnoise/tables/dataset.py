"""A table with the roles of its columns and its repairs, made ready for the core."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from Orange.data import Domain, Table, Variable

from ..core.checks.provenance import balancing_factors
from ..core.checks.scarcity import count_distinct_features
from ..core.features.copies import Copies
from ..core.features.groups import Groups
from ..core.features.rows import BLANK, UNCHECKED, Rows
from ..core.warning import NoiseWarning
from ..progress import Progress
from .answers.answer_column import answer_column, marked_answers, stray_answer_warnings
from .answers.pick_column import pick_column
from .answers.roles import (
    columns_from_checking,
    columns_from_labels,
    guess_confidence,
    guess_image,
    guess_text,
    read_confidence,
    role_column,
    with_words,
)
from .cells import group_codes, set_aside
from .encoder import encode_features, usable_features
from .labellers import guess_labellers, labeller_columns, read_labels
from .labels import class_labels, pool_labels
from .outputs import REPAIRS, rebuilt, with_weights, without_repairs
from .phrases import count_of, listed
from .predictions.probabilities import (
    guess_probabilities,
    in_order_of_labels,
    merged_by_class,
    probability_columns,
    probability_families,
    read_probabilities,
)
from .related_rows import group_features, guess_groups
from .sentences import worded
from .splits import guess_split
from .table_warnings import check_header, column_warnings, id_features
from .tags import with_tag_as_target
from .training import Labels, Training
from .true_labels import is_partly_mended
from .two_class import design_column, with_two_valued_class
from .validation import REREAD, check_rows, labeled_table, row_weights

GUESSED = {
    "probabilities": "The columns '{}' are a model's probabilities.",
    "text": "The words in '{}' are features.",
    "confidence": "'{}' is the labeller's confidence.",
    "image": "",  # whether its pixels are features shows later
    "split": "'{}' is the split.",
}


@dataclass(frozen=True)
class Contents:
    """What `with_contents` has read from the rows."""

    copies: Copies  # among the table's rows, followed by those of ``test``
    stages: np.ndarray  # of the same rows, as `read_stages` gives them
    test: Table | None
    unreadable: np.ndarray  # the rows with such a picture
    folder: str  # where relative paths start


@dataclass(frozen=True)
class Dataset:
    """Scripts, learners and widgets all read their table through `of`.

    The repairs that need held-out scores come later, in ``learners/study.py``.
    """

    data: Table  # what outputs are built on: one spelling for each class, and no answers among the features
    table: Table  # the same rows as they are studied: columns with a role are metas, and a text's words are features
    answers: Variable | None = None
    text: Variable | None = None
    confidence: Variable | None = None
    positive: str | None = None  # of a table of positive and unlabeled rows
    _groups: str | None = None
    _probabilities: Sequence[Any] = ()
    _repairs: tuple[str, ...] = ()
    labellers: tuple[Variable, ...] = ()  # besides the target
    image: Variable | None = None
    split: Variable | None = None
    contents: Contents | None = None

    @classmethod
    def of(
        cls,
        data: Table,
        *,
        verified: str | None = None,
        groups: str | None = None,
        text: str | None = None,
        confidence: str | None = None,
        image: str | None = None,
        split: str | None = None,
        probabilities: Sequence[Any] | None = None,
        labellers: Sequence[str] | str | None = (),
        positive: str | None = None,
        tag: str | None = None,
        aside: Sequence[Variable | None] = (),
    ) -> Dataset:
        """For each role a column's name, None to guess it, or "" for none.

        ``probabilities`` has an array or a list of names for each model. The columns ``aside`` get no role,
        and are no features.
        """
        check_rows(data)
        given = data if tag is None else with_tag_as_target(data, tag)
        positive = None if positive is None else str(positive)
        data = labeled_table(given, positive)
        check_header(data)
        domain, repairs = data.domain, list(data.attributes.get(REPAIRS, ()))

        answers = answer_column(domain, verified)
        of_answers = [var for var in (answers, marked_answers(domain)) if var is not None]
        if features := [var.name for var in dict.fromkeys(of_answers) if domain.index(var) >= 0]:
            repairs.append(f"The answers in {listed(features)} are a meta, not a feature.")
        data = set_aside(without_repairs(data), [*of_answers, pick_column(domain)])

        grouping = role_column(domain, groups, "groups")
        taken = [*of_answers, pick_column(domain), grouping, *aside]
        models = [model for model in probabilities or () if not isinstance(model, str) or model]
        taken += [var for model in models for var in probability_columns(domain, model)]
        named = {"probabilities": probabilities, "text": text, "confidence": confidence, "image": image, "split": split}
        guesses = guess_roles(data, [role for role, name in named.items() if name is None], taken)
        repairs += [GUESSED[role].format(name) for role, name in guesses.items() if name and GUESSED[role]]
        if pattern := guesses.get("probabilities"):
            models = [probability_families(data)[pattern]]
            taken += probability_columns(domain, models[0])
        models = [merged_by_class(model, given.domain.class_var, domain.class_var) for model in models]
        words, sureness, pictures, parts = (
            role_column(domain, guesses.get(role, name), role)
            for role, name in (("text", text), ("confidence", confidence), ("image", image), ("split", split))
        )
        taken += [pictures, parts]
        if labellers is None and positive is None and (labellers := guess_labellers(data, [*taken, words, sureness])):
            repairs.append(f"Taken for other labellers of the same rows: {listed(labellers, 3)}.")
        others = labeller_columns(data, labellers or ())
        table = set_aside(data, [*taken, *others, sureness, words, design_column(domain)])

        ids = id_features(table, row_weights(table).sum())
        derived = columns_from_labels(table.domain.attributes, domain)
        checking = columns_from_checking(table, answers)
        reasons = (ids, "as an ID"), (derived, "as made from the labels"), (checking, "as filled in by the checking")
        for columns, reason in reasons:
            if columns:
                table = set_aside(table, columns)
                repairs.append(f"Left out of the features, {reason}: {listed(var.name for var in columns)}.")
        table = table if words is None else with_words(table, words)
        groups = groups if grouping is None else grouping.name
        roles = answers, words, sureness, positive, groups, models
        return cls(data, table, *roles, tuple(repairs), tuple(others), pictures, parts)

    @classmethod
    def for_a_model(cls, data: Table, verified: str | None, groups: str | None, positive: str | None = None) -> Dataset:
        """A model must run on new rows, which come without a labeller's confidence, and whose words it cannot count."""
        unused: dict[str, Any] = {"text": "", "confidence": "", "split": "", "probabilities": ()}
        return cls.of(data, verified=verified, groups=groups, positive=positive, **unused)

    def without_features(self) -> Dataset:
        """Which is quick to study. Answers measure just as well, if less narrowly."""
        table = self.table
        domain = Domain([], table.domain.class_vars, table.domain.metas)
        return self.with_table(rebuilt(table, domain, table.Y, table.metas, np.empty((len(table), 0))))

    def with_table(self, table: Table) -> Dataset:
        """After preprocessing, which may also change the rows and their labels."""
        return replace(self, table=table)

    def with_repairs(self, *repairs: str) -> Dataset:
        return replace(self, _repairs=(*self._repairs, *repairs))

    @cached_property
    def copies(self) -> Copies | None:
        """By training row."""
        return None if self.contents is None else self.contents.copies.take(self.kept)

    @property
    def has_named_groups(self) -> bool:
        return bool(self._groups)

    @cached_property
    def groups(self) -> Variable | None:
        """Only a meta is guessed, since a feature that goes with the label may well decide the class."""
        if self._groups is not None:
            return role_column(self.table.domain, self._groups, "groups")
        domain = self.table.domain
        roles = (self.answers, self.text, self.confidence, self.image, self.split, *self.labellers)
        roles += (*columns_from_labels(domain.metas, domain),)
        taken = {var.name for var in roles if var is not None}
        return guess_groups(self.table, self.kept, self.labels.by_row[self.kept], taken)

    @cached_property
    def labels(self) -> Labels:
        if self.positive is None:
            return class_labels(self.table, self.answers)
        return pool_labels(self.table, self.positive, self.answers)

    @cached_property
    def kept(self) -> np.ndarray:
        """The rows that train: those with a label and a weight."""
        return np.flatnonzero((self.labels.by_row >= 0) & (row_weights(self.table) > 0))

    @cached_property
    def class_weights(self) -> np.ndarray | None:
        """By the core's class, if the rows' weights were made to balance the labels."""
        if not self.table.has_weights():
            return None
        return balancing_factors(row_weights(self.table)[self.kept], self.labels.by_row[self.kept])

    @cached_property
    def unbalanced(self) -> Table:
        """``table`` without that balancing, by which a wrong label would also change its row's weight."""
        if self.class_weights is None:
            return self.table
        weights = row_weights(self.table)
        weights = weights / np.r_[self.class_weights, 1][self.labels.by_row]
        return with_weights(self.table, (weights / weights[self.kept].mean()).round(9))

    @cached_property
    def two_valued(self) -> Table:
        """``unbalanced``, with the classes of ``labels``."""
        return self.unbalanced if self.positive is None else with_two_valued_class(self.unbalanced, self.positive)

    @cached_property
    def confidences(self) -> np.ndarray | None:
        """By training row."""
        return None if self.confidence is None else read_confidence(self.table, self.confidence)[self.kept]

    @cached_property
    def other_labels(self) -> dict[str, np.ndarray]:
        """By labeller and row: an index of the values of ``labels.variable``, BLANK or OTHER."""
        found = {var.name: read_labels(self.data, var, self.data.domain.class_var) for var in self.labellers}
        if self.positive is None:
            return found
        hit, own = (one.values.index(self.positive) for one in (self.labels.variable, self.data.domain.class_var))
        return {name: np.select([one == own, one != BLANK], [hit, 1 - hit], BLANK) for name, one in found.items()}

    @cached_property
    def votes(self) -> np.ndarray | None:
        """The same as (labellers, training rows), in the core's classes; negative for none of those."""
        index = np.full(len(self.labels.variable.values) + 2, BLANK, dtype=np.int16)
        index[self.labels.classes] = np.arange(len(self.labels.classes))
        return np.array([index[one[self.kept]] for one in self.other_labels.values()]) if self.labellers else None

    @property
    def probabilities(self) -> list[np.ndarray]:
        """Of each model, as (the core's classes, training rows)."""
        return [found for found, _ in self._ordered_probabilities]

    @cached_property
    def _ordered_probabilities(self) -> list[tuple[np.ndarray, str]]:
        labels, found = self.labels, []
        names = [labels.variable.values[index] for index in labels.classes]
        for model in self._probabilities:
            by_class = read_probabilities(self.two_valued, model)[self.kept][:, labels.classes].T
            is_named = bool(probability_columns(self.table.domain, model))
            found.append(in_order_of_labels(by_class, labels.by_row[self.kept], names, is_named=is_named))
        return found

    def training(
        self, n_bins: int, progress: Progress, *, needs_features: bool = True, can_hold_out: bool = True
    ) -> Training:
        """A method that cannot hold rows out has no use for guessed groups."""
        labels, kept, data = self.labels, self.kept, self.unbalanced
        weights, features = row_weights(data), usable_features(data.domain)
        if not features and needs_features:
            raise ValueError(f"The data has no features to learn from. {self._advice()}")
        encoder, positions, codes = encode_features(data, features, weights * (labels.by_row >= 0), n_bins, progress)
        rows = Rows(codes, labels.by_row, weights, len(labels.classes), np.full(len(data), UNCHECKED, dtype=np.int16))
        rows = rows if len(kept) == len(data) else rows.take(kept)
        varies = any(count_distinct_features(some, 1) for some in (rows.take(slice(100)), rows))
        if not varies and needs_features:
            raise ValueError(
                f"Every feature is constant or missing, so there is nothing to learn from. {self._advice()}"
            )

        repairs = [*self._repairs, *(repair for _, repair in self._ordered_probabilities if repair)]
        if needs_features and (n_blank := int(np.sum(labels.by_row < 0))):  # an audit draws and counts them instead
            repairs.append(f"{count_of(n_blank, 'row')} without a label: left out of the fit.")
        if self.class_weights is not None:
            repairs.append("The weights balance the labels, so the figures count the rows without that balancing.")
        groups, like_groups = self._held_out_together(rows, can_hold_out)
        related = min((self._groups_by(var) for var in like_groups), key=lambda one: one.of_row.max(), default=None)
        of_groups = [worded("related_rows", listed((var.name for var in like_groups), 3))] if like_groups else []
        if groups is not None and not self.has_named_groups and self.groups is not None:
            repairs.append(f"Rows with the same '{self.groups.name}' are held out together.")
        if groups is None and not varies:  # without features all rows look alike, and are yet no copies
            groups = Groups(np.arange(len(rows)), False)
        of_answers = stray_answer_warnings(self.data.domain, self.answers)
        mended = [worded("mended_labels")] if is_partly_mended(self.data) else []
        warnings = (*mended, *labels.warnings, *of_groups, *of_answers, *self._misread)
        return Training(
            labels, encoder, codes, kept, rows, positions, groups, warnings, varies, weights, tuple(repairs), related
        )

    def _held_out_together(self, rows: Rows, can_hold_out: bool) -> tuple[Groups | None, list[Variable]]:
        """The groups; or else the columns that look like them."""
        if self.groups is None or not (can_hold_out or self.has_named_groups):
            return None, group_features(self.table, self.kept, rows.labels) if self.groups is None else [self.groups]
        groups = self._groups_by(self.groups)
        if groups.of_row.max() < 1:
            raise ValueError(
                f"All rows have the same '{self.groups.name}', so none can be held out. Choose other groups, or none."
            )
        # That one answer holds for a whole group is for the user to say.
        return replace(groups, share_labels=groups.share_labels and self.has_named_groups), []

    def _groups_by(self, column: Variable) -> Groups:
        return Groups.from_codes(group_codes(self.table, column)[self.kept], self.labels.by_row[self.kept])

    @cached_property
    def _misread(self) -> list[NoiseWarning]:
        return column_warnings(self.data, [self.confidence, self.groups, self.answers])

    def _advice(self) -> str:
        if self._misread:
            return self._misread[0].message
        if self.image is not None:
            return (
                f"For the images in '{self.image.name}', install the add-on Image Analytics and put Image Embedding "
                "first. It uploads them to a server unless you choose its embedder SqueezeNet (local)."
            )
        texts = listed(var.name for var in self.table.domain.metas if var.is_string)
        words = f"For the text in {texts}, install the add-on Text and put Corpus and Bag of Words first. "
        return f"{words * bool(texts)}Choose features in Select Columns. If they were misread: {REREAD}"


def guess_roles(data: Table, roles: Collection[str], taken: Sequence[Variable | None] = ()) -> dict[str, str]:
    """For each of these roles of GUESSED, the name of its column or family of columns; "" if there is none."""
    guesses = {}
    if "probabilities" in roles:
        families = probability_families(data)
        guesses["probabilities"] = pattern = guess_probabilities(data, families)
        taken = [*taken, *probability_columns(data.domain, families.get(pattern))]
    for role, guess in (
        ("text", guess_text),
        ("confidence", guess_confidence),
        ("image", guess_image),
        ("split", guess_split),
    ):
        if role in roles:
            guesses[role] = guess(data, taken)
    return guesses
