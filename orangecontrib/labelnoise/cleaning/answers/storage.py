"""Answers and picked rows as a workflow stores them, now and in earlier formats.

Each is one JSON text in a dict. A text holds nothing that Orange would pickle, and is quick to copy and compare.
"""

from __future__ import annotations

import json
from typing import Any

import numpy as np

from ...tables.answers.answer_column import NOT_SURE
from ...tables.answers.row_keys import digest
from ..corrected_scores import label_checksum
from .fingerprint import Fingerprint, Mark, Question
from .log import OWN, AnswerLog, Entry
from .matching import match
from .records import Pick, StoredFrame, StoredRecord
from .row_index import RowIndex

OLD_SOURCES = {"own": OWN, "returned": "a returned sheet"}


def stored_log(log: AnswerLog) -> dict[str, Any]:
    if not (log.entries or log.records or log.sent):
        return {}
    return {"log": json.dumps(vars(log) | {"tables": [vars(table) for table in log.tables.values()]})}


def load_log(stored: dict[str, Any]) -> AnswerLog:
    if "log" not in stored:
        return _from_format_3(stored)
    log = json.loads(stored["log"])
    return AnswerLog(
        {table["digest"]: Fingerprint.load(table) for table in log["tables"]},
        tuple(Entry(table, Mark(*mark), *rest) for table, mark, *rest in log["entries"]),
        tuple(StoredRecord.load(*record) for record in log["records"]),
        tuple(log["sent"]),
        tuple(map(tuple, log["kept_apart"])),
    )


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
    return AnswerLog(tables, entries, tuple(records))


def _old_table(scheme: dict[str, Any], classes: tuple[str, ...] = ()) -> Fingerprint:
    columns = tuple(scheme["columns"])
    name = f"{digest(repr(sorted(scheme.items()))) >> 24:010x}"
    return Fingerprint(name, Question((), scheme["target"]), columns[0] if scheme["id"] else "", columns, (), classes)


def stored_picks(index: RowIndex, rows: np.ndarray) -> dict[str, Any]:
    return {"ticks": json.dumps([vars(index.fingerprint), [mark[:3] for mark in index.short_marks(rows)]])}


def picked_rows(picked: dict[str, Any], index: RowIndex) -> np.ndarray:
    """Format 1 stored row numbers, which hold only for the very labels that it took a checksum of."""
    if "ticks" in picked:
        stored, short_marks = json.loads(picked["ticks"])
        table, marks = Fingerprint.load(stored), [Mark(*mark) for mark in short_marks]
    elif "keys" in picked:
        table, marks = _old_table(picked["scheme"]), [Mark(key) for key in picked["keys"]]
    else:
        is_same = bool(picked) and picked["labels"] == label_checksum(index.data.Y)
        return np.array(picked["rows"] if is_same and max(picked["rows"], default=0) < len(index.data) else [], np.intp)
    found = match(table, index, marks, "ticks")
    rows = np.array([found.find(mark)[0] for mark in marks] if found.is_same_table else [], dtype=np.intp)
    return rows[rows >= 0]
