"""Coefficients of agreement. Each is 1 - observed disagreement / the disagreement expected by chance.

Items are the sampled units, and the variances are by linearisation. No rater is ever compared with themselves.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy.special import stdtrit

from ..intervals import TAIL, Estimate, wilson
from ..tolerances import ROUNDING, TINY
from .votes import Votes

MOST_PAIRED_RATERS, MOST_PAIRS, FEWEST_SHARED = 200, 200, 5
UNDEFINED = Estimate(np.nan, np.nan, np.nan)


class Pair(NamedTuple):
    raters: tuple[int, int]
    n_items: int
    percent: Estimate
    kappa: Estimate


@dataclass(frozen=True)
class Counts:
    """The votes of the items that have any. A rater's repeated votes share one vote."""

    by_item: np.ndarray  # (classes, items)
    split: np.ndarray  # (classes, any): each vote that is shared among several classes
    split_item: np.ndarray

    @classmethod
    def of(cls, votes: Votes) -> Counts:
        cells, has_votes = votes.counts.tocoo(), votes.by_class.any(axis=0)
        is_split = cells.data < 1
        rater, label = np.divmod(cells.col[is_split], votes.n_classes)
        keys, place = np.unique(cells.row[is_split] * np.intp(votes.n_raters) + rater, return_inverse=True)
        split = np.zeros((votes.n_classes, len(keys)))
        split[label, place] = cells.data[is_split]
        return cls(votes.by_class[:, has_votes], split, (np.cumsum(has_votes) - 1)[keys // votes.n_raters])

    @cached_property
    def sizes(self) -> np.ndarray:
        return self.by_item.sum(axis=0).round()

    def against_rest(self, label: int) -> Counts:
        own, split = self.by_item[label], self.split[label]
        return Counts(np.array([self.sizes - own, own]), np.array([1 - split, split]), self.split_item)

    def disagreement(self, grades: np.ndarray | None) -> np.ndarray:
        """By item: the mean distance between two raters' votes; 0 if it has only one."""
        every, own = ((votes * _distance(votes, grades)).sum(axis=0) for votes in (self.by_item, self.split))
        pairs = self.sizes * (self.sizes - 1)
        return (every - np.bincount(self.split_item, own, len(every))).clip(0) * (pairs > 0) / pairs.clip(1)


@dataclass(frozen=True)
class Agreement:
    """``grades`` place the classes on an ordinal scale, where the distance is the squared difference."""

    votes: Votes
    grades: np.ndarray | None = None

    @cached_property
    def _counts(self) -> Counts:
        return Counts.of(self.votes)

    @property
    def n_items(self) -> int:
        """That two or more raters voted on."""
        return int(np.sum(self._counts.sizes > 1))

    @cached_property
    def alpha(self) -> Estimate:
        """Krippendorff's. His ordinal distance is the squared difference of the midranks among the votes."""
        if self.grades is None:
            return _alpha(self._counts, None)
        totals, order = self._counts.by_item @ (self._counts.sizes > 1), np.argsort(self.grades)
        return _alpha(self._counts, (np.cumsum(totals[order]) - totals[order] / 2)[np.argsort(order)])

    @cached_property
    def percent(self) -> Estimate:
        if not self.n_items:
            return UNDEFINED
        return _coefficient(self._observed, self._counts.sizes > 1, 1, 0)

    @cached_property
    def fleiss(self) -> Estimate:
        if not self.n_items:
            return UNDEFINED
        shares = self._counts.by_item / self._counts.sizes
        mean = shares.sum(axis=1) / shares.shape[1]
        distance = _distance(mean, self._scaled)
        expected = mean @ distance
        effect, rare = 2 * (distance @ shares - expected), 2 * (distance[mean > 0].max() - expected)
        return _coefficient(self._observed, self._counts.sizes > 1, expected, effect, rare)

    @cached_property
    def gwet(self) -> Estimate:
        """AC1, which with grades is also called AC2. Its categories are those that got a vote."""
        is_voted = np.sign(self._counts.by_item.sum(axis=1))
        if not self.n_items or (n_voted := is_voted.sum()) < 2:
            return UNDEFINED
        shares = self._counts.by_item / self._counts.sizes
        factor = (n_voted**2 - is_voted @ _distance(is_voted, self._scaled)) / (n_voted * (n_voted - 1))
        mean = shares.mean(axis=1)
        effect = 2 * factor * (mean @ shares - mean @ mean)
        return _coefficient(self._observed, self._counts.sizes > 1, 1 - factor * (1 - mean @ mean), effect)

    @cached_property
    def cohen(self) -> Estimate | None:
        """None unless there are just two raters."""
        raters = np.flatnonzero(self.votes.by_rater.any(axis=1))
        return self._pair(*raters.tolist()).kappa if len(raters) == 2 else None

    @cached_property
    def by_class(self) -> list[Estimate]:
        """The alpha of each class against all others."""
        return [_alpha(self._counts.against_rest(label), None) for label in range(self.votes.n_classes)]

    @cached_property
    def by_pair(self) -> list[Pair]:
        """Among the raters with the most votes, the pairs that share the most items."""
        raters = np.sort(np.argsort(-self.votes.by_rater.sum(axis=1), kind="stable")[:MOST_PAIRED_RATERS])
        cast = self.votes.cast[:, raters]
        shared = np.triu((cast.T @ cast).toarray().round(), 1)
        first, second = np.nonzero(shared >= FEWEST_SHARED)
        chosen = np.argsort(-shared[first, second], kind="stable")[:MOST_PAIRS]
        return [self._pair(int(raters[first[place]]), int(raters[second[place]])) for place in chosen]

    def _pair(self, first: int, second: int) -> Pair:
        n_classes = self.votes.n_classes
        tables = [self._by_column[:, rater * n_classes : (rater + 1) * n_classes] for rater in (first, second)]
        voted = [np.bincount(table.indices, minlength=self.votes.n_items) > 0 for table in tables]
        if not len(items := np.flatnonzero(voted[0] & voted[1])):
            return Pair((first, second), 0, UNDEFINED, UNDEFINED)
        one, other = (table[items].toarray().T for table in tables)
        to_one, to_other = (_distance(votes.mean(axis=1), self._scaled) for votes in (one, other))
        observed, weights = (one * _distance(other, self._scaled)).sum(axis=0), np.ones(len(items))
        expected = one.mean(axis=1) @ to_other
        effect = to_other @ one + to_one @ other - 2 * expected
        rare = (to_one + to_other)[(one + other).any(axis=1)].max() - 2 * expected
        kappa = _coefficient(observed, weights, expected, effect, rare)
        return Pair((first, second), len(items), _coefficient(observed, weights, 1, 0), kappa)

    @cached_property
    def _by_column(self) -> sp.csc_array:
        return self.votes.counts.tocsc()

    @cached_property
    def _scaled(self) -> np.ndarray | None:
        return _to_unit_range(self.grades, self._counts.by_item.sum(axis=1) > 0)

    @cached_property
    def _observed(self) -> np.ndarray:
        return self._counts.disagreement(self._scaled)


def _distance(votes: np.ndarray, grades: np.ndarray | None) -> np.ndarray:
    """From each class to these votes, summed. The classes are on the first axis."""
    if grades is None:
        return votes.sum(axis=0) - votes
    outer = np.multiply.outer
    return outer(grades**2, votes.sum(axis=0)) - 2 * outer(grades, grades @ votes) + grades**2 @ votes


def _to_unit_range(grades: np.ndarray | None, is_voted: np.ndarray) -> np.ndarray | None:
    return None if grades is None else (grades - grades[is_voted].min()) / max(np.ptp(grades[is_voted]), TINY)


def _alpha(counts: Counts, grades: np.ndarray | None) -> Estimate:
    """Only items with two votes count, each by its number of votes."""
    weights, totals = counts.sizes * (counts.sizes > 1), counts.by_item @ (counts.sizes > 1)
    if not (n_votes := weights.sum()):
        return UNDEFINED
    grades = _to_unit_range(grades, totals > 0)
    distance = _distance(totals / n_votes, grades)
    expected = totals @ distance / n_votes
    effect = 2 * (distance @ counts.by_item / counts.sizes - expected) * weights / weights.mean()
    rare = 2 * (distance[totals > 0].max() - expected)
    return _coefficient(counts.disagreement(grades), weights, expected * n_votes / (n_votes - 1), effect, rare)


def _coefficient(
    observed: np.ndarray, weights: np.ndarray, expected: float, effect: np.ndarray | float, rare: float = 0
) -> Estimate:
    """``observed`` and ``weights`` are by item, and ``effect`` is each item's influence on ``expected``.

    The interval is a score interval of the observed disagreement, so it stays open when nobody disagrees. Raters may
    also just not have met on a rare class, so its upper end allows for half an item more on which they do. ``rare``
    is that item's influence.
    """
    if expected < ROUNDING:
        return UNDEFINED
    mean, n_items = float(np.average(observed, weights=weights)), np.count_nonzero(weights)
    if n_items < 2:
        return Estimate(1 - mean / expected, np.nan, np.nan)
    influence = (observed - mean) * weights / weights.mean() - mean / expected * effect
    variance = influence.var(ddof=1) / len(influence)
    variances = np.array([variance, variance + (mean / expected * rare / n_items) ** 2 / 2])
    spread = mean * (1 - mean)
    sizes = spread / variances if min(spread, variance) > TINY else np.full(2, n_items)
    ends = wilson(np.full(2, min(mean, 1)), sizes, -stdtrit(n_items - 1, TAIL))
    value = 1 - mean / expected
    return Estimate(value, max(1 - ends[0, 1] / expected, min(value, -1)), 1 - ends[1, 0] / expected)
