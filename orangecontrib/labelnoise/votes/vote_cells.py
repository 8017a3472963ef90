"""The cells that hold votes, each with its item and rater, whatever the table's form."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
import pandas as pd
from Orange.data import Table, Variable

from ..tables.cells import named_column, numbers_of, spelling, texts_of
from ..tables.own_columns import own_columns
from ..tables.phrases import count_of, listed
from .classes import EMPTY, natural
from .counts import count_columns
from .misreading import check_ids, check_not_cut, check_not_transposed
from .raters import questions_in_names, with_one_spelling, without_final
from .structure import Coded, combined
from .vote_forms import COUNTS, LONG, TRANSPOSED, WIDE, Reading, VoteForm

# With more raters than this, and this many for each vote, their column is an ID of the votes.
MOST_SINGLE_RATERS, RATERS_PER_VOTE = 200, 0.9
ANYONE, MOST_COUNTED = "Any rater", 20_000_000


@dataclass(frozen=True)
class VoteCells:
    # By cell
    row: np.ndarray
    item: np.ndarray
    rater: np.ndarray
    text: np.ndarray
    question: np.ndarray  # -1 for none
    questions: list[str]
    texts: list[str]
    raters: list[str]  # in natural order
    columns: list[Variable]  # that hold the votes
    row_question: np.ndarray | None  # by row of the table, if a column says it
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
    if form.form == COUNTS:
        return _counted(data, columns)
    asked = _questions_in_names(data, columns, form)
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
        has_items = bool(form.item and (is_long or form.question_column))
        row_item = _item_codes(data, domain[form.item]) if has_items else rows
        names, by_row = identities(data, domain[form.rater]) if is_long else ([var.name for var in columns], rows)
        item, rater = row_item[row], by_row[row] if is_long else column
        if asked:
            rater, distinct = pd.factorize(np.array([asked[var.name][1] for var in columns], dtype=object))
            names, rater = list(distinct), rater[column]
        if is_long and not reading.abstain and (n_blank := len(data) - len(row)):
            repairs.append(f"Left out: {count_of(n_blank, 'row')} with a blank or NA in '{form.label}'.")
        if not is_long and not reading.abstain and not asked:
            check_not_transposed(data, columns, row, column, text)

    questions, row_question, question = [""], None, np.zeros(len(row), dtype=int)
    if form.question_column:
        questions, row_question = identities(data, domain[form.question_column])
        question = row_question[row]
    elif asked:
        question, distinct = pd.factorize(np.array([asked[var.name][0] for var in columns], dtype=object))
        questions, question = list(distinct), question[column]

    is_whole = (item >= 0) & (rater >= 0)
    if n_lost := int(np.sum(~is_whole & ~is_empty[text])):
        repairs.append(f"Left out: {count_of(n_lost, 'vote')} without an item or a rater.")
    is_rater, left_out = without_final(names, own_columns(data))
    is_whole[is_whole] = is_rater[rater[is_whole]]
    row, item, rater, text, question = (one[is_whole] for one in (row, item, rater, text, question))
    names, rater = [*compress(names, is_rater)], (np.cumsum(is_rater) - 1)[rater]
    names, rater, merged = with_one_spelling(names, rater, combined(item, question))
    repairs += [*left_out, *merged]
    if is_long and len(names) > max(MOST_SINGLE_RATERS, RATERS_PER_VOTE * len(row)):
        raise ValueError(
            f"'{form.rater}' has {len(names):,} values in {count_of(len(row), 'vote')}, so it numbers the votes. "
            "As the rater, choose the column that names who voted."
        )
    if has_items:
        repairs += check_ids(data, form, row, (item, rater, question + 1))
    order = sorted(range(len(names)), key=lambda index: natural(names[index]))
    names, rater = [names[index] for index in order], np.argsort(order)[rater]
    return VoteCells(
        row, item, rater, text, question, questions, texts, names, columns, row_question, row_item, repairs
    )


def _questions_in_names(data: Table, columns: Sequence[Variable], form: VoteForm) -> dict[str, tuple[str, str]]:
    """Also refuses raters' columns that are really those of several questions, or of the classes."""
    if form.form != WIDE or form.question_column:
        return {}
    coded = [Coded.of(data, var) for var in columns]
    if counts := count_columns(coded):
        raise ValueError(
            f"The numbers in {listed((one.name for one in counts), 3)} look like counts of votes. Choose 'A column "
            "for each class', or in a script give them as counts=. If they are raters, put the word 'rater' in the "
            "name of one."
        )
    asked = {} if form.question is None else questions_in_names(coded)
    if asked and not form.question:
        questions = listed(dict.fromkeys(question for question, _ in asked.values()), 3)
        raise ValueError(
            f"The columns answer several questions: {questions}. As the Question, choose (in the columns' names), "
            "or in a script call combine_questions. Or take the columns of one question."
        )
    if form.question and (others := [var.name for var in columns if var.name not in asked]):
        raise ValueError(
            f"No question can be told from the names {listed(others, 3)}. Name the columns as in tone_Ann, tone_Bo "
            "and topic_Ann, or take those of one question."
        )
    return asked


def _counted(data: Table, columns: list[Variable]) -> VoteCells:
    """Nobody knows who gave which vote, so all are by the one rater ANYONE."""
    counts = np.nan_to_num(np.array([numbers_of(data, column) for column in columns]), posinf=-1, neginf=-1)
    if (is_wrong := (counts < 0) | (counts % 1 > 0)).any() or counts.sum() > MOST_COUNTED:
        found = (
            f"'{columns[is_wrong.any(axis=1).argmax()].name}' has other numbers" if is_wrong.any() else "there are more"
        )
        raise ValueError(
            f"Counts of votes must be whole numbers, up to {MOST_COUNTED:,} in all, and {found}. "
            "Choose only the columns of the classes, with counts and not shares."
        )
    text, row = (np.repeat(one, counts[counts > 0].astype(int)) for one in np.nonzero(counts))
    zeros, texts = np.zeros_like(row), [column.name for column in columns]
    return VoteCells(row, row, zeros, text, zeros, [""], texts, [ANYONE], columns, None, np.arange(len(data)), [])


def _roles(form: VoteForm) -> dict[str, str]:
    roles = {form.item: "items", form.rater: "raters", form.question_column: "questions"}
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
