"""Where rows are answered, one at a time and one key each."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
from AnyQt.QtCore import Qt, Signal
from AnyQt.QtGui import QKeyEvent, QKeySequence
from AnyQt.QtWidgets import QComboBox, QHBoxLayout, QHeaderView, QPlainTextEdit, QPushButton, QVBoxLayout, QWidget

from ...tables.answer_column import NOT_SURE
from .controls import fill_table, read_only_table, text_label, tooltip

MOST_BUTTONS = 5


@dataclass(frozen=True)
class Card:
    """One row, as it is shown."""

    title: str
    choices: Sequence[str]  # by value index
    label: int | None  # the choice that Enter confirms
    remark: str = ""
    texts: str = ""
    grid: Sequence[Sequence[str]] = ()


class Desk(QWidget):
    answered = Signal(int, int)  # the row; a value index or NOT_SURE
    undo_asked = Signal()

    def __init__(self) -> None:
        super().__init__(focusPolicy=Qt.StrongFocus)
        self.describe: Callable[[int], Card] | None = None
        self.row: int | None = None
        self.card: Card | None = None
        self._shown_grid: Sequence[Sequence[str]] | None = None
        self._queue: Iterator[Any] = iter(())
        self._passed: set[int] = set()
        self.title, self.remark, self.grid = text_label(bold=True), text_label(), read_only_table()
        self.texts = QPlainTextEdit(readOnly=True)
        self.texts.setFixedHeight(4 * self.fontMetrics().lineSpacing() + 12)
        self.grid.horizontalHeader().setSectionResizeMode(QHeaderView.Stretch)
        self.grid.verticalHeader().setMaximumWidth(220)
        self.buttons = [self._button(partial(self.answer, index)) for index in range(MOST_BUTTONS)]
        self.others = QComboBox(
            minimumContentsLength=14, sizeAdjustPolicy=QComboBox.AdjustToMinimumContentsLengthWithIcon
        )
        self.others.activated.connect(lambda index: self.answer(index - 1) if index else None)
        self.confirm = self._button(self._confirm)
        self.unsure, self.undo = (
            self._button(partial(self.answer, NOT_SURE), "Not sure  [0]"),
            self._button(self.undo_asked.emit, "Undo"),
        )
        self.undo.setToolTip("Backspace")
        answers, layout = QHBoxLayout(), QVBoxLayout(self)
        for control in (self.confirm, *self.buttons, self.others, self.unsure, self.undo):
            control.setFocusPolicy(Qt.ClickFocus if control is self.others else Qt.NoFocus)
            answers.addWidget(control)
        for shown in (self.title, self.remark, self.texts, self.grid):
            layout.addWidget(shown, shown is self.grid)
            shown.setFocusProxy(self)
        layout.addLayout(answers)
        self.clear()

    def _button(self, pressed: Callable[[], object], text: str = "") -> QPushButton:
        button = QPushButton(text, autoDefault=False, minimumWidth=60)
        button.clicked.connect(lambda: pressed())
        return button

    def clear(self) -> None:
        self.describe, self._queue, self._passed = None, iter(()), set()
        self.open(None)

    def offer(self, describe: Callable[[int], Card], queue: np.ndarray, *, keep_row: bool) -> None:
        """A new order of the rows. With ``keep_row``, the one that is being read stays."""
        self.describe, self._queue, self._passed = describe, iter(queue), set()
        if keep_row and self.row is not None:
            self.open(self.row)
        else:
            self._next()

    def _next(self) -> None:
        self.open(next((int(row) for row in self._queue if row not in self._passed), None))

    def open(self, row: int | None) -> None:
        self.row, self.card = row, None if row is None or self.describe is None else self.describe(row)
        card = self.card or Card("" if self.describe is None else "No rows are left to check.", (), None)
        self.title.setText(card.title)
        self.remark.setText(card.remark)
        self.texts.setPlainText(card.texts)
        self.remark.setVisible(bool(card.remark))
        self.texts.setVisible(bool(card.texts))
        if card.grid != self._shown_grid:
            fill_table(self.grid, card.grid)
            self._shown_grid = card.grid
        is_few = len(card.choices) <= MOST_BUTTONS
        for index, button in enumerate(self.buttons):
            button.setVisible(is_few and index < len(card.choices) and index != card.label)
            name = card.choices[index] if index < len(card.choices) else ""
            self._name(button, name if card.label is None else f"It is '{name}'", str(index + 1))
        self.confirm.setVisible(card.label is not None)
        self._name(self.confirm, "" if card.label is None else f"Keep '{card.choices[card.label]}'", "Enter")
        self.others.setVisible(not is_few)
        self.others.clear()
        self.others.addItems(
            ["Another class…", *(name + f"  [{i + 1}]" * (i < 9) for i, name in enumerate(card.choices))]
        )
        self.unsure.setEnabled(self.card is not None)
        self.undo.setEnabled(self.describe is not None)

    def _name(self, button: QPushButton, text: str, key: str) -> None:
        button.setText(f"{self.fontMetrics().elidedText(text, Qt.ElideMiddle, 150).replace('&', '&&')}  [{key}]")
        button.setToolTip(tooltip(text))

    def _confirm(self) -> None:
        if self.card is not None and self.card.label is not None:
            self.answer(self.card.label)

    def answer(self, choice: int) -> None:
        if self.row is None or self.card is None or choice >= len(self.card.choices):
            return
        row = self.row
        self._passed.add(row)
        self._next()
        self.setFocus()
        self.answered.emit(row, choice)

    def take_back(self, row: int) -> None:
        """Show the row whose answer was undone, and then the one that it displaces."""
        self._queue = chain([] if self.row is None else [self.row], self._queue)
        self.open(row)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        text = event.text()
        if event.isAutoRepeat():  # a key that is held down would answer rows unread
            return
        if event.key() in (Qt.Key_Return, Qt.Key_Enter):
            self.confirm.click()
        elif event.key() == Qt.Key_Backspace or event.matches(QKeySequence.Undo):
            self.undo.click()
        elif len(text) == 1 and text in "0123456789":
            self.answer(int(text) - 1 if text != "0" else NOT_SURE)
        else:
            super().keyPressEvent(event)
