"""From a table and an audit's options to its evidence, and to the index by which answers find their rows."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from Orange.base import Learner
from Orange.data import Table
from Orange.evaluation import Results

from ..answers.fingerprint import Question
from ..answers.log import AnswerLog
from ..answers.row_index import RowIndex
from ..core.truth.record import BY_HAND
from ..learners.connected import check_learner
from ..learners.evidence import Evidence
from ..learners.method import Method
from ..learners.naive_bayes import NaiveBayesCCCNLearner
from ..learners.study import evidence_of
from ..progress import Progress, silent, steps
from ..tables.answers.row_keys import model_outputs
from ..tables.contents import with_contents
from ..tables.dataset import Dataset
from ..tables.noise_table import NoiseLike
from ..tables.outputs import with_labels
from ..tables.predictions.probabilities import probabilities_in, probability_columns
from ..tables.splits import with_split_apart
from ..tables.two_class import two_valued, with_two_valued_class
from ..tables.validation import labeled_table, value_index


def audit_evidence(
    data: Table,
    progress: Progress,
    *,
    verified: str | None = None,
    groups: str | None = None,
    positive: str | None = None,
    probabilities: Any = None,
    results: Results | None = None,
    learner: Learner | None = None,
    noise: NoiseLike = None,
    seed: int = 0,
    log: AnswerLog | None = None,
    row_id: str | None = None,
    labellers: Sequence[str] | str | None = None,
    test: Table | None = None,
    folder: str | Path = "",
    **roles: Any,
) -> Evidence:
    """The options are `Audit`'s, and the other ``roles`` those of `Dataset.of`."""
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
    models = None if probabilities is None else [probabilities]
    if results is not None:
        models = [*probabilities_in(results, labeled_table(data)), *(models or ())]
    data = data if roles.get("tag") or positive is not None else with_split_apart(labeled_table(data))
    dataset = Dataset.of(
        data, verified=verified, groups=groups, positive=positive, probabilities=models, labellers=labellers, **roles
    )
    if positive is not None and log is not None:
        passing = passing_columns(dataset.data, verified, probabilities)
        dataset = with_hits_unlabeled(dataset, log.on(row_index(dataset.data, dataset.positive, row_id, passing)))
    reading, fitting = steps(progress, 0.3 if dataset.image is None else 3, 1)
    dataset = with_contents(dataset, test, str(folder), reading)
    evidence = evidence_of(dataset, method, fitting, noise=noise, learner=learner, rank=True, needs_features=False)
    progress(1)
    return evidence


def with_hits_unlabeled(dataset: Dataset, log: AnswerLog) -> Dataset:
    """A hit that has since been moved to the positives is counted where it came from, among the unlabeled rows."""
    assert dataset.positive is not None
    table = with_two_valued_class(dataset.table, dataset.positive)
    hit = table.domain.class_var.values.index(dataset.positive)
    was_unlabeled = log.is_relabeled | (log.picked_by != BY_HAND)  # only by hand can a labeled row be picked
    is_moved = (hit == table.Y) & (log.answers == hit) & was_unlabeled
    return dataset.with_table(with_labels(table, np.where(is_moved, 1 - hit, table.Y)))


def evidence_of_labels(data: Table, verified: str | None, groups: str | None = None, seed: int = 0) -> Evidence:
    dataset = Dataset.for_a_model(data, verified, groups).without_features()
    return evidence_of(dataset, Method(seed=seed), silent, rank=True, needs_features=False)


def passing_columns(data: Table, verified: str | None, probabilities: Any) -> list[str | None]:
    """Rows are not known by these, which may change while the rows stay."""
    return [verified, *(var.name for var in probability_columns(data.domain, probabilities))]


def row_index(data: Table, positive: str | None, row_id: str | None, leave_out: Iterable[str | None]) -> RowIndex:
    """Rows are not known by the columns to ``leave_out``, nor by what models have said of them."""
    target = data.domain.class_var
    leave_out = [*leave_out, *model_outputs(data.domain, target.values)]
    if positive is None:
        return RowIndex(data, Question((target.name,)), target.values, data.Y, row_id, leave_out=leave_out)
    classes, is_labeled = two_valued(target, positive).values, value_index(target, positive) == data.Y
    hit = classes.index(positive)
    question, labels = Question((target.name,), positive), np.where(is_labeled, hit, 1.0 - hit)
    return RowIndex(data, question, classes, labels, row_id, leave_out=leave_out, is_labeled=is_labeled)
