"""The part of an audit that keeps its answers: in a log, which finds its rows again and takes in sheets."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from Orange.data import DiscreteVariable, Table, Variable

from ..answers.colleagues import agreement_of_answers
from ..answers.draws import RELABELED, Broken, find_record, with_record
from ..answers.items import Items
from ..answers.listing import answers_table
from ..answers.log import OWN, AnswerLog
from ..answers.row_index import RowIndex
from ..answers.sheets import sheet_columns, sheet_table
from ..answers.sources import take_in
from ..answers.workbook import Sheet
from ..core.features.rows import UNCHECKED
from ..core.truth.record import BY_FIX, BY_HAND, NOT_PICKED, Record
from ..core.warning import NoiseWarning
from ..results.verdicts import bounds_of
from ..tables.answers.answer_column import (
    NO_CLASS,
    NO_CLASS_TEXT,
    NOT_SURE,
    NOT_SURE_TEXT,
    answer_variable,
    decode_answers,
)
from ..tables.phrases import count_of, listed, percent
from ..tables.sentences import worded

BOTH, FIX, MEASURE = "both", "fix", "measure"


class AnsweredTable(ABC):
    """All that answers change is immutable, so ``copy`` gives an audit that can go on by itself.

    ``answers`` is by row: an index of the target's values, UNCHECKED, NOT_SURE or NO_CLASS.
    """

    has_own_labels = True  # unlike a consensus, which changes with the votes
    synonyms: Mapping[str, int] = {}  # other words for the classes, in a returned sheet
    question = ""  # its name, if it is one of several
    _units: np.ndarray | None = None  # equal for the rows of a group that takes one answer, and -1 for the others

    def __init__(self, table: Table, target: DiscreteVariable, answers: np.ndarray, record: Record, seed: int) -> None:
        self.table, self.target, self.seed = table, target, seed
        self.answers = self.answers_in_column = answers
        self._record = self._record_in_column = self._record_in_log = record
        self._logged: AnswerLog | None = None
        self._place: int | None = None  # of the record among the log's
        self._broken_draws: Broken | None = None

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
    def log(self) -> AnswerLog:
        """It gets the record of the picks only now, since that takes the hashes of all rows."""
        log, record = self._opened_log(), self._record
        has_own_draws = self._place is not None or record.n_draws > self._record_in_column.n_draws
        if has_own_draws and record is not self._record_in_log:
            self._logged = log = with_record(log, self._place, self.seed, record)
            self._place, self._record_in_log = len(log.records) - 1, record
        return log

    @cached_property
    def answer_names(self) -> dict[int, str]:
        """What `answer` takes, for each of the codes in ``answers``."""
        names = answer_variable(self.target.name, self.target.values, with_no_class=True).values
        return dict(zip([*range(len(self.target.values)), NOT_SURE, NO_CLASS], names, strict=True))

    def answer(self, rows: Any, classes: Any, *, goal: str | None = None, by: str | None = None) -> None:
        """Record the true class of rows, by name: one for each row, or one for all.

        It may also be ``"not sure"``, or ``"no class"`` for a row that does not belong in the table. A later answer
        replaces an earlier one, and None withdraws it. Rows that `next_rows` did not give count as picked by hand.
        For rows that it gave with ``peek``, give its ``goal``.

        ``by`` names a colleague who answered. Rows on which people differ are ``disputed_answers`` until you answer
        them yourself, and the rate at which they differ widens every interval.
        """
        rows = row_indices(rows, len(self.table))
        names = np.asarray(classes, dtype=object)
        if names.ndim and len(names) != len(rows):
            raise ValueError(
                f"There are {count_of(len(rows), 'row')} and {count_of(len(names), 'answer')}. Give one for each row."
            )
        which, distinct = pd.factorize(np.broadcast_to(names, len(rows)))
        answers, log = self._decoded([*distinct, None])[which], self._opened_log()
        log, (source,) = log.with_texts([str(by or "")])
        if by:
            is_theirs = log.entries["source"] == source
            log = log.withdrawn(np.flatnonzero(np.isin(log.rows, rows[answers == UNCHECKED]) & is_theirs))
        elif len(withdrawn := rows[answers == UNCHECKED]):
            log = log.withdrawn(np.flatnonzero(np.isin(log.rows, withdrawn)))
            self.answers_in_column = self.answers_in_column.copy()
            self.answers_in_column[withdrawn] = UNCHECKED
        is_given, picked_by = answers != UNCHECKED, BY_FIX if goal in (BOTH, FIX) else BY_HAND
        self._keep(log.answered(rows[is_given], answers[is_given], picked_by, source))

    @property
    def disputed_answers(self) -> np.ndarray:
        """The rows that two people have answered differently, until you decide."""
        return np.fromiter(() if self._logged is None else self._logged.conflicts, np.intp)

    def agreement_in_words(self) -> str:
        """Empty unless two people have answered some row."""
        if self._logged is None or (agreement := agreement_of_answers(self._logged)) is None:
            return ""
        same, alpha = agreement.percent, agreement.alpha.value
        words = f"On {count_of(agreement.n_items, 'shared row')}, colleagues agree {percent(same.value)} of the time"
        return f"{words}{bounds_of(same[1:])}{'' if np.isnan(alpha) else f', and alpha is {alpha:.2f}'}."

    def has_answer(self, row: int) -> bool:
        return bool(self.answers[row] != UNCHECKED)

    def resume(self, log: AnswerLog) -> None:
        """Go on from this log, which may have been made on an earlier form of the table."""
        log = log.on(self.index)
        if self._logged is None or log.records is not self._logged.records:
            self._place, record, self._broken_draws = find_record(log, self.seed)
            self._record = record or self._record_in_column
        self._keep(log)

    def take_in(self, sheets: Sequence[Sheet]) -> list[str]:
        """The answers of sheets that have come back. Returns what was amiss with them."""
        log, notes = take_in(self.log, sheets, self.synonyms, self._units)
        if log is not self.log:
            self._keep(log)
        return notes

    def listed_answers(self) -> Table | None:
        return answers_table(self.log, self.answers, self._units)

    def sheet_columns(self, chosen: Mapping[str, bool], *, is_blind: bool) -> dict[str, bool]:
        """Those that a sheet may have, and whether it has each."""
        hidden = self.items.influencing if is_blind else ()
        return {
            name: is_on for name, is_on in sheet_columns(self.index, self.items, chosen).items() if name not in hidden
        }

    def sheet(self, rows: np.ndarray, columns: Collection[str]) -> Table | None:
        asked = [self.question] * len(rows)
        if self._units is not None:
            sizes = np.bincount(self._units + 1)[self._units[rows] + 1]
            asked = [
                f"all {size:,} rows with this row's {self._group_name}" * bool(unit >= 0 and size > 1)
                for unit, size in zip(self._units[rows], sizes, strict=True)
            ]
        return sheet_table(self.index, rows, columns, asked)

    def _answer_as_wholes(self, groups: Variable, rows: np.ndarray, units: np.ndarray) -> None:
        self._group_name, self._units = groups.name, np.full(len(self.table), -1)
        self._units[rows] = units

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
    def _broken(self) -> NoiseWarning | None:
        """Nobody misses draws that were never answered."""
        broken = self._broken_draws
        if broken is None or not (broken.was_answered or (self.answers[broken.drawn] != UNCHECKED).any()):
            return None
        return worded("broken_record", broken.cause)

    def _opened_log(self) -> AnswerLog:
        if self._logged is None:
            self._logged = AnswerLog().on(self.index)
        return self._logged

    def _keep(self, log: AnswerLog) -> None:
        """The log's answers beat those that came with the table, but for a colleague's "not sure"."""
        in_column, logged = self.answers_in_column, np.flatnonzero(log.answers != UNCHECKED)
        is_weak = (log.answers[logged] == NOT_SURE) & (log.entries["source"][log.counting[logged]] != OWN)
        counting = logged[~is_weak | (in_column[logged] == UNCHECKED)]
        answers = in_column.copy()
        answers[counting] = log.answers[counting]
        came_picked = np.flatnonzero((self._record_in_column.picked_by != NOT_PICKED) & (in_column != UNCHECKED))
        record = self._record.with_picks(logged, log.picked_by[logged]).with_picks(came_picked, BY_HAND)
        unrecorded = logged[record.picked_by[logged] == NOT_PICKED]
        if self.has_own_labels and log.is_relabeled[unrecorded].any():
            record, self._broken_draws = record.with_picks(unrecorded, BY_HAND), Broken(RELABELED, unrecorded, True)
        self._logged, self.answers, self._record = log, answers, self._settled(answers, record)
        self._forget_findings()

    def _keep_picks(self, record: Record) -> None:
        """Rows that wait for their answers change no finding."""
        self._opened_log()
        self._record = record


def row_indices(rows: Any, n_rows: int) -> np.ndarray:
    indices = np.atleast_1d(np.asarray(rows))
    if indices.size and (indices.ndim > 1 or indices.dtype.kind not in "iu"):
        raise ValueError("The rows must be a list of whole numbers, as next_rows gives them.")
    if len(outside := indices[(indices < 0) | (indices >= n_rows)]):
        raise ValueError(f"There is no row {outside[0]}. The table's rows are numbered from 0 to {n_rows - 1:,}.")
    return indices.astype(np.intp)
