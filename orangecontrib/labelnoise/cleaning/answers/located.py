"""A log's answers in the table at hand."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...core.audit.record import NOT_PICKED
from ...core.data.rows import UNCHECKED
from ...tables.answers.answer_column import NO_CLASS, NO_CLASS_TEXT, NOT_SURE
from .comparison import ABSENT, CHANGED, FOUND, OTHER_TABLE, TWIN
from .log import OWN, AnswerLog, Entry, entry_for
from .matching import Match
from .records import find_record, with_record
from .row_index import RowIndex

# More states of an entry, beside those of its row
OTHER_QUESTION, CLASS_IS_GONE, NOW_POSITIVE, WITHDRAWN = range(5, 9)
DOUBTS = (OTHER_TABLE, TWIN, CHANGED)


@dataclass(frozen=True)
class Located:
    """Answers are value indices, UNCHECKED, NOT_SURE or NO_CLASS."""

    log: AnswerLog
    index: RowIndex
    matches: Mapping[str, Match]
    # By entry
    rows: list[int]
    states: list[int]
    given: list[int]
    # By row
    answers: np.ndarray
    picked_by: np.ndarray
    counting: dict[int, int]  # the place of the entry that counts
    conflicts: dict[int, tuple[int, int]]  # the answer that counts, and one from elsewhere that differs
    relabeled: set[int]  # answered rows whose label has changed since

    def places(self, *states: int) -> list[int]:
        return [place for place, state in enumerate(self.states) if state in states]

    def one_for_each_row(self, places: Iterable[int]) -> list[Entry]:
        entries = (self.log.entries[place] for place in places)
        return [*{entry.mark.key: entry for entry in entries if entry.answer != UNCHECKED}.values()]

    @cached_property
    def rows_by_key(self) -> dict[int, int]:
        return {self.log.entries[place].mark.key: self.rows[place] for place in self.places(FOUND)}

    @property
    def to_confirm(self) -> list[int]:
        """The places of the entries that are set aside, and that the user has not been asked about."""
        here = self.index.fingerprint.digest
        entries = self.log.entries
        return [place for place in self.places(*DOUBTS) if (entries[place].table, here) not in self.log.kept_apart]

    def kept_apart(self) -> AnswerLog:
        pairs = {(self.log.entries[place].table, self.index.fingerprint.digest) for place in self.to_confirm}
        return replace(self.log, kept_apart=(*self.log.kept_apart, *sorted(pairs)))

    def confirmed(self, places: Iterable[int], seed: int) -> AnswerLog:
        """With these entries given to the rows that they may be about. The record of their picks follows."""
        places = [place for place in places if self.states[place] in DOUBTS]
        log, tables = self._moved(places), {self.log.entries[place].table for place in places}
        # Picks are kept under the latest table that they were seen in, which need not be their answers'.
        keys = {self.log.entries[place].mark.key for place in places}
        for stored in log.records:
            if any(pick.table in tables or pick.key in keys for pick in stored.picks):
                tables |= stored.tables
        matches = {
            digest: replace(found, is_same_table=found.is_same_table or digest in tables)
            for digest, found in self.log.matches(
                self.index
            ).items()  # rows may have been drawn since they were located
        }
        answered = self.rows_by_key | {self.log.entries[place].mark.key: self.rows[place] for place in places}
        if (found := find_record(log.records, len(self.answers), seed, matches, answered)) is None:
            return log
        place, record = found
        stored = log.records[place]._replace(frames=()).updated(record, self.index, matches, answered)
        return replace(log, records=with_record(log.records, place, stored))

    def completed(self) -> AnswerLog:
        """Entries from older formats or from a sheet learn what they lacked about their row and their question."""
        log, question = self.log, self.index.fingerprint.question
        if places := [place for place in self.places(FOUND) if not log.entries[place].mark.hashes]:
            log = self._moved(places)
        asked = {
            digest: replace(log.tables[digest], question=question)
            for digest, found in self.matches.items()
            if found.is_same_table and digest in log.tables and not log.tables[digest].question.columns
        }
        return replace(log, tables={**log.tables, **asked}) if asked else log

    def _moved(self, places: Iterable[int]) -> AnswerLog:
        entries, classes = list(self.log.entries), self.index.fingerprint.classes
        for place in places:
            old, new = entries[place], entry_for(self.index, self.rows[place], self.given[place])
            label = self.matches[old.table].classes.get(old.label or "") if self.states[place] == FOUND else None
            entries[place] = old._replace(
                table=new.table, mark=new.mark, answer=new.answer, label=new.label if label is None else classes[label]
            )
        return replace(self.log, entries=tuple(entries)).knowing(self.index.fingerprint)


def locate(log: AnswerLog, index: RowIndex) -> Located:
    """An answer given in the widget beats a returned one; otherwise the later wins."""
    matches, n_rows = log.matches(index), len(index.data)
    found = [_placed(entry, matches[entry.table], index) for entry in log.entries]
    answers, picked_by = np.full(n_rows, UNCHECKED, dtype=np.int16), np.full(n_rows, NOT_PICKED, dtype=np.int8)
    counting: dict[int, int] = {}
    conflicts: dict[int, tuple[int, int]] = {}
    relabeled = set()
    for place, (entry, (row, state, answer)) in enumerate(zip(log.entries, found, strict=True)):
        if state != FOUND or answer == UNCHECKED:
            continue
        if row not in counting:
            picked_by[row] = entry.picked_by
        elif entry.source == OWN:
            conflicts.pop(row, None)
        elif (before := int(answers[row])) != NOT_SURE and (
            source := log.entries[counting[row]].source
        ) != entry.source:
            if answer not in (before, NOT_SURE):
                conflicts[row] = (before, answer) if source == OWN else (answer, before)
            elif answer == before:
                conflicts.pop(row, None)
            if source == OWN or answer == NOT_SURE:
                continue
        elif row in conflicts and answer != before:
            other = conflicts.pop(row)[1]
            conflicts.update({row: (answer, other)} if answer not in (other, NOT_SURE) else {})
        answers[row], counting[row] = answer, place
        if entry.label is not None and matches[entry.table].classes.get(entry.label) != index.labels[row]:
            relabeled.add(row)
    rows, states, given = ([one[column] for one in found] for column in range(3))
    return Located(log, index, matches, rows, states, given, answers, picked_by, counting, conflicts, relabeled)


def _placed(entry: Entry, found: Match, index: RowIndex) -> tuple[int, int, int]:
    """The row, the state and the answer."""
    row, state = found.find(entry.mark)
    answer = found.classes.get(entry.answer) if isinstance(entry.answer, str) else entry.answer
    answer = NO_CLASS if answer is None and entry.answer == NO_CLASS_TEXT else answer
    if not found.is_same_question:
        state = OTHER_QUESTION
    elif answer is None:
        state = CLASS_IS_GONE if state == FOUND else ABSENT
    elif index.is_labeled is not None and row >= 0 and index.is_labeled[row]:
        is_hit = answer == index.labels[row]
        state = ABSENT if state != FOUND else FOUND if is_hit else NOW_POSITIVE
    row = -1 if state == ABSENT else row
    return row, WITHDRAWN if entry.withdrawn_in else state, UNCHECKED if answer is None else answer
