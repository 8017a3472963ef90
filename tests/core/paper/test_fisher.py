import numpy as np

from orangecontrib.labelnoise import NaiveBayesCCCNLearner
from tests.data import flipped, holds, independent

ONES = 0.5 + np.outer([-1, 1], np.linspace(0.1, 0.3, 8))


def test_ems_intervals_are_as_wide_as_its_estimates_scatter():
    tables = [flipped(independent(1500, seed, ones=ONES), (0.15, 0.3), seed) for seed in range(80)]
    found = [NaiveBayesCCCNLearner("em")(data).noise for data in tables]
    widths = np.mean([np.ptp(noise.rate_intervals, axis=1) for noise in found], axis=0)
    np.testing.assert_allclose(widths, 2 * 1.96 * np.std([noise.rates for noise in found], axis=0), rtol=0.2)
    assert np.mean([holds(noise.rate_intervals, (0.15, 0.3)) for noise in found]) >= 0.91
