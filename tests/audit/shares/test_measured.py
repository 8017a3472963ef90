"""Shares that answers measure, against the table's own truth and over many seeds."""

import numpy as np
import pytest
from Orange.data import StringVariable

from orangecontrib.labelnoise import Audit
from orangecontrib.labelnoise.audit.shares import ShareStudy
from tests.audit.shares.tables import by_source, fewest_held, is_within, two_classes
from tests.audits import anew, tell, work
from tests.data import add_column, by_a_model, codes, table

SEEDS = 100


def measured(data, truth, count=150, n_seeds=SEEDS, **options):
    audit = Audit(data, **options)
    return (work(anew(audit, seed), truth, ("measure", count)) for seed in range(n_seeds))


def test_a_rare_class_that_the_labels_half_miss():
    rng = np.random.default_rng(0)
    truth = rng.choice(3, 3000, p=[0.6, 0.37, 0.03])
    labels = np.where(rng.random(3000) < np.take([0.05, 0.05, 0.5], truth), (truth + 1) % 2, truth)
    found = [audit.shares() for audit in measured(table(np.empty((3000, 0)), labels), truth)]
    true = np.bincount(truth) / 3000
    for index in range(3):
        assert sum(is_within(one.intervals[index], true[index]) for one in found) >= fewest_held(SEEDS)
    np.testing.assert_allclose(np.mean([one.shares for one in found], axis=0), true, atol=0.005)
    np.testing.assert_allclose([one.shares.sum() for one in found], 1)
    np.testing.assert_allclose(found[0].label_shares, np.bincount(labels) / 3000)


def test_a_class_that_no_label_and_no_answer_has_may_still_occur():
    labels, truth, source = two_classes([2000], [0.5])
    data = by_source(labels, source, classes=("0", "1", "2"))
    estimate = next(measured(data, truth)).shares()
    assert estimate.shares[2] == 0 and 0.015 < estimate.intervals[2, 1] < 0.04


@pytest.fixture(scope="module")
def uneven():
    """The small sources are labeled far worse than the large one, which must not vouch for them."""
    labels, truth, source = two_classes([2000, 600, 250, 100, 40], [0.3, 0.5, 0.6, 0.2, 0.7], (0.03, 0.05))
    labels = np.where((source > 1) & (np.arange(len(source)) % 2 == 0), 0, labels)
    true = np.bincount(source, truth) / np.bincount(source)
    return [audit.shares(by="source") for audit in measured(by_source(labels, source), truth)], true


def test_every_group_is_covered_and_a_small_one_is_wide(uneven):
    found, true = uneven
    intervals = np.array([[part.intervals[1] for part in one.groups.values()] for one in found])
    held = (intervals[..., 0] - 1e-9 <= true) & (true <= intervals[..., 1] + 1e-9)
    assert held.sum(axis=0).min() >= fewest_held(SEEDS), held.sum(axis=0)
    widths = np.ptp(intervals, axis=2).mean(axis=0)
    assert widths[0] < 0.12 and widths[3:].min() > 0.4


def test_a_group_without_a_draw_is_not_measured(uneven):
    estimate = next(one for one in uneven[0] if not one.groups["s4"].n_draws)
    part = estimate.groups["s4"]
    assert part.basis == "none" and part.intervals[1] == pytest.approx([0, 1])
    assert np.isnan(estimate.to_table()[-1]["True share"])


@pytest.mark.parametrize("pair", [(0, 1), (2, 0), (3, 4)])
def test_differences_are_covered(uneven, pair):
    found, true = uneven
    differences = [one.difference(*(f"s{index}" for index in pair)) for one in found]
    wanted = true[pair[0]] - true[pair[1]]
    assert sum(is_within(ends[1], wanted) for _, ends in differences) >= fewest_held(SEEDS)
    assert sum(is_within(ends[0], -wanted) for _, ends in differences) >= fewest_held(SEEDS)


@pytest.mark.parametrize(("n_groups", "count"), [(2, 150), (12, 150), (12, 1200)])
@pytest.mark.slow
def test_equal_groups_seldom_differ(n_groups, count):
    """With every row answered, too: the rows are then still a sample."""
    n_claims = 0
    for seed in range(60):
        labels, truth, source = two_classes([1200 // n_groups] * n_groups, [0.4] * n_groups, seed=seed)
        estimate = work(Audit(by_source(labels, source), seed=seed), truth, ("measure", count)).shares(by="source")
        n_claims += "more common" in estimate.verdict
    assert n_claims <= 60 - fewest_held(60)


def test_a_real_difference_is_named_and_one_of_the_labels_alone_is_not():
    labels, truth, source = two_classes([1000] * 3, [0.2, 0.2, 0.7], (0.02, 0.02))
    labels |= (source == 1) & (np.arange(3000) % 4 == 0)
    found = [audit.shares(by="source") for audit in measured(by_source(labels, source), truth, n_seeds=20)]
    higher = [one.to_table().get_column("Higher than")[[3, 5, 7]].tolist() for one in found]
    assert higher.count(["", "", "s0; s1"]) >= 18
    assert "'1' is more common in 's2' than in 's0' and 's1'." in found[0].verdict


@pytest.mark.parametrize("scale", [1, 0.37])
@pytest.mark.slow
def test_weights_count(scale):
    labels, truth, source = two_classes([700, 700], [0.3, 0.5])
    weights = np.random.default_rng(0).integers(1, 4, 1400) * (1 + 3 * truth) * scale
    found = [audit.shares(by="source") for audit in measured(by_source(labels, source, weights=weights), truth)]
    true = np.bincount(source, truth * weights) / np.bincount(source, weights)
    assert sum(is_within(one.intervals[1], np.average(truth, weights=weights)) for one in found) >= fewest_held(SEEDS)
    assert sum(is_within(one.groups["s0"].intervals[1], true[0]) for one in found) >= fewest_held(SEEDS)
    assert found[0].label_shares[1] == pytest.approx(np.average(labels, weights=weights))


def test_rows_of_one_patient_are_one_draw():
    labels, truth, source = two_classes([200, 200], [0.3, 0.5])
    patient = np.repeat(np.arange(400), np.random.default_rng(0).integers(1, 12, 400))
    data = add_column(by_source(labels[patient], source[patient]), StringVariable("id"), patient.astype(str), meta=True)
    found = [audit.shares(by="source") for audit in measured(data, truth[patient], 80, 60, groups="id")]
    second = truth[patient][source[patient] == 1].mean()
    assert sum(is_within(one.intervals[1], truth[patient].mean()) for one in found) >= fewest_held(60)
    assert sum(is_within(one.groups["s1"].intervals[1], second) for one in found) >= fewest_held(60)
    assert found[0].verdict.startswith("Measured by 80 answers")


def test_with_every_row_answered_it_is_the_count_and_the_population_keeps_an_interval():
    held = 0
    for seed in range(SEEDS):
        labels, truth, source = two_classes([100, 50], [0.3, 0.3], seed=seed)
        audit = tell(Audit(by_source(labels, source)), truth, np.arange(150))
        np.testing.assert_allclose(audit.shares(by="source").groups["s1"].intervals[1], truth[100:].mean(), atol=1e-9)
        held += is_within(audit.shares(population=True).intervals[1], 0.3)
    assert fewest_held(SEEDS) <= held < SEEDS


def test_rows_of_no_class_are_left_out():
    labels, truth, source = two_classes([1000, 1000], [0.3, 0.6])
    is_junk, held = (np.arange(2000) % 3 == 0) & (labels == 1), 0
    for seed in range(40):
        audit = Audit(by_source(labels, source), seed=seed)
        rows = audit.next_rows(150)
        tell(audit, truth, rows).answer(rows[is_junk[rows]], "no class")
        held += is_within(audit.shares(by="source").groups["s1"].intervals[1], truth[1000:][~is_junk[1000:]].mean())
    assert held >= fewest_held(40)


def test_answers_that_were_picked_to_fix_measure_nothing():
    labels, truth, source = two_classes([1000], [0.3])
    estimate = work(Audit(by_source(labels, source)), truth, ("fix", 100)).shares()
    assert estimate.basis == "none" and is_within(estimate.intervals[1], truth.mean())
    assert estimate.verdict == f"The labels put '1' at {labels.mean():.0%} of the rows; its true share is not measured."


def test_answers_prevail_over_given_rates_and_agree_with_the_noise_estimate():
    labels, truth, source = two_classes([3000], [0.3])
    audit = next(measured(by_source(labels, source), truth, noise=0.45))
    assert (audit.shares().basis, codes(audit.shares())) == ("checked", set())
    np.testing.assert_allclose(audit.shares().shares, audit.noise.class_shares, atol=1e-6)


@pytest.mark.slow
def test_the_announced_answers_reach_the_margin_and_their_worth_is_true():
    data, truth = by_a_model(3000)
    data = add_column(data, StringVariable("half"), np.where(np.arange(3000) % 3, "most", "some"), meta=True)
    errors, worths, reached = [], [], []
    for audit in measured(data, truth, 100, 30, confidence="confidence", text=""):
        study = ShareStudy(audit.evidence, "half")
        errors.append(study.estimate().shares[1] - truth.mean())
        worths.append(study.worth())
        overall, in_groups = study.answers_needed(0.04)
        first = work(audit, truth, ("measure", overall)).shares()
        second = work(audit, truth, ("measure", in_groups - overall)).shares(by="half")
        reached.append([np.ptp(first.intervals[1]) / 2, np.ptp(second.groups["some"].intervals[1]) / 2])
    np.testing.assert_allclose(np.median(reached, axis=0), 0.04, rtol=0.12)
    plain = truth.var() * (1 / np.median(worths) - 1 / 3000)
    # The mean square of 30 normal errors is within these factors of their variance 998 times in 1,000.
    assert np.median(worths) > 110 and 0.38 < np.mean(np.square(errors)) / plain < 2
