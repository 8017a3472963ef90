"""The warnings about an estimate of the automatic method."""

from __future__ import annotations

import numpy as np
from scipy.special import chdtrc, xlogy

from ..data.additive import probabilities
from ..data.rows import Rows
from ..intervals import TAIL
from ..noise.from_scores import Posterior
from ..randomness import make_rng
from ..setting import NoiseSetting
from ..stack.scores import ADDITIVE, Kind, Scores
from ..stack.stacking import Stacker
from ..tolerances import NEGLIGIBLE, ROUNDING, UNDERFLOW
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
# The same by the stack, which also sees the classes that lie between two others
STACK_OVERLAP = 0.3
# A label that stays below this share even in its own class's clearest rows may as well be a risk, such as a relapse.
PREVAILING = 0.4
# One feature carries the signal if it explains this part of what all do, and the next one under this part of that.
LEADING, TRAILING = 0.7, 0.2
# A curve is too coarse to show its ends if it has fewer distinct scores than this, with so many rows to each.
FEW_SCORES, ROWS_PER_SCORE = 40, 5
# The additive learners fall short if they explain less than this part of what all do.
ADDITIVE_SHARE = 0.5
# Known class shares are contradicted if the labels' chi-square for them lies beyond this tail in every draw.
SHARES_LEVEL = 0.001


def estimate_warnings(
    rows: Rows, scores: Scores, posterior: Posterior, setting: NoiseSetting, positions: np.ndarray
) -> list[NoiseWarning]:
    warnings = [*_signal(scores, posterior, positions), *few_rows(rows)]
    if any(warning.code in HOPELESS for warning in warnings):
        return warnings
    if classes_may_overlap(scores, posterior, setting):
        warnings.append(NoiseWarning("overlap"))
    if needs_interactions(scores, setting):
        warnings.append(NoiseWarning("interactions"))
    if contradicts_shares(rows, posterior, setting):
        warnings.append(NoiseWarning("contradicted_shares"))
    return warnings + (subgroup_warning(rows) if setting.is_positive_unlabeled else [])


def _signal(scores: Scores, posterior: Posterior, positions: np.ndarray) -> list[NoiseWarning]:
    if not scores.models_of(Kind.EXTERNAL) and count_distinct_features(scores.sample.rows, 2) < 2:
        return [NoiseWarning("not_identifiable")]
    if posterior.log_signal > SURE_LOG_SIGNAL:
        return []
    p_value = shuffle_p_value(scores.sample.sample(TESTED_ROWS, make_rng(0)), positions, make_rng(0))
    if p_value > SIGNAL_LEVEL:
        return [NoiseWarning("no_signal")]
    return [NoiseWarning("weak_signal")] if p_value > FIRM_LEVEL else []


def classes_may_overlap(scores: Scores, posterior: Posterior, setting: NoiseSetting) -> bool:
    """Only where noise is claimed: its asymptotes may as well be classes that the features never part."""
    sample, p_noise = scores.sample, posterior.draws.p_noise
    if not setting.is_positive_unlabeled and 1 - np.median(posterior.draws.rates, axis=1).max() < PREVAILING:
        return True
    if p_noise <= 0.5 or scores.models_of(Kind.MIXTURE) == scores.models:  # an exact mixture tells the two apart
        return False
    confusion = np.array([plot.overlap() for plot in posterior.plots])
    blurred = (confusion.max() if len(confusion) == 1 else confusion[:, 1].mean()) > OVERLAP
    unsure = np.average(1 - probabilities(scores.stacked).max(axis=0), weights=sample.rows.weights) > STACK_OVERLAP
    n_scores = min(len(np.unique(sample.cluster)), len(np.unique(np.rint(scores.stacked[-1] / NEGLIGIBLE))))
    coarse = n_scores < min(FEW_SCORES, sample.rows.weights.sum() / ROWS_PER_SCORE)
    may_be_clean = p_noise < 1 - TAIL
    return bool(blurred or unsure or coarse or may_be_clean or _rests_on_one_feature(scores))


def _rests_on_one_feature(scores: Scores) -> bool:
    """The paper's ill-posed case: a step in one feature's risk is the same as noise on a rule."""
    rows = scores.sample.rows
    counts, layout = rows.label_counts, rows.layout
    expected = np.outer(rows.label_totals, counts.sum(axis=0)) / rows.label_totals.sum()
    by_chance = (layout.sum(counts.sum(axis=0) > ROUNDING) - 1) * (rows.n_classes - 1) / 2
    gains = layout.sum(xlogy(counts, counts / expected.clip(UNDERFLOW)).sum(axis=0)) - by_chance
    second, best = np.sort(np.r_[0, gains])[-2:]
    return bool(best > LEADING * scores.stacking.explained and second < TRAILING * best)


def needs_interactions(scores: Scores, setting: NoiseSetting) -> bool:
    explained, is_additive = scores.stacking.explained, np.array([m.source.kind in ADDITIVE for m in scores.models])
    # Each weight, on standardised scores, is its model's part in the stack.
    parts = scores.stacking.weights * np.nan_to_num(scores.stacker.scale, posinf=0)
    if (
        scores.models_of(Kind.EXTERNAL)
        or explained <= 2 * SURE_LOG_SIGNAL
        or parts @ ~is_additive <= parts @ is_additive
    ):
        return False
    additive = Stacker([model.scores for model in scores.models_of(*ADDITIVE)], scores.sample.rows)
    return bool(additive.fit(setting).explained < ADDITIVE_SHARE * explained)


def contradicts_shares(rows: Rows, posterior: Posterior, setting: NoiseSetting) -> bool:
    if (known := setting.class_shares) is None:
        return False
    best = known.chi_square(posterior.draws.class_shares(rows.label_totals)).min()
    return bool(chdtrc(min(np.count_nonzero(known.precision), rows.n_classes - 1), best) < SHARES_LEVEL)
