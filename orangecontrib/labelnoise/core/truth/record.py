"""The record of how each row was picked, and the random draws that add to it."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

# An answer on a row that is NOT_PICKED is of the user's own sample, or came without a record.
NOT_PICKED, DRAWN, BY_FIX, BY_HAND = range(4)
NOT_YET = -1
# Rows that were sampled at under this part of the others' rate, as added ones are, are drawn from first.
LAGGING = 0.75


@dataclass(frozen=True)
class Frame:
    """The draws numbered ``first`` to ``last`` were made from ``size`` rows, less those that were already picked."""

    first: int
    last: int
    size: int
    members: np.ndarray  # by row: whether it was one of them

    @property
    def n_draws(self) -> int:
        return self.last - self.first + 1


@dataclass(frozen=True)
class OwnSample:
    """The user's own sample of ``count`` rows from ``size``. Arrays are by row."""

    count: int
    size: int
    members: np.ndarray  # whether it could have been sampled
    probability: np.ndarray  # a sampled row's inclusion probability, and 0 for the others

    def take(self, rows: np.ndarray) -> OwnSample:
        return replace(self, members=self.members[rows], probability=self.probability[rows])

    def among(self, stays: np.ndarray) -> OwnSample:
        return replace(self, members=self.members & stays, probability=self.probability * stays)


@dataclass(frozen=True)
class Record:
    """By row. Draws are numbered from 1, and rows that are checked as one share a draw."""

    picked_by: np.ndarray
    # A drawn row's number. For any other answered row, the number of draws that were made before its answer.
    draw: np.ndarray
    probability: np.ndarray  # with which a drawn row came up in its draw
    frames: tuple[Frame, ...] = ()
    own_sample: OwnSample | None = None

    @classmethod
    def empty(cls, n_rows: int) -> Record:
        return cls(np.full(n_rows, NOT_PICKED, dtype=np.int8), np.full(n_rows, NOT_YET), np.zeros(n_rows))

    @property
    def n_draws(self) -> int:
        return max((frame.last for frame in self.frames), default=0)

    @property
    def is_random(self) -> np.ndarray:
        """By row: whether it came up by chance."""
        is_drawn = self.picked_by == DRAWN
        return is_drawn if self.own_sample is None else is_drawn | (self.own_sample.probability > 0)

    def take(self, rows: np.ndarray) -> Record:
        frames = tuple(replace(frame, members=frame.members[rows]) for frame in self.frames)
        own_sample = self.own_sample and self.own_sample.take(rows)
        return Record(self.picked_by[rows], self.draw[rows], self.probability[rows], frames, own_sample)

    def among(self, stays: np.ndarray) -> Record:
        """As if the other rows had left the table."""
        frames = tuple(replace(frame, members=frame.members & stays) for frame in self.frames)
        picked_by = np.where(stays, self.picked_by, np.int8(NOT_PICKED))
        own_sample = self.own_sample and self.own_sample.among(stays)
        return replace(self, picked_by=picked_by, frames=frames, own_sample=own_sample)

    def updated(self, rows: np.ndarray, theirs: Record) -> Record:
        """With the record of some rows, which has all of this one's frames, in place of their old one."""
        picked_by, draw, probability = self.picked_by.copy(), self.draw.copy(), self.probability.copy()
        picked_by[rows], draw[rows], probability[rows] = theirs.picked_by, theirs.draw, theirs.probability
        before, frames = {frame.first: frame.members for frame in self.frames}, []
        for frame in theirs.frames:
            members = before.get(frame.first, np.zeros(len(draw), dtype=bool)).copy()
            members[rows] = frame.members
            frames.append(replace(frame, members=members))
        return Record(picked_by, draw, probability, tuple(frames), self.own_sample)

    def with_picks(self, rows: np.ndarray, how: int | np.ndarray) -> Record:
        """BY_FIX or BY_HAND. A row keeps the first way in which it was picked, and a drawn one stays drawn."""
        picked_by = self.picked_by.copy()
        picked_by[rows] = np.where(picked_by[rows] == NOT_PICKED, how, picked_by[rows])
        return replace(self, picked_by=picked_by)

    def settled(self, has_response: np.ndarray) -> Record:
        """With the turn of each new answer. An undone one is forgotten, unless draws were made without its row."""
        chosen = self.picked_by >= BY_FIX
        undone = chosen & ~has_response & (self.draw == self.n_draws)
        draw = np.where(chosen & has_response & (self.draw == NOT_YET), self.n_draws, self.draw)
        picked_by = np.where(undone, np.int8(NOT_PICKED), self.picked_by)
        return replace(self, picked_by=picked_by, draw=np.where(undone, NOT_YET, draw))

    def sampling_rate(self, before: Frame | None = None) -> np.ndarray:
        """By row: the draws per row of the frames that it was in."""
        rate = np.zeros(len(self.draw))
        if self.own_sample is not None:
            rate += self.own_sample.members * (self.own_sample.count / self.own_sample.size)
        for frame in self.frames:
            if before is None or frame.first < before.first:
                rate += frame.members * (frame.n_draws / frame.size)
        return rate

    def waiting(self, is_open: np.ndarray) -> np.ndarray:
        """The drawn rows without an answer, in an order of which every beginning is a sample."""
        rows = np.flatnonzero(is_open & (self.picked_by == DRAWN))
        draws, reached = self.draw[rows], np.zeros(len(rows))
        for frame in self.frames:
            if (inside := (frame.first <= draws) & (draws <= frame.last)).any():
                earlier = self.sampling_rate(before=frame)[rows[inside]].mean()
                reached[inside] = earlier + (draws[inside] - frame.first) / frame.size
        return rows[np.lexsort((draws, reached))]


@dataclass(frozen=True)
class Sampler:
    """Draws one unit at a time, without replacement and in proportion to its propensity. Arrays are by row."""

    in_doubt: np.ndarray
    is_open: np.ndarray  # in doubt, and without an answer
    unit: np.ndarray
    propensity: np.ndarray
    rng: np.random.Generator

    def filled(self, record: Record, count: int) -> Record:
        """With enough new draws that ``count`` are waiting, if so many rows are left."""
        rate = record.sampling_rate()
        rates = rate[self.is_open & (record.draw == NOT_YET)]
        if len(ahead := rates[LAGGING * rates > rates.min(initial=np.inf)]):
            behind = self.in_doubt & (rate < ahead.min())
            to_catch_up = int(np.ceil((ahead.min() - rate[behind]).sum()))
            record = self._drawn(record, behind, min(to_catch_up, count - self._n_waiting(record, behind)))
        return self._drawn(record, self.in_doubt, count - self._n_waiting(record, self.in_doubt))

    def _n_waiting(self, record: Record, members: np.ndarray) -> int:
        return len(np.unique(record.draw[members & self.is_open & (record.picked_by == DRAWN)]))

    def _drawn(self, record: Record, members: np.ndarray, count: int) -> Record:
        rows = np.flatnonzero(members & self.is_open & (record.draw == NOT_YET))
        if count <= 0 or not len(rows):
            return record
        propensity = np.bincount(self.unit[rows], self.propensity[rows])
        units = np.flatnonzero(propensity)
        # Exponential waiting times put the units in the order of successive draws.
        times, count = self.rng.exponential(size=len(units)) / propensity[units], min(count, len(units))
        first = np.argpartition(times, count - 1)[:count]
        drawn = units[first[np.argsort(times[first])]]
        turn = np.full(len(propensity), count)
        turn[drawn] = np.arange(count)
        left = propensity[turn == count].sum() + np.cumsum(propensity[drawn][::-1])[::-1]
        chance, turn = propensity[drawn] / left, turn[self.unit[rows]]
        rows, turn = rows[turn < count], turn[turn < count]

        picked_by, draw, probability = record.picked_by.copy(), record.draw.copy(), record.probability.copy()
        picked_by[rows], draw[rows], probability[rows] = DRAWN, record.n_draws + 1 + turn, chance[turn]
        frames, frame = record.frames, Frame(record.n_draws + 1, int(draw[rows].max()), int(members.sum()), members)
        if frames and frames[-1].size == frame.size and np.array_equal(frames[-1].members, members):
            frames, frame = frames[:-1], replace(frame, first=frames[-1].first)
        return Record(picked_by, draw, probability, (*frames, frame), record.own_sample)
