"""The warnings about an estimate of the automatic method."""

from __future__ import annotations

import numpy as np
from scipy.special import chdtrc, xlogy

from ..features.rows import Rows
from ..noise.from_scores import Posterior
from ..randomness import make_rng
from ..setting import NoiseSetting
from ..stack.scores import ADDITIVE, Kind, Scores
from ..stack.stacking import Stacker
from ..tolerances import ROUNDING, UNDERFLOW
from ..warning import NoiseWarning
from .scarcity import count_distinct_features, few_rows
from .signal import shuffle_p_value
from .subgroups import subgroup_warning

# Held-out scores of pure chance can earn a modest Bayes factor, so below this one a test must confirm the signal.
SURE_LOG_SIGNAL, TESTED_ROWS = 10, 2000
# A signal that chance gives more often than these is too weak to quote; is none.
FIRM_LEVEL, SIGNAL_LEVEL = 0.002, 0.015
# From this product of its factors on, noise is distinct from classes that overlap.
DISTINCT = 0.75
# The additive learners fall short if they explain less than this part of what all do.
ADDITIVE_SHARE = 0.5
# Known class shares are contradicted if the labels' chi-square for them lies beyond this tail in every draw.
SHARES_LEVEL = 0.001


def estimate_warnings(
    rows: Rows, scores: Scores, posterior: Posterior, setting: NoiseSetting, positions: np.ndarray, distinctness: float
) -> list[NoiseWarning]:
    warnings = [*_signal(scores, posterior, positions), *few_rows(rows)]
    if any(warning.code == "no_signal" for warning in warnings):
        return warnings
    if distinctness < 1:
        warnings.append(NoiseWarning("overlap"))
    if needs_interactions(scores, setting):
        warnings.append(NoiseWarning("interactions"))
    if contradicts_shares(rows, posterior, setting):
        warnings.append(NoiseWarning("ruled_out"))
    return warnings + (subgroup_warning(rows) if setting.is_positive_unlabeled else [])


def _signal(scores: Scores, posterior: Posterior, positions: np.ndarray) -> list[NoiseWarning]:
    if not scores.models_of(Kind.EXTERNAL) and count_distinct_features(scores.sample.rows, 2) < 2:
        return [NoiseWarning("no_signal")]
    if posterior.log_signal > SURE_LOG_SIGNAL:
        return []
    p_value = shuffle_p_value(scores.sample.sample(TESTED_ROWS, make_rng(0)), positions, make_rng(0))
    if p_value > SIGNAL_LEVEL:
        return [NoiseWarning("no_signal")]
    return [NoiseWarning("weak_signal")] if p_value > FIRM_LEVEL else []


def distinctness_of(rows: Rows, scores: Scores, posterior: Posterior, setting: NoiseSetting) -> float:
    """From 0 to 1: how well the claimed noise stands apart from classes that the features never part.

    It is a product, so that several small doubts add up. Where no noise is claimed, only the first factor counts.
    """
    if _shares_prove_noise(rows, setting):
        return 1.0
    # A label that is rare even among its own class's clearest rows may as well be a risk, such as a relapse.
    kept = 1 - np.median(posterior.draws.rates, axis=1).max()
    prevailing = 1 if setting.is_positive_unlabeled else min(2 * kept, 1)
    p_noise = posterior.draws.p_noise
    if p_noise <= 0.5 or scores.models_of(Kind.MIXTURE) == scores.models:  # an exact mixture tells the two apart
        return min(float(prevailing) / DISTINCT, 1)
    confusion = np.array([plot.overlap() for plot in posterior.plots])
    sharpness = 1 - (confusion.max() if len(confusion) == 1 else confusion[:, 1].mean())
    return min(float(prevailing * p_noise * sharpness * min(2 * _beyond_one_feature(scores), 1)) / DISTINCT, 1)


def _beyond_one_feature(scores: Scores) -> float:
    """What the second feature tells, or all others add, as a part of the whole.

    At 0 it is the paper's ill-posed case: a step in one feature's risk is the same as noise on a rule.
    """
    rows = scores.sample.rows
    counts, layout = rows.label_counts, rows.layout
    expected = np.outer(rows.label_totals, counts.sum(axis=0)) / rows.label_totals.sum()
    by_chance = (layout.sum(counts.sum(axis=0) > ROUNDING) - 1) * (rows.n_classes - 1) / 2
    gains = layout.sum(xlogy(counts, counts / expected.clip(UNDERFLOW)).sum(axis=0)) - by_chance
    second, best = np.sort(np.r_[0, gains])[-2:]
    return float(max(second / max(best, ROUNDING), 1 - best / max(scores.stacking.explained, ROUNDING), 0))


def needs_interactions(scores: Scores, setting: NoiseSetting) -> bool:
    explained = scores.stacking.explained
    if scores.models_of(Kind.EXTERNAL) or explained <= 2 * SURE_LOG_SIGNAL or scores.flexible_part <= 0.5:
        return False
    additive = Stacker([model.scores for model in scores.models_of(*ADDITIVE)], scores.sample.rows)
    return bool(additive.fit(setting).explained < ADDITIVE_SHARE * explained)


def contradicts_shares(rows: Rows, posterior: Posterior, setting: NoiseSetting) -> bool:
    if setting.class_shares is None:
        return False
    return _misses_known_shares(posterior.draws.class_shares(rows.label_totals), setting)


def _shares_prove_noise(rows: Rows, setting: NoiseSetting) -> bool:
    """Classes that merely overlap would have the labels' own shares."""
    return _misses_known_shares(rows.label_totals[:, None] / rows.label_totals.sum(), setting)


def _misses_known_shares(shares: np.ndarray, setting: NoiseSetting) -> bool:
    """Whether all of these (classes, candidates) shares do."""
    if (known := setting.class_shares) is None:
        return False
    best = known.chi_square(shares).min()
    return bool(chdtrc(min(np.count_nonzero(known.precision), len(shares) - 1), best) < SHARES_LEVEL)
