"""Work that lives in settings, in the canvas's own window. A crash is a window that goes without its closing."""

import ast
import shutil
import time
from xml.etree import ElementTree

import pytest
from AnyQt.QtCore import QEvent, QTimer
from AnyQt.QtTest import QTest
from AnyQt.QtWidgets import QApplication, QDoubleSpinBox, QMessageBox
from Orange.canvas.config import Config
from orangecanvas import config
from orangecanvas.application import canvasmain
from orangecanvas.scheme import Scheme, SchemeLink, SchemeNode
from orangewidget.utils.filedialogs import RecentPath

from orangecontrib.labelnoise.widgets.parts.recovery import mark_unsaved
from tests.canvas import Workflow, registry
from tests.product.test_leaks import PEOPLE, STORED, leaks

ISSUES = "orangecontrib.labelnoise.widgets.owlabelissues.OWLabelIssues"
NOISE = "orangecontrib.labelnoise.widgets.owlabelnoise.OWLabelNoise"


class Canvas:
    def __init__(self, path=None):
        self.window = canvasmain.CanvasMainWindow()
        self.window.set_widget_registry(registry())
        self.document = self.window.current_document()
        self.dialogs = 0
        accepting = QTimer(interval=20, timeout=self._accept)
        accepting.start()
        self.window.load_scheme(str(path)) if path else self.window.ask_load_swp_if_exists()
        accepting.stop()
        self.flow().finish()

    def _accept(self):
        if isinstance(box := QApplication.activeModalWidget(), QMessageBox):
            self.dialogs += 1
            (box.button(QMessageBox.Yes) or box.buttons()[0]).click()

    def flow(self):
        return Workflow(self.document.scheme())

    def node(self, title):
        return next(node for node in self.document.scheme().nodes if node.title == title)

    def build(self):
        iris = {"recent_paths": [RecentPath("", "sample-datasets", "iris.tab")]}  # and not another test's last file
        file = SchemeNode(registry().widget("Orange.widgets.data.owfile.OWFile"), "File", (0, 0), iris)
        self.document.addNode(file)
        noise = self.document.createNewNode(registry().widget(NOISE), "Noise")
        self.document.addLink(SchemeLink(file, file.output_channels()[0], noise, noise.input_channels()[0]))
        self.flow().finish()
        return self

    def save_as(self, path):
        assert self.window.save_scheme_to(self.document.scheme(), str(path))
        self.document.setPath(str(path))
        self.document.setModified(False)
        QTest.qWait(10)

    @property
    def spin(self):
        return self.flow()["Noise"].editor.area.widget().findChild(QDoubleSpinBox)

    def type_in(self, percent):
        self.spin.setValue(percent)
        self.flow().finish()

    @property
    def n_flipped(self):
        return self.flow()["Noise"].verdict.line.text().split()[0]

    def crash(self):
        scheme = self.document.scheme()
        self.document.setScheme(Scheme())
        QApplication.sendEvent(scheme, QEvent(QEvent.Close))
        canvasmain.canvas_scratch_name_memo.pop(self.window, None)


@pytest.fixture
def start(qapp, monkeypatch, tmp_path, caplog):
    """Starts a canvas, after crashing the last one."""
    monkeypatch.setattr(config, "default", Config())
    monkeypatch.setattr(config, "data_dir", lambda: str(tmp_path))
    started = []

    def start(path=None):
        if started:
            started[-1].crash()
        started.append(Canvas(path))
        return started[-1]

    yield start
    started[-1].crash()
    for canvas in started:
        canvas.window.close()
    assert not [record for record in caplog.get_records("call") if record.exc_info]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "flow.ows"


def test_a_saved_workflow_survives_crash_after_crash(start, path):
    canvas = start().build()
    canvas.save_as(path)
    canvas.type_in(30)
    assert canvas.window.isWindowModified()
    for _ in range(2):
        canvas = start(path)
        assert (canvas.dialogs, canvas.spin.value(), canvas.n_flipped) == (1, 30, "45")
        assert canvas.window.isWindowModified() and canvas.document.isModifiedStrict()
        canvas.document.createNewNode(registry().widget(NOISE))  # which makes the canvas write a file of its own
        canvas.flow().finish()
    assert len(canvas.document.scheme().nodes) == 4


def test_answers_survive_a_crash_that_follows_at_once(start, path):
    canvas = start().build()
    noise, issues = canvas.node("Noise"), canvas.document.createNewNode(registry().widget(ISSUES), "Issues")
    canvas.document.addLink(SchemeLink(noise, noise.output_channel("Noisy Data"), issues, issues.input_channels()[0]))
    canvas.flow().finish()
    canvas.save_as(path)
    given = {}
    for answer in (0, 1, 2):
        widget = canvas.flow()["Issues"]
        widget.tabs.setCurrentWidget(widget.desk)
        given[widget.desk.row] = answer
        widget.answer(answer)
        assert canvas.window.isWindowModified()
        canvas = start(path)
        found = canvas.flow()["Issues"].shown.audit.answers
        assert {row: one for row, one in enumerate(found) if one >= 0} == given


def test_two_windows_on_one_workflow_each_keep_their_work(start, path):
    first = start().build()
    first.save_as(path)
    second = Canvas(path)
    first.type_in(30)
    second.type_in(40)
    second.window.clear_swp()  # as it does when it is closed, or told not to restore
    deadline = time.monotonic() + 10
    while not list(path.parent.glob(".*.swp.p")) and time.monotonic() < deadline:
        QTest.qWait(50)
    (spare,) = path.parent.glob("scratch-crashes/scratch*")
    at_the_crash = spare.read_bytes()
    second.crash()
    assert not spare.exists(), "a window that is closed leaves nothing to restore"
    spare.write_bytes(at_the_crash)
    assert [start(path).spin.value(), start().spin.value()] == [30, 40]
    second.window.close()


def test_saving_leaves_no_recovery_and_later_work_is_kept_again(start, path):
    canvas = start().build()
    for percent in (30, 40):
        canvas.type_in(percent)
        assert canvas.window.isWindowModified() and list(path.parent.rglob("*.swp.p*"))
        canvas.save_as(path)
        assert not canvas.window.isWindowModified() and not list(path.parent.rglob("*.swp.p*"))
    canvas.spin.setValue(10)  # and no turn of the event loop before the crash
    assert start(path).spin.value() == 10


@pytest.mark.parametrize("is_example", [False, True])
def test_a_workflow_that_was_never_saved(start, path, is_example):
    canvas = start().build()
    if is_example:
        canvas.save_as(path)
        canvas = start()
        canvas.window.open_example_scheme(str(path))
    for percent, n_flipped in ((30, "45"), (40, "60")):
        canvas.type_in(percent)
        canvas = start()
        assert (canvas.dialogs, canvas.spin.value(), canvas.n_flipped) == (1, percent, n_flipped)


def test_a_widget_that_is_made_before_the_recovery(start, path):
    canvas = start().build()
    state = [(canvas.node("Noise"), bytes(canvas.flow()["Noise"].saveGeometryAndLayoutState()))]
    canvas.document.scheme().set_window_group_presets([Scheme.WindowGroup("Open at once", True, state)])
    canvas.save_as(path)
    canvas.type_in(30)
    for _ in range(2):
        canvas = start(path)
        assert (canvas.spin.value(), canvas.n_flipped) == (30, "45")
        assert canvas.flow()["Noise"].isVisible() and canvas.window.isWindowModified()


def test_edits_that_the_canvas_cannot_read_back_do_not_take_the_work_with_them(start, path):
    canvas = start().build()
    canvas.save_as(path)
    canvas.type_in(30)
    canvas.document.renameNode(canvas.node("File"), "Iris")
    canvas.flow().finish()
    canvas = start(path)
    assert (canvas.spin.value(), [*canvas.flow().widgets]) == (30, ["Iris", "Noise"])


def test_undo_and_redo_stay_the_workflows(start, path):
    canvas = start().build()
    canvas.save_as(path)
    stack, scheme = canvas.document.undoStack(), canvas.document.scheme()
    stack.undo()
    canvas.type_in(30)
    assert (stack.count(), len(scheme.links)) == (3, 0)
    stack.redo()
    canvas.flow().finish()
    assert stack.isClean() and canvas.window.isWindowModified() and canvas.n_flipped == "45"
    stack.undo()
    canvas.flow().finish()
    canvas = start(path)
    assert (canvas.spin.value(), canvas.document.scheme().links) == (30, [])


def test_a_recovery_file_of_format_5_is_restored_and_written_again_without_its_leak(start, path, monkeypatch):
    def in_the_recovery_file():
        (name,) = path.parent.glob(".*.swp.p")
        return leaks(name.read_bytes().decode("latin-1"))

    shutil.copy(PEOPLE, path.parent)
    tree = ElementTree.parse(STORED / "people-5.ows")
    old = ast.literal_eval((item := tree.find("node_properties/properties[@node_id='1']")).text)
    item.text = repr(old | {"answers": {}, "picked": {}})
    for parent, attribute in (("nodes", "id"), ("links", "sink_node_id"), ("node_properties", "node_id")):
        tree.find(parent)[:] = [one for one in tree.find(parent) if one.get(attribute) in "01"]  # File, Label Issues
    tree.write(path)
    widget = start(path).flow()["Label Issues"]
    with monkeypatch.context() as patch:
        patch.setattr(type(widget.settingsHandler), "pack_data", lambda _handler, one: old if one is widget else {})
        mark_unsaved(widget)
    assert "names" in in_the_recovery_file()
    widget = start(path).flow()["Label Issues"]
    assert widget.tally.text().startswith("55 answers.") and widget.table.rows.ticks.sum() == 2
    assert not in_the_recovery_file()
    widget.tabs.setCurrentWidget(widget.desk)
    widget.answer(0)
    assert not in_the_recovery_file()
