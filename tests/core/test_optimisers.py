import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from orangecontrib.labelnoise.core import blend, folds, ridge
from orangecontrib.labelnoise.core.curve import fit_curve
from orangecontrib.labelnoise.core.descent import descend
from orangecontrib.labelnoise.core.progress import silent
from orangecontrib.labelnoise.training import prepare
from tests.data import independent, table


def training(data):
    return prepare(data, 16, None, silent)


def test_descent_solves_each_problem_of_a_batch():
    rng = np.random.default_rng(0)
    roots, targets = rng.normal(size=(3, 20, 6)), rng.normal(size=(3, 6))
    hessians = roots.swapaxes(1, 2) @ roots

    def objective(x):
        gradient = np.einsum("bij,bj->bi", hessians, x - targets)
        return (gradient * (x - targets)).sum(axis=1) / 2, gradient

    np.testing.assert_allclose(
        descend(objective, np.zeros((3, 6)), np.full((3, 6), 20), 100, 1e-14), targets, atol=1e-5
    )


def test_ridge_without_noise_is_logistic_regression():
    prepared = training(independent(800))
    folded = folds.split(prepared.rows, np.random.default_rng(0)).folded
    basis = ridge.make_basis(folded.rows, prepared.positions)
    model = ridge.Ridge(folded, basis).fit(np.eye(2), 2, silent).of_fold(-1)
    x = prepared.rows.codes.score(basis.shapes.toarray()).T
    reference = LogisticRegression(C=4 / basis.variance.sum(), tol=1e-8).fit(x, prepared.rows.labels)
    ours = np.diff(model.scores(prepared.rows.codes), axis=0)[0]
    np.testing.assert_allclose(expit(ours), reference.predict_proba(x)[:, 1], atol=0.02)


def test_the_blends_gradient_is_that_of_its_loss():
    rng = np.random.default_rng(0)
    rows = training(independent(50, shares=(0.3, 0.3, 0.4))).rows
    problem = blend._Problem(
        rng.normal(size=(2, 3, 50)) + [[1], [0], [2]], rows, np.eye(3), np.ones((3, 3), bool), silent
    )
    point = rng.uniform(0.1, 0.5, 2 + 3 + 6)
    np.testing.assert_allclose(
        problem.objective(point)[1], approx_fprime(point, lambda p: problem.objective(p)[0]), atol=1e-5
    )


def test_the_curve_finds_planted_asymptotes():
    rng = np.random.default_rng(0)
    score = rng.normal(0, 3, 50_000)
    rows = training(
        table(rng.integers(2, size=(50_000, 1)), rng.random(50_000) < 0.1 + 0.6 * expit(2 * score - 1))
    ).rows
    curve = fit_curve(score, rows, 1, np.arange(50_000), has_floor=True)
    assert (curve.floor, curve.rate) == pytest.approx((0.1, 0.3), abs=0.01)
    assert curve.rate_interval[0] < 0.3 < curve.rate_interval[1] < curve.rate_interval[0] + 0.04
    assert (curve.picture.slope, curve.picture.offset) == pytest.approx((2, -1), abs=0.15)


def test_copies_share_a_fold_and_natural_repeats_do_not():
    wide = independent(200, features=60, ones=np.full((2, 60), 0.5))
    split = folds.split(training(wide[np.r_[:200, :100]]).rows, np.random.default_rng(0))
    np.testing.assert_array_equal(split.folded.fold[split.home[:100]], split.folded.fold[split.home[200:]])

    narrow = training(independent(2000, ones=np.full((2, 2), 0.5))).rows
    split = folds.split(narrow, np.random.default_rng(0))
    assert len(set(split.folded.fold[split.folded.cluster == 0])) == split.folded.n_folds
    np.testing.assert_array_equal(split.folded.rows.labels[split.home], narrow.labels)
