"""The posterior over the noise, given the stacked held-out score. Everything reported is a summary of its draws."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import logit, logsumexp, ndtr, softmax

from ...progress import Progress
from ..features.folds import Folded
from ..hidden_positives import pool_share
from ..intervals import central
from ..matrix import class_shares, with_rates
from ..setting import NoiseSetting
from ..tolerances import NEVER, ROUNDING, TINY, UNDERFLOW
from .asymptotes import CELLS, Curves, FittedCurve, Grid, fit_curves
from .draws import NoiseDraws
from .estimate import FEATURES, Noise
from .label_bins import MOST_BINS, LabelBins, ScoredRows
from .sigmoid import OF_ALL_CLASSES

# Beyond ten classes there are fewer draws, down to an eighth.
MOST_DRAWS, DRAWN_RATES, FEWEST_DRAWS = 4000, 40_000, 500
# The prior. Labels are clean, or else the log-odds of the classes' rates scatter around a common level.
P_CLEAN, P_EMPTY_POOL = 0.3, 0.05
LEVEL_MEAN, LEVEL_SD = -2.0, 1.3
SCATTERS, P_SCATTERS = (0.12, 0.6, 1.5), (0.35, 0.15, 0.5)
# With more than two classes, the noise may also spare most of them.
P_PATCHY, P_SPARED, PATCHY_SCATTER = 0.25, 0.75, 1.0
LEVELS = np.arange(-7, 1, 0.15)
# Noise seldom makes up all the labels of a class, so two shares that are less even than the labels' have a beta prior
# of this shape. More even ones get no reward, which would invent noise for every rare label.
SHARE_SHAPE = 3
# A curve reads this many rows for each one with its label. Far classes would add a third level below the neighbours'.
NEAR, FEWEST_NEAR = 1.8, 30


@dataclass(frozen=True)
class Posterior:
    draws: NoiseDraws
    log_signal: float  # the log Bayes factor against labels that ignore the score
    curves: Curves
    lower: np.ndarray  # (curves, draws) of the lower asymptotes

    @cached_property
    def plots(self) -> tuple[FittedCurve, ...]:
        """At the medians. Two classes share the curve of the second."""
        rates = self.draws.rates[-len(self.lower) :]
        return self.curves.plots(np.median(self.lower, axis=1), np.median(rates, axis=1))

    def summary(self, label_totals: np.ndarray) -> Noise:
        rates = self.draws.rates
        matrix = with_rates(self.draws.transitions, np.median(rates, axis=1))
        shares = class_shares(matrix, label_totals)
        # With more classes, the shares hardly move with the rates.
        drawn = self.draws.class_shares(label_totals) if len(shares) == 2 else shares[:, None]
        return Noise(matrix, FEATURES, shares, central(rates), central((rates * drawn).sum(axis=0)), plots=self.plots)


def noise_posterior(
    scores: np.ndarray,
    folded: Folded,
    setting: NoiseSetting,
    transitions: np.ndarray,
    rng: np.random.Generator,
    progress: Progress,
    *,
    exact: bool = False,
    bounded: float = 0,
) -> Posterior:
    """``scores`` (classes, rows) are held out. If ``exact``, they are log-odds as they stand, and not just in shape.

    ``bounded`` is the part of them that comes from trees and kernel ridge.
    """
    curves = _fit_curves(scores, folded, setting, exact, bounded, progress)
    # The hypotheses are "clean", and then each pair of a level and a scatter. Given one, the curves are independent.
    of_lower, of_rate = _priors(curves, setting)
    highest = curves.log_likelihood.max(axis=(1, 2), keepdims=True)
    likelihood = np.exp(curves.log_likelihood - highest) + NEVER**2
    if len(scores) == 2 and not setting.is_positive_unlabeled:
        likelihood *= _share_prior(curves)
    by_rate = (of_lower @ likelihood) * of_rate  # (curves, hypotheses, rates)
    log_posterior = np.log(_hypotheses(setting)) + np.log(by_rate.sum(axis=2) + UNDERFLOW).sum(axis=0) + highest.sum()

    n_draws, each = min(max(DRAWN_RATES // len(scores), FEWEST_DRAWS), MOST_DRAWS), np.arange(len(by_rate))[:, None]
    hypothesis = _pick(softmax(log_posterior), (np.arange(n_draws) + 0.5) / n_draws)
    rate = _pick(by_rate[:, hypothesis], rng.random((len(by_rate), n_draws)))
    lower = _pick(of_lower[:, hypothesis] * likelihood[each, :, rate], rng.random(rate.shape))
    lower, rate = curves.lower.draw(lower, rng), curves.rates.draw(rate, rng)
    draws = NoiseDraws(np.vstack([lower, rate]) if len(scores) == 2 else rate, transitions)
    posterior = Posterior(draws, float(logsumexp(log_posterior)), curves, lower)
    if setting.class_shares is None:
        return posterior
    kept = draws.given(setting.class_shares, folded.rows.label_totals)
    return replace(posterior, draws=draws.take(kept), lower=lower[:, kept])


def _fit_curves(
    scores: np.ndarray, folded: Folded, setting: NoiseSetting, exact: bool, bounded: float, progress: Progress
) -> Curves:
    """Two classes share one curve. More get one each, against the rows that come nearest to the class."""
    labels, weights, cluster = folded.rows.labels, folded.rows.weights, folded.cluster
    if len(scores) == 2:
        bins = LabelBins.of([ScoredRows(scores[1] - scores[0], labels == 1, weights, cluster)])
        if setting.is_positive_unlabeled:  # by rank, pools without positives would seem to have some
            return fit_curves(bins, progress, lower_cells=0, exact=exact)
        if bounded and len(np.unique(cluster)) > MOST_BINS:  # a few patterns would be stretched into a plateau
            bins = bins.towards_ranks(bounded)
        return fit_curves(bins, progress, exact=exact)
    odds, by_class = np.exp(np.maximum(scores - scores.max(axis=0), np.log(TINY))), []
    total, lightest = odds.sum(axis=0), weights.min()
    for label, own in enumerate(odds):
        progress(0)
        score, wanted = np.log(own / np.maximum(total - own, TINY)), NEAR * folded.rows.label_totals[label]
        order = _highest(np.rint(score / ROUNDING), max(wanted / lightest + 1, FEWEST_NEAR))  # equal rows stay tied
        near = order[: max(np.searchsorted(np.cumsum(weights[order]), wanted), FEWEST_NEAR)]
        by_class.append(ScoredRows(score[near], labels[near] == label, weights[near], cluster[near]))
    together = LabelBins.of([ScoredRows(*map(np.concatenate, zip(*by_class, strict=True)))])
    common = None if exact else fit_curves(together, vague=OF_ALL_CLASSES)
    # Here the lower asymptote is only a nuisance, for which a coarser grid will do.
    return fit_curves(LabelBins.of(by_class), progress, lower_cells=CELLS // 2, exact=exact, common=common)


def _highest(values: np.ndarray, count: float) -> np.ndarray:
    """The beginning of a stable sort from the highest down, with at least ``count`` rows if there are so many."""
    place = int(max(len(values) - count, 0))
    rows = np.flatnonzero(values >= np.partition(values, place)[place])
    return rows[np.argsort(-values[rows], kind="stable")]


def _hypotheses(setting: NoiseSetting) -> np.ndarray:
    if setting.is_positive_unlabeled:
        return np.array([P_EMPTY_POOL, 1 - P_EMPTY_POOL])
    kinds = P_SCATTERS if len(setting.matrix) == 2 else np.r_[np.multiply(P_SCATTERS, 1 - P_PATCHY), P_PATCHY]
    noisy = np.outer(kinds, softmax(-(((LEVELS - LEVEL_MEAN) / LEVEL_SD) ** 2) / 2))
    return np.r_[P_CLEAN, (1 - P_CLEAN) * noisy.ravel()]


def _priors(curves: Curves, setting: NoiseSetting) -> tuple[np.ndarray, np.ndarray]:
    """P(lower asymptote | hypothesis) and P(rate | hypothesis): (curves, hypotheses, values) each."""
    label_share = curves.bins.share[:, None]
    if setting.is_positive_unlabeled:
        # On the pool's share s of positives, as 1 - s. A flat prior on the rate would favour few hidden positives.
        share = pool_share(curves.rates.edges, np.array([1 - label_share, label_share]))
        return np.ones((1, 2, 1)), _with_clean(-np.diff((1 - share) ** 2)[None])
    if len(setting.matrix) == 2:
        return _rate_prior(curves.lower, SCATTERS), _rate_prior(curves.rates, SCATTERS)
    rates = _rate_prior(curves.rates, (*SCATTERS, PATCHY_SCATTER))
    rates[:, -len(LEVELS) :] *= 1 - P_SPARED
    rates[:, -len(LEVELS) :, 0] = P_SPARED
    # Each wrong label is already counted in the rate of its own class, so this prior ignores the hypothesis.
    cells = (1 - P_CLEAN) * np.diff(np.sqrt(curves.lower.edges / label_share))
    lower = np.column_stack([np.full(len(cells), P_CLEAN), cells])[:, None]
    return np.broadcast_to(lower, (*rates.shape[:2], lower.shape[2])), rates


def _share_prior(curves: Curves) -> np.ndarray:
    """By cell: the prior density of the true share that it implies, over that of the labels' own share."""
    label_share, lower = curves.bins.share[0], curves.lower.values[..., None]
    share = (label_share - lower) / (1 - lower - curves.rates.values[:, None])
    return np.minimum(share * (1 - share) / (label_share * (1 - label_share)), 1) ** (SHARE_SHAPE - 1)


def _rate_prior(grid: Grid, scatters: tuple[float, ...]) -> np.ndarray:
    levels, sds = np.tile(LEVELS, len(scatters))[:, None], np.repeat(scatters, len(LEVELS))[:, None]
    return _with_clean(np.diff(ndtr((logit(grid.edges)[:, None] - levels) / sds)))


def _with_clean(cells: np.ndarray) -> np.ndarray:
    masses = np.pad(cells, ((0, 0), (1, 0), (1, 0)))
    masses[:, 0, 0] = 1
    return masses


def _pick(masses: np.ndarray, uniform: np.ndarray) -> np.ndarray:
    """For each uniform number, an index along the last axis of ``masses``."""
    cumulative = masses @ np.tri(masses.shape[-1]).T  # quicker than cumsum along short rows
    return (cumulative[..., :-1] < (uniform * cumulative[..., -1])[..., None]).sum(axis=-1)
