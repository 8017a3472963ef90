"""What every audit has: a table, its answers, and the record of how their rows were picked."""

from __future__ import annotations

from abc import ABC, abstractmethod
from copy import copy
from functools import cached_property
from typing import Any, Self

import numpy as np
from Orange.data import DiscreteVariable, Table

from ..core.features.rows import UNCHECKED
from ..core.progress import Progress, silent
from ..core.truth.record import BY_FIX, BY_HAND, Record
from ..core.warning import NoiseWarning
from ..tables.answers.answer_column import NO_CLASS_TEXT, NOT_SURE_TEXT, decode_answers, with_answers
from ..tables.phrases import count_of, listed
from ..tables.validation import whole_number_in

FIX, MEASURE = "fix", "measure"


class AnsweredTable(ABC):
    """Every ``cached_property`` of a subclass is dropped when the answers change."""

    def __init__(self, table: Table, variable: DiscreteVariable, answers: np.ndarray, record: Record) -> None:
        self._table, self._variable, self._answers, self._record = table, variable, answers, record
        self._broken: NoiseWarning | None = None

    @property
    def data(self) -> Table:
        return with_answers(self._table, self._variable, self._answers, self._record)

    def next_rows(self, count: int, goal: str = MEASURE) -> np.ndarray:
        """Indices of the rows to check next; fewer than ``count`` if no more are left.

        ``"fix"`` gives the likeliest mistakes. ``"measure"`` draws rows at random: answer them in their order, and
        stop where you like. Drawn rows that still have no answer come first.
        """
        whole_number_in(count, "The count", 0, 10**12)
        if goal not in (FIX, MEASURE):
            raise ValueError(f"There is no goal {goal!r}. Use '{MEASURE}' or '{FIX}'.")
        rows = self._queue(goal, count)[:count]
        self._record = self._record.with_picks(rows, BY_FIX) if goal == FIX else self._record
        return rows

    def answer(self, rows: Any, classes: Any) -> None:
        """Record the true class of rows, by name: one for each row, or one for all.

        It may also be ``"not sure"``, or ``"no class"`` for a row that does not belong in the table. A later answer
        replaces an earlier one, and None withdraws it. Rows that `next_rows` did not give count as picked by hand.
        """
        rows = _row_indices(rows, len(self._table))
        names = [classes] * len(rows) if np.ndim(classes) == 0 else list(classes)
        if len(names) != len(rows):
            raise ValueError(
                f"There are {count_of(len(rows), 'row')} and {count_of(len(names), 'answer')}. Give one for each row."
            )
        answers = self._answers.copy()
        answers[rows] = self._decoded(names)
        record = self._record.with_picks(rows[answers[rows] != UNCHECKED], BY_HAND)
        self._set_answers(answers, record)

    def _decoded(self, names: list[Any]) -> list[int]:
        values, texts = self._variable.values, ["" if name is None else str(name) for name in names]
        decoded = decode_answers(texts, values)
        if strange := [text for text, answer in zip(texts, decoded, strict=True) if answer is None]:
            raise ValueError(
                f"'{self._variable.name}' has no class {listed(dict.fromkeys(strange))}. Answer by name, with one of "
                f"{listed(values, 10)}, or with '{NOT_SURE_TEXT}' or '{NO_CLASS_TEXT}'."
            )
        return [answer for answer in decoded if answer is not None]

    def _set_answers(self, answers: np.ndarray, record: Record, broken: NoiseWarning | None = None) -> None:
        """It is quick, since no base learner is fitted again. ``broken`` says why earlier draws were dropped."""
        for name in [name for name in vars(self) if isinstance(getattr(type(self), name, None), cached_property)]:
            del vars(self)[name]
        self._answers, self._record, self._broken = answers, record, broken

    def _copy(self) -> Self:
        """For a background job, which may change it while this one is on the screen."""
        return copy(self)

    @abstractmethod
    def _queue(self, goal: str, count: int, progress: Progress = silent) -> np.ndarray:
        """The rows to check, in order: at least ``count``, if so many are left."""


def _row_indices(rows: Any, n_rows: int) -> np.ndarray:
    indices = np.atleast_1d(np.asarray(rows))
    if indices.size and (indices.ndim > 1 or indices.dtype.kind not in "iu"):
        raise ValueError("The rows must be a list of whole numbers, as next_rows gives them.")
    if len(outside := indices[(indices < 0) | (indices >= n_rows)]):
        raise ValueError(f"There is no row {outside[0]}. The table's rows are numbered from 0 to {n_rows - 1:,}.")
    return indices.astype(np.intp)
