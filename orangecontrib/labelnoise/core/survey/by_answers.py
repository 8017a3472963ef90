"""Shares as the answers measure them. Each group is measured by its own answers alone."""

import numpy as np

from ...progress import Progress, silent
from ..tolerances import ROUNDING
from .estimates import Shares, simultaneous_z
from .estimator import Estimator
from .groups import GroupedRows
from .state import AuditState

IN_CLASS = np.array([[0.0], [1.0], [0.0]])
BELONGS = np.array([[1.0], [1.0], [0.0]])


def measure_shares(state: AuditState, rows: GroupedRows, progress: Progress = silent) -> tuple[Shares, np.ndarray]:
    """And each group's number of draws. Rows of no class are left out. A group without a draw is not estimated.

    ``rows`` may have further classes, which no label and no answer names.
    """
    is_split, has_no_class = rows.n_groups > 1, state.answers.has_no_class
    estimators = [state.estimator_of(members, calibrated=is_split) for members in rows.members]
    n_draws = np.array([len(np.unique(one.draw)) for one in estimators])
    is_estimated = np.array([not one.unanswered.any() for one in estimators])
    is_estimated |= state.measures_all_rows & ((n_draws > 0) | (not is_split))
    strict_z = simultaneous_z(int(is_estimated.sum()), state.answers.n_classes - has_no_class)

    found = np.empty((2, rows.n_groups, rows.n_classes, 3))
    for group, estimator in enumerate(estimators):
        progress(group / rows.n_groups)
        for target in range(rows.n_classes):
            one_class = estimator.against_rest(target, has_no_class)
            found[:, group, target] = _share(one_class)
            if is_estimated[group] and is_split:
                found[1, group, target] = _share(one_class.at_level(strict_z))

    value, ends = found[0, ..., 0], found[..., 1:]
    is_estimated &= ~np.isnan(value).any(axis=1)
    # A share that was raised to what the answers prove takes the difference from the others.
    value = np.where(is_estimated[:, None], value / value.sum(axis=1, keepdims=True).clip(ROUNDING), rows.label_shares)
    margins, strict_margins = ((ends - value[..., None]) * [-1, 1]).clip(0)
    deviations = np.empty((*value.shape, 0))
    return Shares(value, margins, strict_margins, strict_z, deviations, is_estimated, False), n_draws


def _share(one_class: Estimator) -> tuple[float, float, float]:
    return one_class.share(IN_CLASS[: len(one_class.known)], BELONGS[: len(one_class.known)])
