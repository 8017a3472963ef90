"""Answers and ticked rows of the formats 1 to 6, as a log of today. No other module knows these formats.

Format 1 has only ticks, by row number. Formats 2 and 3 know a row by a plain key, and a table by its columns' names.
Formats 4 and 5 are one JSON text, with positions, checksums and the hashes of cells. Format 6 has salted hashes in
place of those. The first three are brought to the layout of that text, and then all are read alike.
"""

from __future__ import annotations

import base64
import json
import re
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from ..core.features.rows import UNCHECKED
from ..core.truth.record import NOT_PICKED
from ..tables.answers.answer_column import NO_CLASS, NOT_SURE
from ..tables.answers.row_keys import content_columns, digest
from ..tables.phrases import count_of
from .fingerprint import KEY, NO_LABEL, Fingerprint, Part, Question, joined, salted_hashes
from .log import ENTRY, NO_TABLE, AnswerLog
from .records import CONFIRMED, CORRECTED, PICK, UNANSWERED, StoredFrame, StoredRecord, unpacked
from .row_index import RowIndex

DAMAGE = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, zlib.error)
SOURCES = {"own": "", "returned": "a returned sheet"}
# By which the items of a broken JSON text are found
BEGINNINGS = {
    "tables": r'\{"digest"',
    "entries": r'\["r?[0-9a-f]{10}", \[\d',
    "records": r"\[-?\d+, (true|false), \[",
}


def migrated(stored: dict[str, Any]) -> tuple[AnswerLog, str]:
    """And what could not be read of it, in words."""
    if not stored:
        return AnswerLog(), ""
    if "log" in stored:
        try:
            parsed = json.loads(stored["log"])
        except ValueError:
            return _Reader(_salvaged(stored["log"])).log, "the part where the text is broken"
    else:
        parsed = _from_schemes(stored) if "schemes" in stored else _from_ticks(stored)
    reader = _Reader(parsed)
    return reader.log, " and ".join(count_of(reader.lost.count(kind), kind) for kind in dict.fromkeys(reader.lost))


def old_key_columns(index: RowIndex) -> tuple[str, ...]:
    """Those from which a sheet of format 2 or 3 has its keys, if its table had no ID."""
    return tuple(content_columns(index.data.domain, features_only=index.is_labeled is not None))


def _salvaged(text: str) -> dict[str, Any]:
    parsed: dict[str, Any] = {name: [] for name in BEGINNINGS}
    for name, beginning in BEGINNINGS.items():
        for found in re.finditer(beginning, text):
            with suppress(ValueError):
                parsed[name].append(json.JSONDecoder().raw_decode(text, found.start())[0])
    return parsed


def _from_schemes(stored: dict[str, Any]) -> dict[str, Any]:
    """Format 3. Format 2 is the same, without records and without how a row was picked."""
    classes = [*{name: None for entry in stored["entries"] for name in entry[2:4] if isinstance(name, str)}]
    tables: dict[str, Any] = {}

    def table_of(scheme: dict[str, Any]) -> str:
        table: dict[str, Any] = _from_scheme(scheme) | {"classes": classes}
        return tables.setdefault(table["digest"], table)["digest"]

    def entry(step: int, scheme: int, key: int, answer: Any, label: Any, source: str, how: int = NOT_PICKED) -> list:
        answer = NOT_SURE if answer is None else answer
        return [table_of(stored["schemes"][scheme]), [key], answer, label, SOURCES[source], how, "", step, 0]

    entries: list[list] = []
    for step, old in enumerate(stored["entries"], 1):
        entries.append([])  # which is then counted as lost
        with suppress(*DAMAGE):
            entries[-1] = entry(step, *old)
    answered, records = {one[1][0] for one in entries if one}, []
    for record in stored.get("records", ()):
        picks = [[table_of(scheme), key, -1, *rest] for scheme, its in record["picks"] for key, *rest in its]
        frames = [[table_of(scheme), *rest] for scheme, *rest in record["frames"]]
        records.append([record["seed"], any(pick[1] in answered for pick in picks), picks, frames])
    return {"tables": [*tables.values()], "entries": entries, "records": records}


def _from_scheme(scheme: dict[str, Any]) -> dict[str, Any]:
    return {
        "digest": f"{digest(repr(sorted(scheme.items()))) >> 24:010x}",
        "question": [[], scheme["target"]],
        "id_column": scheme["columns"][0] if scheme["id"] else "",
        "columns": scheme["columns"],
    }


def _from_ticks(stored: dict[str, Any]) -> dict[str, Any]:
    """Of format 6, the ticks as they were last seen come beside those that were made."""
    if "ticks" in stored:
        sets = [json.loads(stored[name]) for name in ("ticks", "last seen") if name in stored]
        sets = [
            (table, [[*mark[:3], None, "", "", *mark[3:]] if "salt" in table else mark for mark in marks])
            for table, marks in sets
        ]
    elif "keys" in stored:
        sets = [(_from_scheme(stored["scheme"]), [[key] for key in stored["keys"]])]
    else:
        table = _from_scheme({"target": "", "id": False, "columns": []})
        table |= {"size": max(stored["rows"], default=0) + 1, "labels_in_order": stored["labels"]}
        sets = [(table, [[0, row] for row in stored["rows"]])]
    entries = [
        [one["digest"], mark, UNCHECKED, None, "", NOT_PICKED, "", 1, 0] for one, marks in sets for mark in marks
    ]
    return {"tables": [table for table, _ in sets], "entries": entries, "records": []}


class _Table:
    """It collects the keys of a table's rows, which the old formats repeat wherever they refer to one."""

    def __init__(self, number: int, stored: dict[str, Any]) -> None:
        columns, name = stored["question"]
        parts = [
            Part(tuple(part[0]), int(part[1]), int(part[3]), float(part[4]), *part[5:])
            for part in stored.get("parts", ())
        ]
        same = ("size", "in_any_order", "in_order", "ids_in_order", "labels_in_order", "skips_id")
        self.number, self.is_salted = number, "salt" in stored
        self.table = Fingerprint(
            stored["digest"].removeprefix("r"),
            Question(tuple(columns), "" if not columns and name == "Consensus" else name),
            stored["id_column"],
            tuple(stored["columns"]),
            tuple(stored.get("other_columns", ())),
            tuple(stored.get("classes", ())),
            parts=tuple(parts),
            salt=stored.get("salt", stored["digest"]),
            duplicate_rate=float(stored.get("twin_rate", 0)),
            **{name: stored[name] for name in same if name in stored},
        )
        self.keys: dict[int, list[Any]] = {}  # by position: the fields of KEY that follow it
        self.cells: dict[int, np.ndarray] = {}
        self.unplaced: dict[tuple[int, ...], int] = {}
        for mark in stored.get("anchors", ()):
            self.keys[self.position(*mark)][-1] = True

    def code(self, name: str | int | None) -> int:
        if isinstance(name, str):
            return self.table.classes.index(name)
        return {None: NO_LABEL, UNCHECKED: UNCHECKED, NOT_SURE: NOT_SURE, NO_CLASS: NO_CLASS}[name]

    def position(
        self,
        plain: int,
        position: int = -1,
        twins: int = 0,
        label: Any = None,
        _name: str = "",
        cells: str = "",
        salted: int = 0,
    ) -> int:
        """Bit i of ``twins`` says that another row equals this one but for part i, and the next that one is equal."""
        parts = self.table.parts
        if position >= self.table.size:
            raise ValueError(position)
        position = self._unplaced(plain, salted) if position < 0 else position
        is_duplicate = bool(parts) and twins >> (len(parts) - (not parts[-1].columns)) != 0
        key: list[Any] = [np.uint64(salted), np.uint64(plain), self.code(label), is_duplicate, False]
        self.keys[position] = [*map(max, self.keys.get(position, key), key)]
        if cells:
            self.cells[position] = np.frombuffer(base64.b64decode(cells), dtype="<u4").reshape(len(parts))
            # Those other rows are made up, so that this one is not taken to be alone.
            for part in (part for part in range(len(parts) + 1) if twins >> part & 1):
                self.keys[other := self._unplaced(position, part, 0)] = [0, 0, NO_LABEL, True, False]
                self.cells[other] = self.cells[position] ^ (np.arange(len(parts)) == part)
        return position

    def _unplaced(self, *name: int) -> int:
        return self.unplaced.setdefault(name, -1 - len(self.unplaced))

    def fingerprint(self) -> Fingerprint:
        table = replace(self.table, keys=np.array([(at, *self.keys[at]) for at in sorted(self.keys)], dtype=KEY))
        if self.is_salted or not table.parts:
            return table
        cells, plain = np.zeros((len(table.parts), len(table.keys)), dtype=np.uint32), table.keys["plain"]
        for position, its_cells in self.cells.items():
            cells[:, table.places_of(np.array(position))] = its_cells
        # The key of an ID is not enough for a salted hash: that takes the other cells too.
        salted = salted_hashes(table.salt, plain, joined(cells[table.hashed_parts if table.id_column else []]))[0]
        table.keys["salted"] = salted * ((plain > 0) & (cells.any(axis=0) | (not table.id_column)))
        return replace(table, cells=cells).with_salted_checksums()


class _Reader:
    """An item that cannot be read is left out, and its kind is put in ``lost``."""

    def __init__(self, parsed: dict[str, Any]) -> None:
        self.lost: list[str] = []
        self.tables: dict[str, _Table] = {}
        self.texts, self.outcomes = {"": 0}, dict[tuple, int]()
        self._each(self._table, parsed["tables"], "table")
        entries = np.array(self._each(self._entry, parsed["entries"], "answer"), dtype=ENTRY)
        records = tuple(self._each(self._record, parsed["records"], "record of random draws"))
        tables = {table.number: table.fingerprint() for table in self.tables.values()}
        sent = frozenset(self.tables[name].number for name in parsed.get("sent", ()) if name in self.tables)
        self.log = AnswerLog(entries, tables, records, tuple(self.texts), sent=sent)

    def _each(self, read: Callable[[Any], Any], items: Iterable[Any], kind: str) -> list[Any]:
        found = []
        for item in items:
            try:
                found.append(read(item))
            except DAMAGE:
                self.lost.append(kind)
        return found

    def _table(self, stored: dict[str, Any]) -> None:
        self.tables.setdefault(stored["digest"], _Table(len(self.tables) + 1, stored))

    def _place(self, name: str, mark: list[Any], answer: str | int, label: str | None) -> tuple[int, ...]:
        table = self.tables[name]
        return table.number, table.position(*mark), table.code(answer), table.code(label)

    def _entry(self, old: list[Any]) -> np.ndarray:
        name, mark, answer, label, source, picked_by, comment, step, withdrawn_in, *last_seen = old
        given = self._place(name, mark, answer, label)
        last = self._place(*last_seen[0]) if any(last_seen) else given
        if label is not None and answer not in (UNCHECKED, NOT_SURE) and not withdrawn_in:
            self.outcomes[self.tables[name].table.question, mark[0]] = CONFIRMED if answer == label else CORRECTED
        texts = (self.texts.setdefault(str(text), len(self.texts)) for text in (source, comment))
        return np.array((given, last, NO_TABLE, *texts, picked_by, step, withdrawn_in), dtype=ENTRY)

    def _pick(
        self,
        name: str,
        plain: int,
        position: int,
        how: int,
        draw: int,
        chance: float,
        outcome: Any = None,
        salted: int = 0,
    ) -> tuple[Any, ...]:
        table = self.tables[name]
        if outcome is None:
            outcome = self.outcomes.get((table.table.question, plain), UNANSWERED)
        return table.number, table.position(plain, position, salted=salted), how, draw, chance, outcome

    def _record(self, old: list[Any]) -> StoredRecord:
        seed, is_answered, picks, old_frames = old
        frames = []
        for name, *fields in old_frames:
            table = self.tables[name]
            frame = StoredFrame(table.number, *fields[:7])
            for text in filter(None, (frame.by_hash, frame.by_position, frame.with_labels)):
                unpacked(text)  # to meet any damage now
            frames.append(frame._replace(is_salted=table.is_salted and bool(table.table.parts)))
        return StoredRecord(seed, is_answered, np.array([self._pick(*pick) for pick in picks], PICK), tuple(frames))
