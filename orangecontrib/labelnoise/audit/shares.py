"""The true shares of an audited table, on the best evidence that it has."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..core.features.rows import BLANK
from ..core.noise.estimate import CHECKED, NO_BASIS, STATED, Noise
from ..core.survey.by_rates import unmix_shares
from ..core.survey.groups import LEFT_OUT, GroupedRows
from ..core.survey.shares import Shares, answers_for_groups, measure_shares, plain_sample_size
from ..core.warning import NoiseWarning
from ..learners.evidence import Evidence
from ..progress import Progress, silent
from ..results.share_estimate import ShareEstimate
from ..tables.answers.answer_column import is_decided
from ..tables.grouping import MONTH, Grouping
from ..tables.noise_table import NoiseLike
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
    """``noise`` takes the place of any rates that the audit was given."""

    evidence: Evidence
    by: object = None
    period: str = MONTH
    noise: NoiseLike = None
    progress: Progress = silent

    def estimate(self, *, population: bool = False) -> ShareEstimate:
        whole = self._shares(self._whole, population=True) if population else self._of_whole
        (overall,) = self._by_group(self._whole, whole)
        if self._grouping is None:
            return replace(overall, warnings=self._warnings())
        shares = self._shares(self._split, population=True) if population else self._of_groups
        is_ruled_out = self._rates is not None and not shares.is_by_rates
        warnings = [NoiseWarning("ruled_out", RULED_OUT_IN_A_GROUP.format(self._grouping.column))] * is_ruled_out
        return replace(
            overall,
            groups=dict(zip(self._grouping.names, self._by_group(self._split, shares), strict=True)),
            warnings=self._warnings(*warnings),
            repairs=self._grouping.repairs,
            by=self._grouping.column,
            of_groups=shares,
        )

    def worth(self) -> int | None:
        """The size of a plain random sample that would tell as much as the answers."""
        return plain_sample_size(self._of_whole, int(self._counted.sum()))

    def answers_needed(self, margin: float) -> tuple[int, int]:
        """For all rows together, and for every group."""
        state = self.evidence.state
        overall = state.answers_needed(margin, self._of_whole.half_widths[0])
        if self._grouping is None:
            return overall, overall
        return overall, answers_for_groups(state, self._of_whole, self._of_groups, self._split.totals, margin)

    @cached_property
    def _with_noise(self) -> Evidence:
        return self.evidence.with_noise(self.noise)

    @cached_property
    def _rates(self) -> Noise | None:
        return self._with_noise.usable_rates if self._counted.all() else None

    @cached_property
    def _classes(self) -> np.ndarray:
        """The core's, and then the values that no label and no answer has."""
        training = self.evidence.training
        return np.r_[training.all_classes, np.setdiff1d(range(len(training.variable.values)), training.all_classes)]

    @cached_property
    def _counted(self) -> np.ndarray:
        """By audited row. Positives that were collected apart from the pool say nothing about its shares."""
        return self.evidence.training.answered.in_doubt | is_one_table(self.evidence.dataset.data)

    @cached_property
    def _grouping(self) -> Grouping | None:
        data, audited = self.evidence.dataset.data, self.evidence.training.audited
        return None if self.by is None else Grouping.of(data, self.by, self.period, audited, self._counted)

    @cached_property
    def _whole(self) -> GroupedRows:
        return self.evidence.training.grouped(np.where(self._counted, 0, LEFT_OUT), 1, len(self._classes))

    @cached_property
    def _split(self) -> GroupedRows:
        assert self._grouping is not None
        return replace(self._whole, group=self._grouping.of_row, n_groups=len(self._grouping.names))

    @cached_property
    def _of_whole(self) -> Shares:
        return self._shares(self._whole, population=False)

    @cached_property
    def _of_groups(self) -> Shares:
        return self._shares(self._split, population=False)

    def _shares(self, rows: GroupedRows, *, population: bool) -> Shares:
        shares = self._rates and unmix_shares(rows, self._rates.matrix, self._rates.intervals)
        shares = shares or measure_shares(self.evidence.state, rows, self.progress, population=population)
        return shares.among(self._classes)

    def _by_group(self, rows: GroupedRows, shares: Shares) -> list[ShareEstimate]:
        training = self.evidence.training
        is_answered = is_decided(training.answers[training.audited])
        basis = STATED if shares.is_by_rates else CHECKED  # a group may have every answer, where the table has not
        return [
            ShareEstimate(
                tuple(training.variable.values),
                basis if shares.is_estimated[group] else NO_BASIS,
                shares.own.value[group],
                shares.intervals[group],
                rows.label_shares[group, np.argsort(self._classes)],
                n_rows=len(members),
                n_blank=int(np.sum(rows.labels[members] == BLANK)),
                n_answers=int(is_answered[members].sum()),
                n_draws=int(shares.n_draws[group]),
                subject="rows" if self._counted.all() else "unlabeled rows",
                positive=int(training.classes[1]) if training.labels.is_pool else None,
            )
            for group, members in enumerate(rows.members)
        ]

    def _warnings(self, *further: NoiseWarning) -> tuple[NoiseWarning, ...]:
        state = self.evidence.state
        if state.measures_all_rows:
            return by_urgency([with_names(one) for one in state.warnings])
        found = [*self.evidence.training.with_own_warnings(state.warnings), *self._with_noise.against_rates, *further]
        return by_urgency([one for one in found if one.code not in ABOUT_FEATURES])
