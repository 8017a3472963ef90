"""Each example workflow opens without a prompt, runs, and does what its notes claim."""

import ast
import json
import os
import pkgutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from Orange.classification import NaiveBayesLearner
from Orange.data import Table
from Orange.evaluation import CA, Recall
from orangecanvas.scheme import Scheme

from orangecontrib.labelnoise import LabelNoise, NaiveBayesCCCNLearner, naive_bayes_data, tutorials
from tests.canvas import registry, running
from tests.data import accuracy, codes, holds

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
            assert remembered - WINDOW_SETTINGS <= set(ast.literal_eval(stated.get(node.get("id"), "{}")))


@pytest.mark.parametrize(
    "source, sink, signal",
    [
        ("Test and Score", "Noise-Corrected Scores", "Evaluation Results"),
        ("Naive Bayes (CCCN)", "Noise-Corrected Scores", "Noise"),
        ("Label Noise", "Naive Bayes (CCCN)", "Data"),
        ("File", "Label Issues", "Data"),
        ("File", "Positive-Unlabeled Prior", "Data"),
        ("File", "Rater Consensus", "Data"),
        ("Label Issues", "Noise-Corrected Scores", "Noise"),
        ("Label Issues", "True Shares", "Audit"),
        ("Positive-Unlabeled Prior", "True Shares", "Audit"),
        ("Rater Consensus", "True Shares", "Audit"),
        ("File", "True Shares", "Data"),
        ("File", "Noise Curve", "Data"),
        ("Random Forest", "Noise-Corrected Learner", "Base Learner"),
    ],
)
def test_a_dragged_link_goes_where_users_expect(source, sink, signal):
    scheme, described = Scheme(), {widget.name: widget for widget in registry().widgets()}
    (_, chosen, _), *_ = scheme.propose_links(scheme.new_node(described[source]), scheme.new_node(described[sink]))
    assert chosen.name == signal


def test_a_link_from_label_issues_to_save_data_carries_the_mended_table():
    scheme, described = Scheme(), {widget.name: widget for widget in registry().widgets()}
    best, second, *_ = scheme.propose_links(
        *(scheme.new_node(described[name]) for name in ("Label Issues", "Save Data"))
    )
    assert best[0].name == "Mended Data" and best[2] > second[2]


def test_learn_through_noise():
    with example(100) as workflow:
        results = workflow.received("Confusion Matrix")
        np.testing.assert_array_equal(results.actual, workflow.received("Label Noise").Y[results.row_indices])
        assert results.learner_names == ["Naive Bayes (CCCN)", "Naive Bayes", "Logistic Regression"]
        assert Recall(results)[0] > Recall(results)[1:].max() + 0.08 and CA(results)[0] > CA(results)[1:].max() + 0.02
        rates = workflow.received("Estimated rates")
        assert holds(np.column_stack([rates.get_column("Rate low"), rates.get_column("Rate high")]), (0.1, 0.4)).all()
        arguments = workflow["Generated data"]._arguments()
    gains = []
    for seed in range(10):
        train, test, _ = naive_bayes_data(**arguments | {"seed": seed})
        noisy = LabelNoise({"0": 0.1, "1": 0.4}, seed=seed)(train)
        gains.append(accuracy(NaiveBayesCCCNLearner()(noisy), test) - accuracy(NaiveBayesLearner()(noisy), test))
    assert min(gains) > 0 and np.mean(gains) > 0.025, gains


def test_a_small_table():
    with example(180) as workflow:
        right, recalls = scores(workflow, CA), scores(workflow, Recall)
        assert abs(right["Naive Bayes (CCCN)"] - right["Naive Bayes"]) < 0.04 and recalls["Logistic Regression"] < 0.5
        assert np.ptp(workflow["Naive Bayes (CCCN)"].model.noise.rate_intervals[1]) > 0.25


def test_check_measure_mend():
    with example(135) as workflow:
        widget, truth = workflow["Label Issues"], Table("heart_disease").Y
        widget.tabs.setCurrentWidget(widget.desk)
        for _ in range(80):
            widget.answer(int(truth[widget.desk.row]))
        workflow.finish()
        noise, corrected = widget.shown.update.audit.noise, workflow["Noise-Corrected Scores"].corrected
        assert noise.basis == corrected.basis == "checked" and holds(
            noise.overall_interval, np.mean(truth != widget.data.Y)
        )
        assert np.sum(truth != workflow.received("Save the mended table").Y) < 0.6 * np.sum(truth != widget.data.Y)


def test_true_shares():
    with example(137) as workflow:
        widget, shares = workflow["Label Issues"], workflow["True Shares"]
        truth, is_male = widget.data.get_column("True label"), widget.data.get_column("gender") == 1
        assert "not measured" in shares.verdict.line.text()
        widget.tabs.setCurrentWidget(widget.desk)
        for _ in range(100):
            widget.answer(int(truth[widget.desk.row]))
        workflow.finish()
        found = workflow.received("Data Table")[1::2]
        true = [truth.mean(), truth[~is_male].mean(), truth[is_male].mean()]
        assert holds(np.column_stack([found.get_column("Low"), found.get_column("High")]), true).all()
        assert found[0]["Share of labels"] < found[0]["Low"] and found[2]["Higher than"] == "female"


def test_several_raters():
    with example(145) as workflow:
        raters, found = workflow["Rater Consensus"].shown.consensus.raters, workflow.received("Consensus")
        assert list(raters) == ["Rater 3", "Rater 2", "Rater 1"]
        assert all(
            holds(noise.overall_interval, rate) for noise, rate in zip(raters.values(), (0.35, 0.2, 0.05), strict=True)
        )
        confidence, wrong = found.get_column("Confidence"), found.get_column("True label") != found.Y
        assert np.nanmean(confidence[wrong]) < np.nanmean(confidence[~wrong]) - 0.1


def test_every_link_is_kept_in_slovenian(tmp_path):
    """Orange translates the names of its own signals."""
    (tmp_path / "biolab.si").mkdir()
    # In Qt's escapes, since Qt 5 does not read these files as UTF-8
    (tmp_path / "biolab.si" / "Orange.ini").write_text("[application]\nlanguage=Sloven\\x161\\x10dina\n")
    script = "from tests.canvas import count_links; count_links()"
    environment = os.environ | {"XDG_CONFIG_HOME": str(tmp_path)}
    printed = subprocess.run(
        [sys.executable, "-c", script],
        env=environment,
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
        encoding="utf-8",
    )
    name, *kept = json.loads(printed.stdout.splitlines()[-1])
    paths = sorted(Path(tutorials.__file__).parent.glob("*.ows"))
    assert kept == [len(ElementTree.parse(path).findall("links/link")) for path in paths]
    assert name == "Datoteka" or sys.platform != "linux"  # elsewhere the settings do not come from that folder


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
        assert holds(workflow["Positive-Unlabeled Prior"].shown.prior.unlabeled_interval, share)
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
        assert noise["Automatic"].overall_rate == 0
        assert noise["Overlap"].overall_rate == 0
