"""The unlabeled pool, ranked: the outputs of the Positive-Unlabeled Prior widget."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from Orange.data import ContinuousVariable, DiscreteVariable, Table

from ..core.progress import Progress
from ..learners.model import NaiveBayesCCCNModel
from ..learners.positive_unlabeled import NaiveBayesPULearner, pool_model
from ..results.prior_estimate import PriorEstimate, prior_for
from ..tables.notices import UNLABELED, Notice, label_notices
from ..tables.outputs import with_labels, with_metas
from ..tables.training import assign_roles
from ..tables.two_class import as_target, combine, is_one_table, with_two_valued_class
from ..tables.validation import labeled_table
from .findings import Findings

PROBABILITY = "P(positive)"
HISTOGRAM_BINS = 24


@dataclass(frozen=True)
class Histogram:
    """Rows by score: the labeled positives, the pool, and the pool's expected positives."""

    edges: np.ndarray
    positives: np.ndarray
    pool: np.ndarray
    hidden: np.ndarray


@dataclass(frozen=True)
class Pool:
    """``findings`` are about the two-class table, which has the rows of ``data``."""

    data: Table
    findings: Findings

    @cached_property
    def prior(self) -> PriorEstimate:
        findings = self.findings
        return prior_for(findings.training, findings.core_noise, one_table=is_one_table(findings.data))

    @cached_property
    def is_labeled(self) -> np.ndarray:
        return self.findings.training.labels.by_row == 1

    @cached_property
    def p_positive(self) -> np.ndarray:
        return np.where(self.is_labeled, 1, self.findings.p_wrong)

    @cached_property
    def candidates(self) -> np.ndarray:
        """The unlabeled rows without an answer, from the likeliest positive."""
        return self.findings.order[~self.is_labeled[self.findings.order]]

    def annotated(self, data: Table) -> Table:
        return with_metas(data, [(ContinuousVariable(PROBABILITY, number_of_decimals=8), self.p_positive)])

    def model(self, progress: Progress) -> NaiveBayesCCCNModel:
        findings = self.findings
        return pool_model(findings.data, findings.training, findings.study, findings.core_noise, progress)

    @cached_property
    def histogram(self) -> Histogram:
        kept, suspects = self.findings.training.kept, self.findings.checking.suspects
        labeled = self.is_labeled[kept]
        scores = np.where(labeled, -suspects.margin, suspects.margin)
        low, high = np.quantile(scores, [0.005, 0.995])
        edges, shown = np.linspace(low - 1e-3, high + 1e-3, HISTOGRAM_BINS + 1), scores.clip(low, high)
        weights = (labeled, ~labeled, self.p_positive[kept] * ~labeled)
        return Histogram(edges, *(np.histogram(shown, edges, weights=w.astype(float))[0] for w in weights))


def pool_table(
    data: Table, unlabeled: Table | None, label: DiscreteVariable | None, learner: NaiveBayesPULearner
) -> tuple[Table, list[Notice]]:
    """One table with the label as its class. Without ``label``, all of ``data`` is positive."""
    if unlabeled is not None:
        return combine(data, unlabeled, learner.positive, label, (learner.verified, learner.groups))
    if label is None:
        raise ValueError(
            "Choose the column that marks the positives; if it is not on offer, make it categorical with Edit Domain. "
            "Or connect the unlabeled rows as a second table."
        )
    data = labeled_table(as_target(data, label))
    return data, label_notices(label, data.Y, UNLABELED)


def rank_pool(
    data: Table, found: list[Notice], learner: NaiveBayesPULearner, returned: np.ndarray, progress: Progress
) -> Pool:
    """The rows in ``returned`` came unlabeled, and go back among those although they now carry the label."""
    two_class = with_two_valued_class(data, learner.positive)
    if len(returned):
        labels = two_class.Y.copy()
        labels[returned] = 1 - two_class.domain.class_var.values.index(learner.positive)
        two_class = with_labels(two_class, labels)
    table, roles = assign_roles(two_class, learner.verified, learner.groups)
    return Pool(data, Findings(table, *learner._study(table, roles, found, progress, rank=True)))
