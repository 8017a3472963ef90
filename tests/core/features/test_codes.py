import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st

from orangecontrib.labelnoise.core.features import codes as module
from orangecontrib.labelnoise.core.features.bins import fit_bins
from orangecontrib.labelnoise.core.features.pairs import pair_counts, pair_covariances


def random_columns(seed, n_rows):
    rng = np.random.default_rng(seed)
    sizes = rng.choice([0, 1, 2, 3, 5, 300], rng.integers(1, 12))
    x = np.where(
        sizes == 0, rng.normal(size=(n_rows, len(sizes))), rng.integers(np.maximum(sizes, 1), size=(n_rows, len(sizes)))
    )
    x *= rng.random(x.shape) < rng.choice([0.05, 1], len(sizes))
    x[rng.random(x.shape) < 0.1] = np.nan
    return x, sizes, rng


def one_hot(x, bins):
    """The slow and obvious encoding."""
    result = np.zeros((len(x), bins.layout.n_slots))
    for (row, column), value in np.ndenumerate(x):
        code = (value > bins.cuts[:, column]).sum() if bins.numeric[column] else value
        result[row, bins.layout.starts[column] + int(code if np.isfinite(value) else bins.sizes[column])] = 1
    return result


@given(st.integers(0, 10**6), st.sampled_from([1, 7, 600]), st.sampled_from([np.asarray, sp.csr_matrix, sp.csc_matrix]))
def test_score_and_count_equal_products_with_the_one_hot_table(seed, n_rows, storage):
    x, sizes, rng = random_columns(seed, n_rows)
    bins, _ = fit_bins(storage(x), sizes, np.ones(n_rows), 4)
    codes, truth = bins.encode(storage(x)), one_hot(x, bins)
    scores, weights = rng.normal(size=(3, bins.layout.n_slots)), rng.random((2, n_rows))
    np.testing.assert_allclose(codes.score(scores), scores @ truth.T, atol=1e-9)
    np.testing.assert_allclose(codes.count(weights), weights @ truth, atol=1e-9)
    for n_groups in (2, 6):
        group = rng.integers(n_groups, size=n_rows)
        by_group = (group == np.arange(n_groups)[:, None]) * weights[0] @ truth
        np.testing.assert_allclose(codes.count_by(group, weights[0], n_groups), by_group, atol=1e-9)
    np.testing.assert_array_equal(bins.cuts, fit_bins(x, sizes, np.ones(n_rows), 4)[0].cuts)
    for each in (weights[0], np.ones(n_rows)):
        pairs = pair_counts(codes.select(np.arange(len(sizes))), each)
        np.testing.assert_allclose(pairs, truth.T * each @ truth, atol=1e-9)
        assert pairs.min() >= 0
    x[:, 0] = np.nan
    np.testing.assert_allclose(codes.hide(np.array([0])).count(weights), weights @ one_hot(x, bins), atol=1e-9)


@pytest.mark.parametrize("cached_cells", [0, 10**9])
def test_a_table_of_many_blocks_counts_every_row_once(monkeypatch, cached_cells):
    monkeypatch.setattr(module, "LARGE_BLOCK_CELLS", cached_cells)
    rng = np.random.default_rng(0)
    x, group = rng.integers(3, size=(150_001, 12)).astype(float), rng.integers(6, size=150_001)
    codes = fit_bins(x, np.full(12, 3), np.ones(len(x)), 4)[0].encode(x)
    counts = codes.count_by(group, np.ones(len(x)), 6).reshape(6, 12, 4)
    np.testing.assert_array_equal(counts[5, :, 2], (x[group == 5] == 2).sum(axis=0))
    assert pair_counts(codes, np.ones(len(x)))[1, 6] == ((x[:, 0] == 1) & (x[:, 1] == 2)).sum()
    np.testing.assert_array_equal(codes.score(codes.layout.value.astype(float)), x.sum(axis=1))


def test_bins_hold_equal_weights():
    x = np.random.default_rng(0).lognormal(size=(1000, 1))
    weights = np.where(x[:, 0] > 1, 3.0, 1.0)
    counts = fit_bins(x, np.array([0]), weights, 4)[0].encode(x).count(weights)
    np.testing.assert_allclose(counts[:4], weights.sum() / 4, atol=3)


def test_a_covariance_uses_the_rows_where_both_are_known():
    rng = np.random.default_rng(0)
    x = (rng.random((500, 1)) + rng.random((500, 2)) > 1).astype(float)
    x[rng.random(x.shape) < 0.3] = np.nan
    codes = fit_bins(x, np.array([2, 2]), np.ones(500), 4)[0].encode(x)
    both = x[~np.isnan(x).any(axis=1)]
    assert pair_covariances(codes, np.ones(500))[1, 4] == pytest.approx(np.cov(both.T, bias=True)[0, 1])
