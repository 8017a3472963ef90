"""A log's answers in the table at hand."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..core.features.rows import UNCHECKED
from ..core.truth.record import NOT_PICKED
from ..tables.answers.answer_column import NO_CLASS, NO_CLASS_TEXT, NOT_SURE
from .comparison import ABSENT, CHANGED, FOUND, OTHER_TABLE, TWIN
from .fingerprint import Mark
from .log import OWN, AnswerLog, Entry, Sighting, entry_for
from .matching import Match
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
    found_by: list[Sighting]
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
        return [*{entry.row_key: entry for entry in entries if entry.answer != UNCHECKED}.values()]

    def rows_by_key(self, places: Iterable[int]) -> dict[int, int]:
        """By every key and salted hash that these entries have."""
        return {
            key: self.rows[place]
            for place in places
            for seen in self.log.entries[place].sightings
            for key in filter(None, (seen.mark.key, seen.mark.salted))
        }

    @property
    def to_confirm(self) -> list[int]:
        """The places of the entries that are set aside, and that the user has not been asked about."""
        here = self.index.fingerprint.digest
        entries = self.log.entries
        return [place for place in self.places(*DOUBTS) if (entries[place].table, here) not in self.log.kept_apart]

    def kept_apart(self) -> AnswerLog:
        pairs = {(self.log.entries[place].table, self.index.fingerprint.digest) for place in self.to_confirm}
        return replace(self.log, kept_apart=(*self.log.kept_apart, *sorted(pairs)))

    def moved(self, places: Iterable[int]) -> AnswerLog:
        """With these entries given to the rows that they may be about."""
        entries = list(self.log.entries)
        for place in places:
            entries[place] = entries[place]._replace(**self._seen_here(place)._asdict(), last_seen=None)
        return replace(self.log, entries=tuple(entries)).knowing(self.index.fingerprint)

    def completed(self) -> AnswerLog:
        """Entries learn how their rows look in this table, and those of older formats what their question is."""
        log, here = self.log, self.index.fingerprint
        if places := [place for place in range(len(log.entries)) if self._is_behind(place)]:
            entries = list(log.entries)
            for place in places:
                entry, seen = entries[place], self._seen_here(place)
                if entry.mark.position < 0:
                    entries[place] = entry._replace(**seen._asdict())
                else:  # a key that has no salted hash beside it would have to be stored as it is
                    mark = entry.mark if entry.mark.salted else Mark(0, entry.mark.position)
                    entries[place] = entry._replace(mark=mark, last_seen=seen)
            log = replace(log, entries=tuple(entries)).knowing(here)
        asked = {
            digest: replace(log.tables[digest], question=here.question)
            for digest, found in self.matches.items()
            if found.is_same_table and digest in log.tables and not log.tables[digest].question.columns
        }
        return replace(log, tables={**log.tables, **asked}) if asked else log

    def _is_behind(self, place: int) -> bool:
        """Whether its row is here, and it was last seen elsewhere. A withdrawn one may yet come back by an undo."""
        last, seen = self.log.entries[place].sightings[-1], self.found_by[place]
        if last.table == self.index.fingerprint.digest and last.mark.hashes:
            return False
        return _placed(seen, self.matches[seen.table], self.index)[1] == FOUND

    def _seen_here(self, place: int) -> Sighting:
        """It keeps the label that the row had when it was answered."""
        old, new = self.found_by[place], entry_for(self.index, self.rows[place], self.given[place])
        label = self.matches[old.table].classes.get(old.label or "") if self.states[place] not in DOUBTS else None
        return Sighting(
            new.table, new.mark, new.answer, new.label if label is None else self.index.fingerprint.classes[label]
        )


def locate(log: AnswerLog, index: RowIndex) -> Located:
    """An answer given in the widget beats a returned one; otherwise the later wins."""
    matches, n_rows = log.matches(index), len(index.data)
    found = [_best_placed(entry, matches, index) for entry in log.entries]
    answers, picked_by = np.full(n_rows, UNCHECKED, dtype=np.int16), np.full(n_rows, NOT_PICKED, dtype=np.int8)
    counting: dict[int, int] = {}
    conflicts: dict[int, tuple[int, int]] = {}
    relabeled = set()
    for place, (entry, (row, state, answer, seen)) in enumerate(zip(log.entries, found, strict=True)):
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
        if seen.label is not None and matches[seen.table].classes.get(seen.label) != index.labels[row]:
            relabeled.add(row)
    columns: list[list[Any]] = [[one[column] for one in found] for column in range(4)]
    rows, states, given, seen_as = columns
    return Located(
        log, index, matches, rows, states, given, seen_as, answers, picked_by, counting, conflicts, relabeled
    )


def _best_placed(entry: Entry, matches: Mapping[str, Match], index: RowIndex) -> tuple[int, int, int, Sighting]:
    """By the table that it was given in, unless the one that it was last seen in says more."""
    placings = [(*_placed(seen, matches[seen.table], index), seen) for seen in entry.sightings]
    row, state, answer, seen = min(placings, key=lambda one: (one[1] != FOUND, one[0] < 0, one[1] == OTHER_QUESTION))
    return row, WITHDRAWN if entry.withdrawn_in else state, answer, seen


def _placed(seen: Sighting, found: Match, index: RowIndex) -> tuple[int, int, int]:
    """The row, the state and the answer."""
    row, state = found.find(seen.mark)
    answer = found.classes.get(seen.answer) if isinstance(seen.answer, str) else seen.answer
    answer = NO_CLASS if answer is None and seen.answer == NO_CLASS_TEXT else answer
    if not found.is_same_question:
        state = OTHER_QUESTION
    elif answer is None:
        state = CLASS_IS_GONE if state == FOUND else ABSENT
    elif index.is_labeled is not None and row >= 0 and index.is_labeled[row]:
        is_hit = answer == index.labels[row]
        state = ABSENT if state != FOUND else FOUND if is_hit else NOW_POSITIVE
    row = -1 if state == ABSENT else row
    return row, state, UNCHECKED if answer is None else answer
