"""The background job of every widget in which rows are answered: it brings an audit up to date with the answers."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Generic, TypeVar

import numpy as np
from Orange.data import Table

from ...cleaning.answer_log import AnswerLog, Located
from ...cleaning.answered_table import AnsweredTable
from ...cleaning.sheets import sheet_table, take_in
from ...core.audit.record import BY_HAND, NOT_PICKED
from ...core.data.rows import UNCHECKED
from ...core.progress import Progress
from ...tables.answer_column import NO_CLASS, NOT_SURE, is_decided
from ...tables.cells import text_in
from ...tables.phrases import count_of, listed
from ...tables.row_keys import RowIndex

MOST_NAMED_CONFLICTS = 5
# The desk moves on without waiting for the job, so this many drawn rows are always ready. Drawing passes over all rows,
# so it is done for several answers at once.
FEWEST_QUEUED, DRAWN_AT_ONCE = 25, 10
AnyAudit = TypeVar("AnyAudit", bound=AnsweredTable)


@dataclass(frozen=True)
class Opened(Generic[AnyAudit]):
    """What stays valid as answers come in. The audit has only those that came with its table."""

    audit: AnyAudit
    index: RowIndex
    labels: np.ndarray | None = None  # where they are the table's own, and a later change of one matters
    synonyms: Mapping[str, int] = field(default_factory=dict)  # other words for the classes, in a returned sheet


@dataclass(frozen=True)
class Request:
    log: AnswerLog
    returned: Table | None
    goal: str
    batch: int
    seed: int


@dataclass(frozen=True)
class Update(Generic[AnyAudit]):
    opened: Opened[AnyAudit]
    audit: AnyAudit
    log: AnswerLog  # with what was returned and drawn
    place: int | None  # of the audit's record among the log's
    located: Located
    notes: list[str]
    goal: str
    queue: np.ndarray
    sheet: Table | None

    @property
    def answers(self) -> np.ndarray:
        return self.audit._answers

    @property
    def values(self) -> tuple[str, ...]:
        return tuple(self.audit._variable.values)

    @property
    def id_column(self) -> str:
        scheme = self.opened.index.scheme
        return scheme["columns"][0] if scheme["id"] else ""

    def name_of(self, row: int) -> str:
        data, column = self.opened.index.data, self.id_column
        return f"{column} {text_in(data, data.domain[column], row)}" if column else f"Row {row + 1}"

    def conflict_in(self, row: int) -> str:
        if row not in self.located.conflicts:
            return ""
        kept, other = (self.values[answer] for answer in self.located.conflicts[row])
        return f"It was answered with both '{kept}' and '{other}'. "

    def in_words(self) -> str:
        given = int(is_decided(self.answers).sum())
        counts = {
            "of them no class": np.sum(self.answers == NO_CLASS),
            "not sure": np.sum(self.answers == NOT_SURE),
            "kept for rows that are absent": self.located.n_absent,
        }
        parts = [f"{count:,} {words}" for words, count in counts.items() if count]
        return ", ".join([count_of(given, "answer") if given else "No answers yet", *parts]) + "."


def update_audit(
    opened: Opened[AnyAudit], request: Request, last: Update[AnyAudit] | None, progress: Progress
) -> Update[AnyAudit]:
    """The log's answers beat those that came with the table. ``last`` is the update before, if it is of this table."""
    given, index, values = opened.audit, opened.index, opened.audit._variable.values
    log, notes = _with_returned(opened, request)
    located = log.locate(index, values, opened.labels)
    own, in_column = located.answers, given._answers
    answers = np.where(is_decided(own) | (in_column == UNCHECKED), own, in_column)

    if last is None:
        place, record = log.records.find(index, request.seed, log.keys) or (None, given._record)
    else:
        place, record = last.place, last.audit._record
    logged = np.flatnonzero(own != UNCHECKED)
    record = record.with_picks(logged, located.picked_by[logged])
    record = record.with_picks(
        np.flatnonzero((given._record.picked_by != NOT_PICKED) & (in_column != UNCHECKED)), BY_HAND
    )
    # Rows that were answered before all draws stand for themselves, whatever their labels are now.
    relabeled = [row for row in located.relabeled if record.picked_by[row] == NOT_PICKED or record.draw[row] > 0]
    if last is not None and last.log.entries == log.entries:
        audit = last.audit._copy()
    else:
        audit = given._copy()
        audit._set_answers(answers, record, len(relabeled))
    count = max(request.batch, FEWEST_QUEUED) + -len(log.entries) % DRAWN_AT_ONCE
    queue = audit._queue(request.goal, count, progress)
    if place is not None or audit._record.n_draws > given._record.n_draws:
        log = replace(log, records=log.records.with_record(place, audit._record, index, request.seed, log.keys))
        place = len(log.records.records) - 1

    update = Update(
        opened, audit, log, place, located, notes, request.goal, queue, sheet_table(index, queue[: request.batch])
    )
    differing = np.flatnonzero((own >= 0) & (in_column >= 0) & (own != in_column)).tolist()
    for rows, remedy in (
        (list(located.conflicts), "They come first in Check; answer them again."),
        (differing, "Those given here count, and not the column's."),
    ):
        if rows:
            named = [
                *map(update.name_of, rows[:MOST_NAMED_CONFLICTS]),
                *(["…"] if len(rows) > MOST_NAMED_CONFLICTS else []),
            ]
            notes.append(f"Conflicting answers in {count_of(len(rows), 'row')} ({'; '.join(named)}). {remedy}")
    return update


def _with_returned(opened: Opened, request: Request) -> tuple[AnswerLog, list[str]]:
    """The log with the returned sheet's answers, and what was amiss with them."""
    if request.returned is None or not len(request.returned):
        return request.log, []
    values = opened.audit._variable.values
    try:
        log, strange = take_in(request.log, request.returned, opened.index, values, opened.labels, opened.synonyms)
    except ValueError as error:
        return request.log, [str(error)]
    return log, [
        f"Not taken as answers, since they are none of {listed(values)}: {listed(strange)}."
    ] if strange else []
