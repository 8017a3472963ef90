"""Reading and writing files off the GUI thread."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from AnyQt.QtCore import Qt, Signal
from AnyQt.QtWidgets import QFileDialog, QLabel


class FileWork(QLabel):
    """It shows how the last job went. A job returns a sentence, or else what it has read."""

    read = Signal(object)
    _finished = Signal(object)

    def __init__(self, first_folder: Callable[[], str]) -> None:
        super().__init__(wordWrap=True, textFormat=Qt.PlainText, visible=False)
        self._first_folder, self._folder, self._thread = first_folder, "", ThreadPoolExecutor(1, "Files")
        self._finished.connect(self._show, Qt.QueuedConnection)

    @property
    def folder(self) -> str:
        return self._folder or self._first_folder()

    def ask_where_to_save(self, title: str, name: str, kinds: dict[str, str]) -> Path | None:
        """``kinds`` has a suffix for each filter, and the first is proposed."""
        dialog = QFileDialog(self.window(), title, self.folder, ";;".join(kinds))
        dialog.setAcceptMode(QFileDialog.AcceptSave)
        dialog.setDefaultSuffix(suffix := next(iter(kinds.values())))
        dialog.selectFile(f"{name}.{suffix}" if suffix else name)
        dialog.filterSelected.connect(lambda kind: dialog.setDefaultSuffix(kinds[kind]))
        path = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
        dialog.deleteLater()
        return path

    def start(self, path: Path, words: str, job: Callable[[], object]) -> None:
        def finished(future: Future) -> None:
            with suppress(RuntimeError):  # the widget is gone
                self._finished.emit(future)

        self._folder = str(path.parent)
        self.say(words)
        self._thread.submit(job).add_done_callback(finished)

    def _show(self, future: Future) -> None:
        outcome = future.result() if (error := future.exception()) is None else f"⚠ {error}"
        if isinstance(outcome, str):
            self.say(outcome)
            return
        if not self.text().startswith("⚠"):  # about an earlier one of several files
            self.say("")
        self.read.emit(outcome)

    def say(self, words: str) -> None:
        self.setText(words)
        self.setVisible(bool(words))

    def stop(self) -> None:
        self._thread.shutdown(wait=False)
