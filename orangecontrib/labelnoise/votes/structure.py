"""A table's columns as codes, and the patterns in them that tell their roles."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from Orange.data import Table, Variable

from ..tables.cells import cell_text
from .classes import NO_VOTE, vote_spelling

# Agreement counts from this kappa, if it is also so many standard errors above chance.
FAINTEST_KAPPA, BEYOND_CHANCE = 0.05, 3


@dataclass(frozen=True, eq=False)
class Coded:
    variable: Variable
    codes: np.ndarray  # by row; -1 where blank
    cells: np.ndarray  # by code

    @classmethod
    def of(cls, data: Table, variable: Variable) -> Coded:
        cells = data.get_column(variable)
        cells = np.where(cells == "", np.nan, cells) if variable.is_string else np.asarray(cells, dtype=float)
        return cls(variable, *pd.factorize(cells))

    @property
    def name(self) -> str:
        return self.variable.name

    @property
    def size(self) -> int:
        return len(self.cells)

    @cached_property
    def texts(self) -> list[str]:
        return [cell_text(self.variable, cell) for cell in self.cells.tolist()]

    @cached_property
    def values(self) -> frozenset[str]:
        return frozenset(map(vote_spelling, self.texts)) - NO_VOTE

    @cached_property
    def has_fractions(self) -> bool:
        return self.variable.is_continuous and bool((np.modf(self.cells)[0] != 0).any())


def cells_of(columns: Sequence[Coded]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The column, the row and the code of each vote, with one code for a value in any column."""
    place = {value: index for index, value in enumerate(sorted({value for one in columns for value in one.values}))}
    cells = np.array(
        [np.array([*(place.get(vote_spelling(t), -1) for t in one.texts), -1])[one.codes] for one in columns]
    )
    column, row = np.nonzero(cells >= 0)
    return column, row, cells[column, row]


def combined(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Codes for the pairs of codes; -1 where either is blank."""
    codes, is_known = np.full(len(first), -1), (first >= 0) & (second >= 0)
    codes[is_known] = pd.factorize(first[is_known] * (second.max(initial=0) + 1) + second[is_known])[0]
    return codes


def n_distinct(codes: np.ndarray) -> int:
    return int(np.count_nonzero(np.bincount(codes[codes >= 0])))


def n_differing(groups: np.ndarray, codes: np.ndarray) -> int:
    """The values beyond one that the groups have, together."""
    return n_distinct(combined(groups, codes)) - n_distinct(groups[codes >= 0])


def varies_within(groups: np.ndarray, codes: np.ndarray) -> bool:
    return n_differing(groups, codes) > 0


def kappa_within(groups: np.ndarray, codes: np.ndarray) -> float:
    """How far rows of one group share their value; 0 if chance would do as much."""
    both = combined(groups, codes)
    is_known = both >= 0
    pairs, same = (float(sizes @ (sizes - 1)) / 2 for sizes in map(np.bincount, (groups[is_known], both[is_known])))
    shares = np.bincount(codes[is_known]) / max(is_known.sum(), 1)
    if not pairs or (chance := shares @ shares) == 1:
        return 0
    kappa, error = (same / pairs - chance) / (1 - chance), np.sqrt(chance / (1 - chance) / pairs)
    return kappa if kappa > max(FAINTEST_KAPPA, BEYOND_CHANCE * error) else 0


def agree_down_the_columns(row: np.ndarray, column: np.ndarray, codes: np.ndarray) -> bool:
    """Whether these cells, of a table with a column for each rater, look as if the raters were in the rows."""
    are_rules = not varies_within(column, codes) and len(codes) < n_distinct(row) * n_distinct(column)
    return not are_rules and kappa_within(column, codes) > 2 * max(kappa_within(row, codes), FAINTEST_KAPPA)
