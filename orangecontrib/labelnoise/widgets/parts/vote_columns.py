"""The control that says which columns hold the votes."""

from collections.abc import Mapping, Sequence

from AnyQt.QtCore import Qt, Signal
from AnyQt.QtGui import QPalette
from AnyQt.QtWidgets import QFormLayout, QListWidget, QListWidgetItem, QSizePolicy, QWidget

from ...tables.votes.vote_forms import WIDE, VoteForm
from .controls import ComboBox, same, show_row


class VoteColumns(QWidget):
    edited = Signal()

    def __init__(self, titles: Mapping[str, str]) -> None:
        super().__init__()
        self.forms, self.item, self.rater, self.label = (
            ComboBox(minimumContentsLength=14, sizeAdjustPolicy=ComboBox.AdjustToMinimumContentsLengthWithIcon)
            for _ in range(4)
        )
        for key, title in titles.items():
            self.forms.addItem(title, key)
        self.raters = QListWidget()
        self.raters.viewport().setBackgroundRole(QPalette.Window)  # on a dark list, an unticked box is invisible
        self.raters.setFixedHeight(130)
        self.raters.setSizePolicy(QSizePolicy.Ignored, QSizePolicy.Fixed)
        self.rows = QFormLayout(self, fieldGrowthPolicy=QFormLayout.AllNonFixedFieldsGrow)
        self.rows.setContentsMargins(0, 0, 0, 0)
        self.rows.addRow(self.forms)
        self.rows.addRow(self.raters)
        for title, box in (("Item:", self.item), ("Rater:", self.rater), ("Vote:", self.label)):
            self.rows.addRow(title, box)
        for box in (self.forms, self.item, self.rater, self.label):
            box.activated.connect(self._changed)
        self.raters.itemChanged.connect(self._changed)
        self.offer([], VoteForm())

    def offer(self, names: Sequence[str], form: VoteForm) -> None:
        self.forms.setCurrentIndex(self.forms.findData(form.form))
        self.raters.clear()
        for name in sorted(names, key=lambda name: name not in form.raters):
            item = QListWidgetItem(name)
            item.setCheckState(Qt.Checked if name in form.raters else Qt.Unchecked)
            self.raters.addItem(item)
        for box, chosen, none in (
            (self.item, form.item, "(each row is one)"),
            (self.rater, form.rater, "(choose one)"),
            (self.label, form.label, "(choose one)"),
        ):
            box.clear()
            for key, text in [("", none), *same(names)]:
                box.addItem(text, key)
            box.setCurrentIndex(max(box.findData(chosen), 0))
        self._show_form()

    @property
    def form(self) -> VoteForm:
        items = (self.raters.item(row) for row in range(self.raters.count()))
        ticked = tuple(item.text() for item in items if item.checkState() == Qt.Checked)
        return VoteForm(
            self.forms.currentData(), ticked, *(box.currentData() for box in (self.item, self.rater, self.label))
        )

    def _changed(self) -> None:
        self._show_form()
        self.edited.emit()

    def _show_form(self) -> None:
        is_wide = self.forms.currentData() == WIDE
        self.raters.setVisible(is_wide)
        for box in (self.item, self.rater, self.label):
            show_row(self.rows, box, not is_wide)
