"""The part of an audit that keeps its answers: in a log, which finds its rows again and takes in sheets."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from Orange.data import DiscreteVariable, Table

from ..answers.items import Items
from ..answers.located import Located
from ..answers.log import AnswerLog
from ..answers.returned import Sheet, take_in
from ..answers.row_index import RowIndex
from ..answers.sheets import sheet_columns, sheet_table
from ..answers.table_answers import TableAnswers
from ..core.features.rows import UNCHECKED
from ..core.truth.record import BY_FIX, BY_HAND, Record
from ..core.warning import NoiseWarning
from ..tables.answers.answer_column import (
    NO_CLASS,
    NO_CLASS_TEXT,
    NOT_SURE,
    NOT_SURE_TEXT,
    answer_variable,
    decode_answers,
)
from ..tables.phrases import count_of, listed

FIX, MEASURE = "fix", "measure"


class AnsweredTable(ABC):
    """All that answers change is immutable, so ``copy`` gives an audit that can go on by itself."""

    has_own_labels = True  # unlike a consensus, which changes with the votes
    synonyms: Mapping[str, int] = {}  # other words for the classes, in a returned sheet
    question = ""  # its name, if it is one of several

    def __init__(self, table: Table, target: DiscreteVariable, answers: np.ndarray, record: Record, seed: int) -> None:
        self.table, self.target, self.seed = table, target, seed
        self.answers_in_column, self._record_in_column = answers, record
        self._logged: TableAnswers | None = None  # hashing the rows takes a while, so it waits for the first answer

    @cached_property
    @abstractmethod
    def index(self) -> RowIndex: ...

    @cached_property
    @abstractmethod
    def items(self) -> Items: ...

    @abstractmethod
    def _settled(self, answers: np.ndarray, record: Record) -> Record: ...

    @abstractmethod
    def _forget_findings(self) -> None: ...

    @property
    def answers(self) -> np.ndarray:
        """By row: an index of the target's values, UNCHECKED, NOT_SURE or NO_CLASS."""
        return self.answers_in_column if self._logged is None else self._logged.by_row

    @property
    def located(self) -> Located:
        return self._opened_log().located

    @property
    def log(self) -> AnswerLog:
        return self.located.log

    @cached_property
    def answer_names(self) -> dict[int, str]:
        """What `answer` takes, for each of the codes in ``answers``."""
        names = answer_variable(self.target.name, self.target.values, with_no_class=True).values
        return dict(zip([*range(len(self.target.values)), NOT_SURE, NO_CLASS], names, strict=True))

    def answer(self, rows: Any, classes: Any, *, goal: str | None = None) -> None:
        """Record the true class of rows, by name: one for each row, or one for all.

        It may also be ``"not sure"``, or ``"no class"`` for a row that does not belong in the table. A later answer
        replaces an earlier one, and None withdraws it. Rows that `next_rows` did not give count as picked by hand.
        For rows that it gave with ``peek``, say ``goal="fix"``.
        """
        rows = row_indices(rows, len(self.table))
        names = [classes] * len(rows) if np.ndim(classes) == 0 else list(classes)
        if len(names) != len(rows):
            raise ValueError(
                f"There are {count_of(len(rows), 'row')} and {count_of(len(names), 'answer')}. Give one for each row."
            )
        answers, logged = self._decoded(names), self._opened_log()
        log, is_given = logged.log, answers != UNCHECKED
        if len(withdrawn := rows[~is_given]):
            log = log.withdrawn(set(np.flatnonzero(np.isin(logged.located.rows, withdrawn)).tolist()))
            self.answers_in_column = self.answers_in_column.copy()
            self.answers_in_column[withdrawn] = UNCHECKED
        picked_by = BY_FIX if goal == FIX else BY_HAND
        log = log.with_answers(self.index, rows[is_given].tolist(), answers[is_given].tolist(), picked_by)
        self._keep(replace(logged, in_column=self.answers_in_column).with_log(log))

    def resume(self, log: AnswerLog) -> None:
        """Go on from this log, which may have been made on an earlier form of the table."""
        if self._logged is not None and log.records is self.log.records:
            self._keep(self._logged.with_log(log))
            return
        given = self.answers_in_column, self._record_in_column
        self._keep(TableAnswers.of(log, self.index, *given, self.seed, has_own_labels=self.has_own_labels))

    def take_in(self, sheets: Sequence[Sheet]) -> list[str]:
        """The answers of sheets that have come back. Returns what was amiss with them."""
        log, notes, names = self.log, [], {sheet.name for sheet in sheets}
        for sheet in sheets:
            log, amiss = take_in(log, sheet, self.index, self.synonyms, names)
            notes += amiss
        if log is not self.log:
            self.resume(log)
        return notes

    def sheet_columns(self, chosen: Mapping[str, bool], *, is_blind: bool) -> dict[str, bool]:
        """Those that a sheet may have, and whether it has each."""
        hidden = self.items.influencing if is_blind else ()
        return {
            name: is_on for name, is_on in sheet_columns(self.index, self.items, chosen).items() if name not in hidden
        }

    def sheet(self, rows: np.ndarray, columns: Collection[str]) -> Table | None:
        return sheet_table(self.index, rows, columns, self.question)

    def _decoded(self, names: list[Any]) -> np.ndarray:
        texts, values = ["" if name is None else str(name) for name in names], self.target.values
        distinct = list(dict.fromkeys(texts))
        codes = dict(zip(distinct, decode_answers(distinct, values), strict=True))
        codes |= {name: code for code, name in self.answer_names.items()}
        if strange := [text for text in distinct if codes[text] is None]:
            raise ValueError(
                f"'{self.target.name}' has no class {listed(strange)}. Answer by name, with one of "
                f"{listed(values, 10)}, or with '{NOT_SURE_TEXT}' or '{NO_CLASS_TEXT}'."
            )
        return np.array([codes[text] for text in texts], dtype=np.int16)

    @property
    def _record(self) -> Record:
        return self._record_in_column if self._logged is None else self._logged.record

    @property
    def _broken(self) -> NoiseWarning | None:
        return None if self._logged is None else self._logged.warning

    def _opened_log(self) -> TableAnswers:
        if self._logged is None:
            given = self.answers_in_column, self._record_in_column
            self._logged = TableAnswers.of(AnswerLog(), self.index, *given, self.seed, has_own_labels=False)
        return self._logged

    def _keep(self, logged: TableAnswers) -> None:
        self._logged = replace(logged, record=self._settled(logged.by_row, logged.record))
        self._forget_findings()

    def _keep_picks(self, record: Record) -> None:
        """Rows that wait for their answers change no finding."""
        self._logged = self._opened_log().with_record(record)


def row_indices(rows: Any, n_rows: int) -> np.ndarray:
    indices = np.atleast_1d(np.asarray(rows))
    if indices.size and (indices.ndim > 1 or indices.dtype.kind not in "iu"):
        raise ValueError("The rows must be a list of whole numbers, as next_rows gives them.")
    if len(outside := indices[(indices < 0) | (indices >= n_rows)]):
        raise ValueError(f"There is no row {outside[0]}. The table's rows are numbered from 0 to {n_rows - 1:,}.")
    return indices.astype(np.intp)
