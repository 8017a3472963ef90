import threading

import numpy as np
from Orange.classification import NaiveBayesLearner

from orangecontrib.labelnoise import LabelNoise, NaiveBayesCCCNLearner, noise_curve
from orangecontrib.labelnoise.lab.ground_truth import with_ground_truth
from orangecontrib.labelnoise.widgets.ownoisecurve import OWNoiseCurve
from tests.data import independent
from tests.widgets.base import MARKUP, Contract, OurWidgetTest


class TestNoiseCurve(OurWidgetTest, Contract):
    results = ("scores",)

    def setUp(self):
        self.widget = self.create_widget(OWNoiseCurve, stored_settings={"steps": 3, "folds": 2})

    def feed(self, data):
        self.send("learners", NaiveBayesLearner(), 0)
        self.send("data", data)
        if data.domain.has_discrete_class:
            self.choose("noisy_class", data.domain.class_var.values[1])

    def legend(self):
        return [label.text for _, label in self.widget.plot.key.items]

    def test_the_two_views(self):
        learners = [NaiveBayesLearner(), NaiveBayesCCCNLearner("em")]
        learners[1].name = MARKUP
        self.feed(data := independent(400))
        self.send("learners", learners[1], 1)
        expected = noise_curve(data, learners, rates=[0, 0.2, 0.4], noisy_class="1", folds=2)
        np.testing.assert_array_equal(self.output("scores").X, expected.X)
        self.assertEqual(self.legend(), ["naive bayes", "&lt;b&gt;&amp;&quot;x"])
        self.choose("measure", "Estimated rate")
        self.assertEqual(self.legend(), ["The rate that was used", "&lt;b&gt;&amp;&quot;x"])

    def test_it_says_when_it_takes_label_noises_true_labels(self):
        self.feed(with_ground_truth(independent(200), LabelNoise(0.3)).data)
        self.wait_until_finished()
        self.assertEqual([*self.widget.Information.active], [self.widget.Information.true_labels])
        self.feed(independent(200))
        self.wait_until_finished()
        self.assertFalse([*self.widget.Information.active])

    def test_sizes(self):
        self.feed(independent(600))
        self.choose("swept", "sizes")
        self.assertEqual(self.output("scores").get_column("Training rows").tolist(), [30, 95, 300])

    def test_points_appear_as_they_come_and_stop_keeps_them(self):
        release, fits = threading.Event(), []

        class Slow(NaiveBayesLearner):
            def fit_storage(self, table):
                fits.append(len(fits) < 2 or release.wait(30))
                return super().fit_storage(table)

        self.send("data", independent(100))
        self.send("learners", Slow(), 0)
        self.process_events(lambda: self.widget.points, timeout=30_000)
        self.widget.stop_button.click()
        release.set()
        self.assertEqual(len(self.output("scores")), 1)
        self.assertTrue(self.widget.Information.stopped.is_shown())
