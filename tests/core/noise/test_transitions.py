from dataclasses import replace

import numpy as np
import pytest

from orangecontrib.labelnoise.core.features.folds import Folded
from orangecontrib.labelnoise.core.matrix import flip, from_rates, rates_of, with_rates
from orangecontrib.labelnoise.core.noise.transitions import stack_with_transitions, transitions_given_rates
from orangecontrib.labelnoise.core.setting import NoiseSetting
from orangecontrib.labelnoise.core.stack.scores import BaseModel
from orangecontrib.labelnoise.progress import silent
from tests.data import table, training_of


def estimated_matrix(truth, seed):
    """From scores that are the exact log-odds of 30 classes, at 40 rows each."""
    rng = np.random.default_rng(seed)
    classes = np.arange(1200) % 30
    scores = 3 * (3 * np.eye(30)[:, classes] + rng.normal(size=(30, 1200)))
    labels = flip(classes.astype(float), truth, rng, exact=False).astype(int)
    rows = replace(training_of(table(np.arange(1200)[:, None] % 2, labels)).rows, labels=labels)
    folded, setting = Folded(rows, *[np.arange(1200)] * 3), NoiseSetting.unknown(30)
    stacked, start = stack_with_transitions([BaseModel(None, None, scores)], folded, setting, silent)
    return transitions_given_rates(with_rates(start, rates_of(truth)), stacked, setting, silent)


@pytest.mark.parametrize("seed", range(4))
def test_labels_that_scatter_show_no_favourite_class(seed):
    truth = from_rates(np.full(30, 0.2))
    assert np.abs(estimated_matrix(truth, seed) - truth).max() < 0.01


@pytest.mark.parametrize("seed", range(4))
def test_labels_that_go_to_one_neighbour_are_followed(seed):
    to_next = np.roll(np.eye(30), 1, axis=1)
    assert estimated_matrix(0.8 * np.eye(30) + 0.2 * to_next, seed)[to_next > 0].mean() > 0.12
