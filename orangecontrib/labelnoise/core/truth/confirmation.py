"""Which suggested labels the answers confirm, and the spot checks that would confirm more.

The features cannot tell a wrong label from an unusual row, so only answers can show that changing labels pays. Each
answer is compared with the suggestion of a model that has not seen it, and counts only if its row came up by chance:
in a random sample, or in a spot check. Spot checks go by permanent random numbers: every row has one, and the
suggested changes with the lowest numbers are a simple random sample of all, however the suggestions have moved since.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import betainc, betaincinv

from ..intervals import TAIL
from ..noise.ranking import Ranking
from ..tolerances import UNDERFLOW

# A change is considered only if its class is likelier than the label by this much. Closer calls gain next to nothing.
LEAST_GAIN = 0.2
# Changes are released if the chance that they do more harm than good is below the first number, and the wrong labels
# that they add, averaged over that doubt, are fewer than the second.
MOST_RISK, MOST_EXPECTED_HARM = 0.1, 0.3
# One of several kinds of change may do well by chance, so by itself it must do better.
MOST_RISK_OF_A_KIND = 0.02
# Spot checks end at so many, or once the chance of harm has left this range. They go on beyond the release, so that
# the next answer is unlikely to take it back.
MOST_SPOT_CHECKS, SETTLED_RISK, HOPELESS_RISK = 90, 0.005, 0.9
SPOT_CHECKS_AT_ONCE = 20
SURE_SUCCESS = 0.9


@dataclass(frozen=True)
class Tally:
    """Of a sample of changes: those that would have mended a wrong label, and those that may spoil a right one."""

    mended: float
    spoiled: float
    break_even: float  # the rate of success at which the changes that are left neither gain nor lose
    n_left: int
    n_unsampled: int = 0  # those that are left, and the top suspects that were answered

    @property
    def risk(self) -> float:
        """That the changes which are left spoil more labels than they mend, from a flat prior."""
        return float(betainc(1 + self.mended, 1 + self.spoiled, self.break_even))

    @property
    def gain(self) -> np.ndarray:
        """The wrong labels that a change which is left removes on balance: the median, and the ends of its interval."""
        success = betaincinv(1 + self.mended, 1 + self.spoiled, [0.5, TAIL, 1 - TAIL])
        return (2 * (success - self.break_even) * self.n_unsampled / max(self.n_left, 1)).clip(-1, 1)

    def releases(self, most_risk: float) -> bool:
        a, b = 1 + self.mended, 1 + self.spoiled
        # The mean of max(break_even - p, 0) under Beta(a, b)
        shortfall = self.break_even * self.risk - a / (a + b) * betainc(a + 1, b, self.break_even)
        return bool(self.risk < most_risk and 2 * shortfall * self.n_left < MOST_EXPECTED_HARM)


@dataclass(frozen=True)
class Confirmation:
    """Arrays are by row. Of the rows that are checked as one, only one takes part."""

    ranking: Ranking  # in which no answered row has seen its own answer
    labels: np.ndarray
    untaught: np.ndarray  # the class that was suggested before any answer
    answers: np.ndarray
    is_open: np.ndarray  # in doubt, and without a response
    is_asked: np.ndarray  # answered under the goal "fix"
    design_weight: np.ndarray  # of an answered row of a random sample, and 0 elsewhere
    random_number: np.ndarray

    @cached_property
    def pending(self) -> np.ndarray:
        """The rows without an answer whose label may be changed."""
        return self._changes[self.is_open[self._changes]]

    @cached_property
    def overall(self) -> Tally:
        return self._tally(self._changes)

    @property
    def is_refuted(self) -> bool:
        """By answers, and not by the rows that still wait for one."""
        rows, weights = self._sample(self._changes)
        return Tally(*self._outcomes(rows, weights * ~self.is_open[rows]), 0.5, 0).risk > HOPELESS_RISK

    @property
    def counts(self) -> tuple[int, int]:
        """The checks whose answer was the suggestion, and all of them."""
        rows, _ = self._sample(self._changes)
        return int(np.sum(self.answers[rows] == self.ranking.competitor[rows])), int(np.sum(~self.is_open[rows]))

    @property
    def refutes_the_untaught(self) -> bool:
        """No answer has taught these suggestions, so every answer tests them."""
        was_suggested = self.untaught != self.labels
        mended, spoiled = (np.sum(was_suggested & (self.answers == one)) for one in (self.untaught, self.labels))
        return self.is_refuted or Tally(mended, spoiled, 0.5, 0).risk > HOPELESS_RISK

    @cached_property
    def released(self) -> np.ndarray:
        """All together. Failing that, those that no answer has taught, whose checks cannot have gaps."""
        changes = self._changes
        untaught = changes[self.untaught[changes] == self.ranking.competitor[changes]]
        if self.overall.releases(MOST_RISK):
            return self._released(changes)
        return np.union1d(self._released(changes), self._released(untaught))

    @property
    def needs_no_check(self) -> np.ndarray:
        """The released changes that both the model and the spot checks find too sure to be worth an answer."""
        mended, spoiled, released = self.overall.mended, self.overall.spoiled, self.released
        is_borne_out = (1 + mended) / (2 + mended + spoiled) > SURE_SUCCESS
        return released[is_borne_out & (self.ranking.gain[released] > 2 * SURE_SUCCESS - 1)]

    def _released(self, changes: np.ndarray) -> np.ndarray:
        """A kind of change is a label with a suggestion. It is released by its own checks, or with all the others."""
        together = self._tally(changes).releases(MOST_RISK)
        kinds = self.labels[changes].astype(np.int64) * len(self.labels) + self.ranking.competitor[changes]
        is_released = np.full(len(changes), together)
        for kind in np.unique(kinds[~self.is_open[changes]]):
            own = self._tally(changes[kinds == kind])
            is_released[kinds == kind] = own.mended >= own.spoiled if together else own.releases(MOST_RISK_OF_A_KIND)
        return changes[is_released & self.is_open[changes]]

    @cached_property
    def to_check(self) -> np.ndarray:
        """The next spot checks. Once the matter is settled, only those that keep the sample whole."""
        in_turn, n_taken = self._spot_checks(self._changes)
        is_settled = self.overall.releases(SETTLED_RISK) or self.is_refuted
        due = in_turn[: n_taken if is_settled else max(n_taken, MOST_SPOT_CHECKS)]
        return due[self.is_open[due]][:SPOT_CHECKS_AT_ONCE]

    @cached_property
    def _changes(self) -> np.ndarray:
        """Answered or not, in the order of their random numbers."""
        takes_part = self.is_open | self.is_asked | (self.design_weight > 0)
        rows = np.flatnonzero(takes_part & (self.ranking.gain > LEAST_GAIN))
        return rows[np.argsort(self.random_number[rows], kind="stable")]

    def _spot_checks(self, changes: np.ndarray) -> tuple[np.ndarray, int]:
        """The rows in their turn, and the length of the beginning that was worked through, with perhaps some gaps."""
        rows = changes[self.design_weight[changes] == 0]
        return rows, int(np.r_[0, np.cumsum(np.where(self.is_open[rows], -1, 1))].argmax())

    def _sample(self, changes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Rows and their weights. Those of a random sample sum to its effective size (Kish)."""
        in_turn, n_taken = self._spot_checks(changes)
        drawn = changes[self.design_weight[changes] > 0]
        weights = self.design_weight[drawn]
        weights = weights * weights.sum() / max(weights @ weights, UNDERFLOW)
        return np.r_[in_turn[:n_taken], drawn], np.r_[np.ones(n_taken), weights]

    def _outcomes(self, rows: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
        """A gap in the spot checks counts against the change."""
        mends = self.answers[rows] == self.ranking.competitor[rows]
        spoils = (self.answers[rows] == self.labels[rows]) | self.is_open[rows]
        return float(weights @ mends), float(weights @ spoils)

    def _tally(self, changes: np.ndarray) -> Tally:
        """The sample also stands for the top suspects that were answered. What those gained is no longer to be had."""
        in_turn, n_taken = self._spot_checks(changes)
        others = in_turn[n_taken:]
        mended, spoiled = self._outcomes(others, ~self.is_open[others] * 1.0)
        break_even = 0.5 + max(mended - spoiled, 0) / (2 * len(others) + 2)
        return Tally(*self._outcomes(*self._sample(changes)), break_even, int(self.is_open[changes].sum()), len(others))
