"""Which rows to re-check."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from Orange.base import Learner
from Orange.data import ContinuousVariable, Table

from ..core.paper.formula import unmixed_model
from ..core.progress import Progress, rising
from ..core.ranking import rank_rows
from ..learners.connected import ConnectedLearner, check_learner
from ..learners.method import Method
from ..learners.naive_bayes import NaiveBayesCCCNLearner
from ..results.noise_estimate import NoiseEstimate
from ..results.warning import warn_of
from ..tables.noise_table import NoiseLike
from ..tables.outputs import labels_like, with_labels, with_metas
from ..tables.training import Training, with_answers_as_meta
from ..tables.validation import class_variable

SUSPICION, P_WRONG, SUGGESTED, OLD_LABEL = "Suspicion", "P(wrong)", "Suggested label", "Old label"


@dataclass(frozen=True)
class Findings:
    """The arrays have an entry for every row of ``data``; NaN where a row has no label."""

    data: Table
    noise: NoiseEstimate
    suspicion: np.ndarray
    p_wrong: np.ndarray
    suggested: np.ndarray
    order: np.ndarray  # the rows that can be re-checked, by falling suspicion
    training: Training
    evidence: np.ndarray  # (classes, slots): how much each value speaks for each class

    @cached_property
    def annotated(self) -> Table:
        columns = [
            (ContinuousVariable(SUSPICION, number_of_decimals=3), self.suspicion),
            (ContinuousVariable(P_WRONG, number_of_decimals=3), self.p_wrong),
            (labels_like(self.data.domain.class_var, SUGGESTED), self.suggested),
        ]
        return with_metas(self.data, columns)

    def against(self, row: int, most: int = 3) -> list[str]:
        """The row's values that speak most against its label."""
        training, encoder = self.training, self.training.encoder
        slots = np.flatnonzero(training.codes.take(np.array([row])).count(np.ones(1)) > 0.5)
        label = int(np.flatnonzero(training.classes == self.data.Y[row])[0])
        margins = self.evidence[:, slots] - self.evidence[label, slots]
        rival = np.where(np.arange(len(margins)) == label, -np.inf, margins.sum(axis=1)).argmax()
        strongest = [
            index for index in np.argsort(-margins[rival], kind="stable")[:most] if margins[rival, index] > 0.05
        ]
        features = [encoder.features[index] for index in strongest]
        return [f"{var.name}: {var.str_val(self.data.X[row, self.data.domain.index(var)])}" for var in features]

    def relabeled(self, rows: np.ndarray) -> Table:
        labels = self.data.Y.copy()
        labels[rows] = self.suggested[rows]
        return with_metas(
            with_labels(self.data, labels), [(labels_like(self.data.domain.class_var, OLD_LABEL), self.data.Y)]
        )

    def without(self, rows: np.ndarray) -> Table:
        return self.data[np.setdiff1d(np.arange(len(self.data)), rows, assume_unique=True)]


def find_label_issues(
    data: Table,
    learner: Learner | None = None,
    *,
    noise: NoiseLike = None,
    verified: str | None = None,
    seed: int = 0,
    progress_callback: Progress | None = None,
) -> Table:
    """The table, in its order, with the metas ``Suspicion``, ``P(wrong)`` and ``Suggested label``.

    ``P(wrong)`` is a probability, from held-out predictions and the noise matrix. ``Suspicion`` is the
    ranking (higher is more doubtful), and still informs when the estimated rates are 0. It is 0 in
    re-checked rows. Both are missing in rows without a label. Doubts about the noise estimate raise Python warnings.

    Parameters
    ----------
    learner : Learner, optional
        Any Orange classifier, to be used in place of ours.
    noise, verified, seed
        As for NaiveBayesCCCNLearner.
    """
    findings = find_issues(data, learner, noise, verified, seed, rising(progress_callback))
    warn_of(findings.noise.warnings)
    return findings.annotated


def find_issues(
    data: Table, learner: Learner | None, noise: NoiseLike, verified: str | None, seed: int, progress: Progress
) -> Findings:
    class_variable(data)
    method = Method(seed=seed, score_rows=True)
    if isinstance(learner, NaiveBayesCCCNLearner):
        noise, verified = learner.noise if noise is None else noise, verified or learner.verified
        if learner.method == "auto" and not learner.preprocessors:
            method, learner = replace(method, smoothing=learner.smoothing), None
    features = with_answers_as_meta(data, verified)
    training = method.prepare(features, verified, progress)
    if learner is not None:
        check_learner(learner)
        method = replace(method, scorers=[ConnectedLearner(learner, features, training)])
    fit, estimate = method.fit(training, noise, progress)
    ranking, columns = rank_rows(fit, training.rows), np.full((3, len(data)), np.nan)
    columns[:, training.kept] = ranking.suspicion, ranking.p_wrong, training.classes[ranking.suggested]
    suspicion, p_wrong, suggested = columns
    listed = np.delete(np.flatnonzero(training.kept), training.rows.checked)

    rows = training.rows
    table = (fit.model if learner is None else unmixed_model(rows, fit.noise.matrix, 1)).table
    evidence = rows.layout.centre(table, rows.layout.shares(rows.label_counts.sum(axis=0)))
    order = listed[np.argsort(-suspicion[listed], kind="stable")]
    progress(1)
    return Findings(data, estimate, suspicion, p_wrong, suggested, order, training, evidence)
