import numpy as np
import pytest

from orangecontrib.labelnoise.core.intervals import central
from orangecontrib.labelnoise.core.noise.draws import NoiseDraws
from orangecontrib.labelnoise.core.setting import KnownShares
from tests.data import two_rates

THREE = np.array([[0.8, 0.2, 0.0], [0.1, 0.7, 0.2], [0.0, 0.05, 0.95]])
VAGUE = NoiseDraws(np.random.default_rng(0).uniform(0, 0.45, (2, 4000)), np.eye(2))


def test_a_stated_matrix_is_one_draw():
    draws, shares = NoiseDraws.stated(THREE), np.array([0.2, 0.3, 0.5])
    np.testing.assert_allclose(draws.representatives(), [THREE], atol=1e-9)
    np.testing.assert_allclose(draws.class_shares(100 * shares @ THREE)[:, 0], shares)


def test_draws_within_intervals_have_those_quantiles():
    intervals = np.array([[0.08, 0.2], [0.2, 0.33]])
    draws = NoiseDraws.within(two_rates(0.1, 0.3), intervals, 20_000, np.random.default_rng(0))
    np.testing.assert_allclose(central(draws.rates), intervals, atol=0.004)


def test_a_known_share_puts_the_rates_on_a_line():
    kept = VAGUE.take(VAGUE.given(KnownShares.of(np.array([0.7, 0.3]), 1000), np.ones(2)))
    label_share = 0.7 * kept.rates[0] + 0.3 * (1 - kept.rates[1])
    assert label_share.mean() == pytest.approx(0.5, abs=0.02) and label_share.std() < 0.02


def test_a_share_that_no_draw_agrees_with_does_not_narrow_them_to_a_few():
    narrow = NoiseDraws(VAGUE.rates / 4, np.eye(2))
    assert len(np.unique(narrow.given(KnownShares.of(np.array([0.99, 0.01]), 10**6), np.ones(2)))) >= 80


def test_representatives_span_a_wide_posterior():
    difference = VAGUE.representatives() @ [0, 1]
    assert len(difference) > 4 and np.ptp(difference, axis=0).max() > 0.25
    assert len(NoiseDraws(VAGUE.rates / 100, np.eye(2)).representatives()) == 1
