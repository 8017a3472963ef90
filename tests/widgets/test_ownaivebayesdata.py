import numpy as np

from orangecontrib.labelnoise import naive_bayes_data
from orangecontrib.labelnoise.widgets.ownaivebayesdata import OWNaiveBayesData
from tests.widgets.base import OurWidgetTest


class TestNaiveBayesData(OurWidgetTest):
    def setUp(self):
        self.widget = self.create_widget(OWNaiveBayesData)

    def test_it_sends_what_the_script_gives(self):
        np.testing.assert_array_equal(self.output("data").X, naive_bayes_data().train.X)
        self.widget.controls.features.setValue(4)
        self.widget.controls.dependence.setValue(30)
        self.reopen()
        test = naive_bayes_data(features=4, dependence=0.3).test
        np.testing.assert_array_equal(self.output("test_data").X, test.X)
        self.widget.create_report_html()
        self.assertIn(f"{np.mean(self.output('model')(test) == test.Y):.3f}", self.widget.report_html)

    def test_the_wheel_changes_nothing(self):
        self.assert_the_wheel_changes_nothing()

    def test_no_qt_object_is_left_for_the_collector(self):
        with self.assert_nothing_is_left_for_the_collector():
            self.widget.controls.features.setValue(4)
            self.look_at_everything()
