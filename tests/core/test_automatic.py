"""The automatic method is right where it can be, and says so where it cannot."""

import numpy as np
import pytest
import scipy.sparse as sp
from Orange.classification import NaiveBayesLearner
from Orange.data import ContinuousVariable, DiscreteVariable, Table
from scipy.special import expit

from orangecontrib.labelnoise import NaiveBayesCCCNLearner, find_label_issues, naive_bayes_data
from tests.data import accuracy, add_column, chances, codes, flipped, holds, independent, relabel, table

fit = NaiveBayesCCCNLearner()


def width(noise):
    return np.ptp(noise.rate_intervals, axis=1)


def test_dependent_features_do_not_fool_it():
    train, test, best = naive_bayes_data(4000, features=12, values=3, dependence=0.5, class_share=0.5)
    model = fit(flipped(train, (0.1, 0.4)))
    assert holds(model.noise.rate_intervals, (0.1, 0.4)).all() and width(model.noise).max() < 0.2
    assert accuracy(model, test) > accuracy(best, test) - 0.02


def test_a_class_that_is_set_by_a_rule_does_not_hide_the_noise():
    x = np.random.default_rng(0).integers(2, size=(3000, 15))
    noise = fit(flipped(table(x, x.sum(axis=1) > 7), (0.2, 0.4))).noise
    np.testing.assert_allclose(noise.rates, (0.2, 0.4), atol=0.05)


def test_probabilities_are_those_of_the_true_class():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(8000, 4))
    truth = expit(x @ [3, -2, 1, 0])
    data = table(x, rng.random(8000) < truth, numeric=True)
    assert np.abs(chances(fit(flipped(data, (0.1, 0.3))), data)[:, 1] - truth).mean() < 0.05


def test_intervals_hold_the_truth():
    fits = [fit(flipped(independent(1000, seed), (0.1, 0.3), seed)).noise for seed in range(40)]
    assert np.mean([holds(noise.rate_intervals, (0.1, 0.3)) for noise in fits]) >= 0.9
    assert np.mean([width(noise) for noise in fits]) < 0.12


@pytest.mark.parametrize("classes", [2, 3])
def test_a_signal_that_is_chance_gives_no_confident_answer(classes):
    """A test of significance lets one table in a hundred through; those must not get a figure either."""
    for seed in range(40):
        noise = fit(without_signal(classes, seed)).noise
        assert "cannot be estimated" in noise.verdict and not noise.determined.any()


def without_signal(classes, seed):
    rng = np.random.default_rng(seed)
    return table(rng.normal(size=(500, 8)), rng.integers(classes, size=500), numeric=True)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("seed", [0, 2, 3])
def test_features_with_no_signal(classes, seed):
    data = without_signal(classes, seed)
    model = fit(data)
    assert "no_signal" in codes(model.noise) and "cannot be estimated" in str(model.noise)
    assert not model.noise.determined.any() and width(model.noise).min() > 0.4 and not model.noise.rates.any()
    np.testing.assert_allclose(chances(model, data).mean(axis=0), np.bincount(data.Y.astype(int)) / 500, atol=0.02)


@pytest.mark.parametrize("method", ["auto", "em", "formula"])
@pytest.mark.parametrize(
    "columns, code", [([0], "not_identifiable"), ([0, 0, 0], "not_identifiable"), ([0, 1], "two_features")]
)
def test_too_few_features(method, columns, code):
    data = flipped(independent(1000, ones=[[0.1, 0.2], [0.9, 0.8]]), (0.1, 0.2))
    noise = NaiveBayesCCCNLearner(method)(table(data.X[:, columns], data.Y)).noise
    assert code in codes(noise) and (code == "two_features" or not noise.determined.any())


@pytest.mark.parametrize("n_rows", [20, 35, 50])
@pytest.mark.parametrize("seed", range(3))
def test_too_few_rows(n_rows, seed):
    noise = fit(flipped(independent(n_rows, seed), (0.2, 0.3), seed)).noise
    assert "too few rows" in str(noise) and width(noise).mean() > 0.45 and not noise.determined.all()


def test_titanic_is_overlap_not_noise():
    noise = fit(Table("titanic")).noise
    assert "overlap" in codes(noise) and "up to" in noise.verdict and not noise.rate_intervals[:, 0].any()


def test_clean_labels_are_never_called_clean(heart):
    verdict = fit(heart).noise.verdict
    assert verdict.startswith("No evidence of noise; at most") and "No random noise was found" in verdict


def test_mistakes_that_follow_the_features_are_admitted_to_be_invisible():
    x = np.random.default_rng(0).normal(size=(1000, 5))
    verdict = fit(table(x, x[:, 0] + x[:, 1] > 0.8, numeric=True)).noise.verdict
    assert "mistakes that follow the features would not show" in verdict


@pytest.mark.parametrize("name", ["heart_disease", "titanic", None])
def test_doubling_a_table_changes_nothing(name):
    data = flipped(Table(name) if name else independent(500), (0.1, 0.3))
    once, twice = fit(data).noise, fit(data[np.tile(np.arange(len(data)), 2)]).noise
    np.testing.assert_allclose(twice.rates, once.rates, atol=1e-4)
    np.testing.assert_allclose(twice.rate_intervals, once.rate_intervals, atol=1e-3)


def test_an_oversampled_label_does_not_hide_the_noise():
    x = np.random.default_rng(0).normal(size=(600, 30))
    clean = table(x + 0.6 * (np.arange(600) % 2)[:, None], np.arange(600) % 2, numeric=True)
    noisy = flipped(clean, (0.2, 0.2))
    rows = np.r_[np.arange(600), np.repeat(np.flatnonzero(noisy.Y == 1), 2)]
    truth = [np.mean(noisy.Y[rows][clean.Y[rows] == c] != c) for c in (0, 1)]
    noise = fit(noisy[rows]).noise
    assert holds(noise.rate_intervals, truth).all() and np.abs(noise.rates - truth).max() < 0.08


def test_natural_repeats_in_a_small_domain():
    noise = fit(flipped(independent(5000, ones=[[0.1, 0.2, 0.1, 0.8], [0.9, 0.8, 0.7, 0.1]]), (0.1, 0.3))).noise
    assert np.abs(noise.rates - (0.1, 0.3)).max() < 0.03 and noise.determined.all() and not noise.warnings


@pytest.mark.parametrize("storage", [Table.to_dense, Table.to_sparse])
@pytest.mark.parametrize("rates", [(0, 0), (0.1, 0.3)])
@pytest.mark.parametrize("kind", ["copy", "numeric copy", "row number"])
def test_a_leak_is_named(heart, kind, rates, storage):
    data = flipped(heart, rates)
    data = data[np.argsort(data.Y, kind="stable")]
    column = DiscreteVariable("leak", ("n", "y")) if kind == "copy" else ContinuousVariable("leak")
    noise = fit(storage(add_column(data, column, np.arange(len(data)) if kind == "row number" else data.Y))).noise
    assert [str(w)[:6] for w in noise.warnings if w.code == "leak"] == ["'leak'"]
    assert not noise.determined.any() and "Do not trust" in noise.verdict


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("rates", [(0, 0), (0.01, 0.2)])
def test_two_percent_positives(seed, rates):
    data = independent(13_000, seed, shares=(0.98, 0.02))
    train, test = flipped(data[:3000], rates, seed), data[3000:]
    model = fit(train)
    assert model.noise.determined[0] and (
        holds(model.noise.rate_intervals, rates)[1] or abs(model.noise.rates[1] - rates[1]) < 0.1
    )
    assert model(test).sum() >= NaiveBayesLearner()(train)(test).sum() / 4


def test_a_rare_class_is_undetermined_on_its_own():
    noise = fit(independent(1000, ones=[[0.3] * 6, [0.75] * 6], shares=(0.98, 0.02))).noise
    assert noise.determined.tolist() == [True, False]


@pytest.mark.parametrize("rates", [(0, 0), (0.1, 0.3)])
def test_ordinary_tables_raise_no_false_alarm(heart, iris, rates):
    for seed in range(8):
        three = np.array([[1 - r if i == j else r / 2 for j in range(3)] for i, r in enumerate((*rates, rates[0]))])
        for data in (
            flipped(heart, rates, seed),
            flipped(iris, three, seed),
            flipped(independent(1000, seed), rates, seed),
        ):
            assert not codes(NaiveBayesCCCNLearner(seed=seed)(data).noise) & {"leak", "no_signal", "few_rows"}


@pytest.mark.parametrize("seed", range(5))
def test_rates_that_sum_to_nine_tenths(seed):
    noise = fit(flipped(independent(5000, seed), (0.35, 0.55), seed)).noise
    assert np.abs(noise.rates - (0.35, 0.55)).max() < 0.04 and noise.determined.all()


@pytest.mark.parametrize("method", ["auto", "em", "formula"])
def test_sparse_and_dense_copies_agree(method, monkeypatch):
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=500)
    dense = flipped(table(rng.poisson(rng.gamma(0.3, 0.3, (2, 200))[labels]), labels, numeric=True), (0.1, 0.3))
    sparse = Table.from_numpy(dense.domain, sp.csr_matrix(dense.X), dense.Y)
    learner = NaiveBayesCCCNLearner(method)
    expected = chances(learner(dense), dense)
    monkeypatch.setattr(Table, "to_dense", None)
    np.testing.assert_allclose(chances(learner(sparse), sparse), expected, atol=1e-6)
    assert sp.issparse(find_label_issues(sparse).X) and accuracy(learner(sparse), relabel(dense, labels)) > 0.95


@pytest.mark.parametrize("method", ["auto", "em", "formula", "unlabeled"])
def test_progress_rises_and_a_callback_can_cancel(method, heart):
    seen = []
    NaiveBayesCCCNLearner(method)(heart, progress_callback=seen.append)
    assert seen == sorted(seen) and (seen[0], seen[-1]) == (0, 1) and len(set(seen)) > 3

    def cancel(done):
        if done > 0.3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        NaiveBayesCCCNLearner(method)(heart, progress_callback=cancel)


@pytest.mark.parametrize("seed", range(5))
def test_noise_that_shows_only_in_all_classes_together(iris, seed):
    assert fit(flipped(iris, 0.7 * np.eye(3) + 0.1, seed)).noise.verdict.startswith("About")
    assert NaiveBayesCCCNLearner(seed=seed)(iris).noise.verdict.startswith("No evidence of noise")


def test_without_an_estimate_it_is_no_worse_than_plain_naive_bayes():
    leads = []
    for seed in range(30):
        clean = independent(1060, seed, shares=(0.4, 0.6))
        noisy = flipped(clean[:60], (0.2, 0.5), seed)
        models = fit(noisy), NaiveBayesCCCNLearner("formula", noise=0)(noisy)
        leads.append(np.subtract(*(accuracy(model, clean[60:]) for model in models)))
    assert np.mean(leads) > -0.015
