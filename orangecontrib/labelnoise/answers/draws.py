"""A log's records of picks in the table at hand, and whether their draws still stand for it."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..core.features.rows import UNCHECKED
from ..core.survey.changes import FILTERED, STRAY_CHANGES, follows_answers
from ..core.truth.record import DRAWN, NOT_PICKED, Frame, Record
from ..tables.answers.answer_column import is_decided
from .comparison import DOUBTS, FOUND
from .fingerprint import NO_LABEL
from .log import AnswerLog, row_ids
from .records import CONFIRMED, CORRECTED, FILLED_IN, PICK, UNANSWERED, StoredFrame, StoredRecord

MOST_WITHOUT_ANSWERS = 3  # records
RELABELED = "Labels have changed since the random rows were drawn"
UNPLACED = "It cannot be told which of these rows the random ones were drawn from"


class Broken(NamedTuple):
    """Draws that no longer measure."""

    cause: str
    drawn: np.ndarray  # the rows that are here
    was_answered: bool


def find_record(log: AnswerLog, seed: int) -> tuple[int | None, Record | None, Broken | None]:
    """The sound record with the most answers, its place in the log, and one that would have come before it.

    Draws that nobody has answered belong to their seed.
    """
    is_answered, ranked, broken = log.answers != UNCHECKED, [], None
    for place, stored in enumerate(log.records):
        rows = log.rows_of(stored.picks)
        here, drawn = rows[rows >= 0], rows[(rows >= 0) & (stored.picks["picked_by"] == DRAWN)]
        if len(here) and (stored.seed == seed or stored.is_answered):
            ranked.append((is_answered[drawn].sum(), is_answered[here].sum(), len(here), place, rows, drawn))
    for *_, place, rows, drawn in sorted(ranked, reverse=True):
        stored = log.records[place]
        record = _in_table(log, stored, rows)
        if (cause := UNPLACED if record is None else _flaw(log, stored, rows, record)) is None:
            return place, record, broken
        broken = broken or Broken(cause, drawn, bool(_is_answered_draw(stored).any()))
    return None, None, broken


def with_record(log: AnswerLog, place: int | None, seed: int, record: Record) -> AnswerLog:
    """It replaces the one in that place, if any, and comes last. The picks of absent rows stay."""
    stored = StoredRecord(seed, False, np.zeros(0, PICK)) if place is None else log.records[place]
    rows, absent = np.flatnonzero(record.picked_by != NOT_PICKED), stored.picks[log.rows_of(stored.picks) < 0]
    picks = np.zeros(len(rows), PICK)
    picks["table"], picks["position"], picks["outcome"] = log.here, rows, _outcomes(log, rows)
    for name in ("picked_by", "draw", "probability"):
        picks[name] = getattr(record, name)[rows]
    frames = (copy._replace(last=one.last) for one in record.frames for copy in _copies(log, stored, one, record))
    is_answered = bool((stored.is_answered and len(absent)) or (log.answers[rows] != UNCHECKED).any())
    others = [other for other in log.records if other is not stored]
    idle = [id(other) for other in others if not other.is_answered][:-MOST_WITHOUT_ANSWERS]
    stored = StoredRecord(stored.seed, is_answered, np.concatenate([absent, picks]), tuple(frames))
    return replace(log, records=(*(other for other in others if id(other) not in idle), stored))


def confirmed(log: AnswerLog, places: np.ndarray, seed: int) -> AnswerLog:
    """With these entries given to the rows that they may be about. The record of their picks follows."""
    entries, places = log.entries.copy(), np.intersect1d(places, log.places(*DOUBTS))
    old = np.concatenate([entries["given"][places], entries["last"][places]])
    (first, states), (last, _) = log.moved_here(entries["given"][places]), log.moved_here(entries["last"][places])
    entries["given"][places] = entries["last"][places] = np.where(np.isin(states, DOUBTS), first, last)
    entries["state"][places] = FOUND
    tables = set(old["table"].tolist())
    # Picks are kept under the latest table that they were seen in, which need not be their answers'.
    for stored in log.records:
        if np.isin(stored.picks["table"], [*tables]).any() or np.isin(row_ids(stored.picks), row_ids(old)).any():
            tables |= stored.tables
    moved = log.with_found(entries, vouched_for=tables)
    place, record, _ = find_record(moved, seed)
    if place is None or record is None:
        return replace(log, entries=entries)
    records = (one._replace(frames=()) if one is moved.records[place] else one for one in moved.records)
    return with_record(replace(moved, records=tuple(records)), place, seed, record)


def _copies(log: AnswerLog, stored: StoredRecord, frame: Frame, record: Record) -> list[StoredFrame]:
    """The frame as it was drawn from, and as it is here. Stray labels are not taken over, or they would add up."""
    copies = [copy for copy in stored.frames if copy.first == frame.first]
    if any(copy.table == log.here for copy in copies) or any(_relabeled_share(log, one, record) for one in copies):
        return copies
    # One that has only plain keys goes as soon as it has no more to tell.
    first = [copy for copy in copies[:1] if copy.by_position or frame.members.sum() < frame.size]
    return [*first, StoredFrame.of(frame, log.here, log.index.fingerprint, _watched_labels(log, record))]


def _in_table(log: AnswerLog, stored: StoredRecord, rows: np.ndarray) -> Record | None:
    """None if it cannot be told which rows the draws were made from."""
    record, frames = Record.empty(n_rows := len(log.answers)), []
    for name in ("picked_by", "draw", "probability"):
        getattr(record, name)[rows[rows >= 0]] = stored.picks[name][rows >= 0]
    for first, frame in {frame.first: frame for frame in stored.frames}.items():
        copies = (one.members(log.match(one.table), n_rows) for one in stored.frames if one.first == first)
        if not (found := [members for members in copies if members is not None]):
            return None
        members = min(found, key=lambda members: abs(members.sum() - frame.size))
        members |= (record.picked_by == DRAWN) & (first <= record.draw) & (record.draw <= frame.last)
        frames.append(Frame(first, frame.last, frame.size, members))
    return replace(record, frames=tuple(frames))


def _flaw(log: AnswerLog, stored: StoredRecord, rows: np.ndarray, record: Record) -> str | None:
    picks, rows = stored.picks[counts := _is_answered_draw(stored)], rows[counts]
    then, now, is_here = picks["outcome"], _outcomes(log, rows), rows >= 0
    # A drawn row stands for many, so even one that was corrected upstream would bias the measure.
    is_turned = is_here & (log.is_relabeled[rows] | (then == FILLED_IN)) & (now != then) & (now != UNANSWERED)
    if is_turned.any() or any(_relabeled_share(log, frame, record) > STRAY_CHANGES for frame in stored.frames):
        return RELABELED
    expected_gone = sum(
        np.sum((one.first <= picks["draw"]) & (picks["draw"] <= one.last)) * max(1 - one.members.sum() / one.size, 0)
        for one in record.frames
    )
    had_label, was_right = then != FILLED_IN, then == CONFIRMED
    labeled = had_label.sum(), was_right.sum(), had_label[is_here].sum(), was_right[is_here].sum()
    return FILTERED if follows_answers(int(np.sum(~is_here)), expected_gone, [labeled]) else None


def _is_answered_draw(stored: StoredRecord) -> np.ndarray:
    return (stored.picks["picked_by"] == DRAWN) & (stored.picks["outcome"] != UNANSWERED)


def _relabeled_share(log: AnswerLog, frame: StoredFrame, record: Record) -> float:
    return frame.relabeled_share(log.match(frame.table), _watched_labels(log, record), log.index.classes)


def _watched_labels(log: AnswerLog, record: Record) -> np.ndarray:
    """Rows that were answered before all draws stand for themselves, whatever their labels are now."""
    return np.where((record.picked_by != NOT_PICKED) & (record.draw == 0), NO_LABEL, _counted_labels(log))


def _counted_labels(log: AnswerLog) -> np.ndarray:
    """In a pool, a hit that has been moved to the positives is counted where it came from."""
    labels, is_labeled = log.index.labels, log.index.is_labeled
    return labels if is_labeled is None else np.where(is_labeled & (log.answers == labels), 1 - labels, labels)


def _outcomes(log: AnswerLog, rows: np.ndarray) -> np.ndarray:
    answers, labels = log.answers[rows], _counted_labels(log)[rows]
    cases = [~is_decided(answers), labels == NO_LABEL, answers == labels]
    return np.select(cases, [UNANSWERED, FILLED_IN, CONFIRMED], CORRECTED)
