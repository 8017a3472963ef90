"""A noise estimate on the screen: the verdict, each class's rate, and the pictures behind them."""

from collections.abc import Iterable
from typing import Any

from AnyQt.QtCore import QPointF, QRectF, Qt
from AnyQt.QtGui import QFont, QPainter, QPalette, QPen
from AnyQt.QtWidgets import QComboBox, QFrame, QGridLayout, QHBoxLayout, QScrollArea, QTabWidget, QVBoxLayout, QWidget

from ...core.fit import NOTHING
from ...core.paper.em import Trace
from ...results.noise_estimate import NoiseEstimate, rate_in_words, shown_classes
from .controls import text_label
from .plots import CurvePlot, Plot, colour, show_trace

TALLEST_RATES = 190


class Verdict(QWidget):
    """One line in bold, and the warnings in full under it."""

    def __init__(self, placeholder: str) -> None:
        super().__init__()
        self.placeholder, self.line, self.notes = placeholder, text_label(bold=True), text_label()
        self.bold = QFont(self.line.font())
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.line)
        layout.addWidget(self.notes)
        self.say()

    def say(self, line: str | None = None, warnings: Iterable[object] = ()) -> None:
        self.line.setText(self.placeholder if line is None else line)
        self.line.setFont(self.notes.font() if line is None else self.bold)
        self.notes.setText("\n".join(f"⚠ {warning}" for warning in warnings))
        self.notes.setVisible(bool(self.notes.text()))


class RateBar(QWidget):
    """A pie for the class's share of the rows, and its rate with the interval on a track from 0 to 100%."""

    def __init__(self, noise: NoiseEstimate, index: int) -> None:
        super().__init__()
        self.rate, self.share, self.determined = noise.rates[index], noise.class_shares[index], noise.determined[index]
        self.interval = (self.rate, self.rate) if noise.rate_intervals is None else noise.rate_intervals[index]
        self.setFixedSize(150, 20)
        self.setToolTip(
            "Pie: the true class's share of the rows. Track: its noise rate, from 0 to 100%, with the 95% interval."
        )

    def paintEvent(self, _event: Any) -> None:
        painter, ink = QPainter(self), self.palette().color(QPalette.WindowText)
        painter.setRenderHint(QPainter.Antialiasing)
        painter.setPen(QPen(ink, 1))
        painter.drawEllipse(QRectF(2, 2, 16, 16))
        painter.setBrush(ink)
        painter.drawPie(QRectF(2, 2, 16, 16), 90 * 16, -int(360 * 16 * self.share))
        start, length = 30, self.width() - 36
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
    def __init__(self, placeholder: str) -> None:
        super().__init__()
        self.noise: NoiseEstimate | None = None
        self.verdict = Verdict(placeholder)
        self.rates = QScrollArea(widgetResizable=True, frameShape=QFrame.NoFrame)
        self.curve, self.likelihood, self.rates_by_step = CurvePlot(), Plot(), Plot()
        self.curve_class = QComboBox()
        self.curve_class.activated.connect(self._show_curve)
        self.curve_page, self.trace_page, self.pages = QWidget(), QWidget(), QTabWidget()
        for page, box, parts in (
            (self.curve_page, QVBoxLayout, (self.curve_class, self.curve)),
            (self.trace_page, QHBoxLayout, (self.likelihood, self.rates_by_step)),
        ):
            page_layout = box(page)
            for part in parts:
                page_layout.addWidget(part)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.verdict)
        layout.addWidget(self.rates)
        layout.addWidget(self.pages, stretch=100)
        layout.addStretch(1)
        self.show_noise(None)

    def show_noise(self, noise: NoiseEstimate | None, trace: Trace | None = None) -> None:
        self.noise = noise
        self.pages.clear()
        self.curve_class.clear()
        grid = QGridLayout(fields := QWidget())
        grid.setColumnStretch(2, 1)
        if noise is None:
            self.verdict.say()
        else:
            self.verdict.say(noise.verdict, noise.warnings)
            for row, index in enumerate(shown_classes(noise)):
                grid.addWidget(text_label(noise.classes[index], bold=True), row, 0)
                grid.addWidget(RateBar(noise, index), row, 1)
                grid.addWidget(words := text_label(rate_in_words(noise, index)), row, 2)
                words.setWordWrap(False)
            if noise._pictures:
                self.curve_class.addItems(list(noise._pictures))
                self.pages.addTab(self.curve_page, "Behind the estimate")
                self._show_curve()
            if trace is not None:
                self.pages.addTab(self.trace_page, "EM by iteration")
                show_trace(self.likelihood, self.rates_by_step, trace, noise)
        self.rates.setWidget(fields)
        self.rates.setFixedHeight(min(grid.rowCount() * 28 + 30, TALLEST_RATES))
        self.curve_class.setVisible(self.curve_class.count() > 1)
        self.pages.setVisible(self.pages.count() > 0)

    def _show_curve(self) -> None:
        assert self.noise is not None
        name = self.curve_class.currentText()
        self.curve.show_picture(name, self.noise._pictures[name], fitted=self.noise._basis != NOTHING)

    def report_to(self, widget: Any) -> None:
        if self.noise is not None:
            widget.report_text("Noise", noise_in_words(self.noise))
            for page, plot in (
                (self.curve_page, self.curve),
                (self.trace_page, self.likelihood),
                (self.trace_page, self.rates_by_step),
            ):
                if self.pages.indexOf(page) >= 0:
                    widget.report_plot(plot.getPlotItem())


def noise_in_words(noise: NoiseEstimate) -> list[tuple[str, object]]:
    rates = [(noise.classes[index], rate_in_words(noise, index)) for index in shown_classes(noise)]
    return [("Verdict", noise.verdict), *rates, *(("Warning", warning) for warning in noise.warnings)]
