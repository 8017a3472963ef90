"""Each repair against the truth, and its sound twin."""

import numpy as np
import pytest
from Orange.classification import LogisticRegressionLearner, NaiveBayesLearner
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, StringVariable, Table
from Orange.evaluation import CrossValidation
from sklearn.metrics import average_precision_score

from orangecontrib.labelnoise import Audit, NaiveBayesCCCNLearner, NoiseCorrectedLearner, estimate_prior
from orangecontrib.labelnoise.tables.dataset import GUESSED, Dataset, guess_roles
from orangecontrib.labelnoise.tables.validation import labeled_table
from tests.data import (
    accuracy,
    add_column,
    blobs,
    by_a_model,
    chances,
    checked,
    codes,
    flipped,
    holds,
    table,
    with_class,
    with_ids,
)

LEARNERS = [NaiveBayesCCCNLearner(), NoiseCorrectedLearner(), NoiseCorrectedLearner(LogisticRegressionLearner())]
each_learner = pytest.mark.parametrize("learner", LEARNERS, ids=lambda learner: learner.name)
CLEAN = blobs(400, apart=1.6)
NOISY = flipped(CLEAN, (0.2, 0.2))


def test_roles_are_guessed_named_or_none():
    data = with_ids(by_a_model(200)[0])
    for name, cells in (("p_no", np.linspace(0, 1, 200)), ("p_yes", np.linspace(1, 0, 200))):
        data = add_column(data, ContinuousVariable(name), cells, meta=True)
    guessed, none = Dataset.of(data), Dataset.of(data, text="", confidence="", probabilities=[""])
    assert [var.name for var in (guessed.text, guessed.confidence)] == ["text", "confidence"]
    assert len(guessed.probabilities) == 1 and guessed.table.X.shape[1] == 80 and guessed.data is data
    assert none.text is none.confidence is none.image is None and not none.probabilities
    assert Dataset.of(data, confidence="p_no", probabilities=()).confidence.name == "p_no"


def test_a_models_probabilities_are_not_also_the_labellers_confidence():
    data, chances = NOISY, np.linspace(0, 1, 400)
    for name, cells in (("confidence (0)", chances), ("confidence (1)", 1 - chances)):
        data = add_column(data, ContinuousVariable(name), cells, meta=True)
    assert guess_roles(data, GUESSED) == dict.fromkeys(GUESSED, "") | {"probabilities": "confidence (…)"}
    assert Dataset.of(data).confidence is None and Dataset.of(data, probabilities=()).confidence is not None


def test_continuized_features_are_no_probabilities_and_votes_no_text():
    coin = np.arange(400) % 2
    data = add_column(add_column(NOISY, ContinuousVariable("x=0"), coin), ContinuousVariable("x=1"), 1 - coin)
    dataset = Dataset.of(add_column(data, StringVariable("votes"), ["0 1 1 0 1"] * 400, meta=True))
    assert dataset.table.domain.attributes == data.domain.attributes


def visits(seed, column):
    """100 patients with 8 similar visits each, of whom 20 are mislabeled."""
    rng, truth = np.random.default_rng(seed), np.arange(100) % 2
    patient, labels = rng.permutation(800) // 8, truth ^ (rng.permutation(100) < 20)
    x = (rng.normal(size=(100, 10)) + 1.5 * truth[:, None])[patient] + rng.normal(0, 0.5, (800, 10))
    return add_column(table(x, labels[patient], numeric=True), column, patient, meta=True), truth[patient]


def test_a_patients_visits_are_held_out_together():
    held = []
    for seed, column in enumerate([StringVariable("who"), ContinuousVariable("who")] * 3):
        noise = NaiveBayesCCCNLearner()(visits(seed, column)[0]).noise
        assert noise.repairs == ("Rows with the same 'who' are held out together.",)
        held.append(holds(noise.overall_interval, 0.2) and noise.overall_rate > 0.12)
    assert sum(held) >= 5


def test_guessed_groups_find_the_mistakes_but_share_no_answer():
    data, truth = visits(0, StringVariable("who"))
    audit, wrong = Audit(data), truth != data.Y
    assert average_precision_score(wrong, audit.issues.get_column("Suspicion")) > 0.85
    audit.answer([row := wrong.argmax()], str(truth[row]))
    assert np.flatnonzero(audit.mended(None).Y != data.Y).tolist() == [row]
    assert Dataset.of(data, groups="").groups is None


def test_a_meta_that_sets_the_label_by_a_threshold_is_no_group():
    age = np.random.default_rng(0).integers(18, 80, 400)
    assert (
        Dataset.of(add_column(table(CLEAN.X, age > 50, numeric=True), ContinuousVariable("age"), age, meta=True)).groups
        is None
    )


@pytest.mark.parametrize("noise", [None, 0.2])
def test_a_recoded_label_is_left_out_of_the_search(noise):
    audit = Audit(add_column(NOISY, DiscreteVariable("status", ("b", "a")), 1 - NOISY.Y), noise=noise)
    assert "'status'" in audit.noise.repairs[0] and audit.noise.overall_rate == pytest.approx(0.2, abs=0.05)
    assert average_precision_score(NOISY.Y != CLEAN.Y, audit.issues.get_column("Suspicion")) > 0.9


def test_a_label_in_indicator_columns_is_left_out_of_the_search(iris):
    data = noisy = flipped(iris, np.eye(3) * 0.7 + 0.1)
    for index in (0, 1):
        data = add_column(data, ContinuousVariable(f"is {index}"), index == noisy.Y)
    assert average_precision_score(noisy.Y != iris.Y, Audit(data).issues.get_column("Suspicion")) > 0.85
    assert not Audit(iris).noise.repairs + Audit(Table("zoo")).noise.repairs


@each_learner
def test_a_feature_that_decides_the_class_stays_in_the_model(learner):
    data = add_column(NOISY, DiscreteVariable("test", ("negative", "positive")), NOISY.Y)
    assert accuracy(learner(data[:300]), data[300:]) == 1


def spelled_variously():
    """The same labels as NOISY's."""
    return with_class(
        NOISY, ("SPAM", "ham", "spam", " Ham"), np.where(np.arange(400) % 5, 1 + NOISY.Y, 3 - 3 * NOISY.Y)
    )


def test_spellings_are_one_class_in_estimates_answers_and_outputs():
    data, plain = spelled_variously(), Audit(with_class(NOISY, ("spam", "ham"), 1 - NOISY.Y))
    audit = Audit(data)
    assert audit.noise.classes == ("spam", "ham") and audit.noise.overall_rate == plain.noise.overall_rate
    assert audit.noise.repairs == ("Counted as one class: 'SPAM' and 'spam'; 'ham' and ' Ham'.",)
    np.testing.assert_array_equal(*(one.issues.get_column("Suggested label") for one in (audit, plain)))
    audit.answer([0, 1], ["SPAM", "Ham"])
    for output in (audit.data, audit.issues, audit.mended(None)):
        assert output.domain.class_var.values == ("spam", "ham") and not output.attributes
    assert (
        audit.mended(None).Y[:2].tolist() == [0, 1] and len(data.domain.class_var.values) == 4 and not data.attributes
    )


def test_the_probabilities_of_spellings_are_added_up():
    given = np.tile([0.1, 0.2, 0.3, 0.4], (400, 1))
    np.testing.assert_allclose(
        Dataset.of(spelled_variously(), probabilities=[given]).probabilities[0][:, 0], [0.6, 0.4]
    )


@each_learner
def test_a_model_of_merged_spellings_is_tested_on_the_table_as_it_is(learner):
    predicted = CrossValidation(k=2, stratified=False)(spelled_variously(), [learner])
    assert np.mean(predicted.predicted[0] == 1 + CLEAN.Y[predicted.row_indices]) > 0.9


def test_any_spelling_names_the_positives():
    first, second = (estimate_prior(spelled_variously(), name).unlabeled_share for name in ("spam", "SPAM"))
    assert first == second


@pytest.mark.parametrize(
    "values, n_classes",
    [
        (("AA", "Aa", "aa"), 3),
        (("a", "A", "n", "N"), 4),
        (("1.1", "1.10"), 2),
        (("y", "Y", "no", "NO"), 2),
        (("1", "1.0", "2"), 2),
    ],
)
def test_case_keeps_its_meaning_in_short_codes(values, n_classes):
    assert len(labeled_table(with_class(NOISY, values, NOISY.Y)).domain.class_var.values) == n_classes


@each_learner
def test_weights_that_balance_the_labels_move_the_model_and_not_the_rates(learner):
    clean = blobs(700, apart=0.9)
    noisy = flipped(clean[(clean.Y == 0) | (np.arange(700) % 4 == 0)], (0.05, 0.1))
    weights = 1 / np.bincount(noisy.Y.astype(int))[noisy.Y.astype(int)]
    plain, weighted = learner(noisy), learner(table(noisy.X, noisy.Y, weights=weights, numeric=True))
    np.testing.assert_allclose(weighted.noise.rates, plain.noise.rates)
    assert "balance" in weighted.noise.repairs[0]
    assert chances(weighted, clean)[:, 1].mean() > chances(plain, clean)[:, 1].mean() + 0.04


def test_survey_weights_keep_counting():
    weights = np.where(CLEAN.Y == 1, 0.5, 4.5)
    noise = NaiveBayesCCCNLearner()(table(CLEAN.X, CLEAN.Y, weights=weights, numeric=True)).noise
    assert not noise.repairs and noise.class_shares[1] == pytest.approx(0.1, abs=0.02)


def test_answers_are_no_feature_in_any_output():
    data = checked(NOISY, CLEAN.Y, np.arange(200), meta=False)
    audit = Audit(data, verified="checked")
    for output in (audit.data, audit.issues, audit.mended(), audit.mended(None)):
        assert output.domain.attributes == NOISY.domain.attributes and "checked" in output.domain
    assert "answers_as_feature" not in codes(audit.noise) and "'checked'" in audit.noise.repairs[0]


def test_the_lists_that_a_tag_came_from_are_no_feature_after_a_plain_file():
    data = add_column(NOISY, DiscreteVariable("topics", ("art", "art; sport")), NOISY.Y)
    read = Table.from_numpy(
        Domain(data.domain.attributes, DiscreteVariable("topics: sport", ("no", "yes"))), data.X, data.Y
    )
    assert Dataset.of(read).table.domain.attributes == NOISY.domain.attributes


def test_an_audits_columns_are_no_features_after_a_plain_file():
    issues = Audit(NOISY).issues
    read = issues.transform(Domain(issues.domain.attributes + issues.domain.metas, issues.domain.class_var))
    assert Dataset.of(read).table.domain.attributes == NOISY.domain.attributes
    own = add_column(NOISY, ContinuousVariable("Suspicion"), CLEAN.X[:, 0])
    assert Dataset.of(own).table is own


@pytest.mark.parametrize("learner", [*LEARNERS[:2], NoiseCorrectedLearner(NaiveBayesLearner())], ids=repr)
def test_a_learner_says_that_its_labels_were_mended(learner):
    noise = learner(Audit(NOISY).mended(0.5)).noise
    assert noise.basis == "none" and "mended_labels" in codes(noise) - codes(learner(NOISY).noise)


@pytest.mark.parametrize("number", ["", " (1)"])
def test_an_earlier_ranking_that_a_file_has_made_features_is_left_out(number):
    data = plain = flipped(blobs(200), (0.1, 0.1))
    issues = Audit(data).issues
    for name in ("Suspicion", "P(wrong)"):
        data = add_column(data, ContinuousVariable(name + number), issues.get_column(name))
    audit = Audit(data)
    assert "as made from the labels" in audit.noise.repairs[0]
    np.testing.assert_array_equal(audit.ranking.p_wrong, Audit(plain).ranking.p_wrong)
