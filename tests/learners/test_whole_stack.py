import pickle

import numpy as np
import pytest
import sklearn
from Orange.classification import KNNLearner, RandomForestLearner
from Orange.data import DiscreteVariable, Domain

from orangecontrib.labelnoise import NaiveBayesCCCNLearner, NoiseCorrectedLearner
from orangecontrib.labelnoise.core import threads
from orangecontrib.labelnoise.core.features.budget import Budget
from tests.data import accuracy, blobs, chances, checked, codes, flipped, human_labels, relabel, table


def xor(seed, n_rows=800):
    x = np.random.default_rng(seed).uniform(-1, 1, (n_rows, 4))
    return table(x, x[:, 0] * x[:, 1] > 0, numeric=True)


@pytest.mark.parametrize("seed", range(3))
def test_it_learns_an_xor_through_the_noise(seed):
    noisy, test = flipped(xor(seed), (0.1, 0.3), seed), xor(99)
    model = NoiseCorrectedLearner()(noisy)
    assert accuracy(model, test) > max(0.88, accuracy(RandomForestLearner(100, random_state=0)(noisy), test))
    assert accuracy(model.base_model, test) < 0.65
    assert "interactions" in codes(model.base_model.noise) - codes(model.noise)


def test_its_base_model_is_naive_bayes_cccn(heart):
    expected = chances(NaiveBayesCCCNLearner()(heart), heart)
    np.testing.assert_allclose(chances(NoiseCorrectedLearner()(heart).base_model, heart), expected)


def test_it_learns_from_the_answers():
    (labeled, truth), (test, test_truth) = human_labels(600), human_labels(2000, 1)
    without, answered = (
        NoiseCorrectedLearner(verified=name)(checked(labeled, truth, np.arange(300))) for name in ("", "checked")
    )
    assert accuracy(answered, relabel(test, test_truth)) > accuracy(without, relabel(test, test_truth)) + 0.04


def test_it_is_saved_without_scikit_learn_and_takes_any_form_of_the_rows():
    data = flipped(xor(0, 300), (0.1, 0.1))
    model = NoiseCorrectedLearner()(data)
    saved, expected = pickle.dumps(model), chances(model, data)
    assert b"sklearn." not in saved and b"labelnoise.core" not in saved and b"labelnoise.learners" not in saved
    loaded, reordered = pickle.loads(saved), data.transform(Domain(data.domain.attributes[::-1]))
    binned = data.transform(loaded.domain)
    for form in data, reordered, data.to_sparse(), binned, binned.X:
        np.testing.assert_allclose(chances(loaded, form), expected)
    np.testing.assert_allclose(chances(loaded, data[3]), expected[3])
    assert chances(loaded, data[:0]).shape == (0, 2)


def test_values_keep_their_order_and_one_that_never_occurs_is_never_predicted(iris):
    values = ("none", *iris.domain.class_var.values[::-1])
    data = iris.transform(Domain(iris.domain.attributes, DiscreteVariable("iris", values)))
    model = NoiseCorrectedLearner()(data)
    np.testing.assert_allclose(chances(model, data)[:, :0:-1], chances(NoiseCorrectedLearner()(iris), iris))
    assert not chances(model, data)[:, 0].any() and accuracy(model, data) > 0.95


def test_threads_change_no_result(monkeypatch):
    data, found = flipped(blobs(300, n_classes=3), 0.7 * np.eye(3) + 0.1), []
    monkeypatch.setattr(threads, "N_WORKERS", 3)
    for parallel in False, True:
        monkeypatch.setattr(Budget, "is_worth_threads", parallel)
        found.append(chances(NoiseCorrectedLearner()(data), data))
    np.testing.assert_array_equal(*found)


def test_rank_and_parameter_fitter_can_use_it(heart):
    learner = NoiseCorrectedLearner(class_shares={"1": 0.45})
    assert type(learner)(**learner.params).class_shares == {"1": 0.45} and not learner.fitted_parameters
    assert heart.domain.attributes[np.argmin(learner.score_data(heart))].name != "chest pain"
    with pytest.raises(ValueError, match="no parameter 'depth'"):
        NoiseCorrectedLearner(depth=3)


@pytest.mark.parametrize("fails_at", ["loading", "predicting"])
def test_a_wrapped_model_that_cannot_run_under_this_scikit_learn_says_so(iris, monkeypatch, fails_at):
    saved, version = pickle.dumps(NoiseCorrectedLearner(KNNLearner())(iris)), sklearn.__version__

    def changed(*_):
        raise AttributeError("no attribute '_new'")

    monkeypatch.setattr(KNNLearner.__wraps__, "__setstate__" if fails_at == "loading" else "predict_proba", changed)
    with pytest.raises(AttributeError):
        pickle.loads(saved)(iris)
    monkeypatch.setattr(sklearn, "__version__", "9.0")
    with pytest.raises(ValueError, match=f"installed scikit-learn 9.0, and was saved under version {version}. Fit it"):
        pickle.loads(saved)(iris)
