"""The list of all answers. It needs neither a table nor a result, so nothing can block the way to them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from AnyQt.QtCore import Signal
from AnyQt.QtGui import QShowEvent
from AnyQt.QtWidgets import QMenu

from ....answers.comparison import DOUBTS
from ....answers.listing import HERE, lines_in_column, lines_of
from ....answers.log import AnswerLog
from ....tables.phrases import count_of
from .answer_bar import Button
from .columns import Column, searching
from .list_page import ListPage
from .pictures import Pictures


class AnswersPage(ListPage):
    withdrawal_asked = Signal(object)  # places in the log
    confirmation_asked = Signal(object)
    opened = Signal(int)

    def __init__(self, pictures: Pictures) -> None:
        super().__init__(pictures, "To change answers, highlight them and give the new one.")
        self._log = AnswerLog()
        self._lines, self._line_of_entry = lines_of(self._log)
        self._offered: tuple[AnswerLog, np.ndarray | None, Sequence[Column]] | None = None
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
        self.table.opened.connect(self._open)
        self._enable()

    def offer(self, log: AnswerLog, in_column: np.ndarray | None = None, of_rows: Sequence[Column] = ()) -> None:
        """With the table's own answers, and the columns that show its rows. They are listed once in sight."""
        self._offered = log, in_column, of_rows
        if self.isVisible():
            self.refresh()

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()
        super().showEvent(event)

    def refresh(self) -> None:
        if self._offered is None:
            return
        was_highlighted = self._identities()[self.table.at_hand]
        self.table.clearSelection()
        (log, in_column, of_rows), self._offered = self._offered, None
        lines, self._line_of_entry = lines_of(log)
        if in_column is not None and len(more := lines_in_column(log, in_column)):
            lines = pd.concat([lines, more], ignore_index=True) if len(lines) else more
        self._log, self._lines, rows = log, lines, lines["row"].to_numpy()
        others = (_column(lines[field]) for field in ("label", "answer", "source", "state", "comment"))
        columns = [_names(log, lines), *(_of_lines(column, rows) for column in of_rows), *others]
        self.table.show_rows(columns, np.arange(len(lines)))
        self.table.highlight(np.flatnonzero(np.isin(self._identities(), was_highlighted)))
        menu, returned = self.withdraw_sheet.menu(), lines[(lines["place"] >= 0) & (lines["source"] != HERE)]
        menu.clear()
        for source, its in returned.groupby("source", sort=False):
            action = menu.addAction(f"{source.replace('&', '&&')}  ({count_of(len(its), 'answer')})")
            action.triggered.connect(lambda _=False, its=its.index: self.withdrawal_asked.emit(self._places(its)))
        self.withdraw_sheet.setEnabled(not returned.empty)

    def _identities(self) -> np.ndarray:
        """By line, something that outlasts new answers: its first entry, or else its row."""
        first, places = np.full(len(self._lines), len(self._line_of_entry)), np.flatnonzero(self._line_of_entry >= 0)
        np.minimum.at(first, self._line_of_entry[places], places)
        return np.where(self._lines["place"] >= 0, first, -1 - self._lines["row"])

    def _places(self, lines: Sequence[int] | None = None) -> np.ndarray:
        """Of the entries behind these lines, or behind the highlighted ones."""
        return np.flatnonzero(np.isin(self._line_of_entry, self.table.at_hand if lines is None else lines))

    def _open(self, line: int) -> None:
        if (row := int(self._lines["row"][line])) >= 0:
            self.opened.emit(row)

    def _enable(self) -> None:
        self.withdraw.setEnabled(bool(len(places := self._places())))
        self.confirm.setVisible(bool(np.isin(self._log.entries["state"][places], DOUBTS).any()))

    @property
    def at_hand(self) -> np.ndarray:
        rows = self._lines["row"].to_numpy()[self.table.at_hand]
        return np.flatnonzero(np.bincount(rows[rows >= 0]))

    def pass_over(self, answered: Sequence[int]) -> None:
        """Answered rows stay in this list."""


def _names(log: AnswerLog, lines: pd.DataFrame) -> Column:
    """They are sorted as the table's rows are."""
    rows, places = lines["row"].to_numpy(), lines["place"].to_numpy()

    def name(line: int) -> str:
        return log.index.name_of(rows[line]) if rows[line] >= 0 else log.name_of(places[line])

    return Column("Row", name, rows, searching(lambda: ([*map(name, range(len(rows)))], np.arange(len(rows)))))


def _column(cells: pd.Series) -> Column:
    codes, texts = pd.factorize(cells.to_numpy(dtype=object), sort=True)
    return Column(cells.name.capitalize(), lambda line: texts[codes[line]], codes, searching(lambda: (texts, codes)))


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
