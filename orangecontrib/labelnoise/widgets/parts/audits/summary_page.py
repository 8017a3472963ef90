"""The tab on which the checking ends: the figure to quote, and the table to save."""

from collections.abc import Callable

from AnyQt.QtWidgets import QApplication, QFrame, QGridLayout, QVBoxLayout, QWidget

from ....tables.answers.checked_labels import CheckedLabels
from ....tables.answers.mended_table import RowStatus
from ....tables.phrases import count_of
from ..controls import text_label
from ..desk.answer_bar import Button
from .view import View

NOT_MEASURED = "There is no figure to quote until random rows measure it."


class SummaryPage(QWidget):
    """A widget may add its own figures to the layout."""

    def __init__(self, save: Callable[[], object]) -> None:
        super().__init__()
        self.table, self.figure, self.details = text_label(), text_label(), text_label()
        self.save = Button("Save Table…", save)
        self.copy = Button("Copy the Figure", lambda: QApplication.clipboard().setText(self.figure.text()))
        layout, steps = QVBoxLayout(self), QGridLayout(spacing=10)
        steps.setColumnStretch(1, 1)
        for row, parts in enumerate([(self.save, self.table), (self.copy, self.figure)]):
            for column, shown in enumerate(parts):
                steps.addWidget(shown, row, column)
        layout.addLayout(steps)
        layout.addWidget(QFrame(frameShape=QFrame.HLine, frameShadow=QFrame.Sunken))
        layout.addWidget(self.details)
        self.offer(None)

    def offer(self, view: View | None) -> None:
        self.table.setText("" if view is None else table_in_words(view))
        self.figure.setText("" if view is None else view.status.figure or NOT_MEASURED)
        self.details.setText("" if view is None else "\n".join(filter(None, view.details)))
        self.details.setVisible(bool(self.details.text()))
        self.save.setEnabled(view is not None)
        self.copy.setEnabled(view is not None and bool(view.status.figure))


def table_in_words(view: View) -> str:
    words, left = f"The table's rows: {statuses_in_words(view.labels)}.", view.status.n_left
    if left is None or not left.high:
        return words
    mistakes = count_of(left.value or left.high, view.audit.wording.mistake)
    amount = f"about {mistakes} ({left.low:,} to {left.high:,})" if left.value else f"at most {mistakes}"
    return f"{words} It still has {amount}."


def statuses_in_words(labels: CheckedLabels) -> str:
    return ", ".join(
        f"{count:,} {'with ' * (status is RowStatus.NO_CLASS)}{status.words}" for status, count in labels.counts.items()
    )
