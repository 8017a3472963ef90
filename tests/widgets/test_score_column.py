"""The measured accuracy in Orange's own widgets."""

import numpy as np
from Orange.classification import NaiveBayesLearner
from Orange.data import Domain
from Orange.widgets.evaluate.owpredictions import OWPredictions
from Orange.widgets.evaluate.owtestandscore import OWTestAndScore

import orangecontrib.labelnoise.widgets  # noqa: F401
from orangecontrib.labelnoise import Audit
from tests.audits import work
from tests.data import human_labels, relabel
from tests.widgets.base import OurWidgetTest


class TestMeasuredAccuracy(OurWidgetTest):
    def scores(self):
        self.wait_until_finished(timeout=60_000)
        model = self.widget.score_table.model
        return {model.horizontalHeaderItem(i).text(): model.index(0, i).data() for i in range(model.columnCount())}

    def test_in_test_and_score(self):
        self.widget, (data, truth) = self.create_widget(OWTestAndScore), human_labels(600)
        self.send("learner", NaiveBayesLearner(), 0)
        self.send("train_data", data)
        self.assertNotIn("Measured CA", self.scores())
        self.send("train_data", work(audit := Audit(data), truth, ("fix", 20)).data)
        self.assertTrue(np.isnan(self.scores()["Measured CA"]))
        self.send("train_data", work(audit, truth, ("measure", 300)).data)
        scores, results = self.scores(), self.output("evaluations_results")
        true = np.mean(results.predicted[0] == truth[results.row_indices])
        self.assertLess(abs(scores["Measured CA"] - true), 0.04)
        self.assertGreater(scores["CA"], true + 0.08)
        self.assertEqual(list(scores)[-1], "Measured CA")
        domain = (answered := audit.data).domain
        metas = [var for var in domain.metas if var.name != "Answer"]
        self.send(
            "train_data", answered.transform(Domain([*domain.attributes, domain["Answer"]], domain.class_var, metas))
        )
        self.assertTrue(np.isnan(self.scores()["Measured CA"]))
        self.send("train_data", answered)
        self.widget.class_selection = "1"
        self.widget._on_target_class_changed()
        self.assertTrue(np.isnan(self.scores()["Measured CA"]))
        self.assertFalse(self.widget.Warning.active or self.widget.Error.active)

    def test_in_predictions_where_some_rows_have_no_label(self):
        self.widget, (data, truth) = self.create_widget(OWPredictions), human_labels(300)
        data = relabel(data, np.where(np.arange(300) % 7, data.Y, np.nan))
        self.send("predictors", model := NaiveBayesLearner()(data), 0)
        self.send("data", work(Audit(data), truth, ("measure", 300)).data)
        self.assertEqual(self.scores()["Measured CA"], f"{np.mean((model(data) == truth)[~np.isnan(data.Y)]):.3f}")
