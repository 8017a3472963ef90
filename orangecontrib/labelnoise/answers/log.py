"""Every answer that a widget was given. None leaves the log because its row or its question is absent."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ..core.truth.record import NOT_PICKED
from .fingerprint import Fingerprint, Mark
from .matching import Match, match
from .records import StoredRecord
from .row_index import RowIndex

OWN = ""  # the source of answers that were given in the widget
# A sheet may have gone out from any of the last few tables.
MOST_IDLE_TABLES = 4


class Sighting(NamedTuple):
    """An answered row in one table. The answer and the label go by that table's names of the classes."""

    table: str
    mark: Mark
    answer: str | int
    label: str | None


class Entry(NamedTuple):
    table: str  # a digest
    mark: Mark
    answer: str | int  # a class, NOT_SURE or NO_CLASS; UNCHECKED beside a mere comment
    label: str | None  # that the row had at the time
    source: str = OWN
    picked_by: int = NOT_PICKED  # BY_FIX or BY_HAND, unless the row was drawn; format 2 did not say
    comment: str = ""
    step: int = 0  # what one undo takes back
    withdrawn_in: int = 0  # a later step
    # Where its row was last found, if in another table. A salted hash follows only one change of the table at a time.
    last_seen: Sighting | None = None

    @property
    def sightings(self) -> list[Sighting]:
        return [Sighting(self.table, self.mark, self.answer, self.label), *filter(None, [self.last_seen])]

    @property
    def row_key(self) -> int:
        """The same for the entries of one row."""
        mark = self.sightings[-1].mark
        return mark.key or mark.salted


@dataclass(frozen=True)
class AnswerLog:
    tables: Mapping[str, Fingerprint] = field(default_factory=dict)  # by digest, the latest last
    entries: tuple[Entry, ...] = ()
    records: tuple[StoredRecord, ...] = ()
    sent: tuple[str, ...] = ()  # the tables that a sheet was saved from
    kept_apart: tuple[tuple[str, str], ...] = ()  # an old and a new table, about which the user was asked

    def matches(self, index: RowIndex) -> dict[str, Match]:
        """Of the tables that answers or picks were made on."""
        marks: dict[str, list[Mark]] = defaultdict(list)
        for entry in self.entries:
            for seen in entry.sightings:
                marks[seen.table].append(seen.mark)
        for record in self.records:
            for pick in record.picks:
                marks[pick.table].append(pick.mark)
            for frame in record.frames:
                marks.setdefault(frame.table, [])
        return {digest: match(self.tables[digest], index, wanted) for digest, wanted in marks.items()}

    def knowing(self, table: Fingerprint) -> AnswerLog:
        """With this table, and without old ones that nothing refers to."""
        used = {seen.table for entry in self.entries for seen in entry.sightings} | set(self.sent)
        used |= {table for record in self.records for table in record.tables}
        idle = [digest for digest in self.tables if digest not in used and digest != table.digest][:-MOST_IDLE_TABLES]
        kept = {digest: old for digest, old in self.tables.items() if digest not in idle}
        return replace(self, tables=kept | {table.digest: table})

    def with_answers(self, index: RowIndex, rows: Iterable[int], answers: Iterable[int], picked_by: int) -> AnswerLog:
        """Own ones, in one step."""
        entries = (entry_for(index, row, answer) for row, answer in zip(rows, answers, strict=True))
        return self.knowing(index.fingerprint).with_entries(entry._replace(picked_by=picked_by) for entry in entries)

    def with_entries(self, entries: Iterable[Entry]) -> AnswerLog:
        step = self._last_step + 1
        return replace(self, entries=(*self.entries, *(entry._replace(step=step) for entry in entries)))

    def withdrawn(self, places: Collection[int]) -> AnswerLog:
        """The entries stay, for an undo, and so that a sheet that is still connected is not taken in again."""
        step = self._last_step + 1
        entries = (
            entry._replace(withdrawn_in=step) if place in places and not entry.withdrawn_in else entry
            for place, entry in enumerate(self.entries)
        )
        return replace(self, entries=tuple(entries))

    def forgetting_withdrawn(self, source: str) -> AnswerLog:
        return replace(self, entries=tuple(one for one in self.entries if one.source != source or not one.withdrawn_in))

    def to_undo(self, present: Collection[int] | None) -> list[int]:
        """The last withdrawal, or the last own answers among the places that are ``present``, if those are known."""
        steps = (
            entry.withdrawn_in or entry.step
            for place, entry in enumerate(self.entries)
            if entry.withdrawn_in or (entry.source == OWN and (present is None or place in present))
        )
        last = max(steps, default=None)
        return [place for place, entry in enumerate(self.entries) if last == (entry.withdrawn_in or entry.step)]

    def undone(self, places: Collection[int]) -> AnswerLog:
        entries = (
            entry._replace(withdrawn_in=0) if place in places else entry
            for place, entry in enumerate(self.entries)
            if place not in places or entry.withdrawn_in
        )
        return replace(self, entries=tuple(entries))

    @property
    def _last_step(self) -> int:
        return max((max(entry.step, entry.withdrawn_in) for entry in self.entries), default=0)


def entry_for(index: RowIndex, row: int, answer: int) -> Entry:
    table = index.fingerprint
    return Entry(table.digest, index.mark(row), table.classes[answer] if answer >= 0 else answer, index.label(row))
