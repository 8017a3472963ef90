import numpy as np

from orangecontrib.labelnoise.core.features.folds import N_FOLDS, assign_folds
from orangecontrib.labelnoise.core.features.groups import Groups
from tests.data import independent, training_of


def folds_of(data, groups=None):
    assigned = assign_folds(training_of(data).blind, groups, 0)
    return assigned.folded, assigned.places


def test_copies_share_a_fold_and_natural_repeats_do_not():
    wide = independent(200, features=60, ones=np.full((2, 60), 0.5))
    folded, places = folds_of(wide[np.r_[:200, :100]])
    np.testing.assert_array_equal(folded.fold[places[:100]], folded.fold[places[200:]])

    narrow = independent(2000, ones=np.full((2, 2), 0.5))
    folded, places = folds_of(narrow)
    assert len(set(folded.fold[folded.cluster == 0])) == N_FOLDS
    np.testing.assert_array_equal(folded.rows.labels[places], narrow.Y)


def test_a_group_stays_in_one_fold():
    data, group = independent(600), np.arange(600) % 50
    folded, places = folds_of(data, Groups.from_codes(group, data.Y.astype(int)))
    assert (
        all(len(set(folded.fold[places[group == one]])) == 1 for one in range(50)) and len(set(folded.fold)) == N_FOLDS
    )
