"""From training rows and a choice of method to the core's fit."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from Orange.data import Table

from ..core.automatic import Automatic
from ..core.fit import Fit
from ..core.noise.setting import NoiseSetting
from ..core.progress import Progress, part
from ..core.published import PaperMethod
from ..core.scorers.counts import AdditiveScorers
from ..core.scorers.protocol import Scorer
from ..results.noise_estimate import NoiseEstimate, from_fit
from ..tables.noise_table import NoiseLike, resolve_noise
from ..tables.phrases import listed
from ..tables.training import Training, prepare
from ..tables.validation import number_in, seed_of

METHODS = ("auto", "em", "formula", "unlabeled")
# The paper's methods get Orange's four bins. The automatic one smooths across bins, and can afford more.
PAPER_BINS, AUTO_BINS = 4, 16
ENCODING_SHARE = 0.2


@dataclass(frozen=True)
class Method:
    name: str = "auto"
    smoothing: float = 1.0
    seed: int = 0
    scorers: Sequence[Scorer] | None = None  # in place of our own
    score_rows: bool = False

    def __post_init__(self) -> None:
        if self.name not in METHODS:
            raise ValueError(f"There is no method {self.name!r}. Use one of {listed(METHODS)}.")
        number_in(self.smoothing, "The smoothing", 0, 1e9)
        seed_of(self.seed)

    @property
    def n_bins(self) -> int:
        return AUTO_BINS if self.name == "auto" else PAPER_BINS

    def run(self, training: Training, setting: NoiseSetting, progress: Progress) -> Fit:
        if self.name != "auto":
            return PaperMethod(self.name, setting, self.smoothing, self.seed).fit(training.rows, progress)
        scorers = self.scorers or [AdditiveScorers(self.smoothing)]
        automatic = Automatic(training.positions, setting, self.smoothing, self.seed, scorers, self.score_rows)
        return automatic.fit(training.rows, progress)

    def prepare(self, data: Table, verified: str | None, progress: Progress) -> Training:
        return prepare(data, self.n_bins, verified, part(progress, 0, ENCODING_SHARE))

    def fit(self, training: Training, noise: NoiseLike, progress: Progress) -> tuple[Fit, NoiseEstimate]:
        """Under the stated ``noise``, or with its estimate if that is None."""
        n_classes = len(training.classes)
        self._refuse_what_it_cannot_do(training, noise)
        setting, intervals = NoiseSetting.unknown(n_classes), None
        if noise is not None:
            stated = resolve_noise(
                noise, training.variable, np.isin(np.arange(len(training.variable.values)), training.classes)
            )
            setting, intervals = NoiseSetting.known(stated.among(training.classes)), stated.intervals
        fit = self.run(training, setting, part(progress, ENCODING_SHARE, 1))
        return fit, from_fit(fit, training, intervals)

    def _refuse_what_it_cannot_do(self, training: Training, noise: NoiseLike) -> None:
        n_classes, instead = len(training.classes), "Use the automatic method ('auto') or EM ('em')."
        if self.name in ("formula", "unlabeled") and len(training.rows.checked):
            raise ValueError(f"The method '{self.name}' cannot use re-checked rows. {instead}")
        if self.name == "formula" and noise is None and n_classes > 2:
            raise ValueError(f"The formula estimates the rates of two classes, and the data has {n_classes}. {instead}")
        if self.name != "unlabeled":
            return
        if n_classes > 2:
            raise ValueError(f"NB-UNL separates two classes, and the data has {n_classes}. {instead}")
        if (training.encoder.bins.sizes > 1).sum() < 3:
            raise ValueError(f"NB-UNL needs at least three features, because it uses their triples. {instead}")
        if noise is not None:
            raise ValueError(f"NB-UNL does not learn from the labels, so it cannot use known rates. {instead}")
