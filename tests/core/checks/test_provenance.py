import numpy as np
import pytest
from scipy.special import softmax

from orangecontrib.labelnoise.core.checks.provenance import (
    balancing_factors,
    marks_related_rows,
    misplaced_columns,
)

SEEDS = pytest.mark.parametrize("seed", range(3))


@SEEDS
def test_a_patient_column_is_told_from_chance_and_from_a_threshold(seed):
    rng, patient = np.random.default_rng(seed), np.arange(300) // 5
    by_patient, by_row = rng.integers(2, size=60)[patient], rng.integers(2, size=300)
    assert marks_related_rows(patient, by_patient, is_ordered=True)
    assert marks_related_rows(patient, by_patient ^ (rng.random(300) < 0.05), is_ordered=True)
    assert not marks_related_rows(patient, by_row, is_ordered=True)
    assert not marks_related_rows(patient, (patient > 30) * 1, is_ordered=True)
    assert not marks_related_rows(np.where(by_patient, 0, patient + 1), by_patient, is_ordered=False)


def test_a_rare_label_does_not_make_groups_of_chance():
    rng = np.random.default_rng(0)
    draws = ((np.arange(60) // 2, np.r_[1, rng.random(59) < 0.05].astype(int)) for _ in range(300))
    assert not any(marks_related_rows(codes, labels, is_ordered=False) for codes, labels in draws)


@SEEDS
def test_balancing_weights_are_told_from_survey_weights(seed):
    rng = np.random.default_rng(seed)
    labels, survey = (rng.random(500) < 0.2) * 1, rng.lognormal(size=500)
    counts = np.bincount(labels)
    for weights in (1 / counts[labels], counts[labels] ** -0.5, survey / np.bincount(labels, survey)[labels]):
        assert balancing_factors(weights, labels) is not None
    cases_and_controls = np.where(labels, 1.0, 10.0)
    for weights in (survey, cases_and_controls, survey * cases_and_controls):
        assert balancing_factors(weights, labels) is None


@SEEDS
def test_swapped_columns_are_named_and_weak_ones_are_not(seed):
    rng = np.random.default_rng(seed)
    labels = rng.integers(3, size=600)
    strong, weak = (softmax(size * np.eye(3)[:, labels] + rng.normal(size=(3, 600)), axis=0) for size in (2, 0))
    assert misplaced_columns(strong[[1, 0, 2]], labels) == {0: 1, 1: 0}
    assert misplaced_columns(strong, labels) == misplaced_columns(weak, labels) == {}
