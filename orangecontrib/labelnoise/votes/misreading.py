"""Refusals of votes that were read in a way that would give wrong figures."""

from collections.abc import Sequence
from functools import reduce

import numpy as np
from Orange.data import Table, Variable

from ..tables.rater_names import PERSON_NAME, RATER_NAME
from .structure import agree_down_the_columns, combined, kappa_within
from .vote_forms import VoteForm

# A number in a table keeps this many binary digits.
EXACT = 2.0**53
FEWEST_TURNED_COLUMNS, MOST_TURNED_ROWS = 8, 500


def check_not_cut(texts: Sequence[str]) -> None:
    if cut := [text for text in texts if text.startswith('"') and text.count('"') % 2]:
        raise ValueError(
            f"Some votes were cut short when the file was read, such as {cut[0]}. Read it with CSV File Import."
        )


def check_not_transposed(
    data: Table, raters: Sequence[Variable], row: np.ndarray, column: np.ndarray, codes: np.ndarray
) -> None:
    """Raters with strong habits agree down their columns too, so a second sign is needed."""
    if len(raters) < FEWEST_TURNED_COLUMNS or len(data) > MOST_TURNED_ROWS:
        return
    if any(RATER_NAME.search(var.name) for var in raters) or not agree_down_the_columns(row, column, codes):
        return
    names_people = any(PERSON_NAME.search(var.name) for var in (*data.domain.metas, *data.domain.variables))
    if names_people or len(raters) > len(data) or not kappa_within(row, codes):
        raise ValueError(
            "The votes agree down the columns and not across the rows, so the raters seem to be in the rows. Choose "
            "'A row for each rater', or in a script give the columns as items=. If the columns are the raters, put "
            "the word 'rater' in the name of one."
        )


def check_ids(data: Table, form: VoteForm, row: np.ndarray, roles: Sequence[np.ndarray]) -> list[str]:
    """IDs that were read as numbers have lost their 17th digit, and the zeros at the end of a fraction.

    ``row`` is by vote, as are the ``roles``: the codes of its item, rater and question. It returns the repairs.
    """
    repairs = []
    for name in filter(None, (form.item, form.rater)):
        if not data.domain[name].is_continuous or data.domain[name].is_time:
            continue
        cells = np.asarray(data.get_column(name), dtype=float)[row]
        if np.abs(cells).max(initial=0) < EXACT and not (cells % 1).any():
            continue
        ids, place, sizes = np.unique(cells, return_inverse=True, return_counts=True)
        is_long = np.abs(ids) >= EXACT
        # Where 1.9 occurs, 1.10 may have followed it.
        is_doubtful = is_long | ((ids.round(1) == ids) & (ids % 1 > 0) & np.isin((ids // 1 + 0.9).round(1), ids))
        slot = reduce(combined, roles)
        looks_merged = np.bincount(place, np.bincount(slot)[slot] > 1) > 0
        looks_merged[1:] |= np.diff(ids) <= np.spacing(np.abs(ids[1:]))
        looks_merged |= ~is_long & (sizes >= 2 * np.median(sizes)) & (name == form.item)
        if (is_doubtful & looks_merged).any():
            loss = "long IDs lose their last digits" if is_long.any() else "1.1 equals 1.10"
            raise ValueError(
                f"The IDs in '{name}' were read as numbers, in which {loss}, so different IDs seem to have become "
                "one. Read the file with CSV File Import, and set that column's type to Text."
            )
        if is_long.any():
            repairs.append(f"The long IDs in '{name}' were read without their last digits, but still differ.")
    return repairs
