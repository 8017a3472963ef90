"""The link that Orange proposes for a drag. test_links.py has those that the sending widget then puts right."""

import pytest
from orangecanvas.scheme import Scheme

from tests.canvas import registry

pytestmark = pytest.mark.usefixtures("qapp")
CCCN, CORRECTED, SCORES = "Naive Bayes (CCCN)", "Noise-Corrected Learner", "Noise-Corrected Scores"
PRIOR, TEST = "Positive-Unlabeled Prior", "Test and Score"


def add(scheme, name):
    return scheme.new_node({widget.name: widget for widget in registry().widgets()}[name])


def link(scheme, source, output, sink, signal):
    return scheme.new_link(source, source.output_channel(output), sink, sink.input_channel(signal))


def drag(scheme, source, sink):
    """The link that Orange makes, and whether it first shows it in the dialog Edit Links."""
    (output, signal, weight), *others = scheme.propose_links(source, sink)
    return f"{output.name} > {signal.name}", any(other[2] == weight for other in others)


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
    ("Label Noise", SCORES, False, "Noise > Noise", True),
    *((source, SCORES, False, "Audit > Audit", False) for source in ("Label Issues", "Rater Consensus", PRIOR)),
    (PRIOR, TEST, True, "Learner > Learner", True),
    (PRIOR, "Predictions", True, "Model > Predictors", False),
    (PRIOR, "Data Table", False, "Candidates > Data", False),
    ("Label Issues", "Save Data", False, "Mended Data > Data", False),
    ("Rater Consensus", "Label Issues", False, "Data > Data", False),
    ("Label Noise", "Confusion Matrix", False, "Evaluation Results > Evaluation Results", False),
    *(("Label Noise", sink, False, "Noisy Data > Data", False) for sink in (TEST, CCCN, "Naive Bayes", "Label Issues")),
    *(("Label Noise", sink, True, "Noisy Data > Data", False) for sink in ("Naive Bayes", "Random Forest", CCCN)),
]


@pytest.mark.parametrize("source, sink, has_data, signals, asks", DRAGS)
def test_a_drag_makes_the_link_that_users_expect(source, sink, has_data, signals, asks):
    scheme = Scheme()
    assert drag(scheme, add(scheme, source), sink_in(scheme, sink, has_data)) == (signals, asks)
