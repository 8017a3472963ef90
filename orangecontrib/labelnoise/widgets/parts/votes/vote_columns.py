"""The control that says which columns hold the votes."""

from collections.abc import Sequence

from AnyQt.QtCore import Qt, Signal
from AnyQt.QtGui import QPalette
from AnyQt.QtWidgets import QCheckBox, QFormLayout, QListWidget, QListWidgetItem, QSizePolicy, QWidget

from ....votes.vote_forms import LONG, TRANSPOSED, WIDE, VoteForm
from ..controls import ComboBox, same, show_row

FORM_TITLES = {WIDE: "A column for each rater", LONG: "A row for each vote", TRANSPOSED: "A row for each rater"}


class VoteColumns(QWidget):
    edited = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.forms, self.item, self.rater, self.label, self.question = boxes = [
            ComboBox(minimumContentsLength=14, sizeAdjustPolicy=ComboBox.AdjustToMinimumContentsLengthWithIcon)
            for _ in range(5)
        ]
        for key, title in FORM_TITLES.items():
            self.forms.addItem(title, key)
        self.raters = QListWidget(toolTip="Tick the columns that hold votes.")
        self.raters.viewport().setBackgroundRole(QPalette.Window)  # on a dark list, an unticked box is invisible
        self.raters.setFixedHeight(84)
        self.raters.setSizePolicy(QSizePolicy.Ignored, QSizePolicy.Fixed)
        self.question.setToolTip("If the table holds several questions: the column that says which one a row answers.")
        self.tags = QCheckBox("A vote is a list of tags")
        self.tags.setToolTip("As in 'sport; politics'. Each tag gets a consensus of its own: yes or no.")
        self.rows = QFormLayout(self, fieldGrowthPolicy=QFormLayout.AllNonFixedFieldsGrow)
        self.rows.setContentsMargins(0, 0, 0, 0)
        self.rows.addRow(self.forms)
        self.rows.addRow(self.raters)
        for title, box in zip(("Item:", "Rater:", "Vote:", "Question:"), boxes[1:], strict=True):
            self.rows.addRow(title, box)
        self.rows.addRow(self.tags)
        for signal in (*(box.activated for box in boxes), self.raters.itemChanged, self.tags.clicked):
            signal.connect(self._changed)
        self.offer([], VoteForm())

    def offer(self, names: Sequence[str], form: VoteForm) -> None:
        ticked = set(form.raters)
        names = list(dict.fromkeys([*names, *form.raters]))
        self.forms.setCurrentIndex(self.forms.findData(form.form))
        self.tags.setChecked(form.tags)
        self.raters.clear()
        for name in sorted(names, key=lambda name: name not in ticked):
            item = QListWidgetItem(name)
            item.setCheckState(Qt.Checked if name in ticked else Qt.Unchecked)
            self.raters.addItem(item)
        for box, chosen, none in (
            (self.item, form.item, "(each row is one)"),
            (self.rater, form.rater, "(choose one)"),
            (self.label, form.label, "(choose one)"),
            (self.question, form.question, "(there is only one)"),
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
        item, rater, label, question = (box.currentData() for box in (self.item, self.rater, self.label, self.question))
        return VoteForm(self.forms.currentData(), ticked, item, rater, label, question, self.tags.isChecked())

    def _changed(self) -> None:
        self._show_form()
        self.edited.emit()

    def _show_form(self) -> None:
        form = self.forms.currentData()
        self.raters.setVisible(form != LONG)
        show_row(self.rows, self.item, form == LONG or (form == WIDE and bool(self.question.currentData())))
        show_row(self.rows, self.rater, form != WIDE)
        show_row(self.rows, self.label, form == LONG)
        show_row(self.rows, self.question, form != TRANSPOSED)
