"""The weight of each answer, from the record of the picks.

Draw t, made with probability q, estimates a total without bias whatever happened before it (Des Raj, 1956):
the rows known by then, plus the drawn row's value over q. The draws' estimates are averaged with weights c, so

    weight of a row = (c / q of its own draw + c of all later draws) / (c of all draws),

counting the draws whose frame held the row. A row that was picked in any other way has no first term.

The user's own sample gives an estimate too, with the inverse inclusion probabilities as weights (Horvitz and Thompson).
Where there are both, each counts in proportion to its number of rows.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..truth.record import DRAWN, NOT_YET, Frame, OwnSample, Record
from .changes import follows_answers

FEWEST_DRAWS = 50
# A sample takes in a skipped draw, as one without an answer, if more than this many answered ones follow it.
ANSWERS_PER_SKIP = 2


@dataclass(frozen=True)
class Sample:
    """Arrays are by row."""

    weight: np.ndarray  # of what is known about the row, whether or not it has an answer
    random_weight: np.ndarray  # the part of it that is due to chance, and so has a variance
    draw: np.ndarray  # rows with the same one came up together
    is_calibrated: bool = False

    @classmethod
    def without_draws(cls, n_rows: int) -> Sample:
        """Every row stands for itself."""
        return cls(np.ones(n_rows), np.zeros(n_rows), np.zeros(n_rows, dtype=np.intp))

    @property
    def n_draws(self) -> int:
        return len(np.unique(self.draw[self.random_weight > 0]))

    def take(self, rows: np.ndarray) -> Sample:
        return Sample(self.weight[rows], self.random_weight[rows], self.draw[rows], self.is_calibrated)

    def calibrated(self, row_weights: np.ndarray) -> Sample:
        """The draws stand for exactly these rows, however few of them fell here (Hájek)."""
        by_chance, fixed = row_weights @ self.random_weight, self.weight - self.random_weight
        if not by_chance:
            return Sample.without_draws(len(row_weights))
        random_weight = self.random_weight * max(row_weights @ (1 - fixed), 0) / by_chance
        return Sample(fixed + random_weight, random_weight, self.draw, True)


def recorded_sample(record: Record, has_response: np.ndarray, row_weights: np.ndarray, cluster: np.ndarray) -> Sample:
    """``has_response`` includes "not sure". A row that no sample could have reached stands for itself."""
    drawn = _by_draws(record, has_response)
    if record.own_sample is None or not record.own_sample.probability.any():
        return drawn
    own = _by_own_sample(record.own_sample, row_weights, record.n_draws + 1 + cluster)
    n_own = np.count_nonzero(record.own_sample.probability)
    part = record.own_sample.members * n_own / (n_own + drawn.n_draws)
    return Sample(
        part * own.weight + (1 - part) * drawn.weight,
        part * own.random_weight + (1 - part) * drawn.random_weight,
        np.where(own.random_weight > 0, own.draw, drawn.draw),
        is_calibrated=True,
    )


def _by_own_sample(sample: OwnSample, row_weights: np.ndarray, draw: np.ndarray) -> Sample:
    """Each sampled row stands for itself, and together they stand for exactly the other members (Hájek)."""
    is_sampled, odds = sample.probability > 0, np.zeros(len(draw))
    odds[is_sampled] = 1 / sample.probability[is_sampled] - 1
    if not odds.any():
        return Sample.without_draws(len(draw))
    odds *= (row_weights @ (sample.members & ~is_sampled)) / (row_weights @ odds)
    # The variance of a row's part in the total is (1 - probability) x weight^2.
    return Sample(is_sampled + odds, np.sqrt(odds * (1 + odds)), draw)


def _by_draws(record: Record, has_response: np.ndarray) -> Sample:
    n_rows = len(has_response)
    exposure, later, own = np.zeros(n_rows), np.zeros(n_rows), np.zeros(n_rows)
    known_from = np.where(record.draw == NOT_YET, record.n_draws, record.draw)
    for frame in record.frames:
        drawn, turn, n_taken = _taken(record, frame, has_response)
        # These weights make uniform draws a plain mean (Farquhar, Gal and Rainforth, 2021).
        left = frame.size - np.arange(n_taken)
        c = frame.size / (left * (left - 1).clip(1))
        from_here_on = np.r_[np.cumsum(c[::-1])[::-1], 0]
        exposure += frame.members * from_here_on[0]
        later += frame.members * from_here_on[(known_from + 1 - frame.first).clip(0, n_taken)]
        own[drawn] = c[turn] / record.probability[drawn]
    reached = exposure > 0
    exposure[~reached] = 1
    return Sample(np.where(reached, (own + later) / exposure, 1), own / exposure, record.draw)


def filtered_by_answers(record: Record, has_response: np.ndarray) -> bool:
    """Whether the rows that have left a frame include far more, or far fewer, drawn ones than chance would give."""
    dropped, expected = 0, 0.0
    for frame in record.frames:
        _, turn, n_taken = _taken(record, frame, has_response)
        dropped += n_taken - len(np.unique(turn))
        expected += n_taken * max(1 - frame.members.sum() / frame.size, 0)
    if (own := record.own_sample) is not None and len(np.unique(own.probability[own.probability > 0])) < 2:
        dropped += own.count - int(np.count_nonzero(own.probability))
        expected += own.count * max(1 - own.members.sum() / own.size, 0)
    return follows_answers(dropped, expected)


def _taken(record: Record, frame: Frame, has_response: np.ndarray) -> tuple[np.ndarray, np.ndarray, int]:
    """The beginning of a frame's draws that was worked through: its rows, their turns from 0, and its length."""
    rows = np.flatnonzero((record.picked_by == DRAWN) & (frame.first <= record.draw) & (record.draw <= frame.last))
    turn = record.draw[rows] - frame.first
    gain = np.zeros(frame.n_draws)
    gain[turn] = -ANSWERS_PER_SKIP
    gain[turn[has_response[rows]]] = 1
    n_taken = int(np.r_[0, np.cumsum(gain)].argmax())
    return rows[turn < n_taken], turn[turn < n_taken], n_taken
