"""Which rows to re-check."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from Orange.base import Learner
from Orange.data import Table

from ..core.diagnostics.provenance import look_fitted
from ..core.noise.setting import NoiseSetting
from ..core.progress import Progress, rising, silent
from ..core.scorers.given import GivenProbabilities
from ..core.scorers.protocol import Scorer
from ..learners.connected import ConnectedLearner, check_learner
from ..learners.method import Method, setting_for
from ..learners.naive_bayes import NaiveBayesCCCNLearner
from ..results.warning import warn_of
from ..tables.noise_table import NoiseLike, occurring
from ..tables.notices import Notice
from ..tables.outputs import without_metas
from ..tables.probabilities import probability_columns, read_probabilities
from ..tables.training import assign_roles, class_labels
from ..tables.two_class import pool_labels, with_two_valued_class
from ..tables.validation import labeled_table, whole_number_in
from .findings import FIX, MEASURE, Findings


def find_label_issues(
    data: Table,
    learner: Learner | None = None,
    *,
    noise: NoiseLike = None,
    verified: str | None = None,
    groups: str | None = None,
    probabilities: Any = None,
    seed: int = 0,
    progress_callback: Progress | None = None,
) -> Table:
    """Say of each row how likely its label is to be wrong. Doubts about that raise Python warnings.

    Parameters
    ----------
    data : Table
    learner : Learner, optional
        Any Orange classifier. Its held-out predictions join ours, and count as far as they earn it.
    noise, verified, groups, seed
        As for `NaiveBayesCCCNLearner`.
    probabilities : (rows, classes) array or list of str, optional
        Your own model's held-out probabilities, which join in the same way; the table then needs no features.
        Columns are matched to classes by the end of their names, as in ``"Model (yes)"``.
    progress_callback : callable, optional

    Returns
    -------
    Table
        The rows in their order, with three metas that never disagree. ``P(wrong)`` is a probability.
        ``Suggested label`` is the likeliest class, so it differs from the label only where that is above one half.
        ``Suspicion`` is the rank, from 1 for the most doubtful row down to 0 for re-checked ones. All are missing
        in rows without a label.

    Examples
    --------
    >>> iris = Table("iris")
    >>> noisy = LabelNoise(0.1)(iris)
    >>> top = find_label_issues(noisy).get_column("Suspicion").argsort()[-10:]
    >>> int((noisy.Y[top] != iris.Y[top]).sum())
    10
    """
    given = () if probabilities is None else (probabilities,)
    findings = find_issues(data, learner, noise, verified, groups, given, seed, rising(progress_callback))
    warn_of(findings.noise.warnings)
    return findings.annotated


def rows_to_check(
    data: Table,
    count: int,
    *,
    goal: str = "measure",
    verified: str | None = None,
    positive: str | None = None,
    learner: Learner | None = None,
    groups: str | None = None,
    seed: int = 0,
) -> np.ndarray:
    """Choose the rows that someone should check next.

    Parameters
    ----------
    data : Table
    count : int
    goal : {"measure", "fix"}
        ``"fix"`` gives the likeliest mistakes. ``"measure"`` draws rows at random, from the parts of the ranking
        where an answer narrows the interval most; check all of them, or a beginning of them.
    verified, groups, seed
        As for `NaiveBayesCCCNLearner`. Rows with an answer, "not sure" included, are not chosen again.
        Of a group that shares its label one row is chosen, and its answer stands for the group.
    positive : str, optional
        The data is positive and unlabeled, and this is the positive class. The rows come from the unlabeled ones.
    learner : Learner, optional
        As for `find_label_issues`.

    Returns
    -------
    array of int
        Row indices; fewer than ``count`` if no more are left.

    Examples
    --------
    >>> iris = Table("iris")
    >>> noisy = LabelNoise(0.1)(iris)
    >>> rows = rows_to_check(noisy, 5, goal="fix")
    >>> int((noisy.Y[rows] != iris.Y[rows]).sum())
    5
    """
    whole_number_in(count, "The count", 0, 10**12)
    if goal not in (FIX, MEASURE):
        raise ValueError(f"There is no goal {goal!r}. Use '{MEASURE}' or '{FIX}'.")
    return find_issues(data, learner, None, verified, groups, (), seed, silent, positive).to_check(goal)[:count]


def find_issues(
    data: Table,
    learner: Learner | None = None,
    noise: NoiseLike = None,
    verified: str | None = None,
    groups: str | None = None,
    probabilities: Sequence[Any] = (),
    seed: int = 0,
    progress: Progress = silent,
    positive: str | None = None,
) -> Findings:
    data, method = labeled_table(data), Method(seed=seed)
    if learner is not None:
        check_learner(learner)
    if isinstance(learner, NaiveBayesCCCNLearner):
        noise, groups = learner.noise if noise is None else noise, groups or learner.groups
        verified = learner.verified if verified is None else verified
        if learner.method == "auto" and not learner.preprocessors:
            method, learner = replace(method, smoothing=learner.smoothing), None
    aside = [column for given in probabilities for column in probability_columns(data.domain, given)]
    table, roles = assign_roles(data, verified, groups, aside)
    labels = class_labels(table, roles) if positive is None else pool_labels(table, str(positive), roles, [])
    training = method.prepare(table, labels, roles, progress, needs_features=not probabilities)
    setting, known = setting_for(training, noise) if positive is None else (NoiseSetting.positive_unlabeled(), None)

    guests: list[Scorer] = []
    if learner is not None:
        # The ranking is made without the answers, which one of our learners would otherwise find.
        blind = without_metas(table, [roles.answers]) if getattr(learner, "verified", None) is None else table
        guests.append(
            ConnectedLearner(
                learner, blind if positive is None else with_two_valued_class(blind, str(positive)), training
            )
        )
    for given in probabilities:
        found = read_probabilities(table, given, occurring(training.variable, table.Y))[training.kept][
            :, training.classes
        ].T
        guests.append(GivenProbabilities(found))
        if look_fitted(found, training.blind.labels):
            training = replace(
                training, notices=tuple(dict.fromkeys([*training.notices, Notice("fitted_probabilities")]))
            )
    study = method.study(training, setting, progress, rank=True, guests=guests)
    progress(1)
    return Findings(data, training, study, known)
