"""The classes' shares in groups of rows, and the differences between the groups."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.optimize import brentq

from ...progress import Progress, silent
from ..intervals import Estimate, central, simultaneous_z, wilson
from ..tolerances import NEGLIGIBLE, ROUNDING, TINY
from .groups import GroupedRows
from .state import AuditState

# Functions of the other classes, the class itself, and "no class"
IN_CLASS, BELONGS = np.array([[0.0], [1.0], [0.0]]), np.array([[1.0], [1.0], [0.0]])
# With fewer draws, a group's own interval is too erratic to plan by.
FEWEST_TO_PLAN_BY = 20


@dataclass(frozen=True)
class Shares:
    """Arrays are by group and class."""

    own: Estimate  # with the error that is each group's own
    strict: Estimate  # the same at ``strict_z``, and for a population
    strict_z: float
    deviations: np.ndarray  # draws of the error that groups have in common, such as that of the noise rates
    is_estimated: np.ndarray  # by group; otherwise the value is the labels', and the ends hold all that is possible
    n_draws: np.ndarray  # by group
    is_by_rates: bool = False

    @cached_property
    def intervals(self) -> np.ndarray:
        margins = np.hypot(_margins(self.own), _margins_of_draws(self.deviations))
        return (self.own.value[..., None] + margins * [-1, 1]).clip(0, 1)

    @property
    def half_widths(self) -> np.ndarray:
        """By group: that of its widest interval."""
        return np.ptp(self.intervals, axis=2).max(axis=1) / 2

    def among(self, classes: np.ndarray) -> Shares:
        """With each class at the place that ``classes`` gives it. Any further ones are taken not to occur."""

        def placed(array: np.ndarray) -> np.ndarray:
            wider = np.zeros((len(array), len(classes), *array.shape[2:]))
            wider[:, classes[: array.shape[1]]] = array
            return wider

        own, strict = (Estimate(*map(placed, one)) for one in (self.own, self.strict))
        return replace(self, own=own, strict=strict, deviations=placed(self.deviations))

    def difference(self, first: int, second: int) -> tuple[np.ndarray, np.ndarray]:
        """By class, with 95% intervals. Groups share no draw, so margins add in squares, by side (Newcombe, 1998)."""
        value, own = self.own.value[first] - self.own.value[second], _margins(self.own)
        if first == second:
            return value, np.zeros((len(value), 2))
        if not self.is_estimated[[first, second]].all():
            return value, self.intervals[first] - self.intervals[second, :, ::-1]
        shared = _margins_of_draws(self.deviations[first] - self.deviations[second])
        margins = np.sqrt(own[first] ** 2 + own[second, :, ::-1] ** 2 + shared**2)
        return value, (value[:, None] + margins * [-1, 1]).clip(-1, 1)

    @cached_property
    def is_higher(self) -> np.ndarray:
        """(classes, groups, groups): whether the first's share is above the second's, allowing for all comparisons."""
        found = []
        for index, (below, above) in enumerate(_margins(self.strict).transpose(1, 2, 0)):
            value, deviations = self.own.value[:, index], self.deviations[:, index]
            products = deviations @ deviations.T / max(deviations.shape[1], 1)
            shared = products.diagonal()[:, None] + products.diagonal() - 2 * products
            margin = np.sqrt(below[:, None] ** 2 + above**2 + self.strict_z**2 * shared.clip(0))
            found.append(value[:, None] - value > margin + TINY)
        return np.array(found) & self.is_estimated[:, None] & self.is_estimated


def measure_shares(state: AuditState, rows: GroupedRows, progress: Progress = silent, *, population: bool) -> Shares:
    """Each group is measured by its own answers, and one without a draw is not estimated.

    Rows of no class are left out. ``rows`` may have further classes, which no label and no answer names.
    """
    is_split, has_no_class = rows.n_groups > 1, state.answers.has_no_class
    # Groups are always compared as samples from a population.
    cluster = rows.clusters.of_row if rows.clusters and (population or is_split) else None
    n_cells = rows.n_classes + 1  # the labels, and BLANK
    estimators = [
        state.totals(members, cluster=cluster, calibrated=is_split).by(rows.labels[members] % n_cells, n_cells)
        for members in rows.members
    ]
    n_draws = np.array([one.n_draws for one in estimators])
    is_estimated = np.array([not one.unanswered.any() for one in estimators])
    is_estimated |= state.measures_all_rows & ((n_draws > 0) | (not is_split))
    strict_z = simultaneous_z(int(is_estimated.sum()), state.answers.n_classes - has_no_class)

    own, strict = np.empty((2, 3, rows.n_groups, rows.n_classes))
    part, whole = IN_CLASS[: 2 + has_no_class], BELONGS[: 2 + has_no_class]
    for group, estimator in enumerate(estimators):
        progress(group / rows.n_groups)
        size = rows.effective_sizes[group] if population or is_split else np.nan
        for target in range(rows.n_classes):
            one_class = estimator.against_rest(target, has_no_class)
            found = (one_class.for_population(size) if population else one_class).ratio(part, whole)
            own[:, group, target] = strict[:, group, target] = found
            if is_estimated[group] and is_split:
                strict[:, group, target] = one_class.for_population(size, strict_z).ratio(part, whole)

    is_estimated &= ~np.isnan(own[0]).any(axis=1)
    # A share that was raised to what the answers prove takes the difference from the others.
    value = own[0] / own[0].sum(axis=1, keepdims=True).clip(ROUNDING)
    value = np.where(is_estimated[:, None], value, rows.label_shares)
    no_deviations = np.empty((*value.shape, 0))
    return Shares(
        Estimate(value, *own[1:]), Estimate(value, *strict[1:]), strict_z, no_deviations, is_estimated, n_draws
    )


def plain_sample_size(whole: Shares, n_rows: int) -> int | None:
    """Of the simple random sample, without the labels, whose intervals would be as wide in all. None if exact."""
    if (width := np.ptp(whole.intervals[0], axis=1).sum()) < NEGLIGIBLE:
        return None
    shares = whole.own.value[0]
    size = np.exp(brentq(lambda log: np.ptp(wilson(shares, np.exp(log)), axis=1).sum() - width, -15, 40))
    return round(1 / (1 / size + 1 / n_rows))


def answers_for_groups(state: AuditState, whole: Shares, groups: Shares, totals: np.ndarray, margin: float) -> int:
    """About how many more draws bring every group's intervals to within the margin.

    A group with few draws is taken to be like the whole, and to get its part of them.
    """
    has_own = groups.n_draws >= FEWEST_TO_PLAN_BY
    smallest = totals[~has_own].min(initial=totals.sum()) / totals.sum()
    by_own = state.answers_needed(margin, groups.half_widths[has_own].max()) if has_own.any() else 0
    return max(by_own, state.answers_needed(margin * np.sqrt(smallest), whole.half_widths[0]))


def _margins(estimate: Estimate) -> np.ndarray:
    """(..., 2): from the value down to the low end, and up to the high one."""
    return np.stack([estimate.value - estimate.low, estimate.high - estimate.value], axis=-1).clip(0)


def _margins_of_draws(deviations: np.ndarray) -> np.ndarray:
    if not deviations.shape[-1]:
        return np.zeros((*deviations.shape[:-1], 2))
    return (central(deviations) * [-1, 1]).clip(0)
