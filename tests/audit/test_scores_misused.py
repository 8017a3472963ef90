"""Ways in which scores and rankings went wrong in silence, or blamed the wrong thing."""

import warnings

import numpy as np
import pytest
from Orange.classification import NaiveBayesLearner
from Orange.data import DiscreteVariable, Domain
from Orange.evaluation import F1, CrossValidation, Results
from Orange.preprocess.transformation import Identity

from orangecontrib.labelnoise import Audit, HidePositives, corrected_scores
from orangecontrib.labelnoise.audit.corrected_scores import correct_results
from orangecontrib.labelnoise.core.checks.provenance import misplaced_columns
from tests.audits import figures, work
from tests.data import blobs, flipped, table


def cross_validated(data):
    return CrossValidation(k=3, store_data=True)(data, [NaiveBayesLearner()])


def winners(n_answers, n_seeds, *contests):
    """For each list of accuracies, how often a model is called the most accurate. Each is right on a row by chance."""
    counts = np.zeros(len(contests), dtype=int)
    for seed in range(n_seeds):
        rng = np.random.default_rng(seed)
        truth = rng.integers(2, size=600)
        data = table(np.empty((600, 0)), truth ^ (rng.random(600) < 0.15))
        data = work(Audit(data, seed=seed), truth, ("measure", n_answers)).data
        luck = rng.random((max(map(len, contests)), 600))
        for place, accuracies in enumerate(contests):
            predicted = truth ^ (luck[: len(accuracies)] > np.array(accuracies)[:, None])
            results = Results(data, row_indices=np.arange(600), actual=data.Y, predicted=predicted * 1.0)
            results.probabilities[:] = np.nan
            counts[place] += any(lead.corrected.low > 0 for _, _, lead in correct_results(results, None, None).leads)
    return counts


@pytest.mark.parametrize(("n_answers", "n_models"), [(100, [2]), (600, [2, 5])])
@pytest.mark.slow
def test_equal_models_get_a_winner_about_one_time_in_twenty(n_answers, n_models):
    # Of 200 runs at 5%, this range holds 998 counts in 1,000. Allowing for many models makes it rarer.
    counts = winners(n_answers, 200, *([0.8] * count for count in n_models))
    assert counts[0] >= 2 and counts.max() <= 21


def test_a_better_model_wins():
    assert winners(200, 20, [0.85, 0.7])[0] >= 18


@pytest.fixture(scope="module")
def audited():
    clean = blobs(500, apart=1.5)
    return work(Audit(flipped(clean, (0.2, 0.2))), clean.Y, ("measure", 60)), clean.Y


def renamed(data, *, is_linked):
    old = data.domain.class_var
    domain = Domain(data.domain.attributes, DiscreteVariable("z", old.values, Identity(old)), data.domain.metas)
    unlinked = Domain(domain.attributes, DiscreteVariable("z", old.values), domain.metas)
    return data.transform(domain) if is_linked else data.from_numpy(unlinked, data.X, data.Y, data.metas)


def test_answers_follow_a_renamed_target_or_are_named(audited):
    data = audited[0].data
    expected, unlinked = (
        figures(corrected_scores(cross_validated(data))),
        cross_validated(renamed(data, is_linked=False)),
    )
    np.testing.assert_allclose(figures(corrected_scores(cross_validated(renamed(data, is_linked=True)))), expected)
    with pytest.warns(UserWarning, match="The answers in 'Answer' are for the target 'y'"):
        corrected_scores(unlinked, 0.2)
    np.testing.assert_allclose(figures(corrected_scores(unlinked, verified="Answer")), expected)


def test_f1_says_which_class_it_is_of(heart):
    results = cross_validated(heart)
    row = next(row for row in corrected_scores(results, 0) if row["Score"] == "F1")
    assert row["Class"] == "1" and float(row["Observed"]) == pytest.approx(F1(results, target=1)[0])


def test_tests_of_positives_alone_name_the_remedy(heart):
    positives = HidePositives("1", 0.5, as_unknown=True)(heart)
    with warnings.catch_warnings(action="ignore"), pytest.raises(ValueError, match="Two-Class Data"):
        corrected_scores(cross_validated(positives[~np.isnan(positives.Y)]), 0.1)


@pytest.mark.parametrize("n_classes", [2, 3, 10])
def test_useless_probabilities_are_not_called_misordered(n_classes):
    rng = np.random.default_rng(0)
    draws = ((rng.dirichlet([0.3] * n_classes, 300).T, rng.integers(n_classes, size=300)) for _ in range(200))
    assert sum(bool(misplaced_columns(*pair)) for pair in draws) <= 1
