import numpy as np
import pytest
from Orange import evaluation
from Orange.classification import LogisticRegressionLearner, MajorityLearner, TreeLearner
from Orange.data import DiscreteVariable, StringVariable, Table, TimeVariable
from Orange.evaluation import CrossValidation
from sklearn import metrics

from orangecontrib.labelnoise import Audit, LabelNoise, combine_raters

from .tables import CLASSES, checked, covers, labeled, names, noisy


def by_sklearn(truth, labels, target, weights=None):
    actual, called, options = truth == target, labels == target, {"sample_weight": weights}
    return {
        "accuracy": metrics.accuracy_score(truth, labels, **options),
        "kappa": metrics.cohen_kappa_score(truth, labels, **options),
        "precision": metrics.precision_score(actual, called, **options),
        "recall": metrics.recall_score(actual, called, **options),
        "specificity": metrics.recall_score(~actual, ~called, **options),
        "f1": metrics.f1_score(actual, called, **options),
    }


@pytest.mark.parametrize("is_weighted", [False, True])
def test_with_every_row_answered_the_figures_are_those_of_sklearn(is_weighted):
    rng = np.random.default_rng(0)
    truth, weights = rng.integers(3, size=300), rng.uniform(0.5, 3, 300) if is_weighted else None
    first, second = noisy(truth, 0.1, rng, 3), noisy(truth, 0.3, rng, 3)
    card = checked(labeled(first, 3, weights, other=second), truth).report_card()
    assert card.labellers == ("label", "other")
    for name, labels in (("label", first), ("other", second)):
        for target in range(3):
            for measure, value in by_sklearn(truth, labels, target, weights).items():
                assert card.score(name, measure, CLASSES[target]) == pytest.approx([value] * 3)
        matrix = metrics.confusion_matrix(truth, labels, sample_weight=weights, normalize="all")
        np.testing.assert_allclose(card.confusion(name), [300 * matrix] * 3, atol=1e-9)
    lead = np.average((first == truth) * 1.0 - (second == truth), weights=weights)
    assert card.lead("label", "other") == pytest.approx([lead] * 3)
    assert "more accurate than 'other'" in card.verdict and "300 of 300 rows" in card.methods


def test_a_blank_does_not_count_and_another_word_is_wrong():
    truth = np.arange(200) % 2
    texts = np.array([" Ham", "SPAM"] * 100, dtype=object)
    texts[:20], texts[20:29] = "", "I cannot say"
    data = labeled(truth, other=(StringVariable("other"), texts))
    card = checked(data, truth, labellers=["other"]).report_card()
    assert card.score("other").value == pytest.approx(171 / 180)
    assert card.lead("label", "other").value == pytest.approx(9 / 180)


def test_there_is_no_figure_without_random_answers():
    truth = np.arange(400) % 2
    audit = Audit(labeled(truth, other=1 - truth))
    audit.answer(range(100), names(truth[:100]))
    card = audit.report_card()
    assert card.score("label") == pytest.approx([np.nan, 0.25, 1], nan_ok=True)
    assert np.isnan([card.lead("label", "other").value, card.score("other", "kappa").value]).all()
    assert "no figure yet" in card.verdict and np.isnan(card.to_table().get_column("Value")).all()
    assert card.passes("label", 0.9) is None and card.passes("other", 0.9) is False


def test_intervals_hold_for_a_rare_class_and_are_narrower_than_a_plain_sample():
    held, widths = [], []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        truth = (rng.random(2000) < 0.05) * 1
        first, second, third = (noisy(truth, rate, rng) for rate in (0.05, 0.1, 0.1))
        card = checked(labeled(first, b=second, c=third), truth, 150, seed).report_card()
        held.append([covers(card.score("b", how), value) for how, value in by_sklearn(truth, second, 1).items()])
        held[-1].append(covers(card.lead("label", "b"), np.mean(first == truth) - np.mean(second == truth)))
        widths.append(np.ptp(card.score("b")[1:]))
    assert np.mean(held, axis=0).min() >= 0.9 and np.mean(held) > 0.94
    assert np.mean(widths) < 0.7 * 2 * 1.96 * np.sqrt(0.09 / 150)


def test_equal_labellers_seldom_get_a_winner_or_a_weak_spot():
    verdicts = []
    for seed in range(80):
        rng = np.random.default_rng(seed)
        truth, site = rng.integers(2, size=600), (DiscreteVariable("site", "ABCD"), rng.integers(4, size=600))
        first, *others = (noisy(truth, 0.25, rng) for _ in range(4))
        data = labeled(first, site=site, length=rng.random(600), **dict(zip("bcd", others, strict=True)))
        verdicts.append(checked(data, truth, 150, seed).report_card().verdict)
    assert np.mean(["more accurate" in one for one in verdicts]) <= 0.08
    assert np.mean(["less accurate" in one for one in verdicts]) <= 0.05


def test_a_bar_is_decided_after_about_the_answers_that_were_asked_for():
    wrong, decided = [], []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        truth = rng.integers(2, size=5000)
        audit = checked(labeled(noisy(truth, 0.15, rng)), truth, 100, seed)
        card = audit.report_card()
        assert card.passes("label", 0.6) is True and card.passes("label", 0.99) is False
        if card.passes("label", 0.8) is None:
            rows = audit.next_rows(card.answers_to_decide("label", 0.8), "measure")
            audit.answer(rows, names(truth[rows]))
            decided.append(audit.report_card().passes("label", 0.8) is True)
        wrong.append(audit.report_card().passes("label", 0.8) is False)
    assert not any(wrong) and len(decided) > 8 and np.mean(decided) >= 0.4


def test_a_column_that_separates_good_from_bad_is_named_unasked():
    said = []
    for seed in range(10):
        rng = np.random.default_rng(seed)
        truth, site = rng.integers(2, size=3000), rng.integers(3, size=3000)
        labels = noisy(truth, np.where(site == 1, 0.45, 0.03), rng)
        audit = checked(labeled(labels, site=(DiscreteVariable("site", "ABC"), site)), truth, 200, seed)
        said.append("less accurate where 'site' is 'B'" in audit.report_card().verdict)
    assert np.mean(said) >= 0.9
    groups = audit.report_card("site").groups
    assert [*groups] == [*"ABC"]
    assert all(
        covers(groups[name].score("label"), np.mean((labels == truth)[site == at])) for at, name in enumerate("ABC")
    )


def test_it_says_since_when_the_labeller_is_worse():
    rng = np.random.default_rng(0)
    truth, days = rng.integers(2, size=3000), np.datetime64("2025-01-01") + rng.integers(181, size=3000)
    labels = noisy(truth, np.where(days >= np.datetime64("2025-05-01"), 0.45, 0.03), rng)
    date = TimeVariable("date", have_date=True), days.astype("datetime64[s]").astype(float)
    card = checked(labeled(labels, date=date), truth, 250).report_card("date")
    assert "less accurate since 2025-05" in card.verdict and len(card.groups) == 6
    assert set(card.to_table().get_column("Group")) > set(card.groups)


def test_tested_models_and_raters_get_the_same_card():
    iris = Table("iris")
    data, classes = LabelNoise(0.2)(iris), np.array(iris.domain.class_var.values)[iris.Y.astype(int)]
    results = CrossValidation(k=3, store_data=True)(data, [LogisticRegressionLearner(), MajorityLearner()])
    audit = Audit(data)
    audit.answer(range(150), classes)
    card = audit.report_card(results=results)
    right = (results.predicted == iris.Y[results.row_indices]).mean(axis=1)
    assert [card.score(name).value for name in card.labellers[1:]] == pytest.approx(right)

    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=200)
    votes = {name: noisy(truth, rate, rng) for name, rate in (("Ann", 0.1), ("Bo", 0.2), ("Cy", 0.3))}
    audit = combine_raters(labeled(truth * np.nan, **votes), raters=[*votes]).audit()
    audit.answer(range(200), names(truth))
    card = audit.report_card()
    assert [card.score(name).value for name in votes] == pytest.approx(
        [np.mean(one == truth) for one in votes.values()]
    )


def test_a_model_that_has_learned_the_answers_is_refused():
    iris = Table("iris")
    audit = Audit(data := LabelNoise(0.2)(iris))
    rows = audit.next_rows(60, "measure")
    audit.answer(rows, [iris[row].get_class().value for row in rows])
    learners, options = [TreeLearner()], {"store_data": True, "store_models": True}
    for results in (
        CrossValidation(k=3, **options)(audit.mended(), learners),
        evaluation.TestOnTestData(**options)(audit.mended(), data, learners),
    ):
        with pytest.raises(ValueError, match="mended labels"):
            audit.report_card(results=results)
        with pytest.raises(ValueError, match="mended labels"):
            Audit(audit.data, results=results).report_card()
    assert len(audit.report_card(results=CrossValidation(k=3, **options)(data, learners)).labellers) == 2


def test_mistakes_in_a_call_name_the_remedy():
    truth = np.arange(90) % 3
    data = labeled(truth, 3, size=truth * 1.5)
    card = checked(data, truth).report_card()
    for call, text in (
        (lambda: card.score("size"), "labellers="),
        (lambda: card.score("label", "auc"), "'kappa'"),
        (lambda: card.score("label", "recall"), "target="),
        (lambda: Audit(data, labellers=["size"]), "Edit Domain"),
    ):
        with pytest.raises(ValueError, match=text):
            call()


def test_a_second_checker_widens_the_intervals_until_they_hold():
    held, widths = [], []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        truth = rng.integers(2, size=3000)
        labels = noisy(truth, 0.05, rng)
        audit = checked(labeled(labels), noisy(truth, 0.1, rng), 200, seed)
        rows = np.flatnonzero(audit.answers >= 0)
        found = [audit.report_card().score("label")]
        audit.answer(rows[:80], names(noisy(truth[rows[:80]], 0.1, rng)), by="Bo")
        found.append(audit.report_card().score("label"))
        audit.answer(disputed := audit.disputed_answers, names(noisy(truth[disputed], 0.1, rng)))
        found.append(audit.report_card().score("label"))
        assert not len(audit.disputed_answers) and "On 80 shared rows" in audit.report_card().methods
        held.append([covers(one, np.mean(labels == truth)) for one in found])
        widths.append([one.high - one.low for one in found])
    alone, with_second, decided = np.mean(held, axis=0)
    assert alone < 0.3 and min(with_second, decided) >= 0.9
    assert np.mean(widths, axis=0)[2] < 0.2
