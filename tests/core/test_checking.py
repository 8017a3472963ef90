"""The answers measure what the features cannot see, whatever the mistakes depend on."""

from dataclasses import replace

import numpy as np
import pytest
from Orange.data import StringVariable
from scipy.special import expit

from orangecontrib.labelnoise import NaiveBayesCCCNLearner, rows_to_check
from orangecontrib.labelnoise.cleaning.issues import find_issues
from orangecontrib.labelnoise.core.checking import Answered, Checking
from orangecontrib.labelnoise.core.data.rows import UNCHECKED
from orangecontrib.labelnoise.core.noise.from_answers import measure_noise
from orangecontrib.labelnoise.core.ranking import Suspects
from orangecontrib.labelnoise.learners.method import Method
from tests.data import add_column, checked, codes, flipped, holds, human_labels, independent, relabel


@pytest.fixture(scope="module")
def labeled_by_people():
    data, truth = human_labels(600)
    return find_issues(data), truth


def with_answers(findings, truth, rows):
    answers = np.full(len(truth), UNCHECKED, dtype=np.int16)
    answers[rows] = truth[rows]
    return findings.with_answers(answers)


def ask(findings, truth, goals, seed):
    findings = replace(findings, study=replace(findings.study, method=Method(seed=seed)))
    rows = np.empty(0, dtype=int)
    for goal, count in goals:
        rows = np.r_[rows, with_answers(findings, truth, rows).to_check(goal)[:count]]
    assert len(set(rows)) == len(rows)
    return with_answers(findings, truth, rows)


@pytest.mark.parametrize("goals", [[("measure", 75)] * 2, [("fix", 100), ("measure", 120)]])
def test_the_intervals_hold_the_truth_of_this_table(labeled_by_people, goals):
    findings, truth = labeled_by_people
    wrong = truth != findings.data.Y
    assert findings.noise.overall_interval[1] < wrong.mean()
    found = [ask(findings, truth, goals, seed).noise for seed in range(60)]
    assert {noise.basis for noise in found} == {"checked"}
    assert np.mean([holds(noise.overall_interval, wrong.mean()) for noise in found]) >= 0.9
    assert np.mean([holds(noise.rate_intervals, [wrong[truth == c].mean() for c in (0, 1)]) for noise in found]) >= 0.9


def test_rows_that_were_fixed_one_by_one_do_not_inflate_the_measure():
    """The answers teach the ranking that one scorer knows the mistakes, so its picks stand for no band."""
    errors = []
    for seed in range(12):
        rng = np.random.default_rng(seed)
        labels, (by_blend, by_one_scorer) = rng.integers(2, size=600), rng.normal(size=(2, 600))
        truth = labels ^ (rng.random(600) < expit(2 * by_one_scorer + by_blend / 2 - 1))
        suspects = Suspects(by_blend / 2 - 2, 1 - labels, np.ones(600), by_blend, by_one_scorer[None])
        answers = np.full(600, UNCHECKED)

        def checking(suspects=suspects, labels=labels, answers=answers, seed=seed):
            return Checking(Answered(labels, answers, np.ones(600), 2), suspects, seed)

        for _ in range(20):
            rows = checking().to_fix()[:5]
            answers[rows] = truth[rows]
        assert not checking().covers
        rows = checking().to_measure()[:80]
        answers[rows] = truth[rows]
        errors.append(
            np.mean(measure_noise(checking().sampled, np.zeros(2), rng).overall_interval) - np.mean(truth != labels)
        )
    assert abs(np.mean(errors)) < 0.03


def test_answers_beyond_the_features_figure_lead_the_verdict():
    clean = independent(1000)
    findings = find_issues(noisy := flipped(clean, (0.1, 0.1)))
    rows = findings.order[: round(1000 * findings.noise.overall_rate) + 3]
    assert with_answers(findings, 1 - noisy.Y, rows[:20]).noise.verdict.startswith("The features reveal")
    assert with_answers(findings, 1 - noisy.Y, rows).noise.verdict.startswith(f"The answers have found {len(rows)} ")


def test_with_every_row_checked_the_interval_is_the_truth(labeled_by_people):
    findings, truth = labeled_by_people
    noise = with_answers(findings, truth, np.arange(600)).noise
    np.testing.assert_allclose([noise.overall_rate, *noise.overall_interval], np.mean(truth != findings.data.Y))
    assert np.ptp(noise.rate_intervals, axis=1).max() < 1e-12 and not noise.verdict.startswith("About")


@pytest.mark.parametrize("count", [60, 150, 300, 450])
def test_top_suspects_alone_do_not_measure(labeled_by_people, count):
    findings, truth = labeled_by_people
    noise = with_answers(findings, truth, findings.order[:count]).noise
    assert noise.basis == "features" and "The answers have found" in noise.verdict
    assert count < 300 or "contradicted" in codes(noise)


def test_answers_for_one_label_do_not_measure_the_other(labeled_by_people):
    findings, truth = labeled_by_people
    assert with_answers(findings, truth, np.flatnonzero(findings.data.Y == 0)[:150]).noise.basis == "features"


@pytest.mark.parametrize("count", [1, 5, 30])
def test_a_few_answers_never_widen_an_interval(count):
    clean = independent(1500)
    noisy = flipped(clean, (0.1, 0.1))
    before, after = (
        NaiveBayesCCCNLearner(verified=name)(checked(noisy, clean.Y, np.arange(count))).noise
        for name in ("", "checked")
    )
    np.testing.assert_array_equal(after.rate_intervals, before.rate_intervals)


def test_answers_improve_the_ranking_and_the_model(labeled_by_people):
    findings, truth = labeled_by_people
    wrong, asked = truth != findings.data.Y, ask(findings, truth, [("fix", 50)] * 3, 0)
    assert wrong[asked.training.answers >= 0].sum() > wrong[findings.order[:150]].sum()
    test, test_truth = human_labels(3000, 1)
    data = checked(findings.data, truth, np.arange(200))
    before, after = (
        np.mean(NaiveBayesCCCNLearner(verified=name)(data)(test) == test_truth) for name in ("", "checked")
    )
    assert after > before + 0.02


def test_the_number_of_answers_that_is_announced_reaches_the_margin(labeled_by_people):
    findings, truth = labeled_by_people
    halves = []
    for seed in range(10):
        needed = ask(findings, truth, [("measure", 60)], seed).checking.answers_needed(0.04)
        halves.append(
            np.ptp(ask(findings, truth, [("measure", 60), ("measure", needed)], seed).noise.overall_interval) / 2
        )
    assert np.mean(halves) == pytest.approx(0.04, rel=0.2)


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
