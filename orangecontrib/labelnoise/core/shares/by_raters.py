"""Shares from raters' votes, on the assumption that the raters err independently and alike in every group."""

import numpy as np

from ..progress import Progress
from ..raters.consensus import Pooled
from ..raters.gibbs import draw_class_totals
from .estimates import Shares, simultaneous_z
from .groups import LEFT_OUT, GroupedRows


def sample_shares(pooled: Pooled, rows: GroupedRows, rng: np.random.Generator, progress: Progress) -> Shares:
    group = np.where(rows.group == LEFT_OUT, rows.n_groups, rows.group)
    totals = draw_class_totals(pooled, group, rng, progress)[:, : rows.n_groups]
    drawn = np.moveaxis(totals / totals.sum(axis=2, keepdims=True), 0, -1)
    value, margins = drawn.mean(axis=-1), np.zeros((rows.n_groups, rows.n_classes, 2))
    strict_z, is_estimated = simultaneous_z(rows.n_groups, rows.n_classes), np.ones(rows.n_groups, dtype=bool)
    return Shares(value, margins, margins, strict_z, drawn - value[..., None], is_estimated, False)
