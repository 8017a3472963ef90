"""The scores that clean labels would give, from predictions that were scored on noisy ones."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.stats import binom, norm, rankdata

from ..intervals import PROOF_TAIL, TAIL, Estimate
from ..matrix import rates_of
from ..tolerances import NEGLIGIBLE, ROUNDING, TINY
from .draws import NoiseDraws
from .unmixing import unmixed_shares

DRAWS = 2000
WIDEST_SHOWN = 0.5
# Why a corrected figure is not simply shown
SOUND, CLIPPED, TOO_WIDE, IMPOSSIBLE, UNDEFINED = "sound", "clipped", "too wide", "impossible", "undefined"
UNFOUNDED = "unfounded"
MISSING = Estimate(np.nan, np.nan, np.nan)


@dataclass(frozen=True)
class Figure:
    observed: float
    corrected: Estimate  # as computed: it can leave the possible range
    status: str

    @classmethod
    def measured(cls, observed: float, found: Estimate) -> Figure:
        if np.isnan(found.value):
            return cls(observed, MISSING, UNDEFINED)
        return cls(observed, found, SOUND if found.high - found.low <= WIDEST_SHOWN else TOO_WIDE)


@dataclass(frozen=True)
class Correction:
    scores: dict[str, Figure]
    confusion: list[list[Figure]]  # [true][predicted], as shares of all rows

    @property
    def is_impossible(self) -> bool:
        return any(figure.status == IMPOSSIBLE for figure in self.scores.values())

    def as_ranges(self) -> Correction:
        """Without corrected values, where the intervals are all that is still possible."""

        def withheld(figure: Figure, is_bound: bool = True) -> Figure:
            ends = figure.corrected if is_bound else MISSING
            return Figure(figure.observed, Estimate(np.nan, ends.low, ends.high), UNFOUNDED)

        # The interval of AUC is a linear approximation, and no bound.
        scores = {name: withheld(one, name != "AUC") for name, one in self.scores.items()}
        return Correction(scores, [[*map(withheld, row)] for row in self.confusion])


@dataclass(frozen=True)
class Tested:
    """One model's predictions. AUC needs ``probability``, that of the target, and two classes."""

    labels: np.ndarray
    predicted: np.ndarray
    probability: np.ndarray | None
    target: int | None

    def take(self, rows: np.ndarray) -> Tested:
        probability = None if self.probability is None else self.probability[rows]
        return Tested(self.labels[rows], self.predicted[rows], probability, self.target)


def draw_matrices(matrix: np.ndarray, intervals: np.ndarray | None, rng: np.random.Generator) -> np.ndarray:
    """Noise matrices whose rates scatter as their intervals say: (draws, classes, classes)."""
    n_draws = max(DRAWS * 25 // max(len(matrix) ** 2, 25), 100)
    if intervals is None:
        return np.repeat(matrix[None], n_draws, axis=0)
    return NoiseDraws.within(matrix, intervals, n_draws, rng).matrices


def correct(tested: Tested, size: float, matrices: np.ndarray, rng: np.random.Generator) -> Correction:
    """Through the noise: ``matrices`` holds its matrix, then draws of it.

    The tests are worth ``size`` independent rows.
    """
    labels, target, n_classes = tested.labels, tested.target, matrices.shape[1]
    noiseless = bool((matrices.diagonal(axis1=1, axis2=2) == 1).all())
    observed = observed_confusion(tested, n_classes)
    # Not a bootstrap, by which five hits out of five could never have been four.
    drawn_rows = rng.gamma(
        size * observed + observed.any(axis=0) * 2 / n_classes, size=(len(matrices) - 1, n_classes, n_classes)
    )
    noisy = np.concatenate([observed[None], drawn_rows / drawn_rows.sum(axis=(1, 2), keepdims=True)])
    clean = np.linalg.pinv(matrices).swapaxes(1, 2) @ noisy
    # A draw of rates that leaves nothing to learn allows any score at all.
    clean[(np.linalg.det(matrices) < NEGLIGIBLE) & (n_classes == 2)] = np.nan

    seen, drawn = observed_scores(tested, n_classes), _confusion_scores(clean, target)
    if "AUC" in seen:
        auc, error = _auc_with_error(tested)
        shares = clean.sum(axis=2)
        # alpha - beta: how much likelier the rows of one label are to be of its class than those of the other
        gap = _ratio(shares.prod(axis=1) * np.linalg.det(matrices), noisy.sum(axis=2).prod(axis=1))
        aucs = auc + error * np.sqrt(len(labels) / size) * np.r_[0, rng.standard_normal(len(matrices) - 1)]
        drawn["AUC"] = 0.5 + _ratio(aucs - 0.5, gap)
    scores = {name: _figure(seen[name], draws, noiseless) for name, draws in drawn.items()}
    cells = range(n_classes)
    return Correction(scores, [[_figure(noisy[0, t, p], clean[:, t, p], noiseless) for p in cells] for t in cells])


def uncorrected(tested: Tested, n_classes: int, *, keeps_observed: bool) -> Correction:
    def figure(observed: float) -> Figure:
        return Figure(observed if keeps_observed else np.nan, MISSING, UNFOUNDED)

    scores = {name: figure(one) for name, one in observed_scores(tested, n_classes).items()}
    return Correction(scores, [[*map(figure, row)] for row in observed_confusion(tested, n_classes)])


def predictions_rule_out(tested: Tested, size: float, matrices: np.ndarray) -> bool:
    """Whether the rows of some prediction would need a true class with a share below 0 or above 1, beyond chance."""
    by_prediction = observed_confusion(tested, matrices.shape[1]).T
    by_prediction = by_prediction[by_prediction.any(axis=1)]
    sizes = by_prediction.sum(axis=1)
    label_shares = by_prediction / sizes[:, None]
    z = float(norm.isf(PROOF_TAIL / len(sizes)))
    shares, margins = unmixed_shares(matrices[0], label_shares, sizes * size, z)
    by_rates = z * (label_shares @ np.linalg.pinv(matrices)).std(axis=0)
    low, high = shares - np.hypot(margins[..., 0], by_rates), shares + np.hypot(margins[..., 1], by_rates)
    return bool((high < -ROUNDING).any() or (low > 1 + ROUNDING).any())


def fits_rates(before: np.ndarray, after: np.ndarray, matrix: np.ndarray) -> bool:
    """Whether labels have changed, and in each class about as many as these rates would change."""
    sizes, changed = (np.bincount(labels, minlength=len(matrix)) for labels in (before, before[before != after]))
    low, high = (binom.ppf(tail, sizes, rates_of(matrix)) for tail in (PROOF_TAIL, 1 - PROOF_TAIL))
    return bool(changed.any() and ((low <= changed) & (changed <= high)).all())


def observed_confusion(tested: Tested, n_classes: int) -> np.ndarray:
    cells = np.bincount(tested.labels * n_classes + tested.predicted, minlength=n_classes**2)
    return cells.reshape(n_classes, n_classes) / len(tested.labels)


def observed_scores(tested: Tested, n_classes: int) -> dict[str, float]:
    scores = _confusion_scores(observed_confusion(tested, n_classes), tested.target)
    has_auc = n_classes == 2 and tested.probability is not None
    return {name: float(one) for name, one in scores.items()} | ({"AUC": _auc_with_error(tested)[0]} if has_auc else {})


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return top / np.where(bottom > TINY, bottom, np.nan)


def _confusion_scores(confusion: np.ndarray, target: int | None) -> dict[str, np.ndarray]:
    scores = {"Accuracy": np.trace(confusion, axis1=-2, axis2=-1)}
    if target is not None:
        hits = confusion[..., target, target]
        actual, called = confusion[..., target, :].sum(axis=-1), confusion[..., target].sum(axis=-1)
        scores["Recall"] = _ratio(hits, actual)
        scores["Specificity"] = _ratio(1 - actual - called + hits, 1 - actual)
        scores["Precision"] = np.where(np.abs(called) < TINY, 0, _ratio(hits, called))  # 0, as in Orange
        scores["F1"] = _ratio(2 * hits, actual + called)
    return scores


def _auc_with_error(tested: Tested) -> tuple[float, float]:
    """With DeLong's standard error."""
    assert tested.probability is not None
    positive, score = tested.labels == tested.target, tested.probability
    if positive.all() or not positive.any():
        return np.nan, np.nan
    ranks = rankdata(score)
    beaten = [(ranks[side] - rankdata(score[side])) / (~side).sum() for side in (positive, ~positive)]
    return float(beaten[0].mean()), float(np.sqrt(sum(share.var() / len(share) for share in beaten)))


def _figure(observed: float, draws: np.ndarray, noiseless: bool) -> Figure:
    value, draws = float(draws[0]), draws[1:]
    if np.isnan(observed):
        return Figure(observed, MISSING, UNDEFINED)
    low, high = _ends(draws, TAIL)
    if noiseless:
        return Figure(observed, Estimate(observed, min(low, observed), max(high, observed)), SOUND)
    if low > 1 or high < 0:
        low, high = _ends(draws, PROOF_TAIL)
    low, high = float(np.fmin(low, value)), float(np.fmax(high, value))
    if low > 1 + ROUNDING or high < -ROUNDING:
        status = IMPOSSIBLE
    elif np.isnan(value) or min(high, 1) - max(low, 0) > WIDEST_SHOWN or not -0.15 < value < 1.15:
        status = TOO_WIDE
    else:
        status = SOUND if -ROUNDING <= value <= 1 + ROUNDING else CLIPPED
    return Figure(observed, Estimate(value, low, high), status)


def _ends(draws: np.ndarray, tail: float) -> tuple[float, float]:
    low = np.quantile(np.where(np.isnan(draws), -np.inf, draws), tail, method="lower")
    return float(low), float(np.quantile(np.where(np.isnan(draws), np.inf, draws), 1 - tail, method="higher"))
