"""From a file to a saved table and a figure, as the widgets guide it."""

import tempfile
from pathlib import Path

import krippendorff
import numpy as np
import openpyxl
import pandas as pd
from AnyQt.QtWidgets import QAbstractButton, QAbstractSpinBox, QApplication, QComboBox
from Orange.data import Domain, StringVariable, Table

from orangecontrib.labelnoise.widgets.owpositiveunlabeledprior import OWPositiveUnlabeledPrior
from orangecontrib.labelnoise.widgets.owraterconsensus import OWRaterConsensus
from tests.data import add_column, blobs, by_a_model, holds, relabel
from tests.exports import read, votes
from tests.widgets.answering.base import AnsweringTest, with_classes


class TestGuidedCheck(AnsweringTest):
    def setUp(self):
        super().setUp()
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def answer_until_told(self, truth, budget=0):
        self.widget.controls.budget.setValue(budget)
        self.finish()
        self.turn_to("Check")
        while self.widget.tabs.currentWidget() is not self.widget.summary:
            for _ in range(10):
                self.widget.answer(int(truth[self.next_row()]))
            self.finish()
        return self.widget.shown.status

    def saved(self):
        self.widget.save_table(path := self.folder / "checked.csv")
        self.process_events(lambda: "Saved" in self.widget.saving.text())
        return pd.read_csv(path, dtype=str, keep_default_na=False)

    def test_it_opens_on_a_row_with_few_words_and_controls(self):
        data = by_a_model(400)[0]
        self.widget.show()
        self.feed(data.transform(Domain(data.domain.attributes + data.domain.class_vars, metas=data.domain.metas)))
        widget = self.widget
        controls = widget.controlArea.findChildren((QAbstractButton, QAbstractSpinBox, QComboBox))
        self.assertEqual(sum(control.isVisible() for control in controls), 5)
        self.assertLessEqual(len(widget.verdict.line.text().split()), 25)
        self.assertEqual((widget.tabs.currentWidget(), widget.focusWidget()), (widget.desk, widget.desk))
        self.assertEqual((widget.desk.card.label, widget.verdict.notes.text()), (None, ""))
        self.assertFalse(widget.log.records)  # so a workflow that nobody answers in holds no hashes of rows
        self.assertIn("label 'y', text 'text', confidence 'confidence'.", widget.verdict.repairs.text())

    def test_it_ends_on_the_summary_once_and_the_user_may_go_on(self):
        iris = self.feed(Table("iris"))
        self.assertLessEqual(self.answer_until_told(iris.Y).n_checked, 80)
        self.assertIn("You can stop", self.widget.tally.text())
        self.widget.summary.copy.click()
        self.assertRegex(QApplication.clipboard().text(), r"^At most \d% of the labels were wrong \(95% interval")
        self.answer(int(iris.Y[self.next_row()]))
        self.finish()
        self.assertIs(self.widget.tabs.currentWidget(), self.widget.desk)

    def test_the_saved_table_has_an_answer_that_the_job_has_not_seen_yet(self):
        data = self.feed(with_classes(("a", "b")))
        other = "ba"[int(data.Y[self.next_row()])]
        (row,) = self.press(other)
        self.assertEqual(self.saved().loc[row, ["id", "y", "y (status)"]].tolist(), [f"r{row}", other, "corrected"])
        shown = self.turn_to("Answers").table.rows.grid(1)
        self.assertEqual([line[1:3] for line in shown], [["Label", "Answer"], [str(data[row].get_class()), other]])

    def test_another_column_can_be_the_label_and_is_remembered(self):
        data = add_column(with_classes(("a", "b")), StringVariable("kind"), ["x", "z", " "] * 40, meta=True)
        self.feed(data)
        self.choose("target", "kind")
        self.reopen()
        self.feed(data)
        self.assertEqual(self.output("mended_data").domain.class_var.values, ("x", "z"))

    def test_a_table_that_was_connected_beside_the_old_one_takes_its_place(self):
        self.feed(Table("iris"))
        self.send("answers", data := with_classes(("a", "b")), 0)
        self.feed(None)
        self.assertEqual(self.output("mended_data").ids.tolist(), data.ids.tolist())

    def test_a_pool_gets_the_same_loop(self):
        self.widget, clean = self.create_widget(OWPositiveUnlabeledPrior), blobs(500, apart=2)
        pool = self.feed(relabel(clean, clean.Y * (np.arange(500) % 2)))
        status = self.answer_until_told(clean.Y, budget=100)
        self.assertTrue(status.n_checked == 100 and holds(status.share[1:], clean.Y[pool.Y == 0].mean()))
        self.assertIn(f"{status.n_found} hidden positives found", self.widget.verdict.line.text())
        self.assertEqual(sum(self.saved()["y (status)"] == "corrected"), status.n_found)

    def test_a_consensus_gets_the_same_loop_and_is_saved_under_the_name_of_the_votes(self):
        self.widget, (frame, truth) = self.create_widget(OWRaterConsensus), votes(wrong=0.25)
        self.feed(read(frame.assign(Consensus=frame["item"] % 5)))
        classes, before = self.widget.shown.names, self.widget.shown.audit.table.Y
        status = self.answer_until_told(codes := np.array([*map(classes.index, truth)]), budget=100)
        self.assertIn(status.headline, self.widget.tally.text())
        self.assertTrue(holds(status.share[1:], np.mean((before != codes)[~np.isnan(before)])))
        saved, final = self.saved(), self.output("data")
        self.assertEqual(list(saved)[-3:], ["vote", "vote (old)", "vote (status)"])
        self.assertEqual(saved["vote"].tolist(), [str(row.get_class()).strip("?") for row in final])
        is_unchecked = saved["vote (status)"] == "unchecked"
        self.assertEqual(saved["vote"][is_unchecked].tolist(), saved["vote (old)"][is_unchecked].tolist())

    def test_rows_are_split_among_colleagues_and_their_disagreements_come_back(self):
        stored = {"batch": 100, "people": 3, "overlap": 10, "sheet_columns": {"id": True}}
        self.widget = self.create_widget(self.WIDGET, stored_settings=stored)
        data = self.feed(with_classes(("a", "b"), 300))
        self.widget.colleagues.instructions.setPlainText("=Look closely.")
        self.widget.colleagues.definitions.item(1, 0).setText("The larger ones")
        self.reopen()
        self.feed(data)
        self.widget.save_sheets(self.folder / "rows.xlsx")
        self.process_events(lambda: "3 sheets" in self.widget.colleagues.status.text())
        paths, given = sorted(self.folder.iterdir()), np.full((3, 300), np.nan)
        books = [*map(openpyxl.load_workbook, paths)]
        rows = [[int(cell.value[1:]) for cell in book["Rows to check"]["A"][1:]] for book in books]
        shared = sorted(set.intersection(*map(set, rows)))
        self.assertEqual(([*map(len, rows)], len(shared), len(set(sum(rows, [])))), ([40] * 3, 10, 100))
        for person, (book, path) in enumerate(zip(books, paths, strict=True)):
            self.assertLessEqual({("", "=Look closely."), ("b", "The larger ones")}, {*book["Instructions"].values})
            for cell, row in zip(book["Rows to check"]["B"][1:], rows[person], strict=True):
                given[person, row] = (data.Y[row] + (person == 2 and row in shared[:2])) % 2
                cell.value = "ab"[int(given[person, row])]
            book.save(path)
            self.widget.colleagues.read(path)
        self.process_events(lambda: self.widget.shown.status.n_checked == 100, timeout=60_000)

        alpha = krippendorff.alpha(given, level_of_measurement="nominal")
        self.assertRegex(self.widget.tally.text(), f"On 10 shared rows, colleagues agree 87% .* alpha is {alpha:.2f}")
        self.assertIsNotNone(self.widget.shown.status.share)
        self.assertEqual(np.flatnonzero(self.saved()["y (status)"] == "disputed").tolist(), shared[:2])
        self.assertEqual(sorted(self.press("a", "a")), shared[:2])
        self.widget.saving.say("")
        self.assertNotIn("disputed", {*self.saved()["y (status)"]})
        self.widget.save_sheets(self.folder / "rows.xlsx")
        self.process_events(lambda: "already a file" in self.widget.colleagues.status.text())

    def test_the_cards_of_short_texts_are_low_and_fill_the_width(self):
        texts = [f"Only a few words, {row}" for row in range(120)]
        self.widget.show()
        self.feed(add_column(with_classes(("a", "b")), StringVariable("text"), texts, meta=True))
        tiles = self.turn_to("Grid").tiles
        self.widget.grab()
        card = tiles.visualRect(tiles.model().index(0, 0))
        self.assertLess(card.height(), 4 * tiles.fontMetrics().height())
        self.assertLess(tiles.viewport().width() % card.width(), 40)

    def test_an_earlier_workflow_keeps_its_goal_and_would_hide_the_label_in_the_mix(self):
        self.widget = self.create_widget(
            self.WIDGET, stored_settings={"picked": {}, "blind_goals": [], "__version__": 6}
        )
        self.assertEqual((self.widget.goal, self.widget.batch, self.widget.is_blind), ("fix", 100, False))
        self.choose("goal", "both")
        self.assertTrue(self.widget.is_blind)
