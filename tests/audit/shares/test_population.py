"""Rows that share a group are one unit of a sample from a population."""

import numpy as np
import pytest
from Orange.data import StringVariable
from Orange.evaluation import Results

from orangecontrib.labelnoise import Audit, corrected_scores
from tests.audit.shares.tables import fewest_held, is_within
from tests.audits import figures, tell, work
from tests.data import add_column, table

N_CONVERSATIONS, N_TURNS, SEEDS = 100, 20, 40
N_ROWS = N_CONVERSATIONS * N_TURNS
CONVERSATION = np.repeat(np.arange(N_CONVERSATIONS), N_TURNS)


def turns(rng, mean, correlation):
    """True or false, with this correlation between two turns of a conversation."""
    strength = 1 / max(correlation, 1e-9) - 1
    return rng.random(N_ROWS) < rng.beta(mean * strength, (1 - mean) * strength, N_CONVERSATIONS)[CONVERSATION]


def margin_of(variance, correlation):
    return 1.96 * np.sqrt(variance * (1 + (N_TURNS - 1) * correlation) / N_ROWS)


def conversations(seed, correlation=0.5):
    """The wrong labels hide half of the correlation of the true classes."""
    rng = np.random.default_rng(seed)
    truth = turns(rng, 0.5, correlation)
    data = table(np.empty((N_ROWS, 0)), truth ^ (rng.random(N_ROWS) < 0.15))
    return add_column(data, StringVariable("conversation"), CONVERSATION.astype(str), meta=True), truth, rng


def results_of(data, *predictions):
    results = Results(data, row_indices=np.arange(N_ROWS), actual=data.Y, predicted=np.array(predictions) * 1.0)
    results.probabilities[:] = np.nan
    return results


def check(intervals, true, margin):
    assert sum(is_within(one, true) for one in intervals) >= fewest_held(len(intervals))
    assert np.ptp(intervals, axis=1).mean() / 2 == pytest.approx(margin, rel=0.08)


@pytest.mark.parametrize("correlation", [0, 0.5])
def test_shares_with_every_row_answered(correlation):
    intervals = []
    for seed in range(SEEDS // 2):
        data, truth, _ = conversations(seed, correlation)
        audit = tell(Audit(data, groups="conversation"), truth, np.arange(N_ROWS))
        intervals.append(audit.shares(population=True).intervals[1])
    check(intervals, 0.5, margin_of(0.25, correlation))


def test_shares_and_leads_from_a_sample_of_answers():
    """The first model fails on whole conversations, and the second never."""
    found = {"table": [], "share": [], "lead": []}
    for seed in range(SEEDS):
        data, truth, rng = conversations(seed)
        audit = work(Audit(data, groups="conversation", seed=seed), truth, ("measure", 600))
        found["table"].append(audit.shares().intervals[1])
        found["share"].append(audit.shares(population=True).intervals[1])
        scores = corrected_scores(results_of(audit.data, truth ^ turns(rng, 0.3, 0.5), truth), groups="conversation")
        found["lead"].append(figures(scores)[-1, 1:3])
    by_draws = np.ptp(found["table"], axis=1).mean() / 2
    check(found["share"], 0.5, np.hypot(by_draws, margin_of(0.25, 0.5)))
    # The lead is 1 where the first model fails, and only there does a wrong guess of the class change it, by 2.
    check(found["lead"], 0.3, np.hypot(2 * np.sqrt(0.3) * by_draws, margin_of(0.21, 0.5)))


@pytest.mark.parametrize("correlation", [0, 0.5])
def test_scores_through_stated_rates(correlation):
    intervals = []
    for seed in range(SEEDS // 2):
        data, truth, rng = conversations(seed)
        results = results_of(data, truth ^ turns(rng, 0.3, correlation))
        intervals.append(figures(corrected_scores(results, 0.15, groups="conversation"))[0, 1:3])
    # The noise keeps 0.7 of the model's lead over chance, and adds a variance of its own to each row.
    by_noise = margin_of(0.15 * 0.85, 0) / 0.7
    check(intervals, 0.7, np.hypot(margin_of(0.21, correlation), by_noise))
