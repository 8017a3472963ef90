import numpy as np
import pytest
from scipy.special import softmax
from sklearn.ensemble import RandomForestClassifier

from orangecontrib.labelnoise.core.diagnostics.provenance import (
    look_fitted,
    marks_related_rows,
    misplaced_columns,
    weights_follow_label,
)
from tests.data import blobs

SEEDS = pytest.mark.parametrize("seed", range(3))


@SEEDS
def test_a_patient_column_is_told_from_chance_and_from_a_threshold(seed):
    rng, patient = np.random.default_rng(seed), np.arange(300) // 5
    by_patient, by_row = rng.integers(2, size=60)[patient], rng.integers(2, size=300)
    assert marks_related_rows(patient, by_patient, 2, is_ordered=True)
    assert not marks_related_rows(patient, by_row, 2, is_ordered=True)
    assert not marks_related_rows(patient, (patient > 30) * 1, 2, is_ordered=True)


@SEEDS
def test_balancing_weights_are_told_from_survey_weights(seed):
    rng = np.random.default_rng(seed)
    labels = (rng.random(500) < 0.2) * 1
    assert weights_follow_label(1 / np.bincount(labels)[labels], labels)
    assert not weights_follow_label(rng.lognormal(size=500), labels)


@SEEDS
def test_a_forests_own_rows_are_told_from_held_out_ones(seed):
    data = blobs(400, seed)
    forest = RandomForestClassifier(50, oob_score=True, random_state=seed).fit(data.X, data.Y)
    assert look_fitted(forest.predict_proba(data.X).T, data.Y)
    assert not look_fitted(forest.oob_decision_function_.T, data.Y)


@SEEDS
def test_swapped_columns_are_named_and_weak_ones_are_not(seed):
    rng = np.random.default_rng(seed)
    labels = rng.integers(3, size=600)
    strong, weak = (softmax(size * np.eye(3)[:, labels] + rng.normal(size=(3, 600)), axis=0) for size in (2, 0))
    assert misplaced_columns(strong[[1, 0, 2]], labels) == {0: 1, 1: 0}
    assert misplaced_columns(strong, labels) == misplaced_columns(weak, labels) == {}
