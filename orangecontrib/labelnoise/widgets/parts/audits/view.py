"""An audit as a widget shows it: what the three widgets that take answers have in common."""

from __future__ import annotations

import base64
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from html import escape
from typing import Any

import numpy as np
from Orange.data import Table

from ....audit.answered_table import BOTH, FIX, MEASURE
from ....audit.audit import Audit
from ....audit.status import AuditStatus
from ....tables.answers.checked_labels import CheckedLabels
from ....tables.pictures import needs_consent
from ..desk.answer_bar import ITS_LABEL, ITS_SUGGESTION
from ..desk.columns import PICTURE, Column, Search, item_columns, table_column
from ..desk.grid_page import GridPage
from ..desk.pictures import Pictures, as_png
from ..desk.row_list import RowModel
from ..desk.row_page import Card, Desk
from .answer_words import conflict_in_words, conflicts_in_words, remark_on

SAMPLED_ROWS, REPORTED_PICTURE = 200, 96
# The desk moves on without waiting for the job, so this many drawn rows are always ready. Drawing passes over all rows,
# so it is done for several answers at once.
FEWEST_QUEUED, DRAWN_AT_ONCE = 25, 10


@dataclass(frozen=True)
class Batch:
    """The rows to check next, and the tables that go out about them."""

    goal: str
    is_blind: bool
    queue: np.ndarray
    columns: dict[str, bool]  # those that a sheet may have, and whether they are chosen
    sheet: Table | None
    listed: Table | None  # the answers so far
    sheet_notes: list[str]  # what was amiss with those that came back
    agreement: str  # among them

    @classmethod
    def of(
        cls, goal: str, size: int, is_blind: bool, chosen: dict[str, bool], audit: Audit, sheet_notes: list[str]
    ) -> Batch:
        # A mix follows the answers, so it looks no further ahead than it must.
        count = max(size, FEWEST_QUEUED) + -len(audit.log.entries) % DRAWN_AT_ONCE * (goal == MEASURE)
        queue = audit.next_rows(len(audit.table) if goal == FIX else count, goal, peek=True)
        columns = audit.sheet_columns(chosen, is_blind=is_blind)
        sheet = audit.sheet(queue[:size], {*filter(columns.get, columns)})
        return cls(
            goal, is_blind, queue, columns, sheet, audit.listed_answers(), sheet_notes, audit.agreement_in_words()
        )


class View(ABC):
    audit: Audit
    batch: Batch
    status: AuditStatus
    labels: CheckedLabels
    verdict: str

    @property
    def outlook(self) -> str:
        """What follows the count of the answers."""
        return self.status.advice

    @property
    def details(self) -> Sequence[str]:
        """Further lines of the summary."""
        return ()

    def is_random(self, row: int) -> bool:
        """Nothing on the card of such a row hints at the suggestion."""
        return self.batch.goal == MEASURE or (self.batch.goal == BOTH and bool(self.audit.is_drawn(np.array(row))))

    @property
    @abstractmethod
    def warnings(self) -> list[object]: ...

    @property
    def repairs(self) -> Sequence[str]:
        return ()

    @abstractmethod
    def card(self, row: int) -> Card: ...

    @abstractmethod
    def listed_classes(self, rows: np.ndarray) -> tuple[np.ndarray | None, np.ndarray | None]:
        """The labels and the suggestions that a list shows for these rows; NaN or None where there are none."""

    @property
    def names(self) -> Sequence[str]:
        """Of the classes, on the screen."""
        return self.audit.target.values

    @property
    def notes(self) -> list[object]:
        """The one caution about the answers that is most urgent, if there is any."""
        cautions = (" ".join(self.batch.sheet_notes), conflicts_in_words(self.audit.log))
        return next(([caution] for caution in cautions if caution), [])

    @property
    def remark(self) -> str:
        """A neutral sentence about answers that are not used."""
        return remark_on(self.audit.log, self.audit.answers_in_column)

    @property
    def n_without_design(self) -> int:
        return self.audit.n_without_design

    def conflict_in(self, row: int) -> str:
        return conflict_in_words(self.audit.log, row, self.names)

    def choices(self, page: Any, rows: np.ndarray, choice: int) -> np.ndarray | None:
        """The answer to each row. A label or a suggestion is the one that the page shows; None unless all have one."""
        if choice not in (ITS_LABEL, ITS_SUGGESTION):
            return np.full(len(rows), choice)
        if isinstance(page, Desk):
            shown = None if page.card is None else page.card.label if choice == ITS_LABEL else page.card.suggestion
            return None if shown is None else np.array([shown])
        if isinstance(page, GridPage) and page.pair is not None:
            return np.full(len(rows), page.pair[choice == ITS_SUGGESTION])
        classes = self.listed_classes(rows)[choice == ITS_SUGGESTION]
        return None if classes is None or np.isnan(classes).any() else classes.astype(int)

    def shortcuts(self, page: Any, rows: np.ndarray) -> list[str]:
        """What Enter and Space would do."""
        texts = []
        for choice, verb, several in (
            (ITS_LABEL, "Keep", "their labels"),
            (ITS_SUGGESTION, "Accept", "the suggestions"),
        ):
            classes = set() if (shown := self.choices(page, rows, choice)) is None else set(shown.tolist())
            text = f"{verb} '{self.names[min(classes)]}'" if len(classes) == 1 else f"{verb} {several}"
            texts.append(text if classes else "")
        return texts

    @cached_property
    def item_columns(self) -> list[Column]:
        return item_columns(self.audit.items)

    @property
    def searches(self) -> list[Search | None]:
        """Of the words that only the desk shows."""
        items = self.audit.items
        return [table_column(items.data, var).search for var in items.details]

    def remote_pictures(self, folder: str) -> list[str]:
        """Some of those that are read only with the user's consent."""
        items = self.audit.items
        rows = range(0, len(items.data), len(items.data) // SAMPLED_ROWS + 1) if items.pictures else range(0)
        sources = (source for row in (*rows, *self.batch.queue[: len(rows)].tolist()) for source in items.sources(row))
        return [source for source in sources if needs_consent(source, folder)]


def report_html(rows: RowModel, most: int, pictures: Pictures) -> str:
    """The top of a list, with its pictures and whole texts."""
    header, *lines = rows.grid(most)

    def cell(text: str, kind: int) -> str:
        picture = pictures.at_once(text) if kind == PICTURE else text
        if isinstance(picture, str):
            return f"<td>{escape(picture).replace(chr(10), '<br/>')}</td>"
        png = base64.b64encode(as_png(picture, REPORTED_PICTURE)).decode()
        return f'<td><img src="data:image/png;base64,{png}"/></td>'

    body = ("".join(cell(text, column.kind) for text, column in zip(line, rows.columns, strict=True)) for line in lines)
    top = "".join(f"<th>{escape(title)}</th>" for title in header)
    return "<table>" + "".join(f"<tr>{row}</tr>" for row in (top, *body)) + "</table>"
