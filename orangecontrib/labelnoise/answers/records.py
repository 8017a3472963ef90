"""A record of picks as a log keeps it. Bloom filters tell which rows were drawn from, and what their labels were."""

from __future__ import annotations

import base64
import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.stats import binom

from ..core.randomness import mix
from ..core.truth.record import Frame
from ..tables.answers.row_keys import digest
from .fingerprint import Fingerprint, checksum
from .matching import Match, old_names

# A frame's rows are stored as one bit each, at a place given by their hash. With this many places for each row,
# under 2% of added rows are taken for old ones, and the compressed bits take about 2 bytes a row.
PLACES_PER_ROW = 64
# Of a larger frame, the labels of about this many rows are watched.
MOST_WATCHED = 5000
# What a pick's answer said of its label; the last is for a row that had none
UNANSWERED, CONFIRMED, CORRECTED, FILLED_IN = range(4)
PICK = np.dtype(
    [
        ("table", "<i4"),
        ("position", "<i4"),
        ("picked_by", "i1"),
        ("draw", "<i4"),
        ("probability", "<f8"),
        ("outcome", "i1"),
    ]
)


class StoredFrame(NamedTuple):
    """The texts are packed bits, or empty where they are not known."""

    table: int
    first: int
    last: int
    size: int
    by_hash: str  # a filter of its members
    by_position: str = ""  # its members again, which outlast a change of the hashes
    with_labels: str = ""  # a filter of members and their labels together
    labels_in_order: int = 0  # a checksum
    is_salted: bool = True  # or else the filter holds plain keys

    @classmethod
    def of(cls, frame: Frame, number: int, table: Fingerprint, labels: np.ndarray) -> StoredFrame:
        assert table.label_salts is not None
        hashes = _label_hashes(labels, table.classes)
        watched = frame.members & _is_watched(table.label_salts, frame.size)
        return cls(
            number,
            frame.first,
            frame.last,
            frame.size,
            _filter(table.keys["salted"][frame.members], frame.size),
            packed(np.packbits(frame.members)),
            _filter(mix(table.label_salts + hashes)[watched], min(frame.size, MOST_WATCHED)),
            _labels_in_order(hashes[frame.members]),
        )

    def members(self, old: Match | None, n_rows: int) -> np.ndarray | None:
        """By row; None if they cannot be told."""
        if old is None:
            return None
        if old.found.offset is not None and self.by_position:
            members = np.zeros(n_rows, dtype=bool)
            members[old.found.offset + np.flatnonzero(np.unpackbits(unpacked(self.by_position)))] = True
            return members
        hashes = old.plain if not self.is_salted else None if old.salted is None else old.salted[0]
        return None if hashes is None or not self.by_hash else _holds(self.by_hash, hashes)

    def relabeled_share(self, old: Match | None, labels: np.ndarray, classes: Sequence[str]) -> float:
        """Of the members that are here. It is 1 if some labels have changed and they cannot be counted."""
        if old is None or not self.with_labels or (members := self.members(old, len(labels))) is None:
            return 0
        hashes, is_in_order = _label_hashes(labels, old_names(old.classes, classes)), old.found.offset is not None
        if is_in_order and _labels_in_order(hashes[members]) == self.labels_in_order:
            return 0
        if old.salted is None:
            return 1
        is_member, is_watched = _holds(self.by_hash, old.salted[0]), _is_watched(old.salted[1], self.size)
        checked = members & is_member & is_watched
        n_changed = np.sum(~_holds(self.with_labels, mix(old.salted[1] + hashes)[checked]))
        # An added row that is taken for a member seems to have another label too.
        by_chance = binom.ppf(0.999, 0 if is_in_order else np.sum(is_watched & ~is_member), 1 / (PLACES_PER_ROW - 1))
        return float(max(n_changed - by_chance, 0) / max(checked.sum(), 1))


class StoredRecord(NamedTuple):
    """There is one for each table that rows were drawn from."""

    seed: int
    is_answered: bool
    picks: np.ndarray  # of PICK
    # A frame may be here twice: in the table that it was drawn from, and in the one that it was last seen in.
    frames: tuple[StoredFrame, ...] = ()

    @property
    def tables(self) -> set[int]:
        return {*np.unique(self.picks["table"]).tolist(), *(frame.table for frame in self.frames)}


def packed(values: np.ndarray) -> str:
    """The first bytes of all values come first, and so on, which compresses well and quickly."""
    by_byte = np.ascontiguousarray(values).view(np.uint8).reshape(-1, values.itemsize).T
    compressor = zlib.compressobj(strategy=zlib.Z_RLE)
    return base64.b64encode(compressor.compress(by_byte.tobytes()) + compressor.flush()).decode()


def unpacked(text: str, kind: np.dtype | None = None) -> np.ndarray:
    by_byte = np.frombuffer(zlib.decompress(base64.b64decode(text)), dtype=np.uint8)
    return by_byte if kind is None else by_byte.reshape(kind.itemsize, -1).T.flatten().view(kind)


def _label_hashes(labels: np.ndarray, classes: Sequence[str]) -> np.ndarray:
    return np.array([*map(digest, classes), 0], dtype=np.uint64)[labels]


def _labels_in_order(hashes: np.ndarray) -> int:
    return digest(str(checksum(hashes))) >> 16


def _is_watched(salts: np.ndarray, size: int) -> np.ndarray:
    return (salts >> np.uint64(32)) < 2**32 * MOST_WATCHED / size


def _filter(hashes: np.ndarray, size: int) -> str:
    bits = np.zeros(PLACES_PER_ROW * size // 8, dtype=np.uint8)
    places = _places(hashes, bits)
    np.bitwise_or.at(bits, places // 8, (1 << places % 8).astype(np.uint8))
    return packed(bits)


def _holds(text: str, hashes: np.ndarray) -> np.ndarray:
    bits = unpacked(text)
    places = _places(hashes, bits)
    return (bits[places // 8] >> places % 8 & 1).astype(bool)


def _places(hashes: np.ndarray, bits: np.ndarray) -> np.ndarray:
    return (hashes % np.uint64(8 * len(bits))).astype(np.int64)
