from contextlib import nullcontext

import numpy as np
import pytest

from orangecontrib.labelnoise import NaiveBayesCCCNLearner, mend_labels
from orangecontrib.labelnoise.tables.answers.answer_column import answer_variable
from tests.data import add_column, blobs, checked, flipped, human_labels, relabel


@pytest.mark.parametrize("threshold", [None, 0.5, 0.9])
def test_every_answer_is_applied(threshold):
    clean = blobs(400, apart=1.5)
    noisy = flipped(clean, (0.15, 0.15))
    noisy = relabel(noisy, np.where(np.arange(400) < 3, np.nan, noisy.Y))
    with pytest.warns(UserWarning, match="without a label") if threshold else nullcontext():
        mended = mend_labels(checked(noisy, clean.Y, np.arange(40)), verified="checked", threshold=threshold)
    source, changed = mended.get_column("Changed by"), mended.Y != noisy.Y
    np.testing.assert_array_equal(mended.Y[:40], clean.Y[:40])
    np.testing.assert_array_equal(mended.get_column("Old label"), noisy.Y)
    np.testing.assert_array_equal(source, np.where(changed, np.arange(400) >= 40, np.nan))
    left, by_answers = np.sum(mended.Y != clean.Y), np.sum(noisy.Y[40:] != clean.Y[40:])
    assert left == by_answers if threshold is None else left < 0.6 * by_answers


def test_applied_answers_do_not_go_on_to_measure_the_table_as_clean():
    data, truth = human_labels(400)
    answers = np.where(np.arange(400) < 150, truth, np.nan)
    marked = add_column(data, answer_variable("y", ("0", "1")), answers, meta=True)
    learner = NaiveBayesCCCNLearner()
    assert (
        learner(marked).noise.basis == "checked"
        and learner(mend_labels(marked, threshold=None)).noise.basis == "features"
    )
