"""The scores of the labeled positives and of the pool."""

import pyqtgraph as pg
from AnyQt.QtGui import QColor

from ...cleaning.pool import Histogram
from .plots import Plot, colour


class ScorePlot(Plot):
    def show_histogram(self, histogram: Histogram) -> None:
        self.reset("How positive a row looks (log-odds, held out)", "Rows")
        left, right = histogram.edges[:-1], histogram.edges[1:]
        for heights, brush, name in (
            (histogram.pool, QColor(150, 150, 150, 130), "Unlabeled rows"),
            (histogram.hidden, colour(1), "Of those, estimated positive"),
        ):
            self.addItem(bars := pg.BarGraphItem(x0=left, x1=right, height=heights, brush=brush, pen=pg.mkPen(None)))
            self.name(bars, name)
        outline = self.plot(histogram.edges, histogram.positives, stepMode="center", pen=pg.mkPen(colour(0), width=2))
        self.name(outline, "Labeled positives")
        self.autoRange()
