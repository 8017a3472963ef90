"""A noise estimate on the screen: each class's rate, and the pictures behind them."""

from typing import Any

import numpy as np
from AnyQt import sip
from AnyQt.QtCore import QPointF, QRectF, Qt
from AnyQt.QtGui import QPainter, QPalette, QPen
from AnyQt.QtWidgets import QFrame, QGridLayout, QHBoxLayout, QScrollArea, QTabWidget, QVBoxLayout, QWidget

from ....results import NO_BASIS, Trace
from ....results.noise_estimate import NoiseEstimate
from ....results.verdicts import confusions_in_words, rate_in_words, shown_classes
from ..controls import ComboBox, keep_hidden, text_label
from .base import CurvePlot, Plot, colour, show_trace
from .matrix_picture import MOST_CLASSES_SHOWN, MatrixPicture

MOST_LISTED, LISTED_ABOVE_A_PLOT = 100, 3
LONGEST_NAME = 240  # pixels


class RateBar(QWidget):
    """A class's rate with its interval, on a track from 0 to 100%."""

    def __init__(self, noise: NoiseEstimate, index: int) -> None:
        super().__init__()
        self.rate, self.determined = noise.rates[index], noise.determined[index]
        self.interval = (self.rate, self.rate) if noise.rate_intervals is None else noise.rate_intervals[index]
        self.setFixedSize(130, 20)
        self.setToolTip(
            "The dot is the share of this class's rows that are mislabeled, on a line from 0 to 100%, and the bar "
            "around it is the 95% interval."
        )

    def paintEvent(self, _event: Any) -> None:
        painter, ink = QPainter(self), self.palette().color(QPalette.WindowText)
        painter.setRenderHint(QPainter.Antialiasing)
        painter.setPen(QPen(ink, 1))
        start, length = 10, self.width() - 16
        painter.drawLine(QPointF(start, 10), QPointF(start + length, 10))
        for tick in (0, 0.5, 1):
            painter.drawLine(QPointF(start + tick * length, 6), QPointF(start + tick * length, 14))
        painter.setPen(Qt.NoPen)
        painter.setBrush(colour(1, 170))
        painter.drawRect(
            QRectF(start + self.interval[0] * length, 4, (self.interval[1] - self.interval[0]) * length, 12)
        )
        if self.determined or self.interval[0] == self.interval[1]:
            painter.setBrush(colour(0))
            painter.drawEllipse(QPointF(start + self.rate * length, 10), 4.5, 4.5)
        painter.end()


class NoiseView(QWidget):
    """Two or three classes are listed above the plots. More get a page of their own, after the matrix."""

    def __init__(self) -> None:
        super().__init__()
        self.noise: NoiseEstimate | None = None
        self.rates, self.all_rates = QWidget(), QScrollArea(widgetResizable=True, frameShape=QFrame.NoFrame)
        self.curve, self.likelihood, self.rates_by_step = CurvePlot(), Plot(), Plot()
        self.confusions, self.matrix, self.curve_class = text_label(), MatrixPicture(), ComboBox()
        self.curve_class.activated.connect(self._show_curve)
        self.matrix_page, self.curve_page, self.trace_page, self.pages = QWidget(), QWidget(), QWidget(), QTabWidget()
        keep_hidden(self, self.matrix_page, self.all_rates, self.curve_page, self.trace_page)
        for page, box, parts in (
            (self.matrix_page, QVBoxLayout, (self.confusions, self.matrix)),
            (self.curve_page, QVBoxLayout, (self.curve_class, self.curve)),
            (self.trace_page, QHBoxLayout, (self.likelihood, self.rates_by_step)),
        ):
            page_layout = box(page)
            for shown in parts:
                page_layout.addWidget(shown, shown is not self.confusions)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.rates)
        layout.addWidget(self.pages, stretch=100)
        layout.addStretch(1)
        self.show_noise(None)

    def show_noise(self, noise: NoiseEstimate | None, trace: Trace | None = None) -> None:
        self.noise, before = noise, self.pages.currentWidget()
        self.pages.clear()
        self.curve_class.clear()
        sip.delete(self.rates)
        self.rates = QWidget() if noise is None else _rate_list(noise, shown_classes(noise)[:LISTED_ABOVE_A_PLOT])
        self.layout().insertWidget(0, self.rates)
        if noise is not None:
            classes = shown_classes(noise)
            if noise.basis != NO_BASIS and (len(classes) > 2 or not (noise.curves or trace)):
                self.confusions.setText("; ".join(confusions_in_words(noise)))
                self.matrix.show_noise(noise)
                self.pages.addTab(self.matrix_page, "Which classes are confused")
            if len(classes) > LISTED_ABOVE_A_PLOT:
                self.all_rates.setWidget(_rate_list(noise, classes[:MOST_LISTED]))
                self.pages.addTab(
                    self.all_rates, "All classes" if len(classes) <= MOST_LISTED else f"The {MOST_LISTED} worst classes"
                )
            if noise.curves:
                self.curve_class.addItems([noise.classes[i] for i in classes if noise.classes[i] in noise.curves])
                self.pages.addTab(self.curve_page, "How the rates were found")
                self._show_curve()
            if trace is not None:
                self.pages.addTab(self.trace_page, "Progress of EM")
                show_trace(self.likelihood, self.rates_by_step, trace, noise)
        self.pages.setCurrentIndex(max(self.pages.indexOf(before), 0))
        self.curve_class.setVisible(self.curve_class.count() > 1)
        self.pages.setVisible(self.pages.count() > 0)

    def _show_curve(self) -> None:
        assert self.noise is not None
        name = self.curve_class.currentText()
        self.curve.show_picture(name, self.noise.curves[name], fitted=self.noise.basis != NO_BASIS)

    def report_to(self, widget: Any, *, with_plots: bool = True) -> None:
        if (noise := self.noise) is None:
            return
        rates = [
            (noise.classes[index], rate_in_words(noise, index)) for index in shown_classes(noise)[:MOST_CLASSES_SHOWN]
        ]
        widget.report_text("By true class", [*rates, *(("Mistake", words) for words in confusions_in_words(noise))])
        if with_plots and self.pages.indexOf(self.matrix_page) >= 0:
            widget.report_grid("Noise matrix", self.matrix.grid())
        for page, plot in (
            (self.curve_page, self.curve),
            (self.trace_page, self.likelihood),
            (self.trace_page, self.rates_by_step),
        ):
            if with_plots and self.pages.indexOf(page) >= 0:
                plot.report_to(widget)


def _rate_list(noise: NoiseEstimate, classes: np.ndarray) -> QWidget:
    grid = QGridLayout(fields := QWidget())
    grid.setColumnStretch(2, 1)
    grid.setRowStretch(len(classes), 1)
    grid.setContentsMargins(6, 4, 6, 0)
    for row, index in enumerate(classes):
        name = text_label(noise.classes[index], bold=True)
        name.setWordWrap(False)
        name.setMaximumWidth(LONGEST_NAME)
        for column, shown in enumerate((name, RateBar(noise, index), text_label(rate_in_words(noise, index)))):
            grid.addWidget(shown, row, column)
    return fields
