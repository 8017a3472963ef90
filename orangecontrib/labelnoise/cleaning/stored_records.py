"""The records of picks that a widget stores in its workflow. They name their rows by key, in plain literals."""

from __future__ import annotations

import base64
import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core.audit.record import NOT_PICKED, Frame, Record
from ..tables.row_keys import RowIndex

# A frame's rows are stored as one bit each, at a place given by their key. With this many places for each row,
# under 2% of added rows are taken for old ones, and the compressed bits take about 2 bytes a row.
PLACES_PER_ROW = 64
MOST_WITHOUT_ANSWERS = 3


@dataclass(frozen=True)
class StoredRecords:
    """One for each table that rows were drawn from: a seed, ``picks`` by scheme, and ``frames``."""

    records: tuple[dict[str, Any], ...] = ()

    def find(self, index: RowIndex, seed: int, answered: set[int]) -> tuple[int, Record] | None:
        """The place and the record of this table. Draws that nobody has answered belong to their seed."""
        present = [
            sum(int(np.sum(index.rows(scheme, [pick[0] for pick in picks]) >= 0)) for scheme, picks in stored["picks"])
            * (stored["seed"] == seed or _is_answered(stored, answered))
            for stored in self.records
        ]
        if not any(present):
            return None
        stored, record = self.records[place := int(np.argmax(present))], Record.empty(len(index.data))
        for scheme, picks in stored["picks"]:
            rows = index.rows(scheme, [pick[0] for pick in picks])
            for row, (_, *pick) in zip(rows.tolist(), picks, strict=True):
                if row >= 0:
                    record.picked_by[row], record.draw[row], record.probability[row] = pick
        frames = tuple(
            Frame(first, last, size, _members(index.all_keys(scheme), len(index.data), size, bits))
            for scheme, first, last, size, bits in stored["frames"]
        )
        return place, Record(record.picked_by, record.draw, record.probability, frames)

    def with_record(
        self, place: int | None, record: Record, index: RowIndex, seed: int, answered: set[int]
    ) -> StoredRecords:
        """It replaces the one in that place, if any, and comes last. The picks of absent rows stay."""
        old: dict[str, Any] = {"seed": seed, "picks": [], "frames": []} if place is None else self.records[place]
        picks = []
        for scheme, earlier in old["picks"]:
            rows = index.rows(scheme, [pick[0] for pick in earlier])
            if absent := [pick for pick, row in zip(earlier, rows, strict=True) if row < 0]:
                picks.append((scheme, absent))
        rows = np.flatnonzero(record.picked_by != NOT_PICKED)
        columns = (array[rows].tolist() for array in (record.picked_by, record.draw, record.probability))
        picks.append((index.scheme, list(zip(index.keys(rows), *columns, strict=True))))

        known, frames = {first: (scheme, bits) for scheme, first, _, _, bits in old["frames"]}, []
        for frame in record.frames:
            scheme, bits = known.get(frame.first) or (index.scheme, _bits(index.keys(frame.members), frame.size))
            frames.append((scheme, frame.first, frame.last, frame.size, bits))
        others = [stored for other, stored in enumerate(self.records) if other != place]
        idle = [stored for stored in others if not _is_answered(stored, answered)][:-MOST_WITHOUT_ANSWERS]
        kept = (stored for stored in others if stored not in idle)
        return StoredRecords((*kept, {"seed": old["seed"], "picks": picks, "frames": frames}))


def _is_answered(stored: dict[str, Any], answered: set[int]) -> bool:
    return any(pick[0] in answered for _, picks in stored["picks"] for pick in picks)


def _places(keys: Any, size: int) -> np.ndarray:
    return (np.asarray(keys, dtype=np.uint64) % np.uint64(PLACES_PER_ROW * size)).astype(np.int64)


def _bits(keys: list[int], size: int) -> str:
    places, packed = _places(keys, size), np.zeros(PLACES_PER_ROW * size // 8, dtype=np.uint8)
    np.bitwise_or.at(packed, places // 8, (1 << places % 8).astype(np.uint8))
    return base64.b64encode(zlib.compress(packed.tobytes())).decode()


def _members(keys: np.ndarray | None, n_rows: int, size: int, bits: str) -> np.ndarray:
    if keys is None:
        return np.zeros(n_rows, dtype=bool)
    places, packed = _places(keys, size), np.frombuffer(zlib.decompress(base64.b64decode(bits)), dtype=np.uint8)
    return (packed[places // 8] >> places % 8 & 1).astype(bool)
