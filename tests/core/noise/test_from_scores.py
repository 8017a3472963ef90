import numpy as np
import pytest
from scipy.special import expit

from orangecontrib.labelnoise.core.features.folds import Folded
from orangecontrib.labelnoise.core.noise.from_scores import noise_posterior
from orangecontrib.labelnoise.core.randomness import make_rng
from orangecontrib.labelnoise.core.setting import NoiseSetting
from orangecontrib.labelnoise.progress import silent
from tests.data import holds, table, training_of


def posterior_for(score, labels):
    rows = training_of(table(np.arange(len(score))[:, None] % 2, labels)).rows
    folded = Folded(rows, *[np.arange(len(score))] * 3)
    posterior = noise_posterior(
        np.array([0 * score, score]), folded, NoiseSetting.unknown(2), np.eye(2), make_rng(0), silent
    )
    return posterior.summary(rows.label_totals), posterior.draws


def test_it_finds_planted_asymptotes():
    rng = np.random.default_rng(0)
    score = rng.normal(0, 3, 50_000)
    noise = posterior_for(score, rng.random(50_000) < 0.1 + 0.6 * expit(2 * score - 1))[0]
    np.testing.assert_allclose(1 - noise.matrix.diagonal(), (0.1, 0.3), atol=0.01)
    assert holds(noise.intervals, (0.1, 0.3)).all() and np.ptp(noise.intervals, axis=1).max() < 0.04
    assert (noise.plots[0].slope, noise.plots[0].offset) == pytest.approx((2, -1), abs=0.2)


def test_the_overall_interval_holds_and_is_no_sum_of_the_classes():
    held, ratios = [], []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        score = rng.normal(0, 2, 2000)
        noise = posterior_for(score, rng.random(2000) < 0.08 + 0.67 * expit(4 * score))[0]
        held.append(holds(noise.overall_interval, (0.08 + 0.25) / 2))
        ratios.append(np.ptp(noise.overall_interval) / np.ptp(noise.class_shares @ noise.intervals))
    assert np.mean(held) >= 0.87 and np.mean(ratios) < 0.9


def test_a_plain_sigmoid_is_taken_for_clean_labels():
    rng = np.random.default_rng(0)
    scores = rng.normal(0, 2, (20, 2000))
    assert (
        np.mean([posterior_for(score, rng.random(2000) < expit(3 * score))[1].p_noise < 0.5 for score in scores]) >= 0.9
    )
