"""One label from several votes: Dawid and Skene's EM, as it is or tempered for real raters."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import entr, logit

from ...progress import Progress
from ..features.additive import normalise, probabilities
from ..features.rows import UNCHECKED
from ..tolerances import NEVER, ROUNDING, TINY
from .votes import Votes

# Raters are tallied against this mix of the posterior and the votes, so that EM cannot talk itself into a few of them.
VOTE_SHARE = 0.2
# Each row of a rater's matrix is shrunk by this many votes towards the pooled matrix.
SHRINKING_VOTES = 10
# EM starts from these odds against an item's only vote.
LONE_DOUBT = 0.2
STEPS, TOLERANCE = 50, 1e-4
LIKELIHOOD_STEPS, LIKELIHOOD_TOLERANCE = 5000, 1e-8


@dataclass(frozen=True)
class Pooled:
    votes: Votes
    probabilities: np.ndarray  # (classes, items)
    class_shares: np.ndarray
    matrices: np.ndarray
    evidence_term: np.ndarray | None = None  # (classes, items): the features' log-likelihood ratios
    log_likelihood: float | None = None
    converged: bool = True


def by_majority(votes: Votes) -> Pooled:
    winners = votes.shares == votes.shares.max(axis=0)
    winners = winners / winners.sum(axis=0)
    return Pooled(votes, votes.shares, _class_shares(votes, winners), _normalised(votes.tally(winners) + TINY))


def by_likelihood(votes: Votes, progress: Progress) -> Pooled:
    """Plain maximum likelihood, started from the vote shares."""
    # Few raters take the most steps, and have few distinct patterns of votes.
    first, pattern, sizes = votes.patterns()
    distinct = votes.take(first)
    posterior, before = distinct.shares, -np.inf
    for step in range(LIKELIHOOD_STEPS):
        progress(1 - 0.98**step)
        posterior = posterior * sizes
        shares, matrices = _class_shares(distinct, posterior), _normalised(distinct.tally(posterior) + NEVER)
        posterior = distinct.log_likelihood(matrices) + np.log(shares)[:, None]
        likelihood = float(normalise(posterior) @ sizes)
        if converged := likelihood - before < LIKELIHOOD_TOLERANCE * max(1, votes.n_items / 100):
            break
        before = likelihood
    return Pooled(votes, posterior.take(pattern, axis=1), shares, matrices, None, likelihood, converged)


def tempered(votes: Votes, evidence_term: np.ndarray | None, progress: Progress) -> Pooled:
    pooled = shrunk_em(votes, evidence_term, progress)
    return replace(pooled, probabilities=probabilities(tempered_scores(pooled)))


def tempered_scores(pooled: Pooled) -> np.ndarray:
    """Raters err on the same hard items, so n votes are worth about the square root of n."""
    votes = pooled.votes
    scores = (
        votes.log_likelihood(pooled.matrices) + np.log(pooled.class_shares)[:, None] + _or_zero(pooled.evidence_term)
    )
    return scores / np.sqrt(votes.by_class.sum(axis=0).clip(1))


def shrunk_em(votes: Votes, evidence_term: np.ndarray | None, progress: Progress) -> Pooled:
    posterior = votes.shares
    if evidence_term is not None:
        # Tallied against their own lone votes, raters look perfect, and EM would never leave that start.
        is_lone = (votes.by_class.sum(axis=0).round() == 1) & (votes.answers == UNCHECKED)
        posterior = np.where(is_lone, probabilities(np.log(posterior + LONE_DOUBT) + evidence_term), posterior)
    for step in range(STEPS):
        progress(step / STEPS)
        mixed = (1 - VOTE_SHARE) * posterior + VOTE_SHARE * votes.shares
        counts, shares = votes.tally(mixed), _class_shares(votes, mixed)
        matrices = _normalised(counts + SHRINKING_VOTES * expected_matrices(votes, counts))
        before, posterior = (
            posterior,
            votes.log_likelihood(matrices) + np.log(shares)[:, None] + _or_zero(evidence_term),
        )
        normalise(posterior)
        if np.abs(posterior - before).sum() <= TOLERANCE * posterior.size:
            break
    return Pooled(votes, posterior, shares, matrices, evidence_term)


def expected_matrices(votes: Votes, counts: np.ndarray) -> np.ndarray:
    """The pooled matrix, with its diagonal scaled by each rater's odds of being right.

    Rules that abstain are unlike each other, and are each expected to ignore the class.
    """
    if votes.abstain:
        return np.broadcast_to(_normalised(counts.sum(axis=1, keepdims=True) + 0.5), counts.shape)
    pooled, identity = counts.sum(axis=0) + (np.eye(votes.n_classes) + 1 / votes.n_classes) / 2, np.eye(votes.n_classes)
    accuracy = np.trace(pooled) / pooled.sum()
    right = (np.trace(counts, axis1=1, axis2=2) + SHRINKING_VOTES * accuracy) / (
        counts.sum(axis=(1, 2)) + SHRINKING_VOTES
    )
    return _normalised(pooled * (1 + identity * np.expm1(logit(right) - logit(accuracy))[:, None, None]))


def worth_of_a_vote(pooled: Pooled) -> np.ndarray:
    """By item: the bits that one more vote, by an average rater, is expected to tell about its class."""
    matrix = _normalised((pooled.matrices * pooled.votes.by_rater.sum(axis=1)[:, None, None]).sum(axis=0) + TINY)
    bits = entr(matrix.T @ pooled.probabilities).sum(axis=0) - entr(matrix).sum(axis=1) @ pooled.probabilities
    return bits.clip(0) / np.log(2)


def _class_shares(votes: Votes, posterior: np.ndarray) -> np.ndarray:
    return _normalised(posterior @ votes.is_heard + ROUNDING)


def _normalised(counts: np.ndarray) -> np.ndarray:
    return counts / counts.sum(axis=-1, keepdims=True)


def _or_zero(evidence_term: np.ndarray | None) -> np.ndarray | int:
    return 0 if evidence_term is None else evidence_term
