"""All that the model of the true class reads. Nothing here depends on an answer, so it is computed once."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd
import scipy.sparse as sp
from scipy.stats import rankdata, zscore

from ..features.copies import Copies
from ..features.rows import UNCHECKED
from ..noise.ranking import Doubt, Suspects, rank_rows
from ..randomness import make_rng, mix
from ..tolerances import NEGLIGIBLE
from .resemblance import Resemblance, sparse_one_hot

# With no answers, the log-odds of a right label rise by this much per standard deviation of the confidence.
CONFIDENCE_MEAN = 0.8
SURE = 7  # log-odds level off here, so that answers can overrule a stack that has learned the labeller's mistakes
CROSS_FITS = 5
# Among more classes, the answers teach only whether a label is wrong. They are too few to say what it should be.
MOST_TAUGHT_CLASSES = 100


@dataclass(frozen=True)
class Terms:
    """By row."""

    labels: np.ndarray
    log_odds: np.ndarray  # the prior's, that the label is wrong
    competitors: np.ndarray  # (classes, rows): the prior's log-probabilities if it is, and 0 for the label
    dense: np.ndarray  # (rows, terms): the confidence, the stack's doubt, the disagreements and the components
    indicators: sp.csr_array

    def take(self, rows: np.ndarray) -> Terms:
        by_row = self.labels[rows], self.log_odds[rows], self.competitors.take(rows, axis=1), self.dense[rows]
        return Terms(*by_row, self.indicators[rows])


@dataclass(frozen=True)
class Inputs:
    labels: np.ndarray
    suspects: Suspects
    confidence: np.ndarray | None
    resemblance: Resemblance
    votes: np.ndarray | None = None  # of other labellers: (labellers, rows), negative for none
    copies: Copies | None = None

    @cached_property
    def confidence_score(self) -> np.ndarray:
        """Its standardised rank, so that neither its scale nor its extremes play a part; 0 where it is missing."""
        scores = np.zeros(len(self.labels))
        if self.confidence is not None and (given := ~np.isnan(self.confidence)).any():
            scores[given] = np.sqrt(12) * ((rankdata(self.confidence[given]) - 0.5) / given.sum() - 0.5)
        return scores

    @cached_property
    def log_odds(self) -> np.ndarray:
        """That the label is wrong."""
        return self.suspects.log_odds() - CONFIDENCE_MEAN * self.confidence_score

    @cached_property
    def doubt(self) -> Doubt:
        return Doubt.of(self.log_odds, self.suspects.competitors, self.labels)

    @cached_property
    def disagreement(self) -> np.ndarray:
        """The share of the pairs of labellers that differ on the row."""
        assert self.votes is not None
        pairs = [*combinations([self.labels.astype(np.int16), *self.votes], 2)]
        differing = np.zeros(len(self.labels), dtype=np.int16)
        for first, second in pairs:
            differing += (first != second) & (np.minimum(first, second) >= 0)
        return differing / len(pairs)

    @property
    def has_many_classes(self) -> bool:
        return len(self.suspects.competitors) > MOST_TAUGHT_CLASSES

    @cached_property
    def suggested(self) -> np.ndarray:
        """The likeliest class."""
        no_answers = np.full(len(self.labels), UNCHECKED)
        return rank_rows(self.doubt, self.labels, no_answers).suggested

    @cached_property
    def terms(self) -> Terms:
        """With many classes they have only two, "right" and "wrong", and the labels are among the indicators."""
        if_noisy, components = _softened(self.suspects.if_noisy), self.resemblance.components()
        columns = [
            self.confidence_score,
            if_noisy - if_noisy.mean(),
            *_disagreements(self.suspects.base_margins),
            *([] if self.votes is None else _dissents(self.votes, self.labels)),
            components,
        ]
        dense = np.column_stack([column.astype(np.float32, copy=False) for column in columns])
        log_odds, indicators = _softened(self.log_odds), self.resemblance.indicators(components)
        if self.has_many_classes:
            indicators = sp.csr_array(sp.hstack([indicators, sparse_one_hot(self.labels)]))
            return Terms(np.zeros_like(self.labels), log_odds, np.zeros((2, len(dense))), dense, indicators)
        competitors = np.maximum(self.suspects.competitors, -2 * SURE, order="C")
        competitors[self.labels, np.arange(len(self.labels))] = 0
        return Terms(self.labels, log_odds, competitors, dense, indicators)

    @cached_property
    def random_numbers(self) -> np.ndarray:
        """One for each row, from its values and its label, so that it keeps its number when the table is sorted."""
        codes = self.resemblance.rows.codes
        # Sums of whole numbers are exact on any processor.
        slot_keys = make_rng(6).integers(2**52 // max(codes.layout.n_features, 64), size=codes.layout.n_slots)
        keys = mix(codes.score(slot_keys.astype(float)).astype(np.uint64)) + self.labels.astype(np.uint64)
        occurrence = pd.Series(keys).groupby(keys).cumcount().to_numpy(np.uint64)
        return mix(mix(keys) + occurrence)

    @cached_property
    def random_order(self) -> np.ndarray:
        return np.argsort(self.random_numbers)

    @cached_property
    def folds(self) -> list[np.ndarray]:
        """The rows in like parts, whatever their order in the table."""
        order = np.argsort(self.log_odds.round(3), kind="stable")
        return [np.sort(order[fold::CROSS_FITS]) for fold in range(CROSS_FITS)]

    def prepare(self) -> None:
        """Compute now what the first answer would otherwise wait for."""
        _ = self.suggested, self.random_order, self.folds, self.terms


def _softened(log_odds: np.ndarray) -> np.ndarray:
    return SURE * np.tanh(log_odds / SURE)


def _dissents(votes: np.ndarray, labels: np.ndarray) -> list[np.ndarray]:
    """Answers can then teach whose dissent to heed."""
    dissents = ((own >= 0) & (own != labels) for own in votes)
    return [one - np.float32(one.mean()) for one in dissents]


def _disagreements(margins: np.ndarray | None) -> list[np.ndarray]:
    """How much more each base model doubts the label than the others do.

    A flexible model learns a labeller's systematic mistakes as if they were true, where a stiff one cannot.
    """
    if margins is None:
        return []
    standard = [zscore(margin).clip(-3, 3) for margin in margins if margin.std() > NEGLIGIBLE]
    mean = sum(standard) / max(len(standard), 1)
    return [(margin - mean) / 2 for margin in standard]
