"""One trip: a table goes down to the core as rows, and comes back as an estimate, a ranking or a model."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from Orange.data import Table

from ..core.audit.inputs import Inputs
from ..core.audit.resemblance import Resemblance
from ..core.audit.state import AuditState
from ..core.data.additive import Additive
from ..core.data.merging import merge_alike
from ..core.matrix import from_joint, surviving_signal
from ..core.methods.automatic import Automatic, Estimation
from ..core.methods.label_only import judge_by_counts
from ..core.methods.published import Fit, PaperMethod, suspects_of
from ..core.noise.draws import NoiseDraws
from ..core.noise.estimate import CHECKED, NO_BASIS, Noise
from ..core.noise.ranking import Suspects
from ..core.paper.em import Trace
from ..core.progress import Progress, part, steps
from ..core.setting import KnownShares, NoiseSetting
from ..core.stack.model import StackModel
from ..core.stack.protocol import FoldLearner
from ..core.stack.scores import ADDITIVE, Kind
from ..tables.class_shares import resolve_shares
from ..tables.encoder import Encoder
from ..tables.noise_table import KnownNoise, NoiseLike, resolve_noise
from ..tables.phrases import listed
from ..tables.training import Labels, Roles, Training, prepare
from ..tables.validation import number_in, seed_of

METHODS = ("auto", "em", "formula", "unlabeled")
# The paper's methods get Orange's four bins. The automatic one smooths across bins, and can afford more.
# Beyond 5,000 features it gets fewer again, since so many features make up for coarse bins.
PAPER_BINS, AUTO_BINS, ALL_BINS = 4, 16, 80_000
ENCODING_SHARE = 0.15


@dataclass(frozen=True)
class Method:
    name: str = "auto"
    smoothing: float = 1.0
    seed: int = 0

    def __post_init__(self) -> None:
        if self.name not in METHODS:
            raise ValueError(f"There is no method {self.name!r}. Use one of {listed(METHODS)}.")
        number_in(self.smoothing, "The smoothing", 0, 1e9)
        seed_of(self.seed)

    def prepare(
        self, data: Table, labels: Labels, roles: Roles, progress: Progress, *, needs_features: bool = True
    ) -> Training:
        affordable = min(max(ALL_BINS // max(len(data.domain.attributes), 1), PAPER_BINS), AUTO_BINS)
        n_bins = affordable if self.name == "auto" else PAPER_BINS
        return prepare(data, labels, roles, n_bins, part(progress, 0, ENCODING_SHARE), needs_features=needs_features)

    def analyse(
        self,
        training: Training,
        setting: NoiseSetting,
        progress: Progress,
        *,
        rank: bool = False,
        external: Sequence[FoldLearner] = (),
        confidence: np.ndarray | None = None,
    ) -> Analysis:
        """Rows are also ranked where answers will need the ranking."""
        rows, progress = training.blind, part(progress, ENCODING_SHARE, 1)
        rank = rank or (training.has_answers and not setting.is_known)
        if not training.has_features and not external:
            noise, suspects = judge_by_counts(rows, setting)
            return Analysis(self, setting, noise, _inputs(training, suspects, confidence), None)
        if self.name == "auto":
            automatic = Automatic(training.positions, setting, self.smoothing, self.seed, training.groups, external)
            found = automatic.estimate(rows, progress, rank=rank)
            return Analysis(self, setting, found.noise, _inputs(training, found.suspects, confidence), found)
        self._refuse_what_it_cannot_do(training, setting)
        fit = PaperMethod(self.name, setting, self.smoothing, self.seed).fit(rows, progress)
        return Analysis(
            self, setting, fit.noise, _inputs(training, suspects_of(fit, rows) if rank else None, confidence), fit
        )

    def _refuse_what_it_cannot_do(self, training: Training, setting: NoiseSetting) -> None:
        n_classes, instead = len(training.classes), "Use the automatic method ('auto') or EM ('em')."
        if training.groups is not None:
            raise ValueError(
                "The paper's methods take every row as independent, so they cannot use groups. "
                "Use the automatic method ('auto')."
            )
        if setting.class_shares is not None:
            raise ValueError("The paper's methods cannot use known class shares. Use the automatic method ('auto').")
        if self.name == "formula" and not setting.is_known and n_classes > 2:
            raise ValueError(f"The formula estimates the rates of two classes, and the data has {n_classes}. {instead}")
        if self.name != "unlabeled":
            return
        if n_classes > 2:
            raise ValueError(f"NB-UNL separates two classes, and the data has {n_classes}. {instead}")
        if (training.encoder.bins.sizes > 1).sum() < 3:
            raise ValueError(f"NB-UNL needs at least three features, because it uses their triples. {instead}")
        if setting.is_known:
            raise ValueError(f"NB-UNL does not learn from the labels, so it cannot use known rates. {instead}")


@dataclass(frozen=True)
class Analysis:
    """What a method finds without the answers. It stays valid as they come in."""

    method: Method
    setting: NoiseSetting
    by_features: Noise
    inputs: Inputs | None  # of the model of the true class, if the rows were ranked
    found: Estimation | Fit | None  # None without features

    def audit(self, training: Training, *, can_measure: bool = True) -> AuditState:
        assert self.inputs is not None
        return AuditState(self.inputs, training.answered, training.blind.weights, can_measure)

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
        return [model.tempered(surviving_signal(draws.mean)) for model in models] if noise.basis == NO_BASIS else models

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


def _inputs(training: Training, suspects: Suspects | None, confidence: np.ndarray | None) -> Inputs | None:
    if suspects is None:
        return None
    groups = None if training.groups is None or training.unit is not None else training.groups.of_row
    resemblance = Resemblance(training.blind, training.positions, groups)
    return Inputs(training.blind.labels, suspects, confidence, resemblance)


def setting_for(
    training: Training, noise: NoiseLike, class_shares: Mapping[str, float] | None = None
) -> tuple[NoiseSetting, KnownNoise | None]:
    """``noise`` is None where it is to be estimated."""
    setting, known, variable = NoiseSetting.unknown(len(training.classes)), None, training.variable
    if noise is not None:
        known = resolve_noise(noise, variable, np.isin(np.arange(len(variable.values)), training.classes))
        setting = NoiseSetting.known(known.among(training.classes))
    if (shares := resolve_shares(class_shares, variable, training.classes)) is not None:
        setting = replace(setting, class_shares=KnownShares.of(shares, len(training.kept)))
    return setting, known
