"""Estimated shares of groups, whatever they rest on, and the differences between them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from ..intervals import TAIL, Z95, central, wilson
from ..tolerances import TINY


def simultaneous_z(n_groups: int, n_classes: int) -> float:
    """Bonferroni's: all differences between groups hold together 95% of the time. Two classes have one share."""
    n_comparisons = max(n_groups * (n_groups - 1) // 2, 1) * (1 if n_classes == 2 else n_classes)
    return float(-ndtri(TAIL / n_comparisons))


@dataclass(frozen=True)
class Shares:
    """Arrays are by group and class. A margin is the distance from the share to the low and to the high end."""

    value: np.ndarray
    margins: np.ndarray  # at 95%, of the error that is each group's own
    strict_margins: np.ndarray  # of the same error, at `strict_z`
    strict_z: float
    deviations: np.ndarray  # draws of the error that groups have in common, such as that of the noise rates
    is_estimated: np.ndarray  # by group; otherwise the value is the labels', and the margins hold all that is possible
    has_row_sampling: bool  # the margins allow for the rows being a sample

    @cached_property
    def intervals(self) -> np.ndarray:
        margins = np.hypot(self.margins, _margins_of(self.deviations))
        return (self.value[..., None] + margins * [-1, 1]).clip(0, 1)

    def with_row_sampling(self, sizes: np.ndarray) -> Shares:
        """For the population that each group's rows, of these effective sizes, are a sample of."""
        if self.has_row_sampling:
            return self
        margins, strict_margins = (
            np.hypot(own, wilson(self.value, sizes[:, None], z) - self.value[..., None])
            for own, z in ((self.margins, Z95), (self.strict_margins, self.strict_z))
        )
        return replace(self, margins=margins, strict_margins=strict_margins, has_row_sampling=True)

    def among(self, classes: np.ndarray, n_classes: int) -> Shares:
        """With each class at its place among more. The others are taken not to occur."""

        def spread(array: np.ndarray) -> np.ndarray:
            wider = np.zeros((len(array), n_classes, *array.shape[2:]))
            wider[:, classes[: array.shape[1]]] = array
            return wider

        return replace(
            self,
            value=spread(self.value),
            margins=spread(self.margins),
            strict_margins=spread(self.strict_margins),
            deviations=spread(self.deviations),
        )

    def difference(self, first: int, second: int) -> tuple[np.ndarray, np.ndarray]:
        """By class, with 95% intervals. Margins add in squares, each on its own side (Newcombe, 1998)."""
        value = self.value[first] - self.value[second]
        if first == second:
            return value, np.zeros((len(value), 2))
        if not self.is_estimated[[first, second]].all():
            return value, self.intervals[first] - self.intervals[second, :, ::-1]
        own = np.hypot(self.margins[first], self.margins[second, :, ::-1])
        margins = np.hypot(own, _margins_of(self.deviations[first] - self.deviations[second]))
        return value, (value[:, None] + margins * [-1, 1]).clip(-1, 1)

    def is_higher(self, class_index: int) -> np.ndarray:
        """(groups, groups): whether the first's share is above the second's, allowing for all comparisons."""
        value, (below, above) = self.value[:, class_index], self.strict_margins[:, class_index].T
        deviations = self.deviations[:, class_index]
        products = deviations @ deviations.T / max(deviations.shape[1], 1)
        shared = products.diagonal()[:, None] + products.diagonal() - 2 * products
        margin = np.sqrt(below[:, None] ** 2 + above**2 + self.strict_z**2 * shared.clip(0))
        return (value[:, None] - value > margin + TINY) & self.is_estimated[:, None] & self.is_estimated


def unmeasured(label_shares: np.ndarray) -> Shares:
    """The labels' shares, and intervals from 0 to 1."""
    margins, is_estimated = np.stack([label_shares, 1 - label_shares], axis=-1), np.zeros(len(label_shares), dtype=bool)
    return Shares(label_shares, margins, margins, Z95, np.empty((*label_shares.shape, 0)), is_estimated, False)


def _margins_of(deviations: np.ndarray) -> np.ndarray:
    if not deviations.shape[-1]:
        return np.zeros((*deviations.shape[:-1], 2))
    return (central(deviations) * [-1, 1]).clip(0)
