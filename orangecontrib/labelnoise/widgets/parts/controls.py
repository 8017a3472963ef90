"""Small controls that the widgets share. Choices are stored by name, so that settings stay plain literals."""

from collections.abc import Callable, Iterable, Sequence
from html import escape
from typing import Any

from AnyQt.QtCore import Qt
from AnyQt.QtGui import QKeyEvent, QWheelEvent
from AnyQt.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QDoubleSpinBox,
    QFormLayout,
    QFrame,
    QLabel,
    QScrollArea,
    QSizePolicy,
    QSpinBox,
    QTableWidget,
    QTableWidgetItem,
    QVBoxLayout,
    QWidget,
)
from Orange.data import Table
from Orange.widgets import gui

from ...tables.answers.answer_column import marked_answers
from ...tables.cells import spelling
from ...tables.grouping import MONTH, YEAR, describing_columns
from ...tables.validation import labeled_table

NONE = " none "  # a key that no column's name can clash with
MOST_OFFERED = 1000
METHOD_NAMES = {
    "auto": "Automatic (recommended)",
    "em": "EM (NB-CCCN-EM)",
    "formula": "Formula (NB-CCCN)",
    "unlabeled": "Features only (NB-UNL)",
}


class NoWheel:
    """Mixed in before a Qt control. The wheel scrolls what lies behind it, and takes neither its value nor the keys."""

    def __init__(self: Any, *arguments: Any, **properties: Any) -> None:
        super().__init__(*arguments, **properties)
        self.setFocusPolicy(properties.get("focusPolicy", Qt.StrongFocus))

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class ComboBox(NoWheel, QComboBox):
    pass


class Spinning(NoWheel):
    def keyPressEvent(self: Any, event: QKeyEvent) -> None:
        """Qt would refuse a digit that is typed into the middle of words such as "not known"."""
        if event.text().isdigit() and self.text() == self.specialValueText():
            self.selectAll()
        super().keyPressEvent(event)  # type: ignore[misc]


class SpinBox(Spinning, QSpinBox):
    pass


class DoubleSpinBox(Spinning, QDoubleSpinBox):
    pass


class Dialog(QDialog):
    """For controls that are out of the way. They go into its ``body``, and take effect at once."""

    def __init__(self, parent: QWidget, title: str) -> None:
        super().__init__(parent, windowTitle=title)
        self.body, layout, buttons = (
            QWidget(minimumWidth=520),
            QVBoxLayout(self),
            QDialogButtonBox(QDialogButtonBox.Close),
        )
        QVBoxLayout(self.body).setContentsMargins(0, 0, 0, 0)
        buttons.rejected.connect(self.reject)
        layout.addWidget(self.body, 1)
        layout.addWidget(buttons)

    def bring_up(self) -> None:
        self.show()
        self.raise_()
        self.activateWindow()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Enter ends a number, and not the dialog."""
        if event.key() not in (Qt.Key_Return, Qt.Key_Enter):
            super().keyPressEvent(event)


def text_label(text: str = "", *, bold: bool = False) -> QLabel:
    """A wrapping label that never reads its text as HTML."""
    label = QLabel(text, wordWrap=True, textFormat=Qt.PlainText, textInteractionFlags=Qt.TextSelectableByMouse)
    font = label.font()
    font.setBold(bold)
    label.setFont(font)
    return label


def tooltip(text: str) -> str:
    return f"<qt>{escape(text).replace(chr(10), '<br/>')}</qt>"


def keep_hidden(parent: QWidget, *parts: QWidget) -> None:
    """Give a parent to parts that are in no layout, or the garbage collector would delete them, on any thread."""
    for part in parts:
        part.setParent(parent)
        part.hide()


def form_box(parent: QWidget, title: str) -> QFormLayout:
    form = QFormLayout(fieldGrowthPolicy=QFormLayout.AllNonFixedFieldsGrow)
    gui.widgetBox(parent, title, orientation=form)
    return form


def show_row(form: QFormLayout, field: QWidget, shown: bool) -> None:
    field.setVisible(shown)
    form.labelForField(field).setVisible(shown)


def percent_spin(value: float, changed: Callable[[float], object], highest: float = 1) -> QDoubleSpinBox:
    """Shows a share as a percentage."""
    spin = DoubleSpinBox(suffix=" %", decimals=1, singleStep=5, maximum=100 * highest, keyboardTracking=False)
    spin.setAlignment(Qt.AlignRight)
    spin.setValue(100 * value)
    spin.valueChanged.connect(lambda shown: changed(round(shown / 100, 6)))
    return spin


def bound_percent(widget: Any, setting: str, changed: Callable[[], object], highest: float = 1) -> QDoubleSpinBox:
    spin = percent_spin(getattr(widget, setting), _setter(widget, setting, changed), highest)
    return _bound(widget, setting, spin, lambda value: spin.setValue(100 * value))


def bound_number(widget: Any, setting: str, changed: Callable[[], object], highest: float) -> QDoubleSpinBox:
    spin = DoubleSpinBox(singleStep=0.05, maximum=highest, keyboardTracking=False, alignment=Qt.AlignRight)
    return _bound_spin_box(widget, setting, spin, changed)


def bound_spin(
    widget: Any, setting: str, low: int, high: int, changed: Callable[[], object], step: int = 1
) -> QSpinBox:
    spin = SpinBox(minimum=low, maximum=high, singleStep=step, keyboardTracking=False, alignment=Qt.AlignRight)
    return _bound_spin_box(widget, setting, spin, changed)


def _bound_spin_box(widget: Any, setting: str, spin: Any, changed: Callable[[], object]) -> Any:
    spin.setValue(getattr(widget, setting))
    spin.valueChanged.connect(_setter(widget, setting, changed))
    return _bound(widget, setting, spin, spin.setValue)


def seed_spin(widget: Any, changed: Callable[[], object]) -> QSpinBox:
    return bound_spin(widget, "seed", 0, 999_999, changed)


def _setter(widget: Any, setting: str, changed: Callable[[], object]) -> Callable[[object], None]:
    def store(value: object) -> None:
        if value != getattr(widget, setting):
            setattr(widget, setting, value)
            changed()

    return store


def _bound(widget: Any, setting: str, control: Any, show: Callable[[Any], object]) -> Any:
    setattr(widget.controls, setting, control)
    widget.connect_control(setting, show)
    return control


class Choice(ComboBox):
    """A combo box whose setting holds the chosen key, and keeps it while that key is not on offer."""

    def __init__(
        self, widget: Any, setting: str, changed: Callable[[], object], items: Iterable[tuple[str, str]] = ()
    ) -> None:
        super().__init__(minimumContentsLength=14, sizeAdjustPolicy=QComboBox.AdjustToMinimumContentsLengthWithIcon)
        self._stored: Callable[[], str] = lambda: getattr(widget, setting)
        self.offer(items)

        def choose(_index: int) -> None:
            setattr(widget, setting, self.currentData() or "")
            changed()

        self.activated.connect(choose)
        _bound(widget, setting, self, lambda key: self.findData(key) < 0 or self.setCurrentIndex(self.findData(key)))

    def offer(self, items: Iterable[tuple[str, str]], default: str = "") -> None:
        """``items`` are keys with their texts."""
        self.clear()
        for key, text in items:
            self.addItem(text, key)
        self.setCurrentIndex(next((i for i in (self.findData(self._stored()), self.findData(default)) if i >= 0), 0))
        self.setEnabled(self.count() > 1)

    @property
    def key(self) -> str:
        return self.currentData() or ""

    @property
    def argument(self) -> str | None:
        """For a role, as scripts give it: None to guess its column, and "" for none."""
        return {"": None, NONE: ""}.get(self.key, self.key)


class SplitChoice:
    """For a widget with the settings ``by`` and ``period``."""

    def __init__(self, widget: Any, form: QFormLayout, changed: Callable[[], object]) -> None:
        self.form, self.by = form, Choice(widget, "by", changed)
        self.period = Choice(widget, "period", changed, [(MONTH, "Month"), (YEAR, "Year")])
        form.addRow("Split by:", self.by)
        form.addRow("Period:", self.period)

    def offer_from(self, data: Table | None) -> None:
        self.by.offer([("", "(all rows together)"), *same(describing_columns(data))])

    def arguments(self, data: Table | None) -> tuple[str | None, str]:
        """The period is shown only for a date."""
        by = self.by.key or None
        show_row(self.form, self.period, data is not None and by is not None and data.domain[by].is_time)
        return by, self.period.key


def same(names: Iterable[str]) -> list[tuple[str, str]]:
    """Items that are their own keys."""
    return [(name, name) for name in names]


def class_values(data: Table | None) -> tuple[str, ...]:
    """The values of the one categorical target, if there is one that we work with."""
    try:
        return tuple(labeled_table(data).domain.class_var.values)
    except ValueError:
        return ()


class AnswersChoice(Choice):
    """The column of answers. The empty key stands for the one that our widgets marked, if any."""

    follows_mark = True  # among votes, a marked column answers another question

    def __init__(self, widget: Any, changed: Callable[[], object]) -> None:
        super().__init__(widget, "verified", changed)
        self.setToolTip("A column with the right label where someone has checked, and empty elsewhere.")
        self.offer_from(None)

    def offer_from(self, data: Table | None, values: Sequence[str] | None = None, others: Sequence[str] = ()) -> None:
        """The ``others`` are offered whatever they hold. Without data, the stored column still reaches a learner."""
        if data is None:
            self.offer([("", "(marked by Label Issues)"), (NONE, "(none)"), *same({self._stored()} - {"", NONE})])
            return
        marked = marked_answers(data.domain) if self.follows_mark else None
        spelled = {*map(spelling, class_values(data) if values is None else values)}
        columns = [var for var in data.domain.metas if not var.is_discrete or var.name == self._stored()]
        columns += [
            var
            for var in data.domain.metas + data.domain.attributes
            if var.is_discrete and (not var.values or spelled & {*map(spelling, var.values[:50])})
        ]
        columns += [
            data.domain[name] for name in (*others, self._stored()) if name in data.domain and values is not None
        ]
        first = [("", "(none)")] if marked is None else [("", marked.name), (NONE, "(none)")]
        self.offer([*first, *same(dict.fromkeys(var.name for var in columns if var is not marked))])


class GroupsChoice(Choice):
    """The empty key leaves it to the guess, which the line of repairs then names."""

    def __init__(self, widget: Any, changed: Callable[[], object]) -> None:
        super().__init__(widget, "groups", changed)
        self.setToolTip("A column such as the patient or the site. Related rows can share a mistake, and then hide it.")
        self.offer_from(None)

    def offer_from(self, data: Table | None) -> None:
        names = (
            [self._stored()]
            if data is None
            else [var.name for var in data.domain.metas + data.domain.attributes[:MOST_OFFERED]]
        )
        self.offer([("", "(automatic)"), (NONE, "(none)"), *same(name for name in names if name not in ("", NONE))])


class FieldArea(QScrollArea):
    """For fields that change with the classes. It grows with them up to a height, and never in width."""

    def __init__(self, tallest: int) -> None:
        super().__init__(widgetResizable=True, frameShape=QFrame.NoFrame, focusPolicy=Qt.NoFocus)
        self.tallest = tallest
        self.setSizePolicy(QSizePolicy.Ignored, QSizePolicy.Fixed)
        self.viewport().setAutoFillBackground(False)

    def show_form(self, rows: Iterable[tuple[str, QWidget]]) -> None:
        form = QFormLayout(fields := QWidget(), fieldGrowthPolicy=QFormLayout.AllNonFixedFieldsGrow)
        form.setContentsMargins(0, 0, 0, 0)
        for text, field in rows:
            form.addRow(text_label(text), field)
        self.show_fields(fields)

    def show_fields(self, fields: QWidget, *, may_be_wide: bool = False) -> None:
        if (old := self.takeWidget()) is not None:
            old.deleteLater()  # it may be the sender of the signal that brought us here
        self.setWidget(fields)
        fields.setAutoFillBackground(False)
        scroll_bar = self.horizontalScrollBar().sizeHint().height() * may_be_wide
        self.setFixedHeight(min(fields.sizeHint().height() + 2 + scroll_bar, self.tallest))


def read_only_table() -> QTableWidget:
    table = QTableWidget(editTriggers=QTableWidget.NoEditTriggers, selectionMode=QTableWidget.NoSelection)
    table.setSizePolicy(QSizePolicy.Expanding, QSizePolicy.Expanding)
    table.horizontalHeader().setHighlightSections(False)
    return table


def fill_table(table: QTableWidget, grid: Sequence[Sequence[str]]) -> None:
    """The first row and the first column of ``grid`` are the headers."""
    header, *rows = grid or [[""]]
    table.clear()
    table.setRowCount(len(rows))
    table.setColumnCount(len(header) - 1)
    table.setHorizontalHeaderLabels(header[1:])
    table.setVerticalHeaderLabels([row[0] for row in rows])
    for row, cells in enumerate(rows):
        for column, text in enumerate(cells[1:]):
            item = QTableWidgetItem(text)
            item.setTextAlignment(Qt.AlignCenter)
            table.setItem(row, column, item)
    table.resizeColumnsToContents()
    table.resizeRowsToContents()
    for column in range(table.columnCount()):
        table.setColumnWidth(column, table.columnWidth(column) + 10)
    for row in range(table.rowCount()):
        table.setRowHeight(row, table.rowHeight(row) + 6)
