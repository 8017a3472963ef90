"""An audit in arrays: what the answers so far teach and measure, and which rows to ask about next."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import expit
from scipy.stats import poisson

from ..features.rows import BLANK, UNCHECKED
from ..intervals import PROOF_TAIL, PROOF_Z, Z95, Estimate, wilson
from ..matrix import class_shares, rates_of, with_rates
from ..noise.estimate import NO_BASIS, STATED, Noise
from ..noise.ranking import Ranking
from ..randomness import make_rng
from ..tolerances import ROUNDING, TINY
from ..truth.answers import Answers
from ..truth.inputs import Inputs
from ..truth.record import NOT_PICKED, Record, Sampler
from ..truth.suggestions import Suggestions
from ..warning import NoiseWarning
from .changes import FILTERED
from .estimator import Estimator, RowTotals
from .noise import measure_noise, share_wrong, wrong_labels
from .predictions import by_label, towards_model
from .sample import FEWEST_DRAWS, Sample, filtered_by_answers, recorded_sample

# This part of the draws' probability is spread evenly, so that no row's weight is extreme where the model errs.
EVEN_PART = 0.3
# The probability of a wrong label that is allowed for in every row, when draws are aimed and their number is planned
UNSEEN_RATE = 0.05
# The same, for draws that are also to find mistakes
LEAST_SOUGHT = 0.02
# There is no measure while no answer stands for more than this share of the rows.
MOST_UNKNOWN = 0.2
# The warnings about the features that still matter once the answers measure the noise
ABOUT_THE_RANKING = frozenset({"interactions"})


@dataclass(frozen=True)
class AuditState:
    """Arrays are by audited row. Those with a label come first, and ``inputs`` and the ranking are of them alone."""

    inputs: Inputs
    answers: Answers
    weights: np.ndarray
    doubt: np.ndarray | None = None  # that a row's answer is a slip, where two people have shown how often they differ

    @cached_property
    def labels(self) -> np.ndarray:
        return np.r_[self.inputs.labels, np.full(len(self.weights) - len(self.inputs.labels), BLANK, dtype=np.int16)]

    @cached_property
    def suggestions(self) -> Suggestions:
        labeled = np.arange(len(self.inputs.labels))
        design_weight = self._recorded.weight * (self._recorded.random_weight > 0)
        return Suggestions(self.inputs, self.answers.first(len(labeled)), design_weight[labeled])

    @property
    def ranking(self) -> Ranking:
        return self.suggestions.ranking

    def to_measure(self, record: Record, count: int, seed: int, *, also_to_find: bool) -> tuple[Record, np.ndarray]:
        """The record with ``count`` draws waiting for an answer, and a row for each waiting draw."""
        answers, is_open = self.answers, self.answers.is_open
        p_wrong = UNSEEN_RATE + (1 - 2 * UNSEEN_RATE) * self.p_wrong
        # Neyman's allocation goes by the standard deviation. P(wrong) itself measures less well, and finds more.
        size = self._with_leads(LEAST_SOUGHT + self.p_wrong if also_to_find else p_wrong * (1 - p_wrong))
        size = size if also_to_find else np.sqrt(size)
        typical = size[is_open].mean() if is_open.any() else 1
        propensity = self.weights * (EVEN_PART + (1 - EVEN_PART) * size / typical)
        rng = make_rng(seed, 4, record.n_draws, int(answers.has_response.sum()))
        eligible = answers.in_doubt & ~(answers.has_response & (record.picked_by == NOT_PICKED))
        record = Sampler(eligible, is_open, answers.units, propensity, rng).filled(record, count)
        return record, answers.one_of_each_unit(record.waiting(is_open))

    def _with_leads(self, variance: np.ndarray) -> np.ndarray:
        """A lead varies only where labellers differ. It counts as much as the accuracy does."""
        if self.inputs.votes is None or not self.inputs.disagreement.any():
            return variance
        disagreement = np.r_[self.inputs.disagreement, np.ones(len(variance) - len(self.inputs.labels))]
        return variance / variance.mean() + disagreement / disagreement.mean()

    @property
    def n_draws(self) -> int:
        """Those with a response, whether or not they measure yet."""
        return self._recorded.n_draws

    @cached_property
    def sample(self) -> Sample | None:
        """None while the answers cannot measure the labeled rows."""
        is_labeled = self.labels != BLANK
        return self._usable if self._measures(is_labeled) else None

    @cached_property
    def measures_all_rows(self) -> bool:
        """Those without a label too."""
        return self.sample is not None and self._measures(np.ones(len(self.weights), dtype=bool))

    @cached_property
    def warnings(self) -> list[NoiseWarning]:
        """About what the answers measure, or why they do not."""
        if self._is_filtered:
            return [NoiseWarning("broken_record", FILTERED)]
        unknown = self._unknown_share(np.ones(len(self.weights), dtype=bool))
        return [NoiseWarning("unanswered_picks", figure=unknown)] if self._usable.n_draws and unknown >= 0.01 else []

    def totals(
        self, rows: np.ndarray, *, cluster: np.ndarray | None = None, weighted: bool = True, calibrated: bool = False
    ) -> RowTotals:
        """Over these rows. Without a sample, the intervals of its estimators are all that is still possible."""
        weights = self.weights[rows] if weighted else np.ones(len(rows))
        sample = Sample.without_draws(len(rows)) if self.sample is None else self.sample.take(rows)
        return RowTotals(
            self._predictions.take(rows, axis=1),
            self._known[rows],
            weights,
            sample.calibrated(weights) if calibrated else sample,
            None if cluster is None else cluster[rows],
            None if self.doubt is None else self.doubt[rows],
            self.answers.has_no_class,
        )

    def noise(self, prior: Noise) -> Noise:
        """The measure if there is one. Otherwise the ``prior`` figures, unless the answers contradict them."""
        if not self.answers.has_response.any():
            return prior
        if self.sample is not None:
            kept = (warning for warning in prior.warnings if warning.code in ABOUT_THE_RANKING)
            return replace(self._measured, warnings=(*self.warnings, *kept))
        noise = replace(prior, n_draws=self._recorded.n_draws)
        if self._has_found_more_than(prior) or self._has_found_too_few:
            found = [NoiseWarning("contradicted")] * (prior.basis != NO_BASIS)
            possible = measure_noise(self._by_label, self.answers.has_no_class)
            noise = replace(possible, basis=NO_BASIS, warnings=(*found, *prior.warnings), n_draws=noise.n_draws)
        elif prior.basis != STATED:
            noise = self._at_least_as_found(noise)
        return replace(noise, warnings=(*self.warnings, *noise.warnings))

    @property
    def n_wrong(self) -> Estimate:
        """The rows whose label was wrong, whatever they weigh."""
        by_label = self._by_label if (self.weights == 1).all() else self._of_labeled_rows(weighted=False)
        return by_label.total(wrong_labels(by_label, self.answers.has_no_class))

    def _at_least_as_found(self, noise: Noise) -> Noise:
        """No rate and no interval lies below what the answers have found."""
        rates, least = rates_of(noise.matrix), self._least_rates[: len(noise.matrix)]
        if (rates < least).any():
            matrix = with_rates(noise.matrix, np.maximum(rates, least))
            noise = replace(noise, matrix=matrix, class_shares=class_shares(matrix, noise.class_shares @ noise.matrix))
        if noise.overall_interval is not None:
            noise = replace(noise, overall_interval=noise.overall_interval.clip(self._share_found))
        return noise if noise.intervals is None else replace(noise, intervals=noise.intervals.clip(least[:, None]))

    def _has_found_more_than(self, prior: Noise) -> bool:
        """Mistakes, than it has in all."""
        highest = prior.class_shares @ rates_of(prior.matrix)
        if prior.basis == STATED:  # of a population, from which a table differs by chance
            highest = highest if prior.intervals is None else prior.class_shares @ prior.intervals[:, 1]
            highest = wilson(highest, np.array(len(self.inputs.labels)), PROOF_Z)[1]
        return bool(self._share_found > highest + ROUNDING)

    @cached_property
    def _has_found_too_few(self) -> bool:
        """Far fewer mistakes than were expected among the answered rows."""
        rows = self.answers.one_of_each_unit(np.flatnonzero(self.answers.classes[self.labels != BLANK] != UNCHECKED))
        n_found = np.sum(self.answers.classes[rows] != self.labels[rows])
        n_expected = expit(self.inputs.suspects.log_odds()[rows]).sum()
        return bool(n_found < n_expected / 2 and poisson.cdf(n_found, n_expected) < PROOF_TAIL)

    @cached_property
    def _share_found(self) -> float:
        is_corrected = (self.answers.classes != UNCHECKED) & (self.answers.classes != self.labels)
        return float(np.average(is_corrected, weights=self.weights * (self.labels != BLANK)))

    @cached_property
    def _least_rates(self) -> np.ndarray:
        """By class, if every label without an answer is right."""
        labels, n_classes = self.inputs.labels, self.answers.n_classes
        answers, weights = self.answers.classes[: len(labels)], self.weights[: len(labels)]
        classes = np.where(answers == UNCHECKED, labels, answers)
        wrong, totals = (np.bincount(classes, one, n_classes) for one in (weights * (classes != labels), weights))
        return wrong / totals.clip(TINY)

    def answers_needed(self, margin: float, reached: float | None = None) -> int:
        """About how many more draws narrow a 95% interval from the half-width that it has ``reached`` to this margin.

        By default it is that of the share of wrong labels among the rows in doubt.
        """
        answers, is_open = self.answers, self.answers.is_open
        n_open, in_doubt = int(np.count_nonzero(np.bincount(answers.units[is_open]))), self.weights @ answers.in_doubt
        if not n_open or margin <= 0:
            return n_open
        done = (self.sample or self._recorded).n_draws
        if self.sample is not None and done:
            if reached is None:
                # No draw removes the doubt about the answers themselves.
                _, low, high = share_wrong(replace(self._by_label, doubt=0), answers.has_no_class)
                reached = float((high - low) / 2 * self.weights.sum() / in_doubt)
            per_draw = reached**2 / (1 / done - 1 / (done + n_open))
        else:
            rate = min(2 * UNSEEN_RATE + np.average(self.p_wrong, weights=self.weights * is_open), 0.5)
            per_draw = (Z95 * (self.weights @ is_open) / in_doubt) ** 2 * rate * (1 - rate)
        # The squared margin after n draws of N is per_draw x (1/n - 1/N).
        total = np.ceil(1 / (margin**2 / max(per_draw, TINY) + 1 / (done + n_open)))
        return int(np.clip((total if self.sample else max(total, FEWEST_DRAWS, done + 1)) - done, 0, n_open))

    @cached_property
    def p_wrong(self) -> np.ndarray:
        """A row without a label is as much in doubt as any can be."""
        return np.r_[self.ranking.p_wrong, np.full(np.sum(self.labels == BLANK), 0.5)]

    @cached_property
    def _by_label(self) -> Estimator:
        return self._of_labeled_rows(weighted=True)

    def _of_labeled_rows(self, *, weighted: bool) -> Estimator:
        labels = self.inputs.labels
        return self.totals(np.arange(len(labels)), weighted=weighted).by(labels, len(self.inputs.suspects.competitors))

    @cached_property
    def _measured(self) -> Noise:
        measured = measure_noise(self._by_label, self.answers.has_no_class)
        return replace(measured, n_draws=self._by_label.n_draws)

    @cached_property
    def _known(self) -> np.ndarray:
        return np.where(self.answers.in_doubt, self.answers.classes, self.labels)

    @cached_property
    def _predictions(self) -> np.ndarray:
        """(classes, rows), each without the row's own answer."""
        answers, known, sample = self.answers, self._known, self.sample or Sample.without_draws(len(self.weights))
        design_weights = self.weights * sample.random_weight * (known != UNCHECKED)
        baseline = by_label(self.labels, known, design_weights, answers.cluster, answers.n_classes)
        labeled = slice(len(self.inputs.labels))
        if not design_weights.any() or (known[labeled] != UNCHECKED).all():
            return baseline
        model = baseline.copy()
        np.copyto(model[:, labeled], self.suggestions.true_class.cross_fitted(), where=answers.in_doubt[labeled])
        return towards_model(baseline, model, known, self.weights, sample)

    @cached_property
    def _recorded(self) -> Sample:
        return recorded_sample(self.answers.record, self.answers.has_response, self.weights, self.answers.cluster)

    @cached_property
    def _is_filtered(self) -> bool:
        has_draws = self._recorded.n_draws > 0
        return has_draws and filtered_by_answers(self.answers.record, self.answers.has_response)

    @cached_property
    def _usable(self) -> Sample:
        if not self._is_filtered and self._recorded.n_draws >= FEWEST_DRAWS:
            return self._recorded
        return Sample.without_draws(len(self.weights))

    def _measures(self, among: np.ndarray) -> bool:
        """Without a random sample, it takes a response for every labeled row."""
        is_complete = not (self.answers.is_open & (self.labels != BLANK)).any()
        has_design = self._usable.n_draws > 0 or is_complete
        return has_design and self._unknown_share(among) <= MOST_UNKNOWN

    def _unknown_share(self, among: np.ndarray) -> float:
        """Of these rows in doubt: the part that no answer stands for."""
        weights = self.weights * among * self.answers.in_doubt
        return float(weights @ (self._usable.weight * (self._known == UNCHECKED)) / weights.sum())
