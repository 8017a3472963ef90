"""One trip: a table goes down to the core as rows, and comes back as an estimate, a ranking or a model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from Orange.data import Table

from ..core.audit.inputs import Inputs
from ..core.audit.resemblance import Resemblance
from ..core.audit.state import AuditState
from ..core.data.additive import Additive
from ..core.data.folds import blend_sample
from ..core.data.merging import merge_alike
from ..core.matrix import from_joint, surviving_signal
from ..core.methods.automatic import Automatic, Survey
from ..core.methods.label_only import judge_by_counts
from ..core.methods.published import PaperMethod, suspects_of
from ..core.noise.estimate import CHECKED, NO_BASIS, Fit, Noise
from ..core.noise.ranking import Suspects
from ..core.paper.em import Trace
from ..core.progress import Progress, part
from ..core.setting import NoiseSetting
from ..core.stack.protocol import Scorer
from ..tables.encoder import Encoder
from ..tables.noise_table import KnownNoise, NoiseLike, resolve_noise
from ..tables.phrases import listed
from ..tables.training import Labels, Roles, Training, prepare
from ..tables.validation import number_in, seed_of

METHODS = ("auto", "em", "formula", "unlabeled")
# The paper's methods get Orange's four bins. The automatic one smooths across bins, and can afford more.
PAPER_BINS, AUTO_BINS = 4, 16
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
        n_bins = AUTO_BINS if self.name == "auto" else PAPER_BINS
        return prepare(data, labels, roles, n_bins, part(progress, 0, ENCODING_SHARE), needs_features=needs_features)

    def study(
        self,
        training: Training,
        setting: NoiseSetting,
        progress: Progress,
        *,
        rank: bool = False,
        guests: Sequence[Scorer] = (),
        confidence: np.ndarray | None = None,
    ) -> Study:
        """Rows are also ranked where answers will need the ranking."""
        rows, progress = training.blind, part(progress, ENCODING_SHARE, 1)
        rank = rank or (training.has_answers and not setting.is_known)
        if not training.has_features and not guests:
            noise, suspects = judge_by_counts(rows, setting)
            return Study(self, setting, noise, _inputs(training, suspects, confidence), None)
        if self.name == "auto":
            automatic = Automatic(training.positions, setting, self.smoothing, self.seed, training.groups, guests)
            survey = automatic.survey(rows, progress, rank=rank)
            return Study(self, setting, survey.noise, _inputs(training, survey.suspects, confidence), survey)
        self._refuse_what_it_cannot_do(training, setting)
        fit = PaperMethod(self.name, setting, self.smoothing, self.seed).fit(rows, progress)
        return Study(
            self, setting, fit.noise, _inputs(training, suspects_of(fit, rows) if rank else None, confidence), fit
        )

    def _refuse_what_it_cannot_do(self, training: Training, setting: NoiseSetting) -> None:
        n_classes, instead = len(training.classes), "Use the automatic method ('auto') or EM ('em')."
        if training.groups is not None:
            raise ValueError(
                "The paper's methods take every row as independent, so they cannot use groups. "
                "Use the automatic method ('auto')."
            )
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
class Study:
    """What a method finds without the answers. It stays valid as they come in."""

    method: Method
    setting: NoiseSetting
    by_features: Noise
    inputs: Inputs | None  # of the model of the true class, if the rows were ranked
    found: Survey | Fit | None  # None without features

    def audit(self, training: Training, *, can_measure: bool = True) -> AuditState:
        assert self.inputs is not None
        return AuditState(self.inputs, training.answered, training.blind.weights, can_measure)

    def noise(self, training: Training) -> Noise:
        """Known noise stays as it is."""
        if self.setting.is_known or not training.has_answers:
            return self.by_features
        return self.audit(training).noise(self.by_features)

    def model(self, training: Training, noise: Noise, progress: Progress) -> tuple[Encoder, Additive, Trace | None]:
        """Through this noise, and with the answers."""
        method, rows, encoder = self.method, training.rows, training.encoder
        matrix = from_joint(noise.matrix[: rows.n_classes, : rows.n_classes])
        if isinstance(self.found, Survey):
            matrix = matrix if noise.basis == CHECKED else self.found.expected
            automatic = Automatic(training.positions, self.setting, method.smoothing, method.seed)
            counts = blend_sample(self.found.folded, method.seed).rows.label_counts.sum(axis=0)
            model = automatic.model(rows, self.found, matrix, progress)
            if noise.basis == NO_BASIS:
                model = model.tempered(surviving_signal(matrix))
            bins, model = merge_alike(encoder.bins, model, counts)
            return replace(encoder, bins=bins), model, None
        fit = self.found
        assert fit is not None
        if training.has_answers and method.name != "unlabeled":
            setting = NoiseSetting.known(matrix) if noise.basis == CHECKED else self.setting
            fit = PaperMethod(method.name, setting, method.smoothing, method.seed).fit(rows, progress)
        return encoder, fit.model, fit.trace

    @cached_property
    def resemblance_table(self) -> np.ndarray:
        """(classes, slots) of naive Bayes: how much each value speaks for each class."""
        assert self.found is not None
        return (self.found.panel.averaged(0) if isinstance(self.found, Survey) else self.found.model).table


def _inputs(training: Training, suspects: Suspects | None, confidence: np.ndarray | None) -> Inputs | None:
    if suspects is None:
        return None
    groups = None if training.groups is None or training.unit is not None else training.groups.of_row
    resemblance = Resemblance(training.blind, training.positions, groups)
    return Inputs(training.blind.labels, suspects, confidence, resemblance)


def setting_for(training: Training, noise: NoiseLike) -> tuple[NoiseSetting, KnownNoise | None]:
    """``noise`` is None where it is to be estimated."""
    if noise is None:
        return NoiseSetting.unknown(len(training.classes)), None
    known = resolve_noise(noise, training.variable, np.isin(np.arange(len(training.variable.values)), training.classes))
    return NoiseSetting.known(known.among(training.classes)), known
