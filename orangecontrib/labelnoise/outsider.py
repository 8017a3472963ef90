"""Any Orange classifier as a scorer of the automatic method."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from Orange.base import Learner, Model
from Orange.data import Table

from .training import Training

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


@dataclass(frozen=True)
class LearnerScores:
    """The core's ``Outsider``. Its row indices count the training rows only."""

    learner: Learner
    data: Table
    training: Training

    def __call__(self, train: np.ndarray, test: np.ndarray) -> np.ndarray:
        rows, labels, classes = np.flatnonzero(self.training.kept), self.training.rows.labels, self.training.classes
        if len(np.unique(labels[train])) < 2:  # a fold of a tiny table
            return np.zeros((len(classes), len(test)))
        try:
            chances = self.learner(self.data[rows[train]])(self.data[rows[test]], Model.Probs)
        except Exception as error:
            raise failure(self.learner, error) from error
        return np.log(np.nan_to_num(chances[:, classes].T, nan=1 / len(classes)).clip(0, 1) + SOFTENING)
