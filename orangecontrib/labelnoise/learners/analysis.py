"""What a method has found in a table, and the models that follow from it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ..core.features.additive import Additive
from ..core.features.merging import merge_alike
from ..core.matrix import from_joint, surviving_signal
from ..core.methods.automatic import Automatic, Estimation
from ..core.methods.published import Fit, PaperMethod
from ..core.noise.draws import NoiseDraws
from ..core.noise.estimate import CHECKED, NO_BASIS, Noise
from ..core.paper.em import Trace
from ..core.progress import Progress, steps
from ..core.setting import KnownShares, NoiseSetting
from ..core.stack.model import StackModel
from ..core.stack.scores import ADDITIVE, Kind
from ..core.survey.by_rates import ruling_out
from ..core.survey.state import AuditState
from ..core.truth.inputs import Inputs
from ..tables.class_shares import resolve_shares
from ..tables.encoder import Encoder
from ..tables.noise_table import KnownNoise, NoiseLike, resolve_noise
from ..tables.sentences import with_names
from ..tables.training import Training

if TYPE_CHECKING:
    from .method import Method


@dataclass(frozen=True)
class Analysis:
    """What a method finds without the answers. It stays valid as they come in."""

    method: Method
    setting: NoiseSetting
    by_features: Noise
    inputs: Inputs | None  # of the model of the true class, if the rows were ranked
    found: Estimation | Fit | None  # None without features

    def audit(self, training: Training) -> AuditState:
        assert self.inputs is not None
        return AuditState(self.inputs, training.answered, training.audited_weights)

    def noise(self, training: Training) -> Noise:
        """Known noise stays as it is."""
        if self.setting.is_known or not training.has_answers:
            return self.by_features
        return self.audit(training).noise(self.by_features)

    def model(self, training: Training, noise: Noise, progress: Progress) -> tuple[Encoder, Additive, Trace | None]:
        """One table per feature, fitted through this noise and with the answers."""
        if isinstance(self.found, Estimation):
            return *self._merged(training, *self._stacks(training, noise, [ADDITIVE], progress)), None
        fit, method = self.found, self.method
        assert fit is not None
        if training.has_answers and method.name != "unlabeled":
            setting = NoiseSetting.known(_learnable(training, noise)) if noise.basis == CHECKED else self.setting
            fit = PaperMethod(method.name, setting, method.smoothing, method.seed).fit(training.rows, progress)
        return training.encoder, fit.model, fit.trace

    def whole_stack(self, training: Training, noise: Noise, progress: Progress) -> tuple[StackModel, Encoder, Additive]:
        """The stack of all base learners, and what ``model`` gives."""
        whole, additive = self._stacks(training, noise, [tuple(Kind), ADDITIVE], progress)
        return whole, *self._merged(training, additive)

    def _stacks(
        self, training: Training, noise: Noise, kinds: Sequence[Sequence[Kind]], progress: Progress
    ) -> list[StackModel]:
        """A model for each list of kinds of base learner. The first list holds the others."""
        assert isinstance(self.found, Estimation)
        draws = NoiseDraws.stated(_learnable(training, noise)) if noise.basis == CHECKED else self.found.draws
        automatic = Automatic(training.positions, self.setting, self.method.smoothing, self.method.seed)
        fitting, stacking = steps(progress, 3, 1)
        refitted = automatic.refitted(training.rows, self.found, draws, kinds[0], fitting)
        models = [refitted.model(some, stacking) for some in kinds]
        if noise.basis == NO_BASIS and any(warning.code == "no_signal" for warning in noise.warnings):
            return [model.tempered(surviving_signal(draws.mean)) for model in models]
        return models

    def _merged(self, training: Training, model: StackModel) -> tuple[Encoder, Additive]:
        assert isinstance(self.found, Estimation)
        counts = self.found.scores.sample.rows.label_counts.sum(axis=0)
        bins, additive = merge_alike(training.encoder.bins, model.additive, counts)
        return replace(training.encoder, bins=bins), additive

    @cached_property
    def resemblance_table(self) -> np.ndarray:
        """(classes, slots) of naive Bayes: how much each value speaks for each class."""
        assert self.found is not None
        if isinstance(self.found, Estimation):
            return self.found.scores.models[0].folds.averaged().table
        return self.found.model.table


def _learnable(training: Training, noise: Noise) -> np.ndarray:
    """The noise matrix without the classes that only answers name."""
    return from_joint(noise.matrix[: len(training.classes), : len(training.classes)])


def _unless_ruled_out(known: KnownNoise, training: Training) -> KnownNoise:
    classes = training.classes
    whole = training.grouped(np.zeros(len(training.audited), dtype=np.intp), 1, len(classes))
    found = ruling_out(whole, known.among(classes), None if known.intervals is None else known.intervals[classes])
    if found is None:
        return known
    found = with_names(found, classes=[training.variable.values[index] for index in classes])
    return KnownNoise(np.eye(len(known.matrix)), basis=NO_BASIS, warnings=((found.code, found.message),))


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
