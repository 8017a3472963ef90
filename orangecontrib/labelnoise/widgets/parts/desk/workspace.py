"""The main area of a widget in which rows are answered: tabs that show rows, over one bar that answers them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
from AnyQt.QtCore import QEvent, QObject, Signal
from AnyQt.QtGui import QKeyEvent
from AnyQt.QtWidgets import (
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QFileDialog,
    QHBoxLayout,
    QLineEdit,
    QTabWidget,
    QVBoxLayout,
    QWidget,
)

from ....tables.phrases import listed
from ....tables.pictures import is_on_a_share
from ..controls import text_label
from .answer_bar import AnswerBar, Button
from .answers_page import AnswersPage
from .fetching import server_of
from .pictures import Pictures
from .row_list import NO_ROWS
from .row_page import Desk


class Offer(QWidget):
    """A sentence that asks for a decision, with its buttons. It is hidden while there is none."""

    def __init__(self, *buttons: Button) -> None:
        super().__init__(visible=False)
        self.text, self.buttons, layout = text_label(), buttons, QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.text, 1)
        for button in buttons:
            layout.addWidget(button)

    def say(self, text: str) -> None:
        self.text.setText(text)
        self.setVisible(bool(text))


def _takes_answers(page: QWidget | None) -> bool:
    return hasattr(type(page), "at_hand")


class Workspace(QWidget):
    """A page that rows can be answered on has ``at_hand``, ``is_by_hand``, ``pass_over``, ``copied`` and ``moved``."""

    moved = Signal()
    folder_chosen = Signal(str)  # of the pictures

    def __init__(self) -> None:
        super().__init__()
        self.pictures, self.tabs, self.bar = Pictures(self), QTabWidget(), AnswerBar()
        self.desk, self.answers = Desk(self.pictures), AnswersPage(self.pictures)
        self.fetching = Offer(Button("Fetch Them", self._fetch))
        self.picture_folder = Offer(Button("Choose Another…", self._ask_for_folder))
        self._remote: list[str] = []
        self.pictures.loaded.connect(self._offer_folder)
        self.answers.opened.connect(self.open_row)
        self.bar.typing_ended.connect(self.focus_page)
        self.tabs.currentChanged.connect(self._turned)
        layout = QVBoxLayout(self, spacing=4)
        layout.setContentsMargins(0, 0, 0, 0)
        for shown in (self.fetching, self.picture_folder, self.tabs, self.bar):
            layout.addWidget(shown, shown is self.tabs)

    def add_pages(self, *pages: tuple[str, QWidget]) -> None:
        for title, page in (*pages, ("Answers", self.answers)):
            if _takes_answers(page):
                page.moved.connect(self.moved)
                (page.focusProxy() or page).installEventFilter(self)
            self.tabs.addTab(page, title)

    @property
    def page(self) -> Any:
        """The one in sight, if rows can be answered on it."""
        return page if _takes_answers(page := self.tabs.currentWidget()) else None

    @property
    def at_hand(self) -> np.ndarray:
        return NO_ROWS if self.page is None else self.page.at_hand

    def _pages(self) -> Iterator[Any]:
        return filter(_takes_answers, map(self.tabs.widget, range(self.tabs.count())))

    def pass_over(self, answered: Sequence[int]) -> None:
        for page in self._pages():
            page.pass_over(answered)

    def focus_page(self) -> None:
        """So that the next key is an answer."""
        if self.page is not None:
            self.page.setFocus()

    def open_row(self, row: int) -> None:
        self.desk.open(row, is_by_hand=True)
        self.tabs.setCurrentWidget(self.desk)

    def copy(self) -> None:
        try:
            if text := self.page.copied():
                QApplication.clipboard().setText(text)
        except ValueError as error:
            self.bar.last.setText(str(error))

    def _turned(self) -> None:
        self.bar.setVisible(self.page is not None)
        self.bar.finder.clear()
        self.focus_page()
        self.moved.emit()

    def offer_fetching(self, sources: list[str]) -> None:
        self._remote = [] if self.pictures.may_fetch else sources
        servers = listed(dict.fromkeys(map(server_of, self._remote)), 3)
        self.fetching.say(f"The pictures are on the network, at {servers}." if self._remote else "")

    def _fetch(self) -> None:
        """A share is then read like any folder, for features too."""
        self.fetching.say("")
        if share := next(filter(is_on_a_share, self._remote), ""):
            self.folder_chosen.emit(PureWindowsPath(share).anchor)
        self.pictures.allow_fetching()

    def _offer_folder(self) -> None:
        """It stays in sight, since another folder may hold other pictures under the same names."""
        found, folder = self.pictures.found_in_folder, Path(self.pictures.folder).name or self.pictures.folder
        how = "are read from" if any(found) else "were not found in"
        self.picture_folder.say(f"The pictures {how} the folder '{folder}'." * bool(found))

    def _ask_for_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Where the Pictures' Paths Start", self.pictures.folder):
            self.folder_chosen.emit(folder)

    def take_stray_key(self, event: QKeyEvent) -> bool:
        """A key that the control with the focus has no use for. Enter in a box of text or numbers is no answer."""
        if self.page is None or isinstance(self.window().focusWidget(), (QAbstractSpinBox, QLineEdit, QComboBox)):
            return False
        if (is_taken := self.bar.take_key(event)) and not self.bar.finder.hasFocus():
            self.page.setFocus()
        return is_taken

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        return event.type() == QEvent.KeyPress and self.page is not None and self.bar.take_key(event)
