from unittest.mock import patch

import numpy as np
import pyqtgraph as pg
from Orange.data import StringVariable, Table, TimeVariable

from orangecontrib.labelnoise import Audit
from orangecontrib.labelnoise.widgets.owlabelissues import OWLabelIssues
from orangecontrib.labelnoise.widgets.owpositiveunlabeledprior import OWPositiveUnlabeledPrior
from orangecontrib.labelnoise.widgets.owraterconsensus import OWRaterConsensus
from orangecontrib.labelnoise.widgets.owtrueshares import OWTrueShares
from orangecontrib.labelnoise.widgets.parts.audits import shares_view
from tests.audit.shares.tables import by_source, imperfect_tests, is_within, two_classes
from tests.audits import figures, work
from tests.data import add_column, blobs, by_a_model, checked, relabel
from tests.widgets.base import MARKUP, Contract, OurWidgetTest


def answered(count=150):
    labels, truth, source = two_classes([1000, 1000, 1000], [0.2, 0.2, 0.7])
    return work(Audit(by_source(labels, source)), truth, ("measure", count))


class TestTrueShares(OurWidgetTest, Contract):
    results = ("shares",)

    def setUp(self):
        self.widget = self.create_widget(OWTrueShares)

    def figures(self):
        return figures(self.output("shares"))

    def said(self):
        self.wait_until_finished(timeout=60_000)
        return self.widget.verdict.line.text()

    def ticks(self, side):
        return [text for _, text in self.widget.plot.getAxis(side)._tickLevels[0]]

    def audit_from(self, kind, data):
        source = self.create_widget(kind)
        self.send_signal(source.Inputs.data, data, widget=source)
        self.wait_until_finished(source, timeout=60_000)
        return self.get_output(source.Outputs.audit, widget=source)

    def test_the_table_the_words_and_the_plot_are_the_scripts(self):
        self.send("audit", audit := answered())
        self.choose("by", "source")
        expected = audit.shares(by="source")
        np.testing.assert_array_equal(self.figures(), figures(expected.to_table()))
        self.assertEqual(f"{self.said()} {self.widget.differences.text()}", expected.verdict)
        self.assertRegex(
            self.widget.outlook.text(),
            r"These 150 answers tell as much as about \d+ rows of a simple random sample\. To reach",
        )
        self.assertEqual(self.ticks("left"), ["(all rows)", "s0", "s1", "s2"])
        self.choose("shown_class", "0")
        (bars,) = (item.opts for item in self.widget.plot.plotItem.items if isinstance(item, pg.ErrorBarItem))
        drawn = np.column_stack([bars["x"] - bars["left"], bars["x"] + bars["right"]]) / 100
        np.testing.assert_allclose(drawn, [one.intervals[0] for one in (expected, *expected.groups.values())])
        self.assertIn("'0' is more common in 's0' than in 's2'", self.widget.differences.text())

    def test_a_table_with_answers_gives_what_its_audit_gives(self):
        data, truth = by_a_model(600)
        audit = work(Audit(data, text="text", confidence="confidence"), truth, ("measure", 60))
        self.send("data", audit.data)
        np.testing.assert_allclose(self.figures(), figures(audit.shares().to_table()), atol=1e-6)
        with patch.object(shares_view, "audit_evidence", side_effect=AssertionError):
            self.widget.controls.population.click()
            np.testing.assert_allclose(self.figures(), figures(audit.shares(population=True).to_table()), atol=1e-6)

    def test_without_answers_it_says_how_to_measure_and_takes_known_noise(self):
        self.send("data", data := by_source(np.arange(1000) < 280, np.zeros(1000, dtype=int)))
        self.assertIn("not measured", self.said())
        self.assertIn("check at least 50 random rows in Label Issues", self.widget.outlook.text())
        self.assertEqual(self.ticks("right"), ["not measured"] * 2)
        self.widget.controls.noise_is_known.click()
        self.type_in("sensitivity", 70, 90)
        self.assertAlmostEqual(self.output("shares")[1]["True share"], 0.3)
        self.reopen()
        self.send("data", data)
        self.assertIn("If the given rates are right, 30% (26% to 35%)", self.said())
        self.send("noise", Audit(data, noise={"0": 0.4}).noise.to_table())
        self.assertIn("not measured", self.said())
        self.assertIn("The labels rule out the given rates", self.widget.verdict.notes.text())

    def test_dates_have_a_period_and_a_choice_outlasts_its_column(self):
        plain = answered().data
        dated = add_column(plain, TimeVariable("day", have_date=1), 86_400 * (np.arange(3000) % 400))
        self.send("data", dated)
        self.assertTrue(self.widget.controls.period.isHidden())
        self.choose("by", "day")
        self.assertEqual(len(self.output("shares")), 2 * 15)
        self.choose("period", "year")
        self.send("data", plain)
        self.assertEqual(len(self.output("shares")), 2)
        self.send("data", dated)
        self.assertEqual(self.output("shares").get_column("Group")[::2].tolist(), ["(all rows)", "1970", "1971"])

    def test_names_of_groups_stay_text_and_too_many_are_refused(self):
        data = add_column(
            answered().data, StringVariable(MARKUP), [MARKUP + str(n % 2) for n in range(3000)], meta=True
        )
        self.send("data", add_column(data, StringVariable("id"), np.arange(3000).astype(str), meta=True))
        self.choose("by", MARKUP)
        self.said()
        self.widget.create_report_html()
        self.assertNotIn(MARKUP, self.widget.report_html)
        self.assertEqual(self.ticks("left")[1], MARKUP + "0")
        self.choose("by", "id")
        self.assertIsNone(self.output("shares"))
        self.assertIn("3,000 groups", self.widget.verdict.notes.text())
        self.assertEqual(self.ticks("left"), [])

    def test_the_audit_prevails_over_data_and_says_so(self):
        self.send("data", Table("iris"))
        self.send("audit", answered())
        self.assertEqual((len(self.output("shares")), self.widget.Information.unused_data.is_shown()), (2, True))
        self.send("audit", None)
        self.assertEqual((len(self.output("shares")), self.widget.Information.unused_data.is_shown()), (3, False))

    def test_label_issues_gives_the_same_shares_in_its_summary_and_report(self):
        source = self.create_widget(OWLabelIssues)
        self.send_signal(source.Inputs.data, answered().data, widget=source)
        self.wait_until_finished(source, timeout=60_000)
        self.send("audit", self.get_output(source.Outputs.audit, widget=source))
        self.said()
        source.create_report_html()
        for text in (source.summary.details.text(), source.report_html):
            self.assertTrue(
                all(figure in text for figure in self.ticks("right")) and "not counts of the mended table" in text
            )
        self.send("audit", None)
        self.send("data", self.get_output(source.Outputs.mended_data, widget=source))
        self.assertIn("not measured", self.said())
        self.assertIn("These labels were mended", self.widget.verdict.notes.text())

    def test_a_pool(self):
        data = blobs(1000, apart=2)
        self.send("audit", self.audit_from(OWPositiveUnlabeledPrior, relabel(data, data.Y * (np.arange(1000) % 2))))
        self.assertIn("not measured", self.said())
        self.assertTrue(is_within(self.figures()[1, 1:3], 0.5))

    def test_a_consensus(self):
        votes, truth = imperfect_tests(0)
        self.send("audit", self.audit_from(OWRaterConsensus, votes))
        self.choose("by", "source")
        self.assertIn("not measured", self.said())
        self.assertTrue(is_within(self.figures()[5, 1:3], truth[400:].mean()))

    def test_a_column_of_answers_measures_once_it_is_said_to_be_random(self):
        labels, truth, source = two_classes([1000], [0.3])
        self.send("data", checked(by_source(labels, source), truth, np.arange(0, 1000, 5)))
        self.choose("verified", "checked")
        self.assertIn("not measured", self.said())
        self.assertIn("no record of how the rows of 200 answers were picked", self.widget.outlook.text())
        self.choose("sampled", "random")
        self.assertIn("Measured by 200 answers", self.said())
        self.assertTrue(is_within(self.figures()[1, 1:3], truth.mean()))
