"""Mistakes that are not random within each class, and evidence of uneven worth."""

import numpy as np
import pytest
from scipy.special import expit, softmax
from sklearn.metrics import average_precision_score

from orangecontrib.labelnoise import Audit
from tests.audits import anew, column, is_held, mistakes_left, tell, work
from tests.data import blobs, flipped, relabel, table


def precision(audit, truth):
    return average_precision_score(truth != audit.table.Y, column(audit, "Suspicion"))


@pytest.mark.parametrize("n_features", [1, 3])
def test_a_plateau_of_a_weak_feature_does_not_clear_an_overused_label(n_features):
    """The labeller gives the rare label to a third of the long texts, whatever their class."""
    found = []
    for seed in range(5):
        rng = np.random.default_rng(seed)
        x, truth = rng.normal(size=(2000, n_features)), rng.random(2000) < 0.06
        labels = truth | (rng.random(2000) < 0.08 + 0.22 * expit(6 * x[:, 0]))
        by_rarity = average_precision_score(labels != truth, labels)
        found.append(precision(Audit(table(x, labels, numeric=True)), truth) - by_rarity)
    assert np.mean(found) > -0.1, found


def test_the_tails_of_sharp_probabilities_still_rank():
    leads = []
    for seed in range(4):
        rng = np.random.default_rng(seed)
        truth = rng.integers(5, size=2000)
        given = softmax(12 * (2.5 * np.eye(5)[truth] + rng.normal(size=(2000, 5))), axis=1)
        data = flipped(table(np.zeros((2000, 1)), truth), 0.95 * np.eye(5) + 0.01, seed)
        alone = average_precision_score(truth != data.Y, -given[np.arange(2000), data.Y.astype(int)])
        leads.append(precision(Audit(data, probabilities=given), truth) - alone)
    assert np.mean(leads) > -0.03, leads


def test_answers_find_a_region_of_mistakes_and_mend_beyond_their_own_rows():
    """The flexible learners take the region's labels for true."""
    left, errors = [], []
    for seed in range(5):
        clean = blobs(3000, seed, apart=1.2)
        in_region = (clean.Y == 1) & (clean.X[:, 0] > np.quantile(clean.X[clean.Y == 1, 0], 0.7))
        audit = work(Audit(relabel(clean, clean.Y * ~in_region)), clean.Y, *[("fix", 25)] * 6)
        left.append([mistakes_left(audit, clean.Y), np.sum(audit.mended(None).Y != clean.Y)])
        following = audit.ranking.order[:100]
        errors.append(abs(np.mean(column(audit, "P(wrong)")[following] - in_region[following])))
    mended, by_answers_alone = np.mean(left, axis=0)
    assert mended < 0.5 * by_answers_alone and np.mean(errors) < 0.1, (left, errors)


def test_among_very_many_classes_answers_still_teach_and_measure():

    rng, truth = np.random.default_rng(0), np.arange(3000) % 120
    x = 1.5 * rng.normal(size=(120, 10))[truth] + rng.normal(size=(3000, 10))
    labels = np.where(rng.random(3000) < 0.2, (truth + rng.integers(1, 120, 3000)) % 120, truth)
    audit = Audit(table(x, labels, numeric=True))
    measured = [work(anew(audit, seed), truth, ("measure", 100)) for seed in range(10)]
    assert sum(is_held(one, truth) for one in measured) >= 8
    assert np.mean([np.ptp(one.noise.overall_interval) for one in measured]) < 0.12  # a plain sample's is 0.15
    fixed = work(audit, truth, ("fix", 25), ("fix", 25))
    assert mistakes_left(fixed, truth) < 0.6 * np.sum(labels != truth)


def test_a_very_wide_table_is_ranked_by_its_few_telling_columns():
    found = []
    for seed in range(5):
        rng, truth = np.random.default_rng(seed), np.arange(100) % 2
        x = rng.normal(size=(100, 2000)) + 1.2 * np.outer(truth, np.arange(2000) < 100)
        found.append(precision(Audit(flipped(table(x, truth, numeric=True), (0.1, 0.1), seed)), truth))
    assert np.mean(found) > 0.9, found


def test_one_by_one_the_suspects_keep_every_other_turn():
    clean = blobs(600, apart=1.5)
    audit, is_top = work(Audit(clean), clean.Y, ("fix", 10)), []
    for _ in range(10):
        top, rows = audit.ranking.suspects[0], audit.next_rows(1, "fix")
        is_top.append(rows[0] == top)
        tell(audit, clean.Y, rows)
    assert is_top == [False, True] * 5
