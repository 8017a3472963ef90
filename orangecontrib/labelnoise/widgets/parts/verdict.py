"""The headline of a widget."""

from collections.abc import Iterable, Sequence

from AnyQt.QtGui import QFont
from AnyQt.QtWidgets import QVBoxLayout, QWidget

from .controls import text_label


class Verdict(QWidget):
    """One line in bold. Under it stand the first caution, and one line of repairs."""

    def __init__(self, placeholder: str) -> None:
        super().__init__()
        self.placeholder, self.line, self.notes = placeholder, text_label(bold=True), text_label()
        self.bold = QFont(self.line.font())
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.line)
        layout.addWidget(self.notes)
        self.repairs = text_label()
        layout.addWidget(self.repairs)
        self.wiring = text_label()
        layout.addWidget(self.wiring)
        self.say()
        self.advise(())

    def advise(self, advice: Iterable[str]) -> None:
        """About the widget's links, so it stays when the result changes."""
        self.wiring.setText("\n".join(f"⚠ {line}" for line in advice))
        self.wiring.setVisible(bool(self.wiring.text()))

    def say(self, line: str | None = None, warnings: Sequence[object] = (), repairs: Iterable[str] = ()) -> None:
        """The most urgent of the ``warnings`` comes first. The next shows once that is dealt with."""
        self.line.setText(self.placeholder if line is None else line)
        self.line.setFont(self.notes.font() if line is None else self.bold)
        self.notes.setText(f"⚠ {warnings[0]}" if warnings else "")
        self.repairs.setText(" ".join(repairs))
        for label in (self.notes, self.repairs):
            label.setVisible(bool(label.text()))
