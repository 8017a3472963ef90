"""The tab Overview, and a folder of pictures in Label Issues."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from AnyQt.QtCore import Qt
from AnyQt.QtTest import QTest

from tests.audit.test_copies import CHANGES, N, with_copies
from tests.data import blobs, table
from tests.items import files_in, picture_tree, sentences, text_table
from tests.widgets.answering.base import AnsweringTest


class TestOverview(AnsweringTest):
    def setUp(self):
        super().setUp()
        self.folder, self.page = Path(self.enterContext(tempfile.TemporaryDirectory())), self.widget.overview
        self.widget.show()
        self.widget.tabs.setCurrentWidget(self.page)

    def press(self, key):
        QTest.keyClick(self.page, key)
        self.finish()

    def rows_answered(self):
        return np.flatnonzero(self.widget.audit.answers >= 0).tolist()

    def test_one_key_answers_a_group_and_the_next_group_comes(self):
        self.feed(with_copies(CHANGES["prefixed"]))
        self.assertIn("4 groups of copies with different labels", self.page.lines["conflicts"].text())
        marked = self.page.copies.frames[1].text.extraSelections()
        self.assertEqual([mark.cursor.selectedText() for mark in marked], ["RE:", "fwd:"])
        self.press("a")
        self.assertEqual(self.rows_answered(), [0, N])
        self.press(Qt.Key_Right)
        self.page.copies.frames[0].tick.click()
        self.press("b")
        self.assertEqual((self.rows_answered(), self.page.at_hand.tolist()), ([0, N, N + 2], [2]))

    def test_a_near_copy_out_of_sight_gets_no_answer(self):
        texts, classes = sentences(N)
        self.feed(text_table([*texts, *(f"{texts[0]} {n}" for n in (1, 2, 3, 4, 1))], [*classes, 0, 1, 0, 1, 1]))
        self.press("a")
        self.assertEqual(
            (self.rows_answered(), self.page.at_hand.tolist()), ([0, N, N + 1, N + 2, N + 4], [N + 3, N + 4, N])
        )

    def test_a_button_acts_on_the_outputs_and_is_kept_and_can_be_taken_back(self):
        data = with_copies()
        self.send("test", data[N:])
        self.feed(data[:N])
        self.assertEqual(len(self.output("mended_data")), N)
        self.assertEqual([copy.name for copy in self.page.copies.copies][1], "Test row 1")
        self.page.buttons["leaks"].click()
        self.finish()
        self.assertEqual(
            (len(self.output("mended_data")), self.page.buttons["leaks"].text()), (N - 10, "Bring Back 10 Rows")
        )
        self.reopen()
        self.send("test", data[N:])
        self.feed(data[:N])
        self.assertEqual(len(self.output("mended_data")), N - 10)
        self.widget.overview.buttons["leaks"].click()
        self.finish()
        self.assertEqual(len(self.output("mended_data")), N)
        self.send("data", None)
        self.assertTrue(self.widget.overview.lines["leaks"].isHidden())

    def test_an_outlier_without_a_label_is_listed(self):
        clean = blobs(N)
        self.feed(table(np.vstack([clean.X, clean.X[0] + 40]), np.r_[clean.Y, np.nan], numeric=True))
        self.page.choose("outliers")
        self.assertEqual(self.page.table.rows.grid(5)[1:], [[str(N + 1), "", "", "", ""]])

    def test_from_a_folder_to_a_folder(self):
        tree = picture_tree(self.folder / "shapes")
        self.widget.source.open(str(tree))
        self.process_events(lambda: self.widget.shown is not None, timeout=60_000)
        self.assertEqual(self.widget.shown.names, ("box", "disc", "wedge"))
        row = self.widget.audit.table.get_column("path").tolist().index("train/box/0.png")
        self.widget.workspace.open_row(row)
        self.widget.answer(1)
        self.reopen()
        self.process_events(lambda: self.widget.shown is not None, timeout=60_000)
        self.widget.save_folder(self.folder / "new")
        self.process_events(lambda: "Saved 150 pictures" in self.widget.saving.text())
        moved = pd.read_csv(self.folder / "new/labels.csv").query("label != `label (old)`")
        self.assertEqual(moved.path.tolist(), ["train/box/0.png"])
        self.assertEqual(files_in(self.folder / "new")[moved["new path"].item()], files_in(tree)["train/box/0.png"])

    def test_a_stored_folder_on_a_share_is_not_opened_and_a_missing_one_is_named(self):
        shared = self.create_widget(self.WIDGET, stored_settings={"folder": "//host/a", "picture_folder": "//host/b"})
        self.assertIn("open that folder again", shared.source.reading.text())
        self.assertNotIn("host", shared.where_paths_start())
        self.widget.source.open(str(self.folder / "gone"))
        self.process_events(lambda: "There is no folder" in self.widget.source.reading.text())
