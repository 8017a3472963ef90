"""The tab on which raters are marked as models, and each is tested against the people."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np
from AnyQt.QtCore import Signal
from AnyQt.QtWidgets import QFormLayout, QGridLayout, QWidget

from ....votes.alternative_test import ADVANTAGE, HIGHEST_TOLERANCE, WINNING_RATE, AlternativeTest, verdict_on
from ..controls import bound_number, text_label
from ..desk.columns import Column, number_column
from ..desk.row_list import RowList

HINT = "Tick the raters that are models, to test whether each can replace one of the people."


class ModelsView(QWidget):
    marked = Signal(list)  # the names of the models

    def __init__(self, widget: Any, changed: Callable[[], object]) -> None:
        super().__init__()
        self.names: Sequence[str] = ()
        self.raters, self.results, self.verdict = RowList(), RowList(), text_label(HINT)
        self.raters.setFixedWidth(190)
        self.raters.ticked.connect(lambda rows: self.marked.emit([self.names[row] for row in rows]))
        tolerance, form = bound_number(widget, "epsilon", changed, HIGHEST_TOLERANCE), QFormLayout()
        tolerance.setToolTip(
            "How much less often a model may win than a person, for being cheaper. The test's authors suggest\n"
            "0.1 against crowd workers, 0.15 against trained raters and 0.2 against experts. Set it before you look."
        )
        form.addRow("Tolerance (ε):", tolerance)
        layout = QGridLayout(self)
        layout.addWidget(self.raters, 0, 0, 2, 1)
        layout.addLayout(form, 2, 0)
        layout.addWidget(self.verdict, 0, 1)
        layout.setRowStretch(1, 1)
        layout.addWidget(self.results, 1, 1, 2, 1)

    def show_test(self, names: Sequence[str] = (), test: AlternativeTest | None = None) -> None:
        if names != self.names:
            self.names = names
            self.raters.show_rows([Column("Is a model", names.__getitem__)], np.arange(len(names)))
        self.tick([] if test is None else test.outcomes)
        self.verdict.setText(HINT if test is None else test.verdict)
        if test is None:
            self.results.show_rows()
            return
        outcomes = [*test.outcomes.values()]
        columns = [
            Column("Model", [*test.outcomes].__getitem__),
            number_column(WINNING_RATE, np.array([*test.winning_rate.values()]), ".2f"),
            number_column(ADVANTAGE, np.array([*test.advantage_probability.values()]), ".2f"),
            Column("Verdict", lambda row: verdict_on(outcomes[row])),
        ]
        self.results.show_rows(columns, np.arange(len(outcomes)))

    def tick(self, models: Collection[str]) -> None:
        self.raters.tick(np.flatnonzero([name in models for name in self.names]), len(self.names))
