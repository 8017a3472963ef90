"""The unlabeled pool, ranked: the outputs of the Positive-Unlabeled Prior widget."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from Orange.data import ContinuousVariable, DiscreteVariable, Table
from scipy.special import expit

from ..core.progress import Progress
from ..learners.model import NaiveBayesCCCNModel
from ..learners.positive_unlabeled import NaiveBayesPULearner, pu_model
from ..results.prior_estimate import PriorEstimate
from ..tables.notices import UNLABELED, Notice, label_notices
from ..tables.outputs import with_metas
from ..tables.two_class import as_target, combine, with_two_valued_class
from ..tables.validation import class_variable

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
class RankedPool:
    prior: PriorEstimate
    model: NaiveBayesCCCNModel
    two_class: Table
    all_rows: Table
    candidates: Table
    histogram: Histogram


def rank_pool(
    data: Table,
    unlabeled: Table | None,
    label: DiscreteVariable | None,
    learner: NaiveBayesPULearner,
    progress: Progress,
) -> RankedPool:
    """``label`` may be None only with a second table; all of ``data`` is then positive."""
    found: list[Notice] = []
    if unlabeled is not None:
        data, found = combine(data, unlabeled, learner.positive, label)
        two_class = data
    elif label is None:
        raise ValueError(
            "Choose the column that marks the positives; if it is not on offer, make it categorical with Edit Domain. "
            "Or connect the unlabeled rows as a second table."
        )
    else:
        data = as_target(data, label)
        two_class = with_two_valued_class(data, learner.positive)
        found = label_notices(label, data.Y, UNLABELED)
    class_variable(two_class)
    result = learner._fit_pu(two_class, progress, found, score_rows=True)
    model = pu_model(result, two_class)
    model.name = learner.name

    scores, labeled = result.log_odds(), result.training.classes[1] == two_class.Y
    probs = np.where(labeled, 1, expit(scores))
    all_rows = with_metas(data, [(ContinuousVariable(PROBABILITY, number_of_decimals=3), probs)])
    pool = np.flatnonzero(~labeled)
    candidates = all_rows[pool[np.argsort(-scores[pool], kind="stable")]]

    low, high = np.quantile(scores, [0.005, 0.995])
    edges, shown = np.linspace(low - 1e-3, high + 1e-3, HISTOGRAM_BINS + 1), scores.clip(low, high)
    parts = (np.histogram(shown, edges, weights=w.astype(float))[0] for w in (labeled, ~labeled, probs * ~labeled))
    return RankedPool(result.prior, model, two_class, all_rows, candidates, Histogram(edges, *parts))
