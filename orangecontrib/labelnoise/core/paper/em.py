"""NB-CCCN-EM: naive Bayes and a noise matrix by maximum likelihood."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
from scipy.optimize import linear_sum_assignment

from ...progress import Progress, part, silent
from ..features.additive import Additive, naive_bayes, normalise, value_shares
from ..features.codes import blocks
from ..features.rows import Rows, sum_by_label
from ..matrix import from_joint, rates_of
from ..randomness import make_rng
from ..setting import Case, NoiseSetting
from ..tolerances import TINY, UNDERFLOW

CONVERGED, ITERATION_LIMIT = "converged", "iteration limit"
MOST_ITERATIONS = 200
# The gain in log-likelihood at which EM stops: for a model, and for a test of it
TOLERANCE, ROUGH_TOLERANCE = 0.001, 0.01
WARM_UP_ROWS = 100_000
# A pass takes the rows in pieces of this many scores. A few pieces are kept, with their packed codes, between passes.
PIECE_CELLS, KEPT_PIECES = 1 << 19, 4


@dataclass(frozen=True)
class Trace:
    """The objective (log-likelihood plus the smoothing's log-prior) and the rates at each iteration."""

    objective: np.ndarray
    rates: np.ndarray
    stopped: str


@dataclass(frozen=True)
class Mixture:
    """P(class), P(value | class) and P(label | class)."""

    prior: np.ndarray
    shares: np.ndarray
    matrix: np.ndarray

    def model(self, rows: Rows) -> Additive:
        return naive_bayes(self.prior, self.shares, rows.layout)


class _Passes:
    """The E step. The first class gets no pass of its own: its counts are what the others leave."""

    def __init__(self, rows: Rows) -> None:
        self.rows, self.slices = rows, list(blocks(len(rows), rows.n_classes, PIECE_CELLS))
        self.kept = [rows] if len(self.slices) == 1 else [*map(rows.take, self.slices[:KEPT_PIECES])]
        self.totals = rows.label_counts.sum(axis=0)

    def _pieces(self) -> Iterator[Rows]:
        return chain(self.kept, map(self.rows.take, self.slices[KEPT_PIECES:]))

    def expect(self, model: Additive, matrix: np.ndarray, progress: Progress) -> tuple[float, np.ndarray, np.ndarray]:
        """The log-likelihood, and the expected counts of (class, slot) and of (class, label)."""
        likelihood = model.table[0] @ self.totals + model.bias[0] * self.rows.label_totals.sum()
        beyond = model.beyond_first()
        counts, joint = np.zeros_like(model.table), np.zeros_like(matrix)
        for piece in self._pieces():
            posterior = piece.log_evidence(matrix)
            posterior[1:] += beyond.scores(piece.codes)
            likelihood += (normalise(posterior) * piece.weights).sum()
            posterior *= piece.weights
            counts[1:] += piece.codes.count(posterior[1:])
            joint += sum_by_label(posterior, piece.labels)
            progress(0)
        counts[0] = self.totals - counts.sum(axis=0)
        return float(likelihood), counts, joint


@dataclass(frozen=True)
class Em:
    """EM's settings. Entries of the noise matrix that the setting fixes keep their starting values."""

    smoothing: float
    setting: NoiseSetting
    tolerance: float = TOLERANCE

    @property
    def free(self) -> np.ndarray:
        return self.setting.free

    @property
    def matrix_smoothing(self) -> np.ndarray:
        """Half a pseudo-row of wrong labels per class keeps the rates off 0, where EM would stick."""
        return self.free * self.smoothing / (2 * np.maximum(self.free.sum(axis=1, keepdims=True) - 1, 1))

    def fit(self, rows: Rows, start: Mixture, progress: Progress = silent) -> tuple[Mixture, Trace]:
        if len(rows) > 4 * WARM_UP_ROWS:
            sample, _ = rows.sample(WARM_UP_ROWS, make_rng(0))
            start, _ = self.fit(sample, start, part(progress, 0, 0.3))
            progress = part(progress, 0.3, 1)
        # A gain of a fraction of a nat moves nothing by more than its standard error, and big passes are dear.
        tolerance = self.tolerance * np.clip(len(rows) / 100 - 20, 1, 500)
        mixture, objectives, rates, stopped = start, [], [], ITERATION_LIMIT
        passes = _Passes(rows)
        objective, following = self._step(passes, mixture, part(progress, 0, 0))
        for iteration in range(MOST_ITERATIONS + 1):
            objectives.append(objective)
            rates.append(rates_of(mixture.matrix))
            if iteration and objective - objectives[-2] < tolerance:
                stopped = CONVERGED
                break
            if iteration == MOST_ITERATIONS:
                break
            here = part(progress, 1 - 0.8**iteration, 1 - 0.8 ** (iteration + 1))
            mixture, objective, following = self._leap(passes, mixture, following, tolerance, objective, here)
        return (mixture if len(rows.checked) else self._named(mixture)), Trace(
            np.array(objectives), np.array(rates), stopped
        )

    def _leap(
        self, passes: _Passes, zero: Mixture, one: Mixture, tolerance: float, before: float, progress: Progress
    ) -> tuple[Mixture, float, Mixture]:
        """Two steps, extrapolated (Varadhan and Roland's SQUAREM) when that does at least as well."""
        objective, two = self._step(passes, one, progress)
        if objective - before < tolerance / 20:
            return one, objective, two
        points = [[np.log(np.maximum(a, TINY)) for a in (m.prior, m.shares, m.matrix)] for m in (zero, one, two)]
        first = [b - a for a, b in zip(*points[:2], strict=True)]
        second = [c - 2 * b + a for a, b, c in zip(*points, strict=True)]
        ratio = sum((a**2).sum() for a in first) / max(sum((a**2).sum() for a in second), UNDERFLOW)
        size = np.clip(np.sqrt(ratio), 1, 30)
        prior, shares, matrix = (
            np.exp(np.clip(a + 2 * size * r + size**2 * v, -27, 27))
            for a, r, v in zip(points[0], first, second, strict=True)
        )
        leap = Mixture(prior / prior.sum(), passes.rows.layout.shares(shares), self._constrain(matrix, zero.matrix))
        leap_objective, following = self._step(passes, leap, progress)
        return (leap, leap_objective, following) if leap_objective >= objective else (one, objective, two)

    def _constrain(self, joint: np.ndarray, fixed: np.ndarray) -> np.ndarray:
        return np.where(self.free.any(axis=1, keepdims=True), from_joint(joint * self.free), fixed)

    def _step(self, passes: _Passes, mixture: Mixture, progress: Progress) -> tuple[float, Mixture]:
        """The mixture's objective, and the mixture after one E and one M step."""
        model = mixture.model(passes.rows)
        objective, counts, joint = passes.expect(model, mixture.matrix, progress)
        objective += self.smoothing * model.table.sum()
        objective += (self.matrix_smoothing * np.log(np.maximum(mixture.matrix, TINY))).sum()
        shares = value_shares(counts, passes.rows.layout, self.smoothing)
        matrix = self._constrain(joint + self.matrix_smoothing, mixture.matrix)
        return float(objective), Mixture(joint.sum(axis=1) / joint.sum(), shares, matrix)

    def _named(self, mixture: Mixture) -> Mixture:
        """Give each component the name of the label that it mostly carries; the likelihood cannot tell."""
        if self.setting.case is not Case.UNKNOWN:
            return mixture
        _, order = linear_sum_assignment(mixture.matrix.T, maximize=True)
        return replace(mixture, prior=mixture.prior[order], shares=mixture.shares[order], matrix=mixture.matrix[order])


def mixture_from(model: Additive, matrix: np.ndarray, free: np.ndarray, rows: Rows) -> Mixture:
    """A start for EM from a naive Bayes model, with free rates and class shares moved off 0."""
    nudged = np.where(free.any(axis=1, keepdims=True), from_joint(matrix + 0.02 * free / len(matrix)), matrix)
    prior = np.exp(model.bias) + 1e-3
    return Mixture(prior / prior.sum(), np.exp(model.table) * rows.layout.known, nudged)
