"""Taking sheets into a log: whose each one is, and which of its answers are new."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import NamedTuple

import numpy as np

from ..core.features.rows import UNCHECKED
from ..tables.answers.row_keys import digest
from ..tables.phrases import count_of
from .comparison import FOUND
from .log import OWN, AnswerLog, row_ids
from .returned import SheetReader
from .workbook import Sheet

# Where no path tells two files apart, a corrected copy changes at most this share of the answers, or one.
MOST_CORRECTED = 0.2


class _Line(NamedTuple):
    place: int  # among the entries that it comes from
    answer: int
    comment: int
    is_withdrawn: bool


def take_in(
    log: AnswerLog, sheets: Sequence[Sheet], synonyms: Mapping[str, int], units: np.ndarray | None = None
) -> tuple[AnswerLog, list[str]]:
    """The log with those of the sheets' answers that it does not yet have, and what was amiss."""
    read, notes = {}, []
    for sheet in sheets:
        try:
            reader = SheetReader(log, sheet, synonyms, units)
            read[sheet], log = reader.entries(), reader.log
            notes += reader.notes
        except ValueError as error:
            notes.append(f"No answers were taken from '{sheet.name}'. {error}")
    read = {sheet: entries for sheet, entries in read.items() if len(entries)}
    sources = _sources(log, read)
    for sheet, (name, n_changed) in sources.items():
        log, (source,) = log.with_texts([name])
        # A link brings its sheet again and again, and must not overrule what came after it each time.
        standing = {other for other, _ in sources.values()} | {*log.files}
        if sheet.path is not None:
            log, standing = replace(log.without_withdrawn([source]), files={**log.files, name: _file(sheet)}), set()
        read[sheet]["source"] = source
        log = log.with_entries(read[sheet][_new_lines(log, read[sheet], standing)])
        if n_changed:
            notes.append(
                f"The sheet '{name}' has replaced {count_of(n_changed, 'answer')} of its earlier copy. If the two are "
                "from different colleagues, give them different names and open both again."
            )
    return log, notes


def namesakes(log: AnswerLog, name: str) -> list[int]:
    """The sources of the sheets with this name."""
    return [code for code, text in enumerate(log.texts) if re.fullmatch(rf"{re.escape(name)}( #\d+)?", text)]


def _sources(log: AnswerLog, read: Mapping[Sheet, np.ndarray]) -> dict[Sheet, tuple[str, int]]:
    """Each sheet's name as a source, and how many of that source's answers it changes.

    A sheet is a copy of an earlier one with its name if it answers the same rows and has the same path.
    """
    earlier, fits = _by_source(log), []
    for number, (sheet, entries) in enumerate(read.items()):
        lines = _by_row(entries)
        for source in earlier.keys() & namesakes(log, sheet.name):
            old, name = earlier[source], log.texts[source]
            shared = lines.keys() & old.keys()
            n_changed = sum(old[row].answer not in (lines[row].answer, UNCHECKED) for row in shared)
            if sheet.path is not None and name in log.files:
                may_be_a_copy = log.files[name] == _file(sheet)
            else:
                may_be_a_copy = n_changed <= max(1, MOST_CORRECTED * len(shared))
            if may_be_a_copy and 2 * len(shared) >= min(len(lines), len(old)):
                fits.append((n_changed, -len(shared), number, name, sheet))
    sources: dict[Sheet, tuple[str, int]] = {}
    for n_changed, _, _, name, sheet in sorted(fits):
        if sheet not in sources and name not in dict(sources.values()):
            sources[sheet] = name, n_changed
    for sheet in (sheet for sheet in read if sheet not in sources):
        taken = {*(log.texts[source] for source in earlier), *dict(sources.values())}
        names = (f"{sheet.name} #{number}" if number > 1 else sheet.name for number in count(1))
        sources[sheet] = next(name for name in names if name not in taken), 0
    return {sheet: sources[sheet] for sheet in read}


def _new_lines(log: AnswerLog, entries: np.ndarray, standing: Collection[str]) -> list[int]:
    """An answer is new if its source has changed it, or if a sheet that came in between said otherwise."""
    earlier, new = _by_source(log), []
    for row, line in _by_row(entries).items():
        said = {source: lines[row] for source, lines in earlier.items() if row in lines}
        own = said.get(entries["source"][0])
        if own is None or (own.answer, own.comment) != (line.answer, line.comment):
            new.append(line.place)
            continue
        latest, source = max((other, source) for source, other in said.items())
        is_overruled = latest.answer != line.answer and log.texts[source] not in standing
        if is_overruled and not (own.is_withdrawn or latest.is_withdrawn):
            new.append(line.place)
    return sorted(new)


def _by_source(log: AnswerLog) -> dict[int, dict[int, _Line]]:
    places = defaultdict(list)
    for place in np.flatnonzero(log.entries["source"] != OWN).tolist():
        places[int(log.entries["source"][place])].append(place)
    return {source: _by_row(log.entries[its], its) for source, its in places.items()}


def _by_row(entries: np.ndarray, places: Iterable[int] | None = None) -> dict[int, _Line]:
    """The latest for each row. One that is away goes by its place on the sheet."""
    where = np.where(entries["state"] == FOUND, entries["last"], entries["given"])
    fields = (where["answer"], entries["comment"], entries["withdrawn_in"] > 0)
    lines = map(_Line, places or count(), *(field.tolist() for field in fields))
    return dict(zip(row_ids(where).tolist(), lines, strict=True))


def _file(sheet: Sheet) -> int:
    """So short that many paths share it, since a path may hold a name."""
    assert sheet.path is not None
    return digest(str(sheet.path.resolve())) >> 44
