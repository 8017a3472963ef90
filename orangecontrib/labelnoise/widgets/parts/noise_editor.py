"""The control in which noise is typed in."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from AnyQt.QtCore import Qt, Signal
from AnyQt.QtWidgets import QTableWidget, QVBoxLayout, QWidget

from ...core.matrix import from_rates
from ...results.noise_estimate import NoiseEstimate
from ...tables.noise_table import NoiseLike
from ...tables.phrases import percent
from .controls import ComboBox, FieldArea, fill_table, percent_spin, tooltip
from .recovery import keep_recoverable, mark_unsaved

SAME, PER_CLASS, MATRIX, SENSITIVITY = "same", "per class", "matrix", "sensitivity"
FORM_NAMES = {
    SAME: "One rate for all classes",
    PER_CLASS: "A rate for each class",
    SENSITIVITY: "Sensitivity and specificity",
    MATRIX: "A noise matrix",
}
MOST_IN_A_MATRIX = 20
TALLEST = 200


def typed_noise(rate: float) -> dict[str, Any]:
    """The setting behind an editor. Rates are kept by class name, so they survive a change of data."""
    return {"form": SAME, "rate": rate, "rates": {}, "matrix": {}, "positive": "", "classes": []}


class NoiseEditor(QWidget):
    edited = Signal()

    def __init__(self, widget: Any, setting: str) -> None:
        super().__init__()
        self._widget, self._setting = widget, setting
        keep_recoverable(widget)
        self.forms = ComboBox()
        self.forms.activated.connect(lambda _: self._choose(form=self.forms.currentData()))
        self.area = FieldArea(TALLEST)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.forms)
        layout.addWidget(self.area)
        self._rebuild()

    @property
    def state(self) -> Mapping[str, Any]:
        return getattr(self._widget, self._setting)

    def _replace(self, **changes: object) -> None:
        """Never in place: the canvas tells unsaved work by a shallow copy of the settings."""
        setattr(self._widget, self._setting, {**self.state, **changes})

    def _edit(self, **changes: object) -> None:
        if any(self.state[key] != value for key, value in changes.items()):
            self._replace(**changes)
            mark_unsaved(self._widget)

    def set_classes(self, classes: Sequence[str]) -> None:
        """Without data the last classes stay, so that a Learner or a Preprocessor keeps its rates."""
        if classes and list(classes) != self.state["classes"]:
            self._replace(classes=list(classes))
            self._rebuild()

    @property
    def form(self) -> str:
        return self.forms.currentData()

    def noise(self) -> NoiseLike:
        classes = self.state["classes"]
        if self.form == SAME:
            return self.state["rate"]
        if self.form != MATRIX:
            return {name: self._rate(name) for name in classes}
        return NoiseEstimate(
            tuple(classes), self._matrix(), np.full(len(classes), np.nan), np.ones(len(classes), bool), None
        )

    def has_noise(self) -> bool:
        return bool(self.state["rate"]) if self.form == SAME else any(self._rates())

    def in_words(self) -> str:
        if self.form == SAME:
            return f"{percent(self.state['rate'])} in every class"
        rates = zip(self.state["classes"], self._rates(), strict=True)
        return ", ".join(f"{name}: {percent(rate)}" for name, rate in rates)

    def _rates(self) -> list[float]:
        if self.form == MATRIX:
            return (1 - self._matrix().diagonal()).tolist()
        return [self._rate(name) for name in self.state["classes"]]

    def _rate(self, name: str) -> float:
        return self.state["rates"].get(name, self.state["rate"])

    def _matrix(self) -> np.ndarray:
        classes = self.state["classes"]
        matrix = from_rates(np.array([self._rate(name) for name in classes]))
        for row, true in enumerate(classes):
            typed = self.state["matrix"].get(true, {})
            if set(typed) == set(classes):
                matrix[row] = [typed[label] for label in classes]
        return matrix

    def _choose(self, **choice: str) -> None:
        self._edit(**choice)
        self._rebuild()
        self.edited.emit()

    def _rebuild(self) -> None:
        n_classes = len(self.state["classes"])
        offered = {
            SAME: True,
            PER_CLASS: n_classes > 1,
            SENSITIVITY: n_classes == 2,
            MATRIX: 2 < n_classes <= MOST_IN_A_MATRIX,
        }
        self.forms.clear()
        for form in filter(offered.__getitem__, FORM_NAMES):
            self.forms.addItem(FORM_NAMES[form], form)
        self.forms.setCurrentIndex(max(self.forms.findData(self.state["form"]), 0))
        self.forms.setToolTip("" if n_classes else "Connect data to give each class its own rate.")
        if self.form == MATRIX:
            self.area.show_fields(self._matrix_table(), may_be_wide=True)
        else:
            self.area.show_form(self._fields())

    def _fields(self) -> Iterator[tuple[str, QWidget]]:
        classes = self.state["classes"]
        if self.form == SAME:
            yield "Share mislabeled:", percent_spin(self.state["rate"], self._set_common_rate)
        elif self.form == PER_CLASS:
            for name in classes:
                yield f"Truly '{name}', mislabeled:", percent_spin(self._rate(name), partial(self._set_rate, name))
        else:
            positive = self.state["positive"] if self.state["positive"] in classes else classes[1]
            choice = ComboBox()
            choice.addItems(classes)
            choice.setCurrentIndex(classes.index(positive))
            choice.activated.connect(lambda index: self._choose(positive=classes[index]))
            yield "Positive class:", choice
            for text, name in ("Sensitivity:", positive), ("Specificity:", classes[1 - classes.index(positive)]):
                yield text, percent_spin(1 - self._rate(name), partial(self._set_share_right, name))

    def _set_common_rate(self, rate: float) -> None:
        self._edit(rate=rate)
        self.edited.emit()

    def _set_rate(self, name: str, rate: float) -> None:
        self._edit(rates=self.state["rates"] | {name: rate})
        self.edited.emit()

    def _set_share_right(self, name: str, share: float) -> None:
        self._set_rate(name, round(1 - share, 6))

    def _matrix_table(self) -> QWidget:
        classes, table = self.state["classes"], QTableWidget(editTriggers=QTableWidget.NoEditTriggers)
        table.setToolTip("Rows are true classes, and columns are the labels that they get.")
        table.setSizeAdjustPolicy(QTableWidget.AdjustToContents)
        fill_table(table, [["", *classes], *([name, *[""] * len(classes)] for name in classes)])
        for row, shares in enumerate(self._matrix()):
            for column, share in enumerate(shares):
                if column == row:
                    table.item(row, row).setText(f"{100 * share:.1f} %")
                    table.item(row, row).setFlags(Qt.NoItemFlags)
                else:
                    spin = percent_spin(share, partial(self._set_cell, table, row, column))
                    spin.setButtonSymbols(spin.ButtonSymbols.NoButtons)
                    table.setCellWidget(row, column, spin)
        width = table.fontMetrics().horizontalAdvance("100.0 %") + 12
        table.verticalHeader().setMaximumWidth(int(1.6 * width))
        for header in (table.horizontalHeader(), table.verticalHeader()):
            header.setTextElideMode(Qt.ElideLeft)
        for column, name in enumerate(classes):
            table.setColumnWidth(column, width)
            table.horizontalHeaderItem(column).setToolTip(tooltip(f"Labeled {name}"))
            table.verticalHeaderItem(column).setToolTip(tooltip(f"Truly {name}"))
        return table

    def _set_cell(self, table: QTableWidget, row: int, column: int, share: float) -> None:
        """The diagonal takes up the difference, and limits it."""
        classes, shares = self.state["classes"], self._matrix()[row]
        available = shares[row] + shares[column]
        if share > available + 1e-3:
            table.cellWidget(row, column).setValue(100 * available)
            return
        shares[column], shares[row] = min(share, available), max(available - share, 0)
        self._edit(matrix=self.state["matrix"] | {classes[row]: dict(zip(classes, shares.tolist(), strict=True))})
        table.item(row, row).setText(f"{100 * shares[row]:.1f} %")
        self.edited.emit()
