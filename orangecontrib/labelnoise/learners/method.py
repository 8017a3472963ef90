"""The methods of estimating the noise, their bins, and what each cannot do."""

from __future__ import annotations

from dataclasses import dataclass

from ..core.setting import NoiseSetting
from ..progress import Progress
from ..tables.dataset import Dataset
from ..tables.phrases import listed
from ..tables.training import Training
from ..tables.validation import number_in, seed_of

METHODS = ("auto", "em", "formula", "unlabeled")
# The paper's methods get Orange's four bins. The automatic one smooths across bins, and can afford more.
# Beyond 5,000 features it gets fewer again, since so many features make up for coarse bins.
PAPER_BINS, AUTO_BINS, ALL_BINS = 4, 16, 80_000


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
        n_bins = affordable if is_automatic else PAPER_BINS
        return dataset.training(n_bins, progress, needs_features=needs_features, can_hold_out=is_automatic)

    def check(self, training: Training, setting: NoiseSetting) -> None:
        """Refuse what the method cannot do."""
        if self.name == "auto":
            return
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
