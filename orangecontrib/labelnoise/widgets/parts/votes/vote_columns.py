"""The control that says which columns hold the votes."""

from collections.abc import Sequence

from AnyQt.QtCore import Qt, Signal
from AnyQt.QtGui import QPalette
from AnyQt.QtWidgets import QFormLayout, QListWidget, QListWidgetItem, QSizePolicy, QWidget

from ....votes.vote_forms import COUNTS, IN_THE_NAMES, LONG, TRANSPOSED, WIDE, VoteForm
from ..controls import NONE, ComboBox, same, show_row

FORM_TITLES = {
    WIDE: "A column for each rater",
    LONG: "A row for each vote",
    TRANSPOSED: "A row for each rater",
    COUNTS: "A column for each class",
}
TAG_TITLES = {False: "A vote is one class", True: "A vote is a list of tags", None: "Do not look for tags"}


class VoteColumns(QWidget):
    edited = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.forms, self.item, self.rater, self.label, self.question, self.tags = boxes = [
            ComboBox(minimumContentsLength=14, sizeAdjustPolicy=ComboBox.AdjustToMinimumContentsLengthWithIcon)
            for _ in range(6)
        ]
        for key, title in FORM_TITLES.items():
            self.forms.addItem(title, key)
        self.raters = QListWidget(toolTip="Tick the columns that hold votes.")
        self.raters.viewport().setBackgroundRole(QPalette.Window)  # on a dark list, an unticked box is invisible
        self.raters.setFixedHeight(84)
        self.raters.setSizePolicy(QSizePolicy.Ignored, QSizePolicy.Fixed)
        self.question.setToolTip("If the table holds several questions: the column that says which one a row answers.")
        self.tags.addItems(list(TAG_TITLES.values()))
        self.tags.setToolTip("In a list such as 'sport; politics', each tag gets a consensus of its own: yes or no.")
        self.rows = QFormLayout(self, fieldGrowthPolicy=QFormLayout.AllNonFixedFieldsGrow)
        self.rows.setContentsMargins(0, 0, 0, 0)
        self.rows.addRow(self.forms)
        self.rows.addRow(self.raters)
        for title, box in zip(("Item:", "Rater:", "Vote:", "Question:"), boxes[1:-1], strict=True):
            self.rows.addRow(title, box)
        self.rows.addRow(self.tags)
        for signal in (*(box.activated for box in boxes), self.raters.itemChanged):
            signal.connect(self._changed)
        self.offer([], VoteForm())

    def offer(self, names: Sequence[str], form: VoteForm) -> None:
        ticked = set(form.raters)
        names = list(dict.fromkeys([*names, *form.raters]))
        self.forms.setCurrentIndex(self.forms.findData(form.form))
        self.tags.setCurrentText(TAG_TITLES[form.tags])
        self.raters.clear()
        for name in sorted(names, key=lambda name: name not in ticked):
            item = QListWidgetItem(name)
            item.setCheckState(Qt.Checked if name in ticked else Qt.Unchecked)
            self.raters.addItem(item)
        no_question = [
            ("", "(there is only one)"),
            (NONE, "(do not look for one)"),
            (IN_THE_NAMES, "(in the columns' names)"),
        ]
        for box, chosen, first in (
            (self.item, form.item, [("", "(each row is one)")]),
            (self.rater, form.rater, [("", "(choose one)")]),
            (self.label, form.label, [("", "(choose one)")]),
            (self.question, NONE if form.question is None else form.question, no_question),
        ):
            box.clear()
            for key, text in [*first, *same(names)]:
                box.addItem(text, key)
            box.setCurrentIndex(max(box.findData(chosen), 0))
        self._show_form()

    @property
    def form(self) -> VoteForm:
        items = (self.raters.item(row) for row in range(self.raters.count()))
        ticked = tuple(item.text() for item in items if item.checkState() == Qt.Checked)
        item, rater, label, question = (box.currentData() for box in (self.item, self.rater, self.label, self.question))
        question, tags = None if question == NONE else question, list(TAG_TITLES)[self.tags.currentIndex()]
        return VoteForm(self.forms.currentData(), ticked, item, rater, label, question, tags)

    def _changed(self) -> None:
        self._show_form()
        self.edited.emit()

    def _show_form(self) -> None:
        form = self.forms.currentData()
        self.raters.setVisible(form != LONG)
        show_row(
            self.rows,
            self.item,
            form == LONG or (form == WIDE and self.question.currentData() not in ("", NONE, IN_THE_NAMES)),
        )
        show_row(self.rows, self.rater, form in (LONG, TRANSPOSED))
        show_row(self.rows, self.label, form == LONG)
        show_row(self.rows, self.question, form in (WIDE, LONG))
        self.tags.setVisible(form != COUNTS)
