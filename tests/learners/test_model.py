import pickle
import pickletools

import numpy as np
import pytest
from Orange.classification import CalibratedLearner
from Orange.data import DiscreteVariable, Domain, Table
from Orange.preprocess import Discretize, Impute
from Orange.preprocess.discretize import EqualWidth

from orangecontrib import labelnoise
from orangecontrib.labelnoise import NaiveBayesCCCNLearner, NaiveBayesPULearner
from orangecontrib.labelnoise.results.formats import FORMAT
from tests.data import accuracy, chances, flipped, independent, relabel, table


@pytest.mark.parametrize("method", ["auto", "em"])
def test_every_kind_of_input_gets_the_same_answer(heart, method):
    model = NaiveBayesCCCNLearner(method)(flipped(heart, (0.1, 0.3)))
    expected, binned = chances(model, heart), heart.transform(model.domain)
    for data in binned, binned.X, heart.transform(Domain(heart.domain.attributes)), heart.to_sparse():
        np.testing.assert_allclose(chances(model, data), expected, atol=1e-12)
    np.testing.assert_allclose(chances(model, heart[5]), expected[5])
    assert model(heart[5]) == expected[5].argmax() and chances(model, heart[:0]).shape == (0, 2)
    with pytest.raises(ValueError, match="Pass a Table"):
        model(heart.X)


def test_columns_and_values_are_matched_by_name(heart):
    model = NaiveBayesCCCNLearner()(heart)
    features = [DiscreteVariable(v.name, v.values[::-1]) if v.is_discrete else v for v in heart.domain.attributes]
    for order in (features, features[::-1]):
        np.testing.assert_allclose(chances(model, heart.transform(Domain(order))), chances(model, heart))
    swapped = heart.transform(Domain(heart.domain.attributes, DiscreteVariable("diameter narrowing", ("1", "0"))))
    np.testing.assert_allclose(chances(model, swapped)[:, ::-1], chances(model, heart))
    np.testing.assert_array_equal(1 - model(swapped), model(heart))


def test_unseen_values_and_absent_columns_count_as_missing():
    data = independent(200)
    model, x = NaiveBayesCCCNLearner()(data), data.X.copy()
    x[:, 0] = np.nan
    expected = chances(model, table(x, data.Y))
    x[:, 0] = 2
    np.testing.assert_allclose(chances(model, table(x, data.Y)), expected)
    with pytest.warns(UserWarning, match="lacks 'x0'"):
        np.testing.assert_allclose(chances(model, data.transform(Domain(data.domain.attributes[1:]))), expected)
    with pytest.raises(ValueError, match="none of the model's features"):
        model(Table.from_numpy(None, np.ones((2, 3))))


@pytest.mark.parametrize("method", ["auto", "em", "formula"])
def test_a_declared_value_that_training_never_saw(method):
    data = independent(200)
    x = np.vstack([data.X, np.full(10, 2)])
    data = table(x, np.r_[data.Y, 0])
    assert np.isfinite(chances(NaiveBayesCCCNLearner(method, smoothing=0)(data[:200]), data)).all()


@pytest.mark.parametrize("method", ["auto", "em", "formula", "unlabeled"])
def test_a_class_that_never_occurs(iris, method):
    model = NaiveBayesCCCNLearner(method)(iris[50:])
    assert chances(model, iris).shape == (150, 3) and chances(model, iris)[:, 0].max() < 1e-12
    assert model.noise.matrix[0].tolist() == [1, 0, 0] and model.noise.class_shares[0] == 0
    assert np.mean(model(iris[50:]) == iris.Y[50:]) > 0.75


def test_blank_labels_are_left_out(heart):
    model = NaiveBayesCCCNLearner()(relabel(heart, np.where(np.arange(303) < 30, np.nan, heart.Y)))
    np.testing.assert_allclose(chances(model, heart), chances(NaiveBayesCCCNLearner()(heart[30:]), heart))
    assert "of the 273 labels" in str(model.noise)


def test_preprocessors_run_before_the_binning(heart):
    model = NaiveBayesCCCNLearner("em", preprocessors=[Impute()])(heart)
    assert len(model.domain["age"].values) == 4 and np.mean(model(heart) == heart.Y) > 0.8
    model = NaiveBayesCCCNLearner("em", preprocessors=[Discretize(EqualWidth(3))])(heart)
    assert len(model.domain["age"].values) == 3 and np.mean(model(heart) == heart.Y) > 0.8


def test_oranges_calibration_can_wrap_it(heart):
    assert np.mean(CalibratedLearner(NaiveBayesCCCNLearner())(heart)(heart) == heart.Y) > 0.8


def test_rank_puts_the_informative_feature_first():
    data = flipped(independent(2000, ones=[[0.5, 0.3, 0.1, 0.4], [0.5, 0.7, 0.9, 0.6]]), (0.1, 0.3))
    assert NaiveBayesCCCNLearner().score_data(data)[0].argsort().tolist() == [0, 3, 1, 2]


@pytest.mark.parametrize("learner", [NaiveBayesCCCNLearner(), NaiveBayesCCCNLearner("em"), NaiveBayesPULearner("1")])
def test_a_saved_model_has_public_names_and_no_rows(learner):
    data = flipped(independent(20_000), (0, 0.3))
    model = learner(data)
    saved = pickle.dumps(model, protocol=2)
    names = {
        argument for op, argument, _ in pickletools.genops(saved) if op.name == "GLOBAL" and "labelnoise" in argument
    }
    assert names and names <= {f"orangecontrib.labelnoise {name}" for name in labelnoise.__all__}
    assert len(saved) < 12_000
    loaded = pickle.loads(saved)
    np.testing.assert_array_equal(chances(loaded, data), chances(model, data))
    assert str(loaded.noise) == str(model.noise)


def test_a_model_from_a_newer_format_says_so(heart):
    model = NaiveBayesCCCNLearner("formula")(heart)
    with pytest.raises(ValueError, match="Upgrade"):
        model.__setstate__(model.__getstate__() | {"format": FORMAT + 1})


def test_neighbouring_bins_that_score_alike_are_merged(heart):
    model = NaiveBayesCCCNLearner()(heart)
    sizes = [len(model.domain[var.name].values) for var in heart.domain.attributes if var.is_continuous]
    assert np.mean(sizes) < 8 and accuracy(model, heart) > 0.83
    np.testing.assert_allclose(chances(model, heart.transform(model.domain)), chances(model, heart))
