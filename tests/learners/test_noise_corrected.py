import pickle

import numpy as np
import pytest
from Orange.classification import KNNLearner, Learner, LogisticRegressionLearner, NaiveBayesLearner
from Orange.modelling import GBLearner, RandomForestLearner

from orangecontrib.labelnoise import NoiseCorrectedLearner
from tests.data import accuracy, chances, flipped, table

BASES = [
    LogisticRegressionLearner(),
    RandomForestLearner(random_state=0),
    GBLearner(n_estimators=20, random_state=0),
    KNNLearner(),
    NaiveBayesLearner(),
]


def blobs(seed, n_rows=800):
    rng = np.random.default_rng(seed)
    labels = rng.integers(2, size=n_rows)
    return table(rng.normal(size=(n_rows, 5)) + 1.3 * labels[:, None], labels, numeric=True)


@pytest.mark.parametrize("base", BASES, ids=lambda base: base.name)
def test_it_helps_under_noise_and_does_no_harm_without(base):
    train, test = blobs(0), blobs(1, 4000)
    noisy = flipped(train, (0.1, 0.5))
    model = NoiseCorrectedLearner(base)(noisy)
    assert accuracy(model, test) > max(accuracy(base(noisy), test) + 0.01, 0.88)
    np.testing.assert_allclose(model.noise.rates, (0.1, 0.5), atol=0.08)
    assert accuracy(NoiseCorrectedLearner(base)(train), test) > accuracy(base(train), test) - 0.01
    np.testing.assert_array_equal(chances(pickle.loads(pickle.dumps(model)), test), chances(model, test))


def test_known_noise_of_zero_is_the_base_learner(iris):
    base = LogisticRegressionLearner()
    np.testing.assert_allclose(chances(NoiseCorrectedLearner(base, noise=0)(iris), iris), chances(base(iris), iris))


def test_a_failure_keeps_its_own_message(iris):
    class Broken(Learner):
        def fit(self, X, Y, W=None):
            raise ZeroDivisionError("the kernel is upset")

    with pytest.raises(ValueError, match="'broken' failed: the kernel is upset"):
        NoiseCorrectedLearner(Broken())(iris)
