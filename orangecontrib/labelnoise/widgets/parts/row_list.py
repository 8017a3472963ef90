"""A list of a table's rows. It reads arrays on demand, so that a million rows cost no more than a screenful."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import numpy as np
from AnyQt.QtCore import QAbstractTableModel, QItemSelection, QItemSelectionModel, QModelIndex, Qt, Signal
from AnyQt.QtWidgets import QHeaderView
from Orange.data import Table
from Orange.widgets.utils.tableview import TableView

from ...tables.cells import text_in
from .controls import tooltip
from .plots import colour

# Qt's selections slow down with the number of separate runs; beyond this the rows are only tinted.
MOST_RUNS = 500


@dataclass(frozen=True)
class Column:
    header: str
    text: Callable[[int], str]
    keys: np.ndarray | None = None  # by row of the table, for sorting


def number_column(header: str, values: np.ndarray, form: str = ".3f") -> Column:
    return Column(header, lambda row: "" if np.isnan(values[row]) else format(values[row], form), values)


def class_column(header: str, labels: np.ndarray, values: Sequence[str]) -> Column:
    return Column(header, lambda row: "" if np.isnan(labels[row]) else values[int(labels[row])], labels)


def name_columns(data: Table, names: Iterable[str]) -> list[Column]:
    """The rows' numbers, unless these columns can name them."""
    columns = [Column(name, partial(text_in, data, data.domain[name])) for name in dict.fromkeys(filter(None, names))]
    return columns or [Column("Row", lambda row: str(row + 1), np.arange(len(data)))]


class RowModel(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.set_rows([], np.empty(0, dtype=np.intp), 0)

    def set_rows(self, columns: Sequence[Column], rows: np.ndarray, n_rows: int) -> None:
        self.beginResetModel()
        self.columns, self.ranked, self.rows, self.chosen = columns, rows, rows, np.zeros(n_rows, dtype=bool)
        self.text = lru_cache(4096)(lambda row, column: columns[column].text(row))
        self.endResetModel()

    def rowCount(self, parent: QModelIndex | None = None) -> int:
        return 0 if parent is not None and parent.isValid() else len(self.rows)

    def columnCount(self, parent: QModelIndex | None = None) -> int:
        return 0 if parent is not None and parent.isValid() else len(self.columns)

    def headerData(self, section: int, orientation: Any, role: int = Qt.DisplayRole) -> str | None:
        is_title = role == Qt.DisplayRole and orientation == Qt.Horizontal and section < len(self.columns)
        return self.columns[section].header if is_title else None

    def data(self, index: QModelIndex, role: int = Qt.DisplayRole) -> Any:
        row, column = int(self.rows[index.row()]), index.column()
        if role == Qt.DisplayRole:
            return self.text(row, column)
        if role == Qt.ToolTipRole:
            return tooltip(self.text(row, column))
        return colour(0, 60) if role == Qt.BackgroundRole and self.chosen[row] else None

    def sort(self, column: int, order: Any = Qt.AscendingOrder) -> None:
        keys = self.columns[column].keys if 0 <= column < len(self.columns) else None
        self.beginResetModel()
        sign = 1 if order == Qt.AscendingOrder else -1
        self.rows = self.ranked if keys is None else self.ranked[np.argsort(sign * keys[self.ranked], kind="stable")]
        self.endResetModel()

    def grid(self, most: int) -> list[list[str]]:
        """The top of the list, for a report."""
        places = range(len(self.columns))
        return [
            [column.header for column in self.columns],
            *([self.text(row, place) for place in places] for row in self.ranked[:most].tolist()),
        ]


class RowList(TableView):
    picked = Signal(object)  # the rows of the table that the user has selected by hand
    opened = Signal(int)  # a row that was double-clicked

    def __init__(self) -> None:
        super().__init__(
            selectionBehavior=TableView.SelectRows, selectionMode=TableView.ExtendedSelection, wordWrap=False
        )
        self.rows, self._by_program = RowModel(), False
        self.setModel(self.rows)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.Fixed)
        self.horizontalHeader().setStretchLastSection(True)
        self.horizontalHeader().setResizeContentsPrecision(30)
        self.horizontalHeader().setHighlightSections(False)
        self.horizontalHeader().setSortIndicator(-1, Qt.AscendingOrder)
        self.setSortingEnabled(True)
        self.rows.modelReset.connect(self._show_selection)
        self.selectionModel().selectionChanged.connect(self._selection_changed)
        self.doubleClicked.connect(lambda index: self.opened.emit(int(self.rows.rows[index.row()])))

    def show_rows(self, columns: Sequence[Column] = (), rows: np.ndarray | None = None, n_rows: int = 0) -> None:
        is_new = [column.header for column in columns] != [column.header for column in self.rows.columns]
        self.rows.set_rows(columns, np.empty(0, dtype=np.intp) if rows is None else rows, n_rows)
        self.horizontalHeader().setSortIndicator(-1, Qt.AscendingOrder)
        for column in range(len(columns) - 1 if is_new else 0):
            self.setColumnWidth(
                column, min(max(self.sizeHintForColumn(column), self.horizontalHeader().sectionSizeHint(column)), 220)
            )

    def choose(self, rows: np.ndarray) -> None:
        chosen = np.zeros_like(self.rows.chosen)
        chosen[rows] = True
        if not np.array_equal(chosen[self.rows.rows], self.rows.chosen[self.rows.rows]):
            self.rows.chosen = chosen
            self._show_selection()

    def _show_selection(self) -> None:
        edges = np.flatnonzero(np.diff(self.rows.chosen[self.rows.rows], prepend=False, append=False))
        selection = QItemSelection()
        for start, stop in edges.reshape(-1, 2).tolist() if len(edges) <= 2 * MOST_RUNS else []:
            selection.select(self.rows.index(start, 0), self.rows.index(stop - 1, len(self.rows.columns) - 1))
        self._by_program = True
        self.selectionModel().select(selection, QItemSelectionModel.ClearAndSelect)
        self._by_program = False
        self.viewport().update()

    def _selection_changed(self) -> None:
        if not self._by_program:
            self.rows.chosen[:] = False
            for run in self.selectionModel().selection():
                self.rows.chosen[self.rows.rows[run.top() : run.bottom() + 1]] = True
            self.viewport().update()
            self.picked.emit(np.flatnonzero(self.rows.chosen))
