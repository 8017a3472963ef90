import numpy as np
import pytest

from orangecontrib.labelnoise.core.checks.leaks import label_copies
from orangecontrib.labelnoise.core.checks.scarcity import count_distinct_features, few_rows
from orangecontrib.labelnoise.core.checks.subgroups import subgroup_warning
from tests.data import blobs, independent, table, training_of


def test_a_copy_of_the_label_is_found_with_the_share_that_it_misses():
    data = blobs(500)
    copy = np.where(np.arange(500) < 5, 1 - data.Y, data.Y)
    prepared = training_of(table(np.column_stack([data.X, copy]), data.Y, numeric=True))
    columns, missed = label_copies(prepared.rows, prepared.positions)
    assert columns.tolist() == [6] and missed == pytest.approx(0.01)


def test_recodings_and_constants_are_no_further_features():
    x = np.random.default_rng(0).integers(3, size=(100, 2))
    rows = training_of(table(np.column_stack([x[:, 0], 2 - x[:, 0], 0 * x[:, 0], x[:, 1]]), x[:, 1] > 0)).rows
    assert count_distinct_features(rows, 5) == 2 and count_distinct_features(rows, 1) == 1


@pytest.mark.parametrize("counts, found", [((29, 30), "few_rows"), ((100, 9), "few_of_a_class"), ((50, 10), None)])
def test_few_rows(counts, found):
    labels = np.repeat([0, 1], counts)
    warnings = few_rows(training_of(table(np.arange(len(labels))[:, None] % 2, labels)).rows)
    assert [warning.code for warning in warnings] == ([found] if found else [])


@pytest.mark.parametrize("seed", range(3))
def test_positives_that_come_from_one_site_are_named(seed):
    data, rng = independent(2000, seed), np.random.default_rng(seed + 10)
    site, labeled = rng.integers(2, size=2000), (data.Y == 1) & (rng.random(2000) < 0.5)
    anywhere, at_one_site = (
        subgroup_warning(training_of(table(np.column_stack([data.X, site]), labels)).rows)
        for labels in (labeled, labeled & (site == 0))
    )
    assert not anywhere and [warning.features for warning in at_one_site] == [(10,)]
