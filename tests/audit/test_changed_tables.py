"""A sample measures the table that it was drawn from, and any part of it that was chosen without the answers."""

import numpy as np
import pytest

from orangecontrib.labelnoise import Audit
from tests.audit.shares.tables import fewest_held
from tests.audits import anew, is_held, through_a_file, work
from tests.data import blobs, checked, codes, flipped, human_labels, relabel

SEEDS = 12


@pytest.fixture(scope="module")
def measured():
    """With our draws, and with the user's own sample."""
    data, truth = human_labels(1000)
    audit = Audit(data)
    own = (checked(data, truth, np.random.default_rng(seed).permutation(1000)[:150]) for seed in range(2))
    drawn = [work(anew(audit, seed), truth, ("measure", 150)) for seed in range(SEEDS - 2)]
    return [*drawn, *(Audit(one, verified="checked", sampled="random") for one in own)], truth


def labels_only(data):
    return Audit(data.transform(type(data.domain)([], data.domain.class_vars, data.domain.metas)))


@pytest.mark.parametrize("keeps", [lambda p: p < 0.5, lambda p: p < 0.9, lambda p: p > 0.3])
def test_rows_filtered_by_p_wrong_are_not_measured(measured, keeps):
    for audit in measured[0]:
        noise = labels_only(audit.data[keeps(audit.issues.get_column("P(wrong)").astype(float))]).noise
        assert noise.basis == "none" and "follows the answers" in str(noise.warnings[0])


def test_a_table_without_its_suspects_is_not_called_clean():
    clean = blobs(600, apart=1.3)
    issues = work(Audit(flipped(clean, (0.2, 0.2))), clean.Y, ("measure", 100)).issues
    rows = issues.get_column("P(wrong)") < 0.5
    noise = Audit(issues[rows]).noise
    assert noise.basis == "none" and 0 < np.mean(issues.Y[rows] != clean.Y[rows]) < noise.overall_interval[1]


@pytest.mark.parametrize("keeps", [lambda data: data.X[:, 0] < np.median(data.X[:, 0]), lambda data: data.X[:, 1] > 0])
def test_rows_filtered_by_their_own_columns_are(measured, keeps):
    audits, truth = measured
    rows = np.flatnonzero(keeps(audits[0].data) | (np.arange(1000) % 3 == 0))
    assert sum(is_held(labels_only(audit.data[rows]), truth[rows]) for audit in audits) >= fewest_held(SEEDS)


@pytest.mark.parametrize("answered_too", [False, True])
def test_labels_that_were_corrected_afterwards_end_the_measure(measured, answered_too):
    audits, truth = measured
    for audit in audits:
        is_corrected = audit.issues.get_column("Suspicion") > 0.9
        is_corrected |= (audit.answers >= 0) & answered_too
        again = labels_only(relabel(audit.data, np.where(is_corrected, truth, audit.data.Y)))
        assert again.noise.basis == "none" and "changed after the sample was drawn" in str(again.noise.warnings[0])
    np.testing.assert_array_equal(again.answers, audit.answers)
    assert is_held(work(again, truth, ("measure", 100)), truth) and "broken_record" not in codes(
        Audit(again.data).noise
    )


def test_a_stray_change_another_order_and_a_file_do_not(measured, tmp_path):
    audit = measured[0][0]
    labels, row = audit.data.Y.copy(), np.flatnonzero(audit.answers < 0)[0]
    labels[row] = 1 - labels[row]
    noise = Audit(through_a_file(relabel(audit.data, labels)[::-1], tmp_path / "audited.xlsx")).noise
    assert noise.basis == "checked" and noise.overall_rate == pytest.approx(audit.noise.overall_rate, abs=0.015)
