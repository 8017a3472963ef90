"""The scores of the labeled positives and of the pool."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pyqtgraph as pg
from AnyQt.QtGui import QColor

from .base import Plot, colour

BINS = 24


@dataclass(frozen=True)
class Histogram:
    """Rows by score: the labeled positives, the pool, and the pool's expected positives."""

    edges: np.ndarray
    positives: np.ndarray
    pool: np.ndarray
    hidden: np.ndarray

    @classmethod
    def of(cls, against_label: np.ndarray, labeled: np.ndarray, p_positive: np.ndarray) -> Histogram:
        scores = np.where(labeled, -against_label, against_label)
        low, high = np.quantile(scores, [0.005, 0.995])
        edges, shown = np.linspace(low - 1e-3, high + 1e-3, BINS + 1), scores.clip(low, high)
        weights = (labeled, ~labeled, p_positive * ~labeled)
        return cls(edges, *(np.histogram(shown, edges, weights=w.astype(float))[0] for w in weights))


class ScorePlot(Plot):
    def show_histogram(self, histogram: Histogram, *, is_estimated: bool) -> None:
        """The pool's expected positives are drawn only where their number ``is_estimated``."""
        self.reset("How much a row looks like the labeled positives (log-odds)", "Rows")
        left, right = histogram.edges[:-1], histogram.edges[1:]
        series = [(histogram.pool, QColor(150, 150, 150, 130), "Unlabeled rows")]
        if is_estimated:
            series.append((histogram.hidden, colour(1), "Estimated positives among them"))
        for heights, brush, name in series:
            self.addItem(bars := pg.BarGraphItem(x0=left, x1=right, height=heights, brush=brush, pen=pg.mkPen(None)))
            self.name(bars, name)
        outline = self.plot(histogram.edges, histogram.positives, stepMode="center", pen=pg.mkPen(colour(0), width=2))
        self.name(outline, "Labeled positives")
        self.autoRange()
