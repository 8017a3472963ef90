"""Copies have one true class. Where their labels differ, one is wrong, and an answer for one speaks for the others."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from ..features.additive import normalise
from ..features.copies import NO_COPY, Copies, joint_codes
from ..features.groups import pooled
from ..noise.ranking import Doubt, Suspects, against_label
from ..tolerances import NEGLIGIBLE, NEVER

# That near-copies have one class, as if seen in so many groups. A single word may decide it, as "not" does.
SAME_CLASS, WORTH = 0.9, 5
SAME_IF_EXACT = 0.99


def with_conflicts(suspects: Suspects, labels: np.ndarray, copies: Copies) -> Suspects:
    """Copies that agree are no more evidence than one row, and keep what they have."""
    rows = np.flatnonzero(copies.group != NO_COPY)
    rows = rows[pd.Series(labels[rows]).groupby(copies.group[rows]).transform("nunique").to_numpy() > 1]
    if not len(rows):
        return suspects
    log_odds, competitors, own = suspects.log_odds(), suspects.competitors.copy(), labels[rows]
    by_itself = competitors[:, rows] + log_odds[rows]
    by_itself[own, np.arange(len(rows))] = 0
    by_itself = by_itself.clip(np.log(NEVER))
    # The mean, since the features' evidence is the same in each copy.
    together = pooled(by_itself, joint_codes(copies.group[rows]))
    normalise(by_itself), normalise(together)
    is_exact = pd.Series(own).groupby(copies.item[rows]).transform("nunique").to_numpy() > 1
    same = np.where(is_exact, 1, SAME_CLASS)
    mixed = np.log((same * together + (1 - same) * by_itself).clip(NEVER))
    log_odds[rows], competitors[:, rows] = against_label(mixed, own)
    return replace(suspects, if_noisy=log_odds, p_noise=1.0, competitors=competitors)


def with_answers_of_copies(
    doubt: Doubt, labels: np.ndarray, answers: np.ndarray, n_classes: int, copies: Copies
) -> Doubt:
    """A row takes no answer from a copy. It only rises or falls in the ranking."""
    is_given = (answers >= 0) & (answers < n_classes) & (copies.group != NO_COPY)
    if not is_given.any():
        return doubt
    given = pd.DataFrame({"group": copies.group, "item": copies.item, "answer": answers})[is_given]
    by_item, by_group = (
        given.groupby("item").answer,
        given.groupby("group").agg({"answer": "nunique", "item": "nunique"}),
    )
    tried = by_group.answer[by_group.item > 1]
    if_near = (SAME_CLASS * WORTH + np.sum(tried == 1)) / (WORTH + len(tried))

    def agreed(answers: pd.core.groupby.SeriesGroupBy, keys: np.ndarray) -> np.ndarray:
        return answers.first()[answers.nunique() == 1].reindex(keys).to_numpy(float)

    rows = np.flatnonzero((answers < 0) & np.isin(copies.group, given.group))
    exact, near = agreed(by_item, copies.item[rows]), agreed(given.groupby("group").answer, copies.group[rows])
    answer, same = np.where(np.isnan(exact), near, exact), np.where(np.isnan(exact), if_near, SAME_IF_EXACT)
    rows, same, answer = (column[~np.isnan(answer)] for column in (rows, same, answer))

    log_odds, competitor, p_competitor = (column.copy() for column in doubt)
    differs, otherwise = answer != labels[rows], (1 - same) * expit(log_odds[rows])
    p_wrong = (same * differs + otherwise).clip(NEGLIGIBLE**2, 1 - NEGLIGIBLE)
    log_odds[rows] = logit(p_wrong)
    p_competitor[rows[differs]] = (same / p_wrong)[differs].clip(max=1)
    competitor[rows[differs]] = answer[differs]
    return Doubt(log_odds, competitor, p_competitor)
