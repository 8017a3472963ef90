"""What is known of a table's true classes: before any answer, and as the answers teach and measure."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..core.methods.automatic import Estimation
from ..core.methods.label_only import judge_by_counts
from ..core.methods.published import Fit
from ..core.noise.estimate import CHECKED, FEATURES, NO_BASIS, STATED, Noise, withheld
from ..core.setting import KnownShares, NoiseSetting
from ..core.survey.by_rates import ruling_out
from ..core.survey.state import AuditState
from ..core.truth.inputs import Inputs
from ..core.truth.record import Record
from ..core.warning import AFTER_CHANGES, WITHHOLDING, NoiseWarning
from ..results.noise_estimate import NoiseEstimate, estimate_for
from ..results.prior_estimate import PriorEstimate, prior_for
from ..tables.answers.answer_column import is_decided
from ..tables.class_shares import resolve_shares
from ..tables.dataset import Dataset
from ..tables.noise_table import KnownNoise, NoiseLike, resolve_noise
from ..tables.sentences import with_names
from ..tables.training import Training
from ..tables.two_class import is_one_table
from .method import Method


@dataclass(frozen=True)
class Evidence:
    """Learners and audits both rest on it. Only ``training`` changes with the answers."""

    dataset: Dataset
    training: Training
    method: Method
    setting: NoiseSetting
    known: KnownNoise | None  # as the user gave it
    prior: Noise  # without the answers
    inputs: Inputs | None  # of the model of the true class, if the rows were ranked
    found: Estimation | Fit | None  # None without features
    doubt: np.ndarray | None = None  # by row of the table: that its answer is a slip
    giveaways: tuple[str, ...] = ()  # the features that give the label away

    def with_answers(self, answers: np.ndarray, record: Record, broken: NoiseWarning | None = None) -> Evidence:
        """It is quick, since no base learner is fitted again. ``broken`` says why earlier draws were dropped."""
        training = self.training.with_answers(answers, record)
        return replace(self, training=replace(training, warnings=(*training.warnings, *filter(None, [broken]))))

    def with_noise(self, noise: NoiseLike) -> Evidence:
        """With other given rates, for figures and not for a ranking. It is quick, since it leaves out the features."""
        assert self.inputs is not None
        if noise is None or self.noise.basis == CHECKED:
            return self
        setting, known = setting_for(self.training, noise)
        prior, suspects = judge_by_counts(self.training.blind, setting)
        return replace(self, setting=setting, known=known, prior=prior, inputs=replace(self.inputs, suspects=suspects))

    @cached_property
    def state(self) -> AuditState:
        assert self.inputs is not None
        doubt = None if self.doubt is None else self.doubt[self.training.audited]
        return AuditState(self.inputs, self.training.answered, self.training.audited_weights, doubt)

    @cached_property
    def noise(self) -> Noise:
        """The order of evidence: answers that measure, then given rates, then the features.

        Answers that do not measure may still contradict the others, which are then withheld.
        """
        prior = self.prior
        if self.known is not None and self.known.intervals is not None:
            prior = replace(prior, intervals=self.known.intervals[self.training.classes])
        if prior.basis == FEATURES and any(warning.code in WITHHOLDING for warning in self.training.warnings):
            prior = withheld(prior)
        return prior if self.inputs is None else self.state.noise(prior)

    @cached_property
    def estimate(self) -> NoiseEstimate:
        return estimate_for(self.training, self.noise, self.known)

    @cached_property
    def prior_estimate(self) -> PriorEstimate | None:
        """For positive and unlabeled rows."""
        if self.dataset.positive is None:
            return None
        return prior_for(self.training, self.estimate, one_table=is_one_table(self.dataset.data))

    @property
    def is_contradicted(self) -> bool:
        """Whether rates were given that the answers do not fit."""
        return self.setting.is_known and self.noise.basis == NO_BASIS

    @property
    def is_measured(self) -> bool:
        """Mended labels cannot stand in for missing answers, so such a table needs new draws, or every answer."""
        training = self.training
        if self.state.sample is None:
            return False
        is_mended = any(warning.code == "mended_labels" for warning in training.warnings)
        is_complete = bool(is_decided(training.answers[training.kept]).all())
        return self.state.sample.n_draws > 0 or not is_mended or is_complete

    @property
    def usable_rates(self) -> Noise | None:
        """The given noise, if true shares may rest on it: it was typed or measured, and nothing speaks against it.

        Rates from features or raters miss the very mistakes that shift a share.
        """
        is_founded = self.known is None or self.known.basis in (STATED, CHECKED)
        is_changed = any(warning.code in AFTER_CHANGES for warning in self.training.warnings)
        return self.noise if self.noise.basis == STATED and is_founded and not is_changed else None

    @property
    def against_rates(self) -> list[NoiseWarning]:
        """Why the given rates are not used, where the labels or the answers speak against them."""
        codes = ("ruled_out", "contradicted") if self.is_contradicted else ("ruled_out",)
        return [warning for warning in self.estimate.warnings if warning.code in codes]


def setting_for(
    training: Training, noise: NoiseLike, class_shares: Mapping[str, float] | None = None
) -> tuple[NoiseSetting, KnownNoise | None]:
    """The noise is estimated unless ``noise`` gives rates that the labels allow."""
    setting, known, variable = NoiseSetting.unknown(len(training.classes)), None, training.variable
    if noise is not None:
        known = resolve_noise(noise, variable, np.isin(np.arange(len(variable.values)), training.classes))
        known = known if known.basis == NO_BASIS else _unless_ruled_out(known, training)
        setting = setting if known.basis == NO_BASIS else NoiseSetting.known(known.among(training.classes))
    if (shares := resolve_shares(class_shares, variable, training.classes)) is not None:
        setting = replace(setting, class_shares=KnownShares.of(shares, len(training.kept)))
    return setting, known


def _unless_ruled_out(known: KnownNoise, training: Training) -> KnownNoise:
    classes = training.classes
    whole = training.grouped(np.zeros(len(training.audited), dtype=np.intp), 1, len(classes))
    found = ruling_out(whole, known.among(classes), None if known.intervals is None else known.intervals[classes])
    if found is None:
        return known
    found = with_names(found, classes=[training.variable.values[index] for index in classes])
    return KnownNoise(np.eye(len(known.matrix)), basis=NO_BASIS, warnings=(found,))
