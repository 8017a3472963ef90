"""Held-out class scores for each row: base learners, fitted and stacked."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property, partial
from typing import Any

import numpy as np

from ...progress import Progress, part, steps
from ..features.additive import margins
from ..features.budget import Budget
from ..features.folds import Folded
from ..features.groups import pooled
from ..randomness import make_rng
from ..setting import NoiseSetting
from ..threads import run_all
from ..tolerances import TINY
from .protocol import FoldLearner, FoldModels
from .stacking import Stacker, Stacking


class Kind(Enum):
    CLOSED_FORM = "additive, and fitted to the labels as they are"
    MIXTURE = "naive Bayes, fitted through the noise"
    LOGISTIC = "additive, and fitted through the noise"
    FLEXIBLE = "sees interactions"
    EXTERNAL = "a connected learner, or users' own probabilities"


THROUGH_NOISE = (Kind.MIXTURE, Kind.LOGISTIC)
ADDITIVE = (Kind.CLOSED_FORM, *THROUGH_NOISE)


@dataclass(frozen=True, eq=False)
class BaseLearner:
    learner: FoldLearner
    most_rows: int
    kind: Kind


@dataclass(frozen=True, eq=False)
class BaseModel:
    source: BaseLearner
    folds: Any  # FoldModels; additive ones can be ``averaged``, and flexible ones give a ``final_model``
    scores: np.ndarray  # of the rows that the stacking is fitted on


def fit_base_learners(
    learners: Sequence[BaseLearner],
    folded: Folded,
    sample: Folded,
    setting: NoiseSetting,
    seed: int,
    progress: Progress,
) -> list[BaseModel]:
    """Each is fitted on as many of the ``folded`` rows as it can afford, and scores the ``sample``."""

    def fit(source: BaseLearner, progress: Progress) -> list[BaseModel]:
        fitting, scoring = steps(progress, 3, 1)
        fitted = source.learner.fit(folded.sample(source.most_rows, make_rng(seed, 3)), setting, fitting)
        return [BaseModel(source, folds, held_out_scores(folds, sample, scoring)) for folds in fitted]

    # The last learners take longest, so they start first. Others' code stays on the caller's thread.
    parallel = Budget.of(folded.rows).is_worth_threads and all(one.kind is not Kind.EXTERNAL for one in learners)
    found = run_all([partial(fit, source) for source in reversed(learners)], progress, parallel=parallel)
    return [model for models in reversed(found) for model in models]


def held_out_scores(folds: FoldModels, folded: Folded, progress: Progress) -> np.ndarray:
    scores = folds.score(folded, progress)
    return pooled(scores, folded.cluster) if folded.by_cluster else scores


@dataclass(frozen=True)
class Scores:
    models: list[BaseModel]
    sample: Folded
    stacker: Stacker
    stacking: Stacking

    @classmethod
    def stack(cls, models: list[BaseModel], sample: Folded, setting: NoiseSetting, progress: Progress) -> Scores:
        stacker = Stacker([model.scores for model in models], sample.rows)
        return cls(models, sample, stacker, stacker.fit(setting, progress))

    @classmethod
    def of_one(cls, model: BaseModel, sample: Folded) -> Scores:
        """A single model's scores as they stand."""
        stacking = Stacking(np.ones(1), np.zeros(sample.rows.n_classes), np.inf)
        return cls([model], sample, Stacker([model.scores], sample.rows), stacking)

    def restacked(self, setting: NoiseSetting, progress: Progress, transitions: np.ndarray | None = None) -> Scores:
        return replace(self, stacking=self.stacker.fit(setting, progress, transitions=transitions, start=self.stacking))

    def models_of(self, *kinds: Kind) -> list[BaseModel]:
        return [model for model in self.models if model.source.kind in kinds]

    @property
    def flexible_part(self) -> float:
        """Of the stack. Each weight, on standardised scores, is its model's part."""
        parts = self.stacking.weights * np.nan_to_num(self.stacker.scale, posinf=0)
        return float(parts @ [model.source.kind is Kind.FLEXIBLE for model in self.models] / max(parts.sum(), TINY))

    @cached_property
    def stacked(self) -> np.ndarray:
        """The log-odds of the true classes in the sample: (classes, rows)."""
        return self.stacking.scores([model.scores for model in self.models])

    def of_rows(self, folded: Folded, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
        """The same for any rows, and (models, rows): by how much each base model prefers another class to the label."""
        stacked, by_model = np.repeat(self.stacking.bias[:, None], len(folded), axis=1), []
        for weight, model in zip(self.stacking.weights, self.models, strict=True):
            is_sample = folded is self.sample
            scores = model.scores if is_sample else held_out_scores(model.folds, folded, part(progress, 0, 0))
            by_model.append(margins(scores, folded.rows.labels)[0].astype(np.float32))
            stacked += weight * scores
        return stacked, np.array(by_model)
