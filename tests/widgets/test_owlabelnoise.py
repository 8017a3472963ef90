from copy import deepcopy
from functools import partial

import numpy as np
from Orange.data import Table
from Orange.widgets.evaluate.owconfusionmatrix import OWConfusionMatrix

from orangecontrib.labelnoise.widgets.owlabelnoise import OWLabelNoise
from tests.data import HUNDRED_EACH, confusion, relabel
from tests.lab.tables import mended
from tests.widgets.base import Contract, OurWidgetTest


class TestLabelNoise(OurWidgetTest, Contract):
    results = ("data", "results", "noise")

    def setUp(self):
        self.widget = self.create_widget(OWLabelNoise)

    def test_a_rate_for_each_class(self):
        self.feed(HUNDRED_EACH)
        self.type_in("per class", 10, 30)
        noisy = self.output("data")
        self.assertEqual(confusion(HUNDRED_EACH, noisy), [[90, 10], [30, 70]])
        self.assertEqual([row[2] for row in self.widget.counts[1:]], ["10", "30"])
        np.testing.assert_array_equal(noisy.get_column("Flipped"), noisy.Y != HUNDRED_EACH.Y)
        np.testing.assert_array_equal(self.output("preprocessor")(HUNDRED_EACH).Y, noisy.Y)
        np.testing.assert_allclose(self.output("noise").get_column("Noise rate"), [0.1, 0.3])
        self.reopen()
        np.testing.assert_array_equal(self.output("preprocessor")(HUNDRED_EACH).Y, noisy.Y)

    def test_a_matrix(self):
        self.feed(iris := Table("iris"))
        self.type_in("matrix", 40, 0, 0, 0, 10, 100)
        self.assertEqual(confusion(iris, self.output("data")), [[30, 20, 0], [0, 50, 0], [5, 45, 0]])

    def test_typed_rates_are_replaced_and_never_edited_in_place(self):
        """Or the canvas, which keeps a shallow copy of the saved settings, would close without asking."""
        heart, iris = Table("heart_disease"), Table("iris")
        for data, form, percent in (
            (heart, "same", 5),
            (heart, "sensitivity", 6),
            (iris, "per class", 7),
            (iris, "matrix", 8),
        ):
            for step in (partial(self.feed, data), partial(self.type_in, form), partial(self.type_in, form, percent)):
                saved, copied = self.settings(), deepcopy(self.settings())
                step()
                self.assertEqual(saved, copied)
            self.assertNotEqual(self.settings(), saved)

    def test_a_second_pass_keeps_the_first_true_label(self):
        self.feed(HUNDRED_EACH)
        self.feed(self.output("data"))
        twice = self.output("data")
        self.assertEqual([var.name for var in twice.domain.metas], ["True label", "Flipped"])
        np.testing.assert_array_equal(twice.get_column("True label"), HUNDRED_EACH.Y)
        np.testing.assert_array_equal(twice.get_column("Flipped"), twice.Y != HUNDRED_EACH.Y)
        np.testing.assert_allclose(self.output("noise").get_column("Noise rate"), [2 * 0.2 * 0.8] * 2)

    def test_mended_labels_are_flipped_but_not_called_true(self):
        self.feed(mended(HUNDRED_EACH, HUNDRED_EACH.Y[::-1]))
        self.assertEqual(self.output("data").get_column("Flipped").sum(), 40)
        self.assertNotIn("True label", self.output("data").domain)
        self.assertEqual((self.output("results"), self.output("noise")), (None, None))
        self.assertIn("not the truth", self.widget.verdict.notes.text())
        self.choose("action", "raters")
        self.assertIsNone(self.output("data"))
        self.assertIn("cannot stand for the truth", str(self.widget.Error.failed))

    def test_confusion_matrix_shows_true_against_noisy(self):
        self.feed(relabel(HUNDRED_EACH, np.where(np.arange(200) < 50, np.nan, HUNDRED_EACH.Y)))
        matrix = self.create_widget(OWConfusionMatrix)
        self.send_signal(matrix.Inputs.evaluation_results, self.output("results"), widget=matrix)
        matrix.select_wrong()
        self.assertEqual(
            self.get_output(matrix.Outputs.selected_data, widget=matrix).get_column("Flipped").tolist(), [1] * 30
        )

    def test_rates_that_leave_nothing_to_learn_are_injected_with_a_warning(self):
        self.feed(HUNDRED_EACH)
        self.type_in("same", 50)
        self.assertEqual(self.output("data").get_column("Flipped").sum(), 100)
        self.assertIn("nothing to learn", str(self.widget.Warning.doubtful))

    def test_hiding_positives(self):
        self.feed(HUNDRED_EACH)
        self.choose("action", "hide")
        self.widget.controls.label_frequency.setValue(30)
        self.assertEqual(np.isnan(self.output("data").Y).sum(), 170)
        self.assertEqual(confusion(HUNDRED_EACH, self.output("preprocessor")(HUNDRED_EACH)), [[100, 0], [70, 30]])

    def test_only_the_controls_of_the_chosen_action_show(self):
        parts = (self.widget.editor, self.widget.positive_choice, self.widget.controls.label_frequency)
        self.assertEqual([part.isHidden() for part in parts], [False, True, True])
        self.choose("action", "hide")
        self.assertEqual([part.isHidden() for part in parts], [True, False, False])
