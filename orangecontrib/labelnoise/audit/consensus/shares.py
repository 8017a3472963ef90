"""What is known of the true shares behind a consensus. Raters share mistakes, so their votes prove none."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from ...core.features.rows import UNCHECKED
from ...core.noise.estimate import CHECKED, NO_BASIS
from ...core.survey.estimates import Shares, unmeasured
from ...core.survey.groups import LEFT_OUT, GroupedRows
from ...results.share_estimate import Counted, ShareEstimate, share_estimate
from ...tables.grouping import Grouping

if TYPE_CHECKING:
    from .result import Consensus

HOW_TO_MEASURE = "To measure it, give the consensus to Label Issues, and check random rows there."


class ConsensusShares(ShareEstimate):
    @property
    def verdict(self) -> str:
        return f"{super().verdict} {HOW_TO_MEASURE}" if self.basis == NO_BASIS else super().verdict


def consensus_shares(consensus: Consensus, by: object, period: str, population: bool) -> ShareEstimate:
    """Items without a vote are left out. Those with a tie count."""
    ballots, n_values = consensus._ballots, len(consensus.classes)
    labels, answers = ballots.classes[consensus._combined.by_votes.argmax(axis=0)], ballots.answers[ballots.kept]
    is_heard, is_answered = ballots.kept_votes.is_heard, answers != UNCHECKED
    grouping = None if by is None else Grouping.of(consensus.table, by, period, ballots.kept, is_heard)

    def count(group: np.ndarray, n_groups: int) -> Counted:
        rows = GroupedRows(labels, n_values, np.ones(len(labels)), group, n_groups)
        return Counted(rows, _still_possible(rows, is_answered))

    estimate = share_estimate(
        consensus.classes,
        np.arange(n_values),
        CHECKED,  # of the groups in which every item has an answer; the others have none
        is_answered,
        count(np.where(is_heard, 0, LEFT_OUT), 1),
        None if grouping is None else (grouping, count(grouping.of_row, len(grouping.names))),
        population=population,
        subject="items" if is_heard.all() else "items with a vote",
    )
    return ConsensusShares(**vars(replace(estimate, repairs=() if grouping is None else grouping.repairs)))


def _still_possible(rows: GroupedRows, is_answered: np.ndarray) -> Shares:
    """An item without an answer may have any class."""
    answered = replace(rows, group=np.where(is_answered, rows.group, LEFT_OUT)).label_totals
    sizes = rows.label_totals.sum(axis=1, keepdims=True)
    n_open = sizes - answered.sum(axis=1, keepdims=True)
    below = rows.label_shares - answered / sizes
    margins = np.stack([below, n_open / sizes - below], axis=-1)
    shares = unmeasured(rows.label_shares)
    return replace(shares, margins=margins, strict_margins=margins, is_estimated=n_open[:, 0] == 0)
