"""Any order of picking gives an interval that holds, or words that say why there is none."""

import numpy as np
import pytest
from Orange.data import StringVariable, Table

from orangecontrib.labelnoise import Audit, NaiveBayesCCCNLearner
from tests.audits import anew, column, is_held, share_wrong, tell, work
from tests.data import add_column, codes, holds, human_labels, relabel, table

SEEDS = 40
# Of 40 intervals that each hold with probability 0.95, fewer than this hold once in 300 times.
FEWEST_HELD = 34


@pytest.fixture(scope="module")
def by_people():
    data, truth = human_labels(600)
    return Audit(data), truth


def labels_alone(n_rows=1000):
    """Quick to audit again and again. Its last 200 rows are far worse than the others."""
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=n_rows)
    wrong = rng.random(n_rows) < np.where(np.arange(n_rows) < 800, 0.1, 0.7)
    return table(np.empty((n_rows, 0)), truth ^ wrong), truth.astype(float)


def stop_in_mid_batch(audit, truth):
    tell(audit, truth, audit.next_rows(200)[:45])
    work(audit, truth, ("fix", 60))
    tell(audit, truth, audit.next_rows(200)[:30])


def correct_by_hand(audit, truth):
    """The expert knows some mistakes by heart, and enters them between the draws."""
    for known in np.array_split(np.flatnonzero(truth != audit.table.Y)[::2], 2):
        tell(audit, truth, known)
        work(audit, truth, ("measure", 35))


def shun_hard_rows(audit, truth):
    rows = audit.next_rows(120)
    shunned = rows[truth[rows] != audit.table.Y[rows]][::3]
    tell(audit, truth, np.setdiff1d(rows, shunned[::2]))
    audit.answer(shunned[1::2], "not sure")


def undo(audit, truth):
    tell(audit, truth, fixed := audit.next_rows(30, "fix"))
    tell(audit, truth, drawn := audit.next_rows(70))
    audit.answer(np.r_[fixed[:10], drawn[-10:]], None)
    work(audit, truth, ("measure", 20))


ORDERS = {
    "measure": lambda audit, truth: work(audit, truth, *[("measure", 40)] * 2),
    "fix, measure": lambda audit, truth: work(audit, truth, ("fix", 50), ("fix", 50), ("measure", 80)),
    "measure, fix": lambda audit, truth: work(audit, truth, ("measure", 60), ("fix", 100), ("fix", 100)),
    "in turns": lambda audit, truth: work(audit, truth, *[("fix", 25), ("measure", 20)] * 3),
    "stop in mid-batch": stop_in_mid_batch,
    "correct by hand": correct_by_hand,
    "shun hard rows": shun_hard_rows,
    "undo": undo,
}


@pytest.mark.parametrize("order", ORDERS)
def test_the_intervals_hold_in_any_order_of_picking(by_people, order):
    first, truth = by_people
    wrong, audits = truth != first.table.Y, [anew(first, seed) for seed in range(SEEDS)]
    assert first.noise.overall_interval[1] < wrong.mean()
    for audit in audits:
        ORDERS[order](audit, truth)
    assert sum(is_held(audit, truth) for audit in audits) >= FEWEST_HELD
    rates = [wrong[truth == true].mean() for true in (0, 1)]
    assert np.sum([holds(audit.noise.rate_intervals, rates) for audit in audits], axis=0).min() >= FEWEST_HELD
    if order == "shun hard rows":
        assert all("unanswered_picks" in codes(audit.noise) for audit in audits)
    else:
        assert np.mean([audit.noise.overall_rate for audit in audits]) == pytest.approx(wrong.mean(), abs=0.02)
        assert np.mean([np.ptp(audit.noise.overall_interval) for audit in audits]) < 0.22


def test_rows_that_are_added_later_are_named_and_then_drawn_first():
    data, truth = labels_alone()
    held = []
    for seed in range(SEEDS):
        before = work(Audit(data[:850], seed=seed), truth, ("measure", 85))
        before.next_rows(50)
        audit = Audit(Table.concatenate([before.data, data[850:].transform(before.data.domain)]), seed=seed)
        assert "unanswered_picks" in codes(audit.noise)
        held.append([is_held(audit, truth)])
        rows = audit.next_rows(15)
        assert rows.min() >= 850 and "unanswered_picks" not in codes(tell(audit, truth, rows).noise)
        held[-1] += [is_held(audit, truth), is_held(work(audit, truth, ("measure", 100)), truth)]
    assert np.sum(held, axis=0).min() >= FEWEST_HELD


def test_many_added_rows_leave_words_and_no_interval():
    data, truth = labels_alone()
    before = work(Audit(data[:500]), truth, ("measure", 100)).data
    noise = Audit(Table.concatenate([before, data[500:].transform(before.domain)])).noise
    assert noise.basis != "checked" and "unanswered_picks" in codes(noise) and "do not measure" in noise.verdict


def test_draws_that_nobody_is_sure_of_leave_words_and_no_interval():
    audit = Audit(labels_alone()[0])
    audit.answer(audit.next_rows(60), "not sure")
    assert audit.noise.basis != "checked" and "unanswered_picks" in codes(audit.noise)


def test_a_filtered_table_is_measured_as_it_now_is():
    data, truth = labels_alone()
    later = [Audit(work(Audit(data, seed=seed), truth, ("measure", 160)).data[:499:-1]) for seed in range(SEEDS)]
    assert sum(is_held(audit, truth[:499:-1]) for audit in later) >= FEWEST_HELD


@pytest.mark.parametrize("dropped", ["the mistakes that were found", "rows without an answer"])
def test_a_filter_that_follows_the_answers_ends_the_measure(dropped):
    data, truth = labels_alone()
    answered = work(Audit(data), truth, ("measure", 100)).data
    answers = answered.get_column("Answer").astype(float)
    gone = answers == 1 - data.Y if dropped.startswith("the") else np.isnan(answers) & (np.arange(1000) >= 800)
    noise = Audit(answered[~gone]).noise
    assert noise.basis != "checked" and "broken_record" in codes(noise)


def test_weights_count_and_groups_are_drawn_as_wholes():
    rng = np.random.default_rng(0)
    sizes, wrong = rng.integers(1, 12, 300), rng.random(300)
    patient = np.repeat(np.arange(300), sizes)
    truth = (patient % 2).astype(float)
    labels = np.abs(truth - (wrong < sizes / 20)[patient])
    data = add_column(table(np.empty((len(truth), 0)), labels), StringVariable("id"), patient.astype(str), meta=True)
    weighted = table(np.empty((300, 0)), labels[np.cumsum(sizes) - 1], weights=sizes * 1.0)
    held = []
    for seed in range(SEEDS):
        audit = work(Audit(data, groups="id", seed=seed), truth, ("measure", 70))
        by_weight = work(Audit(weighted, seed=seed), np.arange(300) % 2, ("measure", 70)).noise
        # Downstream, nobody names the groups.
        held.append([is_held(audit, truth), is_held(Audit(audit.data), truth)])
        held[-1].append(holds(by_weight.overall_interval, share_wrong(audit, truth)))
        assert "measured by 70 answers" in audit.noise.verdict
    assert np.sum(held, axis=0).min() >= FEWEST_HELD


def test_rows_of_no_class_are_counted_apart():
    data, truth = labels_alone()
    is_junk, held = np.arange(1000) >= 850, []
    for seed in range(SEEDS):
        rows = (audit := Audit(data, seed=seed)).next_rows(120)
        tell(audit, truth, rows).answer(rows[is_junk[rows]], "no class")
        held.append(holds(audit.noise.overall_interval, np.mean((truth != data.Y)[~is_junk])))
    assert sum(held) >= FEWEST_HELD and len(audit.mended()) == 1000 - is_junk[rows].sum()
    assert Audit(audit.data).noise.overall_rate == pytest.approx(audit.noise.overall_rate)


@pytest.mark.slow
def test_fix_picks_by_the_users_own_probabilities_measure_nothing_downstream():
    """The learner cannot see the probabilities, so to it the picks would look like a random sample."""
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=1500).astype(float)
    data = table(rng.normal(size=(1500, 3)), np.abs(truth - (rng.random(1500) < 0.09)), numeric=True)
    sure = np.abs(truth - rng.uniform(0, 0.2, 1500))
    audit = work(Audit(data, probabilities=np.column_stack([1 - sure, sure])), truth, ("fix", 120))
    assert np.nansum(column(audit, "P(wrong)") == 1) > 110
    assert NaiveBayesCCCNLearner()(audit.data).noise.basis != "checked"
    drawn = (work(Audit(audit.data, seed=seed), truth, ("measure", 100)).data for seed in range(10))
    measured = [NaiveBayesCCCNLearner()(answered).noise for answered in drawn]
    assert {noise.basis for noise in measured} == {"checked"}
    assert np.mean([holds(noise.overall_interval, share_wrong(audit, truth)) for noise in measured]) >= 0.8


def test_answers_that_find_nothing_measure_zero(by_people):
    for seed in range(10):
        noise = work(anew(by_people[0], seed), by_people[0].table.Y, ("measure", 50)).noise
        assert (noise.basis, noise.overall_rate, noise.overall_interval[0]) == ("checked", 0, 0)
        assert 0.04 < noise.overall_interval[1] < 0.1


def test_with_every_row_checked_the_interval_is_the_truth(by_people):
    audit, truth = anew(by_people[0]), by_people[1]
    noise = work(audit, truth, ("measure", 100), ("fix", 1000)).noise
    np.testing.assert_allclose([noise.overall_rate, *noise.overall_interval], share_wrong(audit, truth))
    assert np.ptp(noise.rate_intervals, axis=1).max() < 1e-9 and not noise.verdict.startswith("About")


@pytest.mark.parametrize("count", [60, 300])
def test_top_suspects_alone_do_not_measure(by_people, count):
    noise = work(anew(by_people[0]), by_people[1], ("fix", count)).noise
    assert noise.basis != "checked" and noise.verdict.startswith("The answers have found")
    assert count < 300 or "contradicted" in codes(noise)


def test_the_number_of_answers_that_is_announced_reaches_the_margin(by_people):
    (first, truth), halves = by_people, []
    for seed in range(10):
        audit = work(anew(first, seed), truth, ("measure", 60))
        halves.append(
            np.ptp(work(audit, truth, ("measure", audit.evidence.state.answers_needed(0.04))).noise.overall_interval)
        )
    assert np.mean(halves) / 2 == pytest.approx(0.04, rel=0.2)


def test_an_answer_may_name_a_class_that_no_label_has(iris):
    audit = work(Audit(relabel(iris, np.minimum(iris.Y, 1))), iris.Y, ("measure", 80))
    assert is_held(audit, iris.Y) and audit.noise.rates[2] == 1 and np.mean(audit.mended().Y == iris.Y) > 0.9
