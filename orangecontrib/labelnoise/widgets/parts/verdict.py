"""The headline of a widget."""

from collections.abc import Iterable, Sequence

from AnyQt.QtGui import QFont
from AnyQt.QtWidgets import QVBoxLayout, QWidget

from .controls import text_label


class Verdict(QWidget):
    """One line in bold. Under it stand the first caution, and one line of repairs."""

    def __init__(self, placeholder: str) -> None:
        super().__init__()
        self.placeholder = placeholder
        self.line, self.notes, self.repairs = text_label(bold=True), text_label(), text_label()
        self.bold = QFont(self.line.font())
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for label in (self.line, self.notes, self.repairs):
            layout.addWidget(label)
        self._link_caution = self._link_repair = ""
        self.say()

    def say(self, line: str | None = None, warnings: Sequence[object] = (), repairs: Iterable[str] = ()) -> None:
        """The most urgent of the ``warnings`` comes first. The next shows once that is dealt with."""
        self.line.setText(self.placeholder if line is None else line)
        self.line.setFont(self.notes.font() if line is None else self.bold)
        self._caution = str(warnings[0]) if warnings else ""
        self._repair = " ".join(repairs)
        self._show_notes()

    def say_of_links(self, caution: str, repair: str) -> None:
        """These stay when the result changes, and the caution comes before the result's."""
        self._link_caution, self._link_repair = caution, repair
        self._show_notes()

    def _show_notes(self) -> None:
        caution = self._link_caution or self._caution
        self.notes.setText(f"⚠ {caution}" if caution else "")
        self.repairs.setText(f"{self._repair} {self._link_repair}".strip())
        for label in (self.notes, self.repairs):
            label.setVisible(bool(label.text()))
