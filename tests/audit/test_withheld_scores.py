"""Each case in which a corrected score would be wrong, beside its sound twin."""

from copy import copy

import numpy as np
import pytest
from Orange.classification import KNNLearner, NaiveBayesLearner
from Orange.data import ContinuousVariable, Domain, StringVariable, Table
from Orange.evaluation import CA, CrossValidation, Results, testing

from orangecontrib.labelnoise import Audit, LabelNoise, corrected_scores
from orangecontrib.labelnoise.audit.corrected_scores import correct_results
from orangecontrib.labelnoise.lab.ground_truth import with_ground_truth
from tests.audits import anew, figures, tell, work
from tests.data import blobs, checked, flipped, human_labels, table
from tests.lab.tables import mended

KEPT = {"store_data": True, "store_models": True}  # as by Test and Score
CLEAN = blobs(600, features=3)
NOISY = flipped(CLEAN, (0.1, 0.1))


def evaluate(data, **options):
    return CrossValidation(k=3, **KEPT)(data, [NaiveBayesLearner()], **options)


def withheld(results, noise, cause, **options):
    """The scores, after checking that they have no corrected figure, and that the warning and the notes say why."""
    with pytest.warns(UserWarning, match=cause):
        scores = corrected_scores(results, noise, **options)
    assert np.isnan(scores.get_column("Corrected")).all() and set(scores.get_column("Basis")) == {"none"}
    assert all(cause in note for note in scores.get_column("Note"))
    return scores


def rates_from(basis):
    domain = Domain([ContinuousVariable("Noise rate")], metas=[StringVariable("True class"), StringVariable("Basis")])
    return Table.from_list(domain, [[0.1, "0", basis], [0.1, "1", basis]])


def is_right(results, noise, truth):
    row, true = corrected_scores(results, noise)[0], np.mean(results.predicted[0] == truth[results.row_indices])
    return row["Low"] <= true <= row["High"] and np.isfinite(row["Corrected"])


@pytest.fixture(scope="module")
def by_people():
    data, truth = human_labels(400)
    return Audit(data), truth, evaluate(data)


@pytest.mark.parametrize("basis, cause", [("features", "the features"), ("raters", "raters"), ("none", "unknown")])
def test_rates_that_nobody_stated_or_measured_give_no_figure(by_people, basis, cause):
    *_, results = by_people
    scores = withheld(results, rates_from(basis), cause)
    assert float(scores[0]["Observed"]) == CA(results)[0] and np.isnan(figures(scores)[:, :3]).all()


@pytest.mark.parametrize("step, has_rates", [(("measure", 20), False), (("fix", 250), False), (("fix", 250), True)])
def test_answers_that_do_not_measure_give_the_possible_range(by_people, step, has_rates):
    audit, truth, results = by_people
    results = copy(results)
    results.data = work(anew(audit), truth, step).data
    noise = rates_from("features") if has_rates else None
    accuracy = withheld(results, noise, "the features" if has_rates else "still possible")[0]
    is_answered = ~np.isnan(results.data.get_column("Answer").astype(float))[results.row_indices]
    least = np.mean(is_answered & (results.predicted[0] == truth[results.row_indices]))
    assert [accuracy["Low"].value, accuracy["High"].value] == pytest.approx([least, least + np.mean(~is_answered)])


def test_mended_labels_give_no_score_until_new_draws_measure_them():
    data = mended(NOISY, NaiveBayesLearner()(NOISY)(NOISY))
    results = evaluate(data)
    assert CA(results)[0] > np.mean(results.predicted[0] == CLEAN.Y[results.row_indices]) + 0.08
    for noise in (None, 0, 0.1):
        assert np.isnan(figures(withheld(results, noise, "were mended"))).all()
    results.data = work(Audit(data), CLEAN.Y, ("measure", 300)).data
    assert is_right(results, None, CLEAN.Y)


def test_a_column_of_answers_measures_mended_labels_only_as_a_known_sample_or_in_full():
    data = mended(NOISY, NaiveBayesLearner()(NOISY)(NOISY))
    some, every = (checked(data, CLEAN.Y, np.arange(count)) for count in (300, 600))
    withheld(evaluate(some), None, "were mended", verified="checked")
    assert is_right(evaluate(Audit(some, verified="checked", sampled="random").data), None, CLEAN.Y)
    results = evaluate(every)
    true = np.mean(results.predicted[0] == CLEAN.Y[results.row_indices])
    assert float(corrected_scores(results, verified="checked")[0]["Corrected"]) == pytest.approx(true)


def test_a_table_without_its_suspects_is_mended_too_and_an_unchanged_one_is_not():
    suspects = np.flatnonzero(NaiveBayesLearner()(NOISY)(NOISY) != NOISY.Y)
    withheld(evaluate(mended(NOISY, NOISY.Y, suspects)), 0.1, "were mended")
    assert is_right(evaluate(mended(NOISY, NOISY.Y)), 0.1, CLEAN.Y)


def test_answers_that_were_a_feature_give_no_score():
    results = evaluate(checked(NOISY, CLEAN.Y, np.arange(600), meta=False))
    assert np.isnan(figures(withheld(results, 0.1, "'checked' are a feature", verified="checked"))).all()


def test_clean_test_labels_are_not_corrected():
    """The rates are too low for the results to rule them out."""
    withheld(evaluate(CLEAN, preprocessor=LabelNoise(0.05)), 0.05, "do not carry this noise")
    truth = with_ground_truth(CLEAN, LabelNoise(0.05))
    withheld(evaluate(CLEAN), truth.noise, "do not carry this noise")
    on_true_labels = truth.data.transform(Domain(CLEAN.domain.attributes, truth.data.domain["True label"]))
    withheld(evaluate(on_true_labels), 0.05, "do not carry this noise")
    assert is_right(evaluate(truth.data), truth.noise, CLEAN.Y)
    assert is_right(evaluate(NOISY, preprocessor=LabelNoise(0.3)), 0.1, CLEAN.Y)


def test_a_model_that_is_tested_on_the_labels_it_learned_is_not_corrected():
    withheld(testing.TestOnTrainingData(**KEPT)(NOISY, [KNNLearner()]), 0.1, "own training rows")
    assert is_right(testing.TestOnTestData(**KEPT)(NOISY[300:], NOISY[:300], [KNNLearner()]), 0.1, CLEAN.Y)


def test_rates_are_not_used_once_the_answers_have_found_more_mistakes():
    results, audit = evaluate(NOISY), Audit(NOISY)
    results.data = tell(audit, CLEAN.Y, np.flatnonzero(NOISY.Y != CLEAN.Y)[:40]).data
    withheld(results, 0.02, "more wrong labels than these rates allow")
    assert is_right(results, 0.1, CLEAN.Y)


@pytest.mark.parametrize("n_classes", [2, 3, 8])
def test_the_results_rule_out_rates_that_are_too_high_and_hardly_ever_the_true_ones(n_classes):
    """With several classes, the accuracy stays possible although the first class's rate is not."""
    rates = {str(index): 0.1 for index in range(n_classes)}
    matrix = np.where(np.eye(n_classes), 0.9, 0.1 / (n_classes - 1))
    counts = np.zeros(2)
    for seed in range(20):
        rng = np.random.default_rng(seed)
        truth = rng.integers(n_classes, size=2000)
        predicted = np.where((truth == 0) | (rng.random(2000) < 0.5), truth, rng.integers(1, n_classes, size=2000))
        data = flipped(table(np.empty((2000, 0)), truth), matrix, seed)
        results = Results(data, row_indices=np.arange(2000), actual=data.Y, predicted=predicted[None] * 1.0)
        results.probabilities[:] = np.nan
        counts += [bool(correct_results(results, noise, None).withheld) for noise in (rates, rates | {"0": 0.3})]
    assert counts[0] <= 1 and counts[1] >= 19
