"""The slow part of an audit, which no answer changes: what the table's columns say about each label."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from Orange.base import Learner
from Orange.data import Domain, Table

from ..core.diagnostics.provenance import look_fitted, misplaced_columns
from ..core.progress import Progress, silent
from ..core.setting import NoiseSetting
from ..core.stack.given import GivenProbabilities
from ..core.stack.protocol import FoldLearner
from ..core.warning import NoiseWarning
from ..learners.analysis import Analysis, setting_for
from ..learners.connected import ConnectedLearner, check_learner
from ..learners.method import Method
from ..learners.naive_bayes import NaiveBayesCCCNLearner
from ..tables.answers.roles import read_confidence, role_column, unused_columns, with_words
from ..tables.dataset import assign_roles, class_labels
from ..tables.noise_table import KnownNoise, NoiseLike
from ..tables.outputs import rebuilt, value_counts, without_metas
from ..tables.phrases import some_of
from ..tables.predictions.probabilities import probability_columns, read_probabilities
from ..tables.sentences import worded
from ..tables.training import Training
from ..tables.two_class import pool_labels, with_two_valued_class
from ..tables.validation import labeled_table
from ..tables.votes.tags import with_tag_as_target
from .explanation import Explainer


@dataclass(frozen=True)
class Examination:
    data: Table  # as it was given
    studied: Table  # the same rows with the features that were used, words included
    training: Training
    analysis: Analysis
    known: KnownNoise | None = None

    @cached_property
    def explainer(self) -> Explainer:
        return Explainer(self.studied, self.training, self.analysis)


def examine_labels(data: Table, verified: str | None, groups: str | None = None) -> Examination:
    """Without the features, which is quick. Answers measure just as well, if less narrowly."""
    data = labeled_table(data)
    table = assign_roles(data, verified, groups)[0]
    domain = Domain([], table.domain.class_vars, table.domain.metas)
    bare = rebuilt(table, domain, table.Y, table.metas, np.empty((len(table), 0)))
    return replace(examine(bare, verified=verified, groups=groups), data=data)


def examine(
    data: Table,
    *,
    verified: str | None = None,
    confidence: str | None = None,
    probabilities: Sequence[Any] = (),
    text: str | None = None,
    learner: Learner | None = None,
    noise: NoiseLike = None,
    groups: str | None = None,
    positive: str | None = None,
    tag: str | None = None,
    seed: int = 0,
    progress: Progress = silent,
) -> Examination:
    """The options are `Audit`'s, but for ``probabilities``, which holds those of any number of models."""
    data, method = labeled_table(data if tag is None else with_tag_as_target(data, tag)), Method(seed=seed)
    if learner is not None:
        check_learner(learner)
    if isinstance(learner, NaiveBayesCCCNLearner):
        noise, groups = learner.noise if noise is None and positive is None else noise, groups or learner.groups
        verified = learner.verified if verified is None else verified
        if learner.method == "auto" and not learner.preprocessors:
            method, learner = replace(method, smoothing=learner.smoothing), None
    if positive is not None and noise is not None:
        raise ValueError("For positive and unlabeled rows the noise is always estimated. Leave out noise=.")

    sureness, words = role_column(data.domain, confidence, "confidence"), role_column(data.domain, text, "text")
    aside = [column for given in probabilities for column in probability_columns(data.domain, given)]
    table, roles = assign_roles(data, verified, groups, [*aside, sureness, words])
    table = table if words is None else with_words(table, words)
    labels = class_labels(table, roles) if positive is None else pool_labels(table, str(positive), roles, [])
    training = method.prepare(table, labels, roles, progress, needs_features=False)
    setting, known = setting_for(training, noise) if positive is None else (NoiseSetting.positive_unlabeled(), None)

    two_valued = table if positive is None else with_two_valued_class(table, str(positive))
    external: list[FoldLearner] = []
    if learner is not None:
        # The ranking is made without the answers, which one of our learners would otherwise find.
        unseen = [roles.answers] if getattr(learner, "verified", None) is None else []
        external.append(ConnectedLearner(learner, without_metas(two_valued, unseen), training))
    for given in probabilities:
        found = read_probabilities(two_valued, given, value_counts(training.variable, two_valued.Y))
        found = found[training.kept][:, training.classes].T
        external.append(GivenProbabilities(found))
        training = replace(training, warnings=tuple(dict.fromkeys([*training.warnings, *_amiss(found, training)])))
    if not training.has_features and not external:
        training = replace(training, warnings=(*training.warnings, *unused_columns(table)))
    by_labeller = None if sureness is None else read_confidence(table, sureness)[training.kept]
    analysis = method.analyse(training, setting, progress, rank=True, external=external, confidence=by_labeller)
    progress(1)
    return Examination(data, table, training, analysis, known)


def _amiss(probabilities: np.ndarray, training: Training) -> list[NoiseWarning]:
    if look_fitted(probabilities, training.blind.labels):
        return [worded("fitted_probabilities")]
    names = [training.variable.values[index] for index in training.classes]
    misplaced = misplaced_columns(probabilities, training.blind.labels).items()
    pairs = [f"the one for '{names[column]}' fits '{names[label]}'" for column, label in misplaced]
    return [worded("misordered_probabilities", some_of(pairs, 3))] if pairs else []
