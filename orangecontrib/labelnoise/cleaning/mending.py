"""A table with its labels mended."""

from typing import Any

import numpy as np
from Orange.base import Learner
from Orange.data import DiscreteVariable, Table

from ..core.fit import NO_BASIS
from ..results.noise_estimate import has_evidence
from ..results.warning import warn_of, worded
from ..tables.answer_column import answer_column, answer_notices, read_answers, without_mark
from ..tables.noise_table import NoiseLike
from ..tables.outputs import labels_like, with_labels, with_metas
from ..tables.validation import labeled_table, number_in
from .findings import Findings
from .issues import find_issues

OLD_LABEL, CHANGED_BY, SOURCES = "Old label", "Changed by", ("answer", "suggestion")


def mend_labels(
    data: Table,
    *,
    verified: str | None = None,
    threshold: float | None = 0.5,
    learner: Learner | None = None,
    noise: NoiseLike = None,
    groups: str | None = None,
    probabilities: Any = None,
    seed: int = 0,
) -> Table:
    """Apply every answer, and the suggested label where the label is probably wrong.

    Parameters
    ----------
    data : Table
    verified, noise, groups, seed
        As for `NaiveBayesCCCNLearner`.
    threshold : float or None
        Rows without an answer get their suggested label where P(wrong) is above this. The suggestion is the
        likeliest class, so below 0.5 it is the label itself. With None, only the answers are applied.
    learner, probabilities
        As for `find_label_issues`.

    Returns
    -------
    Table
        The rows in their order, with the metas ``Old label`` and ``Changed by`` ("answer", "suggestion" or missing).

    Examples
    --------
    >>> iris = Table("iris")
    >>> noisy = LabelNoise(0.1)(iris)
    >>> int((noisy.Y != iris.Y).sum()), bool((mend_labels(noisy).Y != iris.Y).sum() < 8)
    (15, True)
    """
    if threshold is None and groups is None:
        data = labeled_table(data)
        column = answer_column(data.domain, verified)
        warn_of(map(worded, answer_notices(data.domain, column)))
        return mended(data, read_answers(data, column, data.domain.class_var), data.Y)
    limit = 1 if threshold is None else number_in(threshold, "The threshold", 0, 1)
    findings = find_issues(
        data, learner, noise, verified, groups, () if probabilities is None else (probabilities,), seed
    )
    warn_of(findings.noise.warnings)
    return relabeled(findings, likely_errors(findings, limit))


def likely_errors(findings: Findings, threshold: float = 0.5) -> np.ndarray:
    """By falling suspicion; none where the verdict is that no wrong label shows."""
    order = findings.order
    return order[findings.p_wrong[order] > threshold] if has_evidence(findings.noise) else order[:0]


def relabeled(findings: Findings, rows: np.ndarray) -> Table:
    """With the answers, and the suggestions for these rows."""
    labels = findings.data.Y.copy()
    labels[rows] = findings.suggested[rows]
    return mended(findings.data, findings.training.answers, labels)


def mended(data: Table, answers: np.ndarray, suggested: np.ndarray) -> Table:
    labels = np.where(answers >= 0, answers, suggested)
    source = np.where((labels == data.Y) | np.isnan(labels), np.nan, answers < 0)
    columns = [(labels_like(data.domain.class_var, OLD_LABEL), data.Y), (DiscreteVariable(CHANGED_BY, SOURCES), source)]
    return with_metas(with_labels(without_mark(data), labels), columns)


def still_wrong(findings: Findings, changed: np.ndarray, removed: np.ndarray) -> tuple[float, float, float] | None:
    """About how many wrong labels are left, with an interval, once these rows are relabeled and those removed.

    It is the estimate less what was found, and less what the changes are expected to mend on balance.
    """
    noise, training = findings.noise, findings.training
    if noise.basis == NO_BASIS or noise.overall_interval is None:
        return None
    found = np.sum((training.answered.answers >= 0) & (training.answered.answers != training.blind.labels))
    gain = findings.gain[changed].sum() + findings.p_wrong[removed].sum()
    left, low, high = (np.r_[noise.overall_rate, noise.overall_interval] * len(training.kept) - found - gain).clip(0)
    return left, low, high
