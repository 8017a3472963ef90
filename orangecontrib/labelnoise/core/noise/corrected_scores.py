"""The scores that clean labels would give, from predictions that were scored on noisy ones."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.stats import binom, norm, rankdata

from ..intervals import TAIL
from ..matrix import class_shares, rates_of
from ..tolerances import NEGLIGIBLE, ROUNDING, TINY
from .draws import NoiseDraws
from .unmixing import PROOF_TAIL, unmixed_shares

DRAWS = 2000
WIDEST_SHOWN = 0.5
# Why a corrected figure is not simply shown
SOUND, CLIPPED, TOO_WIDE, IMPOSSIBLE, UNDEFINED = "sound", "clipped", "too wide", "impossible", "undefined"
UNFOUNDED = "unfounded"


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

    @property
    def is_impossible(self) -> bool:
        return any(figure.status == IMPOSSIBLE for figure in self.scores.values())

    def withheld(self, *, keeps_range: bool = False, keeps_observed: bool = True) -> Correction:
        """Without corrected figures. ``keeps_range`` where the intervals are all that is still possible."""

        def withhold(figure: Figure, keeps_range: bool) -> Figure:
            low, high = (figure.low, figure.high) if keeps_range else (np.nan, np.nan)
            return Figure(figure.observed if keeps_observed else np.nan, np.nan, low, high, UNFOUNDED)

        # The interval of AUC is a linear approximation, and no bound.
        scores = {name: withhold(one, keeps_range and name != "AUC") for name, one in self.scores.items()}
        return Correction(scores, [[withhold(one, keeps_range) for one in row] for row in self.confusion])


@dataclass(frozen=True)
class Tested:
    """One model's predictions. AUC needs ``probability``, that of the target, and two classes."""

    labels: np.ndarray
    predicted: np.ndarray
    probability: np.ndarray | None
    target: int | None


def draw_matrices(matrix: np.ndarray, intervals: np.ndarray | None, rng: np.random.Generator) -> np.ndarray:
    """Noise matrices whose rates scatter as their intervals say: (draws, classes, classes)."""
    n_draws = max(DRAWS * 25 // max(len(matrix) ** 2, 25), 100)
    if intervals is None:
        return np.repeat(matrix[None], n_draws, axis=0)
    return NoiseDraws.within(matrix, intervals, n_draws, rng).matrices


def correct(tested: Tested, n_distinct: int, matrices: np.ndarray, rng: np.random.Generator) -> Correction:
    """Through the noise: ``matrices`` holds its matrix, then draws of it. A row that was tested often counts once."""
    labels, target, target_probability, n_classes = tested.labels, tested.target, tested.probability, matrices.shape[1]
    noiseless = bool((matrices.diagonal(axis1=1, axis2=2) == 1).all())
    observed = observed_confusion(tested, n_classes)
    # Not a bootstrap, by which five hits out of five could never have been four.
    drawn_rows = rng.gamma(
        n_distinct * observed + observed.any(axis=0) * 2 / n_classes, size=(len(matrices) - 1, n_classes, n_classes)
    )
    noisy = np.concatenate([observed[None], drawn_rows / drawn_rows.sum(axis=(1, 2), keepdims=True)])
    clean = np.linalg.pinv(matrices).swapaxes(1, 2) @ noisy
    # A draw of rates that leaves nothing to learn allows any score at all.
    clean[(np.linalg.det(matrices) < NEGLIGIBLE) & (n_classes == 2)] = np.nan

    seen, drawn = confusion_scores(noisy[0], target), confusion_scores(clean, target)
    if n_classes == 2 and target is not None and target_probability is not None:
        auc, error = auc_with_error(labels == target, target_probability)
        shares = clean.sum(axis=2)
        # alpha - beta: how much likelier the rows of one label are to be of its class than those of the other
        gap = _ratio(shares.prod(axis=1) * np.linalg.det(matrices), noisy.sum(axis=2).prod(axis=1))
        aucs = auc + error * np.sqrt(len(labels) / n_distinct) * np.r_[0, rng.standard_normal(len(matrices) - 1)]
        seen["AUC"], drawn["AUC"] = np.array(auc), 0.5 + _ratio(aucs - 0.5, gap)
    scores = {name: _figure(float(seen[name]), draws, noiseless) for name, draws in drawn.items()}
    cells = range(n_classes)
    return Correction(scores, [[_figure(noisy[0, t, p], clean[:, t, p], noiseless) for p in cells] for t in cells])


def uncorrected(tested: Tested, n_classes: int) -> Correction:
    """The observed figures alone."""
    confusion = observed_confusion(tested, n_classes)
    scores = confusion_scores(confusion, tested.target)
    if n_classes == 2 and tested.target is not None and tested.probability is not None:
        scores["AUC"] = np.array(auc_with_error(tested.labels == tested.target, tested.probability)[0])

    def figure(observed: float | np.ndarray) -> Figure:
        return Figure(float(observed), np.nan, np.nan, np.nan, UNFOUNDED)

    return Correction({name: figure(one) for name, one in scores.items()}, [[*map(figure, row)] for row in confusion])


def predictions_rule_out(tested: Tested, n_distinct: int, matrices: np.ndarray) -> bool:
    """Whether the rows of some prediction would need a true class with a share below 0 or above 1, beyond chance."""
    by_prediction = observed_confusion(tested, matrices.shape[1]).T
    by_prediction = by_prediction[by_prediction.any(axis=1)]
    sizes = by_prediction.sum(axis=1)
    label_shares = by_prediction / sizes[:, None]
    z = float(norm.isf(PROOF_TAIL / len(sizes)))
    shares, margins = unmixed_shares(matrices[0], label_shares, sizes * n_distinct, z)
    by_rates = z * (label_shares @ np.linalg.pinv(matrices)).std(axis=0)
    low, high = shares - np.hypot(margins[..., 0], by_rates), shares + np.hypot(margins[..., 1], by_rates)
    return bool((high < -ROUNDING).any() or (low > 1 + ROUNDING).any())


def mistakes_rule_out(n_found: int, label_totals: np.ndarray, matrices: np.ndarray) -> bool:
    """Whether more wrong labels are known than these rates would leave in the whole table."""
    rates = (1 - matrices.diagonal(axis1=1, axis2=2)) @ class_shares(matrices[0], label_totals)
    return bool(binom.sf(n_found - 1, label_totals.sum(), rates.clip(0, 1)).mean() < PROOF_TAIL)


def fits_rates(before: np.ndarray, after: np.ndarray, matrix: np.ndarray) -> bool:
    """Whether labels have changed, and in each class about as many as these rates would change."""
    sizes, changed = (np.bincount(labels, minlength=len(matrix)) for labels in (before, before[before != after]))
    low, high = (binom.ppf(tail, sizes, rates_of(matrix)) for tail in (PROOF_TAIL, 1 - PROOF_TAIL))
    return bool(changed.any() and ((low <= changed) & (changed <= high)).all())


def observed_confusion(tested: Tested, n_classes: int) -> np.ndarray:
    cells = np.bincount(tested.labels * n_classes + tested.predicted, minlength=n_classes**2)
    return cells.reshape(n_classes, n_classes) / len(tested.labels)


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return top / np.where(bottom > TINY, bottom, np.nan)


def confusion_scores(confusion: np.ndarray, target: int | None) -> dict[str, np.ndarray]:
    scores = {"Accuracy": np.trace(confusion, axis1=-2, axis2=-1)}
    if target is not None:
        hits = confusion[..., target, target]
        actual, called = confusion[..., target, :].sum(axis=-1), confusion[..., target].sum(axis=-1)
        scores["Recall"] = _ratio(hits, actual)
        scores["Specificity"] = _ratio(1 - actual - called + hits, 1 - actual)
        scores["Precision"] = np.where(np.abs(called) < TINY, 0, _ratio(hits, called))  # 0, as in Orange
        scores["F1"] = _ratio(2 * hits, actual + called)
    return scores


def auc_with_error(positive: np.ndarray, score: np.ndarray) -> tuple[float, float]:
    """With DeLong's standard error."""
    if positive.all() or not positive.any():
        return np.nan, np.nan
    ranks = rankdata(score)
    beaten = [(ranks[side] - rankdata(score[side])) / (~side).sum() for side in (positive, ~positive)]
    return float(beaten[0].mean()), float(np.sqrt(sum(share.var() / len(share) for share in beaten)))


def _figure(observed: float, draws: np.ndarray, noiseless: bool) -> Figure:
    value, draws = float(draws[0]), draws[1:]
    if np.isnan(observed):
        return Figure(observed, np.nan, np.nan, np.nan, UNDEFINED)
    low, high = _ends(draws, TAIL)
    if noiseless:
        return Figure(observed, observed, min(low, observed), max(high, observed), SOUND)
    if low > 1 or high < 0:
        low, high = _ends(draws, PROOF_TAIL)
    low, high = float(np.fmin(low, value)), float(np.fmax(high, value))
    if low > 1 + ROUNDING or high < -ROUNDING:
        status = IMPOSSIBLE
    elif np.isnan(value) or min(high, 1) - max(low, 0) > WIDEST_SHOWN or not -0.15 < value < 1.15:
        status = TOO_WIDE
    else:
        status = SOUND if -ROUNDING <= value <= 1 + ROUNDING else CLIPPED
    return Figure(observed, value, low, high, status)


def _ends(draws: np.ndarray, tail: float) -> tuple[float, float]:
    low = np.quantile(np.where(np.isnan(draws), -np.inf, draws), tail, method="lower")
    return float(low), float(np.quantile(np.where(np.isnan(draws), np.inf, draws), 1 - tail, method="higher"))
