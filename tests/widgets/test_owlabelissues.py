import numpy as np
from AnyQt.QtCore import Qt
from Orange.data import Table

from orangecontrib.labelnoise.widgets.owlabelissues import OWLabelIssues
from tests.data import flipped, independent
from tests.widgets.base import Contract, OurWidgetTest


class TestLabelIssues(OurWidgetTest, Contract):
    results = ("annotated_data", "mended_data", "selected_data", "noise")

    def setUp(self):
        self.widget = self.create_widget(OWLabelIssues)
        self.clean = independent(1000)
        self.noisy = flipped(self.clean, (0.1, 0.2))

    def test_likely_errors_are_selected_and_mended(self):
        self.feed(self.noisy)
        selected, mended = self.output("selected_data"), self.output("mended_data")
        flags = self.output("annotated_data").get_column("Selected") == 1
        self.assertEqual(len(selected), flags.sum())
        self.assertEqual(len(selected), len(self.widget.table.selectionModel().selectedRows()))
        self.assertIn(
            f"{len(selected)} rows selected. Expect about {selected.get_column('P(wrong)').sum():.0f} ",
            self.widget.summary.text(),
        )
        self.assertIn(f"{(mended.Y != self.noisy.Y).sum()} labels changed", self.widget.summary.text())
        np.testing.assert_array_equal(mended.get_column("Old label"), self.noisy.Y)
        self.assertLess(np.mean(mended.Y != self.clean.Y), np.mean(self.noisy.Y != self.clean.Y) / 2)
        self.choose("remedy", "remove")
        np.testing.assert_array_equal(self.output("mended_data").ids, self.noisy.ids[~flags])

    def test_without_evidence_nothing_is_selected(self):
        for name in ("heart_disease", "titanic"):
            self.feed(data := Table(name))
            self.assertIsNone(self.output("selected_data"))
            self.assertEqual(self.widget.table.model().rowCount(), len(data))

    def test_the_top_and_a_threshold(self):
        self.feed(self.noisy)
        self.choose("rule", "top")
        everything = self.output("annotated_data")
        np.testing.assert_array_equal(
            self.output("selected_data").get_column("Suspicion"), np.sort(everything.get_column("Suspicion"))[:-21:-1]
        )
        self.choose("rule", "above")
        self.widget.controls.threshold.setValue(90)
        self.assertEqual(len(self.output("selected_data")), (everything.get_column("P(wrong)") > 0.9).sum())

    def test_a_row_picked_by_hand_survives_sorting_and_saving(self):
        self.feed(self.noisy)
        self.wait_until_finished()
        self.widget.table.sortByColumn(0, Qt.DescendingOrder)
        self.widget.table.selectRow(2)
        self.widget.table.sortByColumn(0, Qt.AscendingOrder)
        self.assertEqual([index.row() for index in self.widget.table.selectionModel().selectedRows()], [997])
        self.reopen()
        self.feed(self.noisy)
        self.assertEqual(self.output("selected_data").ids.tolist(), [self.noisy.ids[997]])
        self.feed(self.clean)
        self.assertIsNone(self.output("selected_data"))
