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
from AnyQt.QtCore import Qt
from Orange.data import Table
from Orange.evaluation import CA, Recall
from Orange.widgets.tests.utils import simulate
from sklearn.linear_model import LogisticRegression

from orangecontrib.labelnoise import tutorials
from tests.canvas import running
from tests.data import codes, holds

pytestmark = pytest.mark.usefixtures("qapp")
WINDOW_SETTINGS = {"savedWidgetGeometry", "controlAreaVisible"}
WARNINGS_THAT_TEACH = {170: {"Rates sum to 1", "Nothing to learn", "EM"}}
seeds = pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in (1, 2))])


@contextmanager
def example(number, seed):
    """As it is shipped at seed 0, where only a lesson may warn. Other seeds draw other mistakes and folds."""
    (path,) = Path(tutorials.__file__).parent.glob(f"{number}-*.ows")

    def reseeded(node):
        is_table = node.description.name == "Naive Bayes Data"  # its seed chooses the distribution
        return {"seed": node.properties["seed"] + seed} if "seed" in node.properties and not is_table else {}

    with running(path, reseeded) as workflow:
        assert not workflow.errors()
        warning = {title for title, widget in workflow.widgets.items() if widget.Warning.active}
        assert seed or warning == WARNINGS_THAT_TEACH.get(number, set())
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


@seeds
def test_learn_through_noise(seed):
    with example(100, seed) as workflow:
        results = workflow.received("Confusion Matrix")
        np.testing.assert_array_equal(results.actual, workflow.received("Label Noise").Y[results.row_indices])
        assert results.learner_names == ["Naive Bayes (CCCN)", "Naive Bayes", "Logistic Regression"]
        assert Recall(results)[0] > Recall(results)[1:].max() + 0.05 and CA(results)[0] > CA(results)[1:].max() + 0.03
        assert workflow.received("Estimated rates").get_column("Noise rate") == pytest.approx((0.1, 0.4), abs=0.04)
        noise = workflow["Naive Bayes (CCCN)"].model.noise
        assert noise.classes == ("genuine", "spam") and noise.determined.all() and not noise.warnings


@seeds
def test_a_small_table(seed):
    with example(180, seed) as workflow:
        right, recalls = scores(workflow, CA), scores(workflow, Recall)
        assert abs(right["Naive Bayes (CCCN)"] - right["Naive Bayes"]) < 0.04 and recalls["Logistic Regression"] < 0.5
        assert np.ptp(workflow["Naive Bayes (CCCN)"].model.noise.rate_intervals[1]) > 0.25


@seeds
def test_check_measure_mend(seed):
    with example(135, seed) as workflow:
        widget, truth = workflow["Label Issues"], Table("iris").Y
        for _ in range(8):
            workflow.answer("Label Issues", truth, 10)
        assert widget.shown.status.is_done
        noise, corrected = widget.shown.audit.noise, workflow["Noise-Corrected Scores"].corrected
        assert noise.basis == corrected.basis == "checked"
        assert noise.overall_rate == pytest.approx(np.mean(truth != widget.data.Y), abs=0.03)
        assert np.sum(truth != workflow.received("Save the mended table").Y) < 0.6 * np.sum(truth != widget.data.Y)


@seeds
def test_true_shares(seed):
    with example(137, seed) as workflow:
        widget, shares = workflow["Label Issues"], workflow["True Shares"]
        truth, is_male = widget.data.get_column("True label"), widget.data.get_column("gender") == 1
        assert "not measured" in shares.verdict.line.text()
        workflow.answer("Label Issues", truth, 100)
        found = workflow.received("Data Table")[1::2]
        true = [truth.mean(), truth[~is_male].mean(), truth[is_male].mean()]
        assert holds(np.column_stack([found.get_column("Low"), found.get_column("High")]), true).all()
        assert found[0]["Share of labels"] < found[0]["Low"] and found[2]["Higher than"] == "female"


@seeds
def test_effects(seed):
    with example(138, seed) as workflow:
        data, page = workflow["Label Issues"].data, workflow["True Shares"].effects
        assert "no figure yet" in page.note.text()
        workflow.answer("Label Issues", truth := data.get_column("True label"), 150)
        plain = LogisticRegression(C=1e9, max_iter=999).fit(
            np.c_[data.get_column("gender"), data.get_column("age")], truth
        )
        found = workflow.received("Data Table")
        assert [*found.get_column("Term")] == ["gender=male", "age"] and "logistic" in page.methods.text()
        assert holds(np.column_stack([found.get_column("Low"), found.get_column("High")]), np.exp(plain.coef_[0])).all()


@seeds
def test_report_card(seed):
    with example(139, seed) as workflow:
        data, widget = workflow["Label Issues"].data, workflow["Noise-Corrected Scores"]
        assert "no figure yet" in widget.verdict.line.text()
        workflow.answer("Label Issues", truth := data.get_column("True label"), 100)
        found = workflow.received("Data Table")
        found = found[found.get_column("Score") == "Accuracy"]
        assert [*found.get_column("Labeller")] == ["Rater 1", "Rater 2", "Rater 3"]
        right = [np.mean(data.get_column(name) == truth) for name in found.get_column("Labeller")]
        assert found.get_column("Value") == pytest.approx(right, abs=0.05)
        assert (
            widget.card_page.scores.rowCount() == 3 and "known probabilities" in widget.card_page.methods.toPlainText()
        )


def test_the_choices_of_a_report_card():
    with example(139, 0) as workflow:
        issues, widget = workflow["Label Issues"], workflow["Noise-Corrected Scores"]
        workflow.answer("Label Issues", issues.data.get_column("True label"), 150)
        titles, texts = (widget.card_page.plot.getAxis(side) for side in ("left", "right"))
        assert [text.split(": ")[1] for _, text in texts._tickLevels[0]][:2] == ["passes", "passes"]
        widget.by = "gender"
        widget.commit()
        issues.roles.labellers.findItems("Rater 3", Qt.MatchExactly)[0].setCheckState(Qt.Unchecked)
        workflow.finish()
        assert [text for _, text in titles._tickLevels[0]] == ["(all rows)", "female", "male"]
        assert issues.labellers == ["Rater 2"] and widget.card.card.labellers == ("Rater 1", "Rater 2")
        assert issues.shown.audit.noise.basis == "checked"
        widget.create_report_html()
        assert "Rater 2" in widget.report_html


def test_the_true_class_as_a_predictor_and_a_model_that_is_refused():
    with example(138, 0) as workflow:
        widget = workflow["True Shares"]
        workflow.answer("Label Issues", workflow["Label Issues"].data.get_column("True label"), 100)
        simulate.combobox_activate_item(widget.effects.outcome, "max HR")
        workflow.finish()
        found = workflow.received("Data Table")[-1]
        assert (found["Term"], found["Scale"]) == ("diameter narrowing=1", "coefficient")
        assert found["Corrected"] < found["By labels"] < 0
        widget.create_report_html()
        assert "linear regression" in widget.report_html
        widget.predictors = ["True label", "Flipped"]
        widget.handleNewSignals()
        workflow.finish()
        assert widget.effects.note.text() and widget.shown.estimate.is_measured


@seeds
def test_several_raters(seed):
    with example(145, seed) as workflow:
        raters, found = workflow["Rater Consensus"].shown.consensus.raters, workflow.received("Consensus")
        assert list(raters) == ["Rater 3", "Rater 2", "Rater 1"]
        assert [noise.overall_rate for noise in raters.values()] == pytest.approx((0.35, 0.2, 0.05), abs=0.08)
        confidence, wrong = found.get_column("Confidence"), found.get_column("True label") != found.Y
        assert np.nanmean(confidence[wrong]) < np.nanmean(confidence[~wrong]) - 0.1
        assert "not measured" in workflow["True Shares"].verdict.line.text()
        workflow.answer("Rater Consensus", found.get_column("True label"), 100)
        assert "Measured by " in workflow["True Shares"].verdict.line.text()


def test_a_copy_of_the_first_example_finds_its_table_from_another_folder(tmp_path):
    tree = ElementTree.parse(Path(tutorials.__file__).with_name("100-learn-through-noise.ows"))
    tree.find("links").clear()  # so that nothing is fitted
    tree.write(tmp_path / "copy.ows", encoding="utf-8")
    with running(tmp_path / "copy.ows") as workflow:
        assert len(workflow["4,597 emails"].data) == 4597


@pytest.mark.slow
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


@seeds
def test_what_noise_does(seed):
    with example(110, seed) as workflow:
        stock, ours = curve(workflow["One class"], "Recall")
        assert stock[0] - stock[-1] > 0.25 and np.ptp(ours) < 0.08
        for title in ("Equal rates", "One class, no overlap"):
            assert np.ptp(curve(workflow[title], "Accuracy")) < 0.02


@seeds
def test_recover_the_rates(seed):
    with example(120, seed) as workflow:
        formula, em, auto = (workflow[title].model.noise.rates for title in ("Formula", "EM", "Automatic"))
        assert np.abs(em - (0.2, 0.5)).max() < min(0.03, np.abs(formula - (0.2, 0.5)).max())
        np.testing.assert_allclose(auto, em, atol=0.005)


@seeds
def test_find_the_flipped_rows(seed):
    with example(130, seed) as workflow:
        selected = workflow.received("Selected rows")
        assert len(selected) >= 12 and selected.get_column("Flipped").mean() > 0.8


@seeds
def test_noisy_test_labels(seed):
    with example(140, seed) as workflow:
        stock, ours = (model.scores["Accuracy"] for _, model in workflow["Noise-Corrected Scores"].corrected.models)
        assert stock.observed > ours.observed and ours.corrected.value > stock.corrected.value + 0.02


@seeds
def test_positives_and_unlabeled(seed):
    with example(150, seed) as workflow:
        candidates = workflow.received("Best candidates")
        share = candidates.get_column("True label").mean()
        assert share == pytest.approx(0.3, abs=0.005)
        assert holds(workflow["Positive-Unlabeled Prior"].shown.prior.unlabeled_interval, share)
        assert candidates[:30].get_column("True label").mean() > 0.75
        recalls = scores(workflow, Recall)
        assert recalls["Naive Bayes (PU)"] > recalls["Naive Bayes"]


@seeds
def test_correct_any_learner(seed):
    with example(160, seed) as workflow:
        accuracy = scores(workflow, CA)
        assert accuracy["Logistic Regression (noise-corrected)"] > accuracy["Logistic Regression"] + 0.03


@seeds
def test_when_it_cannot_work(seed):
    with example(170, seed) as workflow:
        noise = {title: workflow[title].model.noise for title in ("Nothing to learn", "EM", "Automatic", "Overlap")}
        assert "cannot be estimated" in noise["Nothing to learn"].verdict
        assert noise["EM"].rates.max() > 0.1 and "dependent" in codes(noise["EM"])
        assert noise["Automatic"].overall_rate == 0
        assert noise["Overlap"].overall_rate == 0
