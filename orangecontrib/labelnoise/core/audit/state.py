"""An audit in arrays: what the answers so far teach and measure, and which rows to ask about next."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..data.rows import UNCHECKED, one_hot
from ..intervals import Z95
from ..noise.estimate import FEATURES, Noise, with_warnings
from ..noise.ranking import Ranking, rank_rows
from ..randomness import make_rng
from ..tolerances import TINY, UNDERFLOW
from ..warning import NoiseWarning
from .assumed import assumed_weights
from .estimator import Estimator
from .fitting import TrueClassFit
from .inputs import Inputs
from .noise import measure_noise
from .record import BY_HAND, NOT_PICKED, Record, Sampler
from .sample import FEWEST_DRAWS, Sample, filtered_by_answers, recorded_sample

# This part of the draws' probability is spread evenly, so that no row's weight is extreme where the model errs.
EVEN_PART = 0.3
# The probability of a wrong label that is allowed for in every row, when draws are aimed and their number is planned
UNSEEN_RATE = 0.05
# There is no measure while no answer stands for more than this share of the rows.
MOST_UNKNOWN = 0.2
# Answers without a record are taken for a list of corrections if more than this share of them are.
ONLY_CORRECTIONS = 0.9
# The warnings about the features that still matter once the answers measure the noise
ABOUT_THE_RANKING = frozenset({"leak", "interactions"})


@dataclass(frozen=True)
class Answers:
    """By training row. Rows of one ``unit`` are checked as one."""

    classes: np.ndarray  # UNCHECKED where there is no answer, or it is "not sure"
    has_response: np.ndarray  # "not sure" too
    record: Record
    n_classes: int  # with those that only answers name
    has_no_class: bool  # the last class stands for rows that do not belong in the table
    unit: np.ndarray | None
    in_doubt: np.ndarray  # labeled positives are not


@dataclass(frozen=True)
class AuditState:
    inputs: Inputs
    answers: Answers
    weights: np.ndarray
    can_measure: bool = True

    @cached_property
    def ranking(self) -> Ranking:
        answers, (log_odds, competitors) = self.answers, self.true_class.against_label()
        # Only an answer can say that a row has no class.
        return rank_rows(
            log_odds, competitors[: answers.n_classes - answers.has_no_class], self.inputs.labels, answers.classes
        )

    @cached_property
    def true_class(self) -> TrueClassFit:
        return TrueClassFit(self.inputs, self.answers.classes, self._by_hand, self.answers.n_classes, self.answers.unit)

    @cached_property
    def to_fix(self) -> np.ndarray:
        """The rows without an answer, from the likeliest mistake, with one for each unit."""
        order = self.ranking.order[self.answers.in_doubt[self.ranking.order]]
        return (
            order if self.answers.unit is None else order[np.sort(np.unique(self._unit[order], return_index=True)[1])]
        )

    def to_measure(self, record: Record, count: int, seed: int) -> tuple[Record, np.ndarray]:
        """The record with ``count`` draws waiting for an answer, and a row for each waiting draw."""
        answers, is_open = self.answers, self.answers.in_doubt & ~self.answers.has_response
        p_wrong = UNSEEN_RATE + (1 - 2 * UNSEEN_RATE) * self.ranking.p_wrong
        # Neyman's allocation: in proportion to the standard deviation of the row's part in the total
        deviation = np.sqrt(p_wrong * (1 - p_wrong))
        typical = deviation[is_open].mean() if is_open.any() else 1
        propensity = self.weights * (EVEN_PART + (1 - EVEN_PART) * deviation / typical)
        rng = make_rng(seed, 4, record.n_draws, int(answers.has_response.sum()))
        eligible = answers.in_doubt & ~(answers.has_response & (record.picked_by == NOT_PICKED))
        record = Sampler(eligible, is_open, self._unit, propensity, rng).filled(record, count)
        rows = record.waiting(is_open)
        return record, rows[np.sort(np.unique(self._unit[rows], return_index=True)[1])]

    @property
    def sample(self) -> Sample | None:
        """None while the answers cannot measure."""
        return self._sample_and_warnings[0]

    @property
    def warnings(self) -> list[NoiseWarning]:
        """About what the answers measure, or why they do not."""
        return self._sample_and_warnings[1]

    def estimator(self, cells: np.ndarray, n_cells: int, weights: np.ndarray | None = None) -> Estimator:
        """Over the rows, split into these cells. Without a sample, its intervals are all that is still possible."""
        weights = self.weights if weights is None else weights
        sample = self.sample or Sample.without_draws(len(weights))
        return Estimator.of(self._predictions, self._known, weights, sample, cells, n_cells)

    def estimator_of(self, rows: np.ndarray, *, calibrated: bool) -> Estimator:
        """Over these rows alone, with the labels as the cells."""
        sample = Sample.without_draws(len(rows)) if self.sample is None else self.sample.take(rows)
        weights, predictions = self.weights[rows], self._predictions.take(rows, axis=1)
        sample = sample.calibrated(weights) if calibrated else sample
        labels, n_labels = self.inputs.labels[rows], len(self.inputs.suspects.competitors)
        return Estimator.of(predictions, self._known[rows], weights, sample, labels, n_labels)

    def noise(self, by_features: Noise) -> Noise:
        """The measure if there is one, and otherwise the features' figures as they are."""
        if not self.answers.has_response.any():
            return by_features
        if self.sample is not None:
            kept = (warning for warning in by_features.warnings if warning.code in ABOUT_THE_RANKING)
            return replace(self._measured, warnings=(*self.warnings, *kept))
        warnings, interval = list(self.warnings), by_features.overall_interval
        found = np.average(self.is_corrected, weights=self.weights)
        if by_features.basis == FEATURES and interval is not None and found > interval[1]:
            warnings.append(NoiseWarning("contradicted"))
        return with_warnings(replace(by_features, n_draws=self._recorded.n_draws * self.can_measure), warnings)

    @cached_property
    def is_corrected(self) -> np.ndarray:
        return (self.answers.classes != UNCHECKED) & (self.answers.classes != self.inputs.labels)

    def answers_needed(self, margin: float, reached: float | None = None) -> int:
        """About how many more draws narrow a 95% interval from the half-width that it has ``reached`` to this margin.

        By default it is that of the share of wrong labels among the rows in doubt.
        """
        answers, is_open = self.answers, self.answers.in_doubt & ~self.answers.has_response
        n_open, in_doubt = int(np.count_nonzero(np.bincount(self._unit[is_open]))), self.weights @ answers.in_doubt
        if not n_open or margin <= 0:
            return n_open
        done = (self.sample or self._recorded).n_draws
        if self.sample is not None and done:
            if reached is None:
                assert self._measured.overall_interval is not None
                reached = float(np.ptp(self._measured.overall_interval) / 2 * self.weights.sum() / in_doubt)
            per_draw = reached**2 / (1 / done - 1 / (done + n_open))
        else:
            rate = min(2 * UNSEEN_RATE + np.average(self.ranking.p_wrong, weights=self.weights * is_open), 0.5)
            per_draw = (Z95 * (self.weights @ is_open) / in_doubt) ** 2 * rate * (1 - rate)
        # The squared margin after n draws of N is per_draw x (1/n - 1/N).
        total = np.ceil(1 / (margin**2 / max(per_draw, TINY) + 1 / (done + n_open)))
        return int(np.clip((total if self.sample else max(total, FEWEST_DRAWS, done + 1)) - done, 0, n_open))

    @cached_property
    def _measured(self) -> Noise:
        by_label = self.estimator(self.inputs.labels, len(self.inputs.suspects.competitors))
        return replace(measure_noise(by_label, self.answers.has_no_class), n_draws=len(np.unique(by_label.draw)))

    @cached_property
    def _unit(self) -> np.ndarray:
        return np.arange(len(self.weights)) if self.answers.unit is None else self.answers.unit

    @cached_property
    def _known(self) -> np.ndarray:
        return np.where(self.answers.in_doubt, self.answers.classes, self.inputs.labels)

    @cached_property
    def _unrecorded(self) -> np.ndarray:
        return (self.answers.classes != UNCHECKED) & (self.answers.record.picked_by == NOT_PICKED)

    @cached_property
    def _by_hand(self) -> np.ndarray:
        """The answers whose rows may have been picked for being wrong."""
        only_corrections = self.is_corrected[self._unrecorded].sum() > ONLY_CORRECTIONS * self._unrecorded.sum()
        return (self.answers.record.picked_by == BY_HAND) | (self._unrecorded & only_corrections)

    @cached_property
    def _predictions(self) -> np.ndarray:
        """(classes, rows). As in PPI++, the model's departures from the labels count as far as draws bear them out."""
        as_labeled = one_hot(self.inputs.labels, self.answers.n_classes) * 1.0
        if self.sample is None or not self.sample.n_draws or (self._known != UNCHECKED).all():
            return as_labeled
        departures = (self.true_class.cross_fitted() - as_labeled) * self.answers.in_doubt
        drawn = np.flatnonzero((self.sample.random_weight > 0) & (self._known != UNCHECKED))
        found = one_hot(self._known[drawn], self.answers.n_classes) - as_labeled[:, drawn]
        weighted = departures[:, drawn] * (self.weights * self.sample.random_weight)[drawn] ** 2
        slope = (weighted * found).sum() / max((weighted * departures[:, drawn]).sum(), UNDERFLOW)
        return as_labeled + np.clip(slope, 0, 1) * departures

    @cached_property
    def _recorded(self) -> Sample:
        return recorded_sample(self.answers.record, self.answers.has_response)

    @cached_property
    def _sample_and_warnings(self) -> tuple[Sample | None, list[NoiseWarning]]:
        if not self.can_measure or not self.answers.has_response.any():
            return None, []
        sample, warnings = self._recorded, []
        if self._unrecorded.sum() > sample.n_draws and (assumed := self._assumed()) is not None:
            sample, warnings = assumed, [NoiseWarning("assumed_picks")]
        elif sample.n_draws and filtered_by_answers(self.answers.record, self.answers.has_response):
            sample, warnings = Sample.without_draws(len(self.weights)), [NoiseWarning("filtered_by_answers")]
        elif sample.n_draws < FEWEST_DRAWS:
            sample = Sample.without_draws(len(self.weights))
        unknown = self.weights * sample.weight * (self._known == UNCHECKED) / (self.weights @ self.answers.in_doubt)
        if not sample.n_draws:
            return (sample, []) if unknown.sum() <= MOST_UNKNOWN else (None, warnings)
        was_asked = self.answers.record.picked_by != NOT_PICKED
        for code, share in (("unanswered_picks", unknown @ was_asked), ("undrawn_rows", unknown @ ~was_asked)):
            if share >= 0.01:
                warnings.append(NoiseWarning(code, _figure=share))
        return sample if unknown.sum() <= MOST_UNKNOWN else None, warnings

    def _assumed(self) -> Sample | None:
        """Answers with a record stand for themselves."""
        checked = self.answers.classes != UNCHECKED
        sampled = self._unrecorded & ~self._by_hand
        rows = np.flatnonzero(self.answers.in_doubt & (sampled | ~checked))
        _, first, unit = np.unique(self._unit[rows], return_index=True, return_inverse=True)
        first = rows[first]
        log_odds = self.inputs.log_odds[first], self.ranking.log_odds[first]
        if (by_unit := assumed_weights(*log_odds, self.inputs.labels[first], sampled[first])) is None:
            return None
        weight = np.ones(len(checked))
        weight[rows] = by_unit[unit]
        return Sample(weight, np.sqrt(weight * (weight - 1).clip(0)), self._unit)
