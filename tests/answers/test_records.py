"""Draws measure only while the table's labels and rows have not followed their answers."""

from copy import copy

import numpy as np
import pytest

from orangecontrib.labelnoise.answers.draws import RELABELED, find_record, with_record
from orangecontrib.labelnoise.answers.log import AnswerLog
from orangecontrib.labelnoise.core.survey.changes import FILTERED
from orangecontrib.labelnoise.core.truth.record import BY_FIX, BY_HAND, DRAWN, Record, Sampler
from tests.answers.test_redaction import reopened, without
from tests.answers.worlds import index_of
from tests.data import blobs, flipped, relabel

N_ROWS, N_FIXED = 1000, 20


class Measured:
    """A sixth of the labels are wrong. 20 mistakes were fixed, and then 100 random rows answered."""

    def __init__(self, seed=0, store=copy, n_blank=0):
        self.rng, self.more = np.random.default_rng(seed), flipped(clean := blobs(3 * N_ROWS, seed), (0.17, 0.17), seed)
        self.data, self.truth = self.more[:N_ROWS], clean.Y[:N_ROWS].astype(int)
        self.data = relabel(self.data, np.where(np.arange(N_ROWS) < N_ROWS - n_blank, self.data.Y, np.nan))
        index, self.is_wrong, every = index_of(self.data), self.truth != self.data.Y, np.ones(N_ROWS, dtype=bool)
        self.fixed = np.flatnonzero(self.is_wrong)[:N_FIXED]
        is_fixed = np.isin(np.arange(N_ROWS), self.fixed)
        record = Record.empty(N_ROWS).with_picks(self.fixed, BY_FIX).settled(is_fixed)
        record = Sampler(every, ~is_fixed, np.arange(N_ROWS), every * 1.0, self.rng).filled(record, 100)
        self.drawn, self.is_open = np.flatnonzero(record.picked_by == DRAWN), record.draw < 0
        log = AnswerLog().on(index).answered(self.fixed, self.truth[self.fixed], BY_FIX)
        log = log.answered(self.drawn, self.truth[self.drawn], BY_HAND)
        self.store, self.log = store, store(with_record(log, None, 0, record))
        self.suspects = np.flatnonzero(self.is_wrong & self.is_open)

    def corrected(self, rows):
        return relabel(self.data, np.where(np.isin(np.arange(N_ROWS), rows), self.truth, self.data.Y))

    def flaw(self, table):
        """As the widget does, it keeps what it has learnt of a table that the draws still measure."""
        place, record, broken = find_record(log := self.log.on(index_of(table)), 0)
        assert (record is None) != (broken is None)
        if broken is not None:
            return broken.cause
        self.log = self.store(with_record(log, place, 0, record))
        return None


@pytest.mark.parametrize("store", [copy, reopened])
def test_labels_that_were_corrected_upstream_stop_the_measure(store):
    case = Measured(store=store)
    suspects, one_drawn = case.corrected(case.suspects[:15]), case.corrected(case.drawn[case.is_wrong[case.drawn]][0])
    for table in (suspects, suspects[:99:-1], without(suspects, "x1"), one_drawn):
        assert case.flaw(table) == RELABELED
    for table in (case.corrected(case.fixed), case.data[::-1], case.more[::-1], without(case.data, "x1"), case.data):
        assert case.flaw(table) is None


@pytest.mark.parametrize("store", [copy, reopened])
def test_stray_changes_pass_but_do_not_add_up_unseen(store):
    case = Measured(store=store)
    assert [case.flaw(case.corrected(case.suspects[:count])) for count in (4, 8)] == [None, RELABELED]


def test_rows_without_a_label_may_be_dropped_but_not_filled_in_from_their_answers():
    case = Measured(store=reopened, n_blank=200)
    assert [case.flaw(case.corrected(case.drawn[-1])), case.flaw(case.data[:-200])] == [RELABELED, None]


def test_a_filter_that_follows_the_answers_stops_the_measure_and_another_does_not():
    found = {"by P(wrong)": [], "only suspects": [], "unselected": [], "by a feature": [], "by the label": []}
    for seed in range(10):
        case = Measured(seed, reopened)
        log, data = case.log, case.data
        # The model is right about most rows without an answer, and the answers about theirs.
        is_suspect = case.is_wrong ^ (case.is_open & (case.rng.random(N_ROWS) < 0.05))
        stays = (~is_suspect, is_suspect, ~(is_suspect & case.is_open), data.X[:, 0] > -0.5, data.Y == 1)
        for flaws, rows in zip(found.values(), stays, strict=True):
            case.log = log
            flaws.append(case.flaw(data[rows]))
    assert [flaws.count(FILTERED) for flaws in found.values()] == [10, 10, 10, 0, 0]
