import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from orangecontrib.labelnoise.core.features.design import PrincipalAxes, make_design
from orangecontrib.labelnoise.core.features.folds import assign_folds
from orangecontrib.labelnoise.core.setting import NoiseSetting
from orangecontrib.labelnoise.core.stack import logistic
from orangecontrib.labelnoise.core.stack.logistic import RidgeLogistic
from orangecontrib.labelnoise.progress import silent
from tests.data import independent, training_of


def test_without_noise_it_is_logistic_regression(monkeypatch):
    monkeypatch.setattr(logistic, "LOG_ODDS_SDS", (2,))
    monkeypatch.setattr(logistic, "TOLERANCE", 1e-6)
    prepared = training_of(independent(800))
    folded = assign_folds(prepared.blind, None, 0).folded
    rows, design = folded.rows, make_design(folded.rows, prepared.positions, 100, 100)
    learner = RidgeLogistic(PrincipalAxes.of(design, rows.codes), 5)
    model = learner.fit(folded, NoiseSetting.known(np.eye(2)), silent)[0].by_fold.of_fold(0)
    x, weights = design.matrix(rows.codes).T, folded.training_weights(5)[0]
    variance = np.average((x**2).sum(axis=1), weights=rows.weights)
    reference = LogisticRegression(C=4 / variance, tol=1e-8).fit(x, rows.labels, weights)
    ours = expit(np.diff(model.scores(rows.codes), axis=0)[0])
    np.testing.assert_allclose(ours, reference.predict_proba(x)[:, 1], atol=0.01)
