"""The answers that a widget keeps. They name their rows by key, and stay when those rows are absent."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ..core.audit.record import NOT_PICKED
from ..core.data.rows import UNCHECKED
from ..tables.answer_column import NO_CLASS, NO_CLASS_TEXT, NOT_SURE
from ..tables.cells import matcher
from ..tables.row_keys import RowIndex
from .stored_records import StoredRecords

OWN, RETURNED = "own", "returned"


class Entry(NamedTuple):
    scheme: int
    key: int
    answer: str | None  # a class, or None for "not sure"
    label: str | None  # that the row had at the time
    source: str
    picked_by: int = NOT_PICKED  # BY_FIX or BY_HAND, unless the row was drawn; format 2 did not say


@dataclass(frozen=True)
class Located:
    """The log's answers in one table, as value indices, UNCHECKED, NOT_SURE or NO_CLASS."""

    answers: np.ndarray
    picked_by: np.ndarray
    conflicts: dict[int, tuple[int, int]]  # by row: the answer that counts, and one that came later and differs
    n_absent: int
    relabeled: set[int]  # answered rows whose label has changed since


@dataclass(frozen=True)
class AnswerLog:
    """An answer given in the widget beats a returned one; otherwise the later wins."""

    schemes: tuple[dict[str, Any], ...] = ()
    entries: tuple[Entry, ...] = ()
    records: StoredRecords = StoredRecords()

    @classmethod
    def load(cls, stored: dict[str, Any]) -> AnswerLog:
        entries = tuple(Entry(*entry) for entry in stored.get("entries", ()))
        return cls(tuple(stored.get("schemes", ())), entries, StoredRecords(tuple(stored.get("records", ()))))

    def stored(self) -> dict[str, Any]:
        """Plain literals, for a workflow. Orange would pickle one that holds the same scheme twice."""
        records = [_unshared(record) for record in self.records.records]
        stored = {"schemes": list(self.schemes), "entries": [*map(tuple, self.entries)], "records": records}
        return stored if self.entries or self.records.records else {}

    @property
    def keys(self) -> set[int]:
        return {entry.key for entry in self.entries}

    def with_entries(
        self, scheme: dict[str, Any], entries: Iterable[tuple[int, str | None, str | None]], source: str, picked_by: int
    ) -> AnswerLog:
        schemes = self.schemes if scheme in self.schemes else (*self.schemes, scheme)
        place = schemes.index(scheme)
        return replace(
            self,
            schemes=schemes,
            entries=(*self.entries, *(Entry(place, *entry, source, picked_by) for entry in entries)),
        )

    def undone(self, index: RowIndex) -> tuple[AnswerLog, int | None]:
        """Without the last own answer to a row of this table, and that row."""
        for place, entry in reversed(list(enumerate(self.entries))):
            if entry.source == OWN and (row := int(index.rows(self.schemes[entry.scheme], [entry.key])[0])) >= 0:
                return replace(self, entries=self.entries[:place] + self.entries[place + 1 :]), row
        return self, None

    def rows(self, index: RowIndex) -> np.ndarray:
        """Of each entry; -1 where it is absent."""
        rows = np.full(len(self.entries), -1)
        for number, scheme in enumerate(self.schemes):
            places = [place for place, entry in enumerate(self.entries) if entry.scheme == number]
            rows[places] = index.rows(scheme, [self.entries[place].key for place in places]) if places else []
        return rows

    def locate(self, index: RowIndex, values: Sequence[str], labels: np.ndarray | None = None) -> Located:
        """``labels`` are the rows' value indices now."""
        answers, match = np.full(len(index.data), UNCHECKED, dtype=np.int16), matcher(values)
        picked_by = np.full(len(answers), NOT_PICKED, dtype=np.int8)
        conflicts, absent, relabeled, decided = {}, set(), set(), set()
        for entry, row in zip(self.entries, self.rows(index).tolist(), strict=True):
            answer = NOT_SURE if entry.answer is None else match(entry.answer)
            answer = NO_CLASS if answer is None and entry.answer == NO_CLASS_TEXT else answer
            if row < 0 or answer is None:
                absent.add(entry[:2])
                continue
            if (before := int(answers[row])) == UNCHECKED:
                picked_by[row] = entry.picked_by
            if entry.source == RETURNED and before >= 0 and answer != before:
                if answer >= 0:
                    conflicts[row] = (before, answer) if row in decided else (answer, before)
                if row in decided or answer < 0:
                    continue
            elif entry.source == OWN or answer >= 0:
                conflicts.pop(row, None)
            answers[row] = answer
            decided |= {row} if entry.source == OWN and answer >= 0 else set()
            if labels is not None and entry.label is not None and match(entry.label) != labels[row]:
                relabeled.add(row)
        return Located(answers, picked_by, conflicts, len(absent), relabeled)


def _unshared(record: dict[str, Any]) -> dict[str, Any]:
    return record | {
        name: [(deepcopy(scheme), *rest) for scheme, *rest in record[name]] for name in ("picks", "frames")
    }
