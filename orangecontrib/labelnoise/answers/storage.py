"""A log as a workflow stores it: lines of JSON, each under its own checksum, so that damage stays where it is.

A text holds nothing that Orange would pickle, and is quick to copy and compare.
"""

from __future__ import annotations

import json
import zlib
from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np

from ..core.features.rows import UNCHECKED
from ..tables.phrases import count_of
from .fingerprint import KEY, NO_LABEL, Fingerprint, Part, Question
from .log import ENTRY, AnswerLog
from .migration import DAMAGE, migrated
from .records import PICK, StoredFrame, StoredRecord, packed, unpacked

FORMAT = 7
NOT_IN_ITS_LINE = ("keys", "cells", "label_salts", "names")  # of a fingerprint
FEWEST_IN_A_LINE, MOST_LINES = 16, 64


def stored_log(log: AnswerLog) -> dict[str, Any]:
    stored: dict[str, Any] = {"unread": [*map(list, log.unread)]} if log.unread else {}
    if not (len(log.entries) or log.records or log.sent):
        return stored
    log, lines = log.closed(), list[list[Any]]()
    for number, table in log.tables.items():
        lines.append(["table", number, {name: one for name, one in vars(table).items() if name not in NOT_IN_ITS_LINE}])
        lines += (["keys", number, packed(keys)] for keys in _pieces(_redacted_keys(log, number)))
    for entries in _pieces(log.entries):
        used = np.flatnonzero(np.bincount(np.r_[entries["source"], entries["comment"]])).tolist()
        lines.append(["entries", [(code, log.texts[code]) for code in used], packed(entries)])
    for seed, is_answered, picks, frames in log.records:
        # A filter of plain keys gives IDs away, so it is stored only where nothing else tells the frame's rows.
        frames = tuple(one._replace(by_hash="") if one.by_position and not one.is_salted else one for one in frames)
        lines.append(["record", seed, is_answered, packed(picks), frames])
    lines.append(["sheets", log.files, sorted(log.sent), sorted(log.kept_apart)])
    texts = (json.dumps(line, separators=(",", ":")) for line in lines)
    sizes = {"n_entries": len(log.entries), "n_records": len(log.records)}
    # An earlier release fails on this "log". Under another name it would see no answers, and save over them.
    return stored | sizes | {"format": FORMAT, "log": [_checksum(text) + text for text in texts]}


def _redacted_keys(log: AnswerLog, number: int) -> np.ndarray:
    """A row keeps its label only if it is answered or an anchor, and an anchor does not keep its position."""
    keys = log.tables[number].keys

    def is_answered(kind: str) -> np.ndarray:
        places = log.entries[kind]
        is_here = (places["table"] == number) & (places["answer"] != UNCHECKED)
        return np.isin(keys["position"], places["position"][is_here])

    is_used = np.isin(keys["position"], log.positions_in(number))
    keys, anchors = keys.compress(is_used), keys.compress(keys["is_anchor"] & ~is_used)
    # A plain key is stored only where an answer has nothing else to be found by.
    keys["plain"] *= (keys["salted"] == 0) & ((was_last_here := is_answered("last")) | (keys["position"] < 0))
    keys["label"][~(was_last_here | is_answered("given") | keys["is_anchor"])] = NO_LABEL
    anchors = anchors[np.argsort(anchors["salted"])]
    anchors["position"], anchors["plain"] = keys["position"].min(initial=0) + np.arange(-len(anchors), 0), 0
    return np.concatenate([anchors, keys])


def _pieces(values: np.ndarray) -> list[np.ndarray]:
    return np.array_split(values, np.clip(len(values) // FEWEST_IN_A_LINE, 1, MOST_LINES))


def _checksum(text: str) -> str:
    return f"{zlib.crc32(text.encode()):08x}"


def load_log(stored: Any) -> AnswerLog:
    """Of any format. If some of it cannot be read, the log has the rest, and keeps the damaged one in ``unread``."""
    unread: tuple[tuple[str, Any], ...] = ()
    try:
        unread = tuple((str(lost), damaged) for lost, damaged in stored.get("unread", ()))
        stored = {name: value for name, value in stored.items() if name != "unread"}
        if stored.get("format", FORMAT) > FORMAT:
            log, lost = AnswerLog(), "everything, since a later release of this add-on saved it"
        else:
            log, lost = _read(stored) if "format" in stored else migrated(stored)
    except DAMAGE:
        log, lost = AnswerLog(), "everything"
    return replace(log, unread=(*unread, (lost, stored)) if lost else unread)


def _read(stored: dict[str, Any]) -> tuple[AnswerLog, str]:
    """And what was lost, in words."""
    lines, n_damaged = defaultdict(list), 0
    for line in map(str, stored["log"]):
        if line[:8] == _checksum(line[8:]):
            kind, *content = json.loads(line[8:])
            lines[kind].append(content)
        else:
            n_damaged += 1
    tables = {number: _fingerprint(**fields) for number, fields in lines["table"]}
    entries = np.concatenate([np.zeros(0, ENTRY), *(unpacked(text, ENTRY) for _, text in lines["entries"])])
    for kind, other in (("given", "last"), ("last", "given")):
        is_lost = ~np.isin(entries[kind]["table"], [*tables])
        entries[kind][is_lost] = entries[other][is_lost]
    entries = entries[np.isin(entries["given"]["table"], [*tables])]
    texts = {0: ""} | {code: text for pairs, _ in lines["entries"] for code, text in pairs}
    every_record = (
        StoredRecord(seed, is_answered, unpacked(picks, PICK), tuple(StoredFrame(*frame) for frame in frames))
        for seed, is_answered, picks, frames in lines["record"]
    )
    records = tuple(record for record in every_record if record.tables <= tables.keys())
    files, sent, kept_apart = lines["sheets"][0] if lines["sheets"] else ({}, (), ())
    in_order = tuple(texts.get(code, "") for code in range(max(texts) + 1))
    log = AnswerLog(entries, tables, records, in_order, files, frozenset(sent), frozenset(map(tuple, kept_apart)))
    for number, table in tables.items():
        # A row whose key was lost still has its position.
        by_position = np.zeros(len(positions := log.positions_in(number)), KEY)
        by_position["position"], by_position["label"] = positions, NO_LABEL
        keys = [unpacked(text, KEY) for owner, text in lines["keys"] if owner == number]
        tables[number] = table.with_keys(np.concatenate([*keys, by_position]))
    n_entries, n_records = stored.get("n_entries", 0) - len(entries), stored.get("n_records", 0) - len(records)
    lost = [count_of(n_entries, "answer")] * (n_entries > 0) + ["a record of random draws"] * (n_records > 0)
    return log, " and ".join(lost) or "details by which rows and sheets are recognised" * bool(n_damaged)


def _fingerprint(question: list[Any], parts: list[Any], **fields: Any) -> Fingerprint:
    fields = {name: tuple(value) if isinstance(value, list) else value for name, value in fields.items()}
    in_parts = tuple(Part(tuple(columns), *rest) for columns, *rest in parts)
    return Fingerprint(question=Question(tuple(question[0]), question[1]), parts=in_parts, **fields)
