"""The model of the true class: a multinomial logit, whose prior is centred on what the features say without answers.

    logit of class k = prior log-probability + terms of the row for class k + [k is the label] x terms for the label

The terms are the label, the labeller's confidence, each base learner's doubt, and what the row resembles.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.sparse as sp
from scipy.optimize import minimize
from scipy.special import ndtri
from scipy.stats import rankdata

from ..additive import normalise
from ..ranking import Suspects
from .resemblance import Resemblance

# With no answers, the log-odds of a right label rise by this much per standard deviation of the confidence.
CONFIDENCE_MEAN = 0.8
# Prior standard deviations of a term's coefficients, in log-odds: for any one class, and for the label
LEVEL_SDS, PAIR_SDS = (0, 2.5), (1.0, 0)
CONFIDENCE_SDS, STACK_SDS, LEARNER_SDS = (0.4, 0.6), (0, 0.25), (0, 0.45)
COMPONENT_SDS, INDICATOR_SDS = (0.8, 0.4), (0.8, 0.4)
RIVALS_SD = 0.2
# Most words and categories say nothing about mistakes, and a few say much. Far from 0, their prior is wider by this.
TAIL = 2.0
# The prior has half of its width at this many answers, so that one surprise cannot overturn the features.
HALF_WIDTH_ANSWERS = 6
SURE = 12  # log-odds beyond this are a matter of the stack's tails, which answers must be able to overrule
TOLERANCE = 1e-7
# A fit reads at most so many answers times classes, but no fewer answers than the second number.
MOST_CELLS, FEWEST_ROWS = 10_000, 300


@dataclass(frozen=True)
class Inputs:
    """All that the model reads. Nothing here depends on an answer."""

    labels: np.ndarray
    suspects: Suspects
    confidence: np.ndarray | None
    resemblance: Resemblance

    @cached_property
    def confidence_score(self) -> np.ndarray:
        """The normal score of its rank, so that its scale plays no part; 0 where it is missing."""
        scores = np.zeros(len(self.labels))
        if self.confidence is not None and (given := ~np.isnan(self.confidence)).any():
            scores[given] = ndtri((rankdata(self.confidence[given]) - 0.5) / given.sum())
        return scores

    @cached_property
    def order(self) -> np.ndarray:
        """An order of the rows that does not follow the table's."""
        return np.argsort(self.prior_log_odds().round(3), kind="stable")

    def prepare(self) -> None:
        """Compute now what the first answer would otherwise wait for."""
        _ = self.order, self.dense, self.resemblance.indicators

    def prior_log_odds(self, most_noise: float = 1) -> np.ndarray:
        """That the label is wrong, if the probability that there is any noise is at most ``most_noise``."""
        return self.suspects.log_odds(most_noise) - CONFIDENCE_MEAN * self.confidence_score

    @cached_property
    def dense(self) -> tuple[np.ndarray, np.ndarray]:
        """(rows, terms), and (terms, 2) prior standard deviations: for any one class, and for the label."""
        if_noisy, components = _softened(self.suspects.if_noisy), self.resemblance.components
        terms = [self.confidence_score, if_noisy - if_noisy.mean(), *map(_standardised, self.suspects.opinions)]
        sds = [CONFIDENCE_SDS, STACK_SDS, *[LEARNER_SDS] * len(self.suspects.opinions)]
        sds += [COMPONENT_SDS] * components.shape[1]
        return np.column_stack([*terms, components]), np.array(sds)


@dataclass(frozen=True)
class Coefficients:
    """The last column of each array counts for the label, and the others for one class each."""

    dense: np.ndarray
    indicators: np.ndarray
    pairs: np.ndarray  # by label
    rivals: float  # scales the prior's log-odds among the other classes


@dataclass(frozen=True)
class TrueClassModel:
    inputs: Inputs
    n_classes: int  # with those that only answers name
    most_noise: float = 1

    @cached_property
    def _log_odds(self) -> np.ndarray:
        return _softened(self.inputs.prior_log_odds(self.most_noise))

    def logits(self, fit: Coefficients, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """(classes, rows)"""
        inputs, labels = self.inputs, self.inputs.labels[rows]
        indicators = inputs.resemblance.indicators
        terms = inputs.dense[0][rows] @ fit.dense + fit.pairs[labels]
        terms += (indicators if isinstance(rows, slice) else indicators[rows]) @ fit.indicators
        return self._with_prior(terms, fit.rivals * self._rivals(rows), rows)

    def fit(self, rows: np.ndarray, answers: np.ndarray, by_hand: np.ndarray, most_steps: int) -> Coefficients:
        """The posterior mode. Rows picked ``by_hand`` may have been picked for being wrong, so as in a case-control
        study they get intercepts of their own, and teach only which rows are wrong, not how many.
        """
        every = len(rows) // max(MOST_CELLS // self.n_classes, FEWEST_ROWS) + 1
        rows, answers, by_hand = rows[::every], answers[::every], by_hand[::every]
        inputs, n_classes, turns = self.inputs, self.n_classes, np.arange(len(rows))
        labels, rivals, indicators = inputs.labels[rows], self._rivals(rows), inputs.resemblance.indicators[rows]
        pairs, pair = np.unique(labels + n_classes * by_hand, return_inverse=True)
        dense = np.column_stack([inputs.dense[0][rows], pair[:, None] == np.arange(len(pairs)), by_hand, ~by_hand])
        dense, n_dense = dense.astype(float), dense.shape[1]
        seen, first = np.unique(indicators.indices, return_index=True)
        sparse, transposed = indicators[:, seen], sp.csr_array(indicators[:, seen].T)

        widening = len(rows) / (len(rows) + HALF_WIDTH_ANSWERS)
        by_term = [*inputs.dense[1], *[PAIR_SDS] * len(pairs), LEVEL_SDS, LEVEL_SDS, *[INDICATOR_SDS] * len(seen)]
        tails = np.r_[np.zeros(n_dense), TAIL / indicators.data[first]]
        prior = _Prior(widening * np.repeat(by_term, [n_classes, 1], axis=1), tails[:, None])
        rivals_sd = widening * RIVALS_SD

        own, prior_logits = (labels, turns), self._with_prior(np.zeros((len(rows), n_classes + 1)), rivals, rows)

        def loss(standard: np.ndarray) -> tuple[float, np.ndarray]:
            coefficients, slopes = prior.coefficients(standard[1:])
            terms = dense @ coefficients[:n_dense] + sparse @ coefficients[n_dense:]
            residuals = prior_logits + rivals_sd * standard[0] * rivals + terms[:, :-1].T
            residuals[own] += terms[:, -1]
            log_likelihood = residuals[answers, turns].sum()
            log_likelihood -= normalise(residuals).sum()
            residuals[answers, turns] -= 1
            by_column = np.vstack([residuals, residuals[own]]).T
            gradient = np.vstack([dense.T @ by_column, transposed @ by_column]) * slopes
            by_rivals = rivals_sd * (residuals * rivals).sum()
            return standard @ standard / 2 - log_likelihood, standard + np.append(by_rivals, gradient)

        options = {"ftol": TOLERANCE, "maxiter": most_steps}
        mode = minimize(loss, np.zeros(1 + prior.sds.size), jac=True, method="L-BFGS-B", options=options).x
        ends = np.cumsum([len(inputs.dense[1]), len(pairs), 1, 1])
        by_dense, by_pair, _, level, by_indicator = np.split(prior.coefficients(mode[1:])[0], ends)
        all_pairs = np.repeat(level, n_classes, axis=0)
        all_pairs[pairs[pairs < n_classes]] += by_pair[pairs < n_classes]
        all_indicators = np.zeros((indicators.shape[1], n_classes + 1))
        all_indicators[seen] = by_indicator
        return Coefficients(by_dense, all_indicators, all_pairs, 1 + rivals_sd * mode[0])

    def _rivals(self, rows: np.ndarray | slice) -> np.ndarray:
        """The prior's log-probabilities of the classes if the label is wrong, and 0 for the label."""
        known = np.maximum(self.inputs.suspects.rivals[:, rows], -SURE)
        rivals = np.vstack([known, np.full((self.n_classes - len(known), known.shape[1]), -np.log(self.n_classes))])
        rivals[self.inputs.labels[rows], np.arange(rivals.shape[1])] = 0
        return rivals

    def _with_prior(self, terms: np.ndarray, rivals: np.ndarray, rows: np.ndarray | slice) -> np.ndarray:
        logits = rivals + terms[:, :-1].T
        logits[self.inputs.labels[rows], np.arange(len(terms))] += terms[:, -1] - self._log_odds[rows]
        return logits


@dataclass(frozen=True)
class _Prior:
    """A coefficient is sd x (z + tail x z^3 / (z^2 + 2)), for a standard normal z. With a tail of 0 it is Gaussian."""

    sds: np.ndarray
    tails: np.ndarray

    def coefficients(self, standard: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """And their derivatives."""
        z = standard.reshape(self.sds.shape)
        far = z**2 / (z**2 + 2)
        return self.sds * z * (1 + self.tails * far), self.sds * (1 + self.tails * far * (3 - 2 * far))


def _softened(log_odds: np.ndarray) -> np.ndarray:
    return 2 * SURE * np.tanh(log_odds / (2 * SURE))


def _standardised(values: np.ndarray) -> np.ndarray:
    return (values - values.mean()) / max(values.std(), 1e-6)
