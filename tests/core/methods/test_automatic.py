"""The automatic method is right where it can be, and says so where it cannot."""

from itertools import product

import numpy as np
import pytest
import scipy.sparse as sp
from Orange.classification import NaiveBayesLearner
from Orange.data import ContinuousVariable, DiscreteVariable, Table
from scipy.special import expit
from sklearn.metrics import average_precision_score

from orangecontrib.labelnoise import Audit, NaiveBayesCCCNLearner, find_label_issues, naive_bayes_data
from orangecontrib.labelnoise.core.features.budget import Budget
from orangecontrib.labelnoise.core.matrix import from_rates
from orangecontrib.labelnoise.core.methods import automatic
from orangecontrib.labelnoise.core.stack.scores import Kind
from tests.data import accuracy, add_column, blobs, chances, codes, flipped, holds, independent, relabel, table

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


def kinds_in(audit):
    return {model.source.kind for model in audit.evidence.found.scores.models}


@pytest.mark.parametrize("rates", [(0.1, 0.3), (0.03, 0.1)])
@pytest.mark.slow
def test_the_stacks_intervals_hold_the_truth(rates):
    """Features that depend on each other, as on real tables, so that no mixture can stand in for the stack."""
    held, widths = [], []
    for seed in range(80):
        rng = np.random.default_rng(seed)
        labels = rng.random(700) < 0.4
        x = rng.normal(size=(700, 1)) * rng.uniform(0, 1, 6) + rng.normal(size=(700, 6))
        audit = Audit(flipped(table(x + np.outer(labels, rng.uniform(0.8, 2.4, 6)), labels, numeric=True), rates, seed))
        assert len(kinds_in(audit)) > 1
        held.append(
            [*holds(audit.noise.rate_intervals, rates), holds(audit.noise.overall_interval, np.dot((0.6, 0.4), rates))]
        )
        widths.append(width(audit.noise))
    assert np.mean(held, axis=0).min() >= 0.86 and np.mean(held) >= 0.92 and np.mean(widths) < 0.2


def test_an_exact_mixture_narrows_the_intervals_of_classes_that_overlap(monkeypatch):
    ones = 0.5 + np.outer([-1, 1], np.linspace(0.1, 0.25, 10))
    tables = [flipped(independent(1000, seed, ones=ones), (0.1, 0.3), seed) for seed in range(6)]
    exact = np.mean([width(fit(data).noise) for data in tables])
    monkeypatch.setattr(automatic, "is_naive_bayes", lambda *_: False)
    assert exact < 0.7 * np.mean([width(fit(data).noise) for data in tables])


def test_an_exact_mixtures_intervals_hold_the_truth():
    fits = [fit(flipped(independent(1000, seed), (0.1, 0.3), seed)).noise for seed in range(25)]
    assert np.mean([holds(noise.rate_intervals, (0.1, 0.3)) for noise in fits]) >= 0.9
    assert np.mean([width(noise) for noise in fits]) < 0.12


@pytest.mark.parametrize("classes", [2, 3])
def test_features_with_no_signal(classes):
    """A test of significance lets one table in a hundred through; those must not get a figure either."""
    found = []
    for seed in range(25):
        rng = np.random.default_rng(seed)
        model = fit(data := table(rng.normal(size=(300, 6)), rng.integers(classes, size=300), numeric=True))
        assert "cannot be estimated" in model.noise.verdict and not model.noise.determined.any()
        found.append(
            [model.noise.basis == "none", width(model.noise).min() > 0.4, chances(model, data).std(axis=0).max() < 0.15]
        )
    assert np.mean(found, axis=0).min() >= 0.88


def test_a_weak_signal_is_named_and_gives_no_figure():
    found = [fit(blobs(200, seed, apart=0.2)).noise for seed in range(25)]
    weak = [noise for noise in found if "weak_signal" in codes(noise)]
    assert weak and all("cannot be estimated" in noise.verdict and not noise.determined.any() for noise in weak)


def test_too_few_rows():
    found = [fit(flipped(independent(n, seed), (0.2, 0.3), seed)).noise for n in (20, 35, 50) for seed in range(6)]
    assert all("Too few rows" in noise.verdict and not noise.determined.any() for noise in found)
    assert np.mean([holds(noise.rate_intervals, (0.2, 0.3)) for noise in found]) >= 0.8


@pytest.mark.parametrize("method", ["auto", "em", "formula"])
@pytest.mark.parametrize("columns, code", [([0], "no_signal"), ([0, 0, 0], "no_signal"), ([0, 1], "dependent")])
def test_too_few_features(method, columns, code):
    data = flipped(independent(1000, ones=[[0.1, 0.2], [0.9, 0.8]]), (0.1, 0.2))
    noise = NaiveBayesCCCNLearner(method)(table(data.X[:, columns], data.Y)).noise
    assert (code in codes(noise)) == (noise.basis == "none") == ((method, code) != ("auto", "dependent"))


@pytest.mark.parametrize("name", ["heart_disease", None])
def test_doubling_a_table_of_distinct_rows_changes_nothing(name):
    data = flipped(Table(name) if name else blobs(400), (0.1, 0.3))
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
def test_a_leak_is_left_out_of_the_estimate(heart, kind, rates, storage):
    data = flipped(heart, rates)
    data = data[np.argsort(data.Y, kind="stable")]
    column = DiscreteVariable("leak", ("n", "y")) if kind == "copy" else ContinuousVariable("leak")
    noise = fit(storage(add_column(data, column, np.arange(len(data)) if kind == "row number" else data.Y))).noise
    assert [repair[-7:] for repair in noise.repairs] == ["'leak'."]
    assert noise.overall_rate == pytest.approx(fit(data).noise.overall_rate, abs=0.05)


def test_features_that_say_nothing_leave_the_commoner_label_in_the_lead():
    found = []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        data = table(rng.normal(size=(1300, 3)), rng.random(1300) < 0.3, numeric=True)
        found.append(np.mean(fit(data[:300])(data[300:]) == data.Y[300:]))
    assert min(found) > 0.5 and np.mean(found) > 0.67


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


@pytest.mark.parametrize("rates", [(0, 0), (0.1, 0.3)])
@pytest.mark.slow
def test_ordinary_tables_raise_no_false_alarm(heart, iris, rates):
    for seed in range(8):
        three = np.array([[1 - r if i == j else r / 2 for j in range(3)] for i, r in enumerate((*rates, rates[0]))])
        for data in (
            flipped(heart, rates, seed),
            flipped(iris, three, seed),
            flipped(independent(1000, seed), rates, seed),
        ):
            noise = NaiveBayesCCCNLearner(seed=seed)(data).noise
            assert not noise.repairs and not codes(noise) & {"no_signal", "few_rows"}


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
    assert fit(flipped(iris, 0.7 * np.eye(3) + 0.1, seed)).noise.overall_interval[0] > 0.02
    assert NaiveBayesCCCNLearner(seed=seed)(iris).noise.overall_rate == 0


def test_without_an_estimate_it_is_no_worse_than_plain_naive_bayes():
    leads = []
    for seed in range(30):
        clean = independent(1060, seed, shares=(0.4, 0.6))
        noisy = flipped(clean[:60], (0.2, 0.5), seed)
        models = fit(noisy), NaiveBayesCCCNLearner("formula", noise=0)(noisy)
        leads.append(np.subtract(*(accuracy(model, clean[60:]) for model in models)))
    assert np.mean(leads) > -0.015


def by_a_rule(seed, n_rows=700):
    """Four classes that a decision table sets, as in the sets nursery and car."""
    rng = np.random.default_rng(seed)
    x = rng.integers(4, size=(n_rows, 6))
    return table(x, np.minimum(np.minimum(x[:, 0] + x[:, 1], x[:, 2] + x[:, 3] + 1) * (x[:, 4] > 0) // 2, 2))


def outcomes(seed):
    """Right labels, of which the features say little, as in the set haberman."""
    rng = np.random.default_rng(seed)
    x = np.column_stack([rng.normal(size=(300, 2)), rng.poisson(rng.gamma(0.4, 8, 300))])
    return table(x, rng.random(300) < np.where(x[:, 2] > 3, 0.5, 0.15), numeric=True)


def a_risk_that_several_features_show(seed):
    """Right labels, which are four times as common in one subgroup, as in the set wilms."""
    rng = np.random.default_rng(seed)
    at_risk = rng.random(3000) < 0.15
    x = np.column_stack([at_risk, 3 * at_risk + rng.normal(size=3000), rng.normal(size=(3000, 2))])
    return table(x, rng.random(3000) < np.where(at_risk, 0.28, 0.07), numeric=True)


@pytest.mark.parametrize(
    "make",
    [
        by_a_rule,
        outcomes,
        a_risk_that_several_features_show,
        lambda _: Table("titanic"),
        lambda _: Table("heart_disease"),
    ],
)
def test_clean_labels_get_no_claim_of_noise_unless_overlap_is_named(make):
    for seed in range(5):
        noise = NaiveBayesCCCNLearner(seed=seed)(make(seed)).noise
        assert (
            noise.overall_rate < 0.005
            or ("overlap" in codes(noise) or noise.basis == "none")
            and not noise.determined.any()
        )


@pytest.mark.parametrize("seed", range(4))
def test_a_class_that_is_the_xor_of_two_features(seed):
    x = np.random.default_rng(seed).uniform(-1, 1, (800, 4))
    clean = table(x, x[:, 0] * x[:, 1] > 0, numeric=True)
    audit = Audit(noisy := flipped(clean, (0.1, 0.1), seed), seed=seed)
    wrong = noisy.Y != clean.Y
    assert audit.noise.overall_rate == pytest.approx(wrong.mean(), abs=0.03) and "interactions" in codes(audit.noise)
    assert average_precision_score(wrong, audit.ranking.suspicion) > 0.9


@pytest.mark.parametrize("spread", [0.4, 1.5])
@pytest.mark.slow
def test_ordered_grades_get_intervals_that_hold_or_are_undetermined(spread):
    sound = []
    for seed in range(10):
        rng = np.random.default_rng(seed)
        grades = rng.integers(5, size=1000)
        step = np.where(grades == 0, 1, np.where(grades == 4, -1, rng.choice([-1, 1], 1000)))
        labels = grades + step * (rng.random(1000) < 0.2)
        noise = fit(table(grades[:, None] + rng.normal(0, spread, (1000, 6)), labels, numeric=True)).noise
        sound.append(holds(noise.rate_intervals, 0.2) | ~noise.determined)
        assert spread > 1 or noise.determined.all()
    assert np.mean(sound) >= 0.9


def test_intervals_of_several_classes_hold():
    matrix = np.array([[0.9, 0.1, 0, 0], [0.05, 0.75, 0.1, 0.1], [0, 0, 0.8, 0.2], [0.05, 0.05, 0.05, 0.85]])
    found = [fit(flipped(blobs(600, seed, n_classes=4, apart=1.5), matrix, seed)).noise for seed in range(15)]
    assert np.mean([holds(noise.rate_intervals, 1 - matrix.diagonal()) for noise in found]) >= 0.9


def test_another_seed_or_order_of_columns_moves_the_count_little():
    noisy, counts = flipped(blobs(700, features=12, apart=0.9), (0.2, 0.2)), []
    for seed in range(6):
        columns = np.random.default_rng(seed).permutation(12)
        audit = Audit(table(noisy.X[:, columns], noisy.Y, numeric=True), seed=seed)
        counts.append(np.sum(audit.ranking.p_wrong > 0.5))
        assert audit.noise.overall_rate > 0.1
    assert np.ptp(counts) < 0.2 * np.mean(counts)


@pytest.mark.parametrize("seed", range(3))
def test_columns_that_are_mostly_zero_speak_through_their_amounts(seed):
    rng = np.random.default_rng(seed)
    labels = rng.integers(2, size=2000)
    data = table(
        (rng.random((2000, 40)) < 0.08) * rng.lognormal(2 + 1.5 * labels[:, None], 0.5, (2000, 40)),
        labels,
        numeric=True,
    )
    assert accuracy(fit(data[:1200]), data[1200:]) > accuracy(NaiveBayesLearner()(data[:1200]), data[1200:]) - 0.01


@pytest.mark.parametrize("rule", ["additive", "xor"])
def test_a_long_table_is_read_through_samples(monkeypatch, rule):
    for name, value in ("evidence_rows", 8000), ("stacking_rows", 3000), ("pilot_rows", 1000), ("kernel_rows", 700):
        monkeypatch.setattr(Budget, name, value)
    x = np.random.default_rng(0).normal(size=(15_000, 5))
    clean = table(x, x[:, 0] * x[:, 1] > 0 if rule == "xor" else x.sum(axis=1) > 0, numeric=True)
    audit = Audit(noisy := flipped(clean, (0.1, 0.3)))
    assert np.abs(audit.noise.rates - (0.1, 0.3)).max() < 0.03
    assert audit.ranking.p_wrong.sum() == pytest.approx((noisy.Y != clean.Y).sum(), rel=0.1)
    assert bool(audit.evidence.found.scores.models_of(Kind.FLEXIBLE)) == (rule == "xor")


@pytest.mark.slow
def test_many_classes_that_overlap_do_not_add_up_to_noise():
    """Half of the rows are nearer to another class's centre. A prior's slight push must not count 30 times."""
    errors = []
    for seed in range(4):
        clean = blobs(1500, seed, features=10, n_classes=30, apart=0.9)
        for rate in (0, 0.1):
            noise = fit(flipped(clean, from_rates(np.full(30, rate)), seed)).noise
            errors.append(abs(noise.overall_rate - rate))
    assert np.mean(errors) < 0.04 and max(errors) < 0.1


def test_many_small_classes_rank_better_without_bends(monkeypatch):
    hidden = blobs(3000, features=20, n_classes=80, apart=0.7)
    clean = table(hidden.X @ np.random.default_rng(0).normal(size=(20, 20)), hidden.Y, numeric=True)
    noisy = flipped(clean, from_rates(np.full(80, 0.1)))
    straight = average_precision_score(noisy.Y != clean.Y, Audit(noisy).ranking.suspicion)
    monkeypatch.setattr(Budget, "discriminant_columns_with_bends", 600)
    assert straight > average_precision_score(noisy.Y != clean.Y, Audit(noisy).ranking.suspicion) + 0.03


@pytest.mark.parametrize("seed", range(3))
def test_one_class_of_ten_that_is_taken_for_another(seed):
    matrix = np.eye(10)
    matrix[1, [1, 7]] = 0.67, 0.33
    noise = fit(flipped(blobs(1500, seed, features=10, n_classes=10, apart=1.6), matrix, seed)).noise
    assert np.abs(noise.matrix - matrix).max() < 0.1 and np.delete(noise.rates, 1).max() < 0.01


def test_the_rates_on_a_checkerboard():
    """Only trees and the kernel see it, and their scores are bounded."""
    found = []
    for seed in range(8):
        x = np.random.default_rng(seed).random((1500, 2))
        clean = table(x, np.floor(3 * x).sum(axis=1) % 2, numeric=True)
        noise = fit(flipped(clean, (0.1, 0.1), seed)).noise
        found.append([noise.overall_rate, holds(noise.overall_interval, 0.1), np.ptp(noise.overall_interval)])
    rate, held, wide = np.mean(found, axis=0)
    assert rate == pytest.approx(0.1, abs=0.015) and held >= 0.85 and wide < 0.06, found


@pytest.mark.parametrize("rates", [(0.5, 0.2), (0.2, 0.5)])
def test_on_small_real_tables_it_does_not_lose_to_plain_naive_bayes(heart, rates):
    leads = []
    for data, seed in product((heart, Table("titanic")), range(25)):
        rows = np.random.default_rng(seed).permutation(len(data))
        noisy, test = flipped(data[rows[:200]], rates, seed), data[rows[200:]]
        leads.append(accuracy(fit(noisy), test) - accuracy(NaiveBayesLearner()(noisy), test))
    assert np.mean(leads) > -np.std(leads) / np.sqrt(len(leads))
