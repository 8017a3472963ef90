"""The background job of every widget in which rows are answered: it brings an audit up to date with the answers."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Generic, TypeVar

import numpy as np
from Orange.data import Table

from ....cleaning.answered_table import AnsweredTable
from ....cleaning.answers.listing import answers_table
from ....cleaning.answers.located import Located, locate
from ....cleaning.answers.log import AnswerLog
from ....cleaning.answers.records import StoredRecord, find_record, with_record
from ....cleaning.answers.returned import Sheet, take_in
from ....cleaning.answers.row_index import RowIndex
from ....cleaning.answers.sheets import sheet_table
from ....core.audit.record import BY_HAND, NOT_PICKED
from ....core.data.rows import UNCHECKED
from ....core.progress import Progress
from ....tables.answers.answer_column import is_decided
from ....tables.answers.items import Items
from .answer_words import notes_on

# The desk moves on without waiting for the job, so this many drawn rows are always ready. Drawing passes over all rows,
# so it is done for several answers at once.
FEWEST_QUEUED, DRAWN_AT_ONCE = 25, 10
AnyAudit = TypeVar("AnyAudit", bound=AnsweredTable)


@dataclass(frozen=True)
class Opened(Generic[AnyAudit]):
    """What stays valid as answers come in. The audit has only those that came with its table."""

    audit: AnyAudit
    index: RowIndex
    items: Items
    has_own_labels: bool = False  # so that a later change of one matters
    synonyms: Mapping[str, int] = field(default_factory=dict)  # other words for the classes, in a returned sheet
    question: str = ""  # its name, if it is one of several

    def answers(self, located: Located) -> np.ndarray:
        """The log's beat those that came with the table."""
        own, in_column = located.answers, self.audit._answers
        return np.where(is_decided(own) | (in_column == UNCHECKED), own, in_column)


@dataclass(frozen=True)
class Request:
    log: AnswerLog
    sheets: tuple[Sheet, ...]
    goal: str
    batch: int
    seed: int
    is_blind: bool


@dataclass(frozen=True)
class Update(Generic[AnyAudit]):
    opened: Opened[AnyAudit]
    request: Request
    audit: AnyAudit
    log: AnswerLog  # with what was returned and drawn
    place: int | None  # of the audit's record among the log's
    located: Located
    sheet_notes: list[str]
    queue: np.ndarray
    sheet: Table | None
    listed: Table | None  # the answers

    @property
    def goal(self) -> str:
        return self.request.goal

    @property
    def answers(self) -> np.ndarray:
        return self.audit._answers

    @property
    def values(self) -> tuple[str, ...]:
        return tuple(self.audit._variable.values)

    @property
    def id_column(self) -> str:
        return self.opened.index.fingerprint.id_column

    @property
    def notes(self) -> list[str]:
        return [*self.sheet_notes, *notes_on(self.located, self.opened.audit._answers)]

    def name_of(self, row: int) -> str:
        return self.opened.index.name_of(row)


def update_audit(
    opened: Opened[AnyAudit], request: Request, last: Update[AnyAudit] | None, progress: Progress
) -> Update[AnyAudit]:
    """``last`` is the update before, if it is of this table."""
    given, index = opened.audit, opened.index
    if last is not None and last.request.sheets == request.sheets:
        log, notes = request.log, last.sheet_notes
    else:
        log, notes = _with_returned(opened, request)
    located = locate(log.knowing(index.fingerprint), index)
    if (log := located.completed()) is not located.log:
        located = locate(log, index)

    if last is None:
        found = find_record(log.records, len(index.data), request.seed, located.matches, located.rows_by_key)
        place, record = found or (None, given._record)
    else:
        place, record = last.place, last.audit._record
    logged = np.flatnonzero(located.answers != UNCHECKED)
    record = record.with_picks(logged, located.picked_by[logged])
    record = record.with_picks(
        np.flatnonzero((given._record.picked_by != NOT_PICKED) & (given._answers != UNCHECKED)), BY_HAND
    )
    # Rows that were answered before all draws stand for themselves, whatever their labels are now.
    relabeled = [row for row in located.relabeled if record.picked_by[row] == NOT_PICKED or record.draw[row] > 0]
    if last is not None and last.log.entries == log.entries:
        audit = last.audit._copy()
    else:
        audit = given._copy()
        audit._set_answers(opened.answers(located), record, len(relabeled) * opened.has_own_labels)
    count = max(request.batch, FEWEST_QUEUED) + -len(log.entries) % DRAWN_AT_ONCE
    queue = audit._queue(request.goal, count, progress)
    if place is not None or audit._record.n_draws > given._record.n_draws:
        stored = StoredRecord(request.seed, False) if place is None else log.records[place]
        stored = stored.updated(audit._record, index, located.matches, located.rows_by_key)
        log = replace(log, records=with_record(log.records, place, stored))
        place = len(log.records) - 1
    sheet = sheet_table(
        index, queue[: request.batch], opened.items.swaying if request.is_blind else (), opened.question
    )
    return Update(opened, request, audit, log, place, located, notes, queue, sheet, answers_table(located))


def _with_returned(opened: Opened, request: Request) -> tuple[AnswerLog, list[str]]:
    """The log with the returned sheets' answers, and what was amiss with them."""
    log, notes, names = request.log, [], {sheet.name for sheet in request.sheets}
    for sheet in request.sheets:
        log, amiss = take_in(log, sheet, opened.index, opened.synonyms, names)
        notes += amiss
    return log, notes
