import numpy as np
import pytest
from scipy.stats import binom, hypergeom, multivariate_hypergeom

from orangecontrib.labelnoise.core.features.rows import UNCHECKED
from orangecontrib.labelnoise.core.survey.estimator import RowTotals
from orangecontrib.labelnoise.core.survey.sample import Sample

N_ROWS = 2000


def plain_sample(n_draws, n_hits, n_unsure=0):
    """With a model that expects no hit at all."""
    row = np.arange(N_ROWS)
    weight = (row < n_draws) * N_ROWS / n_draws
    answers = np.where(row < n_draws - n_unsure, row < n_hits, UNCHECKED)
    sample = Sample(weight, np.sqrt(weight * (weight - 1).clip(0)), row)
    return RowTotals(np.outer([1, 0], np.ones(N_ROWS)), answers, np.ones(N_ROWS), sample).by(0 * row, 1)


@pytest.mark.parametrize("n_draws", [50, 150])
def test_exact_coverage_of_rare_and_common_shares(n_draws):
    hits = np.arange(n_draws + 1)
    _, low, high = np.array([plain_sample(n_draws, k).total(np.array([[0], [1]])) for k in hits]).T
    held = [hypergeom.pmf(hits, N_ROWS, true, n_draws) @ ((low <= true) & (true <= high)) for true in range(0, 1001, 5)]
    assert min(held) > 0.92 and 0.95 < np.mean(held) < 0.98


def test_draws_without_an_answer_count_as_either_class():
    hit = np.array([[0], [1]])
    found = plain_sample(100, 20, n_unsure=10).ratio(hit, 1)
    assert found.low < plain_sample(100, 20).ratio(hit, 1).low + 0.005
    assert found.high > plain_sample(100, 30).ratio(hit, 1).high - 0.015


@pytest.mark.parametrize("n_false", [0, 10, 40])
def test_exact_coverage_of_a_share_whose_labels_err_both_ways(n_false):
    """A tenth of the rows carry the label, some of them falsely. The model trusts the labels."""
    row, n_draws = np.arange(N_ROWS), 150
    labels, weight = (row % 10 == 0) * 1, (row < n_draws) * N_ROWS / n_draws
    sample = Sample(weight, np.sqrt(weight * (weight - 1).clip(0)), row)

    def interval(missed, false):
        answers = np.where(row < n_draws, labels, UNCHECKED)
        answers[np.flatnonzero(labels == 0)[:missed]], answers[np.flatnonzero(labels)[:false]] = 1, 0
        estimator = RowTotals(np.array([1 - labels, labels]), answers, np.ones(N_ROWS), sample).by(labels, 2)
        return estimator.total(np.array([[0], [1]]))[1:]

    counts = np.array([(missed, false) for missed in range(40) for false in range(13)])
    low, high = np.array([interval(*pair) for pair in counts]).T
    held = []
    for n_missed in range(0, 200, 2):
        sizes, true = [n_missed, n_false, N_ROWS - n_missed - n_false], labels.sum() + n_missed - n_false
        chances = multivariate_hypergeom.pmf(np.c_[counts, n_draws - counts.sum(axis=1)], sizes, n_draws)
        held.append(chances @ ((low <= true) & (true <= high)))
    # As with any interval for counts, it dips where a sample may just miss every mistake.
    assert min(held) > 0.85 and 0.945 < np.mean(held) < 0.98, (min(held), np.mean(held))


@pytest.mark.parametrize("n_rows", [20, 150])
def test_exact_coverage_in_a_population_with_every_row_answered(n_rows):
    row, hits = np.arange(n_rows), np.arange(n_rows + 1)
    known = (
        RowTotals(np.full((2, n_rows), 0.5), (row < k) * 1, np.ones(n_rows), Sample.without_draws(n_rows)).by(
            0 * row, 1
        )
        for k in hits
    )
    _, low, high = np.array([one.for_population(n_rows).ratio(np.array([[0], [1]]), 1) for one in known]).T
    held = [binom.pmf(hits, n_rows, true) @ ((low <= true) & (true <= high)) for true in np.linspace(0.002, 0.5, 200)]
    assert min(held) > 0.9 and 0.945 < np.mean(held) < 0.97, (min(held), np.mean(held))


def test_a_smooth_function_of_totals_has_the_delta_methods_interval():
    """The log-odds of a share, whose variance is 1 / hits + 1 / misses."""
    found = plain_sample(400, 200).smooth(lambda hits, misses: np.log(hits / misses), *np.eye(2)[::-1, :, None])
    margin = 1.96 * np.sqrt((1 / 200 + 1 / 200) * (1 - 400 / N_ROWS))
    assert found == pytest.approx((0, -margin, margin), abs=0.003)
