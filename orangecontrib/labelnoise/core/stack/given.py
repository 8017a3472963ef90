"""Probabilities that were computed elsewhere, as a base learner."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...progress import Progress
from ..features.folds import Folded
from ..setting import NoiseSetting

SMALLEST_PROBABILITY = 1e-40


def as_scores(probabilities: np.ndarray) -> np.ndarray:
    """(classes, rows) in and out. A row without probabilities favours no class.

    Trees and rounded figures say 0 for less than their smallest step. A network's tiny values still rank its rows.
    """
    known = np.nan_to_num(probabilities, nan=1 / len(probabilities)).clip(0, 1)
    return np.log(known + max(known.min(where=known > 0, initial=1) / 2, SMALLEST_PROBABILITY))


@dataclass(frozen=True)
class GivenProbabilities:
    probabilities: np.ndarray  # (classes, training rows)

    def fit(self, folded: Folded, setting: NoiseSetting, progress: Progress) -> list[GivenProbabilities]:
        return [self]

    def score(self, folded: Folded, progress: Progress) -> np.ndarray:
        return self._scores[:, folded.index]

    @cached_property
    def _scores(self) -> np.ndarray:
        return as_scores(self.probabilities)
