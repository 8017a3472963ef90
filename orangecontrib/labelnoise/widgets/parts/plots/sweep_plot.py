"""One line per learner, with a band of one standard error."""

from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg

from ....lab.noise_curve import ESTIMATED_RATE, MEASURES, Point
from ..controls import tooltip
from .base import Plot, colour, series_style


class SweepPlot(Plot):
    def show_points(self, points: Sequence[Point], names: Sequence[str], measure: str, *, by_size: bool) -> None:
        x_title = "Training rows" if by_size else "Share of the training labels flipped"
        self.reset(x_title, measure if measure == ESTIMATED_RATE else f"{measure} on clean labels")
        column = MEASURES.index(measure)

        def place(point: Point) -> float:
            return float(np.log10(point.size)) if by_size else point.rate

        ticks = {place(point): f"{point.size:.0f}" if by_size else f"{point.rate:.2f}" for point in points}
        self.getAxis("bottom").setTicks([list(ticks.items()), []] if ticks else None)
        if measure == ESTIMATED_RATE and points:
            self.name(
                self.plot([*map(place, points)], [point.rate for point in points], pen=self.dashed()),
                "The rate that was used",
            )
        for index, name in enumerate(names):
            own = [point for point in points if point.learner == index and np.isfinite(point.mean[column])]
            if not own:
                continue
            x, y, error = np.array([(place(p), p.mean[column], p.error[column]) for p in own]).T
            edges = [pg.PlotCurveItem(x, y + sign * error, pen=None) for sign in (-1, 1)]
            for part in (*edges, pg.FillBetweenItem(*edges, brush=colour(index, 45))):
                self.addItem(part)  # the unseen edges too, so that the plot owns them
            self.name(self.plot(x, y, antialias=True, **series_style(index)), name)
            tips = [
                tooltip(f"{name}\n{x_title}: {ticks[at]}\n{measure}: {m:.3f} ± {e:.3f}")
                for at, m, e in zip(x, y, error, strict=True)
            ]
            self.addItem(
                pg.ScatterPlotItem(
                    x, y, data=tips, size=14, pen=None, brush=None, hoverable=True, tip=lambda x, y, data: data
                )
            )
        self.setLimits(minYRange=0.1)  # or else a level curve would be stretched into a jagged one
        self.enableAutoRange()
