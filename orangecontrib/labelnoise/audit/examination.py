"""The slow part of an audit, which no answer changes: what the table's columns say about each label."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from Orange.base import Learner
from Orange.data import Domain, Table, Variable

from ..core.progress import Progress, silent
from ..core.setting import NoiseSetting
from ..learners.analysis import Analysis, setting_for
from ..learners.connected import ConnectedLearner, check_learner
from ..learners.method import Method
from ..learners.naive_bayes import NaiveBayesCCCNLearner
from ..tables.dataset import Dataset
from ..tables.noise_table import KnownNoise, NoiseLike
from ..tables.outputs import rebuilt, without_metas
from ..tables.training import Training
from .explanation import Explainer


@dataclass(frozen=True)
class Examination:
    data: Table  # what outputs are built on
    dataset: Dataset
    training: Training
    analysis: Analysis
    known: KnownNoise | None = None

    @cached_property
    def explainer(self) -> Explainer:
        return Explainer(self.dataset.table, self.training, self.analysis)


def examine_labels(data: Table, verified: str | None, groups: str | None = None) -> Examination:
    """Without the features, which is quick. Answers measure just as well, if less narrowly."""
    dataset = Dataset.for_a_model(data, verified, groups)
    table = dataset.table
    domain = Domain([], table.domain.class_vars, table.domain.metas)
    bare = rebuilt(table, domain, table.Y, table.metas, np.empty((len(table), 0)))
    return _examined(dataset.with_table(bare), Method(), None, None, silent)


def examine(
    data: Table,
    *,
    verified: str | None = None,
    confidence: str | None = None,
    probabilities: Sequence[Any] | None = None,
    text: str | None = None,
    learner: Learner | None = None,
    noise: NoiseLike = None,
    groups: str | None = None,
    positive: str | None = None,
    tag: str | None = None,
    aside: Sequence[Variable | None] = (),
    seed: int = 0,
    progress: Progress = silent,
) -> Examination:
    """The options are `Audit`'s, but for ``probabilities`` and ``aside``, which are those of `Dataset.of`."""
    method = Method(seed=seed)
    if learner is not None:
        check_learner(learner)
    if isinstance(learner, NaiveBayesCCCNLearner):
        noise = learner.noise if noise is None and positive is None else noise
        groups = groups or learner.groups or groups
        verified = learner.verified if verified is None else verified
        if learner.method == "auto" and not learner.preprocessors:
            method, learner = replace(method, smoothing=learner.smoothing), None
    if positive is not None and noise is not None:
        raise ValueError("For positive and unlabeled rows the noise is always estimated. Leave out noise=.")
    dataset = Dataset.of(
        data,
        verified=verified,
        groups=groups,
        text=text,
        confidence=confidence,
        probabilities=probabilities,
        positive=positive,
        tag=tag,
        aside=aside,
    )
    return _examined(dataset, method, learner, noise, progress)


def _examined(
    dataset: Dataset, method: Method, learner: Learner | None, noise: NoiseLike, progress: Progress
) -> Examination:
    training = method.prepare(dataset, progress, needs_features=False)
    is_pool = dataset.positive is not None
    setting, known = (NoiseSetting.positive_unlabeled(), None) if is_pool else setting_for(training, noise)
    connected = []
    if learner is not None:
        # The ranking is made without the answers, which one of our learners would otherwise find.
        unseen = [dataset.answers] if getattr(learner, "verified", None) is None else []
        connected.append(ConnectedLearner(learner, without_metas(dataset.two_valued, unseen), training))
    training, analysis = method.analyse(
        training,
        setting,
        progress,
        rank=True,
        connected=connected,
        probabilities=dataset.probabilities,
        confidence=dataset.confidences,
    )
    progress(1)
    return Examination(dataset.data, dataset, training, analysis, known)
