from itertools import product

import numpy as np
import pytest
from Orange.classification import Learner, NaiveBayesLearner

from orangecontrib.labelnoise import NaiveBayesCCCNLearner, naive_bayes_data, noise_curve
from tests.data import chances, independent


@pytest.mark.parametrize("dependence", [0, 0.5])
def test_the_true_model_gives_the_frequencies_of_the_classes(dependence):
    train, _, model = naive_bayes_data(
        200_000, test_rows=1, features=3, classes=3, class_share=0.5, dependence=dependence
    )
    np.testing.assert_allclose(np.bincount(train.Y.astype(int)) / len(train), [0.5, 0.25, 0.25], atol=0.005)
    for values in product((0, 1), repeat=3):
        rows = train[(values == train.X).all(axis=1)]
        np.testing.assert_allclose(
            np.bincount(rows.Y.astype(int), minlength=3) / len(rows),
            chances(model, rows[0]),
            atol=2 / np.sqrt(len(rows)),
        )


def test_the_dials():
    def correlation(dependence):
        return np.corrcoef(naive_bayes_data(5000, separation=0, dependence=dependence).train.X[:, :2].T)[0, 1]

    assert abs(correlation(0)) < 0.05 and correlation(1) > 0.9
    assert np.ptp(chances(*naive_bayes_data(separation=0)[:0:-1]), axis=0).max() < 1e-9
    np.testing.assert_array_equal(naive_bayes_data(10).test.X, naive_bayes_data(20).test.X)
    with pytest.raises(ValueError, match="features must be a whole number"):
        naive_bayes_data(features=0)


def test_a_sweep_of_one_classs_rate():
    curve = noise_curve(
        independent(2000), [NaiveBayesLearner(), NaiveBayesCCCNLearner("em")], rates=[0, 0.3, 0.7], noisy_class="1"
    )
    stock, ours = curve[::2], curve[1::2]
    np.testing.assert_allclose(ours.get_column("Estimated rate"), [0, 0.3, 0.7], atol=0.03)
    assert np.isnan(stock.get_column("Estimated rate")).all()
    assert np.ptp(ours.get_column("Recall")) < 0.03 and np.ptp(stock.get_column("Recall")) > 0.15


def test_test_labels_stay_clean():
    curve = noise_curve(independent(500, ones=[[0.1] * 40, [0.9] * 40]), [NaiveBayesLearner()], rates=[0, 1])
    assert curve.get_column("Accuracy").tolist() == [1, 0] == curve.get_column("AUC").tolist()


def test_a_sweep_of_sizes_survives_a_failing_learner():
    class Broken(Learner):
        def fit(self, X, Y, W=None):
            raise RuntimeError("no")

    train, test, _ = naive_bayes_data(test_rows=2000)
    curve = noise_curve(train, [NaiveBayesLearner(), Broken()], sizes=[20, 1000], noise=0.3, test_data=test)
    assert curve.get_column("Training rows").tolist() == [20, 20, 1000, 1000]
    assert curve.get_column("Failure").tolist() == ["", "no", "", "no"]
    assert curve[2]["Accuracy"] > curve[0]["Accuracy"] and curve[2]["Accuracy error"] < curve[0]["Accuracy error"]
