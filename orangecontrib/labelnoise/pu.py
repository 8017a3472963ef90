"""Learning from positive and unlabeled rows: the two-class case in which one noise rate is 0."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from Orange.data import DiscreteVariable, Table

from .checks import UNLABELED, class_variable, label_warnings, number_in, row_weights, value_index
from .core.bayes import Additive
from .core.columns import subgroup_without_positives
from .core.formula import matrix_from_mixing
from .core.progress import Progress, part, silent
from .core.result import Doubt, Fit, Noise
from .core.rows import UNCHECKED, Rows
from .estimate import from_fit
from .fitting import ENCODING_SHARE, Method
from .learner import NoiseLearner
from .messages import NoiseWarning
from .model import NaiveBayesCCCNModel
from .prior import PriorEstimate
from .pu_tables import TWO_TABLES, combine, two_valued
from .tables import value_counts
from .training import Training, encode_training

FAINTEST_SHARE = 1e-4


@dataclass(frozen=True)
class PuFit:
    training: Training
    fit: Fit
    prior: PriorEstimate

    @property
    def pool_shift(self) -> float:
        """Added to the log-odds of a row when it is known to be unlabeled."""
        return float(np.log(max(self.fit.noise.matrix[1, 0], FAINTEST_SHARE)))

    def log_odds(self) -> np.ndarray:
        """Of being positive, for every row taken as unlabeled; held out where the method allows."""
        scores = self.fit.model.scores(self.training.codes)
        if self.fit.held_out is not None:
            scores[:, self.training.kept] = self.fit.held_out().scores
        return scores[1] - scores[0] + self.pool_shift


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
    found: list[NoiseWarning] = []
    if unlabeled is not None:
        data, found = combine(data, unlabeled, positive)
    return NaiveBayesPULearner(positive, method, seed=seed)._fit_pu(data, silent, found).prior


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

    def _fit_pu(self, data: Table, progress: Progress, found: list[NoiseWarning]) -> PuFit:
        method = Method(self.method, self.smoothing, self.seed)
        training = _prepare(data, self.positive, method.n_bins, found, part(progress, 0, ENCODING_SHARE))
        n_unlabeled, n_labeled = totals = training.rows.label_totals
        estimated = self.unlabeled_share is None
        matrix = matrix_from_mixing(1, self.unlabeled_share or 0, totals)
        fit = method.run(
            training, matrix, np.array([[False, False], [estimated] * 2]), part(progress, ENCODING_SHARE, 1)
        )
        if estimated:
            fit = replace(fit, noise=_doubt_subgroup(fit.noise, training.rows))
        noise = from_fit(fit, training)
        index = training.classes[1]
        rates = np.r_[
            noise.rates[index],
            [noise.rates[index]] * 2 if noise.rate_intervals is None else noise.rate_intervals[index],
        ]
        share, low, high = np.minimum(n_labeled / n_unlabeled * rates / np.maximum(1 - rates, 1e-12), 1).tolist()
        one_table = not data.attributes.get(TWO_TABLES)
        prior = PriorEstimate(self.positive, share, (low, high), float(n_labeled), float(n_unlabeled), one_table, noise)
        return PuFit(training, fit, prior)


def _prepare(data: Table, positive: str, n_bins: int, found: list[NoiseWarning], progress: Progress) -> Training:
    given = class_variable(data)
    labeled, weights = value_index(given, positive) == data.Y, row_weights(data)
    if not weights @ labeled:
        raise ValueError(f"There are no positives: no row has '{positive}' in '{given.name}'. Choose another value.")
    if not weights @ ~labeled:
        raise ValueError(f"There are no unlabeled rows: every row is '{positive}'. Add them, or give a second table.")
    variable = two_valued(given, positive)
    index = variable.values.index(positive)
    per_row = (labeled.astype(np.int16), np.full(len(data), UNCHECKED, dtype=np.int16), weights)
    # The widget has already looked at the labels as they were before it made them two-valued.
    found = list(dict.fromkeys([*found, *label_warnings(given, data.Y, UNLABELED)]))
    training = encode_training(data, variable, np.array([1 - index, index]), per_row, n_bins, found, progress)
    return replace(training, subject="hidden positives")


def _doubt_subgroup(noise: Noise, rows: Rows) -> Noise:
    if noise.intervals is None or (found := subgroup_without_positives(rows)) is None:
        return noise
    feature, outside = found
    # Allow for the positives outside the subgroup, none of which could be counted.
    intervals = noise.intervals.copy()
    intervals[1, 1] = min(1 - (1 - intervals[1, 1]) * (1 - outside), rows.label_totals[0] / rows.label_totals.sum())
    return replace(noise, intervals=intervals, doubts=(Doubt("subgroup", (feature,)), *noise.doubts), distrusted=True)


def pu_model(result: PuFit, data: Table) -> NaiveBayesCCCNModel:
    training, additive, prior = result.training, result.fit.model, result.prior
    if not prior._one_table:
        additive = Additive(additive.bias + np.array([0, result.pool_shift]), additive.table)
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
