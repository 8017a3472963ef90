"""What a fit returns, whatever the method."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .additive import Additive
from .data.codes import Layout
from .diagnostics.doubt import Doubt
from .noise.plateaus import PlateauPlot
from .paper.em import Mixture, Trace

# What an estimate rests on
GIVEN, INDEPENDENCE, PLATEAUS, CHECKED_ROWS, NOTHING = "given", "independence", "plateaus", "checked rows", "nothing"
WIDEST_DETERMINED = 0.35
# An interval that starts below this is taken to include 0.
NEGLIGIBLE = 0.002


@dataclass(frozen=True)
class Noise:
    matrix: np.ndarray
    basis: str
    intervals: np.ndarray | None = None
    doubts: tuple[Doubt, ...] = ()
    pictures: tuple[PlateauPlot, ...] = ()  # one per class; two classes share that of the second
    distrusted: bool = False  # for a reason that the intervals do not show
    evident: bool = False  # there is noise in some class, though each interval alone may reach 0

    @property
    def determined(self) -> np.ndarray:
        trusted = np.full(len(self.matrix), not self.distrusted and self.basis != NOTHING)
        if self.intervals is None or self.basis == GIVEN:
            return trusted
        return trusted & (self.intervals[:, 1] - self.intervals[:, 0] <= WIDEST_DETERMINED)


@dataclass(frozen=True)
class HeldOut:
    """For every training row, from models that did not see it: (classes, rows)."""

    scores: np.ndarray  # log-odds of the true classes from the features alone
    posterior: np.ndarray  # P(true class | features, label, re-checked label)
    likeness: np.ndarray  # how much the row resembles each class as a whole, with a spread of 1; or zeros


@dataclass(frozen=True)
class Fit:
    model: Additive
    noise: Noise
    class_shares: np.ndarray
    trace: Trace | None = None
    held_out: HeldOut | None = None  # only on request, since it takes a pass over all rows

    def mixture(self, layout: Layout) -> Mixture:
        """Only for a naive Bayes model, whose table holds log P(value | class)."""
        return Mixture(self.class_shares, np.exp(self.model.table) * layout.known, self.noise.matrix)


def widest_intervals(label_totals: np.ndarray, free: np.ndarray) -> np.ndarray:
    """All that the label counts allow: a class carries its own label at least as often as the table does."""
    return np.column_stack([np.zeros(len(label_totals)), (1 - label_totals / label_totals.sum()) * free.diagonal()])
