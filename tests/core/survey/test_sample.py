from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from scipy.stats import chisquare

from orangecontrib.labelnoise.core.survey.sample import recorded_sample
from orangecontrib.labelnoise.core.truth.record import BY_FIX, DRAWN, Frame, Record, Sampler

N_ROWS = 6


def sample_of(record, answered):
    return recorded_sample(record, answered, np.ones(len(answered)), np.arange(len(answered)))


def all_histories(steps):
    """Every way that the steps can go, with its probability. Draws and fixes both depend on all earlier picks."""
    for order in permutations(range(N_ROWS), len(steps)):
        record, chance, n_draws = Record.empty(N_ROWS), 1.0, 0
        for turn, (step, row) in enumerate(zip(steps, order, strict=True)):
            propensity = (1.0 + (np.arange(N_ROWS) * (2 + sum(order[:turn]))) % 5) * (record.picked_by == 0)
            if step == "draw":
                n_draws += 1
                record.probability[row] = propensity[row] / propensity.sum()
            chance *= record.probability[row] if step == "draw" else row == propensity.argmax()
            record.picked_by[row], record.draw[row] = DRAWN if step == "draw" else BY_FIX, n_draws
        yield replace(record, frames=(Frame(1, n_draws, N_ROWS, np.ones(N_ROWS, dtype=bool)),)), chance


@pytest.mark.parametrize(
    "steps", ["draw draw draw", "fix draw draw", "draw draw fix fix", "draw fix draw fix draw"], ids=str
)
def test_every_row_has_an_expected_weight_of_exactly_one(steps):
    """So any total is estimated without bias, whatever the mistakes depend on."""
    expected, total = np.zeros(N_ROWS), 0
    for record, chance in all_histories(steps.split()):
        answered = record.picked_by != 0
        expected += chance * sample_of(record, answered).weight * answered
        total += chance
    np.testing.assert_allclose([total, *expected], 1)


def sampler(propensity, seed):
    everything = np.ones(len(propensity), dtype=bool)
    return Sampler(everything, everything, np.arange(len(propensity)), propensity, np.random.default_rng(seed))


def test_uniform_draws_give_a_plain_mean():
    record = sampler(np.ones(200), 0).filled(Record.empty(200), 50)
    first_40 = (record.picked_by == DRAWN) & (record.draw <= 40)
    np.testing.assert_allclose(sample_of(record, first_40).weight[first_40], 200 / 40)


def test_rows_come_up_as_often_as_their_recorded_probabilities_say():
    counts, chances = {}, {}
    for seed in range(3000):
        record = sampler(np.array([1.0, 2, 3, 6]), seed).filled(Record.empty(4), 2)
        rows = tuple(record.waiting(np.ones(4, dtype=bool)))
        counts[rows], chances[rows] = counts.get(rows, 0) + 1, record.probability[list(rows)].prod()
    assert chisquare(list(counts.values()), 3000 * np.array(list(chances.values()))).pvalue > 0.01


def test_a_stray_answer_far_down_the_batch_does_not_extend_the_sample():
    record = sampler(np.ones(200), 0).filled(Record.empty(200), 100)
    answered = np.isin(record.draw, [*range(1, 11), *range(12, 31), 90])
    assert sample_of(record, answered).n_draws == 30
