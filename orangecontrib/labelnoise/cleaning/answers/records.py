"""The records of picks that a widget stores in its workflow."""

from __future__ import annotations

import base64
import zlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...core.audit.record import DRAWN, NOT_PICKED, Frame, Record
from .fingerprint import Mark
from .matching import Match
from .row_index import RowIndex

# A frame's rows are stored as one bit each, at a place given by their key. With this many places for each row,
# under 2% of added rows are taken for old ones, and the compressed bits take about 2 bytes a row.
PLACES_PER_ROW = 64
MOST_WITHOUT_ANSWERS = 3


class Pick(NamedTuple):
    table: str  # a digest
    key: int
    position: int
    picked_by: int
    draw: int
    probability: float

    @property
    def mark(self) -> Mark:
        return Mark(self.key, self.position)


class StoredFrame(NamedTuple):
    table: str
    first: int
    last: int
    size: int
    by_key: str  # its members, as compressed bits
    by_position: str = ""  # which outlast a change of the keys; format 3 did not have them


class StoredRecord(NamedTuple):
    """There is one for each table that rows were drawn from."""

    seed: int
    is_answered: bool
    picks: tuple[Pick, ...] = ()
    frames: tuple[StoredFrame, ...] = ()

    @classmethod
    def load(cls, seed: int, is_answered: bool, picks: list[Any], frames: list[Any]) -> StoredRecord:
        return cls(seed, is_answered, tuple(map(Pick._make, picks)), tuple(map(StoredFrame._make, frames)))

    @property
    def tables(self) -> set[str]:
        return {pick.table for pick in self.picks} | {frame.table for frame in self.frames}

    def rows(self, matches: Mapping[str, Match], answered: Mapping[int, int]) -> Iterator[int]:
        """Of each pick, or -1. ``answered`` has rows by key, since an answer also finds a row that was edited."""
        for pick in self.picks:
            found = matches[pick.table]
            row = found.find(pick.mark)[0] if found.is_same_table else -1
            yield answered.get(pick.key, -1) if row < 0 and found.is_same_table else row

    def in_table(self, n_rows: int, matches: Mapping[str, Match], answered: Mapping[int, int]) -> Record | None:
        """None if it cannot be told which rows the draws were made from."""
        record, frames = Record.empty(n_rows), []
        for row, pick in zip(self.rows(matches, answered), self.picks, strict=True):
            if row >= 0:
                record.picked_by[row], record.draw[row], record.probability[row] = pick[3:]
        for frame in self.frames:
            if (members := _members(frame, matches[frame.table], n_rows)) is None:
                return None
            members |= (record.picked_by == DRAWN) & (frame.first <= record.draw) & (record.draw <= frame.last)
            frames.append(Frame(frame.first, frame.last, frame.size, members))
        return Record(record.picked_by, record.draw, record.probability, tuple(frames))

    def updated(
        self, record: Record, index: RowIndex, matches: Mapping[str, Match], answered: Mapping[int, int]
    ) -> StoredRecord:
        """The picks of absent rows stay, and so do the frames that may hold some."""
        absent = [pick for pick, row in zip(self.picks, self.rows(matches, answered), strict=True) if row < 0]
        rows, table = np.flatnonzero(record.picked_by != NOT_PICKED), index.fingerprint.digest
        columns = (index.own_keys[rows], rows, record.picked_by[rows], record.draw[rows], record.probability[rows])
        picks = (Pick(table, *pick) for pick in zip(*(column.tolist() for column in columns), strict=True))
        whole = {frame.first for frame in record.frames if frame.members.sum() == frame.size}
        kept = {
            old.first: old
            for old in self.frames
            if old.table == table or (matches[old.table].offset is None and old.first not in whole)
        }
        frames = (
            kept[frame.first]._replace(last=frame.last) if frame.first in kept else _stored(frame, index)
            for frame in record.frames
        )
        is_answered = (self.is_answered and bool(absent)) or bool(np.isin(rows, [*answered.values()]).any())
        return StoredRecord(self.seed, is_answered, (*absent, *picks), tuple(frames))


def find_record(
    records: Sequence[StoredRecord], n_rows: int, seed: int, matches: Mapping[str, Match], answered: Mapping[int, int]
) -> tuple[int, Record] | None:
    """The place and the record of this table. Draws that nobody has answered belong to their seed."""
    ranked, answered_rows = [], set(answered.values())
    for place, stored in enumerate(records):
        rows = {row for row in stored.rows(matches, answered) if row >= 0}
        if rows and (stored.seed == seed or stored.is_answered):
            ranked.append((stored.is_answered * len(rows & answered_rows), len(rows), place))
    for *_, place in sorted(ranked, reverse=True):
        if (record := records[place].in_table(n_rows, matches, answered)) is not None:
            return place, record
    return None


def with_record(records: Sequence[StoredRecord], place: int | None, record: StoredRecord) -> tuple[StoredRecord, ...]:
    """It replaces the one in that place, if any, and comes last."""
    others = [stored for other, stored in enumerate(records) if other != place]
    idle = [stored for stored in others if not stored.is_answered][:-MOST_WITHOUT_ANSWERS]
    return (*(stored for stored in others if stored not in idle), record)


def _stored(frame: Frame, index: RowIndex) -> StoredFrame:
    places = _places(index.own_keys[frame.members], frame.size)
    by_key = np.zeros(PLACES_PER_ROW * frame.size // 8, dtype=np.uint8)
    np.bitwise_or.at(by_key, places // 8, (1 << places % 8).astype(np.uint8))
    texts = (base64.b64encode(zlib.compress(bits.tobytes())).decode() for bits in (by_key, np.packbits(frame.members)))
    return StoredFrame(index.fingerprint.digest, frame.first, frame.last, frame.size, *texts)


def _members(frame: StoredFrame, found: Match, n_rows: int) -> np.ndarray | None:
    if found.offset is not None and frame.by_position:
        members = np.zeros(n_rows, dtype=bool)
        members[found.offset + np.flatnonzero(np.unpackbits(_bytes(frame.by_position)))] = True
        return members
    if found.keys is None:
        return None
    places = _places(found.keys.to_numpy(), frame.size)
    return (_bytes(frame.by_key)[places // 8] >> places % 8 & 1).astype(bool)


def _places(keys: np.ndarray, size: int) -> np.ndarray:
    return (keys % np.uint64(PLACES_PER_ROW * size)).astype(np.int64)


def _bytes(text: str) -> np.ndarray:
    return np.frombuffer(zlib.decompress(base64.b64decode(text)), dtype=np.uint8)
