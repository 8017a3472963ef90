"""Whether a user's probabilities were made without the labels, by the labeller, or by a model that had seen them."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum
from functools import cached_property

import numpy as np
from scipy.special import softmax
from scipy.stats import binom, poisson, rankdata

from ..features.rows import one_hot
from ..setting import NoiseSetting
from ..stack.scores import Kind, Scores
from ..stack.stacking import Stacker
from ..tolerances import ROUNDING

LEVEL, CLEAR_Z = 0.001, 3
FLAWLESS = 0.003  # the share of a labeller's labels that may have been edited since
# A labeller is often close to a tie. Of its doubtful rows, at least this share are won by no more than this margin.
DOUBTFUL, CLOSE, CLOSE_SHARE = 0.5, 0.1, 0.08
ALIKE = 0.4  # the rank correlation with our own scores, from which probabilities repeat what those say
COARSE = 0.04  # the votes of a few rows come in steps of at least this
# So many unanimous misses must be lacking; fewer if the probabilities correlate so well with ours that little is lost.
MANY_MISSES, SOME_MISSES, REDUNDANT = 40, 8, 0.7
ROWS_PER_STRATUM = 25
HARDLY_ANY = 0.15  # of the misses that the probabilities themselves expect


class Origin(Enum):
    HELD_OUT = "made without the row's label"
    LABELLER = "the label is their likeliest class"
    FITTED = "their model was trained on these rows"


def own_probabilities(scores: Scores) -> np.ndarray:
    """Of the sample's labels as they are, from our own base learners alone: (classes, rows)."""
    rows = scores.sample.rows
    ours = [model.scores for model in scores.models if model.source.kind is not Kind.EXTERNAL]
    stacking = Stacker(ours, rows).fit(NoiseSetting.known(np.eye(rows.n_classes)))
    return softmax(stacking.scores(ours), axis=0)


def origin_of(given: np.ndarray, ours: np.ndarray, labels: np.ndarray, cluster: np.ndarray) -> Origin:
    """``given`` and ``ours`` are (classes, rows). Rows of one ``cluster`` are no independent evidence."""
    known = np.isfinite(given).all(axis=0)
    found = Comparison(given[:, known], ours[:, known], labels[known], cluster[known])
    if len(found.labels) and found.missed.mean() <= FLAWLESS:
        if not found.misses_less:
            return Origin.HELD_OUT
        return Origin.FITTED if found.is_memorised else Origin.LABELLER
    is_fitted = found.fits_better and (found.counts_own_vote or found.leans_to_the_label)
    return Origin.FITTED if is_fitted else Origin.HELD_OUT


@dataclass(frozen=True)
class Comparison:
    """A better model beats ours too, so each test looks for something that only the row's own label explains."""

    given: np.ndarray
    ours: np.ndarray
    labels: np.ndarray
    cluster: np.ndarray

    def of_label(self, probabilities: np.ndarray) -> np.ndarray:
        return probabilities[self.labels, np.arange(len(self.labels))]

    @cached_property
    def top(self) -> np.ndarray:
        return self.given.max(axis=0, initial=0)

    @cached_property
    def missed(self) -> np.ndarray:
        return self.of_label(self.given) < self.top - ROUNDING

    @property
    def misses_less(self) -> bool:
        """By the sign test. Probabilities that do not can hide no mistake that ours see."""
        by_us = self.ours.argmax(axis=0) != self.labels
        theirs, ours = np.sum(self.missed & ~by_us), np.sum(by_us & ~self.missed)
        return bool(binom.cdf(theirs, theirs + ours, 0.5) < LEVEL)

    @property
    def fits_better(self) -> bool:
        """By the Brier score."""
        is_label = one_hot(self.labels, len(self.given))
        return self._exceeds(((self.ours - is_label) ** 2 - (self.given - is_label) ** 2).sum(axis=0), CLEAR_Z)

    @property
    def is_memorised(self) -> bool:
        """A label that was learned by heart wins clearly, and least so where our scores speak against it."""
        if np.ptp(self.top) < ROUNDING:
            return True
        margin = self.top - np.partition(self.given, -2, axis=0)[-2]
        if np.sum(margin <= CLOSE) > CLOSE_SHARE * np.sum(margin <= DOUBTFUL):
            return False
        ranks = rankdata(self.top), rankdata(self.of_label(self.ours))
        return bool(np.ptp(ranks[1]) > 0 and np.corrcoef(*ranks)[0, 1] > ALIKE)

    @property
    def counts_own_vote(self) -> bool:
        """Among its own neighbours, or in its own leaf, a row always has one vote for its label.

        Held out, a class without a vote would be the label nearly as often as a class with the fewest.
        """
        unanimous, nearly = self.top > 1 - ROUNDING, self.top > 1 - COARSE
        if unanimous.sum() <= 0.8 * nearly.sum() or unanimous.all() or not self.of_label(self.given).all():
            return False
        doubt = 1 - self.top[~unanimous]
        is_least = doubt <= np.quantile(doubt, 0.25)
        is_outvoted = self.of_label(self.given)[~unanimous] <= doubt + ROUNDING
        expected = unanimous.sum() * is_outvoted[is_least].mean()
        is_redundant = np.corrcoef(self.given.ravel(), self.ours.ravel())[0, 1] > REDUNDANT
        return bool(expected >= (SOME_MISSES if is_redundant else MANY_MISSES))

    @property
    def leans_to_the_label(self) -> bool:
        """A blend of the features' verdict and the row's own label is right more often than it claims.

        And among rows with the same blend, the label goes against the features. That takes many misses to show,
        so where there are hardly any, it is enough that the label does not go with the features.
        """
        n_missed, expected = self.missed.sum(), (1 - self.top).sum()
        if poisson.cdf(n_missed, expected) >= LEVEL:
            return False
        terms = sum(
            _within(stratum, self.labels == label) * _within(stratum, ours)
            for label, (stratum, ours) in enumerate(zip(map(_strata, self.given), self.ours, strict=True))
        )
        return self._exceeds(-np.asarray(terms), -1 if n_missed <= HARDLY_ANY * expected else CLEAR_Z)

    def _exceeds(self, by_row: np.ndarray, z: float) -> bool:
        """Whether the total is above so many standard errors."""
        by_cluster = np.bincount(np.unique(self.cluster, return_inverse=True)[1], by_row)
        return bool(by_cluster.sum() > z * (np.sqrt(by_cluster @ by_cluster) + ROUNDING))


def _strata(values: np.ndarray) -> np.ndarray:
    return (rankdata(values, "min") // ROWS_PER_STRATUM).astype(np.intp)


def _within(stratum: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The deviations from each stratum's mean."""
    return values - (np.bincount(stratum, values) / np.bincount(stratum).clip(1))[stratum]
