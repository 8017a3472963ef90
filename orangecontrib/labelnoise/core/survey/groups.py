"""Rows split into the groups whose shares are wanted. The whole table is a single group."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..features.groups import Groups
from ..features.rows import BLANK
from ..tolerances import TINY, UNDERFLOW

LEFT_OUT = -1


@dataclass(frozen=True)
class GroupedRows:
    """Arrays are by row."""

    labels: np.ndarray  # or BLANK
    n_classes: int
    weights: np.ndarray  # above 0
    group: np.ndarray  # from 0, or LEFT_OUT
    n_groups: int
    clusters: Groups | None = None  # related rows, such as a patient's

    @cached_property
    def members(self) -> list[np.ndarray]:
        """The rows of each group."""
        order = np.argsort(self.group.astype(np.int16), kind="stable")
        return np.split(order, np.cumsum(np.bincount(self.group + 1, minlength=self.n_groups + 1))[:-1])[1:]

    @cached_property
    def label_totals(self) -> np.ndarray:
        """(groups, classes)"""
        cells = (self.group + 1) * np.intp(self.n_classes) + self.labels.clip(0)
        weights = self.weights * (self.labels != BLANK)
        return np.bincount(cells, weights, (self.n_groups + 1) * self.n_classes).reshape(-1, self.n_classes)[1:]

    @cached_property
    def totals(self) -> np.ndarray:
        """By group, with the rows that have no label."""
        return np.bincount(self.group + 1, self.weights, self.n_groups + 1)[1:]

    @cached_property
    def label_shares(self) -> np.ndarray:
        """Among the rows that have one."""
        return self.label_totals / self.label_totals.sum(axis=1, keepdims=True).clip(UNDERFLOW)

    @cached_property
    def blank_shares(self) -> np.ndarray:
        return np.bincount(self.group + 1, self.weights * (self.labels == BLANK), self.n_groups + 1)[1:] / self.totals

    @property
    def labeled_sizes(self) -> np.ndarray:
        return self.effective_sizes * (1 - self.blank_shares)

    @cached_property
    def effective_sizes(self) -> np.ndarray:
        """By group: the number of independent, unweighted rows that would tell as much (Kish, 1965)."""
        totals = self.totals
        # A whole weight counts rows, and any other says how much one row matters.
        squares = self.weights if (self.weights == np.round(self.weights)).all() else self.weights**2
        apart = np.bincount(self.group + 1, squares, self.n_groups + 1)[1:]
        if self.clusters is None:
            return totals**2 / apart
        cell = np.unique(self.clusters.of_row * np.int64(self.n_groups + 1) + self.group + 1, return_inverse=True)[1]
        cell_weights = np.bincount(cell, self.weights)[cell]
        together = np.bincount(self.group + 1, self.weights * cell_weights, self.n_groups + 1)[1:]
        correlation = 1 if self.clusters.share_labels else self._correlation(cell, cell_weights)
        return totals**2 / (correlation * together + (1 - correlation) * apart)

    def _correlation(self, cell: np.ndarray, cell_weights: np.ndarray) -> float:
        """Of two labels from one cluster and group, beyond what their group explains."""
        weights, products, variance = self.weights * (self.group != LEFT_OUT), 0.0, 0.0
        for label, shares in enumerate(self.label_shares.T):
            residuals = (self.labels == label) - shares[self.group]
            products += np.sum(np.bincount(cell, weights * residuals) ** 2) - np.sum((weights * residuals) ** 2)
            variance += np.average(residuals**2, weights=weights)
        pairs = weights @ (cell_weights - weights)
        return float(np.clip(products / (pairs * variance), 0, 1)) if pairs * variance > TINY else 0.0
