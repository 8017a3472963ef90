"""A column of answers measures only if the user says how its rows were picked."""

import numpy as np
import pytest
from Orange.data import ContinuousVariable, DiscreteVariable, StringVariable

from orangecontrib.labelnoise import Audit, NaiveBayesCCCNLearner, mend_labels
from orangecontrib.labelnoise.core.features.rows import UNCHECKED
from orangecontrib.labelnoise.core.truth.record import Record
from tests.audit.shares.tables import by_source, fewest_held, is_within, two_classes
from tests.audits import anew, is_held, mistakes_left, through_a_file, work
from tests.data import add_column, checked, flipped, holds, human_labels, independent, relabel


@pytest.fixture(scope="module")
def by_people():
    data, truth = human_labels(600)
    return Audit(data), truth


def with_column(audit, truth, rows, seed=0, sampled=None):
    """As if the table had come with answers for these rows."""
    answers, evidence = np.full(len(truth), UNCHECKED, dtype=np.int16), anew(audit, seed).evidence
    answers[rows] = truth[rows]
    return Audit.from_evidence(evidence.with_answers(answers, Record.empty(len(truth))), sampled)


def ask(audit, truth, goals, seed):
    rows = np.empty(0, dtype=int)
    for goal, count in goals:
        rows = np.r_[rows, with_column(audit, truth, rows, seed).next_rows(count, goal)]
    assert len(set(rows)) == len(rows)
    return with_column(audit, truth, rows, seed)


def at_random(seed, count=150, n_rows=600):
    return np.random.default_rng(seed).permutation(n_rows)[:count]


def test_the_first_rows_of_a_table_measure_nothing():
    """They come from a bad site."""
    labels, truth, source = two_classes([2000], [0.5], rates=(0.07, 0.07))
    labels = np.where(np.arange(2000) < 150, truth != (np.arange(2000) % 3 == 0), labels)
    data = checked(by_source(labels, source), truth, np.arange(150))
    audit = Audit(data, verified="checked")
    assert (audit.noise.basis, audit.shares().basis) == ("none", "none")
    assert is_within(audit.noise.overall_interval, np.mean(labels != truth)) and audit.n_without_design == 150
    np.testing.assert_array_equal(audit.mended().Y[:150], truth[:150])


@pytest.mark.parametrize("count, basis", [(540, "none"), (600, "checked")])
def test_it_takes_an_answer_for_every_row(by_people, count, basis):
    assert with_column(*by_people, np.arange(count)).noise.basis == basis


def test_a_random_sample_holds_the_truth_and_is_narrower_than_a_plain_one(by_people):
    audit, truth = by_people
    wrong = truth != audit.table.Y
    found = [with_column(audit, truth, at_random(seed), sampled="random").noise for seed in range(40)]
    assert {noise.basis for noise in found} == {"checked"}
    assert sum(holds(noise.overall_interval, wrong.mean()) for noise in found) >= fewest_held(40)
    assert np.mean([holds(noise.rate_intervals, [wrong[truth == c].mean() for c in (0, 1)]) for noise in found]) >= 0.85
    plain = 2 * 1.96 * np.sqrt(wrong.var() * (1 / 150 - 1 / 600))
    assert np.mean([np.ptp(noise.overall_interval) for noise in found]) < plain


def hard_cases_first(seed):
    """A judge passes too many of the hard cases, which are checked ten times as often. There are no features."""
    rng = np.random.default_rng(seed)
    is_hard = np.arange(3000) % 5 == 0
    truth = (np.arange(3000) % 11 < np.where(is_hard, 2, 6)) * 1.0
    labels = np.where(np.arange(3000) % 13 < np.where(is_hard, 6, 1), 1, truth)
    chance = np.where(is_hard, 0.3, 0.03)
    data = checked(by_source(labels, is_hard * 1), truth, np.flatnonzero(rng.random(3000) < chance))
    return add_column(data, ContinuousVariable("chance"), chance, meta=True), truth, is_hard


def test_inclusion_probabilities_measure_with_no_features_at_all():
    found = []
    for seed in range(60):
        data, truth, is_hard = hard_cases_first(seed)
        found.append(Audit(data, verified="checked", sampled="chance").shares(by="source"))
    assert np.mean([one.shares[1] for one in found]) == pytest.approx(truth.mean(), abs=0.008)
    assert sum(is_within(one.intervals[1], truth.mean()) for one in found) >= fewest_held(60)
    assert sum(is_within(one.groups["s1"].intervals[1], truth[is_hard].mean()) for one in found) >= fewest_held(60)
    assert np.mean([np.ptp(one.intervals[1]) for one in found]) < 0.12


@pytest.mark.parametrize("suffix", ["tab", "csv", "xlsx"])
def test_the_record_travels_in_a_file(tmp_path, suffix):
    audit = Audit(hard_cases_first(0)[0], verified="checked", sampled="chance")
    # Excel makes features of the metas, which then help a little.
    again = Audit(through_a_file(audit.data, tmp_path / f"audited.{suffix}"))
    np.testing.assert_allclose(
        again.shares().intervals, audit.shares().intervals, atol=0.015 if suffix == "xlsx" else 1e-6
    )


@pytest.mark.parametrize("role", ["feature", "confidence"])
def test_a_column_that_only_checked_rows_have_does_not_bias_the_measure(role):
    """The expert's answer is in the table twice, or the expert noted how sure the judge had seemed."""
    held = []
    for seed in range(8):
        data, truth, _ = hard_cases_first(seed)
        answers = data.get_column("checked").astype(float)
        if role == "feature":
            data = add_column(data, DiscreteVariable("expert", ("0", "1")), answers)
        else:
            cells = np.where(np.isnan(answers), 0, np.where(answers == data.Y, 2, 1))
            data = add_column(data, ContinuousVariable("confidence"), cells, meta=True)
        audit = Audit(data, verified="checked", sampled="chance")
        held.append(is_within(audit.shares().intervals[1], truth.mean()))
    assert sum(held) >= fewest_held(8) and ("filled in by the checking" in str(audit.noise)) == (role == "feature")


def test_rows_that_are_fixed_and_drawn_later_keep_the_measure_right(by_people):
    audit, truth = by_people
    first = [with_column(audit, truth, at_random(seed, 60), seed, "random") for seed in range(30)]
    before = np.mean([np.ptp(one.noise.overall_interval) for one in first])
    found = [work(one, truth, ("fix", 40), ("measure", 80)) for one in first]
    assert sum(is_held(one, truth) for one in found) >= fewest_held(30)
    assert np.mean([np.ptp(one.noise.overall_interval) for one in found]) < 0.75 * before
    assert Audit(found[0].data).noise.overall_interval == pytest.approx(found[0].noise.overall_interval, abs=1e-6)


@pytest.mark.parametrize(
    "change, cause",
    [
        (lambda chance: chance * 100, "between 0 and 1, and one is 30. Divide percentages"),
        (lambda chance: chance / 10, "stand for about 2?3?.,... rows, but the table has 3,000"),
        (lambda chance: chance * np.nan, "no inclusion probability above 0 for ... rows"),
    ],
)
def test_probabilities_that_cannot_be_right_are_refused(change, cause):
    data = hard_cases_first(0)[0]
    data = add_column(data, ContinuousVariable("p"), change(data.get_column("chance")), meta=True)
    with pytest.raises(ValueError, match=cause):
        Audit(data, verified="checked", sampled="p")


def test_a_sample_needs_answers_that_are_neither_applied_nor_our_guesses(by_people):
    audit, truth = by_people
    data = checked(audit.table, truth, at_random(0))
    for table, options, cause in [
        (data, {"verified": "checked", "sampled": "randomly"}, "no column 'randomly' of inclusion probabilities"),
        (data, {"sampled": "random"}, "Name the column of answers with verified="),
        (mend_labels(data, verified="checked", threshold=None), {"verified": "checked", "sampled": "random"}, "mended"),
        (audit.issues, {"verified": "Suggested label"}, "holds guesses"),
    ]:
        with pytest.raises(ValueError, match=cause):
            Audit(table, **options)


@pytest.mark.parametrize("name", ["answer", "Answer"])
def test_the_users_own_column_of_that_name_is_not_taken_for_ours(tmp_path, name):
    labels, truth, source = two_classes([600], [0.5])
    data = add_column(by_source(labels, source), DiscreteVariable(name, ("0", "1")), labels, meta=True)
    audit = work(Audit(data), truth, ("measure", 100))
    again = Audit(through_a_file(audit.data, tmp_path / "audited.xlsx"))
    assert again.noise.overall_interval == pytest.approx(audit.noise.overall_interval, abs=0.005)
    assert again.noise.overall_rate > 0.1 and name in again.data.domain


def test_a_column_with_nothing_but_corrections_is_no_sample(by_people):
    audit, truth = by_people
    found = with_column(audit, truth, corrected := np.flatnonzero(truth != audit.table.Y)[::2])
    assert found.noise.basis != "checked" and mistakes_left(found, truth) <= len(corrected)


def test_recorded_draws_measure_beside_answers_that_have_no_record(by_people):
    audit, truth = by_people
    found = [work(with_column(audit, truth, np.arange(200), seed), truth, ("measure", 60)) for seed in range(20)]
    assert sum(is_held(one, truth) for one in found) >= fewest_held(20)


@pytest.mark.parametrize("count", [1, 5, 30])
def test_a_few_answers_are_not_taken_for_a_measure(count):
    """They are all mistakes here, as the first answers often are."""
    clean = independent(1500)
    noisy = flipped(clean, (0.1, 0.1))
    noise = NaiveBayesCCCNLearner(verified="checked")(
        checked(noisy, clean.Y, np.flatnonzero(noisy.Y != clean.Y)[:count])
    ).noise
    assert noise.basis == "features" and holds(noise.overall_interval, np.mean(noisy.Y != clean.Y))
    assert noise.verdict.startswith(f"The answers have found {count} wrong label")


def test_no_rate_is_below_what_the_answers_have_found():
    """The features see the first class's mistakes. Those of the second look just like their label."""
    clean = independent(1500)
    noisy, truth = flipped(clean, (0.2, 0)), clean.Y.copy()
    unseen = np.flatnonzero(noisy.Y == 0)[:40]
    truth[unseen] = 1
    noise = Audit(checked(noisy, truth, unseen), verified="checked").noise
    assert noise.basis == "features" and noise.rates[1] == pytest.approx(40 / (40 + np.sum(noisy.Y == 1)))
    assert all(holds(interval, rate) for interval, rate in zip(noise.rate_intervals, noise.rates, strict=True))
    np.testing.assert_allclose(noise.class_shares @ noise.matrix, np.bincount(noisy.Y.astype(int)) / 1500)


def test_answers_improve_the_ranking_and_the_model(by_people):
    audit, truth = by_people
    wrong, asked = truth != audit.table.Y, ask(audit, truth, [("fix", 50)] * 3, 0)
    assert wrong[asked.answers >= 0].sum() > wrong[anew(audit).next_rows(150, "fix")].sum()
    test, test_truth = human_labels(3000, 1)
    data = checked(audit.table, truth, np.arange(200))
    before, after = (
        np.mean(NaiveBayesCCCNLearner(verified=name)(data)(test) == test_truth) for name in ("", "checked")
    )
    assert after > before + 0.02


def test_an_answer_may_name_a_class_that_no_label_has(iris):
    data = checked(relabel(iris, np.minimum(iris.Y, 1)), iris.Y, np.arange(150))
    noise = NaiveBayesCCCNLearner(verified="checked")(data).noise
    np.testing.assert_allclose([*noise.rates, noise.overall_rate], [0, 0, 1, 1 / 3])


def test_no_row_comes_again_that_was_answered_or_passed(heart):
    first = Audit(heart).next_rows(40)
    cells = np.where(np.isin(np.arange(303), first), np.where(np.arange(303) % 2, "Not Sure ", "1"), "")
    rest = Audit(add_column(heart, StringVariable("a"), cells, meta=True), verified="a").next_rows(1000)
    assert sorted([*first, *rest]) == list(range(303))
    with pytest.raises(ValueError, match="no goal 'all'"):
        Audit(heart).next_rows(5, goal="all")
