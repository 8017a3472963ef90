import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import expit

from orangecontrib.labelnoise.core.progress import silent
from orangecontrib.labelnoise.core.setting import NoiseSetting
from orangecontrib.labelnoise.core.stack.stacking import BlendLoss, fit_blend
from tests.data import independent, table, training_of


@pytest.mark.parametrize(
    "setting, n_rates", [(NoiseSetting.unknown(3), 3), (NoiseSetting.known(0.7 * np.eye(3) + 0.1), 0)]
)
def test_the_gradient_is_that_of_the_loss(setting, n_rates):
    rng = np.random.default_rng(0)
    rows = training_of(independent(50, shares=(0.3, 0.3, 0.4))).rows
    loss = BlendLoss(rng.normal(size=(2, 3, 50)) + [[1], [0], [2]], rows, setting, silent)
    point = rng.uniform(0.1, 0.5, 2 + 3 + n_rates)
    np.testing.assert_allclose(loss(point)[1], approx_fprime(point, lambda p: loss(p)[0]), atol=1e-5)


def test_it_finds_the_true_log_odds_through_the_noise():
    rng = np.random.default_rng(0)
    useful, useless = rng.normal(size=(2, 20_000))
    rows = training_of(
        table(rng.integers(2, size=(20_000, 1)), rng.random(20_000) < 0.1 + 0.7 * expit(3 * useful))
    ).rows
    blend = fit_blend([np.array([0 * score, score]) for score in (useful, useless)], rows, NoiseSetting.unknown(2))
    np.testing.assert_allclose(blend.weights, (3, 0), atol=0.35)
