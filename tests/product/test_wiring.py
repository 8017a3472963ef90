"""The link that a drag makes is the right one, or else the sending widget says how to make that one."""

import pytest
from orangecanvas.scheme import Scheme
from orangewidget.workflow.widgetsscheme import WidgetsScheme

from tests.canvas import registry, started

pytestmark = pytest.mark.usefixtures("qapp")
CCCN, CORRECTED, SCORES = "Naive Bayes (CCCN)", "Noise-Corrected Learner", "Noise-Corrected Scores"
PRIOR, TEST = "Positive-Unlabeled Prior", "Test and Score"


def add(scheme, name):
    node = scheme.new_node({widget.name: widget for widget in registry().widgets()}[name])
    if isinstance(scheme, WidgetsScheme):
        scheme.widget_for_node(node)
    return node


def link(scheme, source, output, sink, signal):
    return scheme.new_link(source, source.output_channel(output), sink, sink.input_channel(signal))


def drag(scheme, source, sink):
    """The link that Orange makes, and whether it first shows it in the dialog Edit Links."""
    (output, signal, weight), *others = scheme.propose_links(source, sink)
    return link(scheme, source, output.name, sink, signal.name), any(other[2] == weight for other in others)


def sink_in(scheme, name, has_data):
    sink = add(scheme, name)
    if has_data:
        link(scheme, add(scheme, "File"), "Data", sink, "Data")
    return sink


# The sender, the receiver, whether that has data, the link, and whether Orange asks first
DRAGS = [
    *(
        ("File", sink, False, "Data > Data", False)
        for sink in ("Label Issues", "True Shares", "Rater Consensus", PRIOR, CCCN, CORRECTED, "Noise Curve")
    ),
    ("File", "Label Issues", True, "Data > Answers", False),
    ("File", PRIOR, True, "Data > Unlabeled Data", True),
    ("File", SCORES, False, "Data > Noise", False),
    *(
        drag
        for learner in (CCCN, CORRECTED)
        for has_data in (False, True)
        for drag in (
            (learner, TEST, has_data, "Learner > Learner", False),
            (learner, "Predictions", has_data, "Model > Predictors", False),
            (learner, "Label Issues", has_data, "Learner > Learner", False),
            (learner, "Noise Curve", has_data, "Learner > Learner", False),
            (learner, "True Shares", has_data, "Noise > Noise", True),
        )
    ),
    (CCCN, "Nomogram", False, "Model > Classifier", False),
    (CCCN, "Data Table", False, "Noise > Data", False),
    (CCCN, SCORES, False, "Noise > Noise", False),
    (CORRECTED, "Save Model", False, "Model > Model", False),
    ("Random Forest", CORRECTED, False, "Learner > Base Learner", False),
    ("Random Forest", "Label Issues", True, "Learner > Learner", False),
    (TEST, SCORES, False, "Evaluation Results > Evaluation Results", False),
    ("Predictions", SCORES, False, "Evaluation Results > Evaluation Results", False),
    (TEST, "Label Issues", True, "Evaluation Results > Evaluation Results", False),
    *((source, "True Shares", False, "Audit > Audit", False) for source in ("Label Issues", PRIOR, "Rater Consensus")),
    *((source, SCORES, False, "Noise > Noise", True) for source in ("Label Issues", "Label Noise", "Rater Consensus")),
    (PRIOR, SCORES, False, "Estimate > Noise", True),
    (PRIOR, TEST, True, "Learner > Learner", True),
    (PRIOR, "Predictions", True, "Model > Predictors", False),
    (PRIOR, "Data Table", False, "Candidates > Data", False),
    ("Label Issues", "Save Data", False, "Mended Data > Data", False),
    ("Rater Consensus", "Label Issues", False, "Data > Data", False),
    ("Label Noise", "Confusion Matrix", False, "Evaluation Results > Evaluation Results", False),
    *(("Label Noise", sink, False, "Noisy Data > Data", False) for sink in (TEST, CCCN, "Naive Bayes", "Label Issues")),
]


@pytest.mark.parametrize("source, sink, has_data, signals, asks", DRAGS)
def test_a_drag_makes_the_link_that_users_expect(source, sink, has_data, signals, asks):
    scheme = Scheme()
    made, asked = drag(scheme, add(scheme, source), sink_in(scheme, sink, has_data))
    assert (f"{made.source_channel.name} > {made.sink_channel.name}", asked) == (signals, asks)


def advice_of(workflow, title):
    workflow.finish()
    widget = workflow.scheme.widget_for_node(next(node for node in workflow.scheme.nodes if node.title == title))
    assert widget.Warning.miswired.is_shown() == bool(widget.verdict.wiring.text())
    return widget.verdict.wiring.text()


@pytest.mark.parametrize(
    "source, sink, has_data, remedy",
    [
        ("Label Noise", TEST, True, "Preprocessor to Preprocessor"),
        ("Label Noise", "Naive Bayes", True, "Noisy Data to Data"),
        ("Label Noise", "Noise Curve", False, "the clean table"),
        ("Label Issues", TEST, False, "Data to Data"),
        ("Label Issues", TEST, True, "Data to Data"),
        (PRIOR, TEST, False, "Two-Class Data to Data"),
    ],
)
def test_where_it_cannot_the_widget_says_so_for_as_long_as_the_link_is_there(source, sink, has_data, remedy):
    with started(scheme := WidgetsScheme()) as workflow:
        sender, receiver = add(scheme, source), sink_in(scheme, sink, has_data)
        assert not advice_of(workflow, source)
        made, _ = drag(scheme, sender, receiver)
        assert remedy in advice_of(workflow, source)
        made.set_enabled(False)
        assert not advice_of(workflow, source)
        made.set_enabled(True)
        assert remedy in advice_of(workflow, source)
        scheme.remove_link(made)
        assert not advice_of(workflow, source)


def test_links_that_are_meant_draw_no_advice():
    with started(scheme := WidgetsScheme()) as workflow:
        noise, issues = add(scheme, "Label Noise"), add(scheme, "Label Issues")
        on_noise, on_mended = sink_in(scheme, TEST, True), add(scheme, TEST)
        link(scheme, noise, "Noisy Data", on_noise, "Test Data")
        link(scheme, issues, "Mended Data", on_mended, "Data")
        assert advice_of(workflow, "Label Noise") and advice_of(workflow, "Label Issues")
        link(scheme, noise, "Preprocessor", on_noise, "Preprocessor")
        link(scheme, add(scheme, "File"), "Data", on_mended, "Test Data")
        assert not advice_of(workflow, "Label Noise") and not advice_of(workflow, "Label Issues")
