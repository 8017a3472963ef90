"""One row at a time, with its picture, its text or its values."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, filterfalse, islice
from typing import Any

import numpy as np
from AnyQt.QtCore import QRect, Qt, Signal
from AnyQt.QtGui import QPainter, QPaintEvent
from AnyQt.QtWidgets import QCheckBox, QHBoxLayout, QHeaderView, QPlainTextEdit, QSizePolicy, QVBoxLayout, QWidget

from ....answers.items import Items
from ..controls import fill_table, read_only_table, text_label
from .pictures import LARGE, Pictures, draw_picture

LONGEST_DETAILS, LOADED_AHEAD = 300, 3


@dataclass(frozen=True)
class Card:
    """What is said about a row. A hidden label or suggestion is None."""

    title: str
    label: int | None = None
    suggestion: int | None = None
    remark: str = ""
    grid: Sequence[Sequence[str]] = ()


class PictureFrame(QWidget):
    def __init__(self, pictures: Pictures) -> None:
        super().__init__(minimumHeight=80)
        self.setSizePolicy(QSizePolicy.Expanding, QSizePolicy.Expanding)
        self.pictures, self.sources = pictures, list[str]()
        pictures.loaded.connect(self.update)

    def paintEvent(self, _event: QPaintEvent) -> None:
        width = self.width() // max(len(self.sources), 1)
        painter = QPainter(self)
        for place, source in enumerate(self.sources):
            draw_picture(painter, QRect(place * width, 0, width - 4, self.height()), self.pictures.get(source, LARGE))
        painter.end()


class Desk(QWidget):
    moved = Signal()

    def __init__(self, pictures: Pictures) -> None:
        super().__init__(focusPolicy=Qt.StrongFocus)
        self.describe: Callable[[int], Card] | None = None
        self.items: Items | None = None
        self.row: int | None = None
        self.card: Card | None = None
        self.is_by_hand = False
        self._shown_grid: Sequence[Sequence[str]] | None = None
        self._queue: Iterator[Any] = iter(())
        self._passed: set[int] = set()
        self.title, self.remark, self.details = text_label(bold=True), text_label(), text_label()
        self.picture, self.texts, self.grid = PictureFrame(pictures), QPlainTextEdit(readOnly=True), read_only_table()
        font = self.texts.font()
        font.setPointSizeF(1.2 * font.pointSizeF())
        self.texts.setFont(font)
        self.grid.horizontalHeader().setSectionResizeMode(QHeaderView.Stretch)
        self.grid.verticalHeader().setMaximumWidth(220)
        self.with_values = QCheckBox("Show the values too", focusPolicy=Qt.NoFocus)
        self.with_values.toggled.connect(lambda: self._show(self.row))
        layout, top, body = QVBoxLayout(self), QHBoxLayout(), QHBoxLayout()
        top.addWidget(self.title, 1)
        top.addWidget(self.with_values)
        layout.addLayout(top)
        for shown in (self.remark, self.details):
            layout.addWidget(shown)
        for shown in (self.picture, self.texts, self.grid):
            body.addWidget(shown, 1)
        layout.addLayout(body, 1)
        for shown in (self.title, self.remark, self.details, self.texts, self.grid):
            shown.setFocusProxy(self)
        self.clear()

    @property
    def at_hand(self) -> np.ndarray:
        return np.array([] if self.row is None else [self.row], dtype=np.intp)

    def copied(self) -> str:
        return self.texts.textCursor().selectedText() or f"{self.title.text()}\n{self.texts.toPlainText()}"

    def clear(self) -> None:
        self.describe, self.items, self._queue, self._passed = None, None, iter(()), set()
        self.open(None)

    def offer(self, describe: Callable[[int], Card], items: Items, queue: np.ndarray, *, keep_row: bool) -> None:
        """A new order of the rows. With ``keep_row``, the one that is being read stays."""
        self.describe, self.items, self._queue, self._passed = describe, items, iter(queue), set()
        if keep_row and self.row is not None:
            self._show(self.row)
        else:
            self._next()
        for row in islice(queue, LOADED_AHEAD if self.isVisible() else 0):
            for source in items.sources(int(row)):
                self.picture.pictures.get(source, LARGE)

    def pass_over(self, rows: Iterable[int]) -> None:
        """They were answered, here or elsewhere."""
        self._passed.update(answered := set(rows))
        if self.row in answered:
            self._next()

    def open(self, row: int | None, *, is_by_hand: bool = False) -> None:
        """The row that it displaces comes next."""
        if row is not None and self.row not in (None, row) and not self.is_by_hand:
            self._queue = chain([self.row], self._queue)
        self.is_by_hand = is_by_hand
        self._show(row)

    def _next(self) -> None:
        self.is_by_hand = False
        self._show(next(map(int, filterfalse(self._passed.__contains__, self._queue)), None))

    def _show(self, row: int | None) -> None:
        items = None if row is None or self.describe is None else self.items
        self.row, self.card = row, None if row is None or self.describe is None else self.describe(row)
        card = self.card or Card("" if self.describe is None else "No rows are left to check.")
        details, text, sources = "", "", []
        if items is not None and row is not None:
            details, text, sources = "  ·  ".join(items.details_of(row)), items.text(row), items.sources(row)
        if len(details) > LONGEST_DETAILS:
            details, text = "", "\n\n".join(filter(None, [text, details.replace("  ·  ", "\n")]))
        for label, words in ((self.title, card.title), (self.remark, card.remark), (self.details, details)):
            label.setText(words)
            label.setVisible(bool(words))
        if text != self.texts.toPlainText():  # or else it would scroll back under the reader
            self.texts.setPlainText(text)
        self.picture.sources = sources
        self.picture.setVisible(bool(sources))
        self.picture.update()
        has_item = items is not None and items.are_visible
        self.texts.setVisible(bool(text or (items is not None and items.texts)))
        self.with_values.setVisible(has_item and bool(card.grid))
        self.grid.setVisible(not has_item or (bool(card.grid) and self.with_values.isChecked()))
        if not self.grid.isHidden() and card.grid != self._shown_grid:
            fill_table(self.grid, card.grid)
            self._shown_grid = card.grid
        self.moved.emit()
