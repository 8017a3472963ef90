from copy import copy

import numpy as np
import pytest
from Orange.classification import MajorityLearner, NaiveBayesLearner
from Orange.data import Table
from Orange.evaluation import AUC, CA, F1, CrossValidation, Precision, Recall, Results, scoring, testing
from sklearn.metrics import roc_auc_score

from orangecontrib.labelnoise import Audit, NaiveBayesCCCNLearner, NaiveBayesPULearner, corrected_scores
from orangecontrib.labelnoise.audit.corrected_scores import correct_results
from tests.audits import anew, work
from tests.data import blobs, checked, flipped, human_labels, independent, relabel, table

ORANGES = {
    "Accuracy": CA,
    "Recall": Recall,
    "Specificity": scoring.Specificity,
    "Precision": Precision,
    "F1": F1,
    "AUC": AUC,
}


def evaluate(train, test, learner=None):
    return testing.TestOnTestData(store_data=True)(train, test, [learner or NaiveBayesLearner()])


def by_score(scores):
    return {row["Score"].value: row for row in scores}


def test_zero_noise_returns_oranges_scores(heart):
    results = CrossValidation(k=5)(heart, [NaiveBayesLearner()])
    for target in (0, 1):
        rows = by_score(corrected_scores(results, 0, target=str(target)))
        for name, score in ORANGES.items():
            expected = score(results)[0] if score in (scoring.CA, scoring.AUC) else score(results, target=target)[0]
            assert float(rows[name]["Observed"]) == float(rows[name]["Corrected"]) == pytest.approx(expected)


def test_known_rates_give_the_clean_scores():
    errors, held = [], []
    for seed in range(30):
        data = independent(3300, seed, features=6, shares=(0.4, 0.6))
        clean, rows = (
            evaluate(data[:300], data[300:]),
            by_score(
                corrected_scores(evaluate(data[:300], flipped(data[300:], (0.2, 0.5), seed)), {"0": 0.2, "1": 0.5})
            ),
        )
        truth = {
            name: score(clean)[0] if score in (CA, AUC) else score(clean, target=1)[0]
            for name, score in ORANGES.items()
        }
        errors.append([abs(rows[name]["Corrected"] - truth[name]) for name in ("Accuracy", "AUC")])
        held += [rows[name]["Low"] <= truth[name] <= rows[name]["High"] for name in truth]
    assert (np.mean(errors, axis=0) <= (0.025, 0.05)).all() and np.mean(held) > 0.9


def test_a_constant_model_has_an_auc_of_one_half():
    data = flipped(independent(3000), (0.2, 0.5))
    assert (
        by_score(corrected_scores(evaluate(data, data, MajorityLearner()), {"0": 0.2, "1": 0.5}))["AUC"]["Corrected"]
        == 0.5
    )


def test_three_classes():
    data = independent(20_000, features=5, shares=(0.2, 0.3, 0.5))
    matrix = [[0.7, 0.3, 0], [0, 0.7, 0.3], [0.1, 0.1, 0.8]]
    corrected, clean = correct_results(evaluate(data, flipped(data, matrix)), matrix, None), evaluate(data, data)
    assert corrected.scores_table()[0]["Corrected"] == pytest.approx(CA(clean)[0], abs=0.015)
    counts = np.bincount((clean.actual * 3 + clean.predicted[0]).astype(int), minlength=9)
    np.testing.assert_allclose(corrected.confusion_table().get_column("Corrected"), counts, atol=200)


def test_measured_rates_bring_their_uncertainty():
    data, held = independent(3000, features=5), []
    noisy = flipped(data, (0.1, 0.3))
    results, audit = evaluate(noisy[:400], noisy[400:]), Audit(noisy[:400])
    true = CA(evaluate(noisy[:400], data[400:]))[0]
    for seed in range(10):
        estimate = work(anew(audit, seed), data.Y, ("measure", 150)).noise
        uncertain, certain = (correct_results(results, noise, None) for noise in (estimate, estimate.matrix))
        uncertain = uncertain.models[0][1].scores["Accuracy"].corrected
        held.append(uncertain.low <= true <= uncertain.high)
    certain = certain.models[0][1].scores["Accuracy"].corrected
    assert sum(held) >= 9 and uncertain.high - uncertain.low > 1.5 * (certain.high - certain.low)


def test_nothing_is_clipped_or_withheld_in_silence():
    notes = set()
    for seed in range(12):
        data = flipped(independent(300 - 20 * seed, seed), (0.2, 0.5), seed)
        corrected = correct_results(
            CrossValidation(k=3)(data, [NaiveBayesCCCNLearner("em")]), {"0": 0.2, "1": 0.5}, None
        )
        for row, figure in zip(corrected.scores_table(), corrected.models[0][1].scores.values(), strict=True):
            assert (row["Note"] == "") == (row["Corrected"] == figure.corrected.value)
            notes.add(row["Note"].value[:12])
    assert {"The formula ", "Withheld: th"} <= notes


def test_a_known_share_of_positives_is_noise_too():
    data = independent(5000, features=6)
    pu = flipped(data, (0, 0.5))
    prior = NaiveBayesPULearner("1", unlabeled_share=data.Y[pu.Y == 0].mean())(pu).prior_estimate
    row = corrected_scores(evaluate(data, pu), prior.to_table())[0]
    assert row["Corrected"] == pytest.approx(CA(evaluate(data, data))[0], abs=0.03)


def test_bad_input_gives_the_reason(heart):
    results = evaluate(heart, heart)
    cases = [
        (results, 0.5, "nothing to learn"),
        (Table("iris"), 0, "no evaluation results"),
        (evaluate(heart, relabel(heart, 0 * heart.Y)), 0, "two different labels"),
    ]
    for given, noise, reason in cases:
        with pytest.raises(ValueError, match=reason):
            corrected_scores(given, noise)


@pytest.fixture(scope="module")
def tested():
    data, truth = human_labels(600)
    return data, truth, CrossValidation(k=3, store_data=True)(data, [NaiveBayesLearner(), MajorityLearner()])


def with_data(results, data):
    changed = copy(results)
    changed.data = data
    return changed


def true_scores(results, truth):
    clean = copy(results)
    clean.actual = truth[results.row_indices]
    return {
        "Accuracy": CA(clean),
        "Recall": Recall(clean, target=1),
        "AUC": roc_auc_score(clean.actual, clean.probabilities[0, :, 1]),
    }


def test_answers_measure_the_scores_without_a_noise_model(tested):
    data, truth, results = tested
    expected, held, audit = true_scores(results, truth), [], Audit(data)
    for seed in range(30):
        scores = corrected_scores(with_data(results, work(anew(audit, seed), truth, ("measure", 150)).data))
        first, lead = by_score(scores[:6]), scores[-1]
        held += [first[name]["Low"] <= np.ravel(value)[0] <= first[name]["High"] for name, value in expected.items()]
        held.append(lead["Low"] <= -np.diff(expected["Accuracy"])[0] <= lead["High"])
        assert (
            set(scores.get_column("Basis")) == {"checked"}
            and "naive bayes is more accurate than majority" in lead["Note"].value
        )
    assert np.mean(held) >= 0.88 and first["Accuracy"]["Observed"] > expected["Accuracy"][0] + 0.05


def test_with_every_row_checked_the_scores_are_the_true_ones(tested):
    data, truth, results = tested
    rows = by_score(
        corrected_scores(with_data(results, checked(data, truth, np.arange(600))), 0.3, verified="checked")[:6]
    )
    for name, value in true_scores(results, truth).items():
        assert [rows[name][end].value for end in ("Corrected", "Low", "High")] == pytest.approx(
            [np.ravel(value)[0]] * 3
        )


def test_answers_measure_the_accuracy_of_several_classes():
    clean = blobs(600, n_classes=4)
    noisy = flipped(clean, 0.7 * np.eye(4) + 0.3 * np.roll(np.eye(4), 1, axis=1))
    results, held = CrossValidation(k=3, store_data=True)(noisy, [NaiveBayesLearner()]), []
    audit = Audit(noisy)
    for seed in range(8):
        row = corrected_scores(with_data(results, work(anew(audit, seed), clean.Y, ("measure", 150)).data))[0]
        held.append(row["Low"] <= np.mean(results.predicted[0] == clean.Y[results.row_indices]) <= row["High"])
    assert sum(held) >= 7


def test_rows_that_are_tested_repeatedly_count_once(heart):
    noisy = flipped(heart, (0.1, 0.1))
    once, often = (
        corrected_scores(way(noisy, [NaiveBayesLearner()]), 0.1)[0]
        for way in (CrossValidation(k=5), testing.ShuffleSplit(n_resamples=100, test_size=0.3))
    )
    assert often["High"] - often["Low"] == pytest.approx(once["High"] - once["Low"], rel=0.2)


def test_five_predicted_positives_are_no_proof_that_the_rates_are_wrong():
    data = table(np.zeros((300, 1)), np.arange(300) < 60)
    predicted = (np.arange(300) < 5).astype(float)
    results = Results(
        data, actual=data.Y, predicted=predicted[None], probabilities=np.eye(2)[predicted.astype(int)][None]
    )
    corrected = correct_results(results, {"0": 0.05, "1": 0.4}, None)
    assert not corrected.withheld and np.isfinite(corrected.scores_table()[0]["Corrected"])
