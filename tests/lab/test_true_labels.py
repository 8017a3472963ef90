"""An experiment needs the truth, and known rates."""

import numpy as np
import pytest
from Orange.classification import NaiveBayesLearner

from orangecontrib.labelnoise import Audit, LabelNoise, NaiveBayesCCCNLearner, mend_labels, noise_curve
from orangecontrib.labelnoise.lab.ground_truth import with_ground_truth
from tests.audits import tell
from tests.data import flipped, independent, relabel
from tests.lab.tables import mended

CLEAN = independent(200, features=4)
NOISY = flipped(CLEAN, (0.2, 0.2))
SUGGESTED = NaiveBayesLearner()(NOISY)(NOISY)


def curve(data, **options):
    return noise_curve(data, [NaiveBayesLearner()], rates=[0, 0.3], folds=2, **options).X


def test_mended_labels_are_trained_on_but_not_tested_on():
    data = mended(NOISY, SUGGESTED)
    for train, test in ((data, None), (CLEAN, data)):
        with pytest.raises(ValueError, match="cannot stand for the truth"):
            curve(train, test_data=test)
    np.testing.assert_array_equal(curve(data, test_data=CLEAN), curve(relabel(NOISY, SUGGESTED), test_data=CLEAN))


def test_a_table_in_which_every_label_is_an_answer_is_the_truth():
    data = mend_labels(tell(Audit(NOISY), CLEAN.Y, np.arange(200)).data)
    np.testing.assert_array_equal(curve(data), curve(CLEAN))
    np.testing.assert_array_equal(with_ground_truth(data, LabelNoise(0.1)).data.get_column("True label"), CLEAN.Y)


def test_the_true_labels_of_label_noise_are_used_even_after_mending():
    noisy = with_ground_truth(CLEAN, LabelNoise(0.3)).data
    for data in (noisy, mended(noisy, SUGGESTED)):
        np.testing.assert_array_equal(curve(data), curve(CLEAN))
        np.testing.assert_array_equal(curve(data, test_data=data), curve(CLEAN, test_data=CLEAN))
        np.testing.assert_array_equal(with_ground_truth(data, LabelNoise(0.1)).data.get_column("True label"), CLEAN.Y)


def test_rates_that_could_not_be_estimated_are_refused():
    unknown = NaiveBayesCCCNLearner()(independent(200, features=1)).noise
    for noise in (unknown, unknown.to_table()):
        with pytest.raises(ValueError, match="unknown"):
            LabelNoise(noise)(CLEAN)
        with pytest.raises(ValueError, match="unknown"):
            curve(CLEAN, noise=noise, noisy_class="1")
