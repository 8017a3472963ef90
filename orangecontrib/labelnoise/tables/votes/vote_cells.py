"""The cells that hold votes, each with its item and rater, whatever the table's form."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from Orange.data import Table, Variable

from ...core.warning import NoiseWarning
from ..cells import named_column, spelling, texts_of
from ..phrases import count_of
from ..sentences import worded
from .classes import EMPTY, natural
from .structure import agree_down_the_columns, combined, n_distinct
from .vote_forms import LONG, TRANSPOSED, Reading, VoteForm

# A number in a table keeps this many binary digits.
EXACT = 2.0**53
# With more raters than this, and this many for each vote, their column is an ID of the votes.
MOST_SINGLE_RATERS, RATERS_PER_VOTE = 200, 0.9
FEWEST_TURNED_COLUMNS, MOST_TURNED_ROWS = 8, 500


@dataclass(frozen=True)
class VoteCells:
    # By cell
    row: np.ndarray
    item: np.ndarray
    rater: np.ndarray
    text: np.ndarray
    texts: list[str]
    raters: list[str]  # in natural order
    columns: list[Variable]  # that hold the votes
    row_item: np.ndarray | None  # by row of the table, -1 for none; None if the items are columns
    warnings: list[NoiseWarning]


def read_cells(data: Table, form: VoteForm, reading: Reading) -> VoteCells:
    domain, is_long = data.domain, form.form == LONG
    columns = [
        named_column(domain, name, "votes" if is_long else "a rater") for name in dict.fromkeys(form.vote_columns)
    ]
    roles = [*columns, *(named_column(domain, name, what) for name, what in _roles(form).items())]
    if len({var.name for var in roles}) < len(columns) + len(_roles(form)) or (is_long and form.item == form.rater):
        raise ValueError("The item, the rater, the question and the vote need a column each. Choose different ones.")
    texts, cells = _texts(data, columns)
    is_empty = np.array([spelling(text) in EMPTY for text in texts])
    # A row without tags says that there are none.
    column, row = np.nonzero(~is_empty[cells] | (is_long and form.tags))
    text, rows, warnings = cells[column, row], np.arange(len(data)), []

    if cut := [text for text in texts if text.startswith('"') and text.count('"') % 2]:
        warnings.append(worded("cut_votes", cut[0]))

    row_item: np.ndarray | None
    if form.form == TRANSPOSED:
        names, by_row = identities(data, domain[form.rater]) if form.rater else ([f"Row {n + 1}" for n in rows], rows)
        item, rater, row_item = column, by_row[row], None
    else:
        has_items = bool(form.item and (is_long or form.question))
        row_item = identities(data, domain[form.item])[1] if has_items else rows
        names, by_row = identities(data, domain[form.rater]) if is_long else ([var.name for var in columns], rows)
        item, rater = row_item[row], by_row[row] if is_long else column
        if is_long and not reading.abstain and (n_blank := len(data) - len(row)):
            warnings.append(worded("blank_votes", count_of(n_blank, "row"), form.label))
        could_be_turned = len(columns) >= FEWEST_TURNED_COLUMNS and len(data) <= MOST_TURNED_ROWS
        if could_be_turned and not reading.abstain and agree_down_the_columns(row, column, text):
            warnings.append(worded("transposed"))

    is_whole = (item >= 0) & (rater >= 0)
    if n_lost := int(np.sum(~is_whole & ~is_empty[text])):
        warnings.append(worded("incomplete_votes", count_of(n_lost, "vote")))
    row, item, rater, text = row[is_whole], item[is_whole], rater[is_whole], text[is_whole]
    if is_long:
        if len(names) > max(MOST_SINGLE_RATERS, RATERS_PER_VOTE * len(row)):
            raise ValueError(
                f"'{form.rater}' has {len(names):,} values in {count_of(len(row), 'vote')}, so it numbers the votes. "
                "As the rater, choose the column that names who voted."
            )
        for name in filter(None, (form.item, form.rater)):
            warnings += _check_digits(data, domain[name], item, rater)
    order = sorted(range(len(names)), key=lambda index: natural(names[index]))
    names = [names[index] for index in order]
    return VoteCells(row, item, np.argsort(order)[rater], text, texts, names, columns, row_item, warnings)


def _roles(form: VoteForm) -> dict[str, str]:
    roles = {form.item: "items", form.rater: "raters", form.question: "questions"}
    return {name: what for name, what in roles.items() if name}


def _texts(data: Table, columns: Sequence[Variable]) -> tuple[list[str], np.ndarray]:
    """The distinct texts of all these columns, and each cell's index among them: (columns, rows)."""
    place: dict[str, int] = {}
    cells = np.empty((len(columns), len(data)), dtype=np.int32)
    for own, column in zip(cells, columns, strict=True):
        texts, index = texts_of(data, column)
        own[:] = np.array([place.setdefault(text, len(place)) for text in texts])[index]
    return list(place), cells


def identities(data: Table, column: Variable) -> tuple[list[str], np.ndarray]:
    """The distinct IDs by their first rows, and each row's index among them; -1 for a blank."""
    texts, index = texts_of(data, column)
    if not column.is_continuous or "" in texts:
        merged, distinct = pd.factorize(
            np.array([text.strip() if text.strip() not in ("", "?") else None for text in texts], dtype=object)
        )
        texts, index = list(distinct), merged[index]
    seen = index >= 0
    index[seen], order = pd.factorize(index[seen])
    return [texts[place] for place in order], index


def _check_digits(data: Table, column: Variable, item: np.ndarray, rater: np.ndarray) -> list[NoiseWarning]:
    """IDs that were read as numbers have lost their 17th digit, and the zeros at the end of a fraction."""
    if not column.is_continuous or column.is_time:
        return []
    ids = pd.unique(np.asarray(data.get_column(column), dtype=float))
    ids = ids[np.isfinite(ids)]
    long = np.sort(ids[np.abs(ids) >= EXACT])
    if not len(long) and not (ids % 1).any():
        return []
    warning = worded("rounded_ids", column.name, "long IDs lose their last digits" if len(long) else "1.1 equals 1.10")
    are_neighbours = len(long) and np.diff(long).min(initial=0 if len(ids) == 1 else np.inf) <= np.spacing(long[-1])
    if are_neighbours and n_distinct(combined(item, rater)) < len(item):
        raise ValueError(warning.message)
    return [warning]
