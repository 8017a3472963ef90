from pathlib import Path

import pytest

from tests.canvas import running

STORED = Path(__file__).parents[1] / "stored"


@pytest.mark.usefixtures("qapp")
def test_a_stored_key_finds_its_rater():
    with running(STORED / "rater-consensus-6.ows") as workflow:
        assert not workflow.errors()
        assert workflow["Rater Consensus"].raters.caption.text().startswith("The votes of C\n")


@pytest.mark.usefixtures("qapp")
def test_stored_draws_go_on_and_lists_that_were_no_tags_stay_so():
    """Five drawn items were answered with the first class."""
    with running(STORED / "rater-consensus-7.ows") as workflow:
        widget = workflow["Rater Consensus"]
        assert not workflow.errors() and widget.columns.tags.currentText() == "Do not look for tags"
        assert (widget.shown.audit.answers == 0).nonzero()[0].tolist() == [4, 10, 14, 16, 26]
        assert widget.desk.row == 30
