import numpy as np
from Orange.classification import Learner, NaiveBayesLearner

from orangecontrib.labelnoise import NaiveBayesCCCNLearner, naive_bayes_data, noise_curve
from tests.data import independent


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
