"""One trip: a table goes down to the core as rows, and comes back as an estimate, a ranking or a model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..core.features.groups import Groups
from ..core.features.rows import Rows
from ..core.methods.automatic import Automatic, Estimation
from ..core.methods.label_only import judge_by_counts
from ..core.methods.published import Fit, PaperMethod, suspects_of
from ..core.noise.estimate import Noise
from ..core.noise.ranking import Suspects
from ..core.setting import NoiseSetting
from ..core.stack.protocol import FoldLearner
from ..core.truth.inputs import Inputs
from ..core.truth.resemblance import Resemblance
from ..progress import Progress, part
from ..tables.dataset import Dataset
from ..tables.phrases import listed
from ..tables.training import Training
from ..tables.validation import number_in, seed_of
from .study import Study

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

    def prepare(self, dataset: Dataset, progress: Progress, *, needs_features: bool = True) -> Training:
        is_automatic = self.name == "auto"
        affordable = min(max(ALL_BINS // max(len(dataset.table.domain.attributes), 1), PAPER_BINS), AUTO_BINS)
        return dataset.training(
            affordable if is_automatic else PAPER_BINS,
            part(progress, 0, ENCODING_SHARE),
            needs_features=needs_features,
            can_hold_out=is_automatic,
        )

    def analyse(
        self,
        dataset: Dataset,
        training: Training,
        setting: NoiseSetting,
        progress: Progress,
        *,
        rank: bool,
        connected: Sequence[FoldLearner],
    ) -> tuple[Training, NoiseSetting, Noise, Inputs | None, Estimation | Fit | None]:
        """What is found without the answers. The training and the setting come back with any further repairs."""
        rows, progress, confidence = training.blind, part(progress, ENCODING_SHARE, 1), dataset.confidences
        if self.name != "auto":
            self._refuse_what_it_cannot_do(training, setting)
            fit = PaperMethod(self.name, setting, self.smoothing, self.seed).fit(rows, progress)
            inputs = _inputs(training, rows, suspects_of(fit, rows) if rank else None, confidence)
            return training, setting, fit.noise, inputs, fit

        # Groups that share their labels are one piece of evidence each, even where each row takes its own answer.
        groups = training.groups and Groups.from_codes(training.groups.of_row, rows.labels)
        automatic = Automatic(training.positions, setting, self.smoothing, self.seed, groups)
        found = Study(training, automatic, rank, connected, dataset.probabilities, confidence).findings(progress)
        training, setting = found.study.training, found.study.automatic.setting
        noise, suspects = (
            judge_by_counts(rows, setting)
            if found.of_mistakes is None
            else (found.of_mistakes.noise, found.of_mistakes.suspects)
        )
        inputs = _inputs(training, found.rows, suspects, found.study.confidence)
        return training, setting, noise, inputs, found.for_a_model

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


def _inputs(training: Training, rows: Rows, suspects: Suspects | None, confidence: np.ndarray | None) -> Inputs | None:
    if suspects is None:
        return None
    groups = None if training.groups is None or training.unit is not None else training.groups.of_row
    resemblance = Resemblance(rows, training.positions, groups)
    return Inputs(rows.labels, suspects, confidence, resemblance)
