"""Related rows must not vouch for each other."""

import numpy as np
import pytest
from Orange.data import ContinuousVariable, DiscreteVariable, StringVariable, Table
from sklearn.metrics import average_precision_score

from orangecontrib.labelnoise import Audit, NaiveBayesCCCNLearner, mend_labels
from orangecontrib.labelnoise.core.features.near_copies import find_near_copies
from orangecontrib.labelnoise.core.randomness import make_rng
from tests.data import add_column, blobs, checked, codes, flipped, holds, table, training_of, with_ids


def patients(seed, within=0.3):
    """60 patients with 20 rows each, of whom 9 are mislabeled."""
    rng = np.random.default_rng(seed)
    truth, patient = np.arange(60) % 2, np.repeat(np.arange(60), 20)
    labels = np.where(np.isin(np.arange(60), rng.permutation(60)[:9]), 1 - truth, truth)
    x = (rng.normal(size=(60, 10)) + 1.5 * truth[:, None])[patient] + rng.normal(0, within, (1200, 10))
    data = table(x, labels[patient], numeric=True)
    return add_column(data, StringVariable("patient"), [f"p{one}" for one in patient], meta=True), truth[patient]


def test_named_groups_are_held_out_counted_and_listed_as_wholes():
    held, precision = [], []
    for seed in range(6):
        data, truth = patients(seed)
        audit = Audit(data, groups="patient")
        held.append(holds(audit.noise.overall_interval, 0.15) and np.ptp(audit.noise.overall_interval) > 0.12)
        precision.append(average_precision_score(truth != data.Y, audit.ranking.suspicion))
        assert len(set(data.get_column("patient")[audit.next_rows(1000, "fix")])) == len(audit.ranking.suspects) == 60
        assert len(audit.next_rows(1000, "fix")) == 60
    assert sum(held) >= 5 and np.mean(precision) > 0.85


def test_an_answer_stands_for_its_group():
    data, truth = patients(0)
    answered = checked(data, truth, Audit(data, groups="patient").next_rows(60))
    np.testing.assert_array_equal(mend_labels(answered, verified="checked", groups="patient", threshold=None).Y, truth)
    assert NaiveBayesCCCNLearner(verified="checked", groups="patient")(
        answered
    ).noise.overall_interval == pytest.approx((0.15, 0.15))


def test_a_feature_that_marks_related_rows_is_named_and_never_taken_for_the_groups():
    data, _ = patients(0, within=0.7)
    data = add_column(table(data.X, data.Y, numeric=True), ContinuousVariable("patient"), np.arange(1200) // 20)
    model = NaiveBayesCCCNLearner()(data)
    assert ["'patient'" in str(w) for w in model.noise.warnings if w.code == "related_rows"] == [True]
    assert "patient" in model.domain and model.noise.basis == "none"
    model = NaiveBayesCCCNLearner(groups="patient")(data)
    assert "patient" not in model.domain and "related_rows" not in codes(model.noise)


def test_shares_from_stated_rates_count_related_rows_once_even_where_the_group_is_a_feature():
    data, _ = patients(0)
    plain, names = table(data.X, data.Y, numeric=True), tuple(f"p{one}" for one in range(60))
    patient, by_row = np.arange(1200) // 20, np.random.default_rng(0).permutation(1200) // 20

    def width(column, **roles):
        shares = Audit(add_column(plain, DiscreteVariable("patient", names), column), noise=0.15, **roles).shares()
        return np.ptp(shares.intervals[1])

    assert width(patient) == pytest.approx(width(patient, groups="patient"))
    assert width(patient) / width(by_row) == pytest.approx(np.sqrt(20), rel=0.1)


def test_independent_rows_raise_no_such_warning(heart):
    age = np.random.default_rng(0).integers(18, 80, 1000)
    by_age = add_column(
        table(np.column_stack([age, np.arange(1000)]), age > 50, numeric=True),
        StringVariable("town"),
        np.arange(1000) % 300,
        meta=True,
    )
    for data in (heart, Table("zoo"), Table("brown-selected"), with_ids(blobs(300)), by_age):
        prepared = training_of(data)
        assert "related_rows" not in codes(prepared) and prepared.groups is None
    assert all(
        find_near_copies(
            (one := training_of(blobs(500, seed, features=4 + 4 * seed))).blind, one.positions, make_rng(0)
        )
        is None
        for seed in range(6)
    )


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("disguise", ["row number", "jitter"])
def test_near_copies_are_found_without_being_named(seed, disguise):
    noisy = flipped(blobs(400, seed, features=20, apart=0.9), (0.2, 0.2), seed)
    x = np.tile(noisy.X, (3, 1))
    x = (
        np.column_stack([x, np.arange(1200)])
        if disguise == "row number"
        else x + np.random.default_rng(9).normal(0, 0.05, x.shape)
    )
    noise = NaiveBayesCCCNLearner()(table(x, np.tile(noisy.Y, 3), numeric=True)).noise
    assert noise.overall_rate == pytest.approx(0.2, abs=0.06) and np.ptp(noise.overall_interval) > 0.07
