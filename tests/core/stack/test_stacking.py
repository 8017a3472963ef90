from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import expit, softmax

from orangecontrib.labelnoise.core.setting import KnownShares, NoiseSetting
from orangecontrib.labelnoise.core.stack.stacking import Stacker, StackingLoss
from orangecontrib.labelnoise.progress import silent
from tests.data import independent, table, training_of


@pytest.mark.parametrize("shares", [None, KnownShares.of(np.array([0.6, np.nan, np.nan]), 50)])
@pytest.mark.parametrize(
    "setting, n_rates", [(NoiseSetting.unknown(3), 3), (NoiseSetting.known(0.7 * np.eye(3) + 0.1), 0)]
)
def test_the_gradient_is_that_of_the_loss(setting, n_rates, shares):
    rng = np.random.default_rng(0)
    rows = training_of(independent(50, shares=(0.3, 0.3, 0.4))).rows
    stacker = Stacker(rng.normal(size=(2, 3, 50)) + [[1], [0], [2]], rows)
    loss = StackingLoss(stacker, replace(setting, class_shares=shares), silent, None)
    point = rng.uniform(0.1, 0.5, 2 + 3 + n_rates)
    np.testing.assert_allclose(loss(point)[1], approx_fprime(point, lambda p: loss(p)[0]), atol=1e-5)


def test_it_finds_the_true_log_odds_through_the_noise():
    rng = np.random.default_rng(0)
    useful, useless = rng.normal(size=(2, 20_000))
    labels = rng.random(20_000) < 0.1 + 0.7 * expit(3 * useful)
    rows = training_of(table(rng.integers(2, size=(20_000, 1)), labels)).rows
    found = Stacker([np.array([0 * score, score]) for score in (useful, useless)], rows).fit(NoiseSetting.unknown(2))
    np.testing.assert_allclose(found.weights, (3, 0), atol=0.35)


@pytest.mark.parametrize("share", [0.3, 0.7])
def test_known_shares_settle_what_the_labels_leave_open(share):
    rng = np.random.default_rng(0)
    base = [np.array([np.zeros(100), rng.normal(size=100)])]
    rows = training_of(table(rng.integers(2, size=(100, 1)), np.arange(100) % 2)).rows
    known = KnownShares.of(np.array([1 - share, share]), 100)
    setting = replace(NoiseSetting.known(np.array([[0.55, 0.45], [0.45, 0.55]])), class_shares=known)
    found = softmax(Stacker(base, rows).fit(setting).scores(base), axis=0)
    assert found[1].mean() == pytest.approx(share, abs=0.06)
