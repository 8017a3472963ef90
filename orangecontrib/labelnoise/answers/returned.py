"""The lines of a sheet that has come back, as entries of a log."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial

import numpy as np
import pandas as pd
from Orange.data import Table, TimeVariable, Variable
from Orange.data.variable import MISSING_VALUES

from ..core.truth.record import BY_FIX, BY_HAND
from ..tables.answers.answer_column import decode_answers
from ..tables.answers.row_keys import ROW_KEY, row_keys
from ..tables.cells import column_called, spelling, texts_of
from ..tables.phrases import count_of, listed, some_of
from .comparison import ABSENT, FOUND
from .fingerprint import KEY, NO_LABEL
from .listing import SHARED, STATE
from .log import ENTRY, GONE, AnswerLog
from .migration import old_key_columns
from .sheet_values import has_the_same_values, moved_column, rows_by_values
from .sheets import COMMENT, KEY_FORM, SALTED, answers_in, check_code
from .workbook import Sheet, sheet_in

A_DATE = re.compile(r"\d{4}-\d\d")
TYPE_ROWS = ("string", "meta")  # which Save Data puts under the header
ANOTHER_TABLE = "It was made from another table. Connect that one to the input Data."


class SheetReader:
    """It raises ValueError for a sheet that gives no answers. ``log`` gains the keys and the comments of the others.

    ``synonyms`` are other words for the classes. ``units`` is equal for rows that share one answer, and else -1.
    """

    def __init__(self, log: AnswerLog, sheet: Sheet, synonyms: Mapping[str, int], units: np.ndarray | None) -> None:
        if answers_in(sheet.table) is None:  # Orange has taken a title for the header
            columns = (*sheet.table.domain.variables, *sheet.table.domain.metas)
            grid = pd.DataFrame([_cells(sheet.table, column) for column in columns]).T
            sheet = sheet_in({"": grid}, sheet.name, first_row=sheet.first_row)
        self.log, self.sheet, self.index, self.synonyms, self.units = log, sheet, log.index, synonyms, units
        self.notes: list[str] = []
        table, domain = sheet.table, sheet.table.domain
        comment = column_called(domain, COMMENT)
        if comment is None and column_called(self.index.data.domain, "Comment") is None:
            comment = column_called(domain, "Comment")
        self.texts, self.comments = _cells(table, answers_in(table)), _cells(table, comment)
        self.has_keys = (key_column := column_called(domain, ROW_KEY)) is not None
        self.keys = _cells(table, key_column)
        self.given = {
            line
            for line, key in enumerate(self.keys)
            if (self.texts[line] or self.comments[line]) and key not in TYPE_ROWS
        }
        # By line: its row in the table at hand, and the earlier table and the position that its key names
        self.rows: dict[int, int] = {}
        self.sent_as: dict[int, tuple[int, int]] = {}

    def entries(self) -> np.ndarray:
        if self.has_keys:
            self._find_by_keys()
        else:
            self._find_by_columns()
        self._check_order()
        lines = sorted(self.given & {*self.rows, *self.sent_as} - self._implied())
        entries, decoded, strange = (
            np.zeros(len(lines), ENTRY),
            cache(partial(_decoded, self.synonyms, self.index.classes)),
            {},
        )
        for entry, line in zip(entries, lines, strict=True):
            row, text = self.rows.get(line, -1), self.texts[line]
            table, position = self.sent_as.get(line, (self.log.here, row))
            # The classes may have been renamed since it went out.
            if (answer := decoded(text, self.log.table(table).classes)) is None and row >= 0:
                table, position, answer = self.log.here, row, decoded(text, self.index.classes)
            if answer is None:
                strange[line] = f" ({self.index.name_of(row)})" if row >= 0 and self.index.id_column else ""
            entry["given"] = table, position, answer or 0, NO_LABEL
        self._place(entries, np.array([self.rows.get(line, -1) for line in lines], dtype=np.intp))
        # Whoever skips rows of our sheet, or brings rows of their own, has picked them by hand.
        answered = {line for line in self.given if self.texts[line]}
        entries["picked_by"] = BY_FIX if self.has_keys and answered == {*range(len(answered))} else BY_HAND
        self.log, entries["comment"] = self.log.with_texts(self.comments[line] for line in lines)
        self._note_texts(strange)
        return entries[[line not in strange for line in lines]]

    def _place(self, entries: np.ndarray, rows: np.ndarray) -> None:
        """An entry keeps its place on the sheet, by which it is known again while its row is away."""
        moved = self.log.moved_here(entries["given"])[0]
        moved["position"], moved["label"] = rows, NO_LABEL
        entries["last"] = np.where((rows >= 0) & (moved["answer"] != GONE), moved, entries["given"])
        entries[:] = self.log.located(entries)

    def _implied(self) -> set[int]:
        """The lines of a list of answers that only repeat their group's, where the group is one here too."""
        if self.units is None:
            return set()
        states = _cells(self.sheet.table, column_called(self.sheet.table.domain, STATE))
        answered = {self.units[row] for line, row in self.rows.items() if states[line] != SHARED} - {-1}
        return {line for line, row in self.rows.items() if states[line] == SHARED and self.units[row] in answered}

    def _note(self, text: str) -> None:
        self.notes.append(f"The sheet '{self.sheet.name}' {text}")

    def _named(self, lines: Sequence[int]) -> str:
        return some_of([f"row {line + self.sheet.first_row}" for line in lines])

    def _note_texts(self, strange: Mapping[int, str]) -> None:
        classes = self.index.classes
        if strange:
            cells = [f"'{self.texts[line]}' in {self._named([line])}{name}" for line, name in strange.items()]
            self._note(f"has answers that are none of {listed(classes)}: {some_of(cells)}. Correct them.")
        blanks = [name for name in classes if name in MISSING_VALUES]
        if blanks and self.sheet.path is None and "" in self.texts:
            self._note(f"has blanks, and File reads {listed(blanks)} as one. Read it with Open Sheets instead.")
        elif not self.given:
            self._note("has no answers yet.")

    def _check_order(self) -> None:
        """Nobody can tell which lines the answers were sorted with, or which equal cells changed places."""
        is_unchanged = self.has_keys and {table for table, _ in self.sent_as.values()} == {self.log.here}
        if name := moved_column(self.sheet.table, self.rows, self.index, is_unchanged=is_unchanged):
            other = f"'{ROW_KEY}'" if self.has_keys else "the others"
            raise ValueError(
                f"Its column '{name}' does not fit {other}, as when only some columns are sorted. Undo the sort, or "
                "delete the columns that have moved away from the answers."
            )

    # Finding the rows

    def _find_by_keys(self) -> None:
        numbers = {self.log.table(number).digest: number for number in (*self.log.tables, self.log.here)}
        groups: dict[str, dict[int, tuple]] = defaultdict(dict)  # by table and line
        damaged, refusals = [], {}
        for line, text in enumerate(self.keys):
            if (found := KEY_FORM.fullmatch(text.lower())) is None:
                damaged.append(line)
                continue
            key, digest, position = int(found["key"], 16), found["table"] or "", int(found["position"] or -1)
            question = self.log.table(numbers.get(digest, self.log.here)).question
            if not digest or found["check"] == check_code(question, key, position):
                hashes = (key, 0) if found["kind"] == SALTED else (0, key)
                groups[digest][line] = position, *hashes, NO_LABEL, bool(found["duplicate"]), False
            elif digest in numbers:
                damaged.append(line)
            else:
                refusals[line] = f"It asks about something other than {question}. Choose its column."
        if damaged := [line for line in damaged if line in self.given]:
            self._note(f"has a damaged '{ROW_KEY}' in {self._named(damaged)}. Restore it from the sheet that went out.")
        for digest, by_line in groups.items():
            lines, keys = np.array([*by_line]), np.array([*by_line.values()], dtype=KEY)
            try:
                if digest in numbers:
                    self._find_in_a_known_table(numbers[digest], lines, keys)
                else:
                    self._find_in_any_table(lines, keys)
            except ValueError as error:
                refusals |= dict.fromkeys(by_line, str(error))
        if refused := [refusals[line] for line in sorted(self.given & refusals.keys())]:
            if not self.given & {*self.rows, *self.sent_as}:
                raise ValueError(refused[0])
            self._note(f"has {count_of(len(refused), 'answer')} for another table or question, which were not taken.")

    def _find_in_a_known_table(self, number: int, lines: np.ndarray, keys: np.ndarray) -> None:
        log, table = self.log, self.log.table(number).with_keys(keys)
        log = log if number == log.here else replace(log, tables={**log.tables, number: table})
        if (old := log.match(number)) is None:
            raise ValueError(f"It asks about {table.question}, and not about {self.index.question}. Choose its column.")
        places = table.places_of(keys["position"])
        candidates, states = old.found.rows[places], old.found.states[places]
        rows = _by_line(lines, candidates, states == FOUND)
        by_values = self._by_values(lines[states != FOUND], keys[states != FOUND])
        if not old.found.is_same_table:
            doubtful = _by_line(lines, candidates, states != ABSENT)
            is_borne_out = self._agree(doubtful)
            rows = (by_values if self._agree(by_values) else {}) | (
                doubtful if is_borne_out and table.id_column else {}
            )
            if not (rows or is_borne_out):
                raise ValueError(ANOTHER_TABLE)
        elif self.index.id_column in self.sheet.table.domain:  # which finds a row that was edited and has moved
            rows |= {line: row for line, row in by_values.items() if self._agree({line: row}) is not False}
        self.log, self.rows = log, self.rows | rows
        self.sent_as |= {line: (number, at) for line, at in zip(lines.tolist(), keys["position"].tolist(), strict=True)}

    def _find_in_any_table(self, lines: np.ndarray, keys: np.ndarray) -> None:
        """The keys name no table, or the workflow was not saved after the sheet went out."""
        here, rows = self.index.fingerprint, np.full(len(keys), -1)
        schemes = [(table.key_columns, bool(table.id_column)) for table in (here, *self.log.tables.values())]
        for columns, by_id in dict.fromkeys([*schemes, (here.columns, False), (old_key_columns(self.index), False)]):
            if ((rows < 0) & (keys["plain"] > 0)).any() and all(name in self.index.data.domain for name in columns):
                found = self.index.plain_keys(columns, columns, by_id=by_id).get_indexer(keys["plain"].copy())
                rows = np.where(rows < 0, found, rows)
        if not here.id_column and ((keys["position"] >= 0) & (rows >= 0) & (rows != keys["position"])).any():
            rows[here.keys["is_duplicate"][rows] | keys["is_duplicate"]] = -1
        self._take(lines.tolist(), _by_line(lines, rows, rows >= 0) | self._by_values(lines, keys))

    def _find_by_columns(self) -> None:
        table, here, lines = self.sheet.table, self.index.fingerprint, np.arange(len(self.keys))
        if all(name in table.domain for name in here.key_columns):
            keys = row_keys(table, here.key_columns, here.key_columns, by_id=False)
            rows = pd.Index(here.keys["plain"].copy()).get_indexer(keys)
            is_told_apart = bool(here.id_column) or np.array_equal(rows, np.arange(here.size))
            found = _by_line(lines, rows, (rows >= 0) & (is_told_apart | ~here.keys["is_duplicate"][rows]))
        elif not (found := rows_by_values(table, lines.tolist(), self.index)):
            raise ValueError(f"Its rows cannot be recognised. Keep the column '{ROW_KEY}' in it, or the rows' ID.")
        self._take(lines.tolist(), found)

    def _take(self, lines: list[int], rows: dict[int, int]) -> None:
        """Rows that only their key speaks for."""
        if (given := sorted(self.given & {*lines})) and (not rows or self._agree(rows) is False):
            raise ValueError(ANOTHER_TABLE)
        if missed := [line for line in given if line not in rows]:
            self._note(f"has answers whose rows were not found, or not told from equal ones: {self._named(missed)}.")
        self.rows |= rows

    def _by_values(self, lines: np.ndarray, keys: np.ndarray) -> dict[int, int]:
        """A salted hash does not outlast a change of its row, but the sheet shows the row."""
        has_id = self.index.id_column in self.sheet.table.domain
        is_sought = (keys["salted"] > 0) & (has_id | ~keys["is_duplicate"])
        return rows_by_values(self.sheet.table, lines[is_sought].tolist(), self.index)

    def _agree(self, rows: Mapping[int, int]) -> bool | None:
        return has_the_same_values(self.sheet.table, rows, self.index)


def _by_line(lines: np.ndarray, rows: np.ndarray, is_taken: np.ndarray) -> dict[int, int]:
    return dict(zip(lines[is_taken].tolist(), rows[is_taken].tolist(), strict=True))


def _cells(table: Table, column: Variable | None) -> list[str]:
    if column is None:
        return [""] * len(table)
    texts, which = texts_of(table, column)
    return np.array([text.strip() for text in texts], dtype=object)[which].tolist()


def _decoded(synonyms: Mapping[str, int], present: Sequence[str], text: str, classes: Sequence[str]) -> int | None:
    for form in (text, text.strip("“”")):
        if (answer := decode_answers([form], classes)[0]) is not None:
            return answer
    if (word := spelling(text)) in synonyms and (name := present[synonyms[word]]) in classes:
        return classes.index(name)
    # A spreadsheet, or Orange, makes a day of "2020-01".
    same = [place for place, name in enumerate(classes) if _moment(name) == _moment(text)]
    return same[0] if len(same) == 1 else None


def _moment(text: str) -> float:
    with suppress(ValueError):
        return TimeVariable("answer").parse(text) if A_DATE.match(text) else np.nan
    return np.nan
