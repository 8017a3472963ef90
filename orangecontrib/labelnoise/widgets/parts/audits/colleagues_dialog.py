"""The dialog that saves sheets for colleagues, and opens those that have come back."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from AnyQt.QtCore import Qt, Signal
from AnyQt.QtWidgets import QFileDialog, QHBoxLayout, QHeaderView, QPlainTextEdit, QTableWidget, QTableWidgetItem

from ....answers.workbook import read_sheet
from ..controls import Dialog, bound_spin, form_box, show_row, text_label
from ..desk.answer_bar import Button
from ..recovery import mark_unsaved
from .file_work import FileWork
from .sheet_dialog import ColumnsDialog
from .view import View

MOST_PEOPLE = 50
SHEET_KINDS = "Sheets (*.xlsx *.csv *.tsv *.tab *.txt)"


class ColleaguesDialog(Dialog):
    """It edits the settings of a `BatchWidget`."""

    save_asked = Signal(object)  # a path
    columns_chosen = Signal(object)  # by name: whether it is sent out

    def __init__(self, widget: Any, first_folder: Callable[[], str]) -> None:
        super().__init__(widget, "Work with Colleagues")
        self._view: View | None = None
        self._classes: tuple[str, ...] = ()
        self.form = form = form_box(self.body, "Send out the next rows")
        form.addRow("Rows:", bound_spin(widget, "batch", 1, 10**6, widget.commit, step=25))
        widget.controls.batch.setToolTip("In all sheets together, and in the output Rows to Check.")
        form.addRow("People, with a sheet each:", bound_spin(widget, "people", 1, MOST_PEOPLE, self._show_overlap))
        form.addRow("Rows that everyone gets:", bound_spin(widget, "overlap", 0, 10**6, lambda: None, step=5))
        widget.controls.overlap.setToolTip("They show how far your colleagues agree.")
        self.instructions = QPlainTextEdit(widget.instructions, tabChangesFocus=True)
        self.instructions.setFixedHeight(70)
        self.instructions.textChanged.connect(self._keep_instructions)
        form.addRow("Instructions:", self.instructions)
        self.definitions = QTableWidget(0, 1, tabKeyNavigation=False)
        self.definitions.setFixedHeight(125)
        self.definitions.setEditTriggers(QTableWidget.AllEditTriggers)
        self.definitions.horizontalHeader().hide()
        self.definitions.horizontalHeader().setSectionResizeMode(QHeaderView.Stretch)
        self.definitions.verticalHeader().setMaximumWidth(140)
        self.definitions.itemChanged.connect(self._keep_definition)
        form.addRow("What each class means:", self.definitions)
        self.columns, self.save = Button("", self._ask_for_columns), Button("Save Sheets…", self._ask_to_save)
        self.columns.setToolTip("Choose what the sheets and the output Rows to Check show of each row.")
        self.save.setToolTip("Excel files with a dropdown of the classes.")
        form.addRow(line := QHBoxLayout())
        line.addWidget(self.columns)
        line.addWidget(self.save)
        self.dialog = ColumnsDialog(self)
        self.dialog.accepted.connect(lambda: self.columns_chosen.emit(self.dialog.ticks))

        form = form_box(self.body, "Take in their answers")
        self.open_sheets, self.agreement = Button("Open Sheets…", self._ask_to_open), text_label()
        form.addRow(self.open_sheets)
        form.addRow(self.agreement)
        self.status = FileWork(first_folder)
        self.body.layout().addWidget(self.status)
        for button in (self.columns, self.save, self.open_sheets):
            button.setFocusPolicy(Qt.StrongFocus)  # so that a click ends the editing of a number or a definition
        self._show_overlap()
        self.offer(None)

    def offer(self, view: View | None) -> None:
        self._view = view
        count = "" if view is None else f": {sum(view.batch.columns.values()):,} of {len(view.batch.columns):,}"
        self.columns.setText(f"Columns to Send Out{count}…")
        self.columns.setEnabled(view is not None)
        self.save.setEnabled(view is not None and view.batch.sheet is not None)
        said = [] if view is None else [view.batch.agreement, *map(str, view.notes)]
        self.agreement.setText(" ".join(said).strip())
        if (classes := () if view is None else tuple(view.audit.target.values)) != self._classes:
            self._classes = classes
            self.definitions.blockSignals(True)
            self.definitions.setRowCount(len(classes))
            self.definitions.setVerticalHeaderLabels(classes)
            for row, name in enumerate(classes):
                self.definitions.setItem(row, 0, QTableWidgetItem(self.parent().definitions.get(name, "")))
            self.definitions.blockSignals(False)

    def read(self, path: Path) -> None:
        self.status.start(path, "Reading…", partial(read_sheet, path))

    def _show_overlap(self) -> None:
        show_row(self.form, self.parent().controls.overlap, self.parent().people > 1)

    def _keep_instructions(self) -> None:
        self.parent().instructions = self.instructions.toPlainText()
        mark_unsaved(self.parent(), at_once=False)

    def _keep_definition(self, cell: QTableWidgetItem) -> None:
        self.parent().definitions = self.parent().definitions | {self._classes[cell.row()]: cell.text()}
        mark_unsaved(self.parent(), at_once=False)

    def _ask_for_columns(self) -> None:
        if self._view is not None:
            self.dialog.ask(self._view.audit.index.data, self._view.batch.columns, self._view.batch.is_blind)

    def _ask_to_save(self) -> None:
        if path := self.status.ask_where_to_save("Save Sheets", "Rows to check", {"Excel workbook (*.xlsx)": "xlsx"}):
            self.save_asked.emit(path)

    def _ask_to_open(self) -> None:
        for name in QFileDialog.getOpenFileNames(self, "Open Sheets", self.status.folder, SHEET_KINDS)[0]:
            self.read(Path(name))
