"""Every answer with its source and its state, as users see it and send it out."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from Orange.data import Table

from ..core.features.rows import UNCHECKED
from ..tables.answers.answer_column import ANSWER, NO_CLASS, NO_CLASS_TEXT, NOT_SURE, NOT_SURE_TEXT
from ..tables.answers.row_keys import ROW_KEY
from ..tables.outputs import from_records
from .comparison import ABSENT, CHANGED, FOUND, OTHER_TABLE, TWIN
from .located import CLASS_IS_GONE, NOW_POSITIVE, OTHER_QUESTION, Located
from .log import AnswerLog, Entry
from .sheets import COMMENT, key_text

HERE, COUNTS, OVERRULED, KEPT = "this widget", "counts", "overruled", "kept"
STATE_WORDS = {
    ABSENT: "row not found",
    OTHER_TABLE: "set aside: perhaps another table",
    TWIN: "set aside: one of several equal rows",
    CHANGED: "set aside: the row has changed",
    CLASS_IS_GONE: "the class is gone",
    NOW_POSITIVE: "the row is now a labeled positive",
}


class Line(NamedTuple):
    """What one source last said about one row."""

    places: tuple[int, ...]  # in the log, with what it said before
    row: int  # -1 unless it is certain
    name: str
    answer: str
    source: str
    state: str
    comment: str


def answer_text(answer: str | int, classes: Sequence[str] = ()) -> str:
    if isinstance(answer, str):
        return answer
    return classes[answer] if answer >= 0 else {NOT_SURE: NOT_SURE_TEXT, NO_CLASS: NO_CLASS_TEXT, UNCHECKED: ""}[answer]


def old_name(entry: Entry) -> str:
    """Of the row, in the table that it was last seen in. A workflow does not store its ID."""
    mark = entry.sightings[-1].mark
    return mark.name or (f"Row {mark.position + 1}" if mark.position >= 0 else "a row")


def lines_of(log: AnswerLog, located: Located | None) -> list[Line]:
    """The latest first. Without a table, nothing is known of their rows."""
    groups: dict[tuple, list[int]] = defaultdict(list)
    for place, entry in enumerate(log.entries):
        if not entry.withdrawn_in:
            is_found = located is not None and located.states[place] == FOUND
            row = (located.rows[place],) if located and is_found else (log.tables[entry.table].question, entry.row_key)
            groups[entry.source, *row].append(place)
    return [_line(log, located, tuple(places)) for places in sorted(groups.values(), key=lambda places: -places[-1])]


def _line(log: AnswerLog, located: Located | None, places: tuple[int, ...]) -> Line:
    place = next((place for place in reversed(places) if log.entries[place].answer != UNCHECKED), places[-1])
    entry, comment = log.entries[place], log.entries[places[-1]].comment
    row, name, answer, state = -1, old_name(entry), answer_text(entry.answer), KEPT
    if located is not None and located.states[place] == FOUND:
        row, given = located.rows[place], located.given[place]
        name, answer = located.index.name_of(row), answer_text(given, located.index.fingerprint.classes)
        state = "comment" if given == UNCHECKED else COUNTS if given == located.answers[row] else OVERRULED
    elif located is not None and located.states[place] == OTHER_QUESTION:
        state = f"about {log.tables[entry.table].question}"
    elif located is not None:
        state = STATE_WORDS[located.states[place]]
    return Line(places, row, name, answer, entry.source or HERE, state, comment)


def answers_table(located: Located) -> Table | None:
    """Another widget can take it in as a sheet. There the later line wins, so overruled ones come first."""
    log, index, records = located.log, located.index, []
    lines = sorted(lines_of(log, located), key=lambda line: (line.state != OVERRULED, line.places[-1]))
    marks = index.short_marks(np.array([max(line.row, 0) for line in lines], dtype=np.intp))
    for line, mark in zip(lines, marks, strict=True):
        seen = log.entries[line.places[-1]].sightings[-1]
        table, mark = (index.fingerprint, mark) if line.row >= 0 else (log.tables[seen.table], seen.mark)
        key = key_text(table, mark, is_salted=not mark.key)
        records.append((line.name, line.answer, line.source, line.state, line.comment, key))
    return from_records("Answers", ("Row", ANSWER, "Source", "State", COMMENT, ROW_KEY), (), records) if lines else None
