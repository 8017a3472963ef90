"""One group of copies side by side. A key answers for those that are ticked and in sight."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from AnyQt.QtCore import Qt, Signal
from AnyQt.QtGui import QColor, QKeyEvent, QTextCursor
from AnyQt.QtWidgets import QCheckBox, QHBoxLayout, QPlainTextEdit, QSizePolicy, QTextEdit, QVBoxLayout, QWidget

from ..controls import text_label, tooltip
from .answer_bar import Button
from .pictures import Pictures
from .row_list import NO_ROWS
from .row_page import PictureFrame

IN_SIGHT, MOST_MARKED = 4, 200
WORD = re.compile(r"\S+")
STEPS = {Qt.Key_Left: -1, Qt.Key_PageUp: -1, Qt.Key_Right: 1, Qt.Key_PageDown: 1}


@dataclass(frozen=True)
class Copy:
    """Rows that are equal, and have the same label and split."""

    rows: np.ndarray  # none, if they are in the table of test rows
    item: int  # equal for exact copies
    name: str
    caption: str
    text: str
    sources: list[str]


class CopyFrame(QWidget):
    def __init__(self, pictures: Pictures, ticked: Callable[[], object]) -> None:
        super().__init__()
        self.tick, self.caption = QCheckBox(focusPolicy=Qt.NoFocus), text_label(bold=True)
        self.picture, self.text = PictureFrame(pictures), QPlainTextEdit(readOnly=True, focusPolicy=Qt.NoFocus)
        self.tick.clicked.connect(lambda: ticked())
        self.setSizePolicy(QSizePolicy.Ignored, QSizePolicy.Ignored)
        layout = QVBoxLayout(self, spacing=2)
        layout.setContentsMargins(0, 0, 0, 0)
        for shown in (self.tick, self.caption, self.picture, self.text):
            layout.addWidget(shown, shown in (self.picture, self.text))

    def show_copy(self, copy: Copy, common: set[str]) -> None:
        """The words that are not ``common`` to the group are marked, since one of them may decide the class."""
        self.tick.setText(self.fontMetrics().elidedText(copy.name, Qt.ElideLeft, 190).replace("&", "&&"))
        self.tick.setToolTip(tooltip(copy.name))
        self.tick.setEnabled(len(copy.rows) > 0)
        self.caption.setText(copy.caption)
        self.picture.sources = copy.sources
        self.picture.setVisible(bool(copy.sources))
        self.picture.update()
        self.text.setVisible(bool(copy.text))
        if copy.text == self.text.toPlainText():
            return
        self.text.setPlainText(copy.text)
        text, marks = self.text.toPlainText(), []
        for word in [word for word in WORD.finditer(text) if word[0].casefold() not in common][:MOST_MARKED]:
            start, end = (len(text[:place].encode("utf-16-le", "replace")) // 2 for place in word.span())
            mark, cursor = QTextEdit.ExtraSelection(), QTextCursor(self.text.document())
            cursor.setPosition(start)
            cursor.setPosition(end, QTextCursor.KeepAnchor)
            mark.cursor = cursor
            mark.format.setBackground(QColor(255, 200, 0, 110))
            marks.append(mark)
        self.text.setExtraSelections(marks)


class CopiesPage(QWidget):
    moved = Signal()

    def __init__(self, pictures: Pictures) -> None:
        super().__init__(focusPolicy=Qt.StrongFocus)
        self.groups, self.copies = NO_ROWS, list[Copy]()
        self._copies_in: Callable[[int], list[Copy]] = lambda _: []
        self.place = self._first = 0  # among the groups, and among its copies
        self.title, self.frames = text_label(), [CopyFrame(pictures, self.moved.emit) for _ in range(IN_SIGHT)]
        self.back, self.on = Button("Previous  [←]", lambda: self.turn(-1)), Button("Next  [→]", lambda: self.turn(1))
        layout, top, body = QVBoxLayout(self, spacing=4), QHBoxLayout(), QHBoxLayout(spacing=8)
        layout.setContentsMargins(0, 0, 0, 0)
        for shown in (self.title, self.back, self.on):
            top.addWidget(shown, shown is self.title)
        for frame in self.frames:
            body.addWidget(frame, 1)
        layout.addLayout(top)
        layout.addLayout(body, 1)

    def offer(self, groups: np.ndarray, copies_in: Callable[[int], list[Copy]]) -> None:
        """With the same groups as before, the one that is being read stays, and so do its ticks."""
        is_new = not np.array_equal(groups, self.groups)
        self.groups, self._copies_in = groups, copies_in
        if is_new:
            self.place = self._first = 0
        self._show(is_new=is_new)

    def turn(self, step: int) -> None:
        if 0 <= self._first + step * IN_SIGHT < len(self.copies):
            self._first += step * IN_SIGHT
        elif 0 <= self.place + step < len(self.groups):
            self.place, self._first = self.place + step, 0
        else:
            return
        self._show(is_new=True)

    def _show(self, *, is_new: bool) -> None:
        self.copies = self._copies_in(int(self.groups[self.place])) if len(self.groups) else []
        shown, last = self._in_sight, self._first + len(self._in_sight)
        words = [{*WORD.findall(copy.text.casefold())} for copy in shown]
        for place, frame in enumerate(self.frames):
            frame.setVisible(place < len(shown))
            if place < len(shown):
                if is_new:
                    frame.tick.setChecked(len(shown[place].rows) > 0)
                    frame.text.clear()
                frame.show_copy(shown[place], set.intersection(*words))
        kind = "exact copies" if len({copy.item for copy in self.copies}) == 1 else "near-copies"
        part = f", {self._first + 1} to {last} of {len(self.copies):,}" * (len(self.copies) > IN_SIGHT)
        title = f"Group {self.place + 1:,} of {len(self.groups):,}: {kind}{part}. An answer is for the ticked ones."
        self.title.setText(title * bool(shown))
        self.back.setEnabled(self.place + self._first > 0)
        self.on.setEnabled(self.place + 1 < len(self.groups) or last < len(self.copies))
        self.moved.emit()

    @property
    def _in_sight(self) -> list[Copy]:
        return self.copies[self._first : self._first + IN_SIGHT]

    @property
    def at_hand(self) -> np.ndarray:
        """Of the copies out of sight, only the exact ones."""
        ticked = [copy for copy, frame in zip(self._in_sight, self.frames, strict=False) if frame.tick.isChecked()]
        items, others = (
            {copy.item for copy in ticked},
            self.copies[: self._first] + self.copies[self._first + IN_SIGHT :],
        )
        return np.concatenate([NO_ROWS, *(copy.rows for copy in (*ticked, *others) if copy.item in items)])

    def pass_over(self, answered: Sequence[int]) -> None:
        """Where some were left unticked, it is their turn."""
        if not self.isVisible() or not len(rows := self.at_hand) or not np.isin(rows, answered).all():
            return
        if all(frame.tick.isChecked() or not frame.tick.isEnabled() for frame in self.frames[: len(self._in_sight)]):
            self.turn(1)
            return
        for frame in self.frames:
            frame.tick.setChecked(frame.tick.isEnabled() and not frame.tick.isChecked())
        self.moved.emit()

    def copied(self) -> str:
        return "\n\n".join(f"{copy.name}\n{copy.caption}\n{copy.text}" for copy in self._in_sight)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in STEPS:
            self.turn(STEPS[event.key()])
        else:
            super().keyPressEvent(event)
