"""A list of a table's rows. It reads arrays on demand, so that a million rows cost no more than a screenful.

Highlighting a row only shows which one is meant. What reaches an output is ticked.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from AnyQt.QtCore import (
    QAbstractTableModel,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QObject,
    QSize,
    Qt,
    QTimer,
    Signal,
)
from AnyQt.QtGui import QPainter
from AnyQt.QtWidgets import QAbstractItemView, QHeaderView, QStyle, QStyledItemDelegate, QStyleOptionViewItem
from Orange.widgets.utils.tableview import TableView

from ..controls import tooltip
from .columns import PICTURE, PLAIN, TEXT, Column, Search, rows_holding
from .pictures import THUMBNAIL, Pictures, draw_picture

NO_ROWS = np.empty(0, dtype=np.intp)
PICTURE_SIZE, WIDEST = 64, 220  # pixels
# Qt's selections slow down with the number of separate runs.
MOST_RUNS = 500


class RowModel(QAbstractTableModel):
    tick_clicked = Signal(int, bool)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.words, self.sorted_by = "", (-1, Qt.AscendingOrder)
        self.ticks: np.ndarray | None = None  # by row of the table
        self.set_rows([], NO_ROWS, [])

    def set_rows(self, columns: Sequence[Column], rows: np.ndarray, searches: Sequence[Search | None]) -> None:
        self.columns, self.ranked, self.searches = columns, rows, [*searches, *(column.search for column in columns)]
        self.text = lru_cache(4096)(lambda row, column: columns[column].text(row))
        self.arrange()

    def arrange(self) -> None:
        column, order = self.sorted_by
        keys = self.columns[column].keys if 0 <= column < len(self.columns) else None
        rows, sign = rows_holding(self.words, self.searches, self.ranked), 1 if order == Qt.AscendingOrder else -1
        self.beginResetModel()
        self.rows = rows if keys is None else rows[np.argsort(sign * keys[rows], kind="stable")]
        self.endResetModel()

    def rowCount(self, parent: QModelIndex | None = None) -> int:
        return 0 if parent is not None and parent.isValid() else len(self.rows)

    def columnCount(self, parent: QModelIndex | None = None) -> int:
        return 0 if parent is not None and parent.isValid() else len(self.columns)

    def headerData(self, section: int, orientation: Any, role: int = Qt.DisplayRole) -> str | None:
        is_title = role == Qt.DisplayRole and orientation == Qt.Horizontal and section < len(self.columns)
        return self.columns[section].header if is_title else None

    def flags(self, index: QModelIndex) -> Any:
        flags = Qt.ItemIsEnabled | Qt.ItemIsSelectable
        return flags | Qt.ItemIsUserCheckable if self.ticks is not None and index.column() == 0 else flags

    def data(self, index: QModelIndex, role: int = Qt.DisplayRole) -> Any:
        row, column = int(self.rows[index.row()]), index.column()
        if role == Qt.DisplayRole:
            return self.text(row, column)
        if role == Qt.ToolTipRole:
            return tooltip(self.text(row, column))
        if self.ticks is None or row >= len(self.ticks):
            return None
        if role == Qt.CheckStateRole and column == 0:
            return Qt.Checked if self.ticks[row] else Qt.Unchecked
        return None

    def setData(self, index: QModelIndex, _value: object, role: int = Qt.EditRole) -> bool:
        if role != Qt.CheckStateRole or self.ticks is None:
            return False
        self.tick_clicked.emit(row := int(self.rows[index.row()]), not self.ticks[row])
        return True

    def grid(self, most: int) -> list[list[str]]:
        """The top of the list, for a report."""
        places = range(len(self.columns))
        return [
            [column.header for column in self.columns],
            *([self.text(row, place) for place in places] for row in self.ranked[:most].tolist()),
        ]


class Highlighting:
    """For a view of a `RowModel`, which is its ``rows``."""

    rows: RowModel

    @property
    def at_hand(self: Any) -> np.ndarray:
        """The highlighted rows of the table."""
        is_highlighted = np.zeros(len(self.rows.rows), dtype=bool)
        for run in self.selectionModel().selection():
            is_highlighted[run.top() : run.bottom() + 1] = True
        return self.rows.rows[is_highlighted]

    def highlight(self: Any, rows: np.ndarray) -> None:
        edges = np.flatnonzero(np.diff(np.isin(self.rows.rows, rows), prepend=False, append=False)).reshape(-1, 2)
        selection, model = QItemSelection(), self.rows
        for start, stop in edges.tolist() if len(edges) <= MOST_RUNS else []:
            selection.select(model.index(start, 0), model.index(stop - 1, model.columnCount() - 1))
        if not selection.isEmpty():
            self.selectionModel().setCurrentIndex(model.index(int(edges[0, 0]), 0), QItemSelectionModel.NoUpdate)
        self.selectionModel().select(selection, QItemSelectionModel.ClearAndSelect)

    def rearranging(self: Any, change: Any) -> None:
        """The same rows stay highlighted through the change, so that a key never meets a row that was not looked at."""
        highlighted, scrolled = self.at_hand, self.verticalScrollBar().value()
        change()
        self.doItemsLayout()
        self.verticalScrollBar().setValue(scrolled)
        self.highlight(highlighted)
        self.moved.emit()

    def pass_over(self: Any, answered: Sequence[int]) -> None:
        """They leave the list at once. After a single highlighted one, the next is highlighted."""
        model, highlighted = self.rows, self.at_hand
        is_next = len(highlighted) == 1 and highlighted[0] in answered
        following = model.rows[np.flatnonzero(model.rows == highlighted[0])[0] + 1 :] if is_next else NO_ROWS
        if np.isin(answered, model.ranked).any():
            model.ranked = model.ranked[~np.isin(model.ranked, answered)]
            self.rearranging(model.arrange)
        if is_next:
            self.highlight(following[:1])


class PictureDelegate(QStyledItemDelegate):
    def __init__(self, view: QAbstractItemView, pictures: Pictures) -> None:
        super().__init__(view)
        self.pictures = pictures

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex) -> None:
        option.widget.style().drawPrimitive(QStyle.PE_PanelItemViewItem, option, painter, option.widget)
        picture = self.pictures.get(index.data(), THUMBNAIL) if index.data() else ""
        draw_picture(painter, option.rect.adjusted(2, 2, -2, -2), in_short(picture))

    def sizeHint(self, _option: QStyleOptionViewItem, _index: QModelIndex) -> QSize:
        return QSize(PICTURE_SIZE + 16, PICTURE_SIZE)


def in_short(picture: Any) -> Any:
    """Without the path, which is in the tooltip."""
    return picture.split(":")[0] if isinstance(picture, str) else picture


class RowList(Highlighting, TableView):
    moved = Signal()  # other rows are highlighted
    ticked = Signal(object)  # all ticked rows of the list, after the user has changed some
    opened = Signal(int)  # a row that was double-clicked

    def __init__(self, pictures: Pictures | None = None) -> None:
        TableView.__init__(self, selectionBehavior=TableView.SelectRows, selectionMode=TableView.ExtendedSelection)
        self.rows, self._plain = RowModel(self), self.itemDelegate()
        self._painter = self._plain if pictures is None else PictureDelegate(self, pictures)
        self._line_height = self.verticalHeader().defaultSectionSize()
        self.setModel(self.rows)
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.Fixed)
        self.verticalHeader().setResizeContentsPrecision(0)
        header = self.horizontalHeader()
        header.setResizeContentsPrecision(30)
        header.setHighlightSections(False)
        header.setSortIndicator(-1, Qt.AscendingOrder)
        header.setSortIndicatorShown(True)
        header.sectionPressed.disconnect()  # which would highlight every row
        header.sectionEntered.disconnect()
        header.sortIndicatorChanged.connect(self._sort)
        self._fitting = QTimer(self, singleShot=True, timeout=self._fit_heights)
        for signal in (self.verticalScrollBar().valueChanged, header.sectionResized, self.rows.modelReset):
            signal.connect(lambda *_: self._fitting.start(0))
        self.selectionModel().selectionChanged.connect(lambda *_: self.moved.emit())
        self.rows.tick_clicked.connect(self._tick)
        self.doubleClicked.connect(lambda index: self.opened.emit(int(self.rows.rows[index.row()])))
        if pictures is not None:
            pictures.loaded.connect(self.viewport().update)

    def show_rows(
        self, columns: Sequence[Column] = (), rows: np.ndarray = NO_ROWS, searches: Sequence[Search | None] = ()
    ) -> None:
        """``searches`` are of columns that are not shown."""
        is_new = [column.header for column in columns] != [column.header for column in self.rows.columns]
        if is_new:
            self.clearSelection()
            self.horizontalHeader().setSortIndicator(-1, Qt.AscendingOrder)
        self.rearranging(lambda: self.rows.set_rows(columns, rows, searches))
        if is_new:
            self._lay_out(columns)

    def _lay_out(self, columns: Sequence[Column]) -> None:
        header, kinds = self.horizontalHeader(), [column.kind for column in columns]
        self.setWordWrap(TEXT in kinds)
        self.verticalHeader().setDefaultSectionSize(PICTURE_SIZE if PICTURE in kinds else self._line_height)
        header.setStretchLastSection(TEXT not in kinds)
        for place, kind in enumerate(kinds):
            self.setItemDelegateForColumn(place, self._painter if kind == PICTURE else None)
            header.setSectionResizeMode(place, QHeaderView.Stretch if kind == TEXT else QHeaderView.Interactive)
            if kind != TEXT:
                widest = WIDEST * 2 // 3 if TEXT in kinds and kind == PLAIN else WIDEST
                room_for_a_tick = 24 * (place == 0)
                wanted = max(self.sizeHintForColumn(place) + room_for_a_tick, header.sectionSizeHint(place))
                self.setColumnWidth(place, min(wanted, widest))

    def _fit_heights(self) -> None:
        """Of the rows in sight, to their whole texts."""
        row = self.rowAt(0) if self.wordWrap() and self.isVisible() else -1
        while 0 <= row < len(self.rows.rows) and self.rowViewportPosition(row) < 2 * self.viewport().height():
            self.setRowHeight(row, max(self.sizeHintForRow(row) + 4, self.verticalHeader().defaultSectionSize()))
            row += 1

    def showEvent(self, event: Any) -> None:
        super().showEvent(event)
        self._fitting.start(0)

    def resizeEvent(self, event: Any) -> None:
        super().resizeEvent(event)
        self._fitting.start(0)

    def _sort(self, column: int, order: Any) -> None:
        self.rows.sorted_by = column, order
        self.rearranging(self.rows.arrange)

    def filter(self, words: str) -> None:
        self.rows.words = words
        self.rearranging(self.rows.arrange)

    def tick(self, rows: np.ndarray, n_rows: int) -> None:
        self.rows.ticks = np.zeros(n_rows, dtype=bool)
        self.rows.ticks[rows] = True
        self.viewport().update()

    def _tick(self, row: int, is_on: bool) -> None:
        """A click among highlighted rows ticks them all."""
        ticks, highlighted = self.rows.ticks, self.at_hand
        assert ticks is not None
        ticks[highlighted if row in highlighted else row] = is_on
        self.viewport().update()
        self.ticked.emit(self.rows.ranked[ticks[self.rows.ranked]])

    def keyPressEvent(self, event: Any) -> None:
        # A Mac has no Insert.
        is_tick = event.key() == Qt.Key_Insert or (event.key() == Qt.Key_T and event.modifiers() & Qt.ControlModifier)
        if is_tick and self.rows.ticks is not None and len(rows := self.at_hand):
            self._tick(int(rows[0]), not self.rows.ticks[rows].all())
        else:
            super().keyPressEvent(event)

    def keyboardSearch(self, _text: str) -> None:
        """Letters are for answers."""
