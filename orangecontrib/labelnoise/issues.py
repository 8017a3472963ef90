"""Which rows to re-check."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from Orange.base import Learner
from Orange.data import ContinuousVariable, Table
from scipy.special import expit

from .checks import class_variable
from .core.bayes import probabilities
from .core.formula import unmixed_model
from .core.progress import Progress
from .core.result import CHECKED_ROWS, Fit
from .core.rows import one_hot
from .estimate import NoiseEstimate, has_evidence, warning_codes
from .fitting import Method
from .learner import NaiveBayesCCCNLearner, rising
from .messages import warn_of
from .outsider import LearnerScores, check_learner
from .stated import NoiseLike
from .tables import labels_like, with_labels, with_metas
from .training import Training, set_aside

SUSPICION, P_WRONG, SUGGESTED, OLD_LABEL = "Suspicion", "P(wrong)", "Suggested label", "Old label"
# The ranking allows for this much even noise beyond the estimate, so that it works when that is 0.
RANKING_NOISE = 0.03
# People err by rules of thumb, which a fitted boundary learns along with them. Resemblance to a class does not.
LIKENESS_WEIGHT = 0.3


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
    method = Method(seed=seed)
    if isinstance(learner, NaiveBayesCCCNLearner):
        noise, verified = learner.noise if noise is None else noise, verified or learner.verified
        if learner.method == "auto" and not learner.preprocessors:
            method, learner = replace(method, smoothing=learner.smoothing), None
    features = set_aside(data, verified)
    training = method.prepare(features, verified, progress)
    if learner is not None:
        check_learner(learner)
        method = replace(method, outsider=LearnerScores(learner, features, training), own_scorers=False)
    fit, estimate = method.fit(training, noise, progress)
    suspicion, p_wrong, suggested = _per_row(fit, training)
    listed = np.delete(np.flatnonzero(training.kept), training.rows.checked)
    if not has_evidence(estimate) and "overlap" in warning_codes(estimate):
        p_wrong[listed] /= 2  # anything from none to all of the estimate may be overlap

    rows = training.rows
    table = (fit.model if learner is None else unmixed_model(rows, fit.noise.matrix, 1)).table
    evidence = rows.layout.centre(table, rows.layout.shares(rows.label_counts.sum(axis=0)))
    order = listed[np.argsort(-suspicion[listed], kind="stable")]
    progress(1)
    return Findings(data, estimate, suspicion, p_wrong, suggested, order, training, evidence)


def _per_row(fit: Fit, training: Training) -> np.ndarray:
    assert fit.held_out is not None
    held_out, rows = fit.held_out(), training.rows
    wrong = ~one_hot(rows.labels, rows.n_classes)
    softened = held_out.posterior
    if fit.noise.basis != CHECKED_ROWS:
        matrix = (1 - RANKING_NOISE) * fit.noise.matrix + RANKING_NOISE / rows.n_classes
        softened = probabilities(held_out.scores + np.log(rows.evidence(matrix)))

    def odds_against(chances: np.ndarray) -> np.ndarray:
        return np.log((chances * wrong).sum(axis=0) + 1e-300) - np.log((chances * ~wrong).sum(axis=0) + 1e-300)

    suspicion = expit(odds_against(softened) + LIKENESS_WEIGHT * odds_against(probabilities(3 * held_out.likeness)))
    p_wrong = (held_out.posterior * wrong).sum(axis=0).clip(0, 1)
    suspicion[rows.checked], p_wrong[rows.checked] = 0, (rows.verified != rows.labels)[rows.checked]
    columns = np.full((3, len(training.kept)), np.nan)
    columns[:, training.kept] = suspicion, p_wrong, training.classes[softened.argmax(axis=0)]
    return columns
