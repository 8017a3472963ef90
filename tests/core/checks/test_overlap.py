"""The warning of overlap must tell a right estimate from noise that is not there."""

import numpy as np
import pytest

from orangecontrib.labelnoise import NaiveBayesCCCNLearner, naive_bayes_data
from tests.data import codes, flipped, table


@pytest.mark.slow
def test_rates_that_come_back_under_the_papers_assumptions_draw_no_doubt():
    right, doubted = 0, 0
    for seed in range(20):
        noisy = flipped(naive_bayes_data(2000, class_share=0.5, seed=seed).train, (0.1, 0.4), seed)
        noise = NaiveBayesCCCNLearner()(noisy).noise
        if noise.rates == pytest.approx((0.1, 0.4), abs=0.05):
            right += 1
            doubted += "overlap" in codes(noise) or not noise.determined.all()
    assert right >= 15 and doubted <= 1


def test_a_risk_that_steps_with_one_feature_is_doubted():
    """These labels are clean, yet exactly what noise on a rule would give."""
    for seed in range(8):
        rng = np.random.default_rng(seed)
        x = rng.normal(size=(1000, 5))
        labels = rng.random(1000) < np.where(x[:, 0] > 0, 0.8, 0.2)
        noise = NaiveBayesCCCNLearner()(table(x, labels.astype(int), numeric=True)).noise
        assert noise.overall_rate > 0.1 and "overlap" in codes(noise) and not noise.determined.any()
