"""The cells that hold votes, each with its item and rater, whatever the table's form."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from Orange.data import Table, Variable

from ..tables.cells import named_column, spelling, texts_of
from ..tables.phrases import count_of
from .classes import EMPTY, natural
from .misreading import check_ids, check_not_cut, check_not_transposed
from .vote_forms import LONG, TRANSPOSED, Reading, VoteForm

# With more raters than this, and this many for each vote, their column is an ID of the votes.
MOST_SINGLE_RATERS, RATERS_PER_VOTE = 200, 0.9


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
    repairs: list[str]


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
    column, row = np.nonzero(~is_empty[cells] | (is_long and bool(form.tags)))
    text, rows, repairs = cells[column, row], np.arange(len(data)), []
    check_not_cut(texts)

    row_item: np.ndarray | None
    if form.form == TRANSPOSED:
        names, by_row = identities(data, domain[form.rater]) if form.rater else ([f"Row {n + 1}" for n in rows], rows)
        item, rater, row_item, has_items = column, by_row[row], None, False
    else:
        has_items = bool(form.item and (is_long or form.question))
        row_item = _item_codes(data, domain[form.item]) if has_items else rows
        names, by_row = identities(data, domain[form.rater]) if is_long else ([var.name for var in columns], rows)
        item, rater = row_item[row], by_row[row] if is_long else column
        if is_long and not reading.abstain and (n_blank := len(data) - len(row)):
            repairs.append(f"Left out: {count_of(n_blank, 'row')} with a blank or NA in '{form.label}'.")
        if not is_long and not reading.abstain:
            check_not_transposed(data, columns, row, column, text)

    is_whole = (item >= 0) & (rater >= 0)
    if n_lost := int(np.sum(~is_whole & ~is_empty[text])):
        repairs.append(f"Left out: {count_of(n_lost, 'vote')} without an item or a rater.")
    row, item, rater, text = row[is_whole], item[is_whole], rater[is_whole], text[is_whole]
    if is_long and len(names) > max(MOST_SINGLE_RATERS, RATERS_PER_VOTE * len(row)):
        raise ValueError(
            f"'{form.rater}' has {len(names):,} values in {count_of(len(row), 'vote')}, so it numbers the votes. "
            "As the rater, choose the column that names who voted."
        )
    if has_items:
        asked = identities(data, domain[form.question])[1][row] + 1 if form.question else np.zeros_like(item)
        repairs += check_ids(data, form, row, (item, rater, asked))
    order = sorted(range(len(names)), key=lambda index: natural(names[index]))
    names = [names[index] for index in order]
    return VoteCells(row, item, np.argsort(order)[rater], text, texts, names, columns, row_item, repairs)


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


def _item_codes(data: Table, column: Variable) -> np.ndarray:
    """Items need no names, and writing out many numbers is slow."""
    if column.is_continuous:
        return pd.factorize(np.asarray(data.get_column(column), dtype=float))[0]
    return identities(data, column)[1]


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
