import numpy as np
import pytest
from scipy.special import expit

from tests.data import table, training_of


def test_the_curve_finds_planted_asymptotes():
    rng = np.random.default_rng(0)
    score = rng.normal(0, 3, 50_000)
    rows = training_of(
        table(rng.integers(2, size=(50_000, 1)), rng.random(50_000) < 0.1 + 0.6 * expit(2 * score - 1))
    ).rows
    curve = fit_curve(score, rows, 1, np.arange(50_000), has_floor=True)
    assert (curve.floor, curve.rate) == pytest.approx((0.1, 0.3), abs=0.01)
    assert curve.rate_interval[0] < 0.3 < curve.rate_interval[1] < curve.rate_interval[0] + 0.04
    assert (curve.picture.slope, curve.picture.offset) == pytest.approx((2, -1), abs=0.15)
