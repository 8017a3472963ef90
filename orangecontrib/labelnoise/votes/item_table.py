"""The table with a row for each item, and which columns describe an item."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import scipy.sparse as sp
from Orange.data import Domain, StringVariable, Table, Variable

from ..core.raters.agreement import Agreement
from ..core.raters.votes import Votes
from ..tables.cells import spelling
from ..tables.outputs import rearranged
from ..tables.own_columns import own_columns
from ..tables.phrases import listed
from ..tables.rater_names import BOOKKEEPING, CHECKED_NAME, ID_NAME, TRUTH_NAME
from .structure import Coded
from .vote_forms import Reading

# Why a column that is the same in all rows of an item is no feature
IS_BOOKKEEPING, IS_GOLD, IS_EXCLUDED = "an ID or bookkeeping", "holds labels of its own", "your choice"
IS_OWN = "made from the labels by this add-on"
# A column that differs within no more than this share of the items was probably meant to describe them.
SLIPS = 0.05
FAINTEST_GOLD, FEWEST_GOLD, MOST_SEARCHED = 0.2, 20, 1000


@dataclass(frozen=True)
class ItemTable:
    table: Table  # without a target
    candidates: tuple[str, ...] = ()  # the features that are the same in all rows of an item
    left_out: dict[str, str] = field(default_factory=dict)  # those of them that became metas, each with the reason
    varying: tuple[str, ...] = ()  # the features that were dropped, because they differ within an item
    repairs: tuple[str, ...] = ()
    own: frozenset[str] = frozenset()  # the columns that this add-on has added
    id_column: str = ""

    @property
    def gold(self) -> list[str]:
        return [name for name, reason in self.left_out.items() if reason == IS_GOLD]


def items_of_columns(columns: Sequence[Variable]) -> ItemTable:
    names = np.array([[var.name] for var in columns], dtype=object)
    table = Table.from_numpy(Domain([], metas=[StringVariable("Item")]), np.empty((len(names), 0)), metas=names)
    return ItemTable(table, id_column="Item")


def items_of_rows(
    data: Table,
    row_item: np.ndarray,
    item: Variable | None,
    used: Iterable[Variable],
    reading: Reading,
    voted: Sequence[tuple[Votes, Sequence[str]]],
) -> ItemTable:
    """The ``used`` columns have other roles. ``voted`` has each question's votes and the names of their classes."""
    domain, roles = data.domain, {var.name: var for var in (item, *used) if var is not None}
    places = [index for index, var in enumerate(domain.attributes) if var.name not in roles]
    metas = [*roles.values(), *(var for var in (*domain.metas, *domain.class_vars) if var.name not in roles)]
    first = _first_rows(row_item, np.flatnonzero(row_item >= 0))
    items, x, differing = data, data.X[:, places], np.zeros(len(places))
    if len(first) < len(data):
        items, (x, differing) = data[first], _by_item(x, first, row_item)
        metas = [var for var in metas if var is item or (var.name not in roles and _is_per_item(data, var, row_item))]
    candidates = [domain.attributes[place] for place in places]
    varying = [var.name for var, count in zip(candidates, differing, strict=True) if count]
    features = [var for var, count in zip(candidates, differing, strict=True) if not count]
    table = rearranged(items, Domain(features, None, metas), x[:, np.flatnonzero(differing == 0)])
    with table.unlocked_reference():
        table.W = np.empty((len(table), 0))

    own = frozenset(own_columns(data))
    left_out = _left_out(table, reading, voted, own)
    if left_out:
        kept = [index for index, var in enumerate(features) if var.name not in left_out]
        metas += [var for var in features if var.name in left_out]
        table = rearranged(table, Domain([features[index] for index in kept], None, metas), table.X[:, kept])
    slips = [
        var.name
        for var, count in zip(candidates, differing, strict=True)
        if 0 < count <= SLIPS * len(first) and not _is_bookkeeping(var.name) and var.name not in reading.excluded | own
    ]
    repairs = [f"Left out, since it differs between the rows of a few items: {listed(slips, 3)}."] if slips else []
    if made := listed((name for name, reason in left_out.items() if reason == IS_OWN), 3):
        repairs.append(f"Left out of the features, as made from the labels: {made}.")
    return ItemTable(table, tuple(var.name for var in features), left_out, tuple(varying), tuple(repairs), own)


def _first_rows(row_item: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Each item's first row among these; -1 if it has none."""
    first = np.full(row_item.max() + 1, -1)
    first[row_item[rows[::-1]]] = rows[::-1]
    return first


def _by_item(x: np.ndarray, first: np.ndarray, row_item: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each item's values, from any of its rows that has them; and for each column, the rows that differ from those."""
    known = np.flatnonzero(row_item >= 0)
    if sp.issparse(x):
        x = sp.csr_matrix(x)
        return x[first], np.asarray((abs(x[known] - x[first[row_item[known]]]) > 0).sum(axis=0)).ravel()
    by_item, differing = np.empty((len(first), x.shape[1])), np.zeros(x.shape[1])
    for place, column in enumerate(x.T):
        rows = known[~np.isnan(column[known])]
        by_item[:, place] = np.r_[column, np.nan][_first_rows(row_item, rows)]
        differing[place] = len(np.unique(row_item[rows[column[rows] != by_item[row_item[rows], place]]]))
    return by_item, differing


def _is_per_item(data: Table, column: Variable, row_item: np.ndarray) -> bool:
    codes, known = pd.factorize(data.get_column(column))[0], np.flatnonzero(row_item >= 0)
    return bool(np.all(codes[known] == codes[_first_rows(row_item, known)][row_item[known]]))


def _is_bookkeeping(name: str) -> bool:
    return bool(BOOKKEEPING.search(name) or ID_NAME.search(name))


def _left_out(
    items: Table, reading: Reading, voted: Sequence[tuple[Votes, Sequence[str]]], own: frozenset[str]
) -> dict[str, str]:
    """In a bag of words, "id" and "gold" are words."""
    left_out = {var.name: IS_EXCLUDED for var in items.domain.attributes if var.name in reading.excluded}
    for place, var in enumerate(() if sp.issparse(items.X) else items.domain.attributes):
        if var.name in reading.included or var.name in left_out:
            continue
        if var.name in own:  # only Label Noise's truth can serve as gold answers
            left_out[var.name] = IS_GOLD if TRUTH_NAME.search(var.name) else IS_OWN
        elif place < MOST_SEARCHED and _is_bookkeeping(var.name):
            left_out[var.name] = IS_BOOKKEEPING
        elif place < MOST_SEARCHED and any(_is_gold(Coded.of(items, var), *question) for question in voted):
            left_out[var.name] = IS_GOLD
    return left_out


def _is_gold(column: Coded, votes: Votes, classes: Sequence[str]) -> bool:
    """Its values are classes, and it is named so, or the votes agree with it better than with each other."""
    if not 0 < column.size <= len(classes) + 1:
        return False
    place = {spelling(name): index for index, name in enumerate(classes)}
    if TRUTH_NAME.search(column.name) or not column.values <= place.keys():
        return bool(TRUTH_NAME.search(column.name))
    if CHECKED_NAME.search(column.name):
        return True
    label = np.array([*(place.get(spelling(text), -1) for text in column.texts), -1])[column.codes]
    if len(items := np.flatnonzero((label >= 0) & votes.by_class.any(axis=0))) < FEWEST_GOLD:
        return False
    shares = votes.shares[:, items]
    observed, chance = shares[label[items], np.arange(len(items))].mean(), shares.mean(axis=1)[label[items]].mean()
    return bool(observed - chance >= np.maximum(Agreement(votes).fleiss.value, FAINTEST_GOLD) * (1 - chance) > 0)
