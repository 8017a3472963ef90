import numpy as np
import pytest
from scipy.stats import hypergeom

from orangecontrib.labelnoise.core.audit.estimator import Estimator
from orangecontrib.labelnoise.core.audit.sample import Sample
from orangecontrib.labelnoise.core.data.rows import UNCHECKED

N_ROWS = 2000


def plain_sample(n_draws, n_hits, n_unsure=0):
    """With a model that expects no hit at all."""
    row = np.arange(N_ROWS)
    weight = (row < n_draws) * N_ROWS / n_draws
    answers = np.where(row < n_draws - n_unsure, row < n_hits, UNCHECKED)
    sample = Sample(weight, np.sqrt(weight * (weight - 1).clip(0)), row)
    return Estimator.of(np.outer([1, 0], np.ones(N_ROWS)), answers, np.ones(N_ROWS), sample, 0 * row, 1)


@pytest.mark.parametrize("n_draws", [50, 150])
def test_exact_coverage_of_rare_and_common_shares(n_draws):
    hits = np.arange(n_draws + 1)
    _, low, high = np.array([plain_sample(n_draws, k).total(np.array([[0], [1]])) for k in hits]).T
    held = [hypergeom.pmf(hits, N_ROWS, true, n_draws) @ ((low <= true) & (true <= high)) for true in range(0, 1001, 5)]
    assert min(held) > 0.92 and 0.95 < np.mean(held) < 0.98


def test_draws_without_an_answer_count_as_either_class():
    hit = np.array([[0], [1]])
    found = plain_sample(100, 20, n_unsure=10).share(hit, 1)
    assert found.low < plain_sample(100, 20).share(hit, 1).low + 0.005
    assert found.high > plain_sample(100, 30).share(hit, 1).high - 0.015
