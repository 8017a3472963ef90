"""The model of the true class: a multinomial logit, whose prior is centred on what is known without answers.

    logit of class k = prior log-probability + the row's terms . a[k] + [k is the label] x the row's terms . b

The terms are the label, the labeller's confidence, the base models' doubts, and what the row resembles.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp
from scipy.optimize import minimize

from ..features.additive import normalise
from ..tolerances import NEGLIGIBLE
from .inputs import Terms

# Prior standard deviations of a term's coefficients, in log-odds: in a, and in b
LEVEL_SDS, PAIR_SDS = (0, 2.5), (1.0, 0)
CONFIDENCE_SDS, STACK_SDS = (0, 0.6), (0, 0.3)
COMPONENT_SDS, INDICATOR_SDS = (0.8, 0.4), (0.6, 0.3)
# Most words and categories say nothing about mistakes, and a few say much. Far from 0, their prior is wider by this.
TAIL = 1.2
# The prior has half of its width at this many answers, so that one surprise cannot overturn the features.
HALF_WIDTH_ANSWERS = 6


@dataclass(frozen=True)
class TrueClassModel:
    """Each array has a column for each class, and a last one for the label."""

    dense: np.ndarray
    indicators: np.ndarray
    pairs: np.ndarray  # by label

    def logits(self, terms: Terms) -> np.ndarray:
        """(classes, rows)"""
        sums = terms.indicators @ self.indicators
        sums += terms.dense @ self.dense.astype(np.float32)
        sums += self.pairs.take(terms.labels, axis=0)
        logits = _competitors(terms, len(self.pairs)) + sums[:, :-1].T
        logits[terms.labels, np.arange(len(sums))] += sums[:, -1] - terms.log_odds
        return logits


def fit_true_class(
    terms: Terms, answers: np.ndarray, by_hand: np.ndarray, n_classes: int, steps: Sequence[int]
) -> list[TrueClassModel]:
    """The descent to the posterior mode, after each of these numbers of steps.

    Rows picked ``by_hand`` may have been picked for being wrong, so as in a case-control study they get intercepts
    of their own, and teach only which rows are wrong, not how many.
    """
    turns = np.arange(len(answers))
    pairs, pair = np.unique(terms.labels + n_classes * by_hand, return_inverse=True)
    dense = np.column_stack([terms.dense, pair[:, None] == np.arange(len(pairs)), by_hand, ~by_hand]).astype(float)
    seen, first = np.unique(terms.indicators.indices, return_index=True)
    sparse, n_dense = terms.indicators[:, seen], dense.shape[1]
    transposed = sp.csr_array(sparse.T)

    by_term = [CONFIDENCE_SDS, STACK_SDS, *[COMPONENT_SDS] * (terms.dense.shape[1] - 2)]
    by_term += [*[PAIR_SDS] * len(pairs), LEVEL_SDS, LEVEL_SDS, *[INDICATOR_SDS] * len(seen)]
    widening = len(answers) / (len(answers) + HALF_WIDTH_ANSWERS)
    tails = np.r_[np.zeros(n_dense), TAIL / terms.indicators.data[first]]
    prior = _Prior(widening * np.repeat(by_term, [n_classes, 1], axis=1), tails[:, None])
    at_prior, own, true = _competitors(terms, n_classes).copy(), (terms.labels, turns), (answers, turns)
    at_prior[own] = -terms.log_odds

    def loss(standard: np.ndarray) -> tuple[float, np.ndarray]:
        coefficients, slopes = prior.coefficients(standard)
        sums = dense @ coefficients[:n_dense] + sparse @ coefficients[n_dense:]
        residuals = at_prior + sums[:, :-1].T
        residuals[own] += sums[:, -1]
        log_likelihood = residuals[true].sum()
        log_likelihood -= normalise(residuals).sum()
        residuals[true] -= 1
        sums[:, :-1], sums[:, -1] = residuals.T, residuals[own]
        gradient = np.concatenate([dense.T @ sums, transposed @ sums]) * slopes
        return standard @ standard / 2 - log_likelihood, standard + gradient.ravel()

    def model_at(standard: np.ndarray) -> TrueClassModel:
        ends = np.cumsum([terms.dense.shape[1], len(pairs), 1, 1])
        by_dense, by_pair, _, level, by_indicator = np.split(prior.coefficients(standard)[0], ends)
        all_pairs = np.repeat(level, n_classes, axis=0)
        all_pairs[pairs[pairs < n_classes]] += by_pair[pairs < n_classes]
        all_indicators = np.zeros((terms.indicators.shape[1], n_classes + 1))
        all_indicators[seen] = by_indicator
        return TrueClassModel(by_dense, all_indicators, all_pairs)

    path, options = [np.zeros(prior.sds.size)], {"ftol": NEGLIGIBLE, "maxiter": max(steps)}
    minimize(loss, path[0], jac=True, method="L-BFGS-B", options=options, callback=lambda point: path.append(point))
    return [model_at(path[min(count, len(path) - 1)]) for count in steps]


def _competitors(terms: Terms, n_classes: int) -> np.ndarray:
    """A class that only answers name starts as likely as an average other."""
    if not (n_new := n_classes - len(terms.competitors)):
        return terms.competitors
    return np.vstack([terms.competitors, np.full((n_new, len(terms.labels)), -np.log(n_classes))])


@dataclass(frozen=True)
class _Prior:
    """A coefficient is sd x (z + tail x z^3 / (z^2 + log n)), for a standard normal z. A tail of 0 is Gaussian.

    Among n terms, the largest z^2 that chance gives grows as log n, so the tail begins later among many words.
    """

    sds: np.ndarray
    tails: np.ndarray

    def coefficients(self, standard: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """And their derivatives."""
        z = standard.reshape(self.sds.shape)
        far = z**2 / (z**2 + np.log(len(z)))
        return self.sds * z * (1 + self.tails * far), self.sds * (1 + self.tails * far * (3 - 2 * far))
