"""The headline of a widget."""

from collections.abc import Iterable

from AnyQt.QtGui import QFont
from AnyQt.QtWidgets import QVBoxLayout, QWidget

from .controls import text_label


class Verdict(QWidget):
    """One line in bold, and the warnings in full under it."""

    def __init__(self, placeholder: str) -> None:
        super().__init__()
        self.placeholder, self.line, self.notes = placeholder, text_label(bold=True), text_label()
        self.bold = QFont(self.line.font())
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.line)
        layout.addWidget(self.notes)
        self.wiring = text_label()
        layout.addWidget(self.wiring)
        self.say()
        self.advise(())

    def advise(self, advice: Iterable[str]) -> None:
        """About the widget's links, so it stays when the result changes."""
        self.wiring.setText("\n".join(f"⚠ {line}" for line in advice))
        self.wiring.setVisible(bool(self.wiring.text()))

    def say(self, line: str | None = None, warnings: Iterable[object] = ()) -> None:
        self.line.setText(self.placeholder if line is None else line)
        self.line.setFont(self.notes.font() if line is None else self.bold)
        self.notes.setText("\n".join(f"⚠ {warning}" for warning in warnings))
        self.notes.setVisible(bool(self.notes.text()))
