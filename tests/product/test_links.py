"""In the canvas's own window: a drag ends in the right link, and a wrong link gives no score."""

import numpy as np
import pytest
from AnyQt.QtCore import QEvent
from AnyQt.QtTest import QTest
from AnyQt.QtWidgets import QApplication
from Orange.canvas.config import Config
from Orange.classification import LogisticRegressionLearner, NaiveBayesLearner
from Orange.data import DiscreteVariable, Domain, Table
from Orange.evaluation import CA
from orangecanvas import config
from orangecanvas.application.canvasmain import CanvasMainWindow
from orangecanvas.document.commands import UndoCommand
from orangecanvas.document.interactions import NewLinkAction
from orangecanvas.scheme import Scheme, SchemeLink
from orangewidget.settings import SettingsHandler

from orangecontrib.labelnoise import LabelNoise
from orangecontrib.labelnoise.widgets.parts.wiring import POLL_MS
from tests.canvas import Workflow, registry, running
from tests.data import add_column, blobs, flipped

ISSUES, NOISE, PRIOR, TEST = "Label Issues", "Label Noise", "Positive-Unlabeled Prior", "Test and Score"
CLEAN = blobs(120, features=3, apart=2)
NOISY = add_column(flipped(CLEAN, (0.2, 0.2)), DiscreteVariable("truth", ("0", "1")), CLEAN.Y, meta=True)
# The user has chosen to apply the suggestions without checking them.
MENDING = {"rule": "top", "top": 25, "remedy": "relabel"}


class Canvas:
    """Widgets go by their titles."""

    def __init__(self):
        self.window = CanvasMainWindow()
        self.window.set_widget_registry(registry())
        self.document = self.window.current_document()
        self.scheme = self.document.scheme()

    def node(self, title):
        return next(node for node in self.scheme.nodes if node.title == title)

    def __getitem__(self, title):
        return self.scheme.widget_for_node(self.node(title))

    def add(self, name, title=None, **settings):
        node = self.document.newNodeHelper(next(one for one in registry().widgets() if one.name == name), title)
        node.properties = settings
        self.document.addNode(node)
        self.scheme.widget_for_node(node)

    def add_table(self, title, data):
        self.add("Data Table", title)
        self[title].Outputs.selected_data.send(data)

    def link(self, source, output, sink, signal):
        """As the user chooses it in the dialog."""
        source, sink = self.node(source), self.node(sink)
        self.document.addLink(SchemeLink(source, source.output_channel(output), sink, sink.input_channel(signal)))

    def drag(self, source, sink):
        """What the canvas does when the mouse is released."""
        action = NewLinkAction(self.document)
        action.macro = UndoCommand("Add link")
        action.connect_nodes(self.node(source), self.node(sink))
        self.document.undoStack().push(action.macro)
        self.finish()

    def finish(self):
        Workflow(self.scheme).finish()
        if not all(link.enabled for link in self.scheme.links):
            QTest.qWait(POLL_MS)
            Workflow(self.scheme).finish()

    def inputs(self, title=TEST):
        links = self.scheme.find_links(sink_node=self.node(title))
        return {
            link.sink_channel.name: f"{link.source_node.title}: {link.source_channel.name}"
            for link in links
            if link.source_node.title != "Naive Bayes"
        }

    def accuracy(self):
        self.finish()
        return accuracy_in(self[TEST])

    def caution(self, title):
        widget = self[title]
        assert widget.verdict.notes.text().removeprefix("⚠ ") == "".join(map(str, widget.Warning.active))
        return widget.verdict.notes.text()

    def test_on_test_data(self):
        self[TEST].controls.resampling.buttons[self[TEST].TestOnTest].click()


def accuracy_in(test_and_score):
    """None if it shows no score."""
    (slot,) = test_and_score.learners.values()
    return None if slot.results is None else CA(slot.results.value)[0]


@pytest.fixture
def canvas(qapp, monkeypatch, tmp_path):
    """With the tables Clean and Noisy, and a Test and Score that has a learner."""
    monkeypatch.setattr(config, "default", Config())
    monkeypatch.setattr(config, "data_dir", lambda: str(tmp_path))
    for remember in ("fast_save", "update_defaults"):  # or else later tests' widgets would start with these settings
        monkeypatch.setattr(SettingsHandler, remember, lambda *_args: None)
    canvas = Canvas()
    canvas.add_table("Clean", CLEAN)
    canvas.add_table("Noisy", NOISY)
    canvas.add("Naive Bayes")
    canvas.add(TEST, resampling=0, n_folds=1)
    canvas.link("Naive Bayes", "Learner", TEST, "Learner")
    yield canvas
    canvas.document.setScheme(Scheme())
    QApplication.sendEvent(canvas.scheme, QEvent(QEvent.Close))
    canvas.window.close()


def add_after(canvas, table, name, **settings):
    canvas.add(name, **settings)
    canvas.link(table, "Selected Data", name, "Data")


def test_label_issues_sends_the_labels_as_they_came_and_one_undo_takes_the_drag_back(canvas):
    add_after(canvas, "Noisy", ISSUES, **MENDING)
    canvas.link("Noisy", "Selected Data", TEST, "Data")
    on_the_table = canvas.accuracy()
    canvas.drag(ISSUES, TEST)
    assert canvas.inputs() == {"Data": "Label Issues: Data"} and canvas.accuracy() == on_the_table
    assert "Data, in place of Mended Data" in canvas[ISSUES].verdict.repairs.text()
    canvas.document.undoStack().undo()
    canvas.finish()
    assert canvas.inputs() == {"Data": "Noisy: Selected Data"}
    assert "in place of" not in canvas[ISSUES].verdict.repairs.text()
    canvas.document.undoStack().redo()
    assert canvas.inputs() == {"Data": "Label Issues: Data"}


@pytest.mark.parametrize(
    "source, sink, has, inputs",
    [
        (ISSUES, TEST, None, {"Data": "Label Issues: Data"}),
        (ISSUES, TEST, "Data", {"Data": "Clean: Selected Data", "Test Data": "Label Issues: Data"}),
        (ISSUES, TEST, "Test Data", {"Data": "Label Issues: Mended Data", "Test Data": "Clean: Selected Data"}),
        (ISSUES, "Predictions", None, {"Data": "Label Issues: Data"}),
        (ISSUES, "Tree", None, {"Data": "Label Issues: Mended Data"}),
        (PRIOR, TEST, None, {"Data": f"{PRIOR}: Two-Class Data", "Learner": f"{PRIOR}: Learner"}),
        (PRIOR, "Tree", None, {"Data": f"{PRIOR}: Two-Class Data"}),
        (PRIOR, "Predictions", "Data", {"Data": "Clean: Selected Data", "Predictors": f"{PRIOR}: Model"}),
        (NOISE, TEST, None, {"Data": "Label Noise: Noisy Data"}),
    ],
)
def test_the_link_that_a_drag_ends_in(canvas, source, sink, has, inputs):
    canvas.scheme.signal_manager.pause()
    canvas.add(source)
    if sink != TEST:
        canvas.add(sink)
    if has:
        canvas.link("Clean", "Selected Data", sink, has)
    canvas.finish = QApplication.processEvents
    canvas.drag(source, sink)
    assert canvas.inputs(sink) == inputs


def test_mended_data_is_trained_on_and_saved_but_never_scored_on(canvas):
    add_after(canvas, "Noisy", ISSUES, **MENDING)
    canvas.add("Save Data")
    canvas.link(ISSUES, "Mended Data", "Save Data", "Data")
    canvas.link(ISSUES, "Mended Data", TEST, "Data")
    assert canvas.accuracy() is None and "'Test and Score' is switched off" in canvas.caution(ISSUES)
    assert np.sum(canvas["Save Data"].data.Y != NOISY.Y) > 10
    canvas.scheme.links[-1].set_enabled(True)
    assert canvas.accuracy() is None
    canvas.link("Clean", "Selected Data", TEST, "Test Data")
    assert canvas.accuracy() is None  # it still cross-validates
    canvas.test_on_test_data()
    assert canvas.accuracy() > 0.85 and "switched off" not in canvas.caution(ISSUES)
    assert np.array_equal(canvas[TEST].data.Y, canvas["Save Data"].data.Y)
    canvas[TEST].controls.resampling.buttons[0].click()
    assert canvas.accuracy() is None


def test_mended_labels_are_followed_through_another_widget(canvas):
    add_after(canvas, "Noisy", ISSUES, **MENDING)
    canvas.add("Select Columns")
    canvas.link(ISSUES, "Mended Data", "Select Columns", "Data")
    canvas.link("Select Columns", "Data", TEST, "Data")
    assert canvas.accuracy() is None
    mended, output = canvas["Select Columns"].data, canvas["Select Columns"].Outputs.data
    output.send(mended.transform(Domain(mended.domain.attributes, mended.domain["truth"])))
    assert canvas.accuracy() > 0.85
    output.send(mended.transform(Domain(mended.domain.attributes, mended.domain.class_var)))  # no sign of the mending
    assert canvas.accuracy() is None
    canvas.document.removeNode(canvas.node(ISSUES))
    canvas.link("Clean", "Selected Data", "Select Columns", "Data")
    assert canvas.accuracy() > 0.85


@pytest.mark.parametrize("remedy, is_scored", [("relabel", False), ("keep", True)])
def test_a_workflow_that_is_opened_with_the_link(canvas, tmp_path, remedy, is_scored):
    """If no label is changed, the link does no harm."""
    canvas.scheme.signal_manager.pause()
    add_after(canvas, "Noisy", ISSUES, **MENDING | {"remedy": remedy})
    canvas.link(ISSUES, "Mended Data", TEST, "Data")
    assert canvas.window.save_scheme_to(canvas.scheme, str(tmp_path / "flow.ows"))
    with running(tmp_path / "flow.ows") as workflow:
        workflow["Noisy"].Outputs.selected_data.send(NOISY)
        workflow.finish()
        assert (accuracy_in(workflow[TEST]) is not None) == is_scored


def test_label_noise_reaches_the_training_folds(canvas):
    add_after(canvas, "Clean", NOISE, action="flip")
    canvas[NOISE].editor._set_common_rate(1)
    canvas.link("Clean", "Selected Data", TEST, "Data")
    canvas.drag(NOISE, TEST)
    assert canvas.inputs() == {"Data": "Clean: Selected Data", "Preprocessor": "Label Noise: Preprocessor"}
    assert canvas.accuracy() < 0.15


def test_noisy_test_data_is_used_or_else_there_is_no_score(canvas):
    add_after(canvas, "Clean", NOISE, action="flip")
    canvas.link("Clean", "Selected Data", TEST, "Data")
    canvas.link(NOISE, "Noisy Data", TEST, "Test Data")
    assert canvas.accuracy() is None and "ignores the noisy Test Data" in canvas.caution(NOISE)
    canvas.test_on_test_data()
    assert canvas.accuracy() is None and "rows that it trained on" in canvas.caution(NOISE)
    canvas.add_table("Other", blobs(120, features=3, apart=2, seed=1))
    canvas.document.removeLink(canvas.scheme.find_links(sink_node=canvas.node(NOISE))[0])
    canvas.link("Other", "Selected Data", NOISE, "Data")
    assert 0.65 < canvas.accuracy() < 0.85 and "trains on clean ones" in canvas.caution(NOISE)
    canvas.link(NOISE, "Preprocessor", TEST, "Preprocessor")
    assert canvas.accuracy() and not canvas.caution(NOISE)


@pytest.mark.parametrize("learner", [NaiveBayesLearner, LogisticRegressionLearner])
@pytest.mark.parametrize("name", ["iris", "titanic", "heart_disease"])
def test_in_place_of_a_learner_s_preprocessing_the_noise_gives_the_right_model_or_none(learner, name):
    """Which is why that link is never switched off."""
    data, noise = Table(name), LabelNoise(0.3)
    if (learner, name) in ((NaiveBayesLearner, "titanic"), (LogisticRegressionLearner, "iris")):
        expected = learner()(noise(data))(data, 1)
        assert np.allclose(learner(preprocessors=noise)(data)(data, 1), expected)
    else:
        with pytest.raises((ValueError, NotImplementedError)):
            learner(preprocessors=noise)(data)


def test_a_link_that_the_user_disabled_stays_so(canvas):
    add_after(canvas, "Clean", NOISE, action="flip")
    canvas.link(NOISE, "Noisy Data", TEST, "Data")
    canvas.scheme.links[-1].set_enabled(False)
    assert canvas.accuracy() is None and not canvas.caution(NOISE)


def test_positives_alone_are_never_scored_on(canvas):
    add_after(canvas, "Clean", NOISE, action="hide")
    canvas.add(PRIOR, method="em")
    canvas.link(NOISE, "Noisy Data", PRIOR, "Data")
    for source, output in ((NOISE, "Noisy Data"), (PRIOR, "Data"), (PRIOR, "Candidates"), (PRIOR, "Two-Class Data")):
        canvas.link(source, output, TEST, "Data")
        is_sound = output == "Two-Class Data"
        assert (canvas.accuracy() is not None) == is_sound == ("switched off" not in canvas.caution(source))
        canvas.document.undoStack().undo()
    canvas.drag(NOISE, TEST)
    assert canvas.inputs() == {"Data": "Clean: Selected Data", "Preprocessor": "Label Noise: Preprocessor"}
