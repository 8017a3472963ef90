"""The true shares behind a consensus of raters."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from ..core.data.rows import UNCHECKED
from ..core.noise.estimate import RATERS
from ..core.progress import Progress, part, silent
from ..core.randomness import make_rng
from ..core.shares.by_raters import sample_shares
from ..core.shares.estimates import unmeasured
from ..core.shares.groups import LEFT_OUT, GroupedRows
from ..tables.grouping import Grouping
from ..tables.sentences import worded
from .share_estimate import Counted, ShareEstimate, share_estimate

if TYPE_CHECKING:
    from .consensus_result import Consensus

# Under these, the votes cannot tell how often the raters err.
UNJUDGED = frozenset({"one_vote", "two_raters", "copying_raters"})


def consensus_shares(
    consensus: Consensus, by: object, period: str, population: bool, progress: Progress = silent
) -> ShareEstimate:
    """Items without a vote are left out. Those with a tie count."""
    ballots, pooled = consensus._ballots, consensus._pooled
    confidence = np.asarray(consensus.table.get_column(consensus.table.domain.metas[-3]), dtype=float)
    has_label, labels = ~np.isnan(confidence[ballots.kept]), pooled.probabilities.argmax(axis=0)
    grouping = None if by is None else Grouping.of(consensus.table, by, period, ballots.kept, has_label)
    is_judged = not UNJUDGED & {warning.code for warning in consensus.warnings}

    def count(group: np.ndarray, n_groups: int, progress: Progress) -> Counted:
        rows = GroupedRows(labels, len(ballots.classes), np.ones(len(labels)), group, n_groups)
        if not is_judged:
            return Counted(rows, unmeasured(rows.label_shares))
        return Counted(rows, sample_shares(pooled, rows, make_rng(consensus._seed), progress))

    estimate = share_estimate(
        consensus.classes,
        ballots.classes,
        RATERS,
        pooled.votes.answers != UNCHECKED,
        count(np.where(has_label, 0, LEFT_OUT), 1, part(progress, 0, 0.5)),
        None if grouping is None else (grouping, count(grouping.of_row, len(grouping.names), part(progress, 0.5, 1))),
        population=population,
        subject="items",
    )
    warnings = [worded("shared_mistakes")] if is_judged else []
    if grouping is not None:
        warnings += grouping.warnings
    return replace(estimate, warnings=(*consensus.warnings, *warnings))
