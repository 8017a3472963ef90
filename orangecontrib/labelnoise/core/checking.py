"""The loop of checking: which rows to ask about, and what the answers so far measure."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import expit

from .data.rows import UNCHECKED
from .diagnostics.doubt import Doubt
from .fit import FEATURES, Noise, with_doubts
from .intervals import Z95
from .noise.from_answers import Sampled, measure_noise
from .noise.strata import FEWEST_ANSWERS, FEWEST_IN_A_BAND, covers, cut_strata
from .progress import Progress, silent
from .randomness import make_rng
from .ranking import Ranking, Suspects, rank_rows

# Until a band has answers, its share of wrong labels is guessed with the weight of this many: from the features,
# and from what they cannot see.
GUESS_WEIGHT, UNSEEN_RATE = 8, 0.08
# The doubts about the features that still matter once the answers measure the noise
ABOUT_THE_RANKING = frozenset({"leak", "interactions"})


@dataclass(frozen=True)
class Answered:
    """By training row. Rows of one ``unit`` are checked as one, and have the same answer."""

    labels: np.ndarray
    answers: np.ndarray
    weights: np.ndarray
    n_classes: int  # with those that only answers name
    unit: np.ndarray | None = None
    only_pool: bool = False  # positive and unlabeled rows, of which only label 0 is in doubt


@dataclass(frozen=True)
class Checking:
    """Works on one row for each unit that is in doubt."""

    answered: Answered
    suspects: Suspects
    seed: int

    @cached_property
    def rows(self) -> np.ndarray:
        answered = self.answered
        rows = (
            np.arange(len(answered.labels)) if answered.unit is None else np.unique(answered.unit, return_index=True)[1]
        )
        return rows[answered.labels[rows] == 0] if answered.only_pool else rows

    @cached_property
    def sampled(self) -> Sampled:
        answered, rows = self.answered, self.rows
        weights = (
            answered.weights if answered.unit is None else np.bincount(answered.unit, answered.weights)[answered.unit]
        )
        strata = cut_strata(self.suspects.log_odds[rows], self.ranking.log_odds[rows], self.is_checked)
        return Sampled(strata, answered.labels[rows], answered.answers[rows], weights[rows], answered.n_classes)

    @cached_property
    def is_checked(self) -> np.ndarray:
        return self.answered.answers[self.rows] != UNCHECKED

    @cached_property
    def covers(self) -> bool:
        return bool(self.is_checked.any()) and covers(self.sampled.strata, self.sampled.labels, self.is_checked)

    @cached_property
    def ranking(self) -> Ranking:
        return rank_rows(self.suspects, self.answered.labels, self.answered.answers, self.answered.unit)

    def noise(self, by_features: Noise, progress: Progress = silent) -> Noise:
        """The measure if the answers cover the ranking. Otherwise the features' figures, as they are."""
        answered = self.answered
        if self.covers:
            sure = np.bincount(
                answered.labels, answered.weights * (answered.labels == 1) * answered.only_pool, answered.n_classes
            )
            measured = measure_noise(self.sampled, sure, make_rng(self.seed), progress)
            return replace(measured, doubts=tuple(d for d in by_features.doubts if d.code in ABOUT_THE_RANKING))
        found = np.average(
            (answered.answers != UNCHECKED) & (answered.answers != answered.labels), weights=answered.weights
        )
        if (
            by_features.basis == FEATURES
            and by_features.overall_interval is not None
            and found > by_features.overall_interval[1]
        ):
            return with_doubts(by_features, [Doubt("contradicted")])
        return by_features

    def to_fix(self) -> np.ndarray:
        """The unchecked rows, from the likeliest mistake."""
        order, is_listed = self.ranking.order, np.zeros(len(self.answered.labels), dtype=bool)
        is_listed[self.rows] = True
        return order[is_listed[order]]

    def to_measure(self) -> np.ndarray:
        """The unchecked rows, in an order of which every beginning is a stratified random sample."""
        return self.rows[self._plan[0]]

    def answers_needed(self, margin: float) -> int:
        """About how many more answers bring the 95% interval of the share in doubt to within this margin."""
        order, variances = self._plan
        precise = int(np.searchsorted(-variances, -((margin / Z95) ** 2)))
        needed = 0 if self.covers else max(FEWEST_ANSWERS - int(self.is_checked.sum()), 2 * FEWEST_IN_A_BAND)
        return min(max(precise, needed), len(order))

    @cached_property
    def _plan(self) -> tuple[np.ndarray, np.ndarray]:
        """The order that cuts the variance fastest (Neyman), and the variance before each of its answers."""
        sampled, is_open = self.sampled, ~self.is_checked
        strata, sizes = sampled.strata, np.bincount(sampled.strata)
        answers, hits = (
            np.bincount(strata, ~is_open),
            np.bincount(strata, ~is_open & (sampled.answers != sampled.labels)),
        )
        guess = (
            UNSEEN_RATE + (1 - 3 * UNSEEN_RATE) * np.bincount(strata, expit(self.suspects.log_odds[self.rows])) / sizes
        )
        rate = (hits + GUESS_WEIGHT * guess) / (answers + GUESS_WEIGHT)
        scale = (np.bincount(strata, sampled.weights) / sampled.weights.sum()) ** 2 * rate * (1 - rate)

        # Each row keeps its lot from one round to the next.
        rows = np.flatnonzero(is_open)
        rows = rows[np.argsort(strata[rows] + make_rng(self.seed, 4).random(len(strata))[rows])]
        band = strata[rows]
        before = answers[band] + np.arange(len(rows)) - np.searchsorted(band, band)
        gain = scale[band] / ((before + 1) * (before + 2))
        order = np.lexsort((-gain, np.minimum(before, FEWEST_IN_A_BAND + 1)))
        now = scale @ (1 / (answers + 1) - 1 / (sizes + 1))
        return rows[order], now - np.r_[0, np.cumsum(gain[order])]
