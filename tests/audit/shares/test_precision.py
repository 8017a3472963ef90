"""The model and the aimed draws narrow the intervals. Each test fails without the part that it names."""

import numpy as np
from Orange.data import ContinuousVariable

from orangecontrib.labelnoise import Audit
from tests.audit.shares.tables import by_source, fewest_held, is_within, two_classes
from tests.audits import anew, work
from tests.data import add_column, table

N_ROWS, N_ANSWERS, SEEDS = 2000, 150, 15


def measured(audit, truth):
    return [work(anew(audit, seed), truth, *[("measure", N_ANSWERS // 3)] * 3) for seed in range(SEEDS)]


def relative_width(intervals, values, n_answers=N_ANSWERS):
    """Over that of the mean of these values in a plain random sample. The intervals must hold, too."""
    assert sum(is_within(one, values.mean()) for one in intervals) >= fewest_held(len(intervals))
    plain = 2 * 1.96 * values.std() * np.sqrt(1 / n_answers - 1 / len(values))
    return np.ptp(intervals, axis=1).mean() / plain


def test_the_model_learns_where_the_labels_err():
    """They are wrong wherever one feature is high, which no label shows."""
    rng = np.random.default_rng(0)
    x, truth = rng.normal(size=(N_ROWS, 3)), rng.integers(2, size=N_ROWS)
    wrong = x[:, 0] > 0.5
    audits = measured(Audit(table(x, truth ^ wrong, numeric=True)), truth)
    assert relative_width([one.shares().intervals[1] for one in audits], truth) < 0.82  # 0.91 without the model
    assert relative_width([one.noise.overall_interval for one in audits], wrong) < 0.9  # 1.0 without


def test_the_draws_go_where_the_class_is_in_doubt():
    """The labeller guesses on a fifth of the rows, and says so. No model can tell which guesses were right."""
    rng = np.random.default_rng(0)
    truth, is_guess = rng.integers(2, size=N_ROWS), rng.random(N_ROWS) < 0.2
    data = table(np.empty((N_ROWS, 0)), np.where(is_guess, rng.integers(2, size=N_ROWS), truth))
    data = add_column(data, ContinuousVariable("confidence"), np.where(is_guess, 0.5, 1), meta=True)
    audits = measured(Audit(data, confidence="confidence"), truth)
    assert relative_width([one.shares().intervals[1] for one in audits], truth) < 0.455  # 0.48 with uniform draws


def test_groups_gain_from_the_labels_too():
    labels, truth, source = two_classes([N_ROWS // 5] * 5, [0.3, 0.4, 0.5, 0.6, 0.7], rates=(0.15, 0.15))
    found = [one.shares(by="source").groups["s2"] for one in measured(Audit(by_source(labels, source)), truth)]
    # The labels leave half of the variance, so the width can be 0.71 of a plain sample's.
    assert relative_width([one.intervals[1] for one in found], truth[source == 2], N_ANSWERS / 5) < 0.74
