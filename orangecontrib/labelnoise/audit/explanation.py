"""One row as the person who checks it needs to see it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import scipy.sparse as sp
from Orange.data import Table, Variable

from ..core.methods.automatic import Estimation
from ..core.methods.published import Fit
from ..tables.answers.roles import IS_PIXELS, IS_WORD
from ..tables.cells import text_in
from ..tables.outputs import value_counts
from ..tables.phrases import percent
from ..tables.training import Training

TYPICAL_ROWS = 2000
FAINTEST_REASON = 0.05


@dataclass(frozen=True)
class Explainer:
    """Classes are indices of the values of ``training.variable``."""

    data: Table
    training: Training
    found: Estimation | Fit | None  # None without features
    _typical: dict[tuple[int, Variable], str] = field(default_factory=dict)

    def reasons(self, row: int, competitor: int, most: int = 3) -> list[str]:
        """The row's values that speak most for the competing class and against its label."""
        if not self.training.has_features or not self.knows(competitor):
            return []
        margins = self._margins(row, competitor) * (
            ~self._is_pixels & (~self._is_word | (self.training.codes.layout.value[self._slots(row)] > 0))
        )
        strongest = [index for index in np.argsort(-margins, kind="stable")[:most] if margins[index] > FAINTEST_REASON]
        return [
            var.name if IS_WORD in var.attributes else f"{var.name}: {text_in(self.data, var, row)}"
            for var in self._columns(strongest)
        ]

    def features(self, row: int, competitor: int | None, most: int) -> list[Variable]:
        """Those that speak most for the competitor first. Without one, the most unusual, if there are too many."""
        if not self.training.has_features:
            return []
        own = np.flatnonzero(~self._is_word & ~self._is_pixels)
        if competitor is not None:
            return self._columns(own[np.argsort(-self._margins(row, competitor)[own], kind="stable")[:most]])
        rarity = self._shares[self._slots(row)[own]] if len(own) > most else np.zeros(len(own))
        return self._columns(np.sort(own[np.argsort(rarity, kind="stable")[:most]]))

    def knows(self, value: float) -> bool:
        """Whether any label has this class."""
        return value in self.training.classes

    def typical(self, label: int, column: Variable) -> str:
        """Among the rows with this label: the median and the quartiles, or the commonest value and its share."""
        if (label, column) not in self._typical:
            cells = self.data.X[self._rows_of[label], self.data.domain.index(column)]
            values = cells.toarray().ravel() if sp.issparse(cells) else cells
            self._typical[label, column] = _typical(column, values[np.isfinite(values)])
        return self._typical[label, column]

    def label(self, row: int) -> int:
        return int(self.training.classes[self.training.labels.by_row[row]])

    def _columns(self, indices: Iterable[int]) -> list[Variable]:
        names = (self.training.encoder.features[index].name for index in indices)
        return [
            self.data.domain[name] for name in names if name in self.data.domain and self.data.domain.index(name) >= 0
        ]

    def _slots(self, row: int) -> np.ndarray:
        return np.flatnonzero(self.training.codes.take(np.array([row])).count(np.ones(1)) > 0.5)

    def _margins(self, row: int, competitor: int) -> np.ndarray:
        table = self._naive_bayes[:, self._slots(row)]
        return table[list(self.training.classes).index(competitor)] - table[self.training.labels.by_row[row]]

    @cached_property
    def _naive_bayes(self) -> np.ndarray:
        """(classes, slots): how much each value speaks for each class."""
        assert self.found is not None
        if isinstance(self.found, Estimation):
            return self.found.scores.models[0].folds.averaged().table
        return self.found.model.table

    @cached_property
    def _is_word(self) -> np.ndarray:
        return np.array([IS_WORD in var.attributes for var in self.training.encoder.features])

    @cached_property
    def _is_pixels(self) -> np.ndarray:
        return np.array([IS_PIXELS in var.attributes for var in self.training.encoder.features])

    @cached_property
    def _shares(self) -> np.ndarray:
        codes = self.training.codes.take(slice(TYPICAL_ROWS))
        return codes.count(np.ones(codes.n_rows))

    @cached_property
    def _rows_of(self) -> dict[int, np.ndarray]:
        found = {}
        for index, value in enumerate(self.training.classes):
            members = self.training.kept[self.training.blind.labels == index]
            found[int(value)] = members[:: len(members) // TYPICAL_ROWS + 1]
        return found


def _typical(column: Variable, values: np.ndarray) -> str:
    if not len(values):
        return "?"
    if column.is_discrete:
        counts = value_counts(column, values)
        return f"{column.values[counts.argmax()]} ({percent(counts.max() / len(values))})"
    low, middle, high = (column.str_val(value) for value in np.quantile(values, [0.25, 0.5, 0.75], method="nearest"))
    return middle if low == high else f"{middle} ({low} to {high})"
