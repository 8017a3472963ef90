"""Whose error rates the votes can tell. Two raters who disagree do not show which of them is wrong; three do."""

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components

from ..features.rows import UNCHECKED, one_hot
from ..intervals import Z95
from ..tolerances import ROUNDING, TINY
from .votes import Votes

FEWEST_ANSWERS = 30
LEVEL = 0.001
# Among more raters than this, many who each show nothing may show something together.
LARGEST_PANEL = 10
# In standard errors. If even the best pair's agreement is less plain, the others may only lack items to show theirs.
PLAIN_AGREEMENT = 6
# With features of less skill, the raters' intervals held only three times in four.
WEAKEST_FEATURES = 0.2


def is_constant(votes: Votes) -> np.ndarray:
    """By rater: all votes are for one class, and chance does not explain it. A rule that may abstain is meant to."""
    sizes, totals = votes.by_rater.sum(axis=1), votes.by_rater.sum(axis=0)
    shares = totals[votes.by_rater.argmax(axis=1)] / (totals.sum() + TINY)
    return (np.count_nonzero(votes.by_rater, axis=1) == 1) & (shares**sizes < LEVEL) & (not votes.abstain)


def is_uninformative(votes: Votes, groups: np.ndarray) -> np.ndarray:
    """By rater: constant, or beside the only two who agree beyond chance, and so no third witness."""
    raters, constant = np.flatnonzero(votes.by_rater.any(axis=1)), is_constant(votes)
    if votes.abstain or not 2 < len(raters) <= LARGEST_PANEL:
        return constant
    shared, same = votes.pair_counts(raters)
    shares = votes.by_rater[raters] / votes.by_rater[raters].sum(axis=1, keepdims=True)
    chance = shares @ shares.T
    # Of Cohen's kappa, between raters who guess
    variance = chance + chance**2 - shares**2 @ shares.T - shares @ shares.T**2
    z = np.abs(same - shared * chance) / np.sqrt((shared * variance).clip(ROUNDING))
    z *= (groups[raters] != groups[raters, None]) & ~constant[raters] & ~constant[raters, None]
    witnesses = np.unique(groups[raters[(z > Z95).any(axis=1)]])
    if len(witnesses) != 2 or z.max() < PLAIN_AGREEMENT:
        return constant
    return constant | (~np.isin(groups, witnesses) & votes.by_rater.any(axis=1))


def is_identifiable(votes: Votes, groups: np.ndarray, evidence_term: np.ndarray | None) -> np.ndarray:
    """By rater. Raters with the same number in ``groups`` are one witness.

    The agreement of a pair gives the product of their skills. Those products give each skill only where the graph of
    pairs has a cycle of odd length, or where answers or features tell the skill of some.
    """
    has_votes, n_raters = votes.by_rater.any(axis=1), votes.n_raters
    if evidence_term is not None and _skill_of_features(votes, evidence_term) >= WEAKEST_FEATURES:
        return np.asarray(has_votes)
    if n_raters == 1 and votes.cast.max() >= 3:  # counts of unnamed raters' votes, who are taken to be alike
        return np.asarray(has_votes)
    if votes.abstain:  # then every rater says something of every item
        return has_votes & (has_votes.sum() > 2 or _has_answers(np.sum(votes.answers != UNCHECKED), votes.n_items))
    uninformative = is_uninformative(votes, groups)
    membership = sp.csr_array((1.0 * ~uninformative, (np.arange(n_raters), groups)), shape=(n_raters, n_raters))
    witnesses = votes.cast @ membership
    witnesses.eliminate_zeros()
    sizes, is_answered = np.diff(witnesses.indptr), votes.answers != UNCHECKED
    first, second = (witnesses.indices[witnesses.indptr[:-1][sizes == 2] + place] for place in (0, 1))
    pairs = sp.csr_array((np.ones(len(first)), (first, second)), shape=(n_raters, n_raters))

    team = connected_components(pairs, directed=False)[1]
    team_of_item = team[witnesses.indices[witnesses.indptr[:-1][sizes > 0]]]
    n_answers = np.bincount(team_of_item, is_answered[sizes > 0], n_raters)
    n_items = np.bincount(team_of_item, minlength=n_raters)
    # In the bipartite double cover, only an odd cycle leads from a rater to that rater's double.
    side = connected_components(sp.bmat([[None, pairs], [pairs, None]]), directed=False)[1]
    in_triple = np.bincount(team, witnesses.T @ (sizes > 2), n_raters) > 0
    found = ((side[:n_raters] == side[n_raters:]) | (in_triple | _has_answers(n_answers, n_items))[team])[groups]
    found &= has_votes & ~uninformative
    is_settled = is_answered | (votes.cast @ found > 0)
    return found | (uninformative & _has_answers(votes.cast.T @ is_settled, votes.cast.sum(axis=0).round()))


def _skill_of_features(votes: Votes, evidence_term: np.ndarray) -> float:
    """Their balanced accuracy against the votes, from 0 for chance to 1."""
    totals = votes.by_class.sum(axis=1)
    hits = (votes.by_class * one_hot(evidence_term.argmax(axis=0), votes.n_classes)).sum(axis=1)
    recalls = hits[totals > 0] / totals[totals > 0]
    return float((recalls.sum() - 1) / (len(recalls) - 1)) if len(recalls) > 1 else 0.0


def _has_answers(n_answers: np.ndarray, n_items: np.ndarray | int) -> np.ndarray:
    return (n_answers > 0) & (n_answers >= np.minimum(n_items, FEWEST_ANSWERS))
