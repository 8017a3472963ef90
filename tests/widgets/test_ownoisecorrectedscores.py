import numpy as np
from Orange.classification import NaiveBayesLearner
from Orange.data import StringVariable, Table
from Orange.evaluation import CrossValidation
from Orange.regression import MeanLearner

from orangecontrib.labelnoise import LabelNoise, corrected_scores
from orangecontrib.labelnoise.lab.ground_truth import with_ground_truth
from orangecontrib.labelnoise.widgets.ownoisecorrectedscores import OWNoiseCorrectedScores
from orangecontrib.labelnoise.widgets.parts.controls import NONE
from tests.audits import figures
from tests.data import add_column, flipped, independent
from tests.widgets.base import Contract, OurWidgetTest, results_for


class TestCorrectedScores(OurWidgetTest, Contract):
    results = ("scores", "confusion")

    def setUp(self):
        self.widget = self.create_widget(OWNoiseCorrectedScores)

    def feed(self, data):
        numeric = data.domain.has_continuous_class
        self.send(
            "results",
            CrossValidation(k=2)(data, [MeanLearner()]) if numeric else results_for(data, data.domain.class_var.name),
        )

    def test_typed_rates(self):
        self.send("results", results := results_for(flipped(independent(3000, features=5), (0.1, 0.3))))
        self.type_in("per class", 10, 30)
        self.choose("target", "0")
        expected = corrected_scores(results, {"0": 0.1, "1": 0.3}, target="0")
        np.testing.assert_array_equal(figures(self.output("scores")), figures(expected))
        self.assertEqual([var.name for var in self.output("scores").domain.metas[:3]], ["Model", "Score", "Corrected"])
        self.assertIn("of the class '0'. Test and Score shows their average", self.widget.footnotes.text())
        self.assertEqual(
            self.widget.scores.item(0, 0).text(),
            "{3:.3f} → {0:.3f}\n({1:.3f} to {2:.3f})".format(*figures(expected)[0]),
        )

    def test_the_chosen_groups_count(self):
        noisy = flipped(independent(300, features=5), (0.1, 0.1))[np.arange(1500) // 5]
        results = results_for(add_column(noisy, StringVariable("id"), (np.arange(1500) // 5).astype(str), meta=True))
        self.send("results", results)
        self.type_in("per class", 10, 10)
        widths = []
        for groups in ("id", NONE):
            self.choose("groups", groups)
            widths.append(np.ptp(figures(self.output("scores"))[0, 1:3]))
        self.assertAlmostEqual(widths[0] / widths[1], np.sqrt(5), delta=0.3)

    def test_it_can_tell_that_the_noise_was_only_in_the_training_folds(self):
        heart, noise = Table("heart_disease"), LabelNoise(0.05)
        truth = with_ground_truth(heart, noise)
        self.send("noise", truth.noise)
        self.send("results", CrossValidation(k=2, store_data=True)(heart, [NaiveBayesLearner()], preprocessor=noise))
        self.wait_until_finished()
        self.assertIn("Preprocessor", self.widget.verdict.line.text())
        self.assert_is_withheld()
        self.feed(truth.data)
        self.assertTrue(np.isfinite(self.output("scores").get_column("Corrected").astype(float)).all())
        self.assertFalse(self.widget.Warning.active)

    def test_until_rates_are_typed_in_no_score_is_called_corrected(self):
        self.feed(Table("heart_disease"))
        self.assert_is_withheld()
        self.assertIn("Nothing says how noisy", self.widget.verdict.line.text())

    def assert_is_withheld(self):
        for name in self.results:
            self.assertTrue(np.isnan(self.output(name).get_column("Corrected").astype(float)).all())
        self.assertRegex(self.widget.scores.item(0, 0).text(), r"^0\.\d+ → –$")
        self.assertRegex(self.widget.confusion.item(0, 0).text(), r"^\d+ → –$")
