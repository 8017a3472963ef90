"""Each example workflow opens without a prompt, runs, and does what its notes claim."""

import ast
import pkgutil
from contextlib import contextmanager
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from Orange.data import Table
from Orange.evaluation import CA, Recall
from orangecanvas.scheme import Scheme

from orangecontrib.labelnoise import tutorials
from tests.canvas import registry, running
from tests.data import codes, holds

pytestmark = pytest.mark.usefixtures("qapp")
WINDOW_SETTINGS = {"savedWidgetGeometry", "controlAreaVisible"}


@contextmanager
def example(number):
    (path,) = Path(tutorials.__file__).parent.glob(f"{number}-*.ows")
    with running(path) as workflow:
        assert not workflow.errors()
        yield workflow


def results_of(workflow):
    return workflow["Test and Score"].learners.values()


def scores(workflow, score):
    return {slot.learner.name: score(slot.results.value)[0] for slot in results_of(workflow)}


def curve(widget, measure):
    """(learners, steps)"""
    return widget.sweep.table(widget.points).get_column(measure).reshape(-1, len(widget.learners)).T


@pytest.mark.parametrize("path", sorted(Path(tutorials.__file__).parent.glob("*.ows")), ids=lambda path: path.stem)
def test_every_setting_is_stated(path):
    """Orange fills in a missing setting with the one that the user chose last."""
    tree = ElementTree.parse(path)
    stated = {item.get("node_id"): item.text for item in tree.iter("properties")}
    for node in tree.iter("node"):
        if (name := node.get("qualified_name")).startswith("orangecontrib"):
            settings = pkgutil.resolve_name(name).settingsHandler.provider.settings
            remembered = {key for key, setting in settings.items() if not setting.schema_only}
            assert remembered - WINDOW_SETTINGS <= set(ast.literal_eval(stated[node.get("id")]))


@pytest.mark.parametrize(
    "source, sink, signal",
    [
        ("Test and Score", "Noise-Corrected Scores", "Evaluation Results"),
        ("Naive Bayes (CCCN)", "Noise-Corrected Scores", "Noise"),
        ("Label Noise", "Naive Bayes (CCCN)", "Data"),
        ("File", "Label Issues", "Data"),
        ("File", "Positive-Unlabeled Prior", "Data"),
        ("File", "Noise Curve", "Data"),
        ("Random Forest", "Noise-Corrected Learner", "Base Learner"),
    ],
)
def test_a_dragged_link_goes_where_users_expect(source, sink, signal):
    scheme, described = Scheme(), {widget.name: widget for widget in registry().widgets()}
    (_, chosen, _), *_ = scheme.propose_links(scheme.new_node(described[source]), scheme.new_node(described[sink]))
    assert chosen.name == signal


def test_learn_through_noise():
    with example(100) as workflow:
        results = workflow.received("Confusion Matrix")
        np.testing.assert_array_equal(results.actual, Table("heart_disease").Y[results.row_indices])
        assert results.learner_names == ["Naive Bayes (CCCN)", "Naive Bayes", "Logistic Regression"]
        assert Recall(results)[0] > Recall(results)[1:].max()
        rates = workflow.received("Estimated rates")
        assert holds(np.column_stack([rates.get_column("Rate low"), rates.get_column("Rate high")]), (0.05, 0.5)).all()


def test_what_noise_does():
    with example(110) as workflow:
        stock, ours = curve(workflow["One class"], "Recall")
        assert stock[0] - stock[-1] > 0.25 and np.ptp(ours) < 0.08
        for title in ("Equal rates", "One class, no overlap"):
            assert np.ptp(curve(workflow[title], "Accuracy")) < 0.02


def test_recover_the_rates():
    with example(120) as workflow:
        formula, em, auto = (workflow[title].model.noise.rates for title in ("Formula", "EM", "Automatic"))
        assert np.abs(em - (0.2, 0.5)).max() < min(0.03, np.abs(formula - (0.2, 0.5)).max())
        np.testing.assert_allclose(auto, em, atol=0.005)


def test_find_the_flipped_rows():
    with example(130) as workflow:
        selected = workflow.received("Selected rows")
        assert len(selected) >= 18 and selected.get_column("Flipped").mean() > 0.85


def test_noisy_test_labels():
    with example(140) as workflow:
        stock, ours = (model.scores["Accuracy"] for _, model in workflow["Noise-Corrected Scores"].corrected.models)
        assert stock.observed > ours.observed and ours.corrected > stock.corrected + 0.02


def test_positives_and_unlabeled():
    with example(150) as workflow:
        candidates = workflow.received("Best candidates")
        share = candidates.get_column("True label").mean()
        assert share == pytest.approx(0.3, abs=0.005)
        assert holds(workflow["Positive-Unlabeled Prior"].result.prior.unlabeled_interval, share)
        assert candidates[:30].get_column("True label").mean() > 0.75
        recalls = scores(workflow, Recall)
        assert recalls["Naive Bayes (PU)"] > recalls["Naive Bayes"]


def test_correct_any_learner():
    with example(160) as workflow:
        accuracy = scores(workflow, CA)
        assert accuracy["Logistic Regression (noise-corrected)"] > accuracy["Logistic Regression"] + 0.03


def test_when_it_cannot_work():
    with example(170) as workflow:
        noise = {title: workflow[title].model.noise for title in ("Nothing to learn", "EM", "Automatic", "Overlap")}
        assert "cannot be estimated" in noise["Nothing to learn"].verdict
        assert noise["EM"].rates.max() > 0.1 and "dependent" in codes(noise["EM"])
        assert noise["Automatic"].verdict.startswith("No evidence of noise")
        assert "overlap" in codes(noise["Overlap"])
