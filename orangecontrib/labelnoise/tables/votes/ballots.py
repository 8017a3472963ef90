"""Raters' votes as people have them: a column for each rater, or a row for each vote."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from Orange.data import DiscreteVariable, Domain, Table, Variable

from ...core.data.rows import UNCHECKED
from ...core.raters.votes import Votes
from ...core.warning import NoiseWarning
from ..answers.answer_column import NO_CLASS, UNSURE_SPELLINGS, is_decided, read_answers
from ..cells import BLANKS, PLAIN_NUMBER, named_column, spelling, texts_of
from ..outputs import rearranged
from ..phrases import count_of, listed
from ..sentences import worded
from ..validation import MOST_SINGLE_CLASSES, check_class_count, check_rows

# Unlike among answers, "-" may well be a class here.
NO_VOTE = (BLANKS | UNSURE_SPELLINGS) - {"-", "na"}
# A value with so few votes, beside one with this many times as many, may be a slip of the pen.
STRAY_VOTES, STRAY_RATIO = 2, 15
MOST_MATRIX_CELLS = 50_000_000
FORMS_OF_VOTES = (
    "Name a column for each rater, or the columns of the item and the rater in a table with a row for each vote."
)


@dataclass(frozen=True)
class Ballots:
    items: Table  # a row for each item, with its features and no target
    votes: Votes  # on all items, in the classes that occur among the votes or the answers
    raters: tuple[str, ...]
    values: tuple[str, ...]
    classes: np.ndarray  # the value index of each class of ``votes``
    warnings: tuple[NoiseWarning, ...]
    answers: np.ndarray  # by item: a value index, UNCHECKED or NO_CLASS

    def with_answers(self, answers: np.ndarray) -> Ballots:
        """These take the place of the present answers, and of any class that only those had."""
        is_class = answers >= 0
        classes = np.union1d(self.voted_classes, answers[is_class])
        checked = np.where(is_class, np.searchsorted(classes, answers), UNCHECKED)
        return replace(
            self,
            votes=self.votes.in_classes(np.searchsorted(classes, self.classes), len(classes), checked),
            classes=classes,
            answers=np.where(is_class | (answers == NO_CLASS), answers, UNCHECKED),
        )

    @property
    def voted_classes(self) -> np.ndarray:
        return self.classes[self.votes.by_rater.any(axis=0)]

    @cached_property
    def kept(self) -> np.ndarray:
        """The items that were not answered with "no class"."""
        return np.flatnonzero(self.answers != NO_CLASS)

    @cached_property
    def kept_votes(self) -> Votes:
        return self.votes if len(self.kept) == self.votes.n_items else self.votes.take(self.kept)


def read_ballots(
    data: Table,
    raters: Sequence[str] | None,
    item: str | None,
    rater: str | None,
    label: str | None,
    verified: str | None,
    abstain: bool,
) -> Ballots:
    check_rows(data)
    domain = data.domain
    answers = named_column(domain, verified, "re-checked labels") if verified else None
    item_column = None if item is None else named_column(domain, item, "items")
    if rater is None:
        columns = _rater_columns(domain, raters, label)
        values, cells, warnings = _read_labels(data, columns)
        names, row_item = [var.name for var in columns], np.arange(len(data))
        by_rater, by_item = np.nonzero(cells >= 0)
        labels, used = cells[by_rater, by_item], [item_column, answers, *columns]
        first = row_item
    else:
        if raters is not None:
            raise ValueError(f"Give either `raters` or `rater`, not both. {FORMS_OF_VOTES}")
        who, what = named_column(domain, rater, "raters"), _label_column(domain, label)
        if len({who, what, item_column}) < 3:
            raise ValueError("The item, the rater and the label need a column each. Choose different ones.")
        values, (cells,), warnings = _read_labels(data, [what])
        names, row_rater = _identities(data, who)
        row_item = np.arange(len(data)) if item_column is None else _identities(data, item_column)[1]
        is_vote = (cells >= 0) & (row_item >= 0) & (row_rater >= 0)
        if lost := int(np.sum(cells >= 0) - is_vote.sum()):
            warnings.append(worded("incomplete_votes", count_of(lost, "vote")))
        by_item, by_rater, labels, used = (
            row_item[is_vote],
            row_rater[is_vote],
            cells[is_vote],
            [item_column, answers, who, what],
        )
        first = _first_rows(row_item, np.flatnonzero(row_item >= 0))
    classes = np.flatnonzero(np.bincount(labels, minlength=len(values)))
    if len(classes) < 2:
        found = f"Every vote is '{values[classes[0]]}'" if len(classes) else "There are no votes"
        raise ValueError(f"{found}, and two classes are needed. Check which columns hold the votes.")
    check_class_count("The votes", len(classes), len(labels))
    if len(names) * len(classes) ** 2 > MOST_MATRIX_CELLS:
        raise ValueError(
            f"{len(names):,} raters and {len(classes):,} classes are too many. Check that neither column is an ID."
        )

    counts = np.bincount(labels)[classes]
    if len(strays := classes[(counts <= STRAY_VOTES) & (counts * STRAY_RATIO <= counts.max())]) and len(classes) > 2:
        warnings.append(worded("stray_votes", listed(values[index] for index in strays)))
    # By name, so that the order of the columns or rows cannot change the result
    order = sorted(range(len(names)), key=lambda index: _natural(names[index]))
    shape = (len(first), len(names), len(classes))
    votes = Votes.of(
        by_item,
        np.argsort(order)[by_rater],
        np.searchsorted(classes, labels),
        shape,
        np.full(len(first), UNCHECKED),
        abstain,
    )
    ballots = Ballots(
        _item_table(data, first, row_item, used),
        votes,
        tuple(names[i] for i in order),
        tuple(values),
        classes,
        tuple(warnings),
        votes.answers,
    )
    if answers is None:
        return ballots
    given, by_first = read_answers(data, answers, DiscreteVariable("the votes", values)), np.full(len(first), UNCHECKED)
    rows = np.flatnonzero(is_decided(given) & (row_item >= 0))
    by_first[row_item[rows]] = given[rows]
    if (by_first[row_item[rows]] != given[rows]).any():
        raise ValueError(f"Rows of one item have different answers in '{answers.name}'. Give each item one answer.")
    return ballots.with_answers(by_first)


def _rater_columns(domain: Domain, raters: Sequence[str] | None, label: str | None) -> list[Variable]:
    names = [raters] if isinstance(raters, str) else raters
    if label is not None or not (names if names is not None else domain.class_vars):
        raise ValueError(f"The raters are not named. {FORMS_OF_VOTES}")
    return list(
        dict.fromkeys(domain.class_vars if names is None else (named_column(domain, name, "a rater") for name in names))
    )


def _label_column(domain: Domain, label: str | None) -> Variable:
    if label is None and len(domain.class_vars) != 1:
        raise ValueError("The column of the votes is not named. Give it as the label, or make it the target.")
    return domain.class_var if label is None else named_column(domain, label, "votes")


def _natural(text: str) -> tuple[float, list[Any], str]:
    """Sorts numbers by size, and "rater 9" before "rater 10"."""
    plain = spelling(text)
    parts = [int(piece) if index % 2 else piece for index, piece in enumerate(re.split(r"(\d{1,18})", plain))]
    return float(plain) if PLAIN_NUMBER.fullmatch(plain) else np.inf, parts, text


def _read_labels(data: Table, columns: Sequence[Variable]) -> tuple[list[str], np.ndarray, list[NoiseWarning]]:
    """The values of all these columns, and each cell's index among them, (columns, rows); -1 for no vote."""
    read = [texts_of(data, column) for column in columns]
    uses: dict[str, Counter[str]] = defaultdict(Counter)
    for column, (texts, index) in zip(columns, read, strict=True):
        check_class_count(column.name, len(texts) - ("" in texts), len(data))
        if column.is_continuous and any(text and not re.fullmatch(r"-?\d+", text) for text in texts):
            raise ValueError(
                f"'{column.name}' holds fractions, not votes. Choose another column, or cut it with Discretize."
            )
        declared = column.values if column.is_discrete and len(column.values) <= MOST_SINGLE_CLASSES else ()
        for text, count in (*zip(texts, np.bincount(index).tolist(), strict=True), *((value, 0) for value in declared)):
            if spelling(text) not in NO_VOTE:
                uses[spelling(text)][text] += count
    keys = sorted(uses, key=_natural)
    values = [" ".join(min(uses[key], key=lambda text: (-uses[key][text], len(text), text)).split()) for key in keys]
    place = {key: index for index, key in enumerate(keys)}
    cells = np.array(
        [np.array([place.get(spelling(text), -1) for text in texts], dtype=np.int16)[index] for texts, index in read]
    )
    alike = [listed(sorted(+uses[key])) for key in keys if len(+uses[key]) > 1]
    return values, cells, [worded("matched_spellings", "; ".join(alike[:5]))] if alike else []


def _identities(data: Table, column: Variable) -> tuple[list[str], np.ndarray]:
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


def _first_rows(row_item: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Each item's first row among these; -1 if it has none."""
    first = np.full(row_item.max() + 1, -1)
    first[row_item[rows[::-1]]] = rows[::-1]
    return first


def _item_table(data: Table, first: np.ndarray, row_item: np.ndarray, used: list[Variable | None]) -> Table:
    """A feature comes from the item's first row that has it. Metas that differ between its rows are left out."""
    domain, known = data.domain, np.flatnonzero(row_item >= 0)
    kept = [index for index, var in enumerate(domain.attributes) if var not in used]
    metas = [var for var in dict.fromkeys([*used, *domain.metas, *domain.class_vars]) if var is not None]
    items, x = data, data.X[:, kept]
    if len(first) < len(data):
        items, whole = data[first], x
        x, metas = (
            whole[first],
            [var for var in metas if var is used[0] or (var not in used and _is_per_item(data, var, first, row_item))],
        )
        for column in [] if sp.issparse(x) else np.flatnonzero(np.isnan(x).any(axis=0)):
            x[:, column] = np.r_[whole[:, column], np.nan][
                _first_rows(row_item, known[~np.isnan(whole[known, column])])
            ]
    table = rearranged(items, Domain([domain.attributes[index] for index in kept], None, metas), x)
    with table.unlocked_reference():
        table.W = np.empty((len(table), 0))
    return table


def _is_per_item(data: Table, column: Variable, first: np.ndarray, row_item: np.ndarray) -> bool:
    codes = pd.factorize(data.get_column(column))[0]
    return bool(np.all((codes == codes[first][row_item]) | (row_item < 0)))
