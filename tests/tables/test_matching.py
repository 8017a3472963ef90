import numpy as np
import pytest
from Orange.classification import NaiveBayesLearner
from Orange.data import DiscreteVariable, Domain, Table
from Orange.projection import PCA

from orangecontrib.labelnoise import NaiveBayesCCCNLearner, NoiseCorrectedLearner
from tests.data import accuracy, chances


@pytest.mark.parametrize("learner", [NaiveBayesCCCNLearner(), NoiseCorrectedLearner(NaiveBayesLearner())])
def test_categories_in_upper_case_or_with_spaces_are_matched(heart, learner):
    shouted = [
        DiscreteVariable(var.name, [f" {v.upper()} " for v in var.values]) if var.is_discrete else var
        for var in heart.domain.attributes
    ]
    model = learner(heart)
    np.testing.assert_allclose(chances(model, Table.from_numpy(Domain(shouted), heart.X)), chances(model, heart))


def test_a_model_of_derived_columns_needs_their_sources(iris, heart):
    model = NaiveBayesCCCNLearner()(PCA(n_components=3)(iris)(iris))
    assert accuracy(model, iris) > 0.9
    with pytest.raises(ValueError, match="none of the model's features"):
        model(heart.transform(Domain(heart.domain.attributes)))
    with pytest.warns(UserWarning, match="lacks 'sepal length'"):
        model(iris.transform(Domain(iris.domain.attributes[1:])))


def test_test_data_whose_class_has_one_value(heart):
    one = heart[heart.Y == 0]
    one = Table.from_numpy(
        Domain(heart.domain.attributes, DiscreteVariable(heart.domain.class_var.name, ["0"])), one.X, one.Y
    )
    assert chances(NaiveBayesCCCNLearner()(heart), one).shape == chances(NaiveBayesLearner()(heart), one).shape
