import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from orangecontrib.labelnoise.core.progress import silent
from orangecontrib.labelnoise.core.scorers.logistic import RidgeLogistic
from tests.data import independent, training_of


def test_ridge_without_noise_is_logistic_regression():
    prepared = training_of(independent(800))
    folded = split(prepared.rows, np.random.default_rng(0)).folded
    basis = make_basis(folded.rows, prepared.positions)
    model = RidgeLogistic(folded, basis).fit(np.eye(2), 2, silent).of_fold(-1)
    x = prepared.rows.codes.score(basis.shapes.toarray()).T
    reference = LogisticRegression(C=4 / basis.variance.sum(), tol=1e-8).fit(x, prepared.rows.labels)
    ours = np.diff(model.scores(prepared.rows.codes), axis=0)[0]
    np.testing.assert_allclose(expit(ours), reference.predict_proba(x)[:, 1], atol=0.02)
