import numpy as np
import pytest
from Orange.base import Learner, Model
from Orange.classification import LogisticRegressionLearner, TreeLearner
from Orange.data import StringVariable, Table
from Orange.preprocess import Impute
from scipy.stats import rankdata
from sklearn.metrics import average_precision_score

from orangecontrib.labelnoise import Audit, NaiveBayesCCCNLearner, NoiseCorrectedLearner, find_label_issues
from orangecontrib.labelnoise.core.matrix import from_rates
from tests.data import add_column, blobs, checked, flipped, holds, independent, relabel, table


@pytest.mark.parametrize("learner", [None, LogisticRegressionLearner(), NaiveBayesCCCNLearner("em")])
def test_p_wrong_is_calibrated(learner):
    clean = independent(5000)
    noisy = flipped(clean, (0.1, 0.3))
    found, wrong = find_label_issues(noisy, learner), noisy.Y != clean.Y
    p_wrong = found.get_column("P(wrong)")
    for low, high in (0, 0.1), (0.1, 0.6), (0.6, 1):
        rows = (low <= p_wrong) & (p_wrong <= high)
        assert wrong[rows].mean() == pytest.approx(p_wrong[rows].mean(), abs=0.015 + 1.5 / np.sqrt(rows.sum()))
    assert average_precision_score(wrong, found.get_column("Suspicion")) > 0.85
    assert np.mean(found.get_column("Suggested label") == clean.Y) > 0.93
    np.testing.assert_array_equal(found.ids, noisy.ids)


def test_the_ranking_informs_when_the_rates_are_zero(iris):
    found = find_label_issues(relabel(iris, np.r_[2, iris.Y[1:]]), noise=0)
    assert found.get_column("Suspicion").argmax() == 0 and found.get_column("P(wrong)").max() < 1e-9


def test_output_names_stay_unique(iris):
    names = [var.name for var in find_label_issues(find_label_issues(iris)).domain.metas]
    assert names[4:] == ["Copy group (1)", "Suspicion (1)", "P(wrong) (1)", "Suggested label (1)"]


def test_rechecked_rows_are_not_listed_and_are_no_feature(heart):
    noisy = flipped(heart, (0.1, 0.3))
    data = checked(noisy, heart.Y, np.arange(100), meta=False)
    audit = Audit(data, verified="checked")
    assert (
        audit.ranking.order.min() == 100 and len(audit.ranking.order) == 203 and not audit.ranking.suspicion[:100].any()
    )
    np.testing.assert_array_equal(audit.ranking.suggested[:100], heart.Y[:100])
    for learner in (
        NaiveBayesCCCNLearner(verified="checked", preprocessors=[Impute()]),
        NoiseCorrectedLearner(LogisticRegressionLearner(), verified="checked"),
    ):
        model = learner(data)
        assert (
            not any("checked" in var.name for var in model.domain.attributes)
            and np.mean(model(heart) == heart.Y) > 0.78
        )


@pytest.mark.parametrize("method", ["auto", "em"])
def test_rechecked_rows_narrow_the_intervals(heart, method):
    noisy = flipped(heart, (0.1, 0.3))
    before = NaiveBayesCCCNLearner(method)(noisy).noise
    rows = np.random.default_rng(0).permutation(303)[:200]
    after = NaiveBayesCCCNLearner(method)(
        Audit(checked(noisy, heart.Y, rows), verified="checked", sampled="random").data
    ).noise
    assert np.ptp(after.rate_intervals, axis=1).sum() < 0.95 * np.ptp(before.rate_intervals, axis=1).sum()
    assert holds(after.rate_intervals, [np.mean(noisy.Y[c == heart.Y] != c) for c in (0, 1)]).all()


def test_a_text_column_can_hold_the_rechecked_labels(heart):
    noisy = flipped(heart, (0.1, 0.3))
    as_text = add_column(
        noisy, StringVariable("checked"), [f"{y:.0f}" if i < 80 else "" for i, y in enumerate(heart.Y)], meta=True
    )
    learner = NaiveBayesCCCNLearner(verified="checked")
    np.testing.assert_array_equal(
        learner(as_text).noise.matrix, learner(checked(noisy, heart.Y, np.arange(80))).noise.matrix
    )


@pytest.mark.parametrize(
    "name, reason", [("nothing", "no column"), ("gender", "'female'"), ("diameter narrowing", "target itself")]
)
def test_a_bad_column_of_rechecked_labels(heart, name, reason):
    with pytest.raises(ValueError, match=reason):
        find_label_issues(heart, verified=name)


def assert_one_ranking(found):
    suspicion, p_wrong, suggested = (found.get_column(name) for name in ("Suspicion", "P(wrong)", "Suggested label"))
    assert (np.diff(p_wrong[np.argsort(suspicion)]) >= 0).all()
    np.testing.assert_array_equal(suggested != found.Y, p_wrong > 0.5)


@pytest.mark.parametrize("seed", range(2))
def test_a_rare_class_that_hides_in_a_common_one(seed):
    rare = np.arange(30_000) < 330
    x = np.random.default_rng(seed).normal(size=(30_000, 10)) + 1.5 * rare[:, None]
    found = find_label_issues(table(x, rare & (np.arange(30_000) >= 33), numeric=True))
    assert np.sum(np.argsort(-found.get_column("Suspicion"))[:33] < 33) >= 22
    assert_one_ranking(found)


@pytest.mark.parametrize("seed", range(4))
def test_an_overconfident_learners_errors_are_not_called_wrong_labels(heart, seed):
    assert find_label_issues(heart, TreeLearner(), seed=seed).get_column("P(wrong)").max() < 0.5


def test_a_connected_learner_that_knows_more_lifts_the_ranking():
    class Oracle(Learner):
        def fit_storage(self, data):
            return OracleModel(data.domain)

    class OracleModel(Model):
        def predict(self, X):
            return np.eye(2)[(np.sin(40 * X[:, 0]) > 0).astype(int)] * 0.8 + 0.1

    x = np.random.default_rng(0).normal(size=(400, 3))
    clean = table(x, np.sin(40 * x[:, 0]) > 0, numeric=True)
    noisy = flipped(clean, (0.1, 0.1))
    alone, helped = (
        average_precision_score(noisy.Y != clean.Y, Audit(noisy, learner=one).ranking.suspicion)
        for one in (None, Oracle())
    )
    assert alone < 0.4 and helped > 0.95


def test_the_learner_and_the_ranking_report_the_same_noise(heart):
    noisy = flipped(
        heart[:200], (0.1, 0.3)
    )  # the whole table has two near-copies, which only an audit holds out together
    assert str(Audit(noisy).noise) == str(NaiveBayesCCCNLearner()(noisy).noise)
    assert_one_ranking(find_label_issues(noisy))


@pytest.mark.parametrize("suffix", ["csv", "tab", "xlsx"])
def test_the_order_survives_a_file(tmp_path, suffix):
    found = find_label_issues(flipped(blobs(1200, apart=3), (0.15, 0.15)))
    found.save(path := str(tmp_path / f"ranked.{suffix}"))
    np.testing.assert_array_equal(*(rankdata(data.get_column("Suspicion")) for data in (found, Table(path))))


def test_the_features_that_speak_against_a_label():
    data = independent(1000, ones=[[0.5, 0.02, 0.3, 0.5], [0.5, 0.98, 0.7, 0.5]])
    row = int(np.flatnonzero((data.X[:, 1] == 1) & (data.X[:, 2] == 1))[0])
    audit = Audit(noisy := relabel(data, np.where(np.arange(1000) == row, 0, data.Y)))
    explainer = audit.explainer
    assert explainer.reasons(row, 1)[:2] == ["x1: b", "x2: b"]
    assert explainer.typical(1, data.domain["x1"]) == f"b ({noisy.X[noisy.Y == 1, 1].mean():.0%})"


def test_a_thousand_classes_and_more_that_are_only_declared():
    data = blobs(4000, features=16, n_classes=400, apart=2)
    labels = np.where(np.arange(4000) < 200, (data.Y + 7) % 400, data.Y)
    declared = table(data.X, labels * 5, numeric=True, classes=tuple(map(str, range(5000))))
    assert average_precision_score(labels != data.Y, Audit(declared).ranking.suspicion) > 0.9


def test_a_label_is_replaced_only_by_a_likelier_class():
    """Among ten classes that overlap, a label may be probably wrong while no other class is a better bet."""
    mended, promised, by_every_competitor = [], [], []
    for seed in range(4):
        clean = blobs(1000, seed, features=8, n_classes=10, apart=0.6)
        audit = Audit(noisy := flipped(clean, matrix := from_rates(np.full(10, 0.4)), seed), noise=matrix)
        changed, likely = audit.ranking.suggested != noisy.Y, audit.ranking.p_wrong > 0.5
        assert likely[changed].all() and changed.sum() < likely.sum()
        right_before = np.sum(noisy.Y == clean.Y)
        mended.append(np.sum(audit.ranking.suggested == clean.Y) - right_before)
        by_every_competitor.append(
            np.sum(np.where(likely, audit.ranking.competitor, noisy.Y) == clean.Y) - right_before
        )
        promised.append(audit.ranking.gain[changed].sum())
    assert sum(mended) > sum(by_every_competitor) and sum(promised) == pytest.approx(sum(mended), rel=0.2)
