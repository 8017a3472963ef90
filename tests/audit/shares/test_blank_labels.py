"""Rows without a label are drawn and counted too."""

import numpy as np
import pytest

from orangecontrib.labelnoise import Audit
from tests.audit.shares.tables import by_source, fewest_held, is_within, two_classes
from tests.audits import anew, tell, work
from tests.data import checked

RATES = {"0": 0.05, "1": 0.1}


def judged(n_blank):
    """A judge gives no verdict on some of the failures, which are class 1."""
    labels, truth, source = two_classes([1000, 1000], [0.4, 0.4], rates=(0.05, 0.1))
    labels = labels * 1.0
    labels[np.flatnonzero(truth)[::2][:n_blank]] = np.nan
    return by_source(labels, source), truth, source


def test_draws_reach_them_and_the_shares_are_of_all_rows():
    data, truth, source = judged(312)
    audit, is_labeled = Audit(data), ~np.isnan(data.Y)
    assert audit.shares().basis == "none" and "312 rows without a label may have any class" in audit.shares().verdict
    audits = [work(anew(audit, seed), truth, ("measure", 150)) for seed in range(60)]
    found, wrong = [one.shares(by="source") for one in audits], np.mean(data.Y[is_labeled] != truth[is_labeled])
    assert found[0].label_shares[1] < truth.mean() - 0.08 and found[0].n_rows == 2000
    assert np.mean([one.shares[1] for one in found]) == pytest.approx(truth.mean(), abs=0.008)
    assert sum(is_within(one.intervals[1], truth.mean()) for one in found) >= fewest_held(60)
    assert sum(is_within(one.groups["s0"].intervals[1], truth[source == 0].mean()) for one in found) >= fewest_held(60)
    assert np.mean([np.ptp(one.intervals[1]) for one in found]) < 0.11
    assert sum(is_within(one.noise.overall_interval, wrong) for one in audits) >= fewest_held(60)
    answered = audits[0].answers >= 0
    assert (answered & ~is_labeled).sum() > 15 and (audits[0].mended().Y[answered] == truth[answered]).all()
    np.testing.assert_allclose(Audit(audits[0].data).shares().intervals, found[0].intervals, atol=1e-6)


@pytest.mark.parametrize("n_blank, basis", [(0, "stated"), (40, "stated"), (312, "none")])
def test_given_rates_say_nothing_about_them(n_blank, basis):
    data, truth, _ = judged(n_blank)
    estimate = Audit(data, noise=RATES).shares()
    assert estimate.basis == basis and is_within(estimate.intervals[1], truth.mean())
    assert np.ptp(estimate.intervals[1]) == pytest.approx(0.05 + n_blank / 2000, abs=0.01)


def test_a_sample_that_left_them_out_allows_for_any_class_in_them():
    data, truth, _ = judged(312)
    labeled = np.flatnonzero(~np.isnan(data.Y))
    sampled = Audit(checked(data, truth, labeled[::10]), verified="checked", sampled="random")
    for audit in (sampled, tell(Audit(data), truth, labeled)):
        assert audit.noise.basis == "checked" and is_within(audit.shares().intervals[1], truth.mean())
        assert np.ptp(audit.shares().intervals[1]) > 312 / 2000 - 1e-9
    assert np.isnan(data.Y[sampled.next_rows(20)]).all()
