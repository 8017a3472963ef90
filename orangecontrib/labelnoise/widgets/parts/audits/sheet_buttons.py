"""The buttons that save a sheet for a colleague, and open one that has come back."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from AnyQt.QtCore import Qt, Signal
from AnyQt.QtWidgets import QFileDialog, QHBoxLayout, QVBoxLayout, QWidget

from ....answers.items import is_url
from ....answers.workbook import PICTURE_SIZE, Sheet, read_sheet, write_workbook
from ....tables.phrases import count_of
from ..controls import text_label
from ..desk.answer_bar import Button
from ..desk.pictures import Pictures, as_png, read_picture
from .sheet_dialog import ColumnsDialog
from .view import View

MOST_PICTURED = 2000


class SheetButtons(QWidget):
    """The files are read and written off the GUI thread."""

    save_asked = Signal(object)  # a path
    columns_chosen = Signal(object)  # by name: whether it is sent out
    opened = Signal(object)  # a Sheet
    _finished = Signal(object)

    def __init__(self, first_folder: Callable[[], str]) -> None:
        super().__init__()
        self._first_folder, self._folder, self._thread = first_folder, "", ThreadPoolExecutor(1, "Sheets")
        self.save, self.open = Button("Save Sheet…", self._ask_to_save), Button("Open Sheet…", self._ask_to_open)
        self.save.setToolTip("An Excel file of the rows to send out, with a dropdown of the classes.")
        self.open.setToolTip("Take in the answers of a sheet that has come back.")
        self._view: View | None = None
        self.columns = Button("", self._ask_for_columns)
        self.columns.setToolTip("Choose what the sheet and the output Rows to Check show of each row.")
        self.dialog = ColumnsDialog(self)
        self.dialog.accepted.connect(lambda: self.columns_chosen.emit(self.dialog.ticks))
        self.status = text_label()
        self.status.hide()
        layout, line = QVBoxLayout(self), QHBoxLayout()
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.columns)
        layout.addLayout(line)
        layout.addWidget(self.status)
        for button in (self.save, self.open):
            button.setFocusPolicy(Qt.TabFocus)
            line.addWidget(button)
        self.columns.setFocusPolicy(Qt.TabFocus)
        self._finished.connect(self._show, Qt.QueuedConnection)
        self.offer(None)

    def offer(self, view: View | None) -> None:
        self._view = view
        count = "" if view is None else f": {sum(view.batch.columns.values()):,} of {len(view.batch.columns):,}"
        self.columns.setText(f"Columns to Send Out{count}…")
        self.columns.setEnabled(view is not None)

    def _ask_for_columns(self) -> None:
        if self._view is not None:
            self.dialog.ask(self._view.audit.index.data, self._view.batch.columns, self._view.batch.is_blind)

    def _ask_to_save(self) -> None:
        dialog = QFileDialog(self, "Save Sheet", self._folder or self._first_folder(), "Excel workbook (*.xlsx)")
        dialog.setAcceptMode(QFileDialog.AcceptSave)
        dialog.setDefaultSuffix("xlsx")
        dialog.selectFile("Rows to check.xlsx")
        if dialog.exec():
            self.save_asked.emit(Path(dialog.selectedFiles()[0]))

    def _ask_to_open(self) -> None:
        kinds = "Sheets (*.xlsx *.csv *.tsv *.tab *.txt)"
        if name := QFileDialog.getOpenFileName(self, "Open Sheet", self._folder or self._first_folder(), kinds)[0]:
            self.read(Path(name))

    def write(self, path: Path, view: View, pictures: Pictures) -> None:
        self._start(path, "Saving…", partial(_write, path, view, pictures.folder, pictures.may_fetch))

    def read(self, path: Path) -> None:
        self._start(path, "Reading…", partial(read_sheet, path))

    def _start(self, path: Path, words: str, job: Callable[[], Sheet | str]) -> None:
        def finished(future: Future) -> None:
            with suppress(RuntimeError):  # the widget is gone
                self._finished.emit(future)

        self._folder = str(path.parent)
        self._say(words)
        self._thread.submit(job).add_done_callback(finished)

    def _show(self, future: Future) -> None:
        outcome: Any = future.result() if (error := future.exception()) is None else f"⚠ {error}"
        self._say(outcome if isinstance(outcome, str) else "")
        if isinstance(outcome, Sheet):
            self.opened.emit(outcome)

    def _say(self, words: str) -> None:
        self.status.setText(words)
        self.status.setVisible(bool(words))

    def stop(self) -> None:
        self._thread.shutdown(wait=False)


def _write(path: Path, view: View, folder: str, may_fetch: bool) -> str:
    assert view.batch.sheet is not None
    items, pictures = view.audit.items, {}
    items = replace(items, pictures=tuple(var for var in items.pictures if var.name in view.batch.sheet.domain))
    for place, row in enumerate(view.batch.queue[: min(len(view.batch.sheet), MOST_PICTURED)].tolist()):
        for source in items.sources(row)[:1]:
            picture = read_picture(source, PICTURE_SIZE, folder) if may_fetch or not is_url(source) else ""
            if not isinstance(picture, str):
                pictures[place] = as_png(picture, PICTURE_SIZE)
    leading = [view.audit.index.fingerprint.id_column, *(var.name for var in items.texts)]
    n_cut = write_workbook(path, view.batch.sheet, leading, view.audit.target.values, pictures)
    lacking = len(view.batch.sheet) - len(pictures) if items.pictures else 0
    cut = f" Cut short for Excel, and marked so: {count_of(n_cut, 'text')}." * bool(n_cut)
    return f"Saved {count_of(len(view.batch.sheet), 'row')}{f', {lacking:,} without a picture' * bool(lacking)}.{cut}"
