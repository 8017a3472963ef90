"""Shares from given rates, and the evidence that gives none."""

import numpy as np
import pytest
from Orange.data import DiscreteVariable, StringVariable
from Orange.evaluation import Results

from orangecontrib.labelnoise import (
    Audit,
    NaiveBayesCCCNLearner,
    combine_positive_unlabeled,
)
from orangecontrib.labelnoise.audit.corrected_scores import correct_results
from orangecontrib.labelnoise.audit.shares import ShareStudy
from tests.audit.shares.tables import by_source, fewest_held, is_within, two_classes
from tests.audits import anew, tell, work
from tests.data import add_column, blobs, codes, relabel

RATES, SEEDS = {"0": 0.1, "1": 0.3}, 100


def with_positives(n_positive, n_rows=1000):
    return by_source(np.arange(n_rows) < n_positive, np.zeros(n_rows, dtype=int))


def test_it_is_rogan_and_gladens_formula():
    estimate = Audit(with_positives(280), noise=RATES).shares()
    assert (estimate.basis, estimate.shares[1]) == ("stated", pytest.approx((0.28 - 0.1) / (1 - 0.1 - 0.3)))
    assert np.ptp(estimate.intervals[1]) / 2 == pytest.approx(1.96 * np.sqrt(0.28 * 0.72 / 1000) / 0.6, rel=0.01)
    assert estimate.verdict == (
        "If the given rates are right, 30% (26% to 35%) of the rows are truly '1', where the labels say 28%."
    )


def test_given_rates_cover_rare_shares_small_groups_and_differences():
    shares, held = [0.02, 0.3, 0.5], []
    for seed in range(SEEDS):
        labels, _, source = two_classes([1500, 300, 20], shares, seed=seed)
        estimate = Audit(by_source(labels, source), noise=RATES).shares(by="source")
        held.append(
            [is_within(part.intervals[1], true) for part, true in zip(estimate.groups.values(), shares, strict=True)]
        )
        held[-1].append(is_within(estimate.difference("s1", "s0")[1][1], 0.28))
    assert np.sum(held, axis=0).min() >= fewest_held(SEEDS)


def test_a_patients_rows_count_as_one_and_whole_weights_as_many():
    labels, _, source = two_classes([200], [0.3])
    once, patient = Audit(by_source(labels, source), noise=RATES).shares(), np.repeat(np.arange(200), 5)
    data = add_column(by_source(labels[patient], source[patient]), StringVariable("id"), patient.astype(str), meta=True)
    np.testing.assert_allclose(Audit(data, noise=RATES, groups="id").shares().intervals, once.intervals)
    repeated = Audit(data, noise=RATES, groups="").shares()
    weighted = Audit(by_source(labels, source, weights=np.full(200, 5.0)), noise=RATES).shares()
    np.testing.assert_allclose(weighted.intervals, repeated.intervals)
    assert np.ptp(repeated.intervals[1]) < np.ptp(once.intervals[1]) / 2


def test_rates_that_were_measured_elsewhere_bring_their_uncertainty():
    held, widths = 0, []
    for seed in range(40):
        labels, truth, source = two_classes([3000], [0.5], seed=seed)
        noise = work(Audit(by_source(labels, source), seed=seed), truth, ("measure", 150)).noise
        labels, _, source = two_classes([5000], [0.25], seed=1000 + seed)
        estimate = Audit(by_source(labels, source), noise=noise).shares()
        held += is_within(estimate.intervals[1], 0.25)
        widths.append(np.ptp(estimate.intervals[1]))
    assert held >= fewest_held(40) and 0.1 < np.median(widths) < 0.35


def test_rates_from_a_small_table_that_was_checked_in_full_are_not_exact_for_another():
    held, widths = 0, []
    for seed in range(60):
        labels, truth, source = two_classes([100], [0.5], seed=seed)
        noise = tell(Audit(by_source(labels, source)), truth, np.arange(100)).noise
        assert np.ptp(noise.rate_intervals, axis=1).max() < 1e-9
        labels, truth, source = two_classes([5000], [0.4], seed=1000 + seed)
        audit = Audit(by_source(labels, source), noise=noise.to_table() if seed % 2 else noise)
        held += is_within(audit.shares().intervals[1], truth.mean())
        widths.append(np.ptp(audit.shares().intervals[1]))
    assert held >= fewest_held(60) and 0.15 < np.median(widths) < 0.35 and audit.noise.basis == "stated"


def test_rates_that_the_labels_rule_out_give_no_share():
    audit = Audit(with_positives(30), noise=RATES)
    estimate = audit.shares()
    assert (estimate.basis, codes(estimate)) == ("none", {"ruled_out"}) and "ruled_out" in codes(audit.noise)
    assert "Only 3.0% of the rows are labeled '1'" in str(estimate.warnings[0])
    assert np.isnan(estimate.to_table().get_column("True share")).all()


@pytest.mark.parametrize("method", ["auto", "em", "formula"])
def test_they_steer_no_learner(method):
    data = blobs(1000, apart=3)
    data = data[(data.Y == 0) | (np.arange(1000) < 60)]
    given, estimated = (NaiveBayesCCCNLearner(method, noise=noise)(data) for noise in ({"0": 0.3}, None))
    assert given.noise.warnings[0].code == "ruled_out" and given.noise.basis != "stated"
    np.testing.assert_array_equal(given(data, given.Probs), estimated(data, estimated.Probs))


def test_they_mend_nothing():
    data = blobs(1000, apart=1)
    data = data[(data.Y == 0) | (np.arange(1000) < 60)]
    np.testing.assert_array_equal(Audit(data, noise={"0": 0.3}).mended().Y, data.Y)


def test_rates_that_the_answers_rule_out_give_no_share():
    labels, truth, source = two_classes([300], [0.5])
    wrong = np.flatnonzero(labels != truth)
    low, right = (tell(Audit(by_source(labels, source), noise=noise), truth, wrong[:40]) for noise in (0.02, RATES))
    assert (low.noise.basis, low.shares().basis, codes(low.shares())) == ("none", "none", {"contradicted"})
    assert (right.noise.basis, right.shares().basis) == ("stated", "stated")


def test_a_share_below_zero_by_chance_keeps_an_interval():
    estimate = Audit(with_positives(90), noise=RATES).shares()
    assert (estimate.basis, estimate.shares[1], codes(estimate)) == ("stated", 0, set())
    assert 0.015 < estimate.intervals[1, 1] < 0.05


def test_one_group_that_rules_the_rates_out_leaves_all_groups_without_a_figure():
    labels = np.r_[np.arange(1000) < 400, np.arange(1000) < 20]
    estimate = Audit(by_source(labels, np.arange(2000) // 1000), noise=RATES).shares(by="source")
    assert [part.basis for part in estimate.groups.values()] == ["none", "none"]
    assert codes(estimate) == {"ruled_out"} and "more common" not in estimate.verdict


def test_the_features_alone_give_no_share():
    data = blobs(600, apart=2)
    noisy = relabel(data, np.where(np.arange(600) % 3, data.Y, 0))
    assert Audit(noisy).noise.basis == "features" and Audit(noisy).shares().basis == "none"
    estimate = Audit(noisy, noise=Audit(noisy).noise).shares()
    assert estimate.basis == "none" and estimate.intervals.round(9).tolist() == [[0, 1], [0, 1]]


def test_groups_that_differ_in_case_are_one():
    labels, _, source = two_classes([100, 100, 100], [0.3] * 3)
    data = add_column(by_source(labels, source), StringVariable("site"), np.take(["A", "a ", "B"], source), meta=True)
    estimate = Audit(data, noise=RATES).shares(by="site")
    assert {name: part.n_rows for name, part in estimate.groups.items()} == {"A": 200, "B": 100}
    assert estimate.repairs == ("Groups that differ only in case or spaces are one: 'a'.",)


@pytest.fixture(scope="module")
def pool():
    data = blobs(1500, apart=1.5)
    source = (np.arange(1500) % 3 == 0) & ((data.Y == 1) | (np.arange(1500) % 2 == 0))
    partly = relabel(data, data.Y * (np.random.default_rng(0).random(1500) < 0.4))
    return add_column(partly, DiscreteVariable("source", ("s0", "s1")), source, meta=True), data.Y, source


def test_a_pool_has_no_share_until_answers_measure_it(pool):
    data, truth, source = pool
    audit = Audit(data, positive="1")
    assert audit.shares().basis == "none" and is_within(audit.shares().intervals[1], truth.mean())
    found = [work(anew(audit, seed), truth, ("measure", 100)).shares(by="source") for seed in range(40)]
    assert {one.basis for one in found} == {"checked"}
    assert sum(is_within(one.intervals[1], truth.mean()) for one in found) >= fewest_held(40)
    assert sum(is_within(one.groups["s1"].intervals[1], truth[source].mean()) for one in found) >= fewest_held(40)


def test_positives_from_a_table_of_their_own_are_not_counted(pool):
    data, truth, _ = pool
    both = combine_positive_unlabeled(data[data.Y == 1], data[data.Y == 0], "1")
    audit, hidden = Audit(both, positive="1"), truth[data.Y == 0]
    estimate = audit.shares(by="source")
    assert is_within(estimate.intervals[1], hidden.mean()) and "of the unlabeled rows" in estimate.verdict
    assert {part.basis for part in estimate.groups.values()} == {"none"}
    answered = work(audit, np.r_[truth[data.Y == 1], hidden], ("measure", len(hidden))).shares()
    np.testing.assert_allclose(answered.intervals[1], hidden.mean())


def test_shares_and_scores_give_up_rates_when_the_noise_estimate_does():
    """The answers find no mistake where the rates expect 24, whether the audit has the rates or they come later."""
    labels, truth, source = two_classes([600], [0.5], rates=(0, 0))
    data = by_source(labels, source)
    for rate, basis in ((0.4, "none"), (0.02, "stated")):
        given, later = (tell(Audit(data, noise=noise), truth, np.arange(60)) for noise in (rate, None))
        by_later = ShareStudy(later.evidence, noise=rate).estimate()
        assert {given.noise.basis, given.shares().basis, by_later.basis} == {basis}
        guesses = np.random.default_rng(0).integers(2, size=(1, 600)) * 1.0
        results = Results(later.data, row_indices=np.arange(600), actual=data.Y, predicted=guesses)
        results.probabilities[:] = np.nan
        assert ("far fewer" in correct_results(results, rate, None).withheld) == (basis == "none")
