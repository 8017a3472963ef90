"""Figures with their intervals, beside what the labels claim."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyqtgraph as pg
from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QFrame, QScrollArea
from Orange.widgets.visualize.utils.plotutils import AxisItem

from ....core.intervals import Estimate
from .base import Plot, colour

WIDEST_TITLE, AROUND_THE_LINES, LINE_SPACING = 190, 110, 1.5


class Line(NamedTuple):
    title: str
    text: str
    found: Estimate  # it is drawn unless its value is NaN
    claimed: float = np.nan


class IntervalPlot(Plot):
    """A line for each figure, with its title on the left and its text on the right."""

    def __init__(self) -> None:
        super().__init__()
        self.setAxisItems({"right": AxisItem("right")})
        self.invertY(True)
        # Under the titles too, or long ones would push the figures out of sight.
        self.getPlotItem().layout.removeItem(self.key)
        self.getPlotItem().layout.addItem(self.key, 4, 0, 1, 3)
        for side in ("left", "right"):
            self.getAxis(side).setStyle(tickLength=0, tickTextOffset=8, hideOverlappingLabels=False, textFillLimits=[])
        self.show_lines([])

    def in_scroll_area(self) -> QScrollArea:
        area = QScrollArea(widgetResizable=True, frameShape=QFrame.NoFrame)
        area.setWidget(self)
        return area

    def show_lines(
        self,
        lines: Sequence[Line],
        measure: str = "",
        names: tuple[str, str] = ("", ""),
        *,
        shown: Sequence[float] = (),
        mark: float | None = None,
    ) -> None:
        """``names`` are the legend's, for the figures and the claims. The axis also reaches what is to be ``shown``."""
        self.reset(measure)
        metrics = self.fontMetrics()
        titles = [metrics.elidedText(" ".join(one.title.split()), Qt.ElideMiddle, WIDEST_TITLE) for one in lines]
        for side, texts in (("left", titles), ("right", [one.text for one in lines])):
            self.getAxis(side).setTicks([list(enumerate(texts))])
            self.getAxis(side).setWidth(max(map(metrics.horizontalAdvance, texts), default=0) + 16)
        self.setMinimumHeight(AROUND_THE_LINES + round(LINE_SPACING * metrics.height()) * max(len(lines), 3))
        self.getPlotItem().setVisible(bool(lines))
        if lines:
            self._draw(lines, names, [*shown] if mark is None else [*shown, mark])
        if lines and mark is not None:
            self.addItem(pg.InfiniteLine(mark, pen=self.dashed()))

    def _draw(self, lines: Sequence[Line], names: tuple[str, str], shown: list[float]) -> None:
        value, low, high, claimed = np.array([(*one.found, one.claimed) for one in lines]).T
        place, has_figure, has_claim = np.arange(len(lines)), ~np.isnan(value), ~np.isnan(claimed)
        reached = [*shown, *low[has_figure], *high[has_figure], *claimed[has_claim]] or [0, 1]
        ends = min(reached), max(reached)
        guides = {"x": np.tile(ends, len(lines)), "y": np.repeat(place, 2), "connect": "pairs"}
        self.plot(**guides, pen=pg.mkPen(colour(6, 50)))
        if has_figure.any():
            x, y = value[has_figure], place[has_figure]
            margins = {"left": x - low[has_figure], "right": high[has_figure] - x}
            self.addItem(pg.ErrorBarItem(x=x, y=y, **margins, pen=pg.mkPen(colour(0), width=3)))
            self.name(self.plot(x, y, pen=None, symbolBrush=colour(0), symbolPen=None, symbolSize=11), names[0])
        if has_claim.any():
            style = {"symbol": "d", "symbolBrush": None, "symbolPen": pg.mkPen(colour(1), width=2), "symbolSize": 13}
            self.name(self.plot(claimed[has_claim], place[has_claim], pen=None, **style), names[1])
        self.setRange(xRange=ends, yRange=(-0.5, len(lines) - 0.5), padding=0.04)
