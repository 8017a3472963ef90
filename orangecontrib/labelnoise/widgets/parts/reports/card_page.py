"""The tabs of a report card."""

from typing import Any

from AnyQt.QtWidgets import QPlainTextEdit, QTabWidget

from ....core.survey.labellers import OF_ALL_CLASSES, TITLES
from ..controls import fill_table, read_only_table
from ..plots.interval_plot import IntervalPlot
from .card_view import CardView, Grid


class CardPage(QTabWidget):
    def __init__(self) -> None:
        super().__init__()
        self.plot, self.scores, self.confusion = IntervalPlot(), read_only_table(), read_only_table()
        self.methods = QPlainTextEdit(readOnly=True)
        self.addTab(self.plot.in_scroll_area(), "Plot")
        self.addTab(self.scores, "Scores")
        self.addTab(self.confusion, "Confusion Matrix")
        self.addTab(self.methods, "Methods")
        self._grids: dict[str, Grid] = {}

    def show_card(self, view: CardView, labeller: str, measure: str, target: str, bar: float) -> None:
        axis = TITLES[measure] + f" for '{target}'" * (measure not in OF_ALL_CLASSES)
        axis += f" of '{labeller}'" * bool(view.card.groups)
        names = "Against the checker's judgement (95% interval)", ""
        self.plot.show_lines(view.lines(labeller, measure, target, bar), axis, names, mark=bar or None)
        self._grids = {"Scores": view.score_grid(target), f"Rows of '{labeller}'": view.confusion_grid(labeller)}
        for table, grid in zip((self.scores, self.confusion), self._grids.values(), strict=True):
            fill_table(table, grid)
        self.methods.setPlainText(view.methods)

    def show_nothing(self) -> None:
        self.plot.show_lines([])
        fill_table(self.scores, [])
        fill_table(self.confusion, [])
        self.methods.clear()

    def report_to(self, widget: Any) -> None:
        widget.report_text("Report card", [("Methods", self.methods.toPlainText())])
        self.plot.report_to(widget)
        for title, grid in self._grids.items():
            widget.report_grid(title, grid)
