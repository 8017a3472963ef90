"""A log's records of picks in the table at hand, and whether their draws still stand for it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.stats import hypergeom

from ..core.features.rows import UNCHECKED
from ..core.survey.changes import STRAY_CHANGES
from ..core.truth.record import DRAWN, NOT_PICKED, Frame, Record
from ..tables.answers.answer_column import NOT_SURE
from .comparison import FOUND
from .frames import StoredFrame, members_of, relabeled_share, stored_frame
from .located import DOUBTS, Located, locate
from .log import AnswerLog
from .matching import Match, match
from .records import CONFIRMED, CORRECTED, FILLED_IN, UNANSWERED, Pick, StoredRecord, with_record

# Why draws no longer measure
RELABELED, FILTERED, UNPLACED = range(3)
# The chances below which a filter is taken to have followed the answers, and to have spared the answered rows
FOLLOWED_LEVEL, SPARED_LEVEL = 0.02, 0.05


class Broken(NamedTuple):
    cause: int
    drawn: np.ndarray  # the record's drawn rows that are here
    was_answered: bool


class FoundRecord(NamedTuple):
    place: int | None = None  # among the log's
    record: Record | None = None
    broken: Broken | None = None  # a record that would have come before it


@dataclass(frozen=True)
class LocatedRecords:
    located: Located
    matches: Mapping[str, Match]
    answered: Mapping[int, int]  # rows by key, since an answer also finds a row that was edited

    @classmethod
    def of(cls, located: Located) -> LocatedRecords:
        """Once the entries have learnt what this table has to tell them."""
        answered = located.rows_by_key(located.places(FOUND))
        if (log := located.completed()) is not located.log:
            located = locate(log, located.index)
        here = located.index.fingerprint
        return cls(located, {here.digest: match(here, located.index, []), **located.matches}, answered)

    def find(self, seed: int) -> FoundRecord:
        """The sound record with the most answers. Draws that nobody has answered belong to their seed."""
        records, is_answered, ranked = self.located.log.records, self.located.answers != UNCHECKED, []
        for place, stored in enumerate(records):
            rows = self._rows(stored)
            here, drawn = rows[rows >= 0], rows[(rows >= 0) & _is_drawn(stored)]
            if len(here) and (stored.seed == seed or stored.is_answered):
                ranked.append((is_answered[drawn].sum(), is_answered[here].sum(), len(here), place))
        broken = None
        for *_, place in sorted(ranked, reverse=True):
            stored = records[place]
            rows = self._rows(stored)
            record = self._in_table(stored, rows)
            if (cause := UNPLACED if record is None else self._flaw(stored, rows, record)) is None:
                return FoundRecord(place, record, broken)
            was_answered = any(pick.outcome != UNANSWERED for pick in stored.picks if pick.picked_by == DRAWN)
            broken = broken or Broken(cause, rows[(rows >= 0) & _is_drawn(stored)], was_answered)
        return FoundRecord(broken=broken)

    def updated(self, stored: StoredRecord, record: Record) -> StoredRecord:
        """The picks of absent rows stay."""
        index, rows = self.located.index, np.flatnonzero(record.picked_by != NOT_PICKED)
        absent = [pick for pick, row in zip(stored.picks, self._rows(stored), strict=True) if row < 0]
        columns = (
            *(index.own_keys[rows], rows),
            *(record.picked_by[rows], record.draw[rows], record.probability[rows]),
            *(self._outcomes(rows), index.salted[rows]),
        )
        picks = (
            Pick(index.fingerprint.digest, *pick) for pick in zip(*(column.tolist() for column in columns), strict=True)
        )
        frames = (
            copy._replace(last=frame.last) for frame in record.frames for copy in self._copies(stored, frame, record)
        )
        is_answered = (stored.is_answered and bool(absent)) or bool(np.isin(rows, [*self.answered.values()]).any())
        return StoredRecord(stored.seed, is_answered, (*absent, *picks), tuple(frames))

    def _copies(self, stored: StoredRecord, frame: Frame, record: Record) -> list[StoredFrame]:
        """The frame as it was drawn from, and as it is here. Stray labels are not taken over, or they would add up."""
        index, copies = self.located.index, [copy for copy in stored.frames if copy.first == frame.first]
        if any(copy.table == index.fingerprint.digest for copy in copies):
            return copies
        labels = self._labels(record)
        if any(self._relabeled_share(copy, labels) for copy in copies):
            return copies
        # Format 3's copy cannot be redacted, so it goes as soon as it has no more to tell.
        is_whole = frame.members.sum() >= frame.size
        first = [copy for copy in copies[:1] if copy.by_position or not is_whole]
        return [*first, stored_frame(frame, index, labels)]

    def _rows(self, stored: StoredRecord) -> np.ndarray:
        """Of each pick, or -1."""

        def row_of(pick: Pick) -> int:
            by_salted_hash = self.answered.get(pick.salted, -1)  # no other table has it, unlike a key
            if not (found := self.matches[pick.table]).is_same_table:
                return by_salted_hash
            row = found.find(pick.mark)[0]
            return row if row >= 0 else self.answered.get(pick.key, by_salted_hash)

        return np.array([*map(row_of, stored.picks)], dtype=np.intp)

    def _in_table(self, stored: StoredRecord, rows: np.ndarray) -> Record | None:
        """None if it cannot be told which rows the draws were made from."""
        n_rows = len(self.located.answers)
        record, frames = Record.empty(n_rows), []
        for row, pick in zip(rows, stored.picks, strict=True):
            if row >= 0:
                record.picked_by[row], record.draw[row] = pick.picked_by, pick.draw
                record.probability[row] = pick.probability
        for first, frame in {frame.first: frame for frame in stored.frames}.items():
            copies = (members_of(one, self.matches[one.table], n_rows) for one in stored.frames if one.first == first)
            if not (found := [members for members in copies if members is not None]):
                return None
            members = min(found, key=lambda members: abs(members.sum() - frame.size))
            members |= (record.picked_by == DRAWN) & (first <= record.draw) & (record.draw <= frame.last)
            frames.append(Frame(first, frame.last, frame.size, members))
        return Record(record.picked_by, record.draw, record.probability, tuple(frames))

    def _flaw(self, stored: StoredRecord, rows: np.ndarray, record: Record) -> int | None:
        outcomes, labels = np.array([pick.outcome for pick in stored.picks]), self._labels(record)
        counts = _is_drawn(stored) & (outcomes != UNANSWERED)
        # A drawn row stands for many, so even one that was corrected upstream would bias the measure.
        is_relabeled = np.isin(rows, [*self.located.relabeled]) | ((rows >= 0) & (outcomes == FILLED_IN))
        now = self._outcomes(rows)
        is_turned = counts & is_relabeled & (now != outcomes) & (now != UNANSWERED)
        if is_turned.any() or any(self._relabeled_share(frame, labels) > STRAY_CHANGES for frame in stored.frames):
            return RELABELED
        draws = np.array([pick.draw for pick in stored.picks])[counts]
        expected = sum(
            np.sum((frame.first <= draws) & (draws <= frame.last)) * max(1 - frame.members.sum() / frame.size, 0)
            for frame in record.frames
        )
        return FILTERED if follows_answers(rows[counts] < 0, outcomes[counts], expected) else None

    def _relabeled_share(self, frame: StoredFrame, labels: np.ndarray) -> float:
        return relabeled_share(frame, self.matches[frame.table], labels, self.located.index.fingerprint.classes)

    def _labels(self, record: Record) -> np.ndarray:
        """Rows that were answered before all draws stand for themselves, whatever their labels are now."""
        return np.where((record.picked_by != NOT_PICKED) & (record.draw == 0), np.nan, self._counted_labels())

    def _counted_labels(self) -> np.ndarray:
        """In a pool, a hit that has been moved to the positives is counted where it came from."""
        index = self.located.index
        if index.is_labeled is None:
            return index.labels
        return np.where(index.is_labeled & (self.located.answers == index.labels), 1 - index.labels, index.labels)

    def _outcomes(self, rows: np.ndarray) -> np.ndarray:
        answers, labels = self.located.answers[rows], self._counted_labels()[rows]
        is_open = np.isin(answers, (UNCHECKED, NOT_SURE))
        return np.select([is_open, np.isnan(labels), answers == labels], [UNANSWERED, FILLED_IN, CONFIRMED], CORRECTED)


def follows_answers(is_gone: np.ndarray, outcomes: np.ndarray, expected_gone: float) -> bool:
    """Whether a filter has used the answers. The arrays are by answered draw.

    A filter by the table's own columns may well drop more wrong labels than right ones, and does no harm. One by
    P(wrong), which is 0 or 1 in an answered row, parts them cleanly. One by the selection drops no answered row.
    """
    if not is_gone.any():
        return bool(np.exp(-expected_gone) < SPARED_LEVEL)
    is_gone, is_corrected = is_gone[outcomes != FILLED_IN], outcomes[outcomes != FILLED_IN] == CORRECTED
    n_gone, n_wrong, n_wrong_gone = is_gone.sum(), is_corrected.sum(), np.sum(is_gone & is_corrected)
    is_clean_cut = n_wrong_gone in (n_wrong, n_gone) or is_gone[~is_corrected].all()
    return bool(is_clean_cut and hypergeom.pmf(n_wrong_gone, len(is_gone), n_wrong, n_gone) < FOLLOWED_LEVEL)


def confirmed(located: Located, places: Iterable[int], seed: int) -> AnswerLog:
    """With these entries given to the rows that they may be about. The record of their picks follows."""
    places = [place for place in places if located.states[place] in DOUBTS]
    old, log, answered = located.log, located.moved(places), located.rows_by_key(places)
    tables = {seen.table for place in places for seen in old.entries[place].sightings}
    # Picks are kept under the latest table that they were seen in, which need not be their answers'.
    for stored in log.records:
        if any(pick.table in tables or (pick.key or pick.salted) in answered for pick in stored.picks):
            tables |= stored.tables
    # They are matched anew, since rows may have been drawn since the answers were located.
    matches = {
        digest: replace(found, is_same_table=found.is_same_table or digest in tables)
        for digest, found in old.matches(located.index).items()
    }
    answered |= located.rows_by_key(located.places(FOUND))
    records = LocatedRecords(locate(log, located.index), matches, answered)
    place, record, _ = records.find(seed)
    if place is None or record is None:
        return log
    stored = records.updated(log.records[place]._replace(frames=()), record)
    return replace(log, records=with_record(log.records, place, stored))


def _is_drawn(stored: StoredRecord) -> np.ndarray:
    return np.array([pick.picked_by == DRAWN for pick in stored.picks], dtype=bool)
