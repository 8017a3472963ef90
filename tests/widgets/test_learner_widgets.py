import pickle

import numpy as np
from AnyQt.QtCore import Qt
from AnyQt.QtTest import QTest
from AnyQt.QtWidgets import QDoubleSpinBox
from Orange.classification import KNNLearner, SVMLearner
from Orange.data import StringVariable, Table
from Orange.preprocess import Impute
from Orange.widgets.evaluate.owpredictions import OWPredictions
from Orange.widgets.tests.base import WidgetLearnerTestMixin
from Orange.widgets.visualize.ownomogram import OWNomogram
from scipy.special import expit, logit

from orangecontrib.labelnoise import HidePositives, NaiveBayesCCCNLearner, NaiveBayesPULearner, NoiseCorrectedLearner
from orangecontrib.labelnoise.widgets.ownaivebayescccn import OWNaiveBayesCCCN
from orangecontrib.labelnoise.widgets.ownoisecorrectedlearner import OWNoiseCorrectedLearner
from orangecontrib.labelnoise.widgets.parts.controls import NONE
from tests.data import add_column, chances, checked, flipped, with_class
from tests.widgets.base import Contract, OurWidgetTest


class LearnerContract(Contract, WidgetLearnerTestMixin):
    results = ("model", "noise")
    heart = Table("heart_disease")

    def test_typed_rates(self):
        self.feed(self.heart)
        self.choose("noise_source", "typed")
        self.type_in("sensitivity", 70, 95)
        np.testing.assert_allclose(self.output("noise").get_column("Noise rate"), [0.05, 0.3])
        self.reopen()
        self.process_events(lambda: self.widget.learner)
        self.assertEqual(self.output("learner").noise, {"0": 0.05, "1": 0.3})

    def test_rates_from_the_input(self):
        estimate = NaiveBayesCCCNLearner(noise={"0": 0.05, "1": 0.2})(self.heart).noise
        self.feed(self.heart)
        self.send("noise", estimate.to_table())
        np.testing.assert_allclose(self.output("model").noise.matrix, estimate.matrix)
        self.feed(Table("iris"))
        self.assertIsNone(self.output("model"))
        self.assertIn("stated for the classes", str(self.widget.Error.failed))

    def test_class_shares_are_suggested_typed_and_kept(self):
        self.feed(noisy := flipped(self.heart, (0.5, 0.2)))
        self.assertFalse(self.output("model").noise.determined.all() or self.widget.hint.isHidden())
        self.widget.controls.knows_shares.click()
        spin = self.widget.shares_editor.findChildren(QDoubleSpinBox)[1]
        spin.lineEdit().setCursorPosition(3)  # as after a click on "not known"
        QTest.keyClicks(spin, "45")
        QTest.keyClick(spin, Qt.Key_Return)
        expected = self.widget.LEARNER(class_shares={"1": 0.45})(noisy)
        np.testing.assert_allclose(chances(self.output("model"), noisy), chances(expected, noisy))
        self.assertTrue(self.widget.hint.isHidden())
        self.reopen()
        self.process_events(lambda: self.widget.learner)
        self.assertEqual(self.output("learner").class_shares, {"1": 0.45})
        self.feed(Table("iris"))
        self.assertIsNone(self.output("learner").class_shares)
        self.feed(noisy)
        self.assertEqual(self.output("learner").class_shares, {"1": 0.45})
        self.widget.controls.knows_shares.click()
        self.assertIsNone(self.output("learner").class_shares)

    def test_groups_are_guessed_until_none_is_chosen(self):
        visits = flipped(self.heart[:60], (0.1, 0.1))[np.arange(180) // 3]
        self.feed(add_column(visits, StringVariable("patient"), np.arange(180) // 3, meta=True))
        self.assertIsNotNone(self.output("model"))
        self.assertIn("same 'patient'", self.widget.verdict.repairs.text())
        self.choose("groups", NONE)
        self.assertEqual((self.output("learner").groups, self.output("model").noise.repairs), ("", ()))
        self.assertEqual(self.widget.groups, NONE)

    def test_rechecked_rows(self):
        self.feed(checked(flipped(self.heart, (0.1, 0.3)), self.heart.Y, np.arange(100)))
        self.choose("verified", "checked")
        self.assertEqual(self.output("learner").verified, "checked")
        self.feed(self.heart)
        self.assertIsNotNone(self.output("model"))


class TestNaiveBayesCCCN(OurWidgetTest, LearnerContract):
    def setUp(self):
        self.widget = self.create_widget(OWNaiveBayesCCCN, stored_settings={"auto_apply": True})
        self.init()

    def test_each_method_has_its_picture(self):
        self.feed(flipped(self.heart, (0.1, 0.3)))
        for method, pages in (
            ("em", ["Progress of EM"]),
            ("formula", ["Which classes are confused"]),
            ("auto", ["How the rates were found"]),
        ):
            self.choose("method", method)
            self.assertEqual(self.output("model").noise.verdict, self.widget.verdict.line.text())
            self.assertEqual([self.widget.view.pages.tabText(i) for i in range(self.widget.view.pages.count())], pages)

    def test_the_papers_methods_leave_the_class_shares_aside(self):
        self.widget = self.create_widget(
            OWNaiveBayesCCCN, stored_settings={"knows_shares": True, "class_shares": {"1": 0.4}}
        )
        self.feed(self.heart)
        self.choose("method", "em")
        self.assertTrue(
            self.output("model") and self.widget.hint.isHidden() and not self.widget.shares_editor.isEnabled()
        )

    def test_a_preprocessor_leaves_the_binning_and_no_rows_are_saved(self):
        self.feed(self.heart)
        self.send("preprocessor", Impute())
        self.assertTrue(self.output("model").domain["age"].is_discrete)
        self.assertNotIn(b"Table", pickle.dumps(self.output("model")))

    def test_nomogram_and_predictions_agree(self):
        row = self.heart[np.isnan(self.heart.X).any(axis=1)][:1]
        nomogram, predictions = self.create_widget(OWNomogram), self.create_widget(OWPredictions)
        for learner in NaiveBayesCCCNLearner(), NaiveBayesCCCNLearner("em"), NaiveBayesPULearner("1"):
            model = pickle.loads(pickle.dumps(learner(flipped(self.heart, (0, 0.3)))))
            self.send_signals([(nomogram.Inputs.classifier, model), (nomogram.Inputs.data, row)], widget=nomogram)
            self.send_signal(predictions.Inputs.data, row, widget=predictions)
            self.send_signal(predictions.Inputs.predictors, model, 0, widget=predictions)
            target = nomogram.target_class_index
            shown = expit(logit(nomogram.p[target]) + nomogram.feature_marker_values.sum())
            self.assertAlmostEqual(shown, predictions.predictors[0].results.probabilities[0, 0, target], 9)

    def test_predictions_takes_a_model_of_a_one_valued_class(self):
        data = with_class(self.heart, ("sick",), HidePositives("1", 0.6, as_unknown=True)(self.heart).Y - 1)
        model, predictions = NaiveBayesPULearner("sick")(data), self.create_widget(OWPredictions)
        self.send_signal(predictions.Inputs.data, data, widget=predictions)
        self.send_signal(predictions.Inputs.predictors, model, 0, widget=predictions)
        self.assertFalse(predictions.Error.predictor_failed.is_shown())
        np.testing.assert_allclose(predictions.predictors[0].results.unmapped_probabilities, chances(model, data))


class TestNoiseCorrectedLearner(OurWidgetTest, LearnerContract):
    def setUp(self):
        self.widget = self.create_widget(OWNoiseCorrectedLearner, stored_settings={"auto_apply": True})
        self.init()

    def test_with_nothing_connected_it_is_the_stack_and_nomogram_can_show_its_base_model(self):
        self.feed(self.heart)
        expected, nomogram = NoiseCorrectedLearner()(self.heart), self.create_widget(OWNomogram)
        np.testing.assert_allclose(chances(self.output("model"), self.heart), chances(expected, self.heart))
        self.send_signal(nomogram.Inputs.classifier, self.output("base_model"), widget=nomogram)
        self.assertTrue(len(nomogram.points) == 13 and not nomogram.Error.active)

    def test_the_base_learner(self):
        self.feed(self.heart)
        self.send("base_learner", KNNLearner())
        self.assertEqual(
            (self.output("model").base_model.name, self.output("model").name), ("knn", "knn (noise-corrected)")
        )
        self.send("base_learner", SVMLearner(kernel="unheard of"))
        self.assertIsNone(self.output("model"))
        self.assertIn("unheard of", str(self.widget.Error.failed))
