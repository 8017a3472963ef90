"""Answers and picked rows as a workflow stores them, now and in earlier formats.

Each is one JSON text in a dict. A text holds nothing that Orange would pickle, and is quick to copy and compare.
Whatever is written is redacted first, whichever format it was read from.
"""

from __future__ import annotations

import json
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from ..core.features.rows import UNCHECKED
from ..tables.answers.answer_column import NOT_SURE
from ..tables.answers.row_keys import digest
from ..tables.true_labels import label_checksum
from .fingerprint import Fingerprint, Mark, Question
from .frames import StoredFrame
from .log import OWN, AnswerLog, Entry, Sighting
from .matching import match
from .records import CONFIRMED, CORRECTED, UNANSWERED, Pick, StoredRecord
from .redaction import redacted_digest, redacted_mark, redacted_table, with_salted_hash
from .row_index import RowIndex

FORMAT = 6
TICKS, LAST_SEEN = "ticks", "last seen"
OLD_SOURCES = {"own": OWN, "returned": "a returned sheet"}


def stored_log(log: AnswerLog) -> dict[str, Any]:
    if not (log.entries or log.records or log.sent):
        return {}
    log = _redacted(log)
    return {"log": json.dumps(vars(log) | {"format": FORMAT, "tables": [*map(vars, log.tables.values())]})}


def _redacted(log: AnswerLog) -> AnswerLog:
    digests = {digest: redacted_digest(table) for digest, table in log.tables.items()}

    def entry(old: Entry) -> Entry:
        first, *later = (
            seen._replace(table=digests[seen.table], mark=redacted_mark(log.tables[seen.table], seen.mark))
            for seen in old.sightings
        )
        last_seen = next((seen for seen in later if seen != first), None)
        return old._replace(table=first.table, mark=first.mark, last_seen=last_seen)

    def record(old: StoredRecord) -> StoredRecord:
        # A pick that has no salted hash is left with its position. Format 3 has none, and keeps its key.
        picks = (pick._replace(table=digests[pick.table], key=pick.key * (pick.position < 0)) for pick in old.picks)
        frames = (one if digests[one.table] == one.table else one.redacted(digests[one.table]) for one in old.frames)
        return old._replace(picks=tuple(picks), frames=tuple(dict.fromkeys(frames)))

    return AnswerLog(
        {digests[digest]: redacted_table(table) for digest, table in log.tables.items()},
        tuple(map(entry, log.entries)),
        tuple(map(record, log.records)),
        tuple(dict.fromkeys(digests[digest] for digest in log.sent)),
        tuple(dict.fromkeys((digests[old], new) for old, new in log.kept_apart if old in digests)),
    )


def load_log(stored: dict[str, Any]) -> AnswerLog:
    if "log" not in stored:
        return _from_format_3(stored)
    parsed = json.loads(stored["log"])
    log = AnswerLog(
        {table["digest"]: Fingerprint.load(table) for table in parsed["tables"]},
        tuple(_loaded_entry(*entry) for entry in parsed["entries"]),
        tuple(StoredRecord.load(*record) for record in parsed["records"]),
        tuple(parsed["sent"]),
        tuple(map(tuple, parsed["kept_apart"])),
    )
    return log if "format" in parsed else _upgraded(log)


def _loaded_entry(table: str, mark: list[Any], *rest: Any) -> Entry:
    entry = Entry(table, Mark(*mark), *rest)
    if entry.last_seen is None:
        return entry
    seen: Any = Sighting(*entry.last_seen)
    return entry._replace(last_seen=seen._replace(mark=Mark(*seen.mark)))


def _upgraded(log: AnswerLog) -> AnswerLog:
    """Formats up to 5 had no salted hashes, and their picks did not say how they were answered."""
    entries = tuple(one._replace(mark=with_salted_hash(log.tables[one.table], one.mark)) for one in log.entries)
    salted = {(entry.table, entry.mark.key): entry.mark.salted for entry in entries}
    outcomes = {
        (log.tables[entry.table].question, entry.mark.key): CONFIRMED if entry.answer == entry.label else CORRECTED
        for entry in entries
        if entry.label is not None and entry.answer not in (UNCHECKED, NOT_SURE) and not entry.withdrawn_in
    }

    def pick(old: Pick) -> Pick:
        table = log.tables[old.table]
        return old._replace(
            outcome=outcomes.get((table.question, old.key), UNANSWERED),
            salted=salted.get((old.table, old.key)) or with_salted_hash(table, old.mark).salted,
        )

    return replace(
        log,
        tables={digest: _upgraded_table(table) for digest, table in log.tables.items()},
        entries=entries,
        records=tuple(record._replace(picks=tuple(map(pick, record.picks))) for record in log.records),
    )


def _upgraded_table(table: Fingerprint) -> Fingerprint:
    return replace(table, anchors=tuple(with_salted_hash(table, mark) for mark in table.anchors))


def _from_format_3(stored: dict[str, Any]) -> AnswerLog:
    """Format 2 is the same, without records and without how a row was picked."""
    tables: dict[str, Fingerprint] = {}
    old_entries = stored.get("entries", ())
    classes = tuple({name: None for entry in old_entries for name in entry[2:4] if name is not None})

    def table_of(scheme: dict[str, Any]) -> str:
        table = _old_table(scheme, classes)
        return tables.setdefault(table.digest, table).digest

    digests = [table_of(scheme) for scheme in stored.get("schemes", ())]
    entries = tuple(
        Entry(
            digests[scheme], Mark(key), NOT_SURE if answer is None else answer, label, OLD_SOURCES[source], *how
        )._replace(step=step)
        for step, (scheme, key, answer, label, source, *how) in enumerate(old_entries, 1)
    )
    answered, records = {entry.mark.key for entry in entries}, []
    for record in stored.get("records", ()):
        picks: list[Pick] = []
        for scheme, its_picks in record["picks"]:
            table = table_of(scheme)
            picks += (Pick(table, key, -1, *rest) for key, *rest in its_picks)
        frames = tuple(StoredFrame(table_of(scheme), *rest) for scheme, *rest in record["frames"])
        records.append(StoredRecord(record["seed"], any(pick.key in answered for pick in picks), tuple(picks), frames))
    return _upgraded(AnswerLog(tables, entries, tuple(records)))


def _old_table(scheme: dict[str, Any], classes: tuple[str, ...] = ()) -> Fingerprint:
    columns = tuple(scheme["columns"])
    name = f"{digest(repr(sorted(scheme.items()))) >> 24:010x}"
    return Fingerprint(name, Question((), scheme["target"]), columns[0] if scheme["id"] else "", columns, (), classes)


def stored_picks(index: RowIndex, rows: np.ndarray) -> dict[str, Any]:
    """Ticked rows, as a widget holds them. A file gets what `redacted_picks` leaves of them."""
    return {TICKS: _ticks_text(index.fingerprint, index.short_marks(rows))}


def redacted_picks(picked: dict[str, Any]) -> dict[str, Any]:
    """A tick of format 4 or 5 that has no salted hash is left with its position."""
    return picked | {name: _redacted_ticks(picked[name]) for name in (TICKS, LAST_SEEN) if name in picked}


@lru_cache(4)  # each answer writes the recovery file
def _redacted_ticks(text: str) -> str:
    table, marks = _loaded_ticks(text)
    return _ticks_text(redacted_table(table), [redacted_mark(table, mark)._replace(key=0) for mark in marks])


def followed_picks(picked: dict[str, Any], index: RowIndex) -> dict[str, Any]:
    """With the ticked rows as they are in this table. Ticks of formats 1 to 3 give way to them."""
    if not picked or any(table.digest == index.fingerprint.digest for table, _ in _ticks(picked)):
        return picked
    if not len(rows := picked_rows(picked, index)):
        return picked
    here = stored_picks(index, rows)
    return picked | {LAST_SEEN: here[TICKS]} if TICKS in picked else here


def picked_rows(picked: dict[str, Any], index: RowIndex) -> np.ndarray:
    """Format 1 stored row numbers, which hold only for the very labels that it took a checksum of."""
    if TICKS in picked:
        ticks = _ticks(picked)
    elif "keys" in picked:
        ticks = [(_old_table(picked["scheme"]), [Mark(key) for key in picked["keys"]])]
    else:
        is_same = bool(picked) and picked["labels"] == label_checksum(index.data.Y)
        return np.array(picked["rows"] if is_same and max(picked["rows"], default=0) < len(index.data) else [], np.intp)
    rows: list[int] = []
    for table, marks in ticks:
        if (found := match(table, index, marks, "ticks")).is_same_table:
            rows += (found.find(mark)[0] for mark in marks)
    return np.array([row for row in dict.fromkeys(rows) if row >= 0], dtype=np.intp)


def _ticks_text(table: Fingerprint, marks: list[Mark]) -> str:
    return json.dumps([vars(table), [[mark.key, mark.position, mark.twins, mark.salted] for mark in marks]])


def _ticks(picked: dict[str, Any]) -> list[tuple[Fingerprint, list[Mark]]]:
    """In the table that they were ticked in, and in the one that they were last seen in."""
    return [_loaded_ticks(picked[name]) for name in (TICKS, LAST_SEEN) if name in picked]


def _loaded_ticks(text: str) -> tuple[Fingerprint, list[Mark]]:
    stored, marks = json.loads(text)
    table = Fingerprint.load(stored)
    if "salt" not in stored:
        return _upgraded_table(table), [with_salted_hash(table, Mark(*mark)) for mark in marks]
    return table, [Mark(key, row, twins, salted=salted) for key, row, twins, salted in marks]
