"""Training rows: codes with labels, weights and re-checked labels."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..tolerances import NEVER
from .codes import FEW_GROUPS, Codes, Layout

UNCHECKED = -1
BLANK = -1  # in place of a label


@dataclass(frozen=True)
class Rows:
    """Labels are class indices, and every class occurs. Weights are positive."""

    codes: Codes
    labels: np.ndarray
    weights: np.ndarray
    n_classes: int
    verified: np.ndarray  # the true class where it was checked, else UNCHECKED

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def layout(self) -> Layout:
        return self.codes.layout

    @cached_property
    def checked(self) -> np.ndarray:
        """Indices of the re-checked rows."""
        return np.flatnonzero(self.verified != UNCHECKED)

    @cached_property
    def label_totals(self) -> np.ndarray:
        return np.bincount(self.labels, self.weights, self.n_classes)

    @cached_property
    def _rows_by_label(self) -> np.ndarray:
        return np.bincount(self.labels, minlength=self.n_classes)

    @cached_property
    def label_counts(self) -> np.ndarray:
        """(labels, slots) sums of weights."""
        return self.codes.count_by(self.labels, self.weights, self.n_classes).clip(0)  # of rounding errors

    def take(self, rows: np.ndarray | slice, weights: np.ndarray | None = None) -> Rows:
        return replace(
            self,
            codes=self.codes.take(rows),
            labels=self.labels[rows],
            weights=self.weights[rows] if weights is None else weights,
            verified=self.verified[rows],
        )

    def sample(self, size: int, rng: np.random.Generator) -> tuple[Rows, np.ndarray]:
        """About ``size`` rows that stand for all, and their indices."""
        if len(self) <= size:
            return self, np.arange(len(self))
        # Rare labels and re-checked rows are kept at a higher rate, and weigh less in return.
        per_label = self._rows_by_label.clip(1)
        rate = np.minimum(np.maximum(size / len(self), size / (4 * self.n_classes * per_label)), 1)
        probability = rate.astype(np.float32).take(self.labels)
        probability[self.checked] = np.maximum(probability[self.checked], min(size / max(len(self.checked), 1), 1))
        kept = np.flatnonzero(rng.random(len(self), dtype=np.float32) < probability)
        return self.take(kept, self.weights[kept] * (float(probability.max()) / probability[kept].astype(float))), kept

    def log_evidence(self, matrix: np.ndarray) -> np.ndarray:
        """log P(label, and answer if any | true class): matrices (classes, ..., labels) to (classes, ..., rows)."""
        logs = np.log(np.maximum(matrix, NEVER)).take(self.labels, axis=-1)
        ruled_out = 2 * np.log(NEVER) * ~one_hot(self.verified[self.checked], self.n_classes)
        logs[..., self.checked] += np.expand_dims(ruled_out, tuple(range(1, matrix.ndim - 1)))
        return logs

    @cached_property
    def best_known(self) -> np.ndarray:
        """The answer where there is one, and else the label."""
        return np.where(self.verified == UNCHECKED, self.labels, self.verified) if len(self.checked) else self.labels

    def targets(self) -> np.ndarray:
        """``best_known`` as (classes, rows) indicators."""
        return one_hot(self.best_known, self.n_classes)

    def without_answers(self) -> Rows:
        return replace(self, verified=np.full_like(self.verified, UNCHECKED)) if len(self.checked) else self


def one_hot(labels: np.ndarray, n_classes: int) -> np.ndarray:
    """(classes, rows) boolean."""
    return labels == np.arange(n_classes)[:, None]


def sum_by_label(values: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Sum (classes, rows) into (classes, labels)."""
    if len(values) <= FEW_GROUPS:
        return values @ one_hot(labels, len(values)).astype(float).T
    return np.array([np.bincount(labels, row, len(values)) for row in values])
