"""The true shares of an audited table, on the best evidence that it has."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..core.noise.estimate import CHECKED, NO_BASIS, STATED, stated_noise
from ..core.survey.by_answers import measure_shares
from ..core.survey.by_rates import unmix_shares
from ..core.survey.groups import LEFT_OUT
from ..core.survey.planning import answers_for_groups, answers_for_whole, plain_sample_size
from ..core.warning import AFTER_CHANGES, NoiseWarning
from ..learners.evidence import Evidence, setting_for
from ..progress import Progress, silent
from ..results.share_estimate import Counted, ShareEstimate, share_estimate
from ..tables.answers.answer_column import is_decided
from ..tables.grouping import MONTH, Grouping
from ..tables.noise_table import KnownNoise, NoiseLike
from ..tables.sentences import by_urgency, with_names
from ..tables.two_class import is_one_table

# What is amiss with the features can cost the shares some precision, and no more.
ABOUT_FEATURES = frozenset({"misread_numbers"})
RULED_OUT_IN_A_GROUP = (
    "The labels of a group of '{}' rule out the rates, so the noise is not the same in all groups, and no group gets a "
    "figure. Answers measure each group by itself."
)


@dataclass(frozen=True)
class ShareStudy:
    """Answers that measure prevail over rates, and ``noise`` over the rates that the audit was given.

    Rates from features or raters give no shares, since they miss the very mistakes that shift them.
    """

    evidence: Evidence
    by: object = None
    period: str = MONTH
    noise: NoiseLike = None
    progress: Progress = silent

    def estimate(self, *, population: bool = False) -> ShareEstimate:
        training = self.evidence.training
        estimate = share_estimate(
            training.variable.values,
            self._classes,
            STATED if self.basis == STATED else CHECKED,  # a group may have every answer, where the table has not
            is_decided(training.answers[training.audited]),
            self._whole,
            None if self._grouping is None else (self._grouping, self._split),
            population=population,
            subject="rows" if self._counted.all() else "unlabeled rows",
            positive=int(training.classes[1]) if training.labels.is_pool else None,
        )
        repairs = () if self._grouping is None else self._grouping.repairs
        return replace(estimate, warnings=by_urgency(self._warnings()), repairs=repairs)

    @cached_property
    def basis(self) -> str:
        if self.evidence.state.measures_all_rows:
            return CHECKED
        return NO_BASIS if self._rates is None else STATED

    def worth(self) -> int | None:
        """The size of a plain random sample that would tell as much as the answers."""
        return plain_sample_size(self._whole.shares, int(self._counted.sum())) if self.basis == CHECKED else None

    def answers_needed(self, margin: float) -> tuple[int, int | None]:
        """For all rows together, and for every group if there are any."""
        state, whole = self.evidence.state, self._whole.shares
        overall = answers_for_whole(state, whole, margin)
        if self._grouping is None:
            return overall, None
        totals, n_draws = self._split.rows.totals, self._split.n_draws
        n_draws = np.zeros(len(totals)) if n_draws is None else n_draws
        return overall, answers_for_groups(state, whole, self._split.shares, totals, n_draws, margin)

    @cached_property
    def _known(self) -> KnownNoise | None:
        return self.evidence.known if self.noise is None else setting_for(self.evidence.training, self.noise)[1]

    @cached_property
    def _classes(self) -> np.ndarray:
        """The core's, and then the values that no label and no answer has."""
        training = self.evidence.training
        return np.r_[training.all_classes, np.setdiff1d(range(len(training.variable.values)), training.all_classes)]

    @cached_property
    def _counted(self) -> np.ndarray:
        """By audited row. Positives that were collected apart from the pool say nothing about its shares."""
        training = self.evidence.training
        return training.answered.in_doubt | is_one_table(self.evidence.dataset.data)

    @cached_property
    def _grouping(self) -> Grouping | None:
        if self.by is None:
            return None
        return Grouping.of(
            self.evidence.dataset.data, self.by, self.period, self.evidence.training.audited, self._counted
        )

    @cached_property
    def _whole(self) -> Counted:
        return self._count(np.where(self._counted, 0, LEFT_OUT), 1)

    @cached_property
    def _split(self) -> Counted:
        assert self._grouping is not None
        return self._count(self._grouping.of_row, len(self._grouping.names))

    def _count(self, group: np.ndarray, n_groups: int) -> Counted:
        if self.basis == STATED:
            assert self._rates is not None
            rows = self.evidence.training.grouped(group, n_groups, len(self._rates[0]))
            if (shares := unmix_shares(rows, *self._rates)) is not None:
                return Counted(rows, shares)
        rows = self.evidence.training.grouped(group, n_groups, len(self._classes))
        return Counted(rows, *measure_shares(self.evidence.state, rows, self.progress))

    @cached_property
    def _stated(self) -> tuple[np.ndarray, np.ndarray | None] | None:
        """The noise matrix and its rates' intervals, if they were typed or measured."""
        known, classes = self._known, self.evidence.training.classes
        if known is None:  # a pool's share may have been typed
            setting = self.evidence.setting
            return (setting.matrix, None) if setting.is_known else None
        if known.basis not in (STATED, CHECKED):
            return None
        return known.among(classes), None if known.intervals is None else known.intervals[classes]

    @cached_property
    def _is_contradicted(self) -> bool:
        if self._stated is None:
            return False
        matrix, intervals = self._stated
        noise = stated_noise(matrix, self.evidence.training.blind.label_totals, intervals)
        return self.evidence.state.has_found_more_than(noise)

    @cached_property
    def _rates(self) -> tuple[np.ndarray, np.ndarray | None] | None:
        """Those that the shares can rest on."""
        is_changed = any(warning.code in AFTER_CHANGES for warning in self.evidence.training.warnings)
        return None if is_changed or self._is_contradicted or not self._counted.all() else self._stated

    def _warnings(self) -> list[NoiseWarning]:
        evidence, from_core = self.evidence, list(self.evidence.state.warnings)
        if self.basis == CHECKED:
            return [with_names(one) for one in from_core]
        found = list(
            evidence.training.with_own_warnings(from_core + [NoiseWarning("contradicted")] * self._is_contradicted)
        )
        if self._known is not None and self._known.basis == NO_BASIS:
            found += [warning for warning in self._known.warnings if warning.code == "ruled_out"]
        if self.basis == STATED and self._grouping is not None and self._split.n_draws is not None:
            found.append(NoiseWarning("ruled_out", RULED_OUT_IN_A_GROUP.format(self._grouping.column)))
        return [one for one in found if one.code not in ABOUT_FEATURES]
