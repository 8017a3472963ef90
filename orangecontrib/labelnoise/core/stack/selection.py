"""Which base learners a table gets, and on how many rows each is fitted."""

from __future__ import annotations

from functools import cache

import numpy as np

from ...progress import Progress, silent, steps
from ..features.budget import Budget
from ..features.design import Design, PrincipalAxes, make_design
from ..features.folds import Folded
from ..randomness import make_rng
from ..setting import NoiseSetting
from .counts import EM_STEPS, SmoothedCounts
from .discriminant import Discriminant
from .forest import Forest, columns_tried
from .kernel import KernelRidge
from .logistic import RidgeLogistic
from .scores import BaseLearner, BaseModel, Kind, fit_base_learners, held_out_scores
from .stacking import Stacker

N_TREES, PILOT_TREES = 32, 12
# The gain in held-out log-likelihood that is asked for: beyond chance, and as a part of what the closed forms explain
CHANCE_GAIN, WORTHWHILE_GAIN = 6.0, 0.1


def fit_our_learners(
    folded: Folded,
    sample: Folded,
    setting: NoiseSetting,
    progress: Progress,
    *,
    positions: np.ndarray,
    smoothing: float,
    seed: int,
) -> list[BaseModel]:
    """Naive Bayes comes first. A learner that cannot afford enough rows for the classes sits out."""
    budget = Budget.of(folded.rows)
    design = make_design(sample.rows, positions, budget.columns, budget.columns_with_bends)

    def fit(learners: list[BaseLearner], progress: Progress) -> list[BaseModel]:
        return fit_base_learners([one for one in learners if one.most_rows], folded, sample, setting, seed, progress)

    def counts(em_steps: int) -> SmoothedCounts:
        return SmoothedCounts(positions, smoothing, budget.n_folds, em_steps)

    @cache
    def axes() -> PrincipalAxes:
        return PrincipalAxes.of(design, sample.sample(budget.axes_rows, make_rng(seed)).rows.codes)

    def logistic() -> list[BaseLearner]:
        n_rows = budget.logistic_rows(min(design.n_columns, len(folded)))
        return [BaseLearner(RidgeLogistic(axes(), budget.n_folds), n_rows, Kind.LOGISTIC)] if n_rows else []

    learners, models = [BaseLearner(counts(0), len(folded), Kind.CLOSED_FORM)], []
    if not (width := design.n_columns):
        return fit(learners, progress)
    if budget.is_very_wide(width) and (regression := logistic()):
        return fit(learners + regression, progress)
    plainer = design
    if budget.discriminant_columns_with_bends < width <= budget.columns_with_bends:
        plainer = make_design(sample.rows, positions, budget.columns, budget.discriminant_columns_with_bends)
    discriminant = Discriminant(axes() if plainer.n_columns > len(folded) else plainer, budget.n_folds)
    learners.append(BaseLearner(discriminant, budget.discriminant_rows(plainer.n_columns), Kind.CLOSED_FORM))

    if budget.pilot_rows:
        first, piloting, progress = steps(progress, 1, 1, 2)
        learners, models, pilot = [], fit(learners, first), sample.sample(budget.pilot_rows, make_rng(seed, 2))
        if not _pilot_finds_more(models, design, pilot, setting, seed, piloting):
            return models
    learners.append(BaseLearner(counts(EM_STEPS), budget.mixture_rows, Kind.MIXTURE))
    learners.append(BaseLearner(KernelRidge(design, seed), budget.kernel_rows, Kind.FLEXIBLE))
    learners += logistic()
    forest = Forest(design, N_TREES, seed)
    learners.append(BaseLearner(forest, budget.forest_rows(columns_tried(width)), Kind.FLEXIBLE))
    return models + fit(learners, progress)


def _pilot_finds_more(
    closed_forms: list[BaseModel], design: Design, pilot: Folded, setting: NoiseSetting, seed: int, progress: Progress
) -> bool:
    """Whether trees and kernel ridge, fitted on a few rows, add clearly to the closed forms, which have read all."""
    quick = [
        BaseLearner(one, len(pilot), Kind.FLEXIBLE)
        for one in (KernelRidge(design, seed), Forest(design, PILOT_TREES, seed))
    ]
    cheap = [held_out_scores(model.folds, pilot, silent) for model in closed_forms]
    flexible = [model.scores for model in fit_base_learners(quick, pilot, pilot, setting, seed, progress)]
    by_all, by_cheap = (Stacker(base, pilot.rows).fit(setting).explained for base in (cheap + flexible, cheap))
    return by_all - by_cheap > CHANCE_GAIN + WORTHWHILE_GAIN * by_cheap
