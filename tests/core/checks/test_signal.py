import numpy as np
import pytest
from scipy.stats import kstest

from orangecontrib.labelnoise.core.checks.signal import labels_follow_features, shuffle_p_value
from orangecontrib.labelnoise.core.features.folds import assign_folds
from tests.data import blobs, table, training_of


def p_value(data, seed):
    prepared = training_of(data)
    return shuffle_p_value(
        assign_folds(prepared.blind, None, 0).folded, prepared.positions, np.random.default_rng(seed)
    )


@pytest.mark.parametrize("copies", [1, 4])
def test_without_a_signal_the_p_value_is_uniform_even_with_dependent_features_and_copies(copies):
    found = []
    for seed in range(60):
        rng = np.random.default_rng(seed)
        data = table(rng.normal(size=(80, 1)) + rng.normal(0, 0.3, (80, 6)), rng.integers(2, size=80), numeric=True)
        found.append(p_value(data[np.tile(np.arange(80), copies)], seed))
    assert kstest(found, "uniform").pvalue > 0.01


def test_a_faint_signal_in_many_features_is_found():
    assert np.median([p_value(blobs(200, seed, features=40, apart=0.2), seed) for seed in range(5)]) < 0.01


def test_the_chi_square_test_keeps_its_level_and_finds_a_signal():
    def share_found(apart):
        return np.mean([labels_follow_features(training_of(blobs(300, s, apart=apart), 4).rows) for s in range(60)])

    assert share_found(0) <= 0.05 and share_found(0.5) >= 0.95
