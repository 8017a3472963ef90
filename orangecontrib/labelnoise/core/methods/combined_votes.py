"""A consensus by any method, in which copies count once and no rate that the votes cannot tell has a say."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...progress import Progress
from ..features.additive import probabilities
from ..features.rows import UNCHECKED
from ..raters.consensus import Pooled, by_likelihood, by_majority, tempered, tempered_scores
from ..raters.copies import copy_groups, counted_once
from ..raters.identifiability import is_identifiable, is_uninformative
from ..raters.votes import Votes
from .consensus_features import FeatureEvidence, with_features


@dataclass(frozen=True)
class CombinedVotes:
    pooled: Pooled  # on all the evidence
    by_votes: np.ndarray  # (classes, items): the probabilities without what an item's own features say
    groups: np.ndarray  # by rater: a number that copies share
    is_judged: np.ndarray  # by rater
    has_confidence: np.ndarray  # by item; otherwise its probabilities are merely the shares of its votes


def combine_votes(
    votes: Votes, readings: Votes, evidence: FeatureEvidence | None, method: str, progress: Progress
) -> CombinedVotes:
    """``readings`` are the same votes with each fresh repeat counted, as ``"em"`` takes them."""
    evidence_term = None if evidence is None else evidence.evidence_term
    groups = copy_groups(votes, evidence_term)
    once = counted_once(votes, groups)
    if evidence is not None:
        pooled = with_features(once, evidence, progress)
    elif method == "auto":
        pooled = tempered(once, None, progress)
    elif method == "em":
        pooled = by_likelihood(counted_once(readings, groups), progress)
    else:
        pooled = by_majority(once)
    by_votes = pooled.probabilities
    if evidence is not None:
        by_votes = probabilities(tempered_scores(replace(pooled, evidence_term=None)))

    is_judged = is_identifiable(votes, groups, evidence_term)
    has_confidence = (votes.cast @ is_judged > 0) | (votes.answers != UNCHECKED) | (votes.abstain & is_judged.any())
    if (is_open := votes.is_heard & ~has_confidence).any():
        by_votes = np.where(is_open, _vote_shares(once, is_uninformative(votes, groups)), by_votes)
        pooled = replace(pooled, probabilities=np.where(is_open, by_votes, pooled.probabilities))
    return CombinedVotes(pooled, by_votes, groups, is_judged, has_confidence)


def _vote_shares(votes: Votes, uninformative: np.ndarray) -> np.ndarray:
    """A rater whose votes tell nothing breaks no tie."""
    others = votes.without(np.flatnonzero(uninformative).tolist())
    return np.where(others.by_class.any(axis=0), others.shares, votes.shares)
