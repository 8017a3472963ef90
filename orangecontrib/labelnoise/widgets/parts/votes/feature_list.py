"""The list in which the user chooses the columns that describe an item."""

import numpy as np
from AnyQt.QtCore import Signal
from AnyQt.QtWidgets import QVBoxLayout, QWidget

from ....tables.phrases import listed
from ....votes.item_table import ItemTable
from ..controls import text_label
from ..desk.columns import Column
from ..desk.row_list import RowList


class FeatureList(QWidget):
    changed = Signal(dict)  # by name: whether a column is now ticked

    def __init__(self) -> None:
        super().__init__()
        self.hint, self.table = text_label(), RowList()
        self.names: list[str] = []
        self._ticks = np.zeros(0, dtype=bool)
        self.table.ticked.connect(self._ticked)
        layout = QVBoxLayout(self)
        layout.addWidget(self.hint)
        layout.addWidget(self.table, 1)

    def show_items(self, items: ItemTable | None) -> None:
        if items is None:
            self.hint.clear()
            self.table.show_rows()
            return
        # In the order of the file, so that a column keeps its place when it is ticked
        self.names = names = list(items.candidates)
        self._ticks = np.array([name not in items.left_out for name in names], dtype=bool)
        reasons = Column("Why it is not used", lambda row: items.left_out.get(names[row], ""))
        self.table.show_rows([Column("Column", names.__getitem__), reasons], np.arange(len(names)))
        self.table.tick(np.flatnonzero(self._ticks), len(names))
        lines = [
            "Ticked columns describe the item, and help the automatic method."
            if names
            else "No column describes the items."
        ]
        if items.varying:
            lines.append(f"Left out, because they differ between the votes on one item: {listed(items.varying, 8)}.")
        self.hint.setText(" ".join(lines))

    def _ticked(self) -> None:
        ticks, before = self.table.rows.ticks, self._ticks
        self._ticks = np.array(ticks)
        self.changed.emit({self.names[row]: bool(self._ticks[row]) for row in np.flatnonzero(ticks != before)})
