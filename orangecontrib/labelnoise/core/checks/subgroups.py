"""Whether the labeled positives come from one corner of the table."""

import numpy as np

from ..features.additive import value_shares
from ..features.rows import Rows
from ..randomness import make_rng
from ..tolerances import ROUNDING, UNDERFLOW
from ..warning import NoiseWarning

SAMPLE_ROWS = 20_000


def subgroup_warning(rows: Rows) -> list[NoiseWarning]:
    """A feature whose common values label 1 never takes, though by the others many such rows look positive."""
    rows, _ = rows.sample(SAMPLE_ROWS, make_rng(0))
    layout, (pool, positives) = rows.layout, rows.label_counts * rows.layout.known
    absent = (positives < ROUNDING) & (pool > 0)
    share = layout.sum(pool * absent) / np.maximum(layout.sum(pool), UNDERFLOW)
    # With many values and few positives, some values are absent by chance.
    by_chance = layout.sum(layout.shares(pool) * np.exp(-layout.shares(pool) * layout.spread(layout.sum(positives))))
    candidates = np.flatnonzero((share > 0.1 + 3 * by_chance) & (share * layout.sum(positives) > 8))
    shares = value_shares(rows.label_counts, layout, 1) + ~layout.known
    table, unlabeled = np.log(shares[1] / shares[0]), rows.labels == 0
    for feature in candidates[np.argsort(-share[candidates], kind="stable")][:5]:
        own = layout.feature == feature
        others, inside = rows.codes.score(np.array([table * ~own, absent & own]))
        typical = unlabeled & (others >= np.median(others[~unlabeled]))
        if (missed := typical & (inside > 0)).sum() >= 4 and missed.sum() > 0.15 * typical.sum():
            return [NoiseWarning("subgroup", features=(int(feature),))]
    return []
