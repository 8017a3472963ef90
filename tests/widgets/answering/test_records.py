"""What a widget does once its draws no longer stand for the table."""

import numpy as np

from tests.data import blobs, flipped, holds, relabel, with_ids
from tests.widgets.answering.base import AnsweringTest


class TestBrokenRecord(AnsweringTest):
    def measure(self, truth):
        for _ in range(3):
            for _ in range(18):
                self.answer(int(truth[self.widget.desk.row]))
            self.finish()

    def assert_broken(self, words):
        noise = self.output("audit").noise
        caution = noise.warnings[0]
        self.assertEqual((noise.basis, caution.code), ("none", "broken_record"))
        self.assertIn(words, self.widget.verdict.notes.text())
        self.assertEqual([*map(str, self.widget.Warning.active)], [str(caution)])

    def test_it_stops_measuring_until_the_table_is_back_or_new_rows_are_drawn(self):
        data = self.feed(with_ids(flipped(clean := blobs(400, apart=2), (0.2, 0.2))))
        self.choose("goal", "measure")
        self.finish()
        self.measure(clean.Y)
        found, verdict = self.output("annotated_data"), self.widget.verdict.line.text()
        self.feed(data[found.get_column("P(wrong)") < 0.5])
        self.assert_broken("Rows were removed in a way that follows the answers")
        self.feed(data)
        self.assertEqual((self.widget.verdict.line.text(), self.widget.verdict.notes.text()), (verdict, ""))

        is_open = np.isnan(found.get_column("Answer").astype(float))
        corrected = relabel(data, np.where(is_open, found.get_column("Suggested label"), data.Y))
        self.reopen()
        self.feed(corrected)
        self.assert_broken("Labels have changed since")
        self.assertIn("54 answers", self.widget.tally.text())
        self.measure(clean.Y)
        for table, labels in ((corrected, corrected.Y), (data, data.Y)):
            self.reopen()
            self.feed(table)
            noise = self.output("audit").noise
            self.assertEqual((noise.basis, noise.warnings), ("checked", ()))
            self.assertTrue(holds(noise.overall_interval, np.mean(labels != clean.Y)))
