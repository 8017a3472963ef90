"""What the answers so far are worth, and how many more a wanted precision takes."""

import numpy as np
from scipy.optimize import brentq

from ..intervals import wilson
from ..tolerances import NEGLIGIBLE
from .estimates import Shares
from .state import AuditState

# With fewer draws, a group's own interval is too erratic to plan by.
FEWEST_TO_PLAN_BY = 20


def plain_sample_size(whole: Shares, n_rows: int) -> int | None:
    """Of the simple random sample, without the labels, whose intervals would be as wide in all. None if exact."""
    if (width := np.ptp(whole.intervals[0], axis=1).sum()) < NEGLIGIBLE:
        return None
    size = np.exp(brentq(lambda log: np.ptp(wilson(whole.value[0], np.exp(log)), axis=1).sum() - width, -15, 40))
    return round(1 / (1 / size + 1 / n_rows))


def answers_for_whole(state: AuditState, whole: Shares, margin: float) -> int:
    """About how many more draws bring every class's interval to within the margin."""
    return state.answers_needed(margin, float(_half_widths(whole)[0]))


def answers_for_groups(
    state: AuditState, whole: Shares, groups: Shares, totals: np.ndarray, n_draws: np.ndarray, margin: float
) -> int:
    """The same for every group. One with few draws is taken to be like the whole, and to get its part of them."""
    has_own = n_draws >= FEWEST_TO_PLAN_BY
    smallest = totals[~has_own].min(initial=totals.sum()) / totals.sum()
    by_own = state.answers_needed(margin, _half_widths(groups)[has_own].max()) if has_own.any() else 0
    return max(by_own, answers_for_whole(state, whole, margin * np.sqrt(smallest)))


def _half_widths(shares: Shares) -> np.ndarray:
    return np.ptp(shares.intervals, axis=2).max(axis=1) / 2
