"""The scores that clean labels would give, from predictions that were scored on noisy ones."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.stats import rankdata

from .intervals import Z95
from .noise.matrix import SINGULAR, rates_of, with_rates

DRAWS = 2000
WIDEST_SHOWN = 0.5
# Why a corrected figure is not simply shown
SOUND, CLIPPED, TOO_WIDE, IMPOSSIBLE, UNDEFINED = "sound", "clipped", "too wide", "impossible", "undefined"


@dataclass(frozen=True)
class Figure:
    """``corrected`` and its 95% interval are as computed: they can leave the possible range."""

    observed: float
    corrected: float
    low: float
    high: float
    status: str


@dataclass(frozen=True)
class Correction:
    scores: dict[str, Figure]
    confusion: list[list[Figure]]  # [true][predicted], as shares of all rows


def draw_matrices(matrix: np.ndarray, intervals: np.ndarray | None, rng: np.random.Generator) -> np.ndarray:
    """Noise matrices whose rates scatter as their intervals say: (draws, classes, classes)."""
    n_draws = max(DRAWS * 25 // max(len(matrix) ** 2, 25), 100)
    if intervals is None:
        return np.repeat(matrix[None], n_draws, axis=0)
    rates = rates_of(matrix)
    z = rng.standard_normal((n_draws, len(rates))) / Z95
    drawn = rates + z * np.where(z > 0, intervals[:, 1] - rates, rates - intervals[:, 0])
    return np.array([with_rates(matrix, row) for row in drawn.clip(0, 1)])


def correct(
    labels: np.ndarray,
    predicted: np.ndarray,
    target_probability: np.ndarray | None,
    target: int | None,
    matrices: np.ndarray,
    rng: np.random.Generator,
) -> Correction:
    """``matrices`` holds the noise matrix, then its draws. AUC needs ``target_probability`` and two classes."""
    n_classes, n_rows = matrices.shape[1], len(labels)
    noiseless = bool((matrices.diagonal(axis1=1, axis2=2) == 1).all())
    observed = np.bincount(labels * n_classes + predicted, minlength=n_classes**2) / n_rows
    resampled = rng.multinomial(n_rows, observed, len(matrices) - 1) / n_rows
    noisy = np.vstack([observed, resampled]).reshape(-1, n_classes, n_classes)
    clean = np.linalg.pinv(matrices).swapaxes(1, 2) @ noisy
    # A draw of rates that leaves nothing to learn allows any score at all.
    clean[(np.linalg.det(matrices) < SINGULAR) & (n_classes == 2)] = np.nan

    seen, drawn = _confusion_scores(noisy[0], target), _confusion_scores(clean, target)
    if n_classes == 2 and target is not None and target_probability is not None:
        auc, error = _auc(labels == target, target_probability)
        shares = clean.sum(axis=2)
        # alpha - beta: how much likelier the rows of one label are to be of its class than those of the other
        gap = _ratio(shares.prod(axis=1) * np.linalg.det(matrices), noisy.sum(axis=2).prod(axis=1))
        aucs = auc + error * np.r_[0, rng.standard_normal(len(matrices) - 1)]
        seen["AUC"], drawn["AUC"] = np.array(auc), 0.5 + _ratio(aucs - 0.5, gap)
    scores = {name: _figure(float(seen[name]), draws, noiseless) for name, draws in drawn.items()}
    cells = range(n_classes)
    return Correction(scores, [[_figure(noisy[0, t, p], clean[:, t, p], noiseless) for p in cells] for t in cells])


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return top / np.where(bottom > 1e-12, bottom, np.nan)


def _confusion_scores(confusion: np.ndarray, target: int | None) -> dict[str, np.ndarray]:
    scores = {"Accuracy": np.trace(confusion, axis1=-2, axis2=-1)}
    if target is not None:
        hits = confusion[..., target, target]
        actual, called = confusion[..., target, :].sum(axis=-1), confusion[..., target].sum(axis=-1)
        scores["Recall"] = _ratio(hits, actual)
        scores["Specificity"] = _ratio(1 - actual - called + hits, 1 - actual)
        scores["Precision"] = np.where(np.abs(called) < 1e-12, 0, _ratio(hits, called))  # 0, as in Orange
        scores["F1"] = _ratio(2 * hits, actual + called)
    return scores


def _auc(positive: np.ndarray, score: np.ndarray) -> tuple[float, float]:
    """With DeLong's standard error."""
    if positive.all() or not positive.any():
        return np.nan, np.nan
    ranks = rankdata(score)
    beaten = [(ranks[side] - rankdata(score[side])) / (~side).sum() for side in (positive, ~positive)]
    return float(beaten[0].mean()), float(np.sqrt(sum(share.var() / len(share) for share in beaten)))


def _figure(observed: float, draws: np.ndarray, noiseless: bool) -> Figure:
    value, draws = float(draws[0]), draws[1:]
    low = float(np.quantile(np.where(np.isnan(draws), -np.inf, draws), 0.025, method="lower"))
    high = float(np.quantile(np.where(np.isnan(draws), np.inf, draws), 0.975, method="higher"))
    if np.isnan(observed):
        return Figure(observed, np.nan, np.nan, np.nan, UNDEFINED)
    if noiseless:
        return Figure(observed, observed, min(low, observed), max(high, observed), SOUND)
    low, high = float(np.fmin(low, value)), float(np.fmax(high, value))
    if low > 1 + 1e-9 or high < -1e-9:
        status = IMPOSSIBLE
    elif np.isnan(value) or min(high, 1) - max(low, 0) > WIDEST_SHOWN or not -0.15 < value < 1.15:
        status = TOO_WIDE
    else:
        status = SOUND if -1e-9 <= value <= 1 + 1e-9 else CLIPPED
    return Figure(observed, value, low, high, status)
