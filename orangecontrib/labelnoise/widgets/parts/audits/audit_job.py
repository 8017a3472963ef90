"""The background job of every widget in which rows are answered: it brings an audit up to date with the answers."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Generic, TypeVar

import numpy as np
from Orange.data import Table

from ....answers.items import Items
from ....answers.listing import answers_table
from ....answers.located import Located, locate
from ....answers.located_records import RELABELED, Broken, LocatedRecords
from ....answers.log import AnswerLog
from ....answers.records import StoredRecord, with_record
from ....answers.returned import Sheet, take_in
from ....answers.row_index import RowIndex
from ....answers.sheets import sheet_columns, sheet_table
from ....answers.storage import followed_picks
from ....audit.answered_table import AnsweredTable
from ....core.features.rows import UNCHECKED
from ....core.progress import Progress
from ....core.truth.record import BY_HAND, NOT_PICKED
from ....tables.answers.answer_column import is_decided
from .answer_words import broken_record, conflicts_in_words, remark_on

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
    sheet_columns: Mapping[str, bool]  # as far as the user has chosen them
    picked: dict[str, Any]  # the ticked rows


@dataclass(frozen=True)
class Update(Generic[AnyAudit]):
    opened: Opened[AnyAudit]
    request: Request
    audit: AnyAudit
    log: AnswerLog  # with what was returned and drawn
    place: int | None  # of the audit's record among the log's
    broken: Broken | None  # earlier draws that no longer measure
    located: Located
    sheet_notes: list[str]
    queue: np.ndarray
    columns: dict[str, bool]  # those that a sheet may have, and whether they are chosen
    sheet: Table | None
    listed: Table | None  # the answers
    picked: dict[str, Any]  # the request's, as they are in this table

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
    def notes(self) -> list[object]:
        """The one caution about the answers that is most urgent, if there is any."""
        cautions = (" ".join(self.sheet_notes), conflicts_in_words(self.located))
        return next(([caution] for caution in cautions if caution), [])

    @property
    def remark(self) -> str:
        """A neutral sentence about answers that are not used."""
        return remark_on(self.located, self.opened.audit._answers)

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
    records = LocatedRecords.of(locate(log.knowing(index.fingerprint), index))
    located, log = records.located, records.located.log

    place, record, broken = (
        records.find(request.seed) if last is None else (last.place, last.audit._record, last.broken)
    )
    record = record or given._record
    logged = np.flatnonzero(located.answers != UNCHECKED)
    record = record.with_picks(logged, located.picked_by[logged])
    record = record.with_picks(
        np.flatnonzero((given._record.picked_by != NOT_PICKED) & (given._answers != UNCHECKED)), BY_HAND
    )
    unrecorded = logged[record.picked_by[logged] == NOT_PICKED]
    if opened.has_own_labels and located.relabeled.intersection(unrecorded.tolist()):
        record, broken = record.with_picks(unrecorded, BY_HAND), Broken(RELABELED, unrecorded, was_answered=True)
    if last is not None and last.log.entries == log.entries:
        audit = last.audit._copy()
    else:
        audit, answers = given._copy(), opened.answers(located)
        matters = broken is not None and (broken.was_answered or (answers[broken.drawn] != UNCHECKED).any())
        audit._set_answers(answers, record, broken_record(broken.cause) if broken and matters else None)
    count = max(request.batch, FEWEST_QUEUED) + -len(log.entries) % DRAWN_AT_ONCE
    queue = audit._queue(request.goal, count, progress)
    if place is not None or audit._record.n_draws > given._record.n_draws:
        stored = StoredRecord(request.seed, False) if place is None else log.records[place]
        stored = records.updated(stored, audit._record)
        log = replace(log, records=with_record(log.records, place, stored))
        place = len(log.records) - 1
    columns, hidden = sheet_columns(index, opened.items, request.sheet_columns), opened.items.swaying
    columns = {name: is_sent for name, is_sent in columns.items() if not (request.is_blind and name in hidden)}
    sheet = sheet_table(index, queue[: request.batch], {*filter(columns.get, columns)}, opened.question)
    picked = request.picked if last is not None else followed_picks(request.picked, index)
    return Update(
        opened,
        request,
        audit,
        log,
        place,
        broken,
        located,
        notes,
        queue,
        columns,
        sheet,
        answers_table(located),
        picked,
    )


def _with_returned(opened: Opened, request: Request) -> tuple[AnswerLog, list[str]]:
    """The log with the returned sheets' answers, and what was amiss with them."""
    log, notes, names = request.log, [], {sheet.name for sheet in request.sheets}
    for sheet in request.sheets:
        log, amiss = take_in(log, sheet, opened.index, opened.synonyms, names)
        notes += amiss
    return log, notes
