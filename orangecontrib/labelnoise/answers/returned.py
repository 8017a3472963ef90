"""Taking in the answers of a sheet that has come back."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from Orange.data import Table, TimeVariable, Variable
from Orange.data.variable import MISSING_VALUES

from ..core.truth.record import BY_FIX, BY_HAND
from ..tables.answers.answer_column import ANSWER, decode_answers
from ..tables.answers.row_keys import ROW_KEY, content_columns, row_keys
from ..tables.cells import column_called, spelling, texts_of
from ..tables.phrases import count_of, listed, some_of
from .comparison import ABSENT, FOUND
from .fingerprint import ANY_TWIN, REDACTED, Fingerprint, Mark
from .located import locate
from .log import OWN, AnswerLog, Entry, entry_for
from .matching import match
from .redaction import redacted_table
from .row_index import RowIndex
from .sheet_values import has_the_same_values, rows_by_values
from .sheets import COMMENT, KEY_FORM, SALTED, answers_in, check_code

A_DATE = re.compile(r"\d{4}-\d\d")
TYPE_ROWS = ("string", "meta")  # which Save Data puts under the header


@dataclass(frozen=True, eq=False)
class Sheet:
    name: str
    table: Table
    is_read_by_orange: bool = True


@dataclass(frozen=True)
class _Line:
    """Where a line of the sheet belongs: to a row of the table at hand, or else to a mark in an earlier one."""

    row: int
    table: Fingerprint | None = None
    mark: Mark | None = None


def take_in(
    log: AnswerLog, sheet: Sheet, index: RowIndex, synonyms: Mapping[str, int], connected: Collection[str] = ()
) -> tuple[AnswerLog, list[str]]:
    """The log with those of the sheet's answers that it does not yet have, and what was amiss."""
    try:
        return _Intake(log, sheet, index, synonyms).run(connected)
    except ValueError as error:
        return log, [f"No answers were taken from '{sheet.name}'. {error}"]


class _Intake:
    def __init__(self, log: AnswerLog, sheet: Sheet, index: RowIndex, synonyms: Mapping[str, int]) -> None:
        self.log, self.sheet, self.index, self.synonyms = log, sheet, index, synonyms
        self.here, self.notes = index.fingerprint, list[str]()
        domain = sheet.table.domain
        if (column := answers_in(sheet.table)) is None:
            raise ValueError(
                f"It has no column '{ANSWER}'. Fill in the one that the sheet went out with, and keep the header in "
                "the first row. If this is your data, connect it to the input Data."
            )
        comment = column_called(domain, COMMENT)
        if comment is None and column_called(index.data.domain, "Comment") is None:
            comment = column_called(domain, "Comment")
        self.key_column = column_called(domain, ROW_KEY)
        self.texts, self.comments, self.keys = map(self._cells, (column, comment, self.key_column))
        self.given = [
            line
            for line, (text, remark, key) in enumerate(zip(self.texts, self.comments, self.keys, strict=True))
            if (text or remark) and key not in TYPE_ROWS
        ]

    def _cells(self, column: Variable | None) -> list[str]:
        if column is None:
            return [""] * len(self.sheet.table)
        texts, which = texts_of(self.sheet.table, column)
        return np.array([text.strip() for text in texts], dtype=object)[which].tolist()

    def run(self, connected: Collection[str]) -> tuple[AnswerLog, list[str]]:
        lines = self._by_keys() if self.key_column is not None else self._by_columns()
        # Whoever skips rows of our sheet, or brings rows of their own, has picked them by hand.
        answered = [line for line in self.given if self.texts[line]]
        is_ours = self.key_column is not None and answered == [*range(len(answered))]
        entries, strange = [], []
        for line, place in sorted(lines.items()):
            if (entry := self._entry(line, place)) is None:
                name = f" ({self.index.name_of(place.row)})" if place.row >= 0 and self.here.id_column else ""
                strange.append(f"'{self.texts[line]}' in row {line + 2}{name}")
            else:
                how = BY_FIX if is_ours else BY_HAND
                entries.append(entry._replace(source=self.sheet.name, picked_by=how, comment=self.comments[line]))
        if strange:
            self._note(f"has answers that are none of {listed(self.here.classes)}: {some_of(strange)}. Correct them.")
        blanks = [name for name in self.here.classes if name in MISSING_VALUES]
        if blanks and self.sheet.is_read_by_orange and "" in self.texts:
            self._note(f"has blanks, and File reads {listed(blanks)} as one. Read it with Open Sheet instead.")
        elif not self.given:
            self._note("has no answers yet.")
        tables = {place.table.digest: place.table for place in lines.values() if place.table is not None}
        log = self.log.knowing(self.here)
        log = replace(log, tables={**tables, **log.tables})
        return log.with_entries(self._new(log, entries, connected)), self.notes

    def _note(self, text: str) -> None:
        self.notes.append(f"The sheet '{self.sheet.name}' {text}")

    def _new(self, log: AnswerLog, entries: list[Entry], connected: Collection[str]) -> list[Entry]:
        """An answer is new if its source has changed it, or if a sheet that came in between said otherwise."""
        located = locate(log.with_entries(entries), self.index)
        said: dict[tuple, dict[str, tuple]] = defaultdict(dict)  # by row and source, the latest last
        for place, entry in enumerate(located.log.entries):
            seen = located.found_by[place]
            found = located.matches[seen.table]
            if entry.source != OWN and found.is_same_question:
                row, state = found.find(seen.mark)
                sources = said[(row,) if state == FOUND else _place_on_a_sheet(entry)]
                content = (located.given[place], entry.comment)
                if place >= len(log.entries) and (own := sources.get(entry.source)) and own[0] == content:
                    source, (latest, other) = next(reversed(sources.items()))
                    if latest == content or source in connected or own[1].withdrawn_in or other.withdrawn_in:
                        continue
                sources.pop(entry.source, None)
                sources[entry.source] = (content, entry)
        step = located.log.entries[-1].step if entries else None
        return [entry for sources in said.values() for _, entry in sources.values() if entry.step == step]

    def _entry(self, line: int, place: _Line) -> Entry | None:
        text, old = self.texts[line], place.table
        answer = self._decoded(text, self.here.classes)
        if old is None or place.mark is None or (as_sent := self._decoded(text, old.classes)) is None:
            return None if answer is None or place.row < 0 else entry_for(self.index, place.row, answer)
        entry = Entry(old.digest, place.mark, old.classes[as_sent] if as_sent >= 0 else as_sent, None)
        if place.row < 0:
            return entry
        if as_sent >= 0:  # the classes may have been renamed since
            answer = match(old, self.index, []).classes.get(old.classes[as_sent], answer)
        if answer is None:
            return None
        here = entry_for(self.index, place.row, answer)
        if place.mark.position < 0 or old.digest.removeprefix(REDACTED) == here.table:
            return here
        # It keeps its place on the sheet, by which it is known if the sheet comes again while the row is away.
        return entry._replace(mark=place.mark._replace(key=0), last_seen=here.sightings[0])

    def _decoded(self, text: str, classes: Sequence[str]) -> int | None:
        for form in (text, text.strip("“”")):
            if (answer := decode_answers([form], classes)[0]) is not None:
                return answer
        if (word := spelling(text)) in self.synonyms and (name := self.here.classes[self.synonyms[word]]) in classes:
            return classes.index(name)
        # A spreadsheet, or Orange, makes a day of "2020-01".
        same = [place for place, name in enumerate(classes) if _moment(name) == _moment(text)]
        return same[0] if len(same) == 1 else None

    def _by_keys(self) -> dict[int, _Line]:
        tables = {**self.log.tables, self.here.digest: self.here}
        known = {REDACTED + digest: redacted_table(table) for digest, table in tables.items() if not table.is_redacted}
        known = {digest.removeprefix(REDACTED): table for digest, table in tables.items()} | known | tables
        groups: dict[str, dict[int, Mark]] = defaultdict(dict)
        damaged, refusals = [], []
        for line in self.given:
            if (found := KEY_FORM.fullmatch(self.keys[line].lower())) is None:
                damaged.append(f"row {line + 2}")
                continue
            key, digest = int(found["key"], 16), found["table"] or ""
            mark = Mark(key, int(found["position"] or -1), ANY_TWIN if found["twin"] else 0)
            if found["kind"] == SALTED:
                mark, digest = mark._replace(key=0, salted=key), REDACTED + digest
            if not digest or found["check"] == check_code(known.get(digest, self.here), key, mark.position):
                groups[digest][line] = mark
            elif digest in known:
                damaged.append(f"row {line + 2}")
            else:
                refusals.append(f"It asks about something other than {self.here.question}. Choose its column.")
        if damaged:
            self._note(f"has a damaged '{ROW_KEY}' in {some_of(damaged)}. Restore it from the sheet that went out.")
        lines = {}
        for digest, marks in groups.items():
            try:
                lines.update(self._of_a_known_table(known[digest], marks) if digest in known else self._of_any(marks))
            except ValueError as error:
                refusals += [str(error)] * len(marks)
        if refusals and not lines:
            raise ValueError(refusals[0])
        if refusals:
            self._note(f"has {count_of(len(refusals), 'answer')} for another table or question, which were not taken.")
        return lines

    def _of_a_known_table(self, old: Fingerprint, marks: dict[int, Mark]) -> dict[int, _Line]:
        answered = (seen.mark for one in self.log.entries for seen in one.sightings if seen.table == old.digest)
        found = match(old, self.index, [*marks.values(), *answered])
        if not found.is_same_question:
            raise ValueError(f"It asks about {old.question}, and not about {self.here.question}. Choose its column.")
        places = {line: found.find(mark) for line, mark in marks.items()}
        rows = {line: row for line, (row, state) in places.items() if state != ABSENT}
        is_borne_out = not found.is_same_table and self._has_the_same_values(rows)
        rows = {line: row for line, row in rows.items() if places[line][1] == FOUND or (is_borne_out and old.id_column)}
        lost = {line: mark for line, mark in marks.items() if line not in rows}
        if not found.is_same_table:
            by_values = self._by_values(lost)
            rows |= by_values if self._has_the_same_values(by_values) else {}
            if not (rows or is_borne_out):
                raise ValueError("It was made from another table. Connect that one to the input Data.")
        elif self.here.id_column in self.sheet.table.domain:  # which finds a row that was edited and has moved
            by_id = self._by_values(lost).items()
            rows |= {line: row for line, row in by_id if self._has_the_same_values({line: row}) is not False}
        return {line: _Line(rows.get(line, -1), old, mark) for line, mark in marks.items()}

    def _by_values(self, marks: Mapping[int, Mark]) -> dict[int, int]:
        """A salted hash does not outlast a change of its row, but the sheet shows the row."""
        has_id = self.here.id_column in self.sheet.table.domain
        lines = [line for line, mark in marks.items() if mark.salted and (has_id or not mark.twins)]
        return rows_by_values(self.sheet.table, lines, self.index) if lines else {}

    def _of_any(self, marks: dict[int, Mark]) -> dict[int, _Line]:
        """The sheet is of format 2 or 3, or the workflow was not saved after it went out."""
        data, here = self.index.data, self.here
        old_content = content_columns(data.domain, features_only=self.index.is_labeled is not None)
        schemes = [(table.key_columns, bool(table.id_column)) for table in (here, *self.log.tables.values())]
        keys, rows = np.array([mark.key for mark in marks.values()], dtype=np.uint64), np.full(len(marks), -1)
        for columns, by_id in dict.fromkeys([*schemes, (here.columns, False), (tuple(old_content), False)]):
            if (rows < 0).any() and all(name in data.domain for name in columns):
                rows = np.where(rows < 0, self.index.keys(columns, columns, by_id=by_id).get_indexer(keys), rows)
        positions = np.array([mark.position for mark in marks.values()])
        if not here.id_column and ((positions >= 0) & (rows >= 0) & (rows != positions)).any():
            rows[self.index.has_twin(rows) | [bool(mark.twins) for mark in marks.values()]] = -1
        return self._checked(dict(zip(marks, rows.tolist(), strict=True)) | self._by_values(marks))

    def _by_columns(self) -> dict[int, _Line]:
        table, columns = self.sheet.table, self.here.key_columns
        if not all(name in table.domain for name in columns):
            raise ValueError(f"Its rows cannot be recognised. Keep the column '{ROW_KEY}' in it, or the rows' ID.")
        keys = row_keys(table, columns, columns, by_id=False)
        rows = self.index.keys(columns, columns, by_id=bool(self.here.id_column)).get_indexer(keys)
        if not self.here.id_column and not np.array_equal(rows, np.arange(len(self.index.data))):
            rows[self.index.has_twin(rows)] = -1
        return self._checked({line: int(rows[line]) for line in self.given})

    def _checked(self, rows: dict[int, int]) -> dict[int, _Line]:
        """For rows that only their key speaks for."""
        found = {line: row for line, row in rows.items() if row >= 0}
        if rows and (not found or self._has_the_same_values(found) is False):
            raise ValueError("It was made from another table. Connect that one to the input Data.")
        if missed := [f"row {line + 2}" for line in rows if line not in found]:
            self._note(f"has answers whose rows were not found, or not told from equal ones: {some_of(missed)}.")
        return {line: _Line(row) for line, row in found.items()}

    def _has_the_same_values(self, rows: dict[int, int]) -> bool | None:
        return has_the_same_values(self.sheet.table, rows, self.index)


def _place_on_a_sheet(entry: Entry) -> tuple[str, int]:
    position = entry.mark.position
    return (entry.table.removeprefix(REDACTED), position) if position >= 0 else ("", entry.mark.key)


def _moment(text: str) -> float:
    with suppress(ValueError):
        return TimeVariable("answer").parse(text) if A_DATE.match(text) else np.nan
    return np.nan
