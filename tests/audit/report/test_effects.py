import numpy as np
import pytest
from Orange.data import DiscreteVariable, StringVariable
from scipy.special import expit
from sklearn.linear_model import LinearRegression, LogisticRegression

from .tables import checked, covers, labeled, noisy


def logistic(x, y, weights=None):
    return LogisticRegression(C=1e12, tol=1e-12, solver="newton-cholesky").fit(x, y, weights).coef_[0]


@pytest.mark.parametrize("is_weighted", [False, True])
def test_with_every_row_answered_it_is_the_plain_regression(is_weighted):
    rng = np.random.default_rng(0)
    age, site, weights = (
        rng.normal(50, 9, 500),
        rng.integers(3, size=500),
        rng.uniform(1, 3, 500) if is_weighted else None,
    )
    truth = (rng.random(500) < expit((age - 50) / 9 + site - 1)) * 1
    cost, labels = 2 * truth + age / 10 + rng.normal(size=500), noisy(truth, 0.2, rng)
    sites = StringVariable("site"), np.array([*"ABC"])[site]
    audit = checked(labeled(labels, 2, weights, age=age, site=sites, cost=cost), truth, groups="")
    found, x = audit.effects("label", ["age", "site"]), np.c_[age, site == 1, site == 2]
    assert [*found] == ["age", "site=B", "site=C"] and found.outcome == "label=spam"
    assert [one.value for one in found.values()] == pytest.approx(logistic(x, truth, weights), rel=1e-5)
    assert [*found.by_labels.values()] == pytest.approx(logistic(x, labels, weights), rel=1e-5)
    assert found.to_table().get_column("Corrected") == pytest.approx(np.exp(logistic(x, truth, weights)), rel=1e-5)
    assert audit.effects("label", ["age", "site"], target="ham")["age"].value == pytest.approx(-found["age"].value)

    found, plain = audit.effects("cost", ["label", "age"]), LinearRegression().fit(np.c_[age, truth], cost, weights)
    assert [found["age"].value, found["label=spam"].value] == pytest.approx(plain.coef_)


def test_an_effect_that_only_the_labeller_makes_vanishes():
    held, by_labels, widths = [], [], []
    for seed in range(60):
        rng = np.random.default_rng(seed)
        truth, is_new = (rng.random(3000) < 0.3) * 1, rng.integers(2, size=3000)
        labels = truth | (is_new & (rng.random(3000) < 0.3))
        data = labeled(labels, shift=(DiscreteVariable("shift", ("old", "new")), is_new))
        found = checked(data, truth, 200, seed).effects("label", "shift")
        held.append(covers(found["shift=new"], 0))
        by_labels.append(found.by_labels["shift=new"])
        widths.append(np.ptp(found["shift=new"][1:]))
    assert min(by_labels) > 0.6 and np.mean(held) >= 0.92
    assert np.mean(widths) < 2 * 1.96 * np.sqrt(4 / 0.21 / 200)  # that of the answers alone


def test_a_numeric_outcome_with_clusters():
    held, widths = [], []
    for seed in range(60):
        rng = np.random.default_rng(seed)
        ward = np.arange(2000) // 50
        dose, truth = rng.normal(size=40)[ward], (rng.random(2000) < 0.4) * 1
        cost = 2 * truth + dose + rng.normal(size=40)[ward] + rng.normal(size=2000)
        data = labeled(noisy(truth, 0.15, rng), dose=dose, cost=cost, ward=ward * 1.0)
        found = checked(data, truth, 200, seed, groups="ward").effects("cost", ["label", "dose"])
        held.append([covers(found["label=spam"], 2), covers(found["dose"], 1)])
        widths.append([np.ptp(found[term][1:]) for term in ("label=spam", "dose")])
    assert np.mean(held, axis=0).min() >= 0.88 and np.mean(held) >= 0.92
    assert (np.mean(widths, axis=0) < [1.2, 0.9]).all()


@pytest.mark.parametrize(("count", "reason"), [(20, "no figure yet"), (200, "separate"), (None, "separate")])
def test_separation_and_few_answers_give_the_reason(count, reason):
    rng = np.random.default_rng(0)
    dose = rng.integers(2, size=1000)
    truth = dose | (rng.random(1000) < 0.4)
    found = checked(labeled(noisy(truth, 0.1, rng), dose=dose * 1.0), truth, count).effects("label", ["dose"])
    assert np.isnan(found["dose"]).all() and reason in found.reason and found.by_labels["dose"] > 1


def test_a_rare_class_gives_the_reason():
    truth = (np.arange(3000) < 10) * 1
    found = checked(labeled(truth, size=np.arange(3000) % 7.0), truth, 60).effects("label", ["size"])
    assert np.isnan(found["size"].value) and "'label=spam'" in found.reason


def test_blank_cells_are_left_out_and_bad_models_are_refused():
    rng = np.random.default_rng(0)
    truth, size = rng.integers(2, size=200), np.r_[np.full(20, np.nan), rng.normal(size=180)]
    audit = checked(labeled(truth, size=size, twice=2 * size), truth)
    found = audit.effects("label", ["size"])
    assert found["size"].value == pytest.approx(logistic(size[20:, None], truth[20:])[0], rel=1e-5)
    assert "20 rows with a missing value" in found.methods
    for outcome, predictors, text in (
        ("label", ["size", "twice"], "follows from the others"),
        ("size", ["twice"], "nothing to correct"),
        ("label", [], "at least one predictor"),
        ("label", ["weight"], "weight"),
    ):
        with pytest.raises(ValueError, match=text):
            audit.effects(outcome, predictors)
