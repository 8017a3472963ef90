import numpy as np
import pytest
from Orange.base import Model
from Orange.classification import KNNLearner, RandomForestLearner
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table
from Orange.evaluation import CrossValidation
from scipy.special import expit
from sklearn.metrics import average_precision_score

from orangecontrib.labelnoise import Audit, find_label_issues
from orangecontrib.labelnoise.tables.predictions.probabilities import probabilities_in
from tests.data import blobs, codes, flipped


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
    assert average_precision_score(wrong, first._ranking.suspicion) > 0.95
    for other in others:
        np.testing.assert_allclose(other._ranking.p_wrong, first._ranking.p_wrong, atol=1e-3)


@pytest.mark.parametrize("learner", [RandomForestLearner(n_estimators=100, random_state=0), KNNLearner(1)])
def test_probabilities_fitted_on_these_rows_get_a_warning(learner):
    noisy = flipped(blobs(400), (0.15, 0.15))
    fitted, held_out = (
        learner(noisy)(noisy, Model.Probs),
        probabilities_in(CrossValidation(k=3, store_data=True)(noisy, [learner]), noisy),
    )
    assert "fitted_probabilities" in codes(Audit(noisy, probabilities=fitted).noise) - codes(
        Audit(noisy, probabilities=held_out[0]).noise
    )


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
