"""The raters from the worst to the best, and how the chosen one errs."""

from collections.abc import Callable
from typing import Any

import numpy as np
from AnyQt.QtCore import Signal
from AnyQt.QtWidgets import QFormLayout, QHBoxLayout, QVBoxLayout, QWidget
from Orange.data import Table

from ....audit.consensus.result import Consensus, error_in_words, error_rate
from ....results.noise_estimate import NoiseEstimate
from ....results.verdicts import confusions_in_words
from ....tables.phrases import percent, span
from ..controls import Choice, same, text_label
from ..desk.columns import Column, number_column
from ..desk.row_list import RowList
from ..plots.matrix_picture import MatrixPicture


class RaterView(QWidget):
    chosen = Signal(str)

    def __init__(self, widget: Any, changed: Callable[[], object]) -> None:
        super().__init__()
        self.names: list[str] = []
        self._name = ""
        self.table, self.caption, self.matrix = RowList(), text_label(), MatrixPicture()
        self.table.setSelectionMode(RowList.SingleSelection)
        self.table.moved.connect(self._moved)
        self.positive, self.positive_row = Choice(widget, "positive", changed), QWidget()
        form = QFormLayout(self.positive_row)
        form.setContentsMargins(0, 0, 0, 0)
        form.addRow("Positive class:", self.positive)
        layout, side = QHBoxLayout(self), QVBoxLayout()
        for shown in (self.caption, self.positive_row, self.matrix):
            side.addWidget(shown, shown is self.matrix)
        layout.addWidget(self.table, 5)
        layout.addLayout(side, 4)

    def _moved(self) -> None:
        if self._name and len(rows := self.table.at_hand) and self.names[rows[0]] != self._name:
            self.chosen.emit(self.names[rows[0]])

    def show_raters(self, consensus: Consensus | None, figures: Table | None = None) -> None:
        """``figures`` are its ``rater_table``."""
        self.names, self._name = [] if consensus is None else list(consensus.raters), ""
        if consensus is None or figures is None:
            self.table.show_rows()
            self.show_rater("", None)
            return
        noises, rates = list(consensus.raters.values()), figures.get_column("Error rate").astype(float)
        columns = [
            Column("Rater", self.names.__getitem__),
            number_column("Votes", figures.get_column("Votes"), ",.0f"),
            Column("Wrong votes (95% interval)", lambda row: error_in_words(noises[row]), rates),
        ]
        self.table.show_rows(columns, np.arange(len(noises)))
        self.positive.offer(same(consensus.classes), consensus.classes[-1])

    def show_rater(self, name: str, noise: NoiseEstimate | None) -> None:
        judged = noise is not None and not np.isnan(error_rate(noise).value)
        self.matrix.setVisible(judged)
        self.positive_row.setVisible(judged and self.positive.count() == 2)
        self.caption.clear()
        if noise is not None:
            self._name = name
            self.table.highlight(np.array([self.names.index(name)]))
        if noise is not None and judged:
            self.matrix.show_noise(noise)
            two = self.positive.count() == 2
            lines = _sensitivity(noise, self.positive.currentIndex()) if two else confusions_in_words(noise)
            self.caption.setText("\n".join([f"The votes of {name}", *lines]))


def _sensitivity(noise: NoiseEstimate, positive: int) -> list[str]:
    assert noise.rate_intervals is not None
    return [
        f"{title}: {percent(1 - noise.rates[index])} ({span(1 - noise.rate_intervals[index, ::-1])})"
        for title, index in (("Sensitivity", positive), ("Specificity", 1 - positive))
    ]
