"""The buttons and keys by which the rows at hand are answered."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from AnyQt.QtCore import Qt, Signal
from AnyQt.QtGui import QKeyEvent, QKeySequence, QMouseEvent
from AnyQt.QtWidgets import QHBoxLayout, QLabel, QLineEdit, QMenu, QPushButton, QSizePolicy, QVBoxLayout, QWidget

from ....tables.answers.answer_column import NO_CLASS, NOT_SURE
from ..controls import tooltip
from .answer_keys import class_keys, classes_like, is_zero_free

# Answers that depend on the row
ITS_LABEL, ITS_SUGGESTION = -10, -11
MOST_BUTTONS, ROOM = 10, 560  # for their names, in pixels
# Delete does the same. But a Mac's key of that name is Backspace, which undoes.
NO_CLASS_KEY = "!"
ENTER = (Qt.Key_Return, Qt.Key_Enter)


class Button(QPushButton):
    """It never takes the focus, and the second click of a double click does not answer the next row."""

    def __init__(self, text: str, pressed: Callable[[], object]) -> None:
        super().__init__(text, autoDefault=False, focusPolicy=Qt.NoFocus, minimumWidth=28)
        self.clicked.connect(lambda: pressed())

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        event.accept()

    def name(self, text: str, key: str = "", room: int = 155) -> None:
        shown = self.fontMetrics().elidedText(text, Qt.ElideMiddle, room).replace("&", "&&")
        self.setText(f"{shown}  [{key}]" if key and key != text.strip().lower() else shown)
        self.setToolTip(tooltip(text))


class ClassFinder(QLineEdit):
    moved = Signal(int)
    ended = Signal(bool)  # whether with a choice

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = event.key()
        if key in ENTER:
            if not event.isAutoRepeat() and not _has_modifier(event):
                self.ended.emit(bool(self.text().strip()))
        elif key == Qt.Key_Escape:
            self.ended.emit(False)
        elif key in (Qt.Key_Up, Qt.Key_Down):
            self.moved.emit(1 if key == Qt.Key_Down else -1)
        else:
            super().keyPressEvent(event)


class AnswerBar(QWidget):
    answered = Signal(int)  # a value index, NOT_SURE, NO_CLASS, ITS_LABEL or ITS_SUGGESTION
    undo_asked = Signal()
    typing_ended = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.names: Sequence[str] = ()
        self.keys: list[str] = []
        self._listed: list[int] = []  # the classes on the buttons
        self._current = 0
        self.buttons = [Button("", partial(self._pressed, place)) for place in range(MOST_BUTTONS)]
        self.finder = ClassFinder(placeholderText="Type a class…", focusPolicy=Qt.ClickFocus)
        self.finder.setFixedWidth(self.fontMetrics().horizontalAdvance(self.finder.placeholderText()) + 24)
        self.finder.textChanged.connect(self._find)
        self.finder.moved.connect(self._move)
        self.finder.ended.connect(self._end_typing)
        self.more = Button("All…", self._show_all)
        self.keep, self.accept = (Button("", partial(self._answer, how)) for how in (ITS_LABEL, ITS_SUGGESTION))
        self.unsure = Button("Not sure  [?]", partial(self._answer, NOT_SURE))
        self.no_class = Button(f"No class  [{NO_CLASS_KEY}]", partial(self._answer, NO_CLASS))
        self.no_class.setToolTip(
            "The row is junk and does not belong in the table. It is left out of Mended Data and of the counts."
        )
        self.undo = Button("Undo  [⌫]", self.undo_asked.emit)
        self.last = QLabel(textFormat=Qt.PlainText)
        self.last.setSizePolicy(QSizePolicy.Ignored, QSizePolicy.Preferred)
        layout = QVBoxLayout(self, spacing=4)
        layout.setContentsMargins(0, 0, 0, 0)
        for controls in (
            (self.finder, *self.buttons, self.more),
            (self.keep, self.accept, self.unsure, self.no_class, self.undo),
            (self.last,),
        ):
            layout.addLayout(line := QHBoxLayout(spacing=4))
            for control in controls:
                line.addWidget(control, 2 if control in (self.keep, self.accept) else 1)
        self.offer(())

    def offer(self, names: Sequence[str], count: int = 0, keep: str = "", accept: str = "") -> None:
        """For ``count`` rows. ``keep`` and ``accept`` are the texts of those buttons, if they apply."""
        if tuple(names) != tuple(self.names):
            self.names, self.keys = names, class_keys(names)
            self.finder.clear()
        self._find(self.finder.text())
        for button, text, idle, key in ((self.keep, keep, "Keep", "Enter"), (self.accept, accept, "Accept", "Space")):
            button.name(text or idle, key)
            button.setEnabled(bool(text and count))
        controls: list[QWidget] = [*self.buttons, self.finder, self.more, self.unsure, self.no_class]
        for control in controls:
            control.setEnabled(count > 0)

    def show_shortcuts(self, is_shown: bool) -> None:
        """Keep and Accept are of no use while the label is hidden."""
        self.keep.setVisible(is_shown)
        self.accept.setVisible(is_shown)

    def show_last(self, text: str) -> None:
        """What an undo would take back."""
        self.last.setText(text or "No answer to undo.")
        self.undo.setEnabled(bool(text))

    def take_key(self, event: QKeyEvent) -> bool:
        """Whether the key was ours. One that is held down would answer rows unread, so it does nothing."""
        text, key = event.text().lower(), event.key()
        if event.matches(QKeySequence.Undo):
            key = Qt.Key_Backspace
        elif _has_modifier(event):
            return False
        buttons = dict.fromkeys(ENTER, self.keep)
        buttons |= {Qt.Key_Space: self.accept, Qt.Key_Delete: self.no_class, Qt.Key_Backspace: self.undo}
        if key not in buttons and not (text and text.isprintable()):
            return False
        if event.isAutoRepeat():
            return True
        if key in buttons:
            buttons[key].click()
        elif not self.finder.isEnabled():
            pass
        elif text in self.keys:
            self._answer(self.keys.index(text))
        elif text == "?" or (text == "0" and is_zero_free(self.names)):
            self._answer(NOT_SURE)
        elif text == NO_CLASS_KEY:
            self._answer(NO_CLASS)
        elif classes_like(text, self.names):
            self.finder.setFocus()
            self.finder.insert(event.text())
        return True

    def _find(self, text: str) -> None:
        self._listed, self._current = classes_like(text, self.names)[:MOST_BUTTONS], 0
        if len(self.names) > MOST_BUTTONS:  # leave room to read them
            widths = [self.fontMetrics().horizontalAdvance(self.names[place]) + 20 for place in self._listed]
            self._listed = [place for count, place in enumerate(self._listed) if sum(widths[:count]) < 0.8 * ROOM]
        self.more.setVisible(len(self.names) > MOST_BUTTONS)
        self._name_buttons()

    def _name_buttons(self) -> None:
        is_typing = bool(self.finder.text().strip())
        room = ROOM // len(self._listed) - 20 if 0 < len(self.names) <= MOST_BUTTONS and self._listed else 200
        for place, button in enumerate(self.buttons):
            button.setVisible(place < len(self._listed))
            if place < len(self._listed):
                index = self._listed[place]
                key = self.keys[index] if not is_typing else "Enter" * (place == self._current)
                button.name(self.names[index], key, room)

    def _move(self, step: int) -> None:
        self._current = (self._current + step) % max(len(self._listed), 1)
        self._name_buttons()

    def _end_typing(self, is_chosen: bool) -> None:
        if not is_chosen:
            self.finder.clear()
            self.typing_ended.emit()
        elif self._listed:
            self._pressed(self._current)

    def _show_all(self) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WA_DeleteOnClose)
        menu.setStyleSheet("QMenu { menu-scrollable: 1; }")
        for index, name in enumerate(self.names):
            menu.addAction(name.replace("&", "&&")).triggered.connect(lambda _=False, index=index: self._answer(index))
        menu.popup(self.more.mapToGlobal(self.more.rect().topLeft()))

    def _pressed(self, place: int) -> None:
        self._answer(self._listed[place])

    def _answer(self, choice: int) -> None:
        self._end_typing(False)
        self.answered.emit(choice)


def _has_modifier(event: QKeyEvent) -> bool:
    return bool(event.modifiers() & (Qt.ControlModifier | Qt.AltModifier | Qt.MetaModifier))
