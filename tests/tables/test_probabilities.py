from functools import cache

import numpy as np
import pytest
from Orange.base import Model
from Orange.classification import KNNLearner, RandomForestLearner
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table
from Orange.evaluation import CrossValidation
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from sklearn.model_selection import cross_val_predict

from orangecontrib.labelnoise import Audit, find_label_issues
from orangecontrib.labelnoise.tables.dataset import Dataset
from orangecontrib.labelnoise.tables.predictions.probabilities import probabilities_in
from tests.data import add_column, blobs, flipped, table


def with_own_model(seed=0):
    """Labels that are 10% wrong, and the probabilities of a model that is 99% right."""
    rng = np.random.default_rng(seed)
    truth = rng.integers(2, size=1000)
    yes = expit(4.6 * (4.6 * (truth - 0.5) + rng.normal(size=1000)))
    labels = truth ^ (rng.random(1000) < 0.1)
    columns = [ContinuousVariable("Model (yes)"), ContinuousVariable("Model (no)")]
    data = Table.from_numpy(
        Domain(columns, DiscreteVariable("y", ("no", "yes"))), np.column_stack([yes, 1 - yes]), labels * 1.0
    )
    return data, labels != truth


@pytest.mark.parametrize("seed", range(3))
def test_columns_and_an_array_need_no_features(seed):
    data, wrong = with_own_model(seed)
    bare = data.transform(Domain([], data.domain.class_var))
    ways = (
        (data, ["Model (no)", "Model (yes)"]),
        (data[:, ["Model (yes)", "y"]], ["Model (yes)"]),
        (bare, data.X[:, ::-1]),
    )
    first, *others = (Audit(table, probabilities=given) for table, given in ways)
    assert first.noise.overall_rate == pytest.approx(wrong.mean(), abs=0.02) and not first.noise.warnings
    assert average_precision_score(wrong, first.ranking.suspicion) > 0.95
    for other in others:
        np.testing.assert_allclose(other.ranking.p_wrong, first.ranking.p_wrong, atol=1e-3)


@cache
def fifth_flipped(seed):
    clean = blobs(500, seed, apart=1.4)
    noisy = flipped(clean, (0.2, 0.2), seed)
    return noisy, clean.Y, Audit(noisy)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    "learner",
    [
        RandomForestLearner(n_estimators=100, random_state=0),
        RandomForestLearner(random_state=0),
        *map(KNNLearner, (1, 5)),
    ],
    ids=["100 trees", "10 trees", "1 neighbour", "5 neighbours"],
)
def test_probabilities_fitted_on_these_rows_are_set_aside_and_held_out_ones_are_not(learner, seed):
    noisy, _, without = fifth_flipped(seed)
    fitted = Audit(noisy, probabilities=learner(noisy)(noisy, Model.Probs))
    assert "set aside" in str(fitted.noise) and fitted.noise.overall_rate == without.noise.overall_rate > 0.12
    np.testing.assert_array_equal(fitted.issues.get_column("P(wrong)"), without.issues.get_column("P(wrong)"))
    held_out = probabilities_in(CrossValidation(k=3, store_data=True)(noisy, [learner]), noisy)[0]
    assert not Audit(noisy, probabilities=held_out).noise.repairs


@pytest.mark.parametrize("rate", [0, 0.1])
def test_a_model_that_knows_far_more_than_the_features_is_kept(rate):
    for seed in range(3):
        clean = blobs(600, seed, features=10, apart=1.3)
        noisy = flipped(clean, (rate, rate), seed)
        given = cross_val_predict(LogisticRegression(), clean.X, noisy.Y, method="predict_proba")
        noise = Audit(table(clean.X[:, :2], noisy.Y, numeric=True), probabilities=given).noise
        assert not noise.repairs and noise.overall_rate == pytest.approx(rate, abs=0.04)


@pytest.mark.parametrize("n_features", [0, 3])
@pytest.mark.parametrize("sharpness", [1, 8])
def test_a_labellers_own_probabilities_are_its_confidence(n_features, sharpness):
    rng = np.random.default_rng(0)
    opinion, x = rng.normal(0, 2, 600), rng.normal(size=(600, n_features))
    wrong, yes = rng.random(600) > expit(abs(opinion)), expit(sharpness * opinion)
    audit = Audit(table(x, opinion > 0, numeric=True), probabilities=np.column_stack([1 - yes, yes]))
    assert audit.noise.basis == "none" and "confidence" in audit.noise.repairs[0]
    assert average_precision_score(wrong, audit.issues.get_column("Suspicion")) > 1.6 * wrong.mean()


def by_a_fair_model(n_classes, rate):
    """Labels of which this share went to the next class, without features; and a model's probabilities."""
    rng = np.random.default_rng(0)
    truth = rng.integers(n_classes, size=600)
    given = softmax(2 * np.eye(n_classes)[truth] + rng.normal(size=(600, n_classes)), axis=1)
    return table(np.empty((600, 0)), (truth + (rng.random(600) < rate)) % n_classes), given


@pytest.mark.parametrize("order", [[1, 0], [1, 2, 0], [0, 3, 2, 1]])
def test_an_array_in_another_order_is_reordered_and_named_columns_are_refused(order):
    data, given = by_a_fair_model(len(order), 0.15)
    right, reordered = Audit(data, probabilities=given), Audit(data, probabilities=given[:, order])
    assert not right.noise.repairs and f"the one for '1' fits '{order[1]}'" in reordered.noise.repairs[0]
    np.testing.assert_allclose(reordered.issues.get_column("P(wrong)"), right.issues.get_column("P(wrong)"), atol=1e-6)
    for value, column in enumerate(order):
        data = add_column(data, ContinuousVariable(f"p_{value}"), given[:, column], meta=True)
    with pytest.raises(ValueError, match="contradict their names.*Edit Domain"):
        Audit(data, probabilities=[var.name for var in data.domain.metas])


@pytest.mark.parametrize("n_classes", [2, 3, 5])
def test_heavy_noise_does_not_reorder_honest_columns(n_classes):
    data, given = by_a_fair_model(n_classes, 0.47)
    np.testing.assert_allclose(Dataset.of(data, probabilities=[given]).probabilities[0], given.T)


@pytest.mark.parametrize(
    "given, reason",
    [
        (np.ones((3, 2)), "1,000 rows"),
        (np.ones((1000, 2)), "sum to 1"),
        (["y"], "ends with none of the classes"),
        (["z"], "no column 'z'"),
    ],
)
def test_bad_probabilities_give_the_reason(given, reason):
    with pytest.raises(ValueError, match=reason):
        find_label_issues(with_own_model()[0], probabilities=given)
