import pickle

import numpy as np
import pytest
from Orange import classification, modelling
from Orange.classification import KNNLearner, Learner, LogisticRegressionLearner, NaiveBayesLearner
from Orange.modelling import GBLearner, RandomForestLearner
from Orange.preprocess import Discretize, Impute, Normalize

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


STOCK = [
    getattr(modelling, name, None) or getattr(classification, name)
    for name in [
        "SGDLearner",
        "KNNLearner",
        "TreeLearner",
        "RandomForestLearner",
        "SVMLearner",
        "GBLearner",
        "SklAdaBoostLearner",
        "NNLearner",
        "ConstantLearner",
        "NaiveBayesLearner",
        "LogisticRegressionLearner",
        "CN2Learner",
    ]
]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", STOCK)
@pytest.mark.parametrize("steps", [None, [Impute(), Normalize()]], ids=["plain", "preprocessed"])
@pytest.mark.slow
def test_every_stock_classifier_can_be_corrected(iris, kind, steps):
    base = kind(preprocessors=steps and [*steps, *[Discretize()] * (kind is NaiveBayesLearner)])
    noisy = flipped(iris, 0.7 * np.eye(3) + 0.1)[::2]
    assert accuracy(NoiseCorrectedLearner(base)(noisy), iris) >= min(accuracy(base(noisy), iris) - 0.12, 0.75)


def test_the_bases_abilities_pass_through(heart):
    learner = NoiseCorrectedLearner(modelling.RandomForestLearner(n_estimators=5, random_state=0))
    (parameter,) = learner.fitted_parameters
    refitted = type(learner)(**learner.params | {parameter.name: 3})  # as Parameter Fitter does
    assert len(refitted(heart).base_model.trees) == 3 and learner.params[parameter.name] == 5
    scores = learner.score_data(heart)[0]
    assert (
        scores.shape == (13,)
        and scores[heart.domain.index("chest pain")] > scores[heart.domain.index("fasting blood sugar > 120")]
    )


def test_it_stays_uncorrected_where_every_row_would_get_one_class():
    data = table(np.random.default_rng(0).normal(size=(40, 3)), np.arange(40) < 6, numeric=True)
    model = NoiseCorrectedLearner(NaiveBayesLearner(), noise={"0": 0.3})(data)
    assert "labels as they are" in model.noise.repairs[0]
    np.testing.assert_allclose(chances(model, data), chances(NaiveBayesLearner()(data), data))


@pytest.mark.parametrize("seed", range(4))
def test_a_rare_class_keeps_its_rows_where_the_features_say_nothing(seed):
    rng = np.random.default_rng(seed)
    data = table(rng.normal(size=(400, 5)), (rng.random(400) < 0.2).astype(int), numeric=True)
    model = NoiseCorrectedLearner(LogisticRegressionLearner())(data)
    assert model(data, model.Probs)[:, 1].mean() == pytest.approx(data.Y.mean(), abs=0.01)
