import numpy as np
import pytest
from Orange.data import DiscreteVariable, Domain
from sklearn.naive_bayes import CategoricalNB

from orangecontrib.labelnoise import NaiveBayesCCCNLearner
from orangecontrib.labelnoise.core.paper import em, formula
from tests.data import (
    accuracy,
    blobs,
    chances,
    codes,
    exact,
    flipped,
    holds,
    independent,
    planted,
    table,
    training_of,
    two_rates,
)

METHODS = ["auto", "em", "formula", "unlabeled"]
THREE = np.array([[0.8, 0.2, 0.0], [0.1, 0.7, 0.2], [0.0, 0.05, 0.95]])


@pytest.mark.parametrize("method", ["formula", "unlabeled"])
@pytest.mark.parametrize("rates", [(0.2, 0.5), (0.3, 0), (0, 0.4), (0, 0), (0.05, 0.85)])
@pytest.mark.parametrize("seed", range(3))
def test_exact_distributions_give_the_planted_parameters(method, rates, seed):
    data, posterior = exact([0.35, 0.65], planted(seed), two_rates(*rates))
    model = NaiveBayesCCCNLearner(method, smoothing=0)(data)
    np.testing.assert_allclose(model.noise.rates, rates, atol=1e-9)
    np.testing.assert_allclose(model.noise.class_shares, [0.35, 0.65], atol=1e-9)
    np.testing.assert_allclose(chances(model, data), posterior, atol=1e-9)


def test_the_steady_form_is_exact_too():
    rows = training_of(exact([0.35, 0.65], planted(0), two_rates(0.2, 0.5))[0], 4).rows
    matrix = formula.matrix_from_mixing(*formula.steady_mixing(rows, debias=False), rows.label_totals)
    np.testing.assert_allclose(matrix, two_rates(0.2, 0.5), atol=1e-9)


def test_known_noise_unmixes_three_classes_exactly():
    data, posterior = exact([0.2, 0.3, 0.5], planted(0, classes=3), THREE)
    model = NaiveBayesCCCNLearner("formula", noise=THREE, smoothing=0)(data)
    np.testing.assert_allclose(chances(model, data), posterior, atol=1e-9)


@pytest.mark.parametrize("method", ["formula", "em"])
@pytest.mark.parametrize("shares", [(0.3, 0.7), (0.2, 0.3, 0.5)])
def test_no_noise_is_standard_naive_bayes(method, shares):
    data = independent(300, shares=shares)
    reference = CategoricalNB(alpha=0.7).fit(data.X, data.Y).predict_proba(data.X)
    np.testing.assert_allclose(
        chances(NaiveBayesCCCNLearner(method, noise=0, smoothing=0.7)(data), data), reference, atol=1e-9
    )


@pytest.mark.parametrize("seed", range(5))
def test_ems_objective_never_falls(seed, heart, iris):
    for data in (
        flipped(independent(300, seed), (0.2, 0.4), seed),
        flipped(heart, (0.1, 0.3), seed),
        flipped(iris, THREE, seed),
    ):
        trace = NaiveBayesCCCNLearner("em")(data).trace
        assert len(trace.objective) > 1 and np.diff(trace.objective).min() > -1e-9
        assert trace.stopped == "converged"


def test_em_says_when_it_ran_out_of_iterations(monkeypatch, heart):
    monkeypatch.setattr(em, "MOST_ITERATIONS", 2)
    model = NaiveBayesCCCNLearner("em")(heart)
    assert model.trace.stopped == "iteration limit" and "not_converged" in codes(model.noise)
    np.testing.assert_allclose(model.trace.rates[-1], model.noise.rates)


@pytest.mark.parametrize("method", ["em", "auto"])
def test_a_full_matrix_of_three_classes_is_recovered(method):
    noise = NaiveBayesCCCNLearner(method)(flipped(independent(6000, features=15, shares=(0.3, 0.3, 0.4)), THREE)).noise
    np.testing.assert_allclose(noise.matrix, THREE, atol=0.03)
    assert holds(noise.rate_intervals, 1 - THREE.diagonal()).all() and np.ptp(noise.rate_intervals, axis=1).max() < 0.07


@pytest.mark.parametrize("method", METHODS)
def test_the_order_of_class_values_changes_nothing(method, heart):
    data = flipped(heart, (0.1, 0.3))
    swapped = data.transform(Domain(data.domain.attributes, DiscreteVariable("diameter narrowing", ("1", "0"))))
    assert (swapped.Y == 1 - data.Y).all()
    first, second = map(NaiveBayesCCCNLearner(method), (data, swapped))
    np.testing.assert_allclose(first.noise.matrix, second.noise.matrix[::-1, ::-1], atol=1e-12)
    np.testing.assert_allclose(chances(first, data), chances(second, swapped)[:, ::-1], atol=1e-12)


@pytest.mark.parametrize("method", METHODS)
def test_a_weight_of_two_equals_a_repeated_row(method, heart):
    for data in flipped(heart, (0.1, 0.3)), flipped(independent(400), (0.1, 0.3)):
        repeated, weighted = data[np.r_[: len(data), :100]], data.copy()
        with weighted.unlocked():
            weighted.set_weights(np.where(np.arange(len(data)) < 100, 2, 1))
        first, second = map(NaiveBayesCCCNLearner(method), (repeated, weighted))
        np.testing.assert_allclose(first.noise.matrix, second.noise.matrix, atol=1e-5)
        np.testing.assert_allclose(chances(first, data), chances(second, data), atol=1e-5)


@pytest.mark.parametrize("method", METHODS)
def test_missing_values_do_not_bias_the_rates(method):
    data = flipped(independent(60_000, ones=[[0.2] * 10, [0.8] * 10]), (0.2, 0.5))
    holed = table(np.where(np.random.default_rng(1).random(data.X.shape) < 0.2, np.nan, data.X), data.Y)
    np.testing.assert_allclose(NaiveBayesCCCNLearner(method)(holed).noise.rates, (0.2, 0.5), atol=0.012)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.slow
def test_ten_thousand_features_with_holes(method):
    both = independent(500, features=10_000)
    clean, test = both[:400], both[400:]
    x = np.where(np.random.default_rng(1).random(clean.X.shape) < 0.2, np.nan, clean.X)
    noisy = flipped(table(x, clean.Y), (0.1, 0.3))
    model = NaiveBayesCCCNLearner(method)(noisy)
    assert np.isfinite(chances(model, test)).all() and accuracy(model, test) == 1
    flips = [np.mean(noisy.Y[c == clean.Y] != c) for c in (0, 1)]
    # With 400 rows "auto" cannot test independence, so it cannot rule out that two clusters simply overlap.
    np.testing.assert_allclose(model.noise.rates, flips, atol=0.06 if method == "auto" else 0.03)


@pytest.mark.parametrize("method", ["em", "formula", "unlabeled"])
def test_dependent_features_are_named(method):
    data = independent(2000)
    x = data.X.copy()
    x[:, 7] = np.where(np.random.default_rng(5).random(2000) < 0.8, x[:, 2], x[:, 7])
    noise = NaiveBayesCCCNLearner(method)(flipped(table(x, data.Y), (0.1, 0.2))).noise
    (warning,) = noise.warnings
    assert warning.code == "dependent" and "'x2' and 'x7'" in str(warning) and "automatic" in str(warning)
    assert not noise.determined.any()


def test_independent_features_are_seldom_called_dependent():
    fits = [NaiveBayesCCCNLearner("em")(flipped(independent(1000, seed), (0.1, 0.3), seed)) for seed in range(40)]
    assert sum(bool(model.noise.warnings) for model in fits) <= 1


@pytest.mark.parametrize(
    "arguments, data, reason",
    [
        ({"method": "formula"}, independent(60, shares=(0.3, 0.3, 0.4)), "'em'"),
        ({"method": "unlabeled"}, independent(60, shares=(0.3, 0.3, 0.4)), "two classes"),
        ({"method": "unlabeled"}, independent(60, features=2), "three features"),
        ({"noise": {"0": 0.4, "1": 0.6}}, independent(60), "sum to 1.00"),
        ({"noise": 0.7}, independent(60), "sum to 1.40"),
        ({"noise": 2 / 3}, independent(60, shares=(0.3, 0.3, 0.4)), "nothing to learn"),
        ({"method": "magic"}, independent(60), "no method"),
        ({"smoothing": -1}, independent(60), "smoothing"),
    ],
)
def test_refusals_give_the_reason(arguments, data, reason):
    with pytest.raises(ValueError, match=reason):
        NaiveBayesCCCNLearner(**arguments)(data)


def test_em_in_pieces_equals_em_in_one(monkeypatch, iris):
    whole = NaiveBayesCCCNLearner("em")(noisy := flipped(iris, 0.7 * np.eye(3) + 0.1))
    monkeypatch.setattr("orangecontrib.labelnoise.core.paper.em.PIECE_CELLS", 60)
    np.testing.assert_allclose(NaiveBayesCCCNLearner("em")(noisy).trace.objective, whole.trace.objective)


@pytest.mark.parametrize("seed", range(3))
def test_em_says_when_a_table_is_too_wide_for_it(seed):
    noise = NaiveBayesCCCNLearner("em")(flipped(blobs(100, seed, features=2000, apart=0.3), (0.18, 0.18), seed)).noise
    (warning,) = (str(warning) for warning in noise.warnings if warning.code == "few_rows")
    assert "automatic method" in warning and not noise.determined.any() and noise.basis == "none"


def test_the_formula_says_when_a_table_is_too_small_for_it():
    for seed in range(5):
        ones = 0.5 + np.outer([-1, 1], np.random.default_rng(seed).uniform(0.07, 0.14, 9))
        small, large = (
            NaiveBayesCCCNLearner("formula")(flipped(independent(n, seed, ones=ones), (0.2, 0.5))).noise
            for n in (400, 400_000)
        )
        assert "few_rows" in codes(small) - codes(large) and np.abs(large.rates - (0.2, 0.5)).max() < 0.03
