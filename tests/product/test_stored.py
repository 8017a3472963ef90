"""What users stored with a release still opens whole. The files in stored/ are never rewritten."""

import ast
import json
import pickle
from itertools import product
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from Orange.data import Table

from orangecontrib.labelnoise import Audit
from orangecontrib.labelnoise.answers.workbook import read_sheet
from tests.canvas import running
from tests.data import chances, holds

STORED = Path(__file__).parents[1] / "stored"
WORKFLOW = STORED / "every-widget-1.ows"


@pytest.mark.parametrize("kind", ["auto", "em", "formula", "unlabeled", "pu", "corrected"])
def test_a_saved_model(heart, kind):
    model = pickle.loads((STORED / f"{kind}-1.pkcls").read_bytes())
    expected = json.loads((STORED / "models-1.json").read_text())[kind]
    np.testing.assert_allclose(chances(model, heart[:5])[:, 1], expected["probabilities"], atol=1e-6)
    np.testing.assert_allclose(model.noise.to_table().get_column("Noise rate"), expected["rates"], atol=1e-6)
    assert model.name == expected["name"] and [w.code for w in model.noise.warnings] == expected["warnings"]
    assert f"  {model.noise.classes[1]}: " in str(model.noise) and model.domain["age"].is_discrete
    if kind == "pu":
        assert model.prior_estimate.unlabeled_share == pytest.approx(expected["unlabeled share"], abs=1e-6)
    if kind == "em":
        assert model.trace.stopped == "converged"


def assert_whole(workflow):
    tree = ElementTree.parse(WORKFLOW)
    assert not workflow.errors() and len(workflow.scheme.links) == len(tree.findall("links/link"))
    stored = {item.get("node_id"): ast.literal_eval(item.text) for item in tree.iter("properties")}
    for node in tree.iter("node"):
        for name, value in stored.get(node.get("id"), {}).items():
            if name not in ("__version__", "typed"):
                assert getattr(workflow[node.get("title")], name) == value, name

    mended, rates = workflow.received("Mended"), workflow.received("Rates")
    assert mended.X.shape == (893, 12)
    flipped = mended.get_column("Flipped")[mended.get_column("True label") == 0]
    assert flipped.mean() == pytest.approx(0.3, abs=0.06)
    # Every row has an answer, so the count prevails over the typed rates.
    counted = [mended.get_column("Flipped")[mended.get_column("True label") == true].mean() for true in range(3)]
    np.testing.assert_allclose(rates.get_column("Noise rate"), counted, atol=0.01)
    assert workflow["Naive Bayes (CCCN)"].model.trace.stopped == "converged"
    np.testing.assert_allclose(workflow["Noise-Corrected Learner"].model.noise.rates, 0.15)
    assert workflow.received("Estimate").get_column("Unlabeled share")[0] == pytest.approx(0.15)
    scores = workflow.received("Scores")
    assert set(scores.get_column("Model")) == {"Naive Bayes", "Wrapped"} and "Recall" in scores.get_column("Score")
    assert scores[0]["Corrected"] > scores[0]["Observed"] + 0.1
    sweep = workflow.received("Sweep")
    assert sweep.get_column("Training rows").tolist() == [30, 164, 900] and set(sweep.get_column("Noise rate")) == {
        0.25
    }


@pytest.mark.usefixtures("qapp")
def test_a_workflow_with_every_widget_opens_and_can_be_saved_again(tmp_path):
    with running(WORKFLOW) as workflow:
        assert_whole(workflow)
        workflow.scheme.sync_node_properties()
        for node in workflow.scheme.nodes:
            if node.description.category != "Label Noise":  # Orange's own widgets need pickles
                node.properties.pop("context_settings", None)
        with open(tmp_path / "again.ows", "wb") as stream:
            workflow.scheme.save_to(stream, pickle_fallback=True)
    with running(tmp_path / "again.ows") as workflow:
        assert_whole(workflow)


@pytest.mark.parametrize(
    "version, kind",
    [*product([2], ["auto", "checked", "em", "pu", "corrected"]), *product([3], ["auto", "stack", "corrected"])],
)
def test_a_saved_model_of_a_later_format(heart, version, kind):
    model = pickle.loads((STORED / f"{kind}-{version}.pkcls").read_bytes())
    expected = json.loads((STORED / f"models-{version}.json").read_text())[kind]
    np.testing.assert_allclose(chances(model, heart[:5])[:, 1], expected["probabilities"], atol=1e-6)
    np.testing.assert_allclose(model.noise.rates, expected["rates"], atol=1e-6)
    np.testing.assert_allclose(model.noise.overall_interval, expected["overall interval"], atol=1e-6)
    assert model.noise.basis == expected["basis"]


@pytest.mark.usefixtures("qapp")
@pytest.mark.parametrize(
    "name, title, reader, rows",
    [
        (
            "label-issues",
            "Label Issues",
            "Save the mended table",
            [127, 215, 56, 153, 101, 72, 12, 193, 250, 240, 1, 285],
        ),
        ("rater-consensus", "Rater Consensus", "Consensus", [254, 48, 62, 128, 209, 265, 252, 301, 39, 218, 159, 10]),
    ],
)
def test_stored_answers_and_picks_find_their_rows(name, title, reader, rows):
    """The rows were answered with 0 and 1 in turn, and one row was picked by hand."""
    with running(STORED / f"{name}-2.ows") as workflow:
        assert not workflow.errors()
        assert workflow.received(reader).Y[rows].tolist() == [0, 1] * 6
        assert workflow[title].table.rows.ticks.sum() == 1


@pytest.mark.usefixtures("qapp")
def test_a_stored_record_of_picks_still_measures():
    """Some rows were fixed and then 55 drawn ones answered. In the workflow, two fixed rows had been drawn too."""
    with running(STORED / "label-issues-3.ows") as workflow:
        noise = workflow["Label Issues"].shown.audit.noise
        assert not workflow.errors() and workflow["Label Issues"].tally.text().startswith("65 answers.")
    for found, count in (noise, 57), (Audit(Table(str(STORED / "audited-3.tab"))).noise, 55):
        assert found.verdict.endswith(f"measured by {count} answers.") and holds(found.overall_interval, 0.2)


def test_a_stored_sample_of_the_users_own_measures_and_its_spot_checks_still_count():
    """50 rows of iris were sampled at random, and then 10 were fixed and 10 drawn."""
    audit, iris = Audit(Table(str(STORED / "audited-6.tab"))), Table("iris")
    assert audit.noise.verdict.endswith("measured by 60 answers.") and holds(audit.noise.overall_interval, 0.2)
    assert np.sum(audit.mended().Y != iris.Y) < np.sum(audit.mended(None).Y != iris.Y) / 2


@pytest.mark.usefixtures("qapp")
def test_a_sheet_that_went_out_with_a_stored_workflow_comes_back():
    """30 drawn rows were answered truly and one was marked as junk. The sheet has the next 30."""
    with running(STORED / "label-issues-4.ows") as workflow:
        widget = workflow["Label Issues"]
        assert widget.tally.text().startswith("31 answers, 1 of them no class.")
        widget.colleagues.status.read.emit(read_sheet(STORED / "sheet-4.xlsx"))
        workflow.finish()
        answers = widget.shown.audit.answers
        assert np.sum(answers == widget.data.get_column("True label")) == np.sum(answers >= 0) == 60
        assert widget.shown.audit.noise.basis == "checked"


@pytest.mark.usefixtures("qapp")
def test_stored_class_shares_reach_the_stack(heart):
    with running(STORED / "class-shares-1.ows") as workflow:
        widget = workflow["Noise-Corrected Learner"]
        assert widget.learner.class_shares == {"1": 0.45} and widget.learner.base_learner is None
        assert np.mean(widget.model(heart) == heart.Y) > 0.75


@pytest.mark.usefixtures("qapp")
def test_stored_rates_still_give_the_shares_by_group(heart):
    with running(STORED / "true-shares-1.ows") as workflow:
        widget, ill = workflow["True Shares"], workflow.received("Data Table")[1::2]
        assert not workflow.errors() and widget.population and widget.margin == 0.08
        assert ill.get_column("Group").tolist()[1:] == ["female", "male"]
        assert ill[0]["True share"] == pytest.approx(heart.Y.mean(), abs=0.01)


@pytest.mark.usefixtures("qapp")
def test_stored_answers_about_a_tag_stay_with_that_tag():
    """In each widget, the rows 3, 5 and 8 were answered with yes for the tag 'sport'."""
    with running(STORED / "tags-5.ows") as workflow:
        assert not workflow.errors()
        for title, setting in (("Rater Consensus", "question"), ("Label Issues", "tag")):
            widget = workflow[title]
            assert getattr(widget.controls, setting).key == "sport"
            assert np.flatnonzero(widget.shown.audit.answers == 1).tolist() == [3, 5, 8]


@pytest.mark.usefixtures("qapp")
def test_a_stored_guided_check_ends_where_it_did():
    """In each widget, the 60 rows of the budget were answered as most of the raters say."""
    with running(STORED / "people-8.ows") as workflow:
        for title in ("Label Issues", "Positive-Unlabeled Prior", "Rater Consensus"):
            widget, status = workflow[title], workflow[title].shown.status
            assert (widget.goal, status.n_checked, status.is_done, bool(status.figure)) == ("both", 60, True, True)
            assert (widget.instructions, widget.definitions) == ("Go by most raters.", {"yes": "Two raters say so"})


def test_a_saved_table_is_still_known_for_a_mended_one():
    audit = Audit(Table(str(STORED / "people-checked-8.csv")), label="ill")
    assert "mended_labels" in [warning.code for warning in audit.noise.warnings]
    assert [name for name in audit.export() if name.startswith("ill")] == ["ill", "ill (old)", "ill (status)"]
