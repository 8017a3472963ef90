"""Which scorers a table gets, and on how many rows each is fitted."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..data.budget import Budget
from ..data.design import make_design
from ..data.folds import Folded, blend_sample
from ..progress import Progress, silent
from ..randomness import make_rng
from ..setting import NoiseSetting
from .base_models import CLOSED_FORM, FLEXIBLE, MIXTURE, THROUGH_NOISE, Member, Panel
from .counts import EM_STEPS, SmoothedCounts
from .discriminant import Discriminant
from .forest import Forest, columns_tried
from .kernel import KernelRidge
from .logistic import RidgeLogistic
from .stacking import fit_blend

AUDITION_TREES = 12
# The gain in held-out log-likelihood that is asked for: beyond chance, and as a part of what the closed forms explain
CHANCE_GAIN, WORTHWHILE_GAIN = 6.0, 0.1


def our_members(folded: Folded, positions: np.ndarray, smoothing: float, seed: int) -> list[Member]:
    budget = Budget.of(folded.rows)
    rows = blend_sample(folded, seed).rows
    design = plainer = make_design(rows, positions, budget.columns, budget.columns_with_bends)
    if budget.discriminant_columns_with_bends < design.n_columns <= budget.columns_with_bends:
        plainer = make_design(rows, positions, budget.columns, budget.discriminant_columns_with_bends)
    members = [Member(SmoothedCounts(positions, smoothing, budget.n_folds), len(folded), CLOSED_FORM)]
    if width := design.n_columns:
        members += [
            Member(SmoothedCounts(positions, smoothing, budget.n_folds, EM_STEPS), budget.mixture_rows, MIXTURE),
            Member(
                Discriminant(plainer, budget.discriminant_folds),
                budget.discriminant_rows(plainer.n_columns),
                CLOSED_FORM,
            ),
            Member(RidgeLogistic(design, budget.n_folds), budget.logistic_rows(width), THROUGH_NOISE),
            Member(Forest(design, budget.n_trees, seed), budget.forest_rows(columns_tried(width)), FLEXIBLE),
            Member(KernelRidge(design), budget.kernel_rows, FLEXIBLE),
        ]
    return [member for member in members if member.most_rows]


def after_audition(
    members: list[Member], folded: Folded, setting: NoiseSetting, seed: int, progress: Progress
) -> list[Member]:
    """Only the closed forms, where a long table's sample shows that the flexible scorers add little to them."""
    if not (size := Budget.of(folded.rows).audition_rows):
        return members
    sample = folded.sample(size, make_rng(seed, 2))
    quick = [
        replace(m, scorer=replace(m.scorer, n_trees=AUDITION_TREES)) if isinstance(m.scorer, Forest) else m
        for m in members
        if m.role in (CLOSED_FORM, FLEXIBLE)
    ]
    panel = Panel.fit(quick, sample, setting, seed, progress)
    scores = panel.scores(sample, silent)
    cheap = [scores[place] for place in panel.places(CLOSED_FORM)]
    by_all, by_cheap = (fit_blend(some, sample.rows, setting).explained for some in (scores, cheap))
    earned = by_all - by_cheap > CHANCE_GAIN + WORTHWHILE_GAIN * by_cheap
    return [member for member in members if earned or member.role == CLOSED_FORM]
