import numpy as np

from orangecontrib.labelnoise import naive_bayes_data
from orangecontrib.labelnoise.core.paper.formula import unmixed_model
from orangecontrib.labelnoise.core.paper.independence import is_naive_bayes
from orangecontrib.labelnoise.core.setting import NoiseSetting
from tests.data import flipped, independent, training_of, two_rates


def passes(data):
    rows = training_of(flipped(data, (0.1, 0.2))).rows
    return is_naive_bayes(rows, unmixed_model(rows, two_rates(0.1, 0.2), 1), NoiseSetting.unknown(2))


def test_a_mixture_of_independent_features_passes():
    assert np.mean([passes(independent(1000, seed)) for seed in range(20)]) >= 0.9


def test_dependent_features_fail_and_so_do_those_without_classes():
    assert not any(passes(naive_bayes_data(1000, dependence=0.4, seed=seed).train) for seed in range(5))
    assert not any(passes(independent(1000, seed, ones=np.full((2, 10), 0.5))) for seed in range(5))
