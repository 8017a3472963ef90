"""Which scorers a table gets, and on how many rows each is fitted."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..budget import Budget
from ..data.design import make_design
from ..data.folds import Folded, blend_sample
from ..noise.setting import NoiseSetting
from ..progress import Progress, silent
from ..randomness import make_rng
from .blend import fit_blend
from .counts import EM_STEPS, SmoothedCounts
from .discriminant import Discriminant
from .forest import Forest, columns_tried
from .kernel import KernelRidge
from .logistic import RidgeLogistic
from .panel import CLOSED_FORM, FLEXIBLE, MIXTURE, THROUGH_NOISE, Member, Panel

AUDITION_TREES = 16
AUDITION_GAIN = 2.0  # in the held-out log-likelihood


def our_members(folded: Folded, positions: np.ndarray, smoothing: float, seed: int) -> list[Member]:
    budget = Budget.of(folded.rows)
    design = make_design(blend_sample(folded, seed).rows, positions, budget.columns, budget.columns_with_bends)
    members = [Member(SmoothedCounts(positions, smoothing, budget.n_folds), len(folded), CLOSED_FORM)]
    if width := design.n_columns:
        members += [
            Member(SmoothedCounts(positions, smoothing, budget.n_folds, EM_STEPS), budget.mixture_rows, MIXTURE),
            Member(Discriminant(design, budget.n_folds), budget.discriminant_rows(width), CLOSED_FORM),
            Member(RidgeLogistic(design, budget.n_folds), budget.logistic_rows(width), THROUGH_NOISE),
            Member(Forest(design, budget.n_trees, seed), budget.forest_rows(columns_tried(width)), FLEXIBLE),
            Member(KernelRidge(design), budget.kernel_rows, FLEXIBLE),
        ]
    return [member for member in members if member.most_rows]


def after_audition(
    members: list[Member], folded: Folded, setting: NoiseSetting, seed: int, progress: Progress
) -> list[Member]:
    """Only the closed forms, where a long table's sample shows that the others add nothing to them."""
    if not (size := Budget.of(folded.rows).audition_rows):
        return members
    sample = folded.sample(size, make_rng(seed, 2))
    quick = [
        replace(m, scorer=replace(m.scorer, n_trees=AUDITION_TREES)) if isinstance(m.scorer, Forest) else m
        for m in members
    ]
    panel = Panel.fit(quick, sample, setting, seed, progress)
    scores = panel.scores(sample, silent)
    cheap = [scores[place] for place in panel.places(CLOSED_FORM)]
    gain = (
        fit_blend(scores, sample.rows, setting).log_likelihood - fit_blend(cheap, sample.rows, setting).log_likelihood
    )
    return [member for member in members if member.role == CLOSED_FORM or gain > AUDITION_GAIN]
