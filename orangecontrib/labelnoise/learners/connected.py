"""Any Orange classifier as a scorer of the automatic method."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from Orange.base import Learner, Model
from Orange.data import Table

from ..core.noise.setting import NoiseSetting
from ..core.progress import Progress
from ..core.scorers.protocol import Folds, Scores
from ..tables.training import Training

# Trees and neighbours say 0 and 1 where they mean "seldom" and "nearly always".
SOFTENING = 0.005


def check_learner(learner: object) -> None:
    if not isinstance(learner, Learner):
        raise ValueError(f"{learner!r} is not an Orange learner. Give one such as LogisticRegressionLearner().")


def failure(learner: Learner, error: Exception) -> ValueError:
    return ValueError(f"The learner '{learner.name}' failed: {error}")


def fit_base(learner: Learner, data: Table) -> Model:
    try:
        return learner(data)
    except Exception as error:
        raise failure(learner, error) from error


@dataclass
class ConnectedLearner:
    """A ``Scorer``. The core's row indices count the training rows only."""

    learner: Learner
    data: Table
    training: Training
    n_folds: int | None = 5

    def score(self, folds: Folds, setting: NoiseSetting, progress: Progress) -> list[Scores]:
        split, taken = folds.split, folds.taken
        scores = np.zeros((split.folded.rows.n_classes, len(split.folded.rows)))
        for fold in np.unique(split.folded.fold):
            progress(fold / split.folded.n_folds)
            inside = split.folded.fold == fold
            scores[:, inside] = self._fit_and_score(taken[~inside[split.home]], taken[split.source[inside]])
        return [Scores(scores, others=self._fit_and_score(taken, folds.others) if len(folds.others) else None)]

    def _fit_and_score(self, train: np.ndarray, test: np.ndarray) -> np.ndarray:
        rows, labels, classes = np.flatnonzero(self.training.kept), self.training.rows.labels, self.training.classes
        if len(np.unique(labels[train])) < 2:  # a fold of a tiny table
            return np.zeros((len(classes), len(test)))
        try:
            probs = self.learner(self.data[rows[train]])(self.data[rows[test]], Model.Probs)
        except Exception as error:
            raise failure(self.learner, error) from error
        return np.log(np.nan_to_num(probs[:, classes].T, nan=1 / len(classes)).clip(0, 1) + SOFTENING)
