import numpy as np

from tests.data import independent, training_of


def test_copies_share_a_fold_and_natural_repeats_do_not():
    wide = independent(200, features=60, ones=np.full((2, 60), 0.5))
    dealt = split(training_of(wide[np.r_[:200, :100]]).rows, np.random.default_rng(0))
    np.testing.assert_array_equal(dealt.folded.fold[dealt.home[:100]], dealt.folded.fold[dealt.home[200:]])

    narrow = training_of(independent(2000, ones=np.full((2, 2), 0.5))).rows
    dealt = split(narrow, np.random.default_rng(0))
    assert len(set(dealt.folded.fold[dealt.folded.cluster == 0])) == dealt.folded.n_folds
    np.testing.assert_array_equal(dealt.folded.rows.labels[dealt.home], narrow.labels)
