"""Which rows some draws were made from, and what their labels were, as Bloom filters that hold neither."""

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
from .fingerprint import checksum
from .matching import Match
from .row_index import RowIndex

# A frame's rows are stored as one bit each, at a place given by their key. With this many places for each row,
# under 2% of added rows are taken for old ones, and the compressed bits take about 2 bytes a row.
PLACES_PER_ROW = 64
# Of a larger frame, the labels of about this many rows are watched.
MOST_WATCHED = 5000


class StoredFrame(NamedTuple):
    table: str
    first: int
    last: int
    size: int
    by_key: str  # its members, as compressed bits
    by_position: str = ""  # which outlast a change of the keys; format 3 did not have them
    with_labels: str = ""  # bits again, for a member and its label together; since format 6
    labels_in_order: int = 0  # a checksum
    salted: tuple[str, str] = ("", "")  # what takes the place of by_key and with_labels in a file

    def redacted(self, table: str) -> StoredFrame:
        return self._replace(table=table, by_key=self.salted[0], with_labels=self.salted[1], salted=("", ""))


def stored_frame(frame: Frame, index: RowIndex, labels: np.ndarray) -> StoredFrame:
    hashes = _label_hashes(labels, index.fingerprint.classes)

    def filters(keys: np.ndarray, salts: np.ndarray) -> tuple[str, str]:
        watched = frame.members & _is_watched(salts, frame.size)
        with_labels = _filter(mix(salts + hashes)[watched], min(frame.size, MOST_WATCHED))
        return _filter(keys[frame.members], frame.size), with_labels

    by_key, with_labels = filters(index.own_keys, index.own_keys)
    return StoredFrame(
        index.fingerprint.digest,
        frame.first,
        frame.last,
        frame.size,
        by_key,
        _text(np.packbits(frame.members)),
        with_labels,
        _labels_in_order(hashes[frame.members]),
        filters(index.salted, index.label_salts),
    )


def members_of(frame: StoredFrame, found: Match, n_rows: int) -> np.ndarray | None:
    """By row; None if they cannot be told."""
    if found.offset is not None and frame.by_position:
        members = np.zeros(n_rows, dtype=bool)
        members[found.offset + np.flatnonzero(np.unpackbits(_bytes(frame.by_position)))] = True
        return members
    if found.keys is None or not frame.by_key:
        return None
    return _holds(frame.by_key, found.keys.to_numpy())


def relabeled_share(frame: StoredFrame, found: Match, labels: np.ndarray, classes: Sequence[str]) -> float:
    """Of the members that are here. It is 1 if some labels have changed and they cannot be counted."""
    if not frame.with_labels or (members := members_of(frame, found, len(labels))) is None:
        return 0
    was_called = {place: name for name, place in found.classes.items()}
    hashes = _label_hashes(labels, [was_called.get(place, name) for place, name in enumerate(classes)])
    if found.offset is not None and _labels_in_order(hashes[members]) == frame.labels_in_order:
        return 0
    if found.keys is None or found.label_salts is None:
        return 1
    is_watched, is_member = _is_watched(found.label_salts, frame.size), _holds(frame.by_key, found.keys.to_numpy())
    checked = members & is_member & is_watched
    n_changed = np.sum(~_holds(frame.with_labels, mix(found.label_salts + hashes)[checked]))
    # An added row that is taken for a member seems to have another label too.
    n_added = np.sum(is_watched & ~is_member) if found.offset is None else 0
    by_chance = binom.ppf(0.999, n_added, 1 / (PLACES_PER_ROW - 1))
    return float(max(n_changed - by_chance, 0) / max(checked.sum(), 1))


def _label_hashes(labels: np.ndarray, classes: Sequence[str]) -> np.ndarray:
    by_class = np.array([*map(digest, classes), 0], dtype=np.uint64)
    return by_class[np.nan_to_num(labels, nan=-1).astype(np.intp)]


def _labels_in_order(hashes: np.ndarray) -> int:
    return digest(str(checksum(hashes, in_order=True))) >> 16


def _is_watched(salts: np.ndarray, size: int) -> np.ndarray:
    return (salts >> np.uint64(32)) < 2**32 * MOST_WATCHED / size


def _filter(keys: np.ndarray, size: int) -> str:
    bits = np.zeros(PLACES_PER_ROW * size // 8, dtype=np.uint8)
    places = _places(keys, bits)
    np.bitwise_or.at(bits, places // 8, (1 << places % 8).astype(np.uint8))
    return _text(bits)


def _holds(text: str, keys: np.ndarray) -> np.ndarray:
    bits = _bytes(text)
    places = _places(keys, bits)
    return (bits[places // 8] >> places % 8 & 1).astype(bool)


def _places(keys: np.ndarray, bits: np.ndarray) -> np.ndarray:
    return (keys % np.uint64(8 * len(bits))).astype(np.int64)


def _text(bits: np.ndarray) -> str:
    return base64.b64encode(zlib.compress(bits.tobytes())).decode()


def _bytes(text: str) -> np.ndarray:
    return np.frombuffer(zlib.decompress(base64.b64decode(text)), dtype=np.uint8)
