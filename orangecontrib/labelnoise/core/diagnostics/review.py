"""The warnings about an estimate of the automatic method."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import xlogy

from ..data.additive import probabilities
from ..data.folds import Folded
from ..noise.from_scores import Posterior
from ..randomness import make_rng
from ..setting import NoiseSetting
from ..stack.base_models import CLOSED_FORM, FLEXIBLE, GUEST, MIXTURE, THROUGH_NOISE, Panel
from ..stack.stacking import Blend, fit_blend
from ..tolerances import ROUNDING, UNDERFLOW
from ..warning import HOPELESS, NoiseWarning
from .scarcity import count_distinct_features, few_rows
from .signal import shuffle_p_value
from .subgroups import subgroup_warning

# Held-out scores of pure chance can earn a modest Bayes factor, so below this one a test must confirm the signal.
SURE_LOG_SIGNAL, TESTED_ROWS = 10, 2000
# A signal that chance gives more often than these is too weak to quote; is none.
FIRM_LEVEL, SIGNAL_LEVEL = 0.002, 0.015
# Classes overlap when the features leave more than this probability of another class in a typical row.
OVERLAP = 0.2
# The same by the blend, which also sees the classes that lie between two others
BLEND_OVERLAP = 0.3
# One feature carries the signal if it explains this part of what all do, and the next one under this part of that.
LEADING, TRAILING = 0.7, 0.2
FEW_PATTERNS = 40
# The additive scorers fall short if they explain less than this part of what all scorers do.
ADDITIVE_SHARE = 0.5


@dataclass(frozen=True)
class Evidence:
    folded: Folded
    sample: Folded
    panel: Panel
    scores: list[np.ndarray]  # of the sample, by each of the panel
    blend: Blend
    posterior: Posterior
    setting: NoiseSetting
    positions: np.ndarray


def estimate_warnings(evidence: Evidence) -> list[NoiseWarning]:
    rows = evidence.folded.rows
    warnings = [*_signal(evidence), *few_rows(rows)]
    if not any(warning.code in HOPELESS for warning in warnings):
        warnings += [*_overlap(evidence), *_interactions(evidence)]
        warnings += subgroup_warning(rows) if evidence.setting.is_positive_unlabeled else []
    return warnings


def _signal(evidence: Evidence) -> list[NoiseWarning]:
    if not evidence.panel.places(GUEST) and count_distinct_features(evidence.sample.rows, 2) < 2:
        return [NoiseWarning("not_identifiable")]
    if evidence.posterior.log_signal > SURE_LOG_SIGNAL:
        return []
    p_value = shuffle_p_value(evidence.sample.sample(TESTED_ROWS, make_rng(0)), evidence.positions, make_rng(0))
    return (
        [NoiseWarning("no_signal")]
        if p_value > SIGNAL_LEVEL
        else [NoiseWarning("weak_signal")] * (p_value > FIRM_LEVEL)
    )


def _overlap(evidence: Evidence) -> list[NoiseWarning]:
    """Only where noise is claimed: its plateaus may as well be classes that the features never part."""
    posterior, sample = evidence.posterior, evidence.sample
    if posterior.p_noise <= 0.5 or evidence.panel.places(MIXTURE) == [0]:  # the mixture alone tells the two apart
        return []
    confusion = np.array([curve.overlap(floor, rate) for curve, floor, rate in posterior.medians])
    blurred = (confusion.max() if len(confusion) == 1 else confusion[:, 1].mean()) > OVERLAP
    blended = evidence.blend.scores(evidence.scores)
    unsure = np.average(1 - probabilities(blended).max(axis=0), weights=sample.rows.weights) > BLEND_OVERLAP
    n_scores = len(np.unique(blended[-1].round(6)))
    coarse = min(len(np.unique(sample.cluster)), n_scores) < min(FEW_PATTERNS, sample.rows.weights.sum() / 5)
    may_be_clean = posterior.p_noise < 0.975
    return [NoiseWarning("overlap")] * bool(
        blurred or unsure or coarse or may_be_clean or _rests_on_one_feature(evidence)
    )


def _rests_on_one_feature(evidence: Evidence) -> bool:
    """The paper's ill-posed case: a step in one feature's risk is the same as noise on a rule."""
    rows = evidence.sample.rows
    counts, layout = rows.label_counts, rows.layout
    expected = np.outer(rows.label_totals, counts.sum(axis=0)) / rows.label_totals.sum()
    by_chance = (layout.sum(counts.sum(axis=0) > ROUNDING) - 1) * (rows.n_classes - 1) / 2
    gains = layout.sum(xlogy(counts, counts / expected.clip(UNDERFLOW)).sum(axis=0)) - by_chance
    second, best = np.sort(np.r_[0, gains])[-2:]
    return bool(best > LEADING * evidence.blend.explained and second < TRAILING * best)


def _interactions(evidence: Evidence) -> list[NoiseWarning]:
    panel, rows = evidence.panel, evidence.sample.rows
    if not evidence.blend.weights[panel.places(FLEXIBLE)].any() or panel.places(GUEST):
        return []
    additive = [evidence.scores[place] for place in panel.places(CLOSED_FORM, MIXTURE, THROUGH_NOISE)]
    explained, by_additive = evidence.blend.explained, fit_blend(additive, rows, evidence.setting).explained
    return [NoiseWarning("interactions")] * bool(
        explained > 2 * SURE_LOG_SIGNAL and by_additive < ADDITIVE_SHARE * explained
    )
