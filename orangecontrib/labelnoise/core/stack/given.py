"""Probabilities that were computed elsewhere, as a base learner."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...progress import Progress
from ..features.folds import Folded
from ..setting import NoiseSetting

# Trees and neighbours say 0 and 1 where they mean "seldom" and "nearly always".
SOFTENING = 0.005


def as_scores(probabilities: np.ndarray) -> np.ndarray:
    """(classes, rows) in and out. A row without probabilities favours no class."""
    return np.log(
        np.nan_to_num(probabilities, nan=1 / len(probabilities)).clip(0, 1) + SOFTENING * 2 / len(probabilities)
    )


@dataclass(frozen=True)
class GivenProbabilities:
    probabilities: np.ndarray  # (classes, training rows)

    def fit(self, folded: Folded, setting: NoiseSetting, progress: Progress) -> list[GivenProbabilities]:
        return [self]

    def score(self, folded: Folded, progress: Progress) -> np.ndarray:
        return as_scores(self.probabilities[:, folded.index])
