"""Any Orange classifier as a base learner of the automatic method."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from Orange.base import Learner, Model
from Orange.data import Table

from ..core.features.folds import Folded
from ..core.setting import NoiseSetting
from ..core.stack.given import as_scores
from ..progress import Progress
from ..tables.training import Training

CONNECTED_FOLDS = 5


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
class ConnectedLearner:
    """A ``FoldLearner``, and with ``models`` its fold models. The core's indices count the training rows only."""

    learner: Learner
    data: Table
    training: Training
    models: Sequence[Model | None] = ()

    def fit(self, folded: Folded, setting: NoiseSetting, progress: Progress) -> list[ConnectedLearner]:
        models = []
        for fold, members in enumerate(folded.members(CONNECTED_FOLDS)):
            progress(fold / CONNECTED_FOLDS)
            learnable = len(np.unique(np.delete(folded.rows.labels, members))) > 1  # not so in a tiny table
            rows = self.training.kept[np.delete(folded.index, members)]
            models.append(fit_base(self.learner, self.data[rows]) if learnable else None)
        return [replace(self, models=models)]

    def score(self, folded: Folded, progress: Progress) -> np.ndarray:
        found = np.full((folded.rows.n_classes, len(folded)), np.nan)
        for model, members in zip(self.models, folded.members(CONNECTED_FOLDS), strict=True):
            progress(0)
            if model is not None and len(members):
                try:
                    rows = self.data[self.training.kept[folded.index[members]]]
                    found[:, members] = model(rows, Model.Probs)[:, self.training.classes].T
                except Exception as error:
                    raise failure(self.learner, error) from error
        return as_scores(found)
