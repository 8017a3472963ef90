"""The table of suspect rows. It reads arrays on demand, so that a million rows cost no more than a screenful."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from AnyQt.QtCore import QAbstractTableModel, QItemSelection, QItemSelectionModel, QModelIndex, Qt, Signal
from AnyQt.QtWidgets import QHeaderView
from Orange.widgets.utils.tableview import TableView

from ...cleaning.issues import P_WRONG, SUGGESTED, SUSPICION, Findings
from .controls import tooltip
from .plots import colour

HEADERS = ("Row", "Label", SUGGESTED, SUSPICION, P_WRONG, "Speaks against the label")
SUSPICION_COLUMN, AGAINST_COLUMN = 3, 5
# Qt's selections slow down with the number of separate runs; beyond this the rows are only tinted.
MOST_RUNS = 500


class IssuesModel(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.set_findings(None)

    def set_findings(self, findings: Findings | None) -> None:
        self.beginResetModel()
        self.findings = findings
        self.rows = np.empty(0, dtype=np.intp) if findings is None else findings.order
        self.chosen = np.zeros(0 if findings is None else len(findings.data), dtype=bool)
        self._against: Callable[[int], str] = lru_cache(4096)(
            lambda row: ", ".join(findings.against(row)) if findings else ""
        )
        self.endResetModel()

    def rowCount(self, parent: QModelIndex | None = None) -> int:
        return 0 if parent is not None and parent.isValid() else len(self.rows)

    def columnCount(self, parent: QModelIndex | None = None) -> int:
        return 0 if parent is not None and parent.isValid() else len(HEADERS)

    def headerData(self, section: int, orientation: Any, role: int = Qt.DisplayRole) -> str | None:
        return HEADERS[section] if role == Qt.DisplayRole and orientation == Qt.Horizontal else None

    def data(self, index: QModelIndex, role: int = Qt.DisplayRole) -> Any:
        row, column = int(self.rows[index.row()]), index.column()
        if role == Qt.DisplayRole:
            return self.text(row, column)
        if role == Qt.ToolTipRole:
            return tooltip(self.text(row, column))
        return colour(0, 60) if role == Qt.BackgroundRole and self.chosen[row] else None

    def text(self, row: int, column: int) -> str:
        assert self.findings is not None
        if column == AGAINST_COLUMN:
            return self._against(row)
        if column == 0:
            return str(row + 1)
        value = self._values(column)[row]
        return f"{value:.3f}" if column >= SUSPICION_COLUMN else self.findings.data.domain.class_var.values[int(value)]

    def _values(self, column: int) -> np.ndarray:
        assert self.findings is not None
        return (self.findings.data.Y, self.findings.suggested, self.findings.suspicion, self.findings.p_wrong)[
            column - 1
        ]

    def sort(self, column: int, order: Any = Qt.AscendingOrder) -> None:
        if self.findings is None or not 0 <= column < AGAINST_COLUMN:
            return
        self.beginResetModel()
        rows = self.findings.order
        keys = rows if column == 0 else self._values(column)[rows]
        self.rows = rows[np.argsort(keys if order == Qt.AscendingOrder else -keys, kind="stable")]
        self.endResetModel()


class IssuesTable(TableView):
    picked = Signal(object)  # the rows of the data that the user has selected by hand

    def __init__(self) -> None:
        super().__init__(
            selectionBehavior=TableView.SelectRows, selectionMode=TableView.ExtendedSelection, wordWrap=False
        )
        self.issues, self._by_program = IssuesModel(), False
        self.setModel(self.issues)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.Fixed)
        self.horizontalHeader().setStretchLastSection(True)
        self.setSortingEnabled(True)
        self.issues.modelReset.connect(self._show_selection)
        self.selectionModel().selectionChanged.connect(self._selection_changed)

    def show_findings(self, findings: Findings | None) -> None:
        self.issues.set_findings(findings)
        self.horizontalHeader().setSortIndicator(SUSPICION_COLUMN, Qt.DescendingOrder)
        self.horizontalHeader().setResizeContentsPrecision(30)
        for column in range(AGAINST_COLUMN):
            self.resizeColumnToContents(column)

    def choose(self, rows: np.ndarray) -> None:
        self.issues.chosen[:] = False
        self.issues.chosen[rows] = True
        self._show_selection()

    def _show_selection(self) -> None:
        edges = np.flatnonzero(np.diff(self.issues.chosen[self.issues.rows], prepend=False, append=False))
        selection = QItemSelection()
        for start, stop in edges.reshape(-1, 2).tolist() if len(edges) <= 2 * MOST_RUNS else []:
            selection.select(self.issues.index(start, 0), self.issues.index(stop - 1, len(HEADERS) - 1))
        self._by_program = True
        self.selectionModel().select(selection, QItemSelectionModel.ClearAndSelect)
        self._by_program = False
        self.viewport().update()

    def _selection_changed(self) -> None:
        if not self._by_program:
            self.issues.chosen[:] = False
            for run in self.selectionModel().selection():
                self.issues.chosen[self.issues.rows[run.top() : run.bottom() + 1]] = True
            self.viewport().update()
            self.picked.emit(np.flatnonzero(self.issues.chosen))
