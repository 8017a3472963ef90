"""The list of all answers. It needs neither a table nor a result, so nothing can block the way to them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from AnyQt.QtCore import Signal
from AnyQt.QtGui import QShowEvent
from AnyQt.QtWidgets import QMenu

from ....answers.listing import HERE, Line
from ....tables.phrases import count_of
from .answer_bar import Button
from .columns import Column, searching
from .list_page import ListPage
from .pictures import Pictures
from .row_list import NO_ROWS

Listing = Callable[[], tuple[Sequence[Line], Sequence[Column]]]


class AnswersPage(ListPage):
    withdrawal_asked = Signal(object)  # places in the log
    confirmation_asked = Signal(object)
    opened = Signal(int)

    def __init__(self, pictures: Pictures) -> None:
        super().__init__(pictures, "To change answers, highlight them and give the new one.")
        self.lines: Sequence[Line] = ()
        self._listing: Listing | None = None
        self.confirm = Button("Use", lambda: self.confirmation_asked.emit(self._places()))
        self.confirm.setToolTip(
            "Apply the highlighted answers, which were set aside, to the rows that they seem to be about."
        )
        self.withdraw = Button("Withdraw", lambda: self.withdrawal_asked.emit(self._places()))
        self.withdraw_sheet = Button("Withdraw a Sheet", lambda: None)
        self.withdraw_sheet.setMenu(QMenu(self))
        for button in (self.confirm, self.withdraw, self.withdraw_sheet):
            self.top.addWidget(button)
        self.table.moved.connect(self._enable)
        self.table.opened.connect(lambda line: self.lines[line].row >= 0 and self.opened.emit(self.lines[line].row))
        self._enable()

    def offer(self, listing: Listing) -> None:
        """It gives the lines, and the columns that show the rows of the table. It is called once they are in sight."""
        self._listing = listing
        if self.isVisible():
            self.refresh()

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()
        super().showEvent(event)

    def refresh(self) -> None:
        if self._listing is None:
            return
        highlighted = {(line.name, line.source, line.places[:1]) for line in self._highlighted()}
        self.table.clearSelection()
        (lines, of_rows), self._listing = self._listing(), None
        self.lines, rows = lines, np.array([line.row for line in lines], dtype=np.intp)
        name, *others = (_column(lines, field) for field in ("name", "answer", "source", "state", "comment"))
        self.table.show_rows([name, *(_of_lines(column, rows) for column in of_rows), *others], np.arange(len(lines)))
        self.table.highlight(
            np.flatnonzero([(line.name, line.source, line.places[:1]) in highlighted for line in lines])
        )
        menu, sheets = self.withdraw_sheet.menu(), dict[str, list[Line]]()
        for line in lines:
            if line.places and line.source != HERE:
                sheets.setdefault(line.source, []).append(line)
        menu.clear()
        for source, its_lines in sheets.items():
            action = menu.addAction(f"{source.replace('&', '&&')}  ({count_of(len(its_lines), 'answer')})")
            places = [place for line in its_lines for place in line.places]
            action.triggered.connect(lambda _=False, places=places: self.withdrawal_asked.emit(places))
        self.withdraw_sheet.setEnabled(bool(sheets))

    def _highlighted(self) -> list[Line]:
        return [self.lines[place] for place in self.table.at_hand]

    def _places(self) -> list[int]:
        return [place for line in self._highlighted() for place in line.places]

    def _enable(self) -> None:
        self.withdraw.setEnabled(bool(self._places()))
        self.confirm.setVisible(any(line.state.startswith("set aside") for line in self._highlighted()))

    @property
    def at_hand(self) -> np.ndarray:
        rows = [line.row for line in self._highlighted() if line.row >= 0]
        return np.unique(rows) if rows else NO_ROWS

    def pass_over(self, answered: Sequence[int]) -> None:
        """Answered rows stay in this list."""


def _column(lines: Sequence[Line], field: str) -> Column:
    texts = [getattr(line, field) for line in lines]
    header, order = (
        "Row" if field == "name" else field.capitalize(),
        np.unique(np.array(texts, dtype=object), return_inverse=True)[1],
    )
    return Column(header, texts.__getitem__, order, searching(lambda: (texts, np.arange(len(texts)))))


def _of_lines(column: Column, rows: np.ndarray) -> Column:
    """A column of the table, by line. A line whose row is not known is blank."""

    def search(find: Callable[[str], np.ndarray], word: str) -> np.ndarray:
        return find(word)[rows] & (rows >= 0)

    return replace(
        column,
        text=lambda line: column.text(int(rows[line])) if rows[line] >= 0 else "",
        keys=None if column.keys is None else column.keys[rows],
        search=None if column.search is None else partial(search, column.search),
    )
