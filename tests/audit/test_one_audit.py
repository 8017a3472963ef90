"""What scripts and widgets both ask of an audit."""

from copy import copy

import numpy as np
import pytest
from Orange.classification import LogisticRegressionLearner
from Orange.evaluation import CrossValidation

from orangecontrib.labelnoise import Audit
from tests.audits import column, tell, work
from tests.data import blobs, flipped, with_ids

CLEAN = with_ids(blobs(400, apart=1.5))
NOISY = flipped(CLEAN, (0.15, 0.15))


def test_a_copy_goes_on_by_itself():
    audit = work(Audit(NOISY), CLEAN.Y, ("measure", 30))
    before, ahead = audit.data, work(copy(audit), CLEAN.Y, ("measure", 30))
    assert (audit.noise.basis, ahead.noise.basis) == ("features", "checked")
    assert audit.data.get_column("How picked").tolist() == before.get_column("How picked").tolist()
    assert work(audit, CLEAN.Y, ("measure", 30)).noise.overall_interval == ahead.noise.overall_interval


def test_a_log_carries_the_answers_and_the_measure_to_a_sorted_table():
    audit, order = work(Audit(NOISY), CLEAN.Y, ("fix", 10), ("measure", 60)), np.argsort(NOISY.X[:, 0])
    again = Audit(NOISY[order], log=audit.log)
    np.testing.assert_array_equal(again.answers, audit.answers[order])
    assert again.noise.basis == "checked"
    assert again.noise.overall_interval == pytest.approx(audit.noise.overall_interval, abs=0.01)


def test_rows_that_were_only_peeked_at_are_not_picked():
    peeking, picking = Audit(NOISY), Audit(NOISY)
    rows = peeking.next_rows(15, "fix", peek=True)
    assert rows.tolist() == picking.next_rows(15, "fix").tolist() and "How picked" not in peeking.data.domain
    by_hand, names = tell(copy(peeking), CLEAN.Y, rows), [CLEAN[row].get_class().value for row in rows]
    peeking.answer(rows, names, goal="fix")
    picking.answer(rows, names)
    np.testing.assert_array_equal(peeking.mended().Y, picking.mended().Y)
    assert np.sum(picking.mended().Y != NOISY.Y) > 30
    np.testing.assert_array_equal(by_hand.mended().Y, by_hand.mended(None).Y)


def test_chosen_rows_are_relabeled_or_removed_and_answers_stay():
    audit = Audit(NOISY)
    first, *others = np.argsort(-column(audit, "Suspicion"))[:5].tolist()
    audit.answer(first, NOISY[first].get_class().value)
    assert np.flatnonzero(audit.mended(rows=[first, *others]).Y != NOISY.Y).tolist() == sorted(others)
    assert audit.mended(rows=[first, *others], remove=True).ids.tolist() == np.delete(NOISY.ids, others).tolist()
    with pytest.raises(ValueError, match="There is no row 400"):
        audit.mended(rows=[400])


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_results_join_as_their_probabilities_do():
    results = CrossValidation(k=5, store_data=True)(NOISY, [LogisticRegressionLearner()])
    probabilities = results.probabilities[0][np.argsort(results.row_indices)]
    given = column(Audit(NOISY, results=results), "P(wrong)")
    np.testing.assert_allclose(given, column(Audit(NOISY, probabilities=probabilities), "P(wrong)"), atol=1e-6)
    assert not np.allclose(given, column(Audit(NOISY), "P(wrong)"))
