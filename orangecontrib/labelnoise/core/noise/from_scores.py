"""From held-out scores to a noise estimate with its intervals and doubts, for any scorer."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..data.folds import Folded
from ..data.rows import UNCHECKED
from ..diagnostics.doubt import Doubt
from ..diagnostics.independence import features_covary
from ..diagnostics.scarcity import few_rows
from ..diagnostics.signal import shuffle_p_value
from ..fit import CHECKED_ROWS, NEGLIGIBLE, NOTHING, PLATEAUS, Noise, widest_intervals
from ..progress import Progress, part
from ..randomness import make_rng
from ..scorers.blend import Blend, fit_blend, label_log_likelihood
from .from_answers import contradicts, fit_recheck
from .matrix import rates_of, with_rates
from .plateaus import Curve, fit_curve
from .setting import NoiseSetting

FEW_PATTERNS = 40
# Classes overlap when the features leave more than this chance of another class in a typical row.
OVERLAP = 0.2
# A signal that chance gives more often than these is too weak for intervals; for a correction; for a guess.
FIRM_LEVEL, SIGNAL_LEVEL, HINT_LEVEL = 0.002, 0.015, 0.5


@dataclass(frozen=True)
class Scored:
    """Held-out scores (scorers, classes, rows), and the sample on which costly steps are fitted."""

    scores: np.ndarray
    folded: Folded
    sample: Folded
    sampled: np.ndarray
    positions: np.ndarray


def estimate_noise(
    scored: Scored, setting: NoiseSetting, n_features: int, rng: np.random.Generator, progress: Progress
) -> Noise:
    """``n_features`` counts the distinct features, up to three."""
    rows = scored.folded.rows
    if not len(rows.checked):
        return _from_features(scored, setting, n_features, progress)[0]

    def unchecked(folded: Folded) -> Folded:
        return replace(folded, rows=replace(folded.rows, verified=np.full(len(folded.rows), UNCHECKED)))

    blind = replace(scored, folded=unchecked(scored.folded), sample=unchecked(scored.sample))
    by_features, scores = _from_features(blind, setting, n_features, part(progress, 0, 0.5))
    recheck = fit_recheck(scores, rows, by_features.matrix, rng)
    by_checks = Noise(recheck.matrix, CHECKED_ROWS, recheck.intervals, pictures=by_features.pictures)
    if by_features.basis == NOTHING:
        return by_checks
    assert by_features.intervals is not None
    if contradicts(recheck, by_features.matrix, by_features.intervals):
        return replace(by_checks, doubts=(Doubt("contradicted"),))
    by_both = _from_features(scored, setting, n_features, part(progress, 0.5, 1))[0]
    assert by_both.intervals is not None
    # A few checked rows cannot prove the features right, so the interval also holds the middle half of theirs.
    near = (rates_of(recheck.matrix)[:, None] + recheck.intervals) / 2
    ends = np.minimum(by_both.intervals[:, 0], near[:, 0]), np.maximum(by_both.intervals[:, 1], near[:, 1])
    return replace(by_both, intervals=np.column_stack(ends))


def fit_curves(scores: np.ndarray, folded: Folded, setting: NoiseSetting, progress: Progress) -> list[Curve]:
    """A curve for each class against the rest; two classes need only the second's."""
    n_classes = len(scores)
    if n_classes == 2:
        return [
            fit_curve(
                scores[1] - scores[0], folded.rows, 1, folded.cluster, has_floor=not setting.is_positive_unlabeled
            )
        ]
    odds = np.exp(np.maximum(scores - scores.max(axis=0), -30))
    curves = []
    for target in range(n_classes):
        progress(target / n_classes)
        against_rest = np.log(odds[target] / np.maximum(odds.sum(axis=0) - odds[target], 1e-13))
        curves.append(fit_curve(against_rest, folded.rows, target, folded.cluster, has_floor=True))
    return curves


def _from_features(
    scored: Scored, setting: NoiseSetting, n_features: int, progress: Progress
) -> tuple[Noise, np.ndarray]:
    folded, rows = scored.folded, scored.folded.rows
    identity, widest = np.eye(rows.n_classes), widest_intervals(rows.label_totals, setting.free)
    blend = fit_blend(
        scored.scores[..., scored.sampled], scored.sample.rows, identity, setting.free, part(progress, 0, 0.4)
    )
    scores = blend.scores(scored.scores)
    curves = fit_curves(scores, folded, setting, part(progress, 0.4, 1))
    if rows.n_classes == 2:
        (curve,) = curves
        rates, intervals = np.array([curve.floor, curve.rate]), np.array([curve.floor_interval, curve.rate_interval])
        overlap = max(curve.overlap)
    else:
        intervals = np.array([curve.rate_interval for curve in curves])
        rates = (np.array([curve.rate for curve in curves]) + rates_of(blend.matrix)) / 2
        overlap = float(np.mean([curve.overlap[1] for curve in curves]))
        # The curves see one class at a time, the blend sees all; the interval holds both views.
        intervals = np.column_stack([np.minimum(intervals[:, 0], rates), np.maximum(intervals[:, 1], rates)])

    doubts = few_rows(rows)
    pictures = tuple(curve.picture for curve in curves)
    p_value = _p_value_of_signal(scored, curves) if n_features > 1 else 1
    if p_value > SIGNAL_LEVEL:
        # A guess is kept where "none" would mislead more: unlabeled rows are expected to hide positives, and
        # labels that seem to follow features with structure of their own are more likely noisy than clean.
        guess = setting.is_positive_unlabeled or (p_value < HINT_LEVEL and features_covary(scored.sample.rows))
        matrix = with_rates(blend.matrix, rates) if guess else identity
        doubt = Doubt("not_identifiable" if n_features < 2 else "no_signal")
        return Noise(matrix, NOTHING, widest, (doubt, *doubts), pictures), scores

    if doubts and (rows.n_classes == 2 or not doubts[0].classes):
        scarce = list(doubts[0].classes or range(rows.n_classes))
        intervals[scarce] = widest[scarce]
    if p_value > FIRM_LEVEL:
        intervals, doubts = widest, (*doubts, Doubt("weak_signal"))
    if n_features == 2:
        doubts += (Doubt("two_features"),)
    coarse = np.count_nonzero(np.bincount(folded.cluster)) < min(FEW_PATTERNS, rows.weights.sum() / 5)
    if intervals[:, 0].max() > 0 and (coarse or overlap > OVERLAP):
        doubts += (Doubt("overlap"),)
        if coarse:  # a handful of distinct rows cannot show whether the classes ever part
            intervals[:, 0] = 0
    clear = not coarse and overlap <= OVERLAP and all(doubt.classes for doubt in doubts)
    evident = clear and intervals[:, 0].max() <= NEGLIGIBLE and _noise_is_needed(scored, blend, progress)
    return Noise(with_rates(blend.matrix, rates), PLATEAUS, intervals, doubts, pictures, evident=evident), scores


def _noise_is_needed(scored: Scored, noisy: Blend, progress: Progress) -> bool:
    """A likelihood-ratio test of all rates at once, which has more power than each rate's interval."""
    rows, scores = scored.sample.rows, scored.scores[..., scored.sampled]
    clean = fit_blend(scores, rows, np.eye(rows.n_classes), progress=part(progress, 1, 1))
    gain = np.subtract(*(label_log_likelihood(blend.scores(scores), rows, blend.matrix) for blend in (noisy, clean)))
    copies = rows.weights @ rows.weights / rows.weights.sum()
    return bool(gain @ rows.weights / copies > 3 + 0.4 * rows.n_classes)


def _p_value_of_signal(scored: Scored, curves: list[Curve]) -> float:
    """Held-out scores of pure chance can gain several nats, so a modest gain has to be confirmed."""
    gain = sum(curve.gain for curve in curves)
    if gain > 12 + 4 * len(curves):
        return 0
    return shuffle_p_value(scored.sample, scored.positions, make_rng(0)) if gain > 0.2 else 1
