"""The base of our plots, and the two that explain a noise estimate."""

from html import escape
from itertools import chain
from typing import Any

import numpy as np
import pyqtgraph as pg
from AnyQt import sip
from AnyQt.QtCore import Qt
from AnyQt.QtGui import QColor, QPalette
from Orange.widgets.visualize.utils.plotutils import AxisItem, PlotWidget
from scipy.special import expit

from ....results import FittedCurve, Trace
from ....results.noise_estimate import NoiseEstimate
from ....results.verdicts import shown_classes
from ....tables.phrases import percent

# Okabe and Ito's colours for colour-blind readers, without black and yellow, which vanish in one theme each
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#999999")
SYMBOLS = "ostd+xph"


def colour(index: int, alpha: int = 255) -> QColor:
    chosen = QColor(COLOURS[index % len(COLOURS)])
    chosen.setAlpha(alpha)
    return chosen


class Plot(PlotWidget):
    """Follows the theme, keeps its legend under the axes, and takes titles as plain text."""

    def __init__(self) -> None:
        super().__init__(enableMenu=False, axisItems={side: AxisItem(side) for side in ("left", "bottom")})
        # pyqtgraph gives these two no parent, and builds the menu even though it is never shown.
        self.getPlotItem().stateGroup.setParent(self)
        sip.delete(self.getPlotItem().ctrlMenu)
        self.setMouseEnabled(False, False)
        self.hideButtons()
        self.setMinimumSize(240, 170)
        self.getPlotItem().setContentsMargins(6, 8, 12, 4)
        for side in ("left", "bottom"):
            self.getAxis(side).enableAutoSIPrefix(False)
        self.key = pg.LegendItem(colCount=2, verSpacing=-4)
        self.getPlotItem().layout.addItem(self.key, 4, 1)

    @property
    def ink(self) -> QColor:
        return self.palette().color(QPalette.Text)

    def reset(self, bottom: str = "", left: str = "") -> None:
        drawn = [*self.getPlotItem().items, *chain.from_iterable(self.key.items)]
        self.clear()
        self.key.clear()
        for item in drawn:
            sip.delete(item)  # or else the garbage collector would, perhaps on a worker thread
        self.key.setMaximumHeight(0)
        self.setLabels(bottom=escape(bottom), left=escape(left))

    def name(self, item: Any, text: str) -> None:
        """Add an item to the legend."""
        self.key.setLabelTextColor(self.ink)
        self.key.addItem(item, escape(text))
        self.key.setMaximumHeight(22 * ((len(self.key.items) + 1) // 2) + 8)

    def report_to(self, widget: Any) -> None:
        """As a scene: Orange would give a plot to pyqtgraph's exporter, which leaves Qt objects as garbage."""
        widget.report_plot(self.scene())

    def dashed(self) -> Any:
        return pg.mkPen(self.ink, style=Qt.DashLine)


class CurvePlot(Plot):
    """The share of a label against the held-out score, with the fitted curve and its two asymptotes."""

    def show_picture(self, name: str, picture: FittedCurve, *, fitted: bool) -> None:
        self.reset(f"How much a row looks like '{name}', by its features", f"Share labeled '{name}'")
        margin = 0.1 * max(np.ptp(picture.score), 1e-3)
        x = np.linspace(picture.score.min() - margin, picture.score.max() + margin, 100)
        error = np.sqrt(picture.share * (1 - picture.share) / picture.size)
        self.addItem(pg.ErrorBarItem(x=picture.score, y=picture.share, height=2 * error, pen=pg.mkPen(colour(0, 150))))
        self.name(
            self.plot(picture.score, picture.share, pen=None, symbolBrush=colour(0), symbolPen=None, symbolSize=8),
            "Rows that look alike",
        )
        self.setRange(xRange=(x[0], x[-1]), yRange=(0, 1), padding=0.03)
        if fitted:
            self._show_fit(name, picture, x)

    def _show_fit(self, name: str, picture: FittedCurve, x: np.ndarray) -> None:
        share = picture.lower + (picture.upper - picture.lower) * expit(picture.slope * x + picture.offset)
        self.name(self.plot(x, share, pen=pg.mkPen(colour(1), width=2), antialias=True), "Fitted curve")
        ends = (
            (picture.upper, f"{percent(1 - picture.upper)} of the true '{name}' have another label", 0.02, (0, 0)),
            (picture.lower, f"{percent(picture.lower)} of the other rows are labeled '{name}'", 0.98, (1, 1)),
        )
        for level, text, position, anchor in ends:
            options = {"position": position, "color": self.ink, "anchors": [anchor, anchor]}
            # pyqtgraph takes the label as a format string.
            label = text.replace("{", "{{").replace("}", "}}")
            self.addItem(pg.InfiniteLine(level, angle=0, pen=self.dashed(), label=label, labelOpts=options))


def show_trace(likelihood: Plot, rates: Plot, trace: Trace, noise: NoiseEstimate) -> None:
    steps = np.arange(len(trace.objective))
    likelihood.reset(f"Iteration (stopped: {trace.stopped})", "Log-likelihood")
    likelihood.plot(steps, trace.objective, pen=pg.mkPen(likelihood.ink, width=2), antialias=True)
    rates.reset("Iteration", "Noise rate")
    for place, index in enumerate(shown_classes(noise)[: len(SYMBOLS)]):
        line = rates.plot(steps, trace.rates[:, index], antialias=True, **series_style(place))
        rates.name(line, noise.classes[index])


def series_style(index: int) -> dict[str, Any]:
    """Series differ in symbol as well as in colour."""
    return {
        "pen": pg.mkPen(colour(index), width=2),
        "symbol": SYMBOLS[index % len(SYMBOLS)],
        "symbolBrush": colour(index),
        "symbolPen": None,
        "symbolSize": 9,
    }
