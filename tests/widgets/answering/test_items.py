"""Pictures and texts, in the desk, the lists and the report."""

import base64
import tempfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
from AnyQt.QtCore import Qt
from AnyQt.QtGui import QColor, QImage
from Orange.data import StringVariable
from PIL import Image

from orangecontrib.labelnoise.widgets.parts.desk.pictures import LARGE, LOADING, NOT_FETCHED
from tests.data import add_column
from tests.widgets.answering.base import AnsweringTest, with_classes


class TestItems(AnsweringTest):
    def setUp(self):
        super().setUp()
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for row in range(120):
            (picture := QImage(8, 8, QImage.Format_RGB32)).fill(QColor(row, 0, 200))
            picture.save(str(self.folder / f"{row}.png"))

    def feed_with(self, name, cells):
        return self.feed(add_column(with_classes(("a", "b")), StringVariable(name), cells, meta=True))

    def loaded(self):
        frame = self.turn_to("Check").picture
        read = partial(frame.pictures.get, frame.sources[0], LARGE)
        self.process_events(lambda: read() != LOADING)
        return read()

    def assert_the_rows_picture_is_drawn(self):
        self.widget.show()  # or else Qt 5 lays the widget out in the middle of the grab
        self.loaded()
        drawn = self.widget.desk.picture.grab().toImage()
        self.assertEqual(drawn.pixelColor(drawn.rect().center()).getRgb(), (self.widget.desk.row, 0, 200, 255))

    def test_pictures_take_the_place_of_values_and_a_missing_one_says_so(self):
        self.feed_with("image", [str(self.folder / f"{row}.png") for row in range(120)])
        self.assert_the_rows_picture_is_drawn()
        self.assertTrue(self.widget.desk.grid.isHidden())
        self.widget.create_report_html()
        self.assertEqual(self.widget.report_html.count("data:image/png"), 10)
        (self.folder / "77.png").unlink()
        self.widget.workspace.open_row(77)
        self.assertIn("Missing: 77.png", self.loaded())

    def test_the_folder_of_relative_paths_can_be_chosen(self):
        data, offer = (
            self.feed_with("image", [f"{row}.png" for row in range(120)]),
            self.widget.workspace.picture_folder,
        )
        self.loaded()
        self.assertIn("were not found in", offer.text.text())
        self.widget.workspace.folder_chosen.emit(str(self.folder))
        self.wait_until_finished()
        self.assert_the_rows_picture_is_drawn()
        self.assertIn(f"read from the folder '{self.folder.name}'", offer.text.text())
        self.reopen()
        self.feed(data)
        self.assert_the_rows_picture_is_drawn()

    def test_a_url_is_fetched_only_when_the_user_asks(self):
        requests = []

        class Handler(SimpleHTTPRequestHandler):
            def log_request(self, *_):
                requests.append(self.path)

        server = self.serve(Handler)
        self.feed_with("image", [f"{server}/{row}.png?size=8" for row in range(120)])
        self.widget.grab()
        self.widget.create_report_html()
        self.widget.save_sheets(self.folder / "sheet.xlsx")
        self.process_events(lambda: "Saved" in self.widget.colleagues.status.text())
        self.assertEqual((self.loaded(), requests), (NOT_FETCHED, []))
        self.widget.workspace.fetching.buttons[0].click()
        self.assert_the_rows_picture_is_drawn()

    def serve(self, handler):
        server = self.enterContext(ThreadingHTTPServer(("127.0.0.1", 0), partial(handler, directory=self.folder)))
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        self.addCleanup(server.shutdown)
        return f"http://127.0.0.1:{server.server_port}"

    def test_a_stalled_server_holds_up_no_other_picture_and_a_large_one_comes_whole(self):
        release = threading.Event()

        class Stalling(SimpleHTTPRequestHandler):
            def do_GET(self):
                release.wait(30)

        stalling, sound, pictures = (
            self.serve(Stalling),
            self.serve(SimpleHTTPRequestHandler),
            self.widget.workspace.pictures,
        )
        self.addCleanup(release.set)
        Image.new("RGB", (2800, 2800), "red").save(self.folder / "large.bmp")
        inline = "data:image/png;base64," + base64.b64encode((self.folder / "5.png").read_bytes()).decode()
        pictures.allow_fetching()
        for row in range(20):
            pictures.get(f"{stalling}/{row}.png", LARGE)
        for source, red in (f"{sound}/large.bmp", 255), (str(self.folder / "9.png"), 9), (inline, 5):
            self.process_events(lambda source=source: pictures.get(source, LARGE) != LOADING)
            self.assertEqual(pictures.get(source, LARGE).pixelColor(0, 0).red(), red)
        self.assertEqual(pictures.get(f"{stalling}/0.png", LARGE), LOADING)

    def test_a_path_on_a_share_waits_for_consent_too(self):
        self.feed_with("image", [f"file://host/share/{row}.png" for row in range(120)])
        self.assertEqual(self.loaded(), NOT_FETCHED)
        self.assertIn("at 'host'", self.widget.workspace.fetching.text.text())

    def test_a_text_is_shown_whole(self):
        texts = [f"Text {row} has <b>many</b> words. {'And more. ' * 300}The end of {row}." for row in range(120)]
        self.choose("goal", "fix")
        self.feed_with("text", texts)
        row = self.turn_to("Check").row
        self.assertEqual(self.widget.desk.texts.toPlainText(), texts[row])
        self.assertEqual(self.widget.table.model().index(0, 1).data(), texts[row])
        self.widget.create_report_html()
        self.assertIn(f"The end of {row}.", self.widget.report_html)
        self.assertNotIn("<b>many", self.widget.report_html)

    def test_the_grid_shows_one_pair_and_answers_it(self):
        data = self.feed_with("image", [str(self.folder / f"{row}.png") for row in range(120)])
        grid = self.turn_to("Grid")
        grid.pairs.setCurrentRow(1)
        grid.tiles.selectAll()
        rows, (label, suggestion) = grid.at_hand, grid.pair
        self.assertEqual(set(data.Y[rows]), {label})
        self.assertLessEqual({row for row in np.flatnonzero(label == data.Y) if row % 10 == 0}, set(rows))
        self.press_in(grid, Qt.Key_Space)
        self.assertEqual(self.answered(), {f"id r{row}": "ab"[suggestion] for row in rows})
