"""A folder of pictures in place of an input."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from AnyQt.QtWidgets import QFileDialog, QFormLayout
from Orange.data import Table

from ....tables.folders import read_pictures
from ....tables.pictures import is_on_a_share
from ..desk.answer_bar import Button
from .file_work import FileWork


class PictureFolder:
    """For a widget with the setting ``folder``. ``changed`` is called whenever ``table`` has."""

    def __init__(
        self, widget: Any, form: QFormLayout, first_folder: Callable[[], str], changed: Callable[[], object]
    ) -> None:
        self.table: Table | None = None
        self._widget, self._changed = widget, changed
        self.button, self.reading = Button("Open a Folder of Pictures…", self._ask), FileWork(first_folder)
        self.button.setToolTip("It has a subfolder for each class, perhaps inside folders such as train and test.")
        self.reading.read.connect(self._keep)
        form.addRow(self.button)
        form.addRow(self.reading)
        if is_on_a_share(widget.folder):  # a workflow from someone else must not reach for the network
            self.reading.say(f"To read the pictures in '{widget.folder}', open that folder again.")
        elif widget.folder:
            self._read()

    def _ask(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self._widget, "Open a Folder of Pictures", self.reading.folder):
            self.open(folder)

    def open(self, folder: str) -> None:
        self._widget.folder, self.table = folder, None
        self._changed()
        self._read()

    def _read(self) -> None:
        self.reading.start(Path(self._widget.folder), "Listing the files…", partial(read_pictures, self._widget.folder))

    def _keep(self, table: Table) -> None:
        if Path(table.domain["path"].attributes["origin"]) == Path(self._widget.folder).absolute():
            self.table = table
            self.reading.say(f"'{table.name}' has {len(table):,} pictures.")
            self._changed()

    def set_offered(self, is_offered: bool) -> None:
        self.button.setVisible(is_offered)
        self.reading.setVisible(is_offered and bool(self.reading.text()))
