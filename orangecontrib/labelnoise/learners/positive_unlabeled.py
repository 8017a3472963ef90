"""Learning from positive and unlabeled rows: the two-class case in which one noise rate is 0."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from Orange.data import DiscreteVariable, Table

from ..core.additive import Additive
from ..core.data.rows import UNCHECKED
from ..core.fit import Fit
from ..core.noise.hidden_positives import pool_share, pool_shift
from ..core.noise.setting import NoiseSetting
from ..core.paper.formula import matrix_from_mixing
from ..core.progress import Progress, part, silent
from ..results.noise_estimate import from_fit
from ..results.prior_estimate import PriorEstimate
from ..results.warning import warn_of, worded
from ..tables.notices import UNLABELED, Notice, label_notices
from ..tables.outputs import value_counts
from ..tables.training import Training, encode_training
from ..tables.two_class import TWO_TABLES, combine, two_valued
from ..tables.validation import class_variable, number_in, row_weights, value_index
from .base import NoiseLearner
from .method import ENCODING_SHARE, Method
from .model import NaiveBayesCCCNModel


@dataclass(frozen=True)
class PuFit:
    training: Training
    fit: Fit
    prior: PriorEstimate

    def log_odds(self) -> np.ndarray:
        """Of being positive, for every row taken as unlabeled; held out where the method allows."""
        scores = self.fit.model.scores(self.training.codes)
        if self.fit.held_out is not None:
            scores[:, self.training.kept] = self.fit.held_out.scores
        return scores[1] - scores[0] + pool_shift(self.fit.noise.matrix)


def estimate_prior(
    data: Table, positive: str, *, unlabeled: Table | None = None, method: str = "auto", seed: int = 0
) -> PriorEstimate:
    """Estimate the share of positives among the unlabeled rows.

    Parameters
    ----------
    data : Table
        Rows of class ``positive`` are the positives; all others, "?" included, are unlabeled.
    positive : str
    unlabeled : Table, optional
        The unlabeled rows as a second table; see ``combine_positive_unlabeled``.
    method : {"auto", "em", "formula"}
    seed : int
    """
    found: list[Notice] = []
    if unlabeled is not None:
        data, found = combine(data, unlabeled, positive)
    class_variable(data)
    return NaiveBayesPULearner(positive, method, seed=seed)._fit_pu(data, silent, found).prior


def combine_positive_unlabeled(positives: Table, unlabeled: Table, positive: str) -> Table:
    """Two tables as one with a two-valued class, for NaiveBayesPULearner and for Test and Score.

    Every row of ``positives`` gets the class ``positive``, unless the table has a class with that value:
    then its rows with another label join the unlabeled ones. Columns are matched by name, and a Python
    warning names the features that are left out because only one table has them.
    """
    combined, found = combine(positives, unlabeled, positive)
    warn_of(map(worded, found))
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
    smoothing, seed, preprocessors
        As for NaiveBayesCCCNLearner.
    """

    __returns__ = NaiveBayesCCCNModel

    def __init__(
        self,
        positive: str,
        method: str = "auto",
        *,
        unlabeled_share: float | None = None,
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
        self.smoothing, self.seed = smoothing, seed
        self.name = "Naive Bayes (PU)"

    def _fit(self, data: Table, progress: Progress) -> NaiveBayesCCCNModel:
        return pu_model(self._fit_pu(data, progress, []), data)

    def _fit_pu(self, data: Table, progress: Progress, found: list[Notice], score_rows: bool = False) -> PuFit:
        method = Method(self.method, self.smoothing, self.seed, score_rows=score_rows)
        training = _prepare(data, self.positive, method.n_bins, found, part(progress, 0, ENCODING_SHARE))
        n_unlabeled, n_labeled = totals = training.rows.label_totals
        setting = NoiseSetting.positive_unlabeled()
        if self.unlabeled_share is not None:
            setting = NoiseSetting.known(matrix_from_mixing(1, self.unlabeled_share, totals))
        fit = method.run(training, setting, part(progress, ENCODING_SHARE, 1))
        noise = from_fit(fit, training)
        index = training.classes[1]
        rates = np.r_[
            noise.rates[index],
            [noise.rates[index]] * 2 if noise.rate_intervals is None else noise.rate_intervals[index],
        ]
        share, low, high = pool_share(rates, totals).tolist()
        one_table = not data.attributes.get(TWO_TABLES)
        prior = PriorEstimate(self.positive, share, (low, high), float(n_labeled), float(n_unlabeled), one_table, noise)
        return PuFit(training, fit, prior)


def _prepare(data: Table, positive: str, n_bins: int, found: list[Notice], progress: Progress) -> Training:
    given = data.domain.class_var
    labeled, weights = value_index(given, positive) == data.Y, row_weights(data)
    if not weights @ labeled:
        raise ValueError(f"There are no positives: no row has '{positive}' in '{given.name}'. Choose another value.")
    if not weights @ ~labeled:
        raise ValueError(f"There are no unlabeled rows: every row is '{positive}'. Add them, or give a second table.")
    variable = two_valued(given, positive)
    index = variable.values.index(positive)
    per_row = (labeled.astype(np.int16), np.full(len(data), UNCHECKED, dtype=np.int16), weights)
    # The widget has already looked at the labels as they were before it made them two-valued.
    found = list(dict.fromkeys([*found, *label_notices(given, data.Y, UNLABELED)]))
    training = encode_training(data, variable, np.array([1 - index, index]), per_row, n_bins, found, progress)
    return replace(training, subject="hidden positives")


def pu_model(result: PuFit, data: Table) -> NaiveBayesCCCNModel:
    training, additive, prior = result.training, result.fit.model, result.prior
    if not prior._one_table:
        additive = Additive(additive.bias + np.array([0, pool_shift(result.fit.noise.matrix)]), additive.table)
    given: DiscreteVariable = data.domain.class_var
    if len(given.values) <= 2:
        return NaiveBayesCCCNModel(
            training.encoder, training.variable, training.for_all_values(additive), prior._noise, None, prior
        )
    # The other values share the negative class's probability as they share the rows.
    is_positive = np.array(given.values) == prior.positive
    counts = (value_counts(given, data.Y) + 1e-6) * ~is_positive
    side = is_positive.astype(np.intp)
    spread = Additive(additive.bias[side] + np.log(counts / counts.sum() + is_positive), additive.table[side])
    return NaiveBayesCCCNModel(training.encoder, given, spread, prior._noise, None, prior)
