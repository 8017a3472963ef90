"""The models that follow from the evidence: fitted through its noise, and with its answers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..core.features.additive import Additive
from ..core.features.merging import merge_alike
from ..core.matrix import from_joint, surviving_signal
from ..core.methods.automatic import Automatic, Estimation
from ..core.methods.published import PaperMethod
from ..core.noise.draws import NoiseDraws
from ..core.noise.estimate import CHECKED, NO_BASIS, STATED
from ..core.paper.em import Trace
from ..core.setting import NoiseSetting
from ..core.stack.model import StackModel
from ..core.stack.scores import ADDITIVE, Kind
from ..progress import Progress, part, steps
from ..tables.encoder import Encoder
from .evidence import Evidence
from .study import evidence_of


def additive_model(evidence: Evidence, progress: Progress) -> tuple[Encoder, Additive, Trace | None]:
    """One table per feature."""
    evidence = _without_overruled_rates(evidence, part(progress, 0, 0))
    training, method, fit = evidence.training, evidence.method, evidence.found
    if isinstance(fit, Estimation):
        return *_merged(evidence, *_stacks(evidence, [ADDITIVE], progress)), None
    assert fit is not None
    if training.has_answers and method.name != "unlabeled":
        setting = NoiseSetting.known(_measured(evidence)) if evidence.noise.basis == CHECKED else evidence.setting
        fit = PaperMethod(method.name, setting, method.smoothing, method.seed).fit(training.rows, progress)
    return training.encoder, fit.model, fit.trace


def whole_stack(evidence: Evidence, progress: Progress) -> tuple[StackModel, Encoder, Additive]:
    """The stack of all base learners, and what `additive_model` gives."""
    evidence = _without_overruled_rates(evidence, part(progress, 0, 0))
    whole, additive = _stacks(evidence, [tuple(Kind), ADDITIVE], progress)
    return whole, *_merged(evidence, additive)


def _without_overruled_rates(evidence: Evidence, progress: Progress) -> Evidence:
    if not evidence.setting.is_known or evidence.noise.basis == STATED:
        return evidence
    return replace(evidence_of(evidence.dataset, evidence.method, progress, rank=True), training=evidence.training)


def _stacks(evidence: Evidence, kinds: Sequence[Sequence[Kind]], progress: Progress) -> list[StackModel]:
    """A model for each list of kinds of base learner. The first list holds the others."""
    training, method, noise, found = evidence.training, evidence.method, evidence.noise, evidence.found
    assert isinstance(found, Estimation)
    draws = NoiseDraws.stated(_measured(evidence)) if noise.basis == CHECKED else found.draws
    automatic = Automatic(training.positions, evidence.setting, method.smoothing, method.seed)
    fitting, stacking = steps(progress, 3, 1)
    refitted = automatic.refitted(training.rows, found, draws, kinds[0], fitting)
    models = [refitted.model(some, stacking) for some in kinds]
    if noise.basis == NO_BASIS and any(warning.code == "no_signal" for warning in noise.warnings):
        return [model.tempered(surviving_signal(draws.mean)) for model in models]
    return models


def _merged(evidence: Evidence, model: StackModel) -> tuple[Encoder, Additive]:
    assert isinstance(evidence.found, Estimation)
    encoder, counts = evidence.training.encoder, evidence.found.scores.sample.rows.label_counts.sum(axis=0)
    bins, additive = merge_alike(encoder.bins, model.additive, counts)
    return replace(encoder, bins=bins), additive


def _measured(evidence: Evidence) -> np.ndarray:
    """The noise matrix without the classes that only answers name."""
    n_classes = len(evidence.training.classes)
    return from_joint(evidence.noise.matrix[:n_classes, :n_classes])
