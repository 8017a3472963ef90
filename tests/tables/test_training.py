"""Tables at the edge: a finite answer, or an error with the cause."""

import pickle
import tracemalloc

import numpy as np
import pytest
from Orange.classification import LogisticRegressionLearner
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, StringVariable, TimeVariable
from scipy.special import softmax

from orangecontrib.labelnoise import (
    Audit,
    LabelNoise,
    NaiveBayesCCCNLearner,
    NaiveBayesPULearner,
    NoiseCorrectedLearner,
    estimate_prior,
    find_label_issues,
)
from orangecontrib.labelnoise.lab.ground_truth import with_ground_truth
from tests.data import accuracy, add_column, chances, codes, exact, flipped, independent, table

LEARNERS = {
    **{method: NaiveBayesCCCNLearner(method) for method in ("auto", "em", "formula", "unlabeled")},
    "pu": NaiveBayesPULearner("1"),
}
each_learner = pytest.mark.parametrize("learner", LEARNERS.values(), ids=LEARNERS)
USUAL = flipped(independent(300), (0.1, 0.2))


@pytest.mark.parametrize(
    "job", [*LEARNERS.values(), NoiseCorrectedLearner(LogisticRegressionLearner()), find_label_issues]
)
@pytest.mark.parametrize(
    "data, cause",
    [
        (USUAL[:0], "no rows"),
        (USUAL[:1], "two classes are needed|no positives|no unlabeled"),
        (USUAL[USUAL.Y == 1], "two classes are needed|no unlabeled"),
        (USUAL.transform(Domain([], USUAL.domain.class_var)), "no features"),
        (table(np.full((50, 3), np.nan), np.arange(50) % 2, numeric=True), "constant or missing"),
        (table(np.ones((50, 3)), np.arange(50) % 2, numeric=True), "constant or missing"),
        (table(np.ones((50, 3)), np.arange(50) % 2), "constant or missing"),
        (table(USUAL.X, USUAL.Y, weights=np.zeros(300)), "weight of 0"),
        (table(USUAL.X, USUAL.Y, weights=np.r_[-1, np.ones(299)]), "negative"),
    ],
)
def test_nothing_to_learn_from(job, data, cause):
    if job is find_label_issues and cause in ("no features", "constant or missing"):  # an audit needs none
        with pytest.warns(UserWarning, match="too few features"):
            assert np.isfinite(job(data).get_column("P(wrong)")).all()
        return
    with pytest.raises(ValueError, match=cause):
        job(data)


@each_learner
def test_forty_five_rows_against_two(learner):
    data = table(USUAL.X[:47], np.arange(47) < 2)
    model = learner(data)
    assert np.isfinite(chances(model, data)).all() and "few_rows" in codes(model.noise)


@each_learner
@pytest.mark.parametrize("value", [np.nan, 7, np.inf])
def test_an_empty_or_constant_column_changes_nothing(learner, value):
    data = add_column(USUAL, ContinuousVariable("idle"), np.zeros(300)).copy()
    with data.unlocked():
        data.X[:, -1] = value
    np.testing.assert_allclose(chances(learner(data), data), chances(learner(USUAL), USUAL), atol=0.02)


@each_learner
def test_infinities_count_as_missing(learner, iris):
    tables = []
    for value in (np.nan, np.inf):
        tables.append(data := table(iris.X[50:], iris.Y[50:] - 1, numeric=True).copy())
        with data.unlocked():
            data.X[3, 0], data.X[70, 2] = value, -value
    np.testing.assert_array_equal(*(chances(learner(data), data) for data in tables))


@each_learner
def test_rows_of_no_weight_are_as_if_absent(learner):
    weighted = table(USUAL.X, USUAL.Y, weights=(np.arange(300) < 200).astype(float))
    np.testing.assert_allclose(chances(learner(weighted), USUAL), chances(learner(USUAL[:200]), USUAL))


def test_time_is_a_number_with_readable_bins():
    days = 1.7e9 + 86400 * (np.random.default_rng(0).integers(100, size=300) + 80 * USUAL.Y)
    data = add_column(USUAL, TimeVariable("day", have_date=True), days)
    model = NaiveBayesCCCNLearner("em")(data)
    assert accuracy(model, data) > accuracy(NaiveBayesCCCNLearner("em")(USUAL), USUAL)
    assert model.domain["day"].values[0].startswith("≤ 202")


def test_our_output_columns_get_unique_names():
    twice = find_label_issues(find_label_issues(USUAL))
    assert [var.name for var in twice.domain.metas][3:6] == ["Suggested label", "Copy group (1)", "Suspicion (1)"]
    taken = add_column(USUAL, ContinuousVariable("Flipped"), np.zeros(300))
    assert with_ground_truth(taken, LabelNoise(0.1)).data.get_column("Flipped (1)").sum() == pytest.approx(30, abs=1)


@pytest.mark.parametrize("job", [*LEARNERS.values(), LabelNoise(0.1), find_label_issues])
def test_an_id_as_the_target_is_refused(job):
    data = table(USUAL.X, np.arange(300))
    with pytest.raises(ValueError, match="300 values in 300 rows.*looks like an ID.*Select Columns"):
        job(data)


@pytest.mark.parametrize("method", ["auto", "em", "formula"])
def test_a_feature_with_a_hundred_thousand_values(method):
    data = flipped(independent(3000), (0.1, 0.3))
    code = DiscreteVariable("code", tuple(f"c{i}" for i in range(100_000)))
    data = add_column(data, code, np.random.default_rng(0).integers(100_000, size=3000))
    tracemalloc.start()
    noise, prior = NaiveBayesCCCNLearner(method)(data).noise, estimate_prior(data, "1", method=method)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 500e6 and "as an ID: 'code'" in str(noise) and prior.noise.repairs == noise.repairs
    np.testing.assert_allclose(noise.rates, (0.1, 0.3), atol=0.06)


def test_two_hundred_classes():
    rng = np.random.default_rng(0)
    labels = np.arange(1000) % 200
    data = table(rng.normal(0, 3, (200, 4))[labels] + rng.normal(0, 0.2, (1000, 4)), labels, numeric=True)
    assert accuracy(NaiveBayesCCCNLearner("em")(data), data) > 0.3


def test_weights_that_are_counts_in_thousands():
    counted, _ = exact([0.5, 0.5], np.tile([[0.8, 0.2], [0.25, 0.75]], (4, 1, 1)), [[0.9, 0.1], [0.2, 0.8]])
    weights = np.maximum((counted.W * 60).round(), 1) * 1000
    first, second = (
        LEARNERS["auto"](table(counted.X, counted.Y, weights=weights + more * (np.arange(32) == 0))).noise
        for more in (0, 1)
    )
    assert "few_rows" not in codes(first) and np.ptp(first.overall_interval) < 0.15
    assert np.ptp(second.overall_interval) == pytest.approx(np.ptp(first.overall_interval), rel=0.5)


@each_learner
def test_a_common_scale_of_the_weights_changes_nothing(learner):
    tiny = table(USUAL.X, USUAL.Y, weights=np.full(300, 2.0**-43))
    np.testing.assert_allclose(chances(learner(tiny), USUAL), chances(learner(USUAL), USUAL), atol=1e-9)


@pytest.mark.parametrize("numeric", [False, True])
def test_ticked_boxes_speak_through_their_blanks(numeric):
    boxes = table(np.where(USUAL.X == 1, 1, np.nan), USUAL.Y, numeric=numeric)
    model = pickle.loads(pickle.dumps(LEARNERS["auto"](boxes)))
    assert np.mean(model(boxes) == LEARNERS["auto"](USUAL)(USUAL)) > 0.95
    # Nomogram adds up these tables, over the values of the model's own domain.
    values = boxes.transform(model.domain).X.astype(int)
    points = np.log(model.class_prob) + sum(
        part[:, column].T for part, column in zip(model.log_cont_prob, values.T, strict=True)
    )
    np.testing.assert_allclose(softmax(points, axis=1), chances(model, boxes), atol=1e-6)


@pytest.mark.parametrize(
    "cell, advice",
    [("a letter of some length", "add-on Text.*Bag of Words"), ("cat.JPG", "Image Analytics.*Image Embedding")],
)
def test_a_table_of_texts_or_images_is_told_which_add_on_to_use(cell, advice):
    data = add_column(
        USUAL.transform(Domain([], USUAL.domain.class_var)), StringVariable("content"), [cell] * 300, meta=True
    )
    with pytest.raises(ValueError, match=advice):
        NaiveBayesCCCNLearner()(data)
    assert "'content'" in Audit(data).noise.repairs[0]


def test_positives_alone_are_told_of_two_class_data():
    with pytest.raises(ValueError, match="Two-Class Data"):
        LEARNERS["pu"](USUAL[USUAL.Y == 1])
