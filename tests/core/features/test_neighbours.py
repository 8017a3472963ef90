import numpy as np
import pytest
import scipy.sparse as sp
from scipy.spatial.distance import cdist
from sklearn.feature_extraction.text import TfidfVectorizer

from orangecontrib.labelnoise.core.features.copies import FEATURES, PICTURES
from orangecontrib.labelnoise.core.features.neighbours import Search
from orangecontrib.labelnoise.core.features.vectors import trigram_vectors
from orangecontrib.labelnoise.progress import silent
from tests.items import sentences


@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
def test_a_small_table_gets_the_true_neighbours(form):
    x = np.random.default_rng(0).normal(size=(300, 8))
    true = cdist(x, x, "sqeuclidean") + np.diag(np.full(300, np.inf))
    others, distances = Search(16, 300, 10).nearest(form(x), silent)
    np.testing.assert_array_equal(others[:, :5], true.argsort(axis=1)[:, :5])
    np.testing.assert_allclose(distances[:, :5], np.sort(true, axis=1)[:, :5])


def test_close_pairs_are_found_though_few_rows_are_compared():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(5000, 200))
    x[:100] = x[-100:] + 0.1 * rng.normal(size=(100, 200))
    others, _ = Search(64, 300, 10).nearest(x, silent)
    np.testing.assert_array_equal(others[:100, 0], np.arange(4900, 5000))


def test_trigrams_are_those_of_scikit_learn():
    texts = [*sentences(30)[0], "žluť 猫が好き 🙂", "a"]
    ours = trigram_vectors(texts)
    theirs = TfidfVectorizer(analyzer="char", ngram_range=(3, 3), sublinear_tf=True).fit_transform(
        f" {t} " for t in texts
    )
    np.testing.assert_allclose((ours @ ours.T).toarray(), (theirs @ theirs.T).toarray(), atol=0.02)


@pytest.mark.parametrize("dimensions", [2, 5, 20, 100])
def test_scattered_points_seldom_have_near_copies_in_any_dimension(dimensions):
    found = np.zeros(2)
    for seed in range(10):
        x = np.random.default_rng(seed).normal(size=(400, dimensions))
        found += [400 - len(set(likeness.groups(x, silent)[0])) for likeness in (PICTURES, FEATURES)]
    assert found[0] <= 10 and found[1] == 0
