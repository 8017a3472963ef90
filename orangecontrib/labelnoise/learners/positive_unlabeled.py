"""Learning from positive and unlabeled rows: the two-class case in which one noise rate is 0."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np
from Orange.data import Table

from ..core.features.additive import Additive
from ..core.hidden_positives import pool_shift
from ..progress import Progress, part, silent
from ..results.prior_estimate import PriorEstimate
from ..tables.dataset import Dataset
from ..tables.outputs import REPAIRS, value_counts
from ..tables.two_class import combine
from ..tables.validation import number_in
from .base import NoiseLearner
from .evidence import Evidence
from .fitting import additive_model
from .method import Method
from .model import NaiveBayesCCCNModel
from .study import evidence_of

NAME = "Naive Bayes (PU)"


def estimate_prior(
    data: Table,
    positive: str,
    *,
    unlabeled: Table | None = None,
    method: str = "auto",
    verified: str | None = None,
    groups: str | None = None,
    seed: int = 0,
) -> PriorEstimate:
    """Estimate the share of positives among the unlabeled rows.

    Parameters
    ----------
    data : Table
        Rows of class ``positive`` are the positives; all others, "?" included, are unlabeled.
    positive : str
    unlabeled : Table, optional
        The unlabeled rows as a second table; see `combine_positive_unlabeled`.
    method : {"auto", "em", "formula"}
    verified : str, optional
        A column of answers for unlabeled rows: ``positive`` is a hit, and any other value a cleared row.
        Leave hits among the unlabeled rows, with their answers.
    groups, seed
        As for `NaiveBayesCCCNLearner`.

    Returns
    -------
    PriorEstimate

    Examples
    --------
    >>> partly = HidePositives("Iris-setosa", 0.6, as_unknown=True)(Table("iris"))
    >>> round(estimate_prior(partly, "Iris-setosa").overall_share, 1)
    0.3
    """
    learner = NaiveBayesPULearner(positive, method, verified=verified, groups=groups, seed=seed)
    if unlabeled is not None:
        data = combine(data, unlabeled, positive, aside=(verified, groups))
    prior = learner.evidence(learner.dataset(data), silent).prior_estimate
    assert prior is not None
    return prior


def combine_positive_unlabeled(positives: Table, unlabeled: Table, positive: str) -> Table:
    """Two tables as one with a two-valued class, for NaiveBayesPULearner and for Test and Score.

    Every row of ``positives`` gets the class ``positive``, unless the table has a class with that value:
    then its rows with another label join the unlabeled ones. Columns are matched by name, and a Python
    warning names the features that are left out because only one table has them. Keep the meta
    ``Sampling``, which says, also after a trip through a file, that the unlabeled rows are a sample of their own.

    Parameters
    ----------
    positives, unlabeled : Table
    positive : str
        The name of the positive class.

    Returns
    -------
    Table

    Examples
    --------
    >>> iris = Table("iris")
    >>> both = combine_positive_unlabeled(iris[:20], iris[20:], "Iris-setosa")
    >>> both.domain.class_var.values, int((both.Y == 0).sum())
    (('Iris-setosa', 'other'), 20)
    """
    combined = combine(positives, unlabeled, positive)
    for repair in combined.attributes.get(REPAIRS, ()):
        warnings.warn(repair, stacklevel=2)
    return combined


class NaiveBayesPULearner(NoiseLearner):
    """The classifier for positive and unlabeled rows; ``model.prior_estimate`` is its PriorEstimate.

    For one table, the probabilities refer to rows like that table's, labeled or not.
    For the result of ``combine_positive_unlabeled`` they refer to rows like the unlabeled ones.

    Parameters
    ----------
    positive : str
    method : {"auto", "em", "formula"}
    unlabeled_share : float, optional
        The known share of positives among the unlabeled rows. By default it is estimated.
    verified : str, optional
        As for `estimate_prior`.
    groups, smoothing, seed, preprocessors
        As for `NaiveBayesCCCNLearner`.

    Returns
    -------
    NaiveBayesCCCNModel
        When called with a table.

    Examples
    --------
    >>> iris = Table("iris")
    >>> model = NaiveBayesPULearner("Iris-setosa")(HidePositives("Iris-setosa", 0.6)(iris))
    >>> round(model.prior_estimate.overall_share, 1)
    0.3
    """

    __returns__ = NaiveBayesCCCNModel

    def __init__(
        self,
        positive: str,
        method: str = "auto",
        *,
        unlabeled_share: float | None = None,
        verified: str | None = None,
        groups: str | None = None,
        smoothing: float = 1.0,
        seed: int = 0,
        preprocessors: Any = None,
    ) -> None:
        super().__init__(preprocessors=preprocessors)
        if Method(method, smoothing, seed).name == "unlabeled":
            raise ValueError("NB-UNL cannot use the labeled positives. Use 'auto', 'em' or 'formula'.")
        if unlabeled_share is not None:
            number_in(unlabeled_share, "The unlabeled share", 0, 0.999)
        self.positive, self.method, self.unlabeled_share = str(positive), method, unlabeled_share
        self.verified, self.groups, self.smoothing, self.seed = verified, groups, smoothing, seed
        self.name = NAME

    def dataset(self, data: Table) -> Dataset:
        return Dataset.for_a_model(data, self.verified, self.groups, self.positive)

    def _fit(self, dataset: Dataset, progress: Progress) -> NaiveBayesCCCNModel:
        return pool_model(self.evidence(dataset, part(progress, 0, 0.8)), part(progress, 0.8, 1))

    def evidence(self, dataset: Dataset, progress: Progress, *, rank: bool = False) -> Evidence:
        method = Method(self.method, self.smoothing, self.seed)
        return evidence_of(dataset, method, progress, unlabeled_share=self.unlabeled_share, rank=rank)


def pool_model(evidence: Evidence, progress: Progress) -> NaiveBayesCCCNModel:
    training, data, prior = evidence.training, evidence.dataset.table, evidence.prior_estimate
    assert prior is not None
    encoder, additive, _ = additive_model(evidence, progress)
    if not prior.one_table:
        additive = Additive(additive.bias + np.array([0, pool_shift(evidence.noise.matrix)]), additive.table)
    target = data.domain.class_var
    if len(target.values) <= 2:
        target, additive = training.variable, training.for_all_values(additive)
    else:  # the other values share the negative class's probability as they share the rows
        is_positive = np.array(target.values) == prior.positive
        counts = (value_counts(target, data.Y) + 1e-6) * ~is_positive
        side = is_positive.astype(np.intp)
        additive = Additive(additive.bias[side] + np.log(counts / counts.sum() + is_positive), additive.table[side])
    model = NaiveBayesCCCNModel(encoder, target, additive, prior.noise, None, prior)
    model.name = NAME
    return model
