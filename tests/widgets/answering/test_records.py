"""What a widget does once its draws no longer stand for the table, and with a log that is damaged or large."""

from unittest.mock import patch

import numpy as np

from tests.data import blobs, flipped, relabel, with_ids
from tests.widgets.answering.base import AnsweringTest, with_classes


class TestBrokenRecord(AnsweringTest):
    def measure(self, truth):
        for _ in range(3):
            for _ in range(18):
                self.answer(int(truth[self.next_row()]))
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
            self.assertAlmostEqual(noise.overall_rate, np.mean(labels != clean.Y), delta=0.07)


class TestStoredLog(AnsweringTest):
    def test_a_damaged_log_is_named_and_kept_until_it_is_discarded(self):
        data = self.feed(with_classes(("a", "b")))
        self.turn_to("Suspects").table.highlight(np.arange(32))
        self.widget.answer(0)
        settings = self.settings()
        lines = settings["answers"]["log"]
        lost = next(line for line in lines if '["entries"' in line)
        damaged = settings["answers"] | {"log": [line[:-20] if line is lost else line for line in lines]}
        self.widget = self.create_widget(self.WIDGET, stored_settings=settings | {"answers": damaged, "picked": {1: 2}})
        self.feed(data)
        self.press("b")
        self.reopen()
        self.feed(data)
        self.assertRegex(self.widget.damage.text.text(), "could not be read: 16 answers.*ticks")
        self.assertEqual((len(self.answered()), self.settings()["answers"]["unread"][0][1]), (17, damaged))
        self.widget.damage.buttons[0].click()
        self.reopen()
        self.feed(data)
        self.assertEqual((len(self.answered()), self.widget.damage.text.text()), (17, ""))

    def test_many_answers_are_saved_before_the_job_has_seen_them(self):
        data = self.feed(with_classes(("a", "b"), 2000))
        self.turn_to("Suspects").table.selectAll()
        with patch.object(self.widget, "run"):
            self.widget.answer(1)
            self.reopen()
        self.feed(data[::-1])
        np.testing.assert_array_equal(self.output("mended_data").Y, np.ones(2000))
