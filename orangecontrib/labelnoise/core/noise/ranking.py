"""One ranking: how likely each label is to be wrong, and what it should then be."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit

from ..features.additive import margins, normalise
from ..features.rows import UNCHECKED
from ..tolerances import NEVER, ROUNDING, TINY

# A class that a row is less likely to have than this gets no copy of the row.
FAINTEST_COPY = 0.1


class Doubt(NamedTuple):
    """By row."""

    log_odds: np.ndarray  # that the label is wrong
    competitor: np.ndarray  # the likeliest class if it is
    p_competitor: np.ndarray  # its probability in that case

    @classmethod
    def of(cls, log_odds: np.ndarray, competitors: np.ndarray, labels: np.ndarray) -> Doubt:
        competitor = 1 - labels if len(competitors) == 2 else competitors.argmax(axis=0)
        return cls(log_odds, competitor, np.exp(competitors.max(axis=0)))


@dataclass(frozen=True)
class Suspects:
    """What the features say of each row, without any answer."""

    if_noisy: np.ndarray  # the log-odds that the label is wrong, if any are
    p_noise: float  # that any are
    competitors: np.ndarray  # (classes, rows): the log-probability of each class, if the label is wrong
    margin: np.ndarray  # the log-odds of the features' favourite other class, without the label's evidence
    base_margins: np.ndarray | None = None  # the same by each base model: (models, rows)

    def log_odds(self) -> np.ndarray:
        """That the label is wrong."""
        return np.log(max(self.p_noise, 1e-4)) - np.logaddexp(np.log(max(1 - self.p_noise, 1e-4)), -self.if_noisy)


@dataclass(frozen=True)
class Ranking:
    """By row. Checked rows have their answers, and a suspicion of 0."""

    log_odds: np.ndarray
    p_wrong: np.ndarray
    competitor: np.ndarray  # the likeliest other class
    gain: np.ndarray  # how much likelier the competitor is than the label
    suggested: np.ndarray  # the likeliest class
    is_open: np.ndarray  # not checked

    @cached_property
    def order(self) -> np.ndarray:
        """The unchecked rows, from the most suspect."""
        return np.flatnonzero(self.is_open)[_falling(self.log_odds[self.is_open])]

    @cached_property
    def suspicion(self) -> np.ndarray:
        """The share of the unchecked rows that are no more likely to be wrong."""
        order, suspicion = self.order, np.zeros(len(self.log_odds))
        # Equal rows share the place of the first of them.
        places = np.maximum.accumulate(np.arange(len(order)) * (np.diff(self.log_odds[order], prepend=np.inf) != 0))
        suspicion[order] = 1 - places / max(len(order), 1)
        return suspicion


def find_suspects(scores: np.ndarray, labels: np.ndarray, matrix: np.ndarray, p_noise: float) -> Suspects:
    """Bayes' rule. ``matrix`` is the noise if there is any, which has the probability ``p_noise``."""
    # Rates of 0 leave P(wrong) at next to nothing, and the rows still in the order of their scores.
    if_noisy, competitors = against_label(scores + np.log(np.maximum(matrix, NEVER))[:, labels], labels)
    return Suspects(if_noisy, p_noise, competitors, margins(scores, labels)[0])


def allowing_for_overlap(
    suspects: Suspects, p_label: np.ndarray, distinctness: float, share_wrong: float | None
) -> Suspects:
    """As far as the rates may be overlap, they cannot say which label is the less reliable: the unlikelier one is.

    ``p_label`` is each label's held-out probability. P(wrong) keeps its mean, unless ``share_wrong`` is given.
    """
    log_odds = distinctness * suspects.if_noisy - (1 - distinctness) * logit(p_label.clip(TINY, 1 - TINY))
    wanted = np.clip(share_wrong or expit(suspects.if_noisy).mean(), TINY, 1 - TINY)
    limit = np.abs(log_odds).max() - 2 * logit(TINY)
    level = brentq(lambda shift: expit(log_odds + shift).mean() - wanted, -limit, limit, xtol=ROUNDING)
    return replace(suspects, if_noisy=log_odds + level)


def against_label(logits: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The log-odds that the label is wrong, and each class's log-probability if it is. ``logits`` is overwritten."""
    own = labels, np.arange(len(labels))
    if_right, logits[own] = logits[own], -np.inf
    if len(logits) == 2:
        if_wrong = logits.max(axis=0)
        return if_wrong - if_right, logits - if_wrong
    return normalise(logits) - if_right, np.log(logits, out=logits)


def rank_rows(doubt: Doubt, labels: np.ndarray, answers: np.ndarray) -> Ranking:
    (log_odds, competitor, p_competitor), is_open = doubt, answers == UNCHECKED
    p_wrong = np.where(is_open, expit(log_odds), answers != labels)
    gain = p_wrong * p_competitor - (1 - p_wrong)
    suggested = np.where(is_open, np.where(gain > 0, competitor, labels), answers)
    return Ranking(log_odds, p_wrong, competitor, gain, suggested, is_open)


def _falling(values: np.ndarray) -> np.ndarray:
    """The quicker sort orders ties differently on each processor."""
    order = np.argsort(-values)
    return order if np.diff(values[order]).all() else np.argsort(-values, kind="stable")


def relabel(ranking: Ranking, labels: np.ndarray, *, weighted: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Rows, classes and weights to train on.

    If ``weighted``, a row has a copy for its label and one for its likeliest other class, each with its probability.
    Otherwise it has the one of them that is likelier than not, if any.
    """
    is_open = ranking.is_open
    p_other = np.where(is_open, ranking.gain + 1 - ranking.p_wrong, ranking.p_wrong)
    other = np.where(is_open, ranking.competitor, ranking.suggested)
    shares = np.column_stack([1 - ranking.p_wrong, p_other])
    weights = (
        np.where(shares > 1 - FAINTEST_COPY, 1, shares * (shares > FAINTEST_COPY)) if weighted else (shares > 0.5) * 1.0
    )
    rows, side = np.nonzero(weights)
    return rows, np.where(side, other[rows], labels[rows]), weights[rows, side]
