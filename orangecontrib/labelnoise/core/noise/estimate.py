"""The summary of a noise estimate, whatever it rests on."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..matrix import class_shares, rates_of
from ..warning import WITHHOLDING, NoiseWarning
from .asymptotes import FittedCurve

# What an estimate rests on
FEATURES, RATERS, CHECKED, STATED, NO_BASIS = "features", "raters", "checked", "stated", "none"
WIDEST_DETERMINED = 0.35


@dataclass(frozen=True)
class Noise:
    matrix: np.ndarray
    basis: str
    class_shares: np.ndarray
    intervals: np.ndarray | None = None  # (classes, 2)
    overall_interval: np.ndarray | None = None  # of the share of wrong labels
    warnings: tuple[NoiseWarning, ...] = ()
    plots: tuple[FittedCurve, ...] = ()  # one per class; two classes share that of the second
    disputed: float | None = None  # the share of the labels that the held-out scores do not favour
    n_draws: int = 0  # the random answers so far

    @property
    def determined(self) -> np.ndarray:
        determined = np.full(len(self.matrix), self.basis != NO_BASIS)
        for warning in self.warnings:
            if warning.code in ("few_of_a_class", "overlap") and self.basis != CHECKED:
                determined[list(warning.classes) or slice(None)] = False
        if self.intervals is None or self.basis == STATED:
            return determined
        return determined & (np.ptp(self.intervals, axis=1) <= WIDEST_DETERMINED)


def stated_noise(matrix: np.ndarray, label_totals: np.ndarray, intervals: np.ndarray | None = None) -> Noise:
    intervals = np.column_stack([rates_of(matrix)] * 2) if intervals is None else intervals
    return Noise(matrix, STATED, class_shares(matrix, label_totals), intervals)


def with_warnings(noise: Noise, warnings: Sequence[NoiseWarning]) -> Noise:
    """The intervals then hold what is still possible. The matrix stays, since a model gains from it all the same."""
    noise, codes = replace(noise, warnings=(*noise.warnings, *warnings)), {warning.code for warning in warnings}
    if noise.basis in (STATED, CHECKED):
        return noise
    if codes & WITHHOLDING:
        return withheld(noise)
    if "weak_signal" in codes:  # no assumption has failed, so the intervals hold, but a point would be a guess
        noise = replace(noise, basis=NO_BASIS)
    if noise.intervals is None:
        return noise
    intervals = noise.intervals.copy()
    for warning in warnings:
        if warning.code == "few_of_a_class":
            intervals[list(warning.classes)] = _possible(noise)[list(warning.classes)]
    return replace(noise, intervals=intervals)


def perhaps_clean(noise: Noise) -> Noise:
    """With intervals that reach down to 0."""
    assert noise.intervals is not None and noise.overall_interval is not None
    return replace(noise, intervals=noise.intervals * [0, 1], overall_interval=noise.overall_interval * [0, 1])


def withheld(noise: Noise) -> Noise:
    intervals = _possible(noise)
    return replace(noise, basis=NO_BASIS, intervals=intervals, overall_interval=np.array([0, intervals.max()]))


def _possible(noise: Noise) -> np.ndarray:
    """All that the label counts allow: a class carries its own label at least as often as the table does."""
    highest = 1 - noise.class_shares @ noise.matrix
    return np.column_stack([np.zeros_like(highest), highest])
