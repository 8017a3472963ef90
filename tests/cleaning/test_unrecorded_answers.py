"""A column of answers without a record is taken for rows picked by label, by our ranking or by chance."""

from dataclasses import replace

import numpy as np
import pytest
from Orange.data import StringVariable

from orangecontrib.labelnoise import Audit, NaiveBayesCCCNLearner, rows_to_check
from orangecontrib.labelnoise.core.audit.record import Record
from orangecontrib.labelnoise.core.data.rows import UNCHECKED
from tests.audits import anew, is_held, mistakes_left, work
from tests.data import add_column, checked, codes, flipped, holds, human_labels, independent, relabel


@pytest.fixture(scope="module")
def by_people():
    data, truth = human_labels(600)
    return Audit(data), truth


def with_column(audit, truth, rows, seed=0):
    """As if the table had come with answers for these rows."""
    answers, examination = np.full(len(truth), UNCHECKED, dtype=np.int16), anew(audit, seed)._examination
    answers[rows] = truth[rows]
    return Audit._of(
        replace(examination, training=examination.training.with_answers(answers, Record.empty(len(truth))))
    )


def ask(audit, truth, goals, seed):
    rows = np.empty(0, dtype=int)
    for goal, count in goals:
        rows = np.r_[rows, with_column(audit, truth, rows, seed).next_rows(count, goal)]
    assert len(set(rows)) == len(rows)
    return with_column(audit, truth, rows, seed)


@pytest.mark.parametrize("goals", [[("measure", 75)] * 2, [("fix", 100), ("measure", 120)]])
def test_the_intervals_hold_the_truth_of_this_table(by_people, goals):
    audit, truth = by_people
    wrong = truth != audit._table.Y
    found = [ask(audit, truth, goals, seed).noise for seed in range(60)]
    assert all(noise.basis == "checked" and "assumed_picks" in codes(noise) for noise in found)
    assert "assumed to be a fair sample" in found[0].verdict
    assert np.mean([holds(noise.overall_interval, wrong.mean()) for noise in found]) >= 0.9
    assert np.mean([holds(noise.rate_intervals, [wrong[truth == c].mean() for c in (0, 1)]) for noise in found]) >= 0.9


def test_rows_that_were_fixed_one_by_one_do_not_inflate_the_measure(by_people):
    audit, truth = by_people
    fixed = ask(audit, truth, [("fix", 5)] * 20, 0)
    assert fixed.noise.basis != "checked"
    rows = np.flatnonzero(fixed._answers >= 0)
    later = (np.r_[rows, with_column(audit, truth, rows, seed).next_rows(80)] for seed in range(12))
    rates = [with_column(audit, truth, rows).noise.overall_rate for rows in later]
    assert np.mean(rates) == pytest.approx(np.mean(truth != audit._table.Y), abs=0.03)


def test_one_label_may_be_picked_more_often_than_the_other(by_people):
    audit, truth = by_people
    chances = np.where(audit._table.Y == 0, 0.1, 0.5)
    picks = (np.flatnonzero(np.random.default_rng(seed).random(600) < chances) for seed in range(40))
    assert sum(is_held(with_column(audit, truth, rows), truth) for rows in picks) >= 34


@pytest.mark.parametrize("count", [60, 150, 300, 450])
def test_top_suspects_alone_do_not_measure(by_people, count):
    noise = ask(*by_people, [("fix", count)], 0).noise
    assert noise.basis == "features" and "The answers have found" in noise.verdict
    assert count < 300 or "contradicted" in codes(noise)


def test_answers_for_one_label_do_not_measure_the_other(by_people):
    audit, truth = by_people
    assert with_column(audit, truth, np.flatnonzero(audit._table.Y == 0)[:150]).noise.basis == "features"


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_column_with_nothing_but_corrections_is_no_sample(by_people):
    audit, truth = by_people
    found = with_column(audit, truth, corrected := np.flatnonzero(truth != audit._table.Y)[::2])
    assert found.noise.basis != "checked" and mistakes_left(found, truth) <= len(corrected) + 8


def test_recorded_draws_take_over_once_they_are_the_more(by_people):
    audit = with_column(*by_people, np.arange(70))
    assert "assumed_picks" in codes(work(audit, by_people[1], ("measure", 30)).noise)
    noise = work(audit, by_people[1], ("measure", 40)).noise
    assert noise.basis == "checked" and "assumed_picks" not in codes(noise)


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


def test_answers_improve_the_ranking_and_the_model(by_people):
    audit, truth = by_people
    wrong, asked = truth != audit._table.Y, ask(audit, truth, [("fix", 50)] * 3, 0)
    assert wrong[asked._answers >= 0].sum() > wrong[anew(audit).next_rows(150, "fix")].sum()
    test, test_truth = human_labels(3000, 1)
    data = checked(audit._table, truth, np.arange(200))
    before, after = (
        np.mean(NaiveBayesCCCNLearner(verified=name)(data)(test) == test_truth) for name in ("", "checked")
    )
    assert after > before + 0.02


def test_an_answer_may_name_a_class_that_no_label_has(iris):
    data = checked(relabel(iris, np.minimum(iris.Y, 1)), iris.Y, np.arange(150))
    noise = NaiveBayesCCCNLearner(verified="checked")(data).noise
    np.testing.assert_allclose([*noise.rates, noise.overall_rate], [0, 0, 1, 1 / 3])


def test_rows_to_check_skips_what_was_answered_or_passed(heart):
    first = rows_to_check(heart, 40, seed=1)
    cells = np.where(np.isin(np.arange(303), first), np.where(np.arange(303) % 2, "Not Sure ", "1"), "")
    rest = rows_to_check(add_column(heart, StringVariable("a"), cells, meta=True), 1000, verified="a", seed=1)
    assert sorted([*first, *rest]) == list(range(303))
    with pytest.raises(ValueError, match="no goal 'all'"):
        rows_to_check(heart, 5, goal="all")
