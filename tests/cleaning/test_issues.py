import numpy as np
import pytest
from Orange.classification import KNNLearner, LogisticRegressionLearner
from Orange.data import StringVariable, Table
from Orange.preprocess import Impute
from scipy.special import expit
from sklearn.metrics import average_precision_score

from orangecontrib.labelnoise import NaiveBayesCCCNLearner, NoiseCorrectedLearner, find_label_issues
from orangecontrib.labelnoise.cleaning.issues import find_issues
from orangecontrib.labelnoise.core.progress import silent
from tests.data import add_column, checked, codes, flipped, holds, independent, relabel, table


@pytest.mark.parametrize("learner", [None, LogisticRegressionLearner(), NaiveBayesCCCNLearner("em")])
def test_p_wrong_is_calibrated(learner):
    clean = independent(5000)
    noisy = flipped(clean, (0.1, 0.3))
    found, wrong = find_label_issues(noisy, learner), noisy.Y != clean.Y
    p_wrong = found.get_column("P(wrong)")
    slack = 0.01 if learner is None else 0.04  # another learner's scores are not quite log-odds
    for low, high in (0, 0.1), (0.1, 0.6), (0.6, 1):
        rows = (low <= p_wrong) & (p_wrong <= high)
        assert wrong[rows].mean() == pytest.approx(p_wrong[rows].mean(), abs=slack + 1.5 / np.sqrt(rows.sum()))
    assert average_precision_score(wrong, found.get_column("Suspicion")) > 0.85
    assert np.mean(found.get_column("Suggested label") == clean.Y) > 0.93
    np.testing.assert_array_equal(found.ids, noisy.ids)


def test_the_given_learner_is_the_one_that_ranks():
    x = np.random.default_rng(0).uniform(-1, 1, (1000, 2))
    clean = table(x, x[:, 0] * x[:, 1] > 0, numeric=True)
    noisy = flipped(clean, (0.1, 0.1))
    ours, neighbours = (find_label_issues(noisy, learner).get_column("Suspicion") for learner in (None, KNNLearner(15)))
    assert (
        average_precision_score(noisy.Y != clean.Y, neighbours)
        > 0.8
        > average_precision_score(noisy.Y != clean.Y, ours)
    )


def test_the_ranking_informs_when_the_rates_are_zero(iris):
    found = find_label_issues(relabel(iris, np.r_[2, iris.Y[1:]]), noise=0)
    assert found.get_column("Suspicion").argmax() == 0 and found.get_column("P(wrong)").max() < 1e-9


def test_the_features_that_speak_against_a_label():
    data = independent(2000, ones=[[0.5, 0.02, 0.3, 0.5], [0.5, 0.98, 0.7, 0.5]])
    row = int(np.flatnonzero((data.X[:, 1] == 1) & (data.X[:, 2] == 1))[0])
    noisy = relabel(data, np.where(np.arange(2000) == row, 0, data.Y))
    assert find_issues(noisy, None, None, None, 0, silent).against(row)[:2] == ["x1: b", "x2: b"]


def test_output_names_stay_unique(iris):
    names = [var.name for var in find_label_issues(find_label_issues(iris)).domain.metas]
    assert names[3:] == ["Suspicion (1)", "P(wrong) (1)", "Suggested label (1)"]


def test_rechecked_rows_are_not_listed_and_are_no_feature(heart):
    noisy = flipped(heart, (0.1, 0.3))
    data = checked(noisy, heart.Y, np.arange(100), meta=False)
    findings = find_issues(data, None, None, "checked", 0, silent)
    assert findings.order.min() == 100 and len(findings.order) == 203 and not findings.suspicion[:100].any()
    np.testing.assert_array_equal(findings.suggested[:100], heart.Y[:100])
    for learner in (
        NaiveBayesCCCNLearner(verified="checked", preprocessors=[Impute()]),
        NoiseCorrectedLearner(LogisticRegressionLearner(), verified="checked"),
    ):
        model = learner(data)
        assert (
            not any("checked" in var.name for var in model.domain.attributes)
            and np.mean(model(heart) == heart.Y) > 0.78
        )


@pytest.mark.parametrize("method", ["auto", "em"])
def test_rechecked_rows_narrow_the_intervals(heart, method):
    noisy = flipped(heart, (0.1, 0.3))
    before = NaiveBayesCCCNLearner(method)(noisy).noise
    after = NaiveBayesCCCNLearner(method, verified="checked")(checked(noisy, heart.Y, np.arange(200))).noise
    assert np.ptp(after.rate_intervals, axis=1).sum() < 0.95 * np.ptp(before.rate_intervals, axis=1).sum()
    assert holds(after.rate_intervals, (0.1, 0.3)).all()


def test_checking_the_top_suspects_does_not_inflate_the_rates(heart):
    held = []
    for seed in range(10):
        for clean in heart, independent(1000, seed):
            noisy = flipped(clean, (0.1, 0.2), seed)
            top = np.argsort(-find_label_issues(noisy).get_column("Suspicion"))[: len(clean) // 8]
            noise = NaiveBayesCCCNLearner(verified="checked")(checked(noisy, clean.Y, top)).noise
            held.append([*holds(noise.rate_intervals, (0.1, 0.2)), np.abs(noise.rates - (0.1, 0.2)).mean()])
    assert np.mean(held, axis=0)[:2].mean() >= 0.85 and np.mean(held, axis=0)[2] < 0.045


def test_rechecked_rows_prevail_over_the_features():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(800, 5))
    truth = (rng.random(800) < expit(1.5 * (x[:, 0] + x[:, 1]))).astype(float)
    noisy = table(x, x[:, 0] + x[:, 2] / 2 > 0.3, numeric=True)
    rates = [np.mean(noisy.Y[truth == c] != c) for c in (0, 1)]
    fits = [
        NaiveBayesCCCNLearner(verified="checked")(checked(noisy, truth, rng.choice(800, 150, replace=False))).noise
        for _ in range(10)
    ]
    assert all("contradicted" in codes(noise) for noise in fits)
    assert sum(holds(noise.rate_intervals, rates).all() for noise in fits) >= 8


def test_a_text_column_can_hold_the_rechecked_labels(heart):
    noisy = flipped(heart, (0.1, 0.3))
    as_text = add_column(
        noisy, StringVariable("checked"), [f"{y:.0f}" if i < 80 else "" for i, y in enumerate(heart.Y)], meta=True
    )
    learner = NaiveBayesCCCNLearner(verified="checked")
    np.testing.assert_array_equal(
        learner(as_text).noise.matrix, learner(checked(noisy, heart.Y, np.arange(80))).noise.matrix
    )


@pytest.mark.parametrize(
    "name, reason", [("nothing", "no column"), ("gender", "'female'"), ("diameter narrowing", "target itself")]
)
def test_a_bad_column_of_rechecked_labels(heart, name, reason):
    with pytest.raises(ValueError, match=reason):
        find_label_issues(heart, verified=name)


def test_overlap_is_not_sold_as_certain_errors():
    with pytest.warns(UserWarning, match="Overlapping classes"):
        assert find_label_issues(Table("titanic")).get_column("P(wrong)").max() <= 0.5
