from pathlib import Path

import pytest

from tests.canvas import running

STORED = Path(__file__).parents[1] / "stored"


@pytest.mark.usefixtures("qapp")
def test_a_stored_key_finds_its_rater():
    with running(STORED / "rater-consensus-6.ows") as workflow:
        assert not workflow.errors()
        assert workflow["Rater Consensus"].raters.caption.text().startswith("The votes of C\n")
