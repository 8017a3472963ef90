"""The dialog in which the user chooses what a sheet shows of each row."""

from collections.abc import Mapping

import numpy as np
from AnyQt.QtWidgets import QDialog, QDialogButtonBox, QVBoxLayout, QWidget
from Orange.data import Table, Variable

from ....tables.cells import text_in
from ..controls import text_label
from ..desk.columns import Column
from ..desk.row_list import RowList

HINT = "Whoever gets the sheet sees the ticked columns. The answers find their rows again without an ID."
BLIND_HINT = " The label and the votes are not listed, since you hide them."


class ColumnsDialog(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, windowTitle="Columns to Send Out")
        self.hint, self.table, self._offered = text_label(), RowList(), dict[str, bool]()
        buttons = QDialogButtonBox(QDialogButtonBox.Ok | QDialogButtonBox.Cancel)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        layout = QVBoxLayout(self)
        for part in (self.hint, self.table, buttons):
            layout.addWidget(part, part is self.table)
        self.resize(560, 440)

    def ask(self, data: Table, columns: Mapping[str, bool], is_blind: bool) -> None:
        """``columns`` says by name whether each is ticked."""
        self._offered = dict(columns)
        variables = [data.domain[name] for name in columns]
        roles, examples = [_role(data, var) for var in variables], [text_in(data, var, 0) for var in variables]
        listed = {"Column": [*columns], "Role": roles, "In the first row": examples}
        self.table.show_rows(
            [Column(title, cells.__getitem__) for title, cells in listed.items()], np.arange(len(columns))
        )
        self.table.tick(np.flatnonzero([*columns.values()]), len(columns))
        self.hint.setText(HINT + BLIND_HINT * is_blind)
        self.open()

    @property
    def ticks(self) -> dict[str, bool]:
        """A column that was merely left ticked is not among them, so that it stays out once it is hidden."""
        ticks = zip(self._offered.items(), np.asarray(self.table.rows.ticks).tolist(), strict=True)
        return {name: is_on for (name, was_on), is_on in ticks if not (was_on and is_on)}


def _role(data: Table, column: Variable) -> str:
    place = data.domain.index(column)
    role = "meta" if place < 0 else "feature" if place < len(data.domain.attributes) else "target"
    return f"hidden {role}" if column.attributes.get("hidden") else role
