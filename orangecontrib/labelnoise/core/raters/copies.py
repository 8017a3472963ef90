"""Raters who copy each other, or a common source. Counted apart, they would outvote better raters."""

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components
from scipy.stats import binom

from ..features.rows import UNCHECKED, one_hot
from ..tolerances import ROUNDING
from .votes import Votes

FEWEST_SHARED = 30
MOST_COMPARED, MOST_TESTED = 200, 20
# A pair is looked into if it disagrees less than this part of what pairs typically do. Below the second part,
# its votes are as good as the same.
SUSPECT, IDENTICAL = 0.7, 0.03
# Below this, two raters agree mostly because both favour one class.
LOWEST_KAPPA = 0.75
LEVEL = 0.001
# In standard errors
BEYOND_CHANCE = 3
# Raters with the same votes are taken for two experts only if the others' agreement is known to within this part.
PRECISE = 0.15


def copy_groups(votes: Votes, evidence_term: np.ndarray | None = None) -> np.ndarray:
    """By rater: a number that copies share. Two experts agree closely too, and only other witnesses can tell."""
    alone = np.arange(votes.n_raters)
    raters = np.sort(np.argsort(-votes.by_rater.sum(axis=1), kind="stable")[:MOST_COMPARED])
    shared, same = votes.pair_counts(raters)
    varies = np.count_nonzero(votes.by_rater[raters], axis=1) > 1
    compared = (shared >= FEWEST_SHARED) & ~np.eye(len(raters), dtype=bool) & varies & varies[:, None]
    if votes.abstain or not compared.any():
        return alone
    apart = np.where(compared, 1 - same / shared.clip(1), np.inf)
    typical = apart[compared].mean()
    shares = votes.by_rater[raters] / votes.by_rater[raters].sum(axis=1, keepdims=True).clip(1)
    kappa = 1 - apart / (1 - shares @ shares.T).clip(ROUNDING)
    suspect = (apart < SUSPECT * typical) & (kappa >= LOWEST_KAPPA)
    by_chance = binom.cdf((shared - same)[suspect].round(), shared[suspect].round(), typical)
    suspect[suspect] = by_chance < LEVEL / (compared.sum() / 2)  # among many pairs, some agree by luck
    copying = suspect & (apart <= IDENTICAL * typical)
    closest = np.lexsort((same.sum(axis=1), apart.min(axis=1)))
    found, cleared = np.zeros_like(suspect), np.zeros_like(suspect)
    for place in closest[suspect[closest].any(axis=1)][:MOST_TESTED]:
        whole, left = _agreement_of_others(votes, raters[place], raters[suspect[place]], evidence_term)
        if len(whole) < FEWEST_SHARED:
            continue
        for partner in np.flatnonzero(suspect[place]):
            # If the two err independently, kappa is the product of their skills, so each skill is at least kappa.
            excess = left - (1 - kappa[place, partner] ** 2) * whole
            error = excess.std() / np.sqrt(len(excess))
            found[place, partner] = excess.mean() > BEYOND_CHANCE * error
            cleared[place, partner] = excess.mean() < error < PRECISE * whole.mean()
    copying = found | (copying & ~cleared & ~cleared.T)
    first, second = raters[np.array(np.nonzero(copying))]
    links = sp.csr_array((np.ones(len(first)), (first, second)), shape=(votes.n_raters, votes.n_raters))
    return connected_components(links, directed=False)[1]


def counted_once(votes: Votes, groups: np.ndarray) -> Votes:
    """The copies that voted on an item share one vote."""
    if len(np.unique(groups)) == votes.n_raters:
        return votes
    membership = sp.csr_array((np.ones(votes.n_raters), (np.arange(votes.n_raters), groups)))
    cells, n_copies = votes.counts.tocoo(), votes.cast.sign() @ membership
    n_copies.sort_indices()
    return votes.with_weights(cells.data / n_copies[cells.row, groups[cells.col // votes.n_classes]])


def _agreement_of_others(
    votes: Votes, rater: int, partners: np.ndarray, evidence_term: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """By item: how far two other witnesses agree beyond chance, and how far beyond what this rater's vote explains.

    The true class would explain all of it. Answers and features are witnesses too.
    """
    own = votes.take(items := np.flatnonzero(votes.cast[:, [rater]].toarray()))
    labels = own.counts[:, rater * votes.n_classes : (rater + 1) * votes.n_classes].toarray().argmax(axis=1)
    others = own.without([rater, *partners.tolist()]).by_class.copy()
    answered = np.flatnonzero(own.answers != UNCHECKED)
    others[own.answers[answered], answered] += 1
    if evidence_term is not None:
        others[evidence_term[:, items].argmax(axis=0), np.arange(len(items))] += 1
    has_pair = others.sum(axis=0).round() > 1
    if not has_pair.any():
        return np.empty(0), np.empty(0)
    others, labels = others[:, has_pair].T, labels[has_pair]
    sizes = others.sum(axis=1)
    agreeing, shares = (others * (others - 1)).sum(axis=1) / (sizes * (sizes - 1)), others / sizes[:, None]
    by_label = (
        one_hot(labels, votes.n_classes) @ shares / np.bincount(labels, minlength=votes.n_classes).clip(1)[:, None]
    )

    def beyond(expected: np.ndarray) -> np.ndarray:
        return agreeing + (expected * (expected - 2 * shares)).sum(axis=1)

    return beyond(shares.mean(axis=0)), beyond(by_label[labels])
