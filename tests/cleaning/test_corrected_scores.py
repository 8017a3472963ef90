import numpy as np
import pytest
from Orange.classification import MajorityLearner, NaiveBayesLearner
from Orange.data import Table
from Orange.evaluation import AUC, CA, F1, CrossValidation, Precision, Recall, scoring, testing

from orangecontrib.labelnoise import LabelNoise, NaiveBayesCCCNLearner, corrected_scores, estimate_prior
from orangecontrib.labelnoise.cleaning.corrected_scores import correct_results
from tests.data import flipped, independent, relabel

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


def test_uncertain_rates_widen_the_interval():
    data = flipped(independent(3000, features=5), (0.1, 0.3))
    estimate, results = NaiveBayesCCCNLearner()(data[:400]).noise, evaluate(data, data)
    uncertain, certain = (corrected_scores(results, noise)[0] for noise in (estimate, estimate.matrix))
    assert uncertain["High"] - uncertain["Low"] > 1.5 * (certain["High"] - certain["Low"])


@pytest.mark.filterwarnings("ignore:Some corrected")
def test_nothing_is_clipped_or_withheld_in_silence():
    notes = set()
    for seed in range(12):
        data = flipped(independent(300, seed), (0.2, 0.5), seed)
        estimate = NaiveBayesCCCNLearner("em")(data).noise
        corrected = correct_results(CrossValidation(k=3)(data, [NaiveBayesCCCNLearner("em")]), estimate, None)
        for row, figure in zip(corrected.scores_table(), corrected.models[0][1].scores.values(), strict=True):
            assert (row["Note"] == "") == (row["Corrected"] == figure.corrected)
            notes.add(row["Note"].value[:12])
    assert {"The formula ", "Withheld: to"} <= notes


def test_clean_test_labels_are_noticed():
    data = independent(3000)
    results = CrossValidation(k=3, store_data=True)(data, [NaiveBayesLearner()], preprocessor=LabelNoise(0.3))
    with pytest.warns(UserWarning, match="rates or the noise model are wrong"):
        row = corrected_scores(results, 0.3)[0]
    assert np.isnan(row["Corrected"]) and "rates or the noise model are wrong" in row["Note"].value
    estimate = NaiveBayesCCCNLearner()(flipped(data, (0, 0.3))).noise
    assert correct_results(results, estimate, None).warnings[0].code == "clean_test_labels"


def test_a_prior_estimate_is_noise_too():
    data = independent(5000, features=6)
    pu = flipped(data, (0, 0.5))
    row = corrected_scores(evaluate(data, pu), estimate_prior(pu, "1").to_table())[0]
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
