"""A saved model holds none of the user's rows or names, and predicts as it did."""

import pickle
from copy import deepcopy
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from Orange.classification import (
    CalibratedLearner,
    KNNLearner,
    LogisticRegressionLearner,
    NaiveBayesLearner,
    RandomForestLearner,
    SimpleTreeLearner,
    TreeLearner,
)
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, StringVariable, Table
from Orange.preprocess import Impute, Normalize, impute
from Orange.preprocess.transformation import Indicator
from Orange.projection import PCA
from Orange.regression import TreeLearner as TreeRegressionLearner
from Orange.widgets.evaluate.owpredictions import OWPredictions
from Orange.widgets.model.owsavemodel import OWSaveModel
from Orange.widgets.tests.base import WidgetTest
from Orange.widgets.visualize.ownomogram import OWNomogram
from Orange.widgets.visualize.owtreeviewer import OWTreeGraph

from orangecontrib.labelnoise import NaiveBayesCCCNLearner, NaiveBayesPULearner, NoiseCorrectedLearner
from tests.data import blobs, chances, flipped
from tests.learners.contents import holds_number, parts_of

SECRET = b"Secret"
OUTLIER, SALARY = 98765.4321, 31415.9265


def patients(n_rows=120, seed=0):
    """With names in a text, in a categorical meta and in a group among the features; and two planted numbers."""
    plain, rows = flipped(blobs(n_rows, seed, features=4, apart=1.5), (0.1, 0.2), seed), np.arange(n_rows)
    ward = DiscreteVariable("ward", [f"Secret ward {index}" for index in range(30)])
    code = DiscreteVariable("code", [f"Secret code {row}" for row in rows])
    visits = np.where(rows == 7, OUTLIER, rows % 3)
    metas = np.array([[f"Secret name {row}", row, SALARY] for row in rows], dtype=object)
    domain = Domain(
        [*plain.domain.attributes, ContinuousVariable("visits"), ward],
        plain.domain.class_var,
        [StringVariable("name"), code, ContinuousVariable("salary")],
    )
    return Table.from_numpy(domain, np.column_stack([plain.X, visits, rows % 30]), plain.Y, metas)


def ward_as_meta(data):
    return data.transform(
        Domain(data.domain.attributes[:-1], data.domain.class_var, (*data.domain.metas, data.domain["ward"]))
    )


def saved_and_clean(model, *tables):
    """The loaded model, once its file is found free of names and its predictions unchanged."""
    saved = pickle.dumps(model)
    loaded = pickle.loads(saved)
    assert SECRET not in saved and SECRET not in pickle.dumps(loaded)
    parts = parts_of(loaded)
    assert not any(isinstance(part, Table) or (isinstance(part, Domain) and part.metas) for part in parts)
    assert not holds_number(parts, SALARY)
    for data in tables:
        np.testing.assert_allclose(chances(loaded, data), chances(model, data), rtol=0, atol=1e-12)
    return loaded


@pytest.mark.parametrize(
    "learner",
    [
        NaiveBayesCCCNLearner(groups="ward"),
        NaiveBayesPULearner("1", groups="ward"),
        NoiseCorrectedLearner(groups="ward"),
        *(
            NoiseCorrectedLearner(base(), groups="ward")
            for base in (TreeLearner, SimpleTreeLearner, LogisticRegressionLearner, RandomForestLearner)
        ),
        NoiseCorrectedLearner(CalibratedLearner(TreeLearner()), groups="ward"),
        NoiseCorrectedLearner(NaiveBayesCCCNLearner("em"), groups="ward"),
    ],
    ids=repr,
)
def test_no_name_and_no_row_is_saved(learner):
    data = patients()
    model = learner(data)
    parts = parts_of(saved_and_clean(model, patients(50, 1), data))
    assert not holds_number(parts, OUTLIER)
    if "Tree" not in repr(learner):  # Orange's trees split at a row's own number
        assert not holds_number(parts, data.X[:, :4])
    assert model.original_data is data and model.original_domain is data.domain


@pytest.mark.parametrize("method", ["em", "formula", "unlabeled"])
def test_the_papers_methods_save_no_names(method):
    data = ward_as_meta(patients())
    assert not holds_number(parts_of(saved_and_clean(NaiveBayesCCCNLearner(method)(data), data)), data.X[:, :4])


@pytest.mark.parametrize(
    "learner", [NaiveBayesCCCNLearner(), NoiseCorrectedLearner(), NoiseCorrectedLearner(TreeLearner())], ids=repr
)
def test_an_id_among_the_features_is_not_saved(learner):
    data = ward_as_meta(patients())
    data = data.transform(Domain([*data.domain.attributes, data.domain["code"]], data.domain.class_var))
    saved_and_clean(learner(data), data)


def test_a_learner_that_is_its_rows_keeps_them_without_the_names():
    data = ward_as_meta(patients())
    assert holds_number(parts_of(saved_and_clean(NoiseCorrectedLearner(KNNLearner())(data), data)), OUTLIER)


def test_a_lone_number_cannot_be_worked_out_from_the_bins():
    """Its bin's edge lies halfway to it, and the slope gives its place on the scale of 0, 1 and 2."""
    stack = pickle.loads(pickle.dumps(NoiseCorrectedLearner(groups="ward")(patients(300)))).stacked
    design, cuts = stack.stack.design, stack.encoder.bins.cuts[:3, 4]
    zero, one, _, lone = design.layers[0, -5:-1]
    assert cuts[:2].tolist() == [0.5, 1.5]
    for guess in 2 * cuts[2] - 2, (lone - zero) / (one - zero):
        assert 100 < abs(guess - OUTLIER) < 2000


def test_a_list_of_values_keeps_its_places():
    data = patients()
    data = data.transform(Domain(data.domain.attributes[::-1], data.domain.class_var))
    model = NaiveBayesCCCNLearner(groups="ward")(data)
    saved_and_clean(model, data[:5], np.column_stack([data.X, data.Y])[:5].tolist())


def with_blanks(data):
    x = data.X.copy()
    x[::5, 0] = np.nan
    return Table.from_numpy(data.domain, x, data.Y, data.metas)


@pytest.mark.parametrize(
    "learner",
    [NaiveBayesCCCNLearner("em"), NoiseCorrectedLearner(), NoiseCorrectedLearner(NaiveBayesLearner())],
    ids=repr,
)
@pytest.mark.parametrize("step", ["pca", "tree imputer"])
def test_derived_columns_lose_what_they_captured_and_are_still_known(learner, step):
    raw, new = (with_blanks(ward_as_meta(patients(80, seed))) for seed in range(2))
    if step == "pca":
        data = PCA(n_components=3)(raw)(raw)
        assert SECRET in pickle.dumps(data.domain.attributes)
    else:
        imputed = impute.Model(TreeRegressionLearner(max_depth=2))(raw, raw.domain["x0"])
        data = raw.transform(Domain([imputed, *raw.domain.attributes[1:]], raw.domain.class_var))
        assert holds_number(parts_of(pickle.loads(pickle.dumps(imputed))), OUTLIER)
    assert not holds_number(parts_of(saved_and_clean(learner(data), new, new.transform(data.domain))), OUTLIER)


def test_the_components_of_another_pca_are_not_taken_for_the_saved_ones():
    first, second = (PCA(n_components=3)(raw)(raw) for raw in (blobs(80, 0), blobs(80, 1)))
    with pytest.raises(ValueError, match="none of the model's features"):
        pickle.loads(pickle.dumps(NaiveBayesCCCNLearner("em")(first)))(second)


def test_a_table_that_a_connected_model_has_preprocessed():
    data = ward_as_meta(patients())
    model = NoiseCorrectedLearner(LogisticRegressionLearner(preprocessors=[Normalize()]))(data)
    swapped = Domain(model.domain.attributes, DiscreteVariable("y", ("1", "0")), model.domain.metas)
    saved_and_clean(model, data.transform(model.domain), data.transform(swapped))


def test_an_imputer_of_random_values_does_not_keep_the_column():
    raw = ward_as_meta(patients())
    data = Impute(impute.Random())(raw)
    loaded = saved_and_clean(NaiveBayesCCCNLearner("em")(data), raw, data)
    assert not holds_number(parts_of(loaded), raw.X[:, :4]) and np.isfinite(chances(loaded, with_blanks(raw))).all()


class Shifted:
    """A recipe that keeps its table, whether it needs it or not."""

    def __init__(self, data, needs_it):
        self.data, self.needs_it, self.variable = data, needs_it, data.domain["x0"]

    def __call__(self, data):
        return data.get_column(self.variable) - (self.data.X[:, 0].mean() if self.needs_it else 1)

    def __eq__(self, other):
        return isinstance(other, Shifted) and self.needs_it == other.needs_it

    def __hash__(self):
        return hash(self.needs_it)


@pytest.mark.parametrize("needs_it", [False, True])
def test_a_recipe_keeps_a_table_only_if_it_needs_it_and_never_the_metas(needs_it):
    raw = ward_as_meta(patients())
    shifted = ContinuousVariable("shifted", compute_value=Shifted(raw, needs_it))
    data = raw.transform(Domain([shifted, *raw.domain.attributes[1:]], raw.domain.class_var))
    model = NaiveBayesCCCNLearner("em")(data)
    loaded = pickle.loads(saved := pickle.dumps(model))
    assert SECRET not in saved and holds_number(parts_of(loaded), OUTLIER) == needs_it
    for rows in raw, data:
        np.testing.assert_array_equal(chances(loaded, rows), chances(model, data))


def test_a_meta_that_a_feature_is_computed_from_is_still_read():
    data = ward_as_meta(patients())
    side = DiscreteVariable("side", ("left", "right"))
    data = data.add_column(side, data.Y, to_metas=True)

    def with_side(table):
        feature = ContinuousVariable("is right", compute_value=Indicator(side, 1))
        return table.transform(Domain([*table.domain.attributes, feature], table.domain.class_var))

    model = NoiseCorrectedLearner(LogisticRegressionLearner(preprocessors=[with_side]), groups="")(data)
    reordered = data.transform(Domain(data.domain.attributes[::-1], None, [side]))
    loaded = pickle.loads(saved := pickle.dumps(model))
    assert SECRET not in saved
    np.testing.assert_allclose(chances(loaded, reordered), chances(model, data))


def test_the_plots_of_the_estimate_are_not_saved():
    model = NaiveBayesPULearner("1")(ward_as_meta(patients(40)))
    (picture,) = model.noise.curves.values()
    loaded = saved_and_clean(model)
    assert not holds_number(parts_of(loaded), picture.score) and str(loaded.prior_estimate) == str(model.prior_estimate)


def test_the_raters_that_a_noise_table_names_are_not_saved():
    data = ward_as_meta(patients())
    rates = NaiveBayesCCCNLearner(noise=0.1)(data).noise.to_table()
    with rates.unlocked(rates.metas):
        rates.metas[:, 5:8] = "raters", "contrary_raters", "The votes of Secret Smith are mostly the opposite."
    model = NaiveBayesCCCNLearner(noise=rates)(data)
    assert "Secret Smith" in str(model.noise)
    assert "contrary_raters" in [warning.code for warning in saved_and_clean(model).noise.warnings]


class TestInOrange(WidgetTest):
    def saved_by_the_widget(self, model):
        with TemporaryDirectory() as folder:
            widget = self.create_widget(OWSaveModel)
            self.send_signal(widget.Inputs.model, model, widget=widget)
            widget.filename = str(path := Path(folder, "model.pkcls"))
            widget.do_save()
            self.assertNotIn(SECRET, saved := path.read_bytes())
        return pickle.loads(saved)

    def test_a_base_tree_has_its_rows_in_tree_viewer_until_it_is_saved(self):
        data, viewer = patients(), self.create_widget(OWTreeGraph)
        tree = NoiseCorrectedLearner(TreeLearner(), groups="ward")(data).base_model
        loaded = self.saved_by_the_widget(tree)
        self.assertNotIn(b"labelnoise", pickle.dumps(loaded))
        np.testing.assert_array_equal(chances(loaded, data), chances(tree, data))
        np.testing.assert_array_equal(chances(deepcopy(tree), data), chances(tree, data))
        for model, is_blank in (tree, False), (loaded, True):
            self.send_signal(viewer.Inputs.tree, model, widget=viewer)
            viewer.root_node.setSelected(True)
            viewer.update_selection()
            self.assertEqual(np.isnan(self.get_output(viewer.Outputs.selected_data, viewer).X).all(), is_blank)

    def test_nomogram_and_predictions_take_a_saved_naive_bayes(self):
        data, nomogram = patients(), self.create_widget(OWNomogram)
        loaded = self.saved_by_the_widget(NaiveBayesCCCNLearner(groups="ward")(data))
        self.send_signals([(nomogram.Inputs.classifier, loaded), (nomogram.Inputs.data, data)], widget=nomogram)
        self.assertEqual(len(nomogram.feature_items), 5)
        predictions = self.create_widget(OWPredictions)
        self.send_signal(predictions.Inputs.data, data, widget=predictions)
        self.send_signal(predictions.Inputs.predictors, loaded, 0, widget=predictions)
        results = self.get_output(predictions.Outputs.evaluation_results, predictions)
        self.assertGreater(np.mean(results.predicted[0] == data.Y), 0.7)
