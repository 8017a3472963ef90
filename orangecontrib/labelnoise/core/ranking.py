"""One ranking: how likely each label is to be wrong, and what it should then be."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from .additive import margins, normalise
from .data.rows import UNCHECKED

# Standard deviations of the prior on how far answers may move the features' log-odds: their slope, their level,
# the level within one label, and the weight of each scorer's own opinion
SLOPE_SD, LEVEL_SD, LABEL_SD, OPINION_SD = 0.15, 1.5, 0.7, 0.5
SURE = 10  # log-odds beyond this are a matter of the model's tails, which answers must be able to overrule
# A class that a row is less likely to have than this gets no copy of the row.
FAINTEST_COPY = 0.1


@dataclass(frozen=True)
class Suspects:
    """By row."""

    log_odds: np.ndarray  # that the label is wrong
    rival: np.ndarray  # the likeliest other class
    rival_share: np.ndarray  # its probability, if the label is wrong
    margin: np.ndarray  # the log-odds of the features' favourite other class, without the label's evidence
    opinions: np.ndarray  # (scorers, rows): the same by each scorer, on its own scale


@dataclass(frozen=True)
class Ranking:
    """By row. Checked rows have their answers, and a suspicion of 0."""

    log_odds: np.ndarray
    p_wrong: np.ndarray
    suspicion: np.ndarray  # the share of the unchecked rows that are no more likely to be wrong
    rival: np.ndarray
    gain: np.ndarray  # how much likelier the rival is than the label
    suggested: np.ndarray  # the likeliest class
    order: np.ndarray  # the unchecked rows, from the most suspect


def find_suspects(
    scores: np.ndarray, opinions: np.ndarray, labels: np.ndarray, matrix: np.ndarray, p_noise: float
) -> Suspects:
    """Bayes' rule. ``matrix`` is the noise if there is any, which has the probability ``p_noise``."""
    # Rates of 0 leave P(wrong) at next to nothing, and the rows still in the order of their scores.
    joint = scores + np.log(np.maximum(matrix, 1e-100))[:, labels]
    rows, rival = np.arange(len(labels)), margins(joint, labels)[1]
    own, joint[labels, rows] = joint[labels, rows], -np.inf
    if_noisy = normalise(joint) - own
    log_odds = np.log(max(p_noise, 1e-4)) - np.logaddexp(np.log(max(1 - p_noise, 1e-4)), -if_noisy)
    return Suspects(log_odds, rival, joint[rival, rows], margins(scores, labels)[0], opinions)


def rank_rows(suspects: Suspects, labels: np.ndarray, answers: np.ndarray, unit: np.ndarray | None = None) -> Ranking:
    """Rows of one ``unit`` share an answer, which counts once."""
    is_open, log_odds = answers == UNCHECKED, suspects.log_odds
    if not is_open.all():
        checked = np.flatnonzero(~is_open)
        checked = checked if unit is None else checked[np.unique(unit[checked], return_index=True)[1]]
        log_odds = _taught(suspects, labels, checked, answers[checked] != labels[checked])
    order = np.flatnonzero(is_open)[np.argsort(-log_odds[is_open], kind="stable")]
    suspicion, falling = np.zeros(len(labels)), -log_odds[order]
    suspicion[order] = 1 - np.searchsorted(falling, falling) / max(len(order), 1)
    p_wrong = np.where(is_open, expit(log_odds), answers != labels)
    gain = p_wrong * suspects.rival_share - (1 - p_wrong)
    suggested = np.where(is_open, np.where(gain > 0, suspects.rival, labels), answers)
    return Ranking(log_odds, p_wrong, suspicion, suspects.rival, gain, suggested, order)


def _taught(suspects: Suspects, labels: np.ndarray, checked: np.ndarray, wrong: np.ndarray) -> np.ndarray:
    """The log-odds after a logistic regression on the answers, whose prior leaves them as they are."""
    base, opinions = SURE * np.tanh(suspects.log_odds / (2 * SURE)) * 2, suspects.opinions
    opinions = (opinions - opinions.mean(axis=1, keepdims=True)) / opinions.std(axis=1, keepdims=True).clip(1e-6)
    terms = np.vstack([SLOPE_SD * base, np.full(len(base), LEVEL_SD), OPINION_SD * opinions])
    seen, own = terms[:, checked], labels[checked]

    def loss(moves: np.ndarray) -> tuple[float, np.ndarray]:
        log_odds = base[checked] + moves[: len(seen)] @ seen + LABEL_SD * moves[len(seen) :][own]
        residual = expit(log_odds) - wrong
        gradient = np.r_[seen @ residual, LABEL_SD * np.bincount(own, residual, len(moves) - len(seen))]
        return np.logaddexp(0, log_odds).sum() - log_odds @ wrong + moves @ moves / 2, gradient + moves

    moves = minimize(loss, np.zeros(len(seen) + labels.max() + 1), jac=True, method="L-BFGS-B").x
    return base + moves[: len(seen)] @ terms + LABEL_SD * moves[len(seen) :][labels]


def relabel(ranking: Ranking, labels: np.ndarray, rng: np.random.Generator | None) -> tuple[np.ndarray, ...]:
    """Rows, classes and weights: a copy of each row for its label and for its rival, or with ``rng`` one drawn."""
    other = np.where(ranking.suggested != labels, ranking.suggested, ranking.rival)
    share = np.where(
        ranking.p_wrong < FAINTEST_COPY, 0, np.where(ranking.p_wrong > 1 - FAINTEST_COPY, 1, ranking.p_wrong)
    )
    if rng is not None:
        share = (rng.random(len(labels)) < share).astype(float)
    shares = np.column_stack([1 - share, share])
    rows, side = np.nonzero(shares)
    return rows, np.where(side, other[rows], labels[rows]), shares[rows, side]
