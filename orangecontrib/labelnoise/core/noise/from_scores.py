"""The posterior over the noise, given the blended held-out score. Everything reported is a summary of its draws."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import logit, logsumexp, ndtr, softmax

from ..data.folds import Folded
from ..hidden_positives import pool_share
from ..intervals import central
from ..matrix import class_shares, with_rates
from ..progress import Progress
from ..setting import NoiseSetting
from ..tolerances import NEVER, TINY, UNDERFLOW
from .asymptotes import Axis, CommonLine, Plateaus, fit_plateaus
from .estimate import FEATURES, Noise
from .sigmoid import OF_ALL_CLASSES

DRAWS = 4000
# The prior. Labels are clean, or else the log-odds of the classes' rates scatter around a common level.
P_CLEAN, P_EMPTY_POOL = 0.3, 0.05
LEVEL_MEAN, LEVEL_SD = -2.0, 1.3
SCATTERS, P_SCATTERS = (0.12, 0.6, 1.5), (0.35, 0.15, 0.5)
# With more than two classes, the noise may also spare most of them.
P_PATCHY, P_SPARED, PATCHY_SCATTER = 0.25, 0.75, 1.0
LEVELS = np.arange(-7, 1, 0.15)
# A curve reads this many rows for each one with its label. Far classes would add a third plateau below the neighbours'.
NEAR, FEWEST_NEAR = 1.8, 30


@dataclass(frozen=True)
class Posterior:
    rates: np.ndarray  # (classes, draws)
    log_signal: float  # the log Bayes factor against labels that ignore the score
    curves: list[Plateaus]
    floors: np.ndarray  # (curves, draws)

    @property
    def p_noise(self) -> float:
        """That any label is wrong."""
        return float(self.rates.any(axis=0).mean())

    @property
    def rates_if_noisy(self) -> np.ndarray:
        noisy = self.rates.any(axis=0)
        return self.rates[:, noisy].mean(axis=1) if noisy.any() else np.zeros(len(self.rates))

    @property
    def medians(self) -> list[tuple[Plateaus, float, float]]:
        """Each curve with its floor and its rate."""
        rates = self.rates[len(self.rates) - len(self.curves) :]
        return list(zip(self.curves, np.median(self.floors, axis=1), np.median(rates, axis=1), strict=True))

    def expected(self, destinations: np.ndarray) -> np.ndarray:
        return with_rates(destinations, self.rates.mean(axis=1))

    def summary(self, destinations: np.ndarray, label_totals: np.ndarray) -> Noise:
        matrix = with_rates(destinations, np.median(self.rates, axis=1))
        shares = class_shares(matrix, label_totals)
        drawn = shares[:, None]
        if len(shares) == 2:  # the classes' shares follow from each draw of the rates
            second = ((self.curves[0].label_share - self.rates[0]) / (1 - self.rates.sum(axis=0))).clip(0, 1)
            drawn = np.array([1 - second, second])
        overall = central((self.rates * drawn).sum(axis=0))
        plots = tuple(curve.plot(floor, rate) for curve, floor, rate in self.medians)
        return Noise(matrix, FEATURES, shares, central(self.rates), overall, plots=plots)


def _fit_curves(
    scores: np.ndarray, folded: Folded, setting: NoiseSetting, exact: bool, progress: Progress
) -> list[Plateaus]:
    """Two classes share one curve. More get one each, against the rows that come nearest to the class."""
    labels, weights, cluster = folded.rows.labels, folded.rows.weights, folded.cluster
    if len(scores) == 2:
        has_floor = not setting.is_positive_unlabeled
        return [fit_plateaus(scores[1] - scores[0], labels == 1, weights, cluster, has_floor=has_floor, exact=exact)]
    odds, by_class, curves = np.exp(np.maximum(scores - scores.max(axis=0), np.log(TINY))), [], []
    total = odds.sum(axis=0)
    for label, own in enumerate(odds):
        progress(0)
        score = np.log(own / np.maximum(total - own, TINY))
        order = np.argsort(-score.round(9), kind="stable")  # equal rows stay tied, whatever their last bits
        size = np.searchsorted(np.cumsum(weights[order]), NEAR * folded.rows.label_totals[label])
        near = order[: max(size, FEWEST_NEAR)]
        by_class.append((score[near], labels[near] == label, weights[near], cluster[near]))
    together = map(np.concatenate, zip(*by_class, strict=True))
    common = None if exact else CommonLine(fit_plateaus(*together, vague=OF_ALL_CLASSES), len(scores))
    for label, near_rows in enumerate(by_class):
        progress(label / len(scores))
        curves.append(fit_plateaus(*near_rows, exact=exact, common=common))
    return curves


def noise_posterior(
    scores: np.ndarray,
    folded: Folded,
    setting: NoiseSetting,
    rng: np.random.Generator,
    progress: Progress,
    *,
    exact: bool = False,
) -> Posterior:
    """``scores`` (classes, rows) are held out. If ``exact``, they are log-odds as they stand, and not just in shape."""
    curves = _fit_curves(scores, folded, setting, exact, progress)
    # The hypotheses are "clean", and then each pair of a level and a scatter.
    log_posterior, priors = np.log(_hypotheses(setting)), [_priors(curve, setting) for curve in curves]
    likelihoods = [np.exp(curve.log_likelihood - curve.log_likelihood.max()) + NEVER**2 for curve in curves]
    for curve, likelihood, (floors, rates) in zip(curves, likelihoods, priors, strict=True):
        log_posterior += np.log(((floors @ likelihood) * rates).sum(axis=1) + UNDERFLOW) + curve.log_likelihood.max()
    hypothesis = _pick(softmax(log_posterior)[None], (np.arange(DRAWS) + 0.5) / DRAWS)
    drawn = np.empty((2, len(curves), DRAWS))
    for index, (curve, likelihood, (floors, rates)) in enumerate(zip(curves, likelihoods, priors, strict=True)):
        progress(1)
        rate = _pick(((floors @ likelihood) * rates)[hypothesis], rng.random(DRAWS))
        floor = _pick(floors[hypothesis] * likelihood.T[rate], rng.random(DRAWS))
        drawn[:, index] = curve.floors.draw(floor, rng), curve.rates.draw(rate, rng)

    rates = drawn[:, 0] if len(scores) == 2 else drawn[1]
    return Posterior(rates, float(logsumexp(log_posterior)), curves, drawn[0])


def _hypotheses(setting: NoiseSetting) -> np.ndarray:
    if setting.is_positive_unlabeled:
        return np.array([P_EMPTY_POOL, 1 - P_EMPTY_POOL])
    kinds = P_SCATTERS if len(setting.matrix) == 2 else np.r_[np.multiply(P_SCATTERS, 1 - P_PATCHY), P_PATCHY]
    noisy = np.outer(kinds, softmax(-(((LEVELS - LEVEL_MEAN) / LEVEL_SD) ** 2) / 2))
    return np.r_[P_CLEAN, (1 - P_CLEAN) * noisy.ravel()]


def _priors(curve: Plateaus, setting: NoiseSetting) -> tuple[np.ndarray, np.ndarray]:
    """P(floor | hypothesis) and P(rate | hypothesis) on the curve's axes: (hypotheses, values) each."""
    if setting.is_positive_unlabeled:
        # On the pool's share s of positives, as 1 - s. A flat prior on the rate would favour few hidden positives.
        share = pool_share(curve.rates.edges, np.array([1 - curve.label_share, curve.label_share]))
        return np.ones((2, 1)), _with_clean(-np.diff((1 - share) ** 2)[None])
    if len(setting.matrix) == 2:
        return _rate_prior(curve.floors, SCATTERS), _rate_prior(curve.rates, SCATTERS)
    rates = _rate_prior(curve.rates, (*SCATTERS, PATCHY_SCATTER))
    rates[-len(LEVELS) :] *= 1 - P_SPARED
    rates[-len(LEVELS) :, 0] = P_SPARED
    # Each wrong label is already counted in the rate of its own class, so the floor is only a nuisance.
    floor = np.r_[P_CLEAN, (1 - P_CLEAN) * np.diff(np.sqrt(curve.floors.edges / curve.label_share))]
    return np.broadcast_to(floor, (len(rates), len(floor))), rates


def _rate_prior(axis: Axis, scatters: tuple[float, ...]) -> np.ndarray:
    z = (logit(axis.edges) - LEVELS[:, None]) / np.array(scatters)[:, None, None]
    return _with_clean(np.diff(ndtr(z)).reshape(-1, len(axis.edges) - 1))


def _with_clean(cells: np.ndarray) -> np.ndarray:
    masses = np.zeros((len(cells) + 1, cells.shape[1] + 1))
    masses[0, 0], masses[1:, 1:] = 1, cells
    return masses


def _pick(masses: np.ndarray, uniform: np.ndarray) -> np.ndarray:
    """An index from each row of ``masses``."""
    cumulative = np.tri(masses.shape[1]) @ masses.T  # quicker than cumsum along short rows
    return (cumulative[:-1] < uniform * cumulative[-1]).sum(axis=0)
