"""An audit's answers and picks by row: those that came in the table's columns, and those of its log."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..core.features.rows import UNCHECKED
from ..core.truth.record import BY_HAND, NOT_PICKED, Record
from ..core.warning import NoiseWarning
from ..tables.answers.answer_column import NOT_SURE
from ..tables.sentences import worded
from .located import Located, locate
from .located_records import FILTERED, RELABELED, UNPLACED, Broken, LocatedRecords
from .log import OWN, AnswerLog
from .records import StoredRecord, with_record
from .row_index import RowIndex

BROKEN_WORDS = {
    RELABELED: "Labels have changed since the random rows were drawn",
    FILTERED: "Rows were removed in a way that seems to follow the answers",
    UNPLACED: "It cannot be told which of these rows the random ones were drawn from",
}


@dataclass(frozen=True)
class TableAnswers:
    in_column: np.ndarray
    record_in_column: Record
    seed: int
    has_own_labels: bool  # so that a later change of one matters
    records: LocatedRecords
    record: Record
    place: int | None  # of that record among the log's
    broken: Broken | None  # earlier draws that no longer measure

    @classmethod
    def of(
        cls, log: AnswerLog, index: RowIndex, in_column: np.ndarray, record: Record, seed: int, *, has_own_labels: bool
    ) -> TableAnswers:
        records = LocatedRecords.of(locate(log.knowing(index.fingerprint), index))
        place, found, broken = records.find(seed)
        return cls(in_column, record, seed, has_own_labels, records, found or record, place, broken)._with_picks()

    def with_log(self, log: AnswerLog) -> TableAnswers:
        """One whose entries have changed, and whose records have not."""
        index = self.located.index
        return replace(self, records=LocatedRecords.of(locate(log.knowing(index.fingerprint), index)))._with_picks()

    def with_record(self, record: Record) -> TableAnswers:
        """The log keeps it too, once it has draws of its own."""
        if self.place is None and record.n_draws <= self.record_in_column.n_draws:
            return replace(self, record=record)
        stored = StoredRecord(self.seed, False) if self.place is None else self.log.records[self.place]
        log = replace(self.log, records=with_record(self.log.records, self.place, self.records.updated(stored, record)))
        records = replace(self.records, located=replace(self.located, log=log))
        return replace(self, records=records, record=record, place=len(log.records) - 1)

    @property
    def located(self) -> Located:
        return self.records.located

    @property
    def log(self) -> AnswerLog:
        return self.located.log

    @cached_property
    def by_row(self) -> np.ndarray:
        """The log's beat those that came with the table, but for a colleague's "not sure"."""
        logged = self.located.answers
        counts = logged != UNCHECKED
        for row in np.flatnonzero((logged == NOT_SURE) & (self.in_column != UNCHECKED)).tolist():
            counts[row] = self.log.entries[self.located.counting[row]].source == OWN
        return np.where(counts, logged, self.in_column)

    @property
    def warning(self) -> NoiseWarning | None:
        """Nobody misses draws that were never answered."""
        broken = self.broken
        if broken is None or not (broken.was_answered or (self.by_row[broken.drawn] != UNCHECKED).any()):
            return None
        return worded("broken_record", BROKEN_WORDS[broken.cause])

    def _with_picks(self) -> TableAnswers:
        located = self.located
        logged = np.flatnonzero(located.answers != UNCHECKED)
        came_picked = (self.record_in_column.picked_by != NOT_PICKED) & (self.in_column != UNCHECKED)
        record = self.record.with_picks(logged, located.picked_by[logged])
        record = record.with_picks(np.flatnonzero(came_picked), BY_HAND)
        unrecorded = logged[record.picked_by[logged] == NOT_PICKED]
        if self.has_own_labels and located.relabeled.intersection(unrecorded.tolist()):
            broken = Broken(RELABELED, unrecorded, was_answered=True)
            return replace(self, record=record.with_picks(unrecorded, BY_HAND), broken=broken)
        return replace(self, record=record)
