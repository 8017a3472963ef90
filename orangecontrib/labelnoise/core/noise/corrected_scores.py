"""The scores that clean labels would give, from predictions that were scored on noisy ones."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy.stats import rankdata

from ..intervals import TAIL
from ..tolerances import NEGLIGIBLE, ROUNDING, TINY
from .draws import NoiseDraws
from .unmixing import PROOF_TAIL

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

    def withheld(self) -> Correction:
        """For when the noise that the figures rest on cannot be right."""

        def withhold(figure: Figure) -> Figure:
            return figure if figure.status in (IMPOSSIBLE, UNDEFINED) else replace(figure, status=UNFOUNDED)

        return Correction(
            {name: withhold(one) for name, one in self.scores.items()},
            [[*map(withhold, row)] for row in self.confusion],
        )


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
