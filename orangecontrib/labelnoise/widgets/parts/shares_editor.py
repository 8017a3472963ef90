"""The control in which the true class shares are typed in."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

from AnyQt.QtWidgets import QDoubleSpinBox, QVBoxLayout, QWidget
from Orange.widgets import gui

from ...tables.phrases import percent
from .controls import FieldArea, percent_spin, text_label
from .recovery import mark_unsaved

TALLEST = 110


class SharesEditor(QWidget):
    """Edits the widget's ``knows_shares`` and ``class_shares``. Shares are kept by name, so they outlive the data."""

    def __init__(self, widget: Any, changed: Callable[[], object]) -> None:
        super().__init__()
        self._widget, self._changed, self._classes = widget, changed, list[str]()
        self.setLayout(QVBoxLayout())
        self.layout().setContentsMargins(0, 0, 0, 0)
        tooltip = "How common each class really is, whatever the labels say. The nearest 5% is close enough."
        self.box = gui.checkBox(
            self, widget, "knows_shares", "I know them roughly", callback=self._toggled, tooltip=tooltip
        )
        self.area = FieldArea(TALLEST)
        self.layout().addWidget(self.area)
        self._rebuild()

    def set_classes(self, classes: Sequence[str]) -> None:
        if list(classes) != self._classes:
            self._classes = list(classes)
            self._rebuild()

    def shares(self) -> dict[str, float] | None:
        if not self._widget.knows_shares or not self.isEnabled():
            return None
        return {name: share for name, share in self._widget.class_shares.items() if name in self._classes} or None

    def in_words(self) -> str:
        return ", ".join(f"{name}: {percent(share)}" for name, share in (self.shares() or {}).items()) or "not given"

    def _toggled(self) -> None:
        self.area.setVisible(self._widget.knows_shares)
        self._changed()

    def _rebuild(self) -> None:
        spins = {f"Truly {name}:": self._spin(name) for name in self._classes}
        if spins:
            self.area.show_form(spins.items())
        else:
            self.area.show_fields(text_label("Connect data to list its classes."))
        for before, after in pairwise([self.box, *spins.values()]):
            QWidget.setTabOrder(before, after)
        self.area.setVisible(self._widget.knows_shares)

    def _spin(self, name: str) -> QDoubleSpinBox:
        spin = percent_spin(self._widget.class_shares.get(name, 0), partial(self._set_share, name))
        spin.setSpecialValueText("not known")
        spin.setToolTip("Classes that are left at 'not known' share the rest.")
        spin.setMinimumWidth(spin.fontMetrics().horizontalAdvance("not known") * 3 // 2)
        return spin

    def _set_share(self, name: str, share: float) -> None:
        """Never in place: the canvas tells unsaved work by a shallow copy of the settings."""
        shares = self._widget.class_shares | {name: share}
        self._widget.class_shares = {key: value for key, value in shares.items() if value}
        mark_unsaved(self._widget)
        self._changed()
