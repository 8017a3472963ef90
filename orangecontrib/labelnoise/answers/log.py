"""Every answer that was given, and the rows of the table at hand that they are about.

None leaves the log because its row or its question is absent.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..core.features.rows import UNCHECKED
from ..core.truth.record import BY_HAND, NOT_PICKED
from ..tables.answers.answer_column import NO_CLASS, NO_CLASS_TEXT, NOT_SURE
from .comparison import ABSENT, DOUBTS, FOUND
from .fingerprint import NO_LABEL, Fingerprint
from .matching import Match, match
from .records import StoredRecord
from .row_index import RowIndex

# More states of an entry, beside those of its row
CLASS_IS_GONE, NOW_POSITIVE, OTHER_QUESTION, NO_TABLE = range(5, 9)
GONE = -4  # stands for a class that the table at hand does not have
OWN = 0  # the source of answers that came in no sheet
# A sheet may have gone out from any of the last few tables.
MOST_IDLE_TABLES = 4
# The latest tables keep the hashes of their cells, up to this many in all.
MOST_CELLS = 50_000_000

# A row of one of the log's tables. The answer and the label are indices of that table's classes.
PLACE = np.dtype([("table", "<i4"), ("position", "<i4"), ("answer", "<i2"), ("label", "<i2")])
# One answer. It may also be NOT_SURE or NO_CLASS; a mere comment and a ticked row have UNCHECKED.
ENTRY = np.dtype(
    [
        ("given", PLACE),  # with the label that the row had at the time
        ("last", PLACE),  # where it was last found, since a salted hash follows only one change of the table at a time
        ("state", "i1"),  # if it is FOUND, then "last" is in the table at hand
        ("source", "<i4"),  # these two are indices of the log's texts
        ("comment", "<i4"),
        ("picked_by", "i1"),  # BY_FIX or BY_HAND, unless the row was drawn; NOT_PICKED if that is not known
        ("step", "<i4"),  # what one undo takes back
        ("withdrawn_in", "<i4"),  # a later step, or 0
    ]
)


@dataclass(frozen=True, eq=False)
class AnswerLog:
    """It is immutable. `on` puts it on a table, and what is by row needs one."""

    entries: np.ndarray = field(default_factory=lambda: np.zeros(0, ENTRY))
    tables: Mapping[int, Fingerprint] = field(default_factory=dict)  # the earlier ones by number, the latest last
    records: tuple[StoredRecord, ...] = ()
    texts: tuple[str, ...] = ("",)
    files: Mapping[str, int] = field(default_factory=dict)  # by source: a hash of the path that it was opened from
    sent: frozenset[int] = frozenset()  # the tables that a sheet was saved from
    # Pairs of an old table and the digest of a new one, about which the user was asked
    kept_apart: frozenset[tuple[int, str]] = frozenset()
    unread: tuple[tuple[str, Any], ...] = ()  # what was lost of a damaged log, in words, and that log as it was
    _index: RowIndex | None = None
    here: int = 0  # the number of the table at hand

    # Tables

    @property
    def is_on_a_table(self) -> bool:
        return self._index is not None

    @property
    def index(self) -> RowIndex:
        assert self._index is not None
        return self._index

    def table(self, number: int) -> Fingerprint:
        return self.index.fingerprint if number == self.here else self.tables[number]

    def match(self, number: int) -> Match | None:
        return match(self.table(number), self.index)

    def on(self, index: RowIndex) -> AnswerLog:
        """With each answer's row looked for in this table."""
        if index is self._index:
            return self
        log = self.closed()
        same = (number for number, table in log.tables.items() if table.digest == index.fingerprint.digest)
        log = replace(log, _index=index, here=next(same, max(log.tables, default=0) + 1))
        asked = {
            number: replace(table, question=index.question)
            for number, table in log.tables.items()
            if not table.question.columns and (old := log.match(number)) is not None and old.found.is_same_table
        }
        return replace(log, tables={**log.tables, **asked}).with_found(log.located(log.entries))

    def closed(self) -> AnswerLog:
        """With the table at hand among the earlier ones, and without old ones that nothing refers to."""
        if not self.is_on_a_table:
            return self
        entries, earlier = self.entries.copy(), [number for number in self.tables if number != self.here]
        entries["state"] = NO_TABLE
        idle = [number for number in earlier if number not in self.sent and not len(self.positions_in(number))]
        idle = [number for number in idle if not any(number in record.tables for record in self.records)]
        tables = {
            number: self.table(number) for number in (*earlier, self.here) if number not in idle[:-MOST_IDLE_TABLES]
        }
        n_cells = 0
        for number, table in reversed(tables.items()):
            if table.cells is not None and (n_cells := n_cells + table.cells.size) > MOST_CELLS and number != self.here:
                tables[number] = table.without_details(self.positions_in(number))
        return replace(self, entries=entries, tables=tables, _index=None, here=0)

    def positions_in(self, number: int) -> np.ndarray:
        """Of the rows of that table that are answered or picked."""
        places = [self.entries["given"], self.entries["last"], *(record.picks for record in self.records)]
        return np.concatenate([among["position"][among["table"] == number] for among in places])

    # Finding rows

    def located(self, entries: np.ndarray) -> np.ndarray:
        """Each by the table that it was given in, unless the one that it was last found in says more."""
        (first, first_states), (last, last_states) = self.moved_here(entries["given"]), self.moved_here(entries["last"])
        is_first = _doubt(first_states) <= _doubt(last_states)
        entries = entries.copy()
        entries["state"] = np.where(is_first, first_states, last_states)
        for moved, is_taken in ((first, is_first), (last, ~is_first)):
            is_taken = is_taken & (entries["state"] == FOUND)
            entries["last"][is_taken] = moved[is_taken]
        # A table without parts knows its rows only by plain keys, which should not be kept for longer than needed.
        is_bare = np.isin(entries["given"]["table"], [n for n, table in self.tables.items() if not table.parts])
        is_bare &= entries["state"] == FOUND
        entries["given"][is_bare] = entries["last"][is_bare]
        return entries

    def moved_here(self, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The same places in the table at hand, where -1 is no row, and their states."""
        moved, states, index = places.copy(), np.full(len(places), FOUND), self.index
        for number in set(pd.unique(places["table"]).tolist()) - {self.here}:
            among, table = places["table"] == number, self.tables[number]
            if (old := self.match(number)) is None:
                moved["position"][among], states[among] = -1, OTHER_QUESTION
                continue
            keys = table.places_of(places["position"][among])
            moved["position"][among], states[among] = old.found.rows[keys], old.found.states[keys]
            classes = [old.classes.get(name, NO_CLASS if name == NO_CLASS_TEXT else GONE) for name in table.classes]
            for kind in ("answer", "label"):
                moved[kind][among] = np.array([*classes, NO_CLASS, NOT_SURE, UNCHECKED])[places[kind][among]]
        rows, answers, labels = moved["position"], moved["answer"], index.labels[moved["position"]]
        moved["table"] = self.here
        takes_label = (moved["label"] < 0) | (states != FOUND)
        moved["label"] = np.select([answers == UNCHECKED, takes_label], [NO_LABEL, labels], moved["label"])
        if index.is_labeled is not None:
            is_positive = (rows >= 0) & index.is_labeled[rows] & (answers != GONE)
            as_positive = np.select([states != FOUND, answers != labels], [ABSENT, NOW_POSITIVE], FOUND)
            states = np.where(is_positive, as_positive, states)
        states[answers == GONE] = np.where(states == FOUND, CLASS_IS_GONE, ABSENT)[answers == GONE]
        return moved, states

    def rows_of(self, picks: np.ndarray, vouched_for: Collection[int] = ()) -> np.ndarray:
        """Or -1. Rows of what may be another table count only if the user has vouched for it."""
        rows = picks["position"].astype(np.intp)
        for number in set(pd.unique(picks["table"]).tolist()) - {self.here}:
            among, old = picks["table"] == number, self.match(number)
            if old is None or not (old.found.is_same_table or number in vouched_for):
                rows[among] = -1
            else:
                rows[among] = old.found.rows[self.tables[number].places_of(rows[among])]
        return rows

    def with_found(self, entries: np.ndarray, vouched_for: Collection[int] = ()) -> AnswerLog:
        """With the same entries as they are now. A pick that cannot be found by itself follows its answer."""
        was, rows = self.entries[entries["state"] == FOUND], entries["last"]["position"][entries["state"] == FOUND]
        answered = pd.Series(np.r_[rows, rows], np.r_[row_ids(was["given"]), row_ids(was["last"])])
        answered, records = answered[~answered.index.duplicated()], []
        for record in self.records:
            picks, by_itself = record.picks.copy(), self.rows_of(record.picks)
            by_answer = answered.reindex(row_ids(picks), fill_value=-1).to_numpy()
            rows = np.where(by_answer >= 0, by_answer, self.rows_of(picks, vouched_for))
            moves = (by_itself < 0) & (rows >= 0)
            picks["table"][moves], picks["position"][moves] = self.here, rows[moves]
            records.append(record._replace(picks=picks))
        return replace(self, entries=entries, records=tuple(records))

    def places(self, *states: int) -> np.ndarray:
        """Of the entries in these states that are not withdrawn."""
        return np.flatnonzero(np.isin(self.entries["state"], states) & (self.entries["withdrawn_in"] == 0))

    def one_for_each_row(self, places: np.ndarray) -> np.ndarray:
        """Of those that have an answer."""
        places = places[self.entries["last"]["answer"][places] != UNCHECKED]
        return places[~pd.Index(row_ids(self.entries["last"])[places]).duplicated()]

    @cached_property
    def rows(self) -> np.ndarray:
        """By entry; -1 unless it is certain."""
        return np.where(self.entries["state"] == FOUND, self.entries["last"]["position"], -1)

    @property
    def found_rows(self) -> np.ndarray:
        return pd.unique(self.rows[self.places(FOUND)])

    def is_by_hand(self, place: int) -> bool:
        return bool(self.entries["picked_by"][place] == BY_HAND)

    def name_of(self, place: int) -> str:
        """Of an entry's row, in the table that it was last found in."""
        number, position, *_ = self.entries["last"][place].tolist()
        return self.table(number).name_of(position)

    # Changes

    def answered(
        self, rows: np.ndarray, answers: np.ndarray | int = UNCHECKED, picked_by: int = NOT_PICKED, source: int = OWN
    ) -> AnswerLog:
        """Without answers, the rows are only remembered, as ticked ones are."""
        entries = np.zeros(len(rows), ENTRY)
        given, entries["picked_by"], entries["source"] = entries["given"], picked_by, source
        given["table"], given["position"], given["answer"], given["label"] = self.here, rows, answers, NO_LABEL
        moved, entries["state"] = self.moved_here(given)
        entries["given"] = entries["last"] = moved
        return self.with_entries(entries)

    def with_entries(self, entries: np.ndarray) -> AnswerLog:
        """In one step."""
        both = np.concatenate([self.entries, entries])
        both["step"][len(self.entries) :] = self._next_step
        return replace(self, entries=both)

    def with_texts(self, texts: Iterable[str]) -> tuple[AnswerLog, np.ndarray]:
        """And the index of each."""
        codes, known = {text: code for code, text in reversed([*enumerate(self.texts)])}, [*self.texts]
        for text in (texts := [*texts]):
            if codes.setdefault(text, len(known)) == len(known):
                known.append(text)
        return replace(self, texts=tuple(known)), np.array([codes[text] for text in texts], dtype=np.intp)

    def withdrawn(self, places: np.ndarray) -> AnswerLog:
        """The entries stay, for an undo, and so that a sheet that is still connected is not taken in again."""
        entries = self.entries.copy()
        entries["withdrawn_in"][places[entries["withdrawn_in"][places] == 0]] = self._next_step
        return replace(self, entries=entries)

    def without_withdrawn(self, sources: Collection[int]) -> AnswerLog:
        is_forgotten = np.isin(self.entries["source"], [*sources]) & (self.entries["withdrawn_in"] > 0)
        return replace(self, entries=self.entries[~is_forgotten])

    @cached_property
    def to_undo(self) -> np.ndarray:
        """The places of the last withdrawal, or of the last own answers. Those to absent rows are passed over."""
        entries, withdrawn_in = self.entries, self.entries["withdrawn_in"]
        steps = np.where(withdrawn_in > 0, withdrawn_in, entries["step"])
        is_own = (entries["source"] == OWN) & np.isin(entries["state"], (FOUND, NO_TABLE))
        return np.flatnonzero(steps == steps[is_own | (withdrawn_in > 0)].max(initial=-1))

    def undone(self) -> AnswerLog:
        entries, places = self.entries.copy(), self.to_undo
        given = places[entries["withdrawn_in"][places] == 0]
        entries["withdrawn_in"][places] = 0
        return replace(self, entries=np.delete(entries, given))

    @property
    def to_confirm(self) -> np.ndarray:
        """The places of the entries that are set aside, and that the user has not been asked about."""
        if not len(places := self.places(*DOUBTS)):
            return places
        asked = [number for number, new in self.kept_apart if new == self.index.fingerprint.digest]
        return places[~np.isin(self.entries["given"]["table"][places], asked)]

    def kept_aside(self) -> AnswerLog:
        tables = self.entries["given"]["table"][self.to_confirm].tolist()
        pairs = {(number, self.index.fingerprint.digest) for number in tables}
        return replace(self, kept_apart=self.kept_apart | pairs)

    @property
    def _next_step(self) -> int:
        return int(max(self.entries["step"].max(initial=0), self.entries["withdrawn_in"].max(initial=0))) + 1

    # By row of the table at hand

    @cached_property
    def answers(self) -> np.ndarray:
        """An index of the classes, UNCHECKED, NOT_SURE or NO_CLASS."""
        return np.r_[self.entries["last"]["answer"], UNCHECKED].astype(np.int16)[self.counting]

    @cached_property
    def counting(self) -> np.ndarray:
        """The place of the entry that counts, or -1."""
        if (self.entries["source"] == OWN).all():
            return self._last_own
        counting, winners = self._last_own.copy(), self._rivals.drop_duplicates("row", keep="last")
        counting[winners["row"]] = winners["place"]
        return counting

    @cached_property
    def conflicts(self) -> dict[int, tuple[int, int]]:
        """The answer that counts, and one from another source that differs. A later own answer settles it."""
        rivals = self._rivals[self._rivals["is_sure"]]
        rivals = rivals[rivals["answer"] != self.answers[rivals["row"]]]
        return {row: (int(self.answers[row]), other) for row, other in rivals[["row", "answer"]].to_numpy().tolist()}

    @cached_property
    def picked_by(self) -> np.ndarray:
        """As its first answer says."""
        first = np.full(len(self.index.data), len(self.entries))
        np.minimum.at(first, self.rows[self._in_force], self._in_force)
        return np.r_[self.entries["picked_by"], NOT_PICKED][first]

    @cached_property
    def is_relabeled(self) -> np.ndarray:
        """Whether its label has changed since it was answered."""
        rows, labels = self.rows[self._in_force], self.entries["last"]["label"][self._in_force]
        return np.bincount(rows[labels != self.index.labels[rows]], minlength=len(self.index.data)) > 0

    @cached_property
    def _in_force(self) -> np.ndarray:
        places = self.places(FOUND)
        return places[self.entries["last"]["answer"][places] != UNCHECKED]

    @cached_property
    def _last_own(self) -> np.ndarray:
        last, own = np.full(len(self.index.data), -1), self._in_force[self.entries["source"][self._in_force] == OWN]
        np.maximum.at(last, self.rows[own], own)
        return last

    @cached_property
    def _rivals(self) -> pd.DataFrame:
        """For rows that a sheet has answered since their last own answer: each source's latest, from the weakest.

        A class beats "not sure", an own answer beats a returned one, and otherwise the later wins.
        """
        returned = self._in_force[self._in_force > self._last_own[self.rows[self._in_force]]]
        own = self._last_own[self.rows[returned]]
        entries = self.entries[places := np.union1d(own[own >= 0], returned)]
        answers, sources = entries["last"]["answer"], entries["source"]
        rivals = {"row": self.rows[places], "source": sources, "answer": answers}
        ranks = {"is_sure": answers != NOT_SURE, "is_own": sources == OWN, "place": places}
        return pd.DataFrame(rivals | ranks).drop_duplicates(["row", "source"], keep="last").sort_values([*ranks])


def row_ids(places: np.ndarray) -> np.ndarray:
    """Equal for the same row of the same table."""
    return (places["table"].astype(np.int64) << 32) + places["position"]


def _doubt(states: np.ndarray) -> np.ndarray:
    return np.select([states == FOUND, states == ABSENT, states == OTHER_QUESTION], [0, 2, 3], 1)
