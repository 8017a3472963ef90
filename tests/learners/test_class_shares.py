"""Small tables in the paper's own setting, with and without known class shares."""

import numpy as np
import pytest
from Orange.classification import LogisticRegressionLearner, NaiveBayesLearner
from scipy.special import expit

from orangecontrib.labelnoise import NaiveBayesCCCNLearner, NoiseCorrectedLearner
from orangecontrib.labelnoise.core.noise import draws
from tests.data import accuracy, blobs, chances, flipped, holds, table

SHARES = {"1": 0.3}


def halved(seed):
    """250 rows on which the larger class has lost half of its labels, and clean rows to test on."""
    rng = np.random.default_rng(seed)
    labels = rng.random(1250) < 0.3
    data = table(
        rng.normal(size=(1250, 1)) / 2 + rng.normal(size=(1250, 6)) + 1.3 * labels[:, None], labels, numeric=True
    )
    return flipped(data[:250], (0.5, 0.2), seed), data[250:]


def mean_accuracy(learner, n_seeds=20):
    return np.mean([accuracy(learner(train), test) for train, test in map(halved, range(n_seeds))])


@pytest.mark.slow
def test_averaging_over_the_rates_beats_one_reading_and_naive_bayes(monkeypatch):
    averaged = mean_accuracy(NaiveBayesCCCNLearner(), 300)
    monkeypatch.setattr(draws, "MOST_MATRICES", 1)
    assert averaged > mean_accuracy(NaiveBayesCCCNLearner(), 300) + 0.005
    assert averaged > mean_accuracy(NaiveBayesLearner(), 300) + 0.01


@pytest.mark.parametrize(
    "make",
    [
        NaiveBayesCCCNLearner,
        NoiseCorrectedLearner,
        lambda **given: NoiseCorrectedLearner(LogisticRegressionLearner(), **given),
    ],
    ids=["naive Bayes", "stack", "connected"],
)
@pytest.mark.slow
def test_known_shares_improve_every_model(make):
    assert mean_accuracy(make(class_shares=SHARES), 10) > mean_accuracy(make(), 10) + 0.04


@pytest.mark.slow
def test_known_shares_narrow_intervals_that_still_hold():
    found = [
        [NaiveBayesCCCNLearner(class_shares=shares)(halved(seed)[0]).noise for seed in range(30)]
        for shares in (None, SHARES)
    ]
    without, given = (np.array([noise.rate_intervals for noise in some]) for some in found)
    has_figure = np.array([noise.basis == "features" for noise in found[1]])
    assert has_figure.sum() >= 10
    assert np.ptp(given[has_figure, 0], axis=1).mean() < 0.6 * np.ptp(without[has_figure, 0], axis=1).mean()
    assert np.mean([holds(intervals, (0.5, 0.2)) for intervals in given]) >= 0.88


def test_shares_that_the_data_rules_out_are_set_aside_and_right_ones_are_not():
    for seed in range(4):
        noisy = flipped(blobs(1000, seed, apart=2), (0.1, 0.2), seed)
        right, wrong, without = (
            NaiveBayesCCCNLearner(class_shares=one)(noisy) for one in ({"1": 0.5}, {"1": 0.1}, None)
        )
        assert "set aside" in str(wrong.noise) and not right.noise.repairs
        np.testing.assert_array_equal(chances(wrong, noisy), chances(without, noisy))


def test_classes_that_are_left_out_share_the_rest(heart):
    forms = {"1": 0.3}, {"0": 0.7}, {"0": 0.7, "1": 0.3}, {0: 0.735, " 1": 0.315}
    first, *others = (chances(NaiveBayesCCCNLearner(class_shares=form)(heart), heart) for form in forms)
    for other in others:
        np.testing.assert_allclose(other, first, atol=1e-6)


def test_one_share_of_three_and_a_class_that_never_occurs():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(200, 3))
    labels = np.where(rng.random(200) < expit(x[:, 0]), 0, rng.integers(1, 3, 200))
    data = table(x, labels, numeric=True, classes=("a", "b", "c", "never"))
    low, high = (NaiveBayesCCCNLearner(class_shares={"a": share, "never": 0})(data) for share in (0.35, 0.65))
    assert chances(low, data)[:, 0].mean() + 0.1 < chances(high, data)[:, 0].mean()


@pytest.mark.parametrize(
    "arguments, reason",
    [
        ({"class_shares": {"sick": 0.3}}, "name 'sick', but .* has '0' and '1'"),
        ({"class_shares": {"1": 30}}, "from 0 to 1, not 30"),
        ({"class_shares": {"0": 0.8, "1": 0.5}}, "add up to 130%"),
        ({"class_shares": {"0": 0.3, "1": 0.3}}, "add up to 60%"),
        ({"class_shares": [0.7, 0.3]}, "by name"),
        ({"class_shares": SHARES, "method": "em"}, "automatic method"),
    ],
)
def test_refusals_give_the_reason(heart, arguments, reason):
    with pytest.raises(ValueError, match=reason):
        NaiveBayesCCCNLearner(**arguments)(heart)
