"""The true shares of an audited table, on the best evidence that it has."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ..core.noise.estimate import CHECKED, FEATURES, NO_BASIS, STATED, distrusts
from ..core.progress import Progress, silent
from ..core.shares.by_answers import measure_shares
from ..core.shares.by_rates import unmix_shares
from ..core.shares.estimates import given_interval
from ..core.shares.groups import LEFT_OUT
from ..core.shares.planning import answers_for_groups, answers_for_whole, plain_sample_size
from ..core.warning import NoiseWarning
from ..learners.analysis import setting_for
from ..results.noise_estimate import given_rate_warnings
from ..results.prior_estimate import WIDEST_WITH_A_POINT, PriorEstimate, prior_for
from ..results.share_estimate import Counted, ShareEstimate, share_estimate
from ..results.verdicts import is_distrusted
from ..tables.answers.answer_column import is_decided
from ..tables.grouping import MONTH, Grouping
from ..tables.noise_table import KnownNoise, NoiseLike
from ..tables.phrases import count_of, listed
from ..tables.sentences import worded
from ..tables.two_class import is_one_table

if TYPE_CHECKING:
    from .audit import Audit

# What is amiss with the features can cost the shares some precision, and no more.
ABOUT_FEATURES = frozenset(
    {
        "misread_numbers",
        "id_feature",
        "answers_as_feature",
        "fitted_probabilities",
        "misordered_probabilities",
        "unused_text",
        "unused_images",
    }
)


@dataclass(frozen=True)
class ShareStudy:
    """Answers that measure prevail over rates, and ``noise`` over the rates that the audit was given."""

    audit: Audit
    by: object = None
    period: str = MONTH
    noise: NoiseLike = None
    progress: Progress = silent

    def estimate(self, *, population: bool = False) -> ShareEstimate:
        training = self.audit._training
        estimate = share_estimate(
            training.variable.values,
            self._classes,
            self.basis,
            is_decided(training.answers[training.kept]),
            self._whole,
            None if self._grouping is None else (self._grouping, self._split),
            population=population,
            subject="rows" if self._counted.all() else "unlabeled rows",
            positive=int(training.classes[1]) if training.labels.is_pool else None,
        )
        return replace(estimate, warnings=tuple(dict.fromkeys(self._warnings())))

    @cached_property
    def basis(self) -> str:
        if self.audit._state.sample is not None:
            return CHECKED
        if self._known is not None:
            return NO_BASIS if distrusts(self._known.basis, (code for code, _ in self._known.warnings)) else STATED
        if (prior := self._prior) is None or is_distrusted(prior._noise):
            return NO_BASIS
        return NO_BASIS if np.ptp(prior.unlabeled_interval) > WIDEST_WITH_A_POINT else prior.basis

    def worth(self) -> int | None:
        """The size of a plain random sample that would tell as much as the answers."""
        return plain_sample_size(self._whole.shares, int(self._counted.sum())) if self.basis == CHECKED else None

    def answers_needed(self, margin: float) -> tuple[int, int | None]:
        """For all rows together, and for every group if there are any."""
        state, whole = self.audit._state, self._whole.shares
        overall = answers_for_whole(state, whole, margin)
        if self._grouping is None:
            return overall, None
        totals, n_draws = self._split.rows.label_totals.sum(axis=1), self._split.n_draws
        n_draws = np.zeros(len(totals)) if n_draws is None else n_draws
        return overall, answers_for_groups(state, whole, self._split.shares, totals, n_draws, margin)

    @cached_property
    def _known(self) -> KnownNoise | None:
        return self.audit._examination.known if self.noise is None else setting_for(self.audit._training, self.noise)[1]

    @cached_property
    def _prior(self) -> PriorEstimate | None:
        if not (training := self.audit._training).labels.is_pool:
            return None
        return prior_for(training, self.audit._core_noise, one_table=is_one_table(self.audit._table))

    @cached_property
    def _classes(self) -> np.ndarray:
        """The core's, and then the values that no label and no answer has."""
        training = self.audit._training
        return np.r_[training.all_classes, np.setdiff1d(range(len(training.variable.values)), training.all_classes)]

    @cached_property
    def _counted(self) -> np.ndarray:
        """By training row. Positives that were collected apart from the pool say nothing about its shares."""
        training = self.audit._training
        return training.answered.in_doubt | is_one_table(self.audit._table)

    @cached_property
    def _grouping(self) -> Grouping | None:
        if self.by is None:
            return None
        return Grouping.of(self.audit._table, self.by, self.period, self.audit._training.kept, self._counted)

    @cached_property
    def _whole(self) -> Counted:
        group, prior = np.where(self._counted, 0, LEFT_OUT), self._prior
        if prior is None or self._known is not None or self.basis not in (FEATURES, STATED):
            return self._count(group, 1)
        share = prior.unlabeled_share if prior.overall_share is None else prior.overall_share
        shares = given_interval(share, prior.overall_interval or prior.unlabeled_interval)
        return Counted(self.audit._training.grouped(group, 1, 2), shares)

    @cached_property
    def _split(self) -> Counted:
        assert self._grouping is not None
        return self._count(self._grouping.of_row, len(self._grouping.names), self._whole.shares.is_estimated[0])

    def _count(self, group: np.ndarray, n_groups: int, rates_hold: bool = True) -> Counted:
        if self._rates is not None and rates_hold:
            rows = self.audit._training.grouped(group, n_groups, len(self._rates[0]))
            return Counted(rows, unmix_shares(rows, *self._rates))
        rows = self.audit._training.grouped(group, n_groups, len(self._classes))
        return Counted(rows, *measure_shares(self.audit._state, rows, self.progress))

    @cached_property
    def _rates(self) -> tuple[np.ndarray, np.ndarray | None] | None:
        """The noise matrix and its rates' intervals, if the shares rest on them."""
        known, classes = self._known, self.audit._training.classes
        if self.basis not in (FEATURES, STATED) or not self._counted.all():
            return None
        if known is None:
            return self.audit._core_noise.matrix, self.audit._core_noise.intervals
        return known.among(classes), None if known.intervals is None else known.intervals[classes]

    def _warnings(self) -> list[NoiseWarning]:
        audit, known, is_measured = self.audit, self._known, self.basis == CHECKED
        found = [*audit._training.with_own_warnings(audit._state.warnings), *audit._mended_warnings]
        found = [one for one in found if one.code not in ABOUT_FEATURES]
        if is_measured:
            found = [one for one in found if one.code != "related_rows"]
        elif known is not None:
            found += [NoiseWarning(*pair) for pair in known.warnings]
            found += given_rate_warnings(audit._training, *self._rates) if self._rates else []
            if known.basis == FEATURES:
                found.append(worded("random_noise_only"))
        elif self._prior is not None:
            found += self._prior.warnings
        return found + self._group_warnings()

    def _group_warnings(self) -> list[NoiseWarning]:
        if self._grouping is None:
            return []
        found, missing = list(self._grouping.warnings), ~self._split.shares.is_estimated
        if not self._whole.shares.is_estimated[0] or not missing.any():
            return found
        names = listed(np.array(self._grouping.names, dtype=object)[missing], 3)
        if self._rates is not None:
            return [*found, worded("ruled_out_in_groups", names)]
        return [*found, worded("unmeasured_groups", count_of(int(missing.sum()), "group"), names)]
