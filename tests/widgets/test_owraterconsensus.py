from AnyQt.QtCore import Qt
from Orange.data import Domain, Table

from orangecontrib.labelnoise.lab.simulated_raters import with_raters
from orangecontrib.labelnoise.widgets.owraterconsensus import OWRaterConsensus
from tests.widgets.base import Contract, OurWidgetTest


class TestRaterConsensus(OurWidgetTest, Contract):
    results = ("data", "raters", "noise")

    def setUp(self):
        self.widget = self.create_widget(OWRaterConsensus)

    def feed(self, data):
        is_rated = data is not None and data.domain.has_discrete_class
        self.send("data", with_raters(data, 0.2, 3, 0.2, exact=True, seed=0).data if is_rated else data)

    def test_a_failure_leaves_no_stale_output(self):
        self.feed(Table("iris"))
        self.assertIsNotNone(self.output("data"))
        self.feed(Table("iris").transform(Domain(Table("iris").domain.attributes)))
        self.assertEqual([self.output(name) for name in self.results], [None] * 3)
        self.assertIn("Tick the columns", " ".join(map(str, self.widget.Error.active)))
        self.assertNotIn("Connect", self.widget.verdict.line.text())

    def test_the_worst_rater_comes_first_and_another_can_be_chosen(self):
        self.feed(Table("heart_disease"))
        self.assertEqual(list(self.output("raters").get_column("Rater")), ["Rater 3", "Rater 2", "Rater 1"])
        self.assertGreater(self.output("noise").get_column("Noise rate").min(), 0.25)
        self.widget.raters.table.selectRow(2)
        rates = self.output("noise").get_column("Noise rate")
        self.assertIn(f"Sensitivity: {1 - rates[1]:.0%}", self.widget.raters.caption.text())
        self.assertLess(rates.max(), 0.12)

    def test_disputed_items_are_selected_and_settled(self):
        self.feed(Table("heart_disease"))
        self.wait_until_finished(timeout=60_000)
        self.tick(1)
        self.assertEqual(
            self.output("selected_data").ids.tolist(), [self.output("data").ids[self.widget.shown.update.queue[1]]]
        )
        item = self.widget.shown.update.queue[10]
        answer = int(self.output("data").Y[item] != 1)
        self.widget.workspace.open_row(item)
        self.answer(answer)
        self.reopen()
        self.feed(Table("heart_disease"))
        self.assertEqual((self.output("data").Y[item], self.output("data").get_column("Confidence")[item]), (answer, 1))
        self.assertNotIn(item, self.widget.shown.update.queue)

    def test_the_columns_can_be_changed(self):
        self.feed(Table("heart_disease"))
        self.widget.columns.raters.item(0).setCheckState(Qt.Unchecked)
        self.reopen()
        self.feed(Table("heart_disease"))
        self.assertEqual(set(self.output("raters").get_column("Rater")), {"Rater 2", "Rater 3"})
