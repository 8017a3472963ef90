"""What is remembered of a table and of its rows, so that they can be recognised after changes.

A file gets no name, and no hash of a single cell or ID. A row keeps one salted hash of all its values. A column keeps
a checksum of all its rows, unless that could be guessed.
"""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from ..core.randomness import mix
from ..tables.answers.row_keys import digest

NO_LABEL = -1
# A part keeps its checksums if it would take 2 to this power of guesses to hit upon its cells.
FEWEST_BITS = 50
# With this many values, even a sorted part cannot be guessed.
MANY_VALUES = 20
# A row key. A hash that is not known is 0.
KEY = np.dtype(
    [
        ("position", "<i4"),  # a row whose position is not known has a negative number of its own
        ("salted", "<u8"),  # of the whole row, without its label
        ("plain", "<u8"),  # of its ID, or else of its values
        ("label", "<i2"),
        ("is_duplicate", "?"),  # another row equals it, but for the label and the ID
        ("is_anchor", "?"),  # one of a few rows of every class, by which the table and its classes are recognised
    ]
)


class Question(NamedTuple):
    """One without columns is known only by the name in ``positive``, or not at all, until its rows are found."""

    columns: tuple[str, ...]  # the target, the column that marks the positives, or those of the votes
    positive: str = ""

    def __str__(self) -> str:
        return ": ".join(filter(None, [", ".join(self.columns), self.positive]))


class Part(NamedTuple):
    """One or several columns, which are hashed together. The label is a part without columns."""

    columns: tuple[str, ...]
    in_order: int  # a checksum of its values, or 0
    pattern: int  # a checksum of which rows share a value, which outlasts renamed values; or 0
    collision: float  # the chance that two rows agree in it
    is_numbering: bool  # as in 1, 2, 3 or img_1, img_2, which other tables have too
    is_shuffled: bool = False  # its value changes often from row to row, unlike a sorted or a nearly constant one


@dataclass(frozen=True, eq=False)
class Fingerprint:
    """One without parts has nothing to check its keys against."""

    digest: str
    question: Question
    id_column: str
    columns: tuple[str, ...]  # that the rows are known by, in order, with the ID
    other_columns: tuple[str, ...] = ()
    classes: tuple[str, ...] = ()
    size: int = 0
    parts: tuple[Part, ...] = ()
    salt: str = ""  # unlike the digest, it is on no sheet
    duplicate_rate: float = 0
    # Checksums: of the whole rows in any order, of all parts but the label, of the IDs, and of nothing but the labels
    in_any_order: int = 0
    in_order: int = 0
    ids_in_order: int = 0
    labels_in_order: int | None = None
    # The ID only numbers rows that their values tell apart. The salted hash leaves it out, to outlast new numbers.
    skips_id: bool = False
    keys: np.ndarray = field(default_factory=lambda: np.zeros(0, KEY))  # of the rows that are known, by position

    # These stay in memory.
    cells: np.ndarray | None = None  # (parts, keys): a hash of each part, or zeros for a row that has none
    label_salts: np.ndarray | None = None  # by position, while every row is known
    names: Callable[[int], str] | None = None

    @property
    def key_columns(self) -> tuple[str, ...]:
        return (self.id_column,) if self.id_column else self.columns

    @property
    def hashes_id(self) -> bool:
        return bool(self.id_column) and not self.skips_id

    @property
    def hashed_parts(self) -> list[int]:
        """The places of those in a row's salted hash. Labels change, and so do votes where an ID can stand in."""
        votes = set(self.question.columns if self.id_column else ())
        return [place for place, part in enumerate(self.parts) if part.columns and not votes & set(part.columns)]

    def name_of(self, position: int) -> str:
        if self.names is not None:
            return self.names(position)
        return f"Row {position + 1}" if position >= 0 else "a row"

    def places_of(self, positions: np.ndarray) -> np.ndarray:
        """In ``keys``."""
        return np.searchsorted(self.keys["position"], positions) if self.label_salts is None else positions

    def with_keys(self, keys: np.ndarray) -> Fingerprint:
        """With these rows too. Of a row that it has, it takes only the hashes that it lacks."""
        if self.label_salts is not None:
            return self
        both = np.concatenate([self.keys, keys])
        _, first, place = np.unique(both["position"], return_index=True, return_inverse=True)
        merged, cells = both[first], self.cells
        for kind in ("salted", "plain"):
            is_lacking = (merged[kind][place] == 0) & (both[kind] > 0)
            merged[kind][place[is_lacking]] = both[kind][is_lacking]
        if cells is not None:
            cells = np.pad(cells, [(0, 0), (0, len(keys))])[:, first]
        return replace(self, keys=merged, cells=cells)

    def without_details(self, positions: np.ndarray) -> Fingerprint:
        """With the keys of these rows and of the anchors, and with nothing that stays in memory."""
        is_kept = self.keys["is_anchor"].copy()
        is_kept[self.places_of(positions)] = True
        return replace(self, keys=self.keys[is_kept], cells=None, label_salts=None, names=None)

    def salted_checksum(self, checksum: object) -> int:
        return digest(f"{self.salt} {checksum}") >> 16

    def with_salted_checksums(self) -> Fingerprint:
        """In place of its plain ones. Those that could be guessed are left out."""

        def salted(part: Part) -> Part:
            is_varied = part.is_shuffled or (part.collision <= 1 / MANY_VALUES and self.size >= MANY_VALUES)
            is_hard_to_guess = is_varied and -self.size * np.log2(part.collision) >= FEWEST_BITS
            if part.columns and not is_hard_to_guess:
                return part._replace(in_order=0, pattern=0)
            in_order, pattern = map(self.salted_checksum, (part.in_order, part.pattern))
            return part._replace(in_order=in_order, pattern=pattern)

        has_many_ids = self.ids_in_order and self.size >= MANY_VALUES
        return replace(
            self,
            parts=tuple(map(salted, self.parts)),
            in_any_order=self.salted_checksum(self.in_any_order),
            in_order=self.salted_checksum([part.in_order for part in self.parts if part.columns]),
            ids_in_order=self.salted_checksum(self.ids_in_order) if has_many_ids else 0,
        )


def salted_hashes(salt: str, keys: np.ndarray, values: np.ndarray) -> np.ndarray:
    """(2, rows). The first is the row's salted hash. The second is never stored, and hides the row's label.

    ``keys`` and ``values`` are sums over cells, which can be taken apart again. BLAKE2 cannot be.
    """
    rows, prefix = np.column_stack([keys, values]).astype("<u8").tobytes(), salt.encode()
    digests = (hashlib.blake2s(prefix + rows[at : at + 16], digest_size=16).digest() for at in range(0, len(rows), 16))
    return np.frombuffer(b"".join(digests), dtype="<u8").reshape(-1, 2).T


def checksum(values: np.ndarray, *, in_order: bool = True) -> int:
    bits = mix(values.astype(np.uint64) + np.uint64(1))
    return int((mix(bits + np.arange(len(bits), dtype=np.uint64)) if in_order else bits).sum() >> np.uint64(16))


def joined(hashes: np.ndarray) -> np.ndarray:
    """(parts, rows) in, and one hash of each row out."""
    whole = np.zeros(hashes.shape[1], dtype=np.uint64)
    for number, part in enumerate(hashes, 1):
        whole += mix(part.astype(np.uint64) + np.uint64(number << 32))
    return whole


def collision(counts: np.ndarray) -> float:
    """The chance that two rows agree, from the counts of the distinct values. It is never 0."""
    n_rows = int(counts.sum())
    return float((counts @ (counts - 1) + 1) / (n_rows**2 - n_rows + 1))


def duplicate_rate(counts: np.ndarray) -> float:
    """Good and Turing's estimate of how often a row that is alone here would come up in another such table.

    ``counts`` are those of the distinct rows.
    """
    return float(2 * np.sum(counts == 2) / max(np.sum(counts == 1), 1))
