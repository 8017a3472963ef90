"""True shares with their intervals, beside what the labels claim."""

from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from AnyQt.QtCore import Qt
from Orange.widgets.visualize.utils.plotutils import AxisItem

from ....results.share_estimate import ShareEstimate
from ....results.share_words import true_share_in_words
from .base import Plot, colour

# A line's title, its estimate and its class
Line = tuple[str, ShareEstimate, int]
WIDEST_TITLE, AROUND_THE_LINES, LINE_SPACING = 190, 110, 1.5


class SharesPlot(Plot):
    """A line for each class or group, with its figures on the right."""

    def __init__(self) -> None:
        super().__init__()
        self.setAxisItems({"right": AxisItem("right")})
        self.invertY(True)
        # Under the titles too, or long ones would push the figures out of sight.
        self.getPlotItem().layout.removeItem(self.key)
        self.getPlotItem().layout.addItem(self.key, 4, 0, 1, 3)
        for side in ("left", "right"):
            self.getAxis(side).setStyle(tickLength=0, tickTextOffset=8, hideOverlappingLabels=False, textFillLimits=[])
        self.show_lines([], "")

    def show_lines(self, lines: Sequence[Line], measure: str) -> None:
        self.reset(measure)
        metrics = self.fontMetrics()
        titles = [metrics.elidedText(" ".join(title.split()), Qt.ElideMiddle, WIDEST_TITLE) for title, _, _ in lines]
        for side, texts in (("left", titles), ("right", [true_share_in_words(*line[1:]) for line in lines])):
            self.getAxis(side).setTicks([list(enumerate(texts))])
            self.getAxis(side).setWidth(max(map(metrics.horizontalAdvance, texts), default=0) + 16)
        self.setMinimumHeight(AROUND_THE_LINES + round(LINE_SPACING * metrics.height()) * max(len(lines), 3))
        self.getPlotItem().setVisible(bool(lines))
        if lines:
            self._draw(lines)

    def _draw(self, lines: Sequence[Line]) -> None:
        figures = [(one.label_shares[index], one.shares[index], *one.intervals[index]) for _, one, index in lines]
        claimed, true, low, high = 100 * np.array(figures).T
        place, has_figure = np.arange(len(lines)), np.array([one.has_figure for _, one, _ in lines])
        largest = max(claimed.max(), high[has_figure].max(initial=0), 1)
        guides = {"x": np.tile([0, 100], len(lines)), "y": np.repeat(place, 2), "connect": "pairs"}
        self.plot(**guides, pen=pg.mkPen(colour(6, 50)))
        if has_figure.any():
            x, y = true[has_figure], place[has_figure]
            ends = {"left": x - low[has_figure], "right": high[has_figure] - x}
            self.addItem(pg.ErrorBarItem(x=x, y=y, **ends, pen=pg.mkPen(colour(0), width=3)))
            points = self.plot(x, y, pen=None, symbolBrush=colour(0), symbolPen=None, symbolSize=11)
            is_measured = any(one.is_measured for _, one, _ in lines)
            self.name(points, f"True share, {'measured' if is_measured else 'as assumed'} (95% interval)")
        outline = pg.mkPen(colour(1), width=2)
        labels = self.plot(claimed, place, pen=None, symbol="d", symbolBrush=None, symbolPen=outline, symbolSize=13)
        self.name(labels, "Share of the labels")
        self.setRange(xRange=(0, min(1.05 * largest, 100)), yRange=(-0.5, len(lines) - 0.5), padding=0.02)
