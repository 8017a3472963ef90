import ast
import gc
import threading
import weakref
from contextlib import contextmanager
from copy import deepcopy
from unittest.mock import patch

import numpy as np
from AnyQt import sip
from AnyQt.QtCore import QEvent, QObject, QPoint, QPointF, Qt
from AnyQt.QtGui import QWheelEvent
from AnyQt.QtSvg import QSvgRenderer
from AnyQt.QtTest import QTest
from AnyQt.QtWidgets import (
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QDoubleSpinBox,
    QGraphicsItem,
    QGraphicsLayoutItem,
    QLabel,
    QSlider,
    QTabWidget,
)
from Orange.base import Learner
from Orange.classification import NaiveBayesLearner
from Orange.data import DiscreteVariable, Domain, Table
from Orange.evaluation import CrossValidation, Results
from Orange.preprocess import Impute, Preprocess
from Orange.widgets.tests.base import WidgetTest
from Orange.widgets.utils.concurrent import FutureWatcher, TaskState

from orangecontrib.labelnoise import Audit, NaiveBayesCCCNLearner
from orangecontrib.labelnoise.widgets.parts.background import progress_of
from orangecontrib.labelnoise.widgets.parts.verdict import Verdict
from tests.data import flipped, independent

MARKUP = '<b>&"x'


def marked_up():
    """Names that look like HTML, or are in another script."""
    data = flipped(independent(400), (0.1, 0.3))
    features = [DiscreteVariable(f"{MARKUP}{i}", (MARKUP, "否")) for i in range(10)]
    return Table.from_numpy(Domain(features, DiscreteVariable(MARKUP, ("病気", MARKUP))), data.X, data.Y)


def results_for(data, name="Naive Bayes"):
    results = CrossValidation(k=2, store_data=True)(data, [NaiveBayesLearner()])
    results.learner_names = [name]
    return results


def is_moved_by_the_wheel(control):
    """Whether it changes, or keeps the wheel from the area behind it, or takes the focus for it."""
    read = control.currentIndex if isinstance(control, QComboBox) else control.value
    before, spot, moved = read(), QPointF(control.rect().center()), control.focusPolicy() == Qt.WheelFocus
    for focus in (control.clearFocus, control.setFocus):
        focus()
        for turn in (QPoint(0, -120), QPoint(0, 120)):
            event = QWheelEvent(spot, spot, QPoint(), turn, Qt.NoButton, Qt.NoModifier, Qt.NoScrollPhase, False)
            is_taken = QApplication.sendEvent(control, event) and event.isAccepted()
            moved |= is_taken or read() != before
    return moved


def owned_by_python():
    """The live Qt objects that die with their wrappers, on whichever thread the collector runs."""
    kinds = (QObject, QGraphicsItem, QGraphicsLayoutItem)
    oranges = (QSvgRenderer, FutureWatcher)  # it keeps the first for its icons; the second sees to its own deletion
    found = (one for one in gc.get_objects() if issubclass(type(one), kinds) and not isinstance(one, oranges))
    return {id(one): one for one in found if not sip.isdeleted(one) and sip.ispyowned(one)}


class OurWidgetTest(WidgetTest):
    def output(self, name):
        self.wait_until_finished(timeout=60_000)
        return self.get_output(getattr(self.widget.Outputs, name))

    def send(self, name, value, *args):
        self.send_signal(getattr(self.widget.Inputs, name), value, *args, widget=self.widget)

    def choose(self, setting, key):
        choice = getattr(self.widget.controls, setting)
        self.assertGreaterEqual(index := choice.findData(key), 0)
        choice.setCurrentIndex(index)
        choice.activated.emit(index)

    def next_row(self):
        """Tests answer faster than anyone reads, and so can run out of the rows that were ready."""
        if self.widget.desk.row is None:
            self.wait_until_finished(timeout=60_000)
        return self.widget.desk.row

    def answer(self, choice):
        self.widget.tabs.setCurrentWidget(self.widget.desk)
        self.widget.answer(choice)

    def press(self, *keys, modifier=Qt.NoModifier):
        """In the tab Check. It gives the rows that were at hand."""
        self.widget.tabs.setCurrentWidget(self.widget.desk)
        rows = []
        for key in keys:
            rows.append(self.next_row())
            QTest.keyClick(self.widget.desk, key, modifier)
        return rows

    def tick(self, place):
        model = self.widget.table.model()
        model.setData(model.index(place, 0), None, Qt.CheckStateRole)

    def type_in(self, form, *percents):
        editor = self.widget.editor
        editor.forms.setCurrentIndex(editor.forms.findData(form))
        editor.forms.activated.emit(editor.forms.currentIndex())
        for spin, percent in zip(editor.area.widget().findChildren(QDoubleSpinBox), percents, strict=False):
            spin.setValue(percent)

    def settings(self):
        return self.widget.settingsHandler.pack_data(self.widget)

    def reopen(self):
        """As if the workflow were saved and opened."""
        settings = ast.literal_eval(repr(self.settings()))
        self.widget = self.create_widget(type(self.widget), stored_settings=settings)

    def assert_the_wheel_changes_nothing(self):
        self.widget.show()
        self.widget.activateWindow()
        self.process_events(self.widget.isActiveWindow)
        controls, before = self.widget.findChildren((QComboBox, QAbstractSpinBox, QSlider)), deepcopy(self.settings())
        self.assertTrue(controls)
        moved = [control for control in controls if is_moved_by_the_wheel(control)]
        self.assertEqual([f"{type(one).__name__} in {type(one.parent()).__name__}" for one in moved], [])
        self.assertEqual(self.settings(), before)

    @contextmanager
    def assert_nothing_is_left_for_the_collector(self):
        """By a new widget, in use or once deleted. The collector is off, so what was dropped on the way is found."""
        self.addCleanup(gc.enable)
        gc.disable()
        before = owned_by_python()
        self.reopen()
        self.widget.show()
        yield
        self.widget.close()
        self.widget.onDeleteWidget()
        self.widget.deleteLater()
        QApplication.sendPostedEvents(None, QEvent.DeferredDelete)
        self.assertEqual([type(one).__name__ for key, one in owned_by_python().items() if key not in before], [])

    def look_at_everything(self):
        self.wait_until_finished(timeout=60_000)
        for tabs in self.widget.findChildren(QTabWidget):
            for index in range(tabs.count()):
                tabs.setCurrentIndex(index)
                self.widget.grab()
        self.widget.create_report_html()


class Contract:
    """What every one of our widgets promises. ``feed`` gives the widget what it needs to work on a table."""

    results = ()  # the outputs that the work produces

    def feed(self, data):
        self.send("data", data)

    def test_users_text_stays_text(self):
        self.feed(marked_up())
        self.assertIsNotNone(self.output(self.results[0]))
        self.widget.create_report_html()
        self.assertNotIn(MARKUP, self.widget.report_html)
        self.assertIn("&lt;b&gt;", self.widget.report_html)
        for label in self.widget.findChildren(QLabel):
            self.assertTrue(MARKUP not in label.text() or label.textFormat() == Qt.PlainText, label.text())

    def test_the_wheel_changes_nothing(self):
        self.feed(Table("heart_disease"))
        self.assertIsNotNone(self.output(self.results[0]))
        self.assert_the_wheel_changes_nothing()
        if hasattr(self.widget, "editor"):
            self.type_in("sensitivity")
            self.wait_until_finished(timeout=60_000)
            self.assert_the_wheel_changes_nothing()

    def test_a_failure_leaves_no_stale_output(self):
        heart = Table("heart_disease")
        self.feed(heart)
        self.assertIsNotNone(self.output(self.results[0]))
        self.feed(Table("housing"))
        self.assertEqual([self.output(name) for name in self.results], [None] * len(self.results))
        self.assertIn("Edit Domain", " ".join(map(str, self.widget.Error.active)))
        for verdict in self.widget.findChildren(Verdict):
            self.assertNotIn("Connect", verdict.line.text())
            self.assertIn(str(next(iter(self.widget.Error.active))), verdict.notes.text())
        self.feed(heart)
        self.assertIsNotNone(self.output(self.results[0]))
        self.assertFalse(self.widget.Error.active)

    def test_inputs_in_any_order(self):
        heart, iris, rng = Table("heart_disease")[::3], Table("iris")[::2], np.random.default_rng(0)
        offers = {
            Table: [heart, iris, heart[:0], Table("housing")[:20], NaiveBayesCCCNLearner("em")(heart).noise.to_table()],
            Results: [results_for(heart), results_for(iris)],
            Preprocess: [Impute()],
            Learner: [NaiveBayesLearner()],
            Audit: [Audit(iris[:, 4])],
        }
        inputs = self.widget.get_signals("inputs")
        for _ in range(40):
            signal = inputs[rng.integers(len(inputs))]
            values = [None, *offers[signal.type]]
            self.send_signal(
                signal.name, values[rng.integers(len(values))], *([] if signal.single else [0]), widget=self.widget
            )
            if rng.random() < 0.5:
                self.wait_until_finished(timeout=60_000)
                self.widget.create_report_html()
        for signal in inputs:
            self.send_signal(signal.name, None, *([] if signal.single else [0]), widget=self.widget)
        self.assertEqual([self.output(name) for name in self.results], [None] * len(self.results))
        self.assertFalse(self.widget.Error.active or self.widget.Warning.active)

    def test_earlier_outputs_are_freed(self):
        data, sent = Table("heart_disease")[::3], []
        for _ in range(3):
            self.feed(data)  # cancelled by the next
            self.feed(data.copy())
            sent.append(weakref.ref(self.output(self.results[0])))
        gc.collect()
        self.assertEqual([output() is not None for output in sent], [False, False, True])
        self.assertEqual(
            {state.future.result() for state in self.widget.findChildren(TaskState) if not state.future.cancelled()},
            {None},
        )

    def test_no_qt_object_is_left_for_the_collector(self):
        with self.assert_nothing_is_left_for_the_collector():
            for data in (Table("iris"), flipped(independent(400), (0.1, 0.3))):
                self.feed(data)
                self.assertIsNotNone(self.output(self.results[0]))
                self.look_at_everything()
            if hasattr(self.widget, "desk"):
                self.answer(0)
            if hasattr(self.widget, "editor"):
                self.type_in("sensitivity", 90)
            self.look_at_everything()

    def test_deletion_in_the_middle_of_the_work(self):
        started, before = threading.Event(), set(threading.enumerate())
        start = type(self.widget).start

        def endless(*arguments):
            progress = progress_of(arguments[-1])
            started.set()
            while True:
                progress(0)

        with patch.object(self.widget, "start", lambda _task, *args: start(self.widget, endless, *args)):
            self.feed(Table("heart_disease"))
        self.assertTrue(started.wait(30))
        self.widget.onDeleteWidget()
        self.assertFalse([thread for thread in set(threading.enumerate()) - before if "Executor" in thread.name])

    def test_deletion_does_not_wait_for_a_fit_that_cannot_be_interrupted(self):
        started, released, finished = threading.Event(), threading.Event(), threading.Event()
        self.widget.start(lambda _state: (started.set(), released.wait(60), finished.set()))
        self.assertTrue(started.wait(30))
        self.widget.onDeleteWidget()
        self.assertFalse(finished.is_set())
        released.set()
        self.assertTrue(finished.wait(30))
