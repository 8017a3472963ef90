import numpy as np
import pytest
from Orange.classification import NaiveBayesLearner
from Orange.data import DiscreteVariable, Table
from Orange.evaluation import CrossValidation

from orangecontrib.labelnoise import HidePositives, LabelNoise, NaiveBayesCCCNLearner
from orangecontrib.labelnoise.tables.noise_table import resolve_noise
from tests.data import HUNDRED_EACH, confusion, flipped, relabel, two_rates, with_class


def test_exact_counts():
    noisy = LabelNoise({"0": 0.1, "1": 0.3})(HUNDRED_EACH)
    assert confusion(HUNDRED_EACH, noisy) == [[90, 10], [30, 70]]
    assert noisy.domain is HUNDRED_EACH.domain and np.array_equal(noisy.X, HUNDRED_EACH.X)
    assert confusion(HUNDRED_EACH, LabelNoise(1)(HUNDRED_EACH)) == [[0, 100], [100, 0]]


def test_independent_draws_are_binomial():
    counts = [
        confusion(HUNDRED_EACH, LabelNoise(0.3, exact=False, seed=seed)(HUNDRED_EACH))[0][1] for seed in range(300)
    ]
    assert np.mean(counts) == pytest.approx(30, abs=1) and np.var(counts) == pytest.approx(21, rel=0.25)


def test_wrong_labels_spread_over_the_classes_that_occur(iris):
    assert confusion(iris, LabelNoise({"Iris-setosa": 0.2})(iris)) == [[40, 5, 5], [0, 50, 0], [0, 0, 50]]
    assert confusion(iris[50:], LabelNoise(0.2)(iris[50:])) == [[0, 0, 0], [0, 40, 10], [0, 10, 40]]


def test_blank_labels_stay_blank():
    data = relabel(HUNDRED_EACH, np.where(np.arange(200) % 2, np.nan, HUNDRED_EACH.Y))
    np.testing.assert_array_equal(np.isnan(LabelNoise(0.9)(data).Y), np.isnan(data.Y))


def test_folds_get_different_but_repeatable_flips(iris):
    noise, first, second = LabelNoise(0.3), iris[np.arange(150) % 2 == 0], iris[np.arange(150) % 2 == 1]
    assert (first.Y == second.Y).all() and (noise(first).Y != noise(second).Y).any()
    np.testing.assert_array_equal(noise(iris).Y, noise(Table("iris")).Y)
    assert (noise(iris).Y != LabelNoise(0.3, seed=1)(iris).Y).any()


def test_cross_validation_keeps_test_labels_clean(heart):
    results = CrossValidation(k=3)(heart, [NaiveBayesLearner()], preprocessor=LabelNoise(1))
    np.testing.assert_array_equal(results.actual, heart.Y[results.row_indices])
    assert np.mean(results.predicted[0] == results.actual) < 0.25


def test_hiding_positives(iris):
    assert confusion(HUNDRED_EACH, HidePositives("1", 0.3)(HUNDRED_EACH)) == [[100, 0], [70, 30]]
    hidden = HidePositives("Iris-versicolor", 0.4, as_unknown=True)(iris)
    assert np.isnan(hidden.Y).sum() == 130 and (iris.Y[hidden.Y == 1] == 1).sum() == 20


@pytest.mark.parametrize("suffix", ["tab", "csv", "xlsx"])
def test_every_form_of_noise_states_the_same(heart, tmp_path, suffix):
    estimate = NaiveBayesCCCNLearner()(flipped(heart, (0.1, 0.3))).noise
    estimate.to_table().save(str(path := tmp_path / f"noise.{suffix}"))
    forms = [estimate, estimate.to_table(), estimate.to_table()[::-1], Table(str(path)), estimate.matrix.tolist()]
    for form in [*forms, dict(zip(estimate.classes, estimate.rates, strict=True))]:
        np.testing.assert_allclose(
            resolve_noise(form, heart.domain.class_var, np.ones(2, bool)).matrix, estimate.matrix, atol=1e-3
        )
    swapped = resolve_noise(estimate, DiscreteVariable("y", ("1", "0")), np.ones(2, bool))
    np.testing.assert_allclose(swapped.matrix, estimate.matrix[::-1, ::-1])
    np.testing.assert_allclose(swapped.intervals, estimate.rate_intervals[::-1])


def test_a_noise_table_typed_into_a_plain_file(tmp_path):
    (path := tmp_path / "noise.csv").write_text("class,no,yes\nyes,0.25,0.75\nno,1,0\n")
    stated = resolve_noise(Table(str(path)), DiscreteVariable("y", ("no", "yes")), np.ones(2, bool))
    np.testing.assert_allclose(stated.matrix, two_rates(0, 0.25))


@pytest.mark.parametrize(
    "noise, reason",
    [
        (1.2, "from 0 to 1"),
        (float("nan"), "from 0 to 1"),
        ({"sick": 0.1}, "'sick' is not a value"),
        ([0.1, 0.2], "a row and a column"),
        ([[0.9, 0.3], [0.1, 0.7]], "sum to 1"),
        ("much", "does not state"),
        (Table("iris"), "not a noise table"),
        (NaiveBayesCCCNLearner("em")(Table("titanic")).noise, "stated for the classes 'no' and 'yes'"),
    ],
)
def test_bad_noise_gives_the_reason(heart, noise, reason):
    with pytest.raises(ValueError, match=reason):
        LabelNoise(noise)(heart)


@pytest.mark.parametrize("corruptor", [LabelNoise(0.1), HidePositives("a; b", 0.5)])
def test_a_warning_points_at_the_caller(corruptor):
    with pytest.warns(UserWarning, match="lists of tags") as raised:
        corruptor(with_class(HUNDRED_EACH, ("a", "b", "c", "a; b", "a; c", "b; c"), np.arange(200) % 6))
    assert [warning.filename for warning in raised] == [__file__]
