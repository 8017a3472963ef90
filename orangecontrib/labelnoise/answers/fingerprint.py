"""What is known of a table and of its answered rows, so that they can be recognised after changes.

The hashes of cells and IDs stay in memory. A file gets what `redaction` leaves of them.
"""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..core.randomness import mix

ANY_TWIN = -1
REDACTED = "r"  # stands before the digest of a redacted table


class Question(NamedTuple):
    columns: tuple[str, ...]  # the target, the column that marks the positives, or those of the votes
    positive: str = ""

    def __str__(self) -> str:
        return ": ".join(filter(None, [", ".join(self.columns), self.positive]))


class Part(NamedTuple):
    """One or several columns, which are hashed together. The label is a part without columns."""

    columns: tuple[str, ...]
    in_order: int  # checksums, or 0 where they were redacted: of the values,
    in_any_order: int  # of the same in any order,
    pattern: int  # and of which rows share a value, which outlasts renamed values
    collision: float  # the chance that two rows agree in it
    is_numbering: bool  # as in 1, 2, 3 or img_1, img_2, which other tables have too
    is_shuffled: bool = False  # its value changes often from row to row, unlike a sorted or a nearly constant one


class Mark(NamedTuple):
    """One row. Picks and rows of a sheet have no hashes, and those of formats 2 and 3 no position either."""

    key: int  # a hash of its ID, or else of its values; 0 once it is redacted
    position: int = -1
    twins: int = 0  # bit i: another row equals it if part i is ignored; the bit after those: if none is
    label: str | None = None
    name: str = ""
    hashes: str = ""  # four bytes for each part, in base64
    salted: int = 0  # the salted hash of the whole row; 0 if an earlier format did not store enough to make it


@dataclass(frozen=True)
class Fingerprint:
    """Those of formats 2 and 3 have no size, parts or anchors, and perhaps half a question."""

    digest: str
    question: Question
    id_column: str
    columns: tuple[str, ...]  # that the rows are known by, in order, with the ID
    other_columns: tuple[str, ...] = ()
    classes: tuple[str, ...] = ()
    size: int = 0
    parts: tuple[Part, ...] = ()
    in_any_order: int = 0  # a checksum of the whole rows
    twin_rate: float = 0
    anchors: tuple[Mark, ...] = ()  # rows from all over the table and of every class
    salt: str = ""  # unlike the digest, it is on no sheet
    ids_in_order: int = 0  # a checksum
    in_order: int = 0  # of a redacted table: one checksum of all parts but the label
    # The ID only numbers rows that their values tell apart. The salted hash leaves it out, to outlast new numbers.
    skips_id: bool = False

    @property
    def key_columns(self) -> tuple[str, ...]:
        return (self.id_column,) if self.id_column else self.columns

    @property
    def is_redacted(self) -> bool:
        return self.digest.startswith(REDACTED)

    @property
    def hashes_id(self) -> bool:
        return bool(self.id_column) and not self.skips_id

    @property
    def hashed_parts(self) -> list[int]:
        """The places of those in a row's salted hash. Labels change, and so do votes where an ID can stand in."""
        votes = set(self.question.columns if self.id_column else ())
        return [place for place, part in enumerate(self.parts) if part.columns and not votes & set(part.columns)]

    def has_twin(self, twins: Any) -> Any:
        """From a mark's ``twins``: whether another row equals it, but for the label and the ID."""
        return twins >> len(self.parts) - (not self.parts[-1].columns) != 0

    @classmethod
    def load(cls, stored: dict[str, Any]) -> Fingerprint:
        lists: dict[str, Any] = {name: tuple(stored[name]) for name in ("columns", "other_columns", "classes")}
        question, positive = stored["question"]
        nested: dict[str, Any] = {
            "question": Question(tuple(question), positive),
            "parts": tuple(Part(tuple(columns), *rest) for columns, *rest in stored["parts"]),
            "anchors": tuple(Mark(*mark) for mark in stored["anchors"]),
        }
        return cls(**{"salt": stored["digest"]} | stored | lists | nested)


def salted_hashes(salt: str, keys: np.ndarray, values: np.ndarray) -> np.ndarray:
    """(2, rows). The first is the row's salted hash. The second is never stored, and hides the row's label.

    ``keys`` and ``values`` are sums over cells, which can be taken apart again. BLAKE2 cannot be.
    """
    rows, prefix = np.column_stack([keys, values]).astype("<u8").tobytes(), salt.encode()
    digests = (hashlib.blake2s(prefix + rows[at : at + 16], digest_size=16).digest() for at in range(0, len(rows), 16))
    return np.frombuffer(b"".join(digests), dtype="<u8").reshape(-1, 2).T


def checksum(values: np.ndarray, *, in_order: bool) -> int:
    bits = mix(values.astype(np.uint64) + np.uint64(1))
    return int((mix(bits + np.arange(len(bits), dtype=np.uint64)) if in_order else bits).sum() >> np.uint64(16))


def joined(hashes: np.ndarray) -> np.ndarray:
    """(parts, rows), such that the sum over any parts is a hash of those together."""
    return mix(hashes.astype(np.uint64) + (np.arange(1, len(hashes) + 1, dtype=np.uint64) << np.uint64(32))[:, None])


def collision(counts: np.ndarray) -> float:
    """The chance that two rows agree, from the counts of the distinct values. It is never 0."""
    n_rows = int(counts.sum())
    return float((counts @ (counts - 1) + 1) / (n_rows**2 - n_rows + 1))


def twin_rate(counts: np.ndarray) -> float:
    """Good and Turing's estimate of how often a row that is alone here would come up in another such table.

    ``counts`` are those of the distinct rows.
    """
    return float(2 * np.sum(counts == 2) / max(np.sum(counts == 1), 1))
