"""The one interface of our base learners, a connected learner and users' own probabilities."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ...progress import Progress
from ..features.additive import Additive
from ..features.folds import Folded
from ..setting import NoiseSetting


class FoldModels(Protocol):
    """A model for each fold, which has seen none of that fold's labels."""

    def score(self, folded: Folded, progress: Progress) -> np.ndarray:
        """Class scores (classes, rows), each row by its own fold's model. Higher is likelier, on any scale."""


class FoldLearner(Protocol):
    def fit(self, folded: Folded, setting: NoiseSetting, progress: Progress) -> Sequence[FoldModels]:
        """One set of models, or several for the stacking to choose between."""


@dataclass(frozen=True)
class AdditiveFolds:
    """Fold models that are one table per feature, as (classes, folds, slots)."""

    by_fold: Additive

    def score(self, folded: Folded, progress: Progress) -> np.ndarray:
        n_classes, n_folds = self.by_fold.bias.shape
        scores, beyond = np.zeros((n_classes, len(folded))), self.by_fold.beyond_first()
        for fold, (members, codes) in enumerate(folded.codes_by_fold(n_folds)):
            progress(fold / n_folds)
            scores[1:, members] = beyond.of_fold(fold).scores(codes)
        return scores

    def averaged(self) -> Additive:
        """The model of all rows."""
        return Additive(self.by_fold.bias.mean(axis=1), self.by_fold.table.mean(axis=1))
