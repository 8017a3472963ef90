"""The summary of a noise estimate, whatever it rests on."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..matrix import class_shares, rates_of
from ..warning import BY_CLASS, DISCREDITING, HOPELESS, NoiseWarning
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
            if (warning.code in DISCREDITING or warning.code == "overlap") and self.basis != CHECKED:
                determined[list(warning._classes) or slice(None)] = False
        if self.intervals is None or self.basis == STATED:
            return determined
        return determined & (np.ptp(self.intervals, axis=1) <= WIDEST_DETERMINED)


def distrusts(basis: str, codes: Iterable[str]) -> bool:
    """Whether nothing should be built on an estimate with these warnings."""
    return basis == NO_BASIS or (basis not in (CHECKED, STATED) and bool((DISCREDITING - BY_CLASS) & set(codes)))


def stated_noise(matrix: np.ndarray, label_totals: np.ndarray) -> Noise:
    rates = rates_of(matrix)
    return Noise(matrix, STATED, class_shares(matrix, label_totals), np.column_stack([rates, rates]))


def with_warnings(noise: Noise, warnings: Sequence[NoiseWarning]) -> Noise:
    """Doubts move no estimate. Those that leave nothing to estimate from withdraw its basis, and so its intervals."""
    noise = replace(noise, warnings=(*noise.warnings, *warnings))
    if noise.basis == STATED or not any(warning.code in HOPELESS for warning in warnings):
        return noise
    if noise.intervals is None:
        return replace(noise, basis=NO_BASIS)
    # All that the label counts allow: a class carries its own label at least as often as the table does.
    highest = (1 - noise.class_shares @ noise.matrix) * (noise.intervals[:, 1] > 0)
    intervals = np.column_stack([np.zeros_like(highest), highest])
    return replace(noise, basis=NO_BASIS, intervals=intervals, overall_interval=np.array([0, highest.max()]))
