"""What is stored of a table and of its answered rows, so that they can be recognised after changes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...core.randomness import mix

ANY_TWIN = -1


class Question(NamedTuple):
    columns: tuple[str, ...]  # the target, the column that marks the positives, or those of the votes
    positive: str = ""

    def __str__(self) -> str:
        return ": ".join(filter(None, [", ".join(self.columns), self.positive]))


class Part(NamedTuple):
    """One or several columns, which are hashed together. The label is a part without columns."""

    columns: tuple[str, ...]
    in_order: int  # checksums: of the values,
    in_any_order: int  # of the same in any order,
    pattern: int  # and of which rows share a value, which outlasts renamed values
    collision: float  # the chance that two rows agree in it
    is_numbering: bool  # as in 1, 2, 3 or img_1, img_2, which other tables have too


class Mark(NamedTuple):
    """One row. Picks and rows of a sheet have no hashes, and those of formats 2 and 3 no position either."""

    key: int
    position: int = -1
    twins: int = 0  # bit i: another row equals it if part i is ignored; the bit after those: if none is
    label: str | None = None
    name: str = ""
    hashes: str = ""  # four bytes for each part, in base64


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

    @property
    def key_columns(self) -> tuple[str, ...]:
        return (self.id_column,) if self.id_column else self.columns

    @classmethod
    def load(cls, stored: dict[str, Any]) -> Fingerprint:
        lists: dict[str, Any] = {name: tuple(stored[name]) for name in ("columns", "other_columns", "classes")}
        question, positive = stored["question"]
        nested: dict[str, Any] = {
            "question": Question(tuple(question), positive),
            "parts": tuple(Part(tuple(columns), *rest) for columns, *rest in stored["parts"]),
            "anchors": tuple(Mark(*mark) for mark in stored["anchors"]),
        }
        return cls(**stored | lists | nested)


def checksum(values: np.ndarray, *, in_order: bool) -> int:
    bits = mix(values.astype(np.uint64) + np.uint64(1))
    return int((mix(bits + np.arange(len(bits), dtype=np.uint64)) if in_order else bits).sum() >> np.uint64(16))


def joined(hashes: np.ndarray) -> np.ndarray:
    """(parts, rows), such that the sum over any parts is a hash of those together."""
    return mix(hashes.astype(np.uint64) + (np.arange(1, len(hashes) + 1, dtype=np.uint64) << np.uint64(32))[:, None])


def twin_rate(counts: np.ndarray) -> float:
    """Good and Turing's estimate of how often a row that is alone here would come up in another such table.

    ``counts`` are those of the distinct rows.
    """
    return float(2 * np.sum(counts == 2) / max(np.sum(counts == 1), 1))
