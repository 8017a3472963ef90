"""A list of rows under its filter box."""

import csv
import io
from collections.abc import Sequence
from typing import Any

import numpy as np
from AnyQt.QtCore import QTimer, Signal
from AnyQt.QtWidgets import QHBoxLayout, QLineEdit, QVBoxLayout, QWidget

from ..controls import text_label
from .pictures import Pictures
from .row_list import RowList

TYPING_PAUSE_MS, MOST_COPIED = 150, 20_000


class ListPage(QWidget):
    moved = Signal()
    is_by_hand = True

    def __init__(self, pictures: Pictures, hint: str = "") -> None:
        super().__init__()
        self.table, self.hint = RowList(pictures), text_label(hint)
        self.filter = QLineEdit(placeholderText="Filter...", clearButtonEnabled=True, maximumWidth=180)
        pause = QTimer(self, singleShot=True, interval=TYPING_PAUSE_MS, timeout=self._filter)
        self.filter.textChanged.connect(lambda _: pause.start())
        self.filter.returnPressed.connect(self._filter)
        self.table.moved.connect(self.moved)
        self.top, layout = QHBoxLayout(), QVBoxLayout(self, spacing=4)
        layout.setContentsMargins(4, 4, 4, 4)
        self.top.addWidget(self.filter)
        self.top.addWidget(self.hint, 1)
        layout.addLayout(self.top)
        layout.addWidget(self.table, 1)
        self.setFocusProxy(self.table)

    def _filter(self) -> None:
        self.table.filter(self.filter.text())

    @property
    def at_hand(self) -> np.ndarray:
        return self.table.at_hand

    def pass_over(self, answered: Sequence[int]) -> None:
        self.table.pass_over(answered)

    def copied(self) -> str:
        return as_text(self.table)


def as_text(view: Any) -> str:
    """The highlighted rows under their headers, as a spreadsheet pastes them."""
    if len(rows := view.at_hand) > MOST_COPIED:
        raise ValueError(f"At most {MOST_COPIED:,} rows can be copied. Highlight fewer, or use an output.")
    writer = csv.writer(stream := io.StringIO(), dialect="excel-tab", lineterminator="\n")
    writer.writerow(column.header for column in view.rows.columns)
    writer.writerows([column.text(row) for column in view.rows.columns] for row in rows.tolist())
    return stream.getvalue() if len(rows) else ""
