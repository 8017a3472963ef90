import numpy as np
import pytest
from Orange.classification import NaiveBayesLearner
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table
from Orange.data.io import CSVReader, ExcelReader
from Orange.evaluation import CA, CrossValidation, Recall

from orangecontrib.labelnoise import HidePositives, NaiveBayesPULearner, combine_positive_unlabeled, estimate_prior
from orangecontrib.labelnoise.tables.two_class import as_target
from tests.data import (
    add_column,
    chances,
    codes,
    exact,
    flipped,
    holds,
    independent,
    planted,
    table,
    two_rates,
    with_class,
)

METHODS = ["auto", "em", "formula"]


def two_samples(share, seed):
    ones = np.random.default_rng(seed).random((2, 10))
    return independent(1000, seed + 1000, ones=ones, shares=(0, 1)), independent(
        4000, seed + 2000, ones=ones, shares=(1 - share, share)
    )


@pytest.mark.parametrize("seed", range(3))
def test_the_formula_is_exact(seed):
    data, posterior = exact([0.7, 0.3], planted(seed), two_rates(0, 0.6))
    model = NaiveBayesPULearner("1", "formula", smoothing=0)(data)
    prior = model.prior_estimate
    assert (prior.overall_share, prior.label_frequency, prior.unlabeled_share) == pytest.approx(
        (0.3, 0.4, 0.18 / 0.88), abs=1e-9
    )
    np.testing.assert_allclose(chances(model, data), posterior, atol=1e-9)


@pytest.mark.parametrize("method, limit", [("em", 0.02), ("formula", 0.03), ("auto", 0.02)])
@pytest.mark.slow
def test_artificial_data(method, limit):
    errors, held = [], []
    for share in (0.05, 0.3, 0.8):
        for seed in range(8 if method == "auto" else 20):
            positives, pool = two_samples(share, seed)
            prior = estimate_prior(positives, "1", unlabeled=pool, method=method)
            errors.append(abs(prior.unlabeled_share - share))
            held.append(holds(prior.unlabeled_interval, share))
    assert np.mean(errors) <= limit and np.mean(held) >= 0.9
    assert prior.overall_share is prior.overall_interval is prior.label_frequency is None
    assert prior.to_table().X[0, :2].tolist() == [1, 0]


@pytest.mark.parametrize("method", METHODS)
def test_every_form_of_input_gives_the_same_share(heart, method):
    marked = flipped(heart, (0, 0.5)).Y == 1
    plain = heart.transform(Domain(heart.domain.attributes))
    reversed_columns = heart.transform(Domain(heart.domain.attributes[::-1]))
    one_valued = with_class(heart, ("sick",), np.where(marked, 0, np.nan))
    forms = [
        (one_valued, None),
        (with_class(heart, ("sick", "unlabeled"), ~marked), None),
        (with_class(heart, ("0", "sick"), marked), None),
        (with_class(heart, ("a", "sick", "b"), np.where(marked, 1, 2 * (np.arange(303) % 2))), None),
        (plain[marked], reversed_columns[~marked]),
        (one_valued[marked], plain[~marked]),
        (one_valued[marked], one_valued[~marked]),
    ]
    shares = [estimate_prior(data, "sick", unlabeled=pool, method=method).unlabeled_share for data, pool in forms]
    np.testing.assert_allclose(shares, shares[0], atol=1e-9)


def test_unmatched_columns_are_named(heart):
    positives = add_column(heart[heart.Y == 1], ContinuousVariable("extra"), np.zeros(139))
    pool = heart.transform(Domain(heart.domain.attributes[1:]))
    assert "'age' and 'extra'" in estimate_prior(positives, "1", unlabeled=pool).noise.repairs[0]
    with pytest.warns(UserWarning, match="'age' and 'extra'"):
        combined = combine_positive_unlabeled(positives, pool, "1")
    assert combined.X.shape == (442, 12) and combined.Y.sum() == 139
    with pytest.raises(ValueError, match="share no features"):
        estimate_prior(positives, "1", unlabeled=Table("iris"))


def test_probabilities_refer_to_the_table_or_to_the_pool():
    positives, pool = two_samples(0.1, 0)
    model = NaiveBayesPULearner("1")(combined := combine_positive_unlabeled(positives, pool, "1"))
    assert chances(model, pool)[:, 1].mean() == pytest.approx(0.1, abs=0.02)
    one_table = table(combined.X, combined.Y)
    assert chances(NaiveBayesPULearner("1")(one_table), one_table)[:, 1].mean() == pytest.approx(1400 / 5000, abs=0.02)


@pytest.mark.parametrize("way", ["xlsx", "csv", "plain csv"])
def test_two_tables_stay_two_through_a_file_and_a_merge(tmp_path, way):
    positives, pool = two_samples(0.1, 0)
    combined = combine_positive_unlabeled(positives[:400], pool[:1000], "1")
    path = str(tmp_path / f"both.{way.split()[-1]}")
    (ExcelReader if way == "xlsx" else CSVReader).write(path, combined, with_annotations=way != "plain csv")
    read = as_target(read := Table(path), read.domain["y"])
    read.attributes = {}  # as Merge Data leaves them
    model = NaiveBayesPULearner("1")(read)
    assert chances(model, read[400:])[:, 1].mean() == pytest.approx(pool.Y[:1000].mean(), abs=0.04)
    assert model.prior_estimate.overall_share is None


def test_a_one_valued_class_gets_two_probabilities(heart):
    data = with_class(heart, ("sick",), np.where(flipped(heart, (0, 0.4)).Y == 1, 0, np.nan))
    model = NaiveBayesPULearner("sick")(data)
    assert model.domain.class_var.values == ("sick", "other")
    assert np.mean((chances(model, data)[:, 0] > 0.5) == heart.Y) > 0.75


def test_one_value_of_several_works_in_cross_validation(iris):
    results = CrossValidation(k=3)(
        iris, [NaiveBayesPULearner("Iris-virginica")], preprocessor=HidePositives("Iris-virginica", 0.6)
    )
    assert np.mean((results.predicted[0] == 2) == (results.actual == 2)) > 0.85


@pytest.mark.parametrize("method", METHODS)
def test_a_typed_share_is_used(method):
    positives, pool = two_samples(0.3, 0)
    model = NaiveBayesPULearner("1", method, unlabeled_share=0.25)(combine_positive_unlabeled(positives, pool, "1"))
    assert (
        model.prior_estimate.unlabeled_interval == pytest.approx((0.25, 0.25))
        and "given" in model.prior_estimate.verdict
    )


def test_nothing_to_compare_is_an_error(heart):
    for rows, reason in (heart.Y == 0, "no positives"), (heart.Y == 1, "no unlabeled rows"):
        with pytest.raises(ValueError, match=reason):
            estimate_prior(heart[rows], "1")


@pytest.mark.parametrize("method", METHODS)
def test_five_positives(heart, method):
    prior = estimate_prior(HidePositives("1", 5 / 139, as_unknown=True)(heart), "1", method=method)
    assert (
        "few_of_a_class" in codes(prior) and np.ptp(prior.unlabeled_interval) > 0.5 and "cannot tell" in prior.verdict
    )


@pytest.mark.parametrize("method", METHODS)
def test_a_pool_without_positives(method):
    lows = [
        estimate_prior(positives, "1", unlabeled=pool, method=method).unlabeled_interval[0]
        for positives, pool in (two_samples(0, seed) for seed in range(10))
    ]
    assert np.mean(np.equal(lows, 0)) >= 0.9


@pytest.mark.parametrize("method", METHODS)
def test_positives_from_one_subgroup(method):
    positives, pool = two_samples(0.3, 0)
    region = DiscreteVariable("region", ("north", "south", "east"))
    pool = add_column(pool, region, np.arange(4000) % 3)
    prior = estimate_prior(add_column(positives, region, np.zeros(1000)), "1", unlabeled=pool, method=method)
    assert ["'region'" in str(w) for w in prior.warnings if w.code == "subgroup"] == [True]


def test_a_value_that_only_negatives_take_is_no_subgroup():
    positives, pool = two_samples(0.3, 0)
    sign = DiscreteVariable("sign", ("no", "yes"))
    pool = add_column(pool, sign, (pool.Y == 0) & (np.arange(4000) % 2 == 0))
    assert not estimate_prior(add_column(positives, sign, np.zeros(1000)), "1", unlabeled=pool).warnings


def test_it_beats_stock_naive_bayes_on_recall(heart):
    results = CrossValidation(k=10)(
        heart, [NaiveBayesPULearner("1"), NaiveBayesLearner()], preprocessor=HidePositives("1", 0.5)
    )
    assert Recall(results)[0] > Recall(results)[1] and CA(results)[0] > 0.75


def test_infinities_in_sparse_tables_are_combined_as_missing():
    data = table(np.eye(4), [0, 1, 1, 1], numeric=True).to_sparse().copy()
    with data.unlocked():
        data.X.data[0] = np.inf
    assert np.isnan(combine_positive_unlabeled(data[1:], data[:1], "1").X[3, 0]) and np.isinf(data.X[0, 0])


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("seed", range(5))
def test_fractional_weights_on_a_sparse_table_with_an_empty_column(seed):
    data = independent(300, seed)
    x, weights = np.column_stack([data.X, np.full(300, np.nan)]), np.random.default_rng(seed).lognormal(0, 3, 300)
    dense = table(x, flipped(data, (0, 0.5)).Y, weights=weights, numeric=True)
    shares = [estimate_prior(form, "1", method="formula").unlabeled_share for form in (dense, dense.to_sparse())]
    assert shares[0] == pytest.approx(shares[1])
