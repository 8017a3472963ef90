"""One trip: a table goes down to the core as rows, and comes back as an estimate, a ranking or a model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from Orange.data import Table

from ..core.audit.inputs import Inputs
from ..core.audit.resemblance import Resemblance
from ..core.methods.automatic import Automatic
from ..core.methods.label_only import judge_by_counts
from ..core.methods.published import PaperMethod, suspects_of
from ..core.noise.ranking import Suspects
from ..core.progress import Progress, part
from ..core.setting import NoiseSetting
from ..core.stack.protocol import FoldLearner
from ..tables.dataset import Roles, prepare
from ..tables.phrases import listed
from ..tables.training import Labels, Training
from ..tables.validation import number_in, seed_of
from .analysis import Analysis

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


def _inputs(training: Training, suspects: Suspects | None, confidence: np.ndarray | None) -> Inputs | None:
    if suspects is None:
        return None
    groups = None if training.groups is None or training.unit is not None else training.groups.of_row
    resemblance = Resemblance(training.blind, training.positions, groups)
    return Inputs(training.blind.labels, suspects, confidence, resemblance)
