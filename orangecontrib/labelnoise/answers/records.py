"""The records of picks that a widget stores in its workflow."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from .fingerprint import Mark
from .frames import StoredFrame

MOST_WITHOUT_ANSWERS = 3
# What a pick's answer said of its label; the last is for a row that had none
UNANSWERED, CONFIRMED, CORRECTED, FILLED_IN = range(4)


class Pick(NamedTuple):
    table: str  # a digest
    key: int
    position: int
    picked_by: int
    draw: int
    probability: float
    outcome: int = UNANSWERED
    salted: int = 0

    @property
    def mark(self) -> Mark:
        return Mark(self.key, self.position, salted=self.salted)


class StoredRecord(NamedTuple):
    """There is one for each table that rows were drawn from."""

    seed: int
    is_answered: bool
    picks: tuple[Pick, ...] = ()
    # A frame may be here twice: in the table that it was drawn from, and in the one that it was last seen in.
    frames: tuple[StoredFrame, ...] = ()

    @classmethod
    def load(cls, seed: int, is_answered: bool, picks: list[Any], frames: list[Any]) -> StoredRecord:
        loaded = (StoredFrame(*frame)._replace(salted=("", "")) for frame in frames)
        return cls(seed, is_answered, tuple(Pick(*pick) for pick in picks), tuple(loaded))

    @property
    def tables(self) -> set[str]:
        return {pick.table for pick in self.picks} | {frame.table for frame in self.frames}


def with_record(records: Sequence[StoredRecord], place: int | None, record: StoredRecord) -> tuple[StoredRecord, ...]:
    """It replaces the one in that place, if any, and comes last."""
    others = [stored for other, stored in enumerate(records) if other != place]
    idle = [stored for stored in others if not stored.is_answered][:-MOST_WITHOUT_ANSWERS]
    return (*(stored for stored in others if stored not in idle), record)
