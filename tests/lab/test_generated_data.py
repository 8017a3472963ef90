from itertools import product

import numpy as np
import pytest

from orangecontrib.labelnoise import naive_bayes_data
from tests.data import chances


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
