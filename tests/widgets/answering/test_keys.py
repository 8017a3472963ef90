"""Only what was meant is recorded."""

from unittest.mock import patch

import numpy as np
import pytest
from AnyQt.QtCore import QEvent, QPoint, QPointF, Qt
from AnyQt.QtGui import QKeyEvent, QWheelEvent
from AnyQt.QtTest import QTest
from AnyQt.QtWidgets import QApplication, QWidget

from orangecontrib.labelnoise.audit.selection import LIKELY
from orangecontrib.labelnoise.widgets.parts.desk.answer_keys import class_keys, is_zero_free
from tests.widgets.answering.base import AnsweringTest, with_classes


@pytest.mark.parametrize(
    "names, keys, is_free",
    [
        ("0123456789", list("0123456789"), False),
        ("10", ["1", "0"], False),
        ("YN", ["y", "n"], True),
        (("cat", "dog"), ["1", "2"], True),
        (("grade 3", "grade 1", "unknown"), ["3", "1", ""], False),
        (("two", "one"), ["2", "1"], False),
        (("stage III", "stage I"), ["3", "1"], False),
        (("1", "2", "10"), ["", "2", ""], False),
        (("-1", "1"), ["", "1"], False),
    ],
)
def test_no_key_contradicts_a_name(names, keys, is_free):
    assert (class_keys(list(names)), is_zero_free(list(names))) == (keys, is_free)


class TestKeys(AnsweringTest):
    def test_a_digit_is_the_class_of_that_name(self):
        self.feed(with_classes(tuple("0123456789"), 200))
        rows = self.press(*"309?")
        self.assertEqual([self.answered()[f"id r{row}"] for row in rows], ["3", "0", "9", "not sure"])
        self.assertEqual([button.text() for button in self.widget.bar.buttons], list("0123456789"))

    def test_typing_finds_one_of_many_classes(self):
        self.feed(with_classes((*(f"kind {letter}" for letter in "abcdefghijkl"), "tulip", "turnip"), 280))
        (row,), finder = self.press("t"), self.widget.bar.finder
        QTest.keyClicks(finder, "ur")
        self.assertEqual((self.answered(), self.widget.bar.buttons[0].text()), ({}, "turnip  [Enter]"))
        QTest.keyClick(finder, Qt.Key_Return)
        QTest.keyClicks(finder, "rose")
        QTest.keyClick(finder, Qt.Key_Return)
        self.assertEqual(self.answered(), {f"id r{row}": "turnip"})

    def test_the_wheel_arrows_modifiers_and_a_held_key_answer_nothing(self):
        self.feed(with_classes(tuple("0123456789"), 200))
        self.press(Qt.Key_Down, Qt.Key_Up, Qt.Key_Left, Qt.Key_Right, Qt.Key_PageDown)
        for modifier in (Qt.ControlModifier, Qt.AltModifier, Qt.MetaModifier):
            self.press("3", Qt.Key_Return, modifier=modifier)
        QApplication.sendEvent(self.widget.desk, QKeyEvent(QEvent.KeyPress, Qt.Key_3, Qt.NoModifier, "3", True))
        for control in self.widget.bar.findChildren(QWidget):
            spot, turn = QPointF(1, 1), QPoint(0, -120)
            wheel = QWheelEvent(spot, spot, QPoint(), turn, Qt.NoButton, Qt.NoModifier, Qt.NoScrollPhase, False)
            QApplication.sendEvent(control, wheel)
        self.assertEqual(self.answered(), {})

    def test_a_stray_key_answers_unless_it_was_meant_for_a_box(self):
        self.feed(with_classes(("a", "b")))
        row, controls = self.turn_to("Check").row, self.widget.controls
        for control, key in ((controls.budget, "1"), (self.widget.save_button, "b")):
            control.setFocus()
            QTest.keyClick(control, key)
        self.assertEqual(self.answered(), {f"id r{row}": "b"})

    def test_looking_at_a_row_changes_no_output(self):
        self.feed(with_classes(("a", "b")))
        mended, table = self.output("mended_data"), self.widget.table
        table.selectRow(50)
        table.doubleClicked.emit(table.model().index(50, 1))
        self.assertEqual((self.widget.tabs.currentWidget(), self.widget.desk.row), (self.widget.desk, table.at_hand[0]))
        self.assertIs(self.output("mended_data"), mended)
        self.assertEqual(self.widget.rule, LIKELY)

    def test_the_count_and_the_last_answer_do_not_wait_for_the_job(self):
        data = self.feed(with_classes(("a", "b")))
        with patch.object(self.widget, "run"):
            rows = self.press("a", "b", "!")
        self.assertRegex(self.widget.tally.text(), r"^3 answers, 1 of them no class\.")
        self.assertEqual(
            self.widget.bar.last.text(),
            f"Last answer: 'no class' for id r{rows[-1]}, which was labeled '{data[rows[-1]].get_class()}'.",
        )

    def test_space_accepts_the_suggestion_and_delete_marks_junk(self):
        self.choose("goal", "fix")
        data = self.feed(with_classes(("a", "b")))
        accepted, junk = self.press(Qt.Key_Space, Qt.Key_Delete)
        mended = self.output("mended_data")
        labels = dict(zip(mended.get_column("id"), mended.Y, strict=True))
        self.assertEqual((labels[f"r{accepted}"], f"r{junk}" in labels), (1 - data.Y[accepted], False))
        self.assertRegex(self.widget.summary.table.text(), "1 corrected, 1 with no class")

    def test_measuring_hides_the_label_until_asked(self):
        self.feed(with_classes(("a", "b")))
        self.choose("goal", "measure")
        self.finish()
        (row,) = self.press(Qt.Key_Return, Qt.Key_Space)[:1]
        self.assertEqual((self.widget.desk.title.text(), self.answered()), (f"Which class is id r{row}?", {}))
        self.assertNotIn("y", self.output("batch").domain)
        self.widget.blind_box.click()
        self.assertIn("y", self.output("batch").domain)
        self.assertIn("is labeled", self.widget.desk.title.text())


class TestLists(AnsweringTest):
    def test_highlighted_rows_take_one_answer_and_one_undo(self):
        self.feed(with_classes(("a", "b")))
        (first,), page = self.press("a"), self.turn_to("Suspects")
        page.table.highlight(np.array([3, 7, 99]))
        self.press_in(page, "b")
        self.assertEqual(self.answered(), {f"id r{first}": "a", "id r3": "b", "id r7": "b", "id r99": "b"})
        self.press_in(page, Qt.Key_Backspace)
        self.assertEqual(self.answered(), {f"id r{first}": "a"})

    def test_the_filter_and_copying(self):
        self.feed(with_classes(("a", "b")))
        page, selected = self.turn_to("Suspects"), self.output("selected_data")
        QTest.keyClicks(page.filter, "R11\r")
        page.table.selectAll()
        self.widget.copy_to_clipboard()
        header, *lines = (line.split("\t") for line in QApplication.clipboard().text().splitlines())
        self.assertEqual(header[:2], ["id", "Label"])
        self.assertEqual({line[0] for line in lines}, {"r11", *(f"r11{digit}" for digit in range(10))})
        self.assertEqual((self.answered(), self.output("selected_data")), ({}, selected))

    def test_an_answer_is_changed_and_withdrawn_in_the_list(self):
        self.feed(with_classes(("a", "b")))
        first, second = (f"id r{row}" for row in self.press("a", "a"))
        self.turn_to("Answers").table.selectRow(1)
        self.press_in(self.widget.workspace.answers, "b")
        self.assertEqual(self.answered(), {first: "b", second: "a"})
        (page := self.turn_to("Answers")).table.selectRow(0)
        page.withdraw.click()
        self.assertEqual(self.answered(), {second: "a"})
        self.widget.bar.undo.click()
        self.assertEqual(self.answered(), {first: "b", second: "a"})

    def test_answers_can_be_reached_when_the_job_has_failed(self):
        data = self.feed(with_classes(("a", "b")))
        first, *_ = self.press(*"aab")
        self.feed(data[:0])
        self.widget.bar.undo.click()
        (page := self.turn_to("Answers")).table.selectRow(0)
        page.withdraw.click()
        self.feed(data)
        self.assertEqual(self.answered(), {f"id r{first}": "a"})
