"""What is known of a table's true classes: before any answer, and as the answers teach and measure."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from Orange.base import Learner

from ..core.methods.automatic import Estimation
from ..core.methods.published import Fit
from ..core.noise.estimate import FEATURES, NO_BASIS, Noise, withheld
from ..core.paper.formula import matrix_from_mixing
from ..core.setting import KnownShares, NoiseSetting
from ..core.survey.by_rates import ruling_out
from ..core.survey.state import AuditState
from ..core.truth.inputs import Inputs
from ..core.truth.record import Record
from ..core.warning import WITHHOLDING, NoiseWarning
from ..progress import Progress
from ..results.noise_estimate import NoiseEstimate, estimate_for
from ..tables.class_shares import resolve_shares
from ..tables.dataset import Dataset
from ..tables.noise_table import KnownNoise, NoiseLike, resolve_noise
from ..tables.outputs import without_metas
from ..tables.sentences import with_names
from ..tables.training import Training
from .connected import ConnectedLearner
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

    @classmethod
    def of(
        cls,
        dataset: Dataset,
        method: Method,
        progress: Progress,
        *,
        noise: NoiseLike = None,
        class_shares: Mapping[str, float] | None = None,
        unlabeled_share: float | None = None,
        learner: Learner | None = None,
        rank: bool = False,
        needs_features: bool = True,
    ) -> Evidence:
        """The rows are ranked if that is asked for, or if there are answers."""
        training, known = method.prepare(dataset, progress, needs_features=needs_features), None
        if dataset.positive is None:
            setting, known = setting_for(training, noise, class_shares)
        elif unlabeled_share is None:
            setting = NoiseSetting.positive_unlabeled()
        else:
            setting = NoiseSetting.known(matrix_from_mixing(1, unlabeled_share, training.blind.label_totals))
        connected = []
        if learner is not None:
            # The ranking is made without the answers, which one of our learners would otherwise find.
            unseen = [dataset.answers] if getattr(learner, "verified", None) is None else []
            connected.append(ConnectedLearner(learner, without_metas(dataset.two_valued, unseen), training))
        training, setting, prior, inputs, found = method.analyse(
            dataset, training, setting, progress, rank=rank or training.has_answers, connected=connected
        )
        return cls(dataset, training, method, setting, known, prior, inputs, found)

    def with_answers(self, answers: np.ndarray, record: Record, broken: NoiseWarning | None = None) -> Evidence:
        """It is quick, since no base learner is fitted again. ``broken`` says why earlier draws were dropped."""
        training = self.training.with_answers(answers, record)
        return replace(self, training=replace(training, warnings=(*training.warnings, *filter(None, [broken]))))

    @cached_property
    def state(self) -> AuditState:
        assert self.inputs is not None
        return AuditState(self.inputs, self.training.answered, self.training.audited_weights)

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

    @property
    def is_contradicted(self) -> bool:
        """Whether rates were given that the answers do not fit."""
        return self.setting.is_known and self.noise.basis == NO_BASIS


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
