"""Each base learner has a kind of table on which the stack is clearly worse without it."""

import numpy as np
import pytest

from orangecontrib.labelnoise.core.features.folds import assign_folds
from orangecontrib.labelnoise.core.setting import NoiseSetting
from orangecontrib.labelnoise.core.stack.selection import fit_our_learners
from orangecontrib.labelnoise.core.stack.stacking import Stacker
from orangecontrib.labelnoise.progress import silent
from tests.data import flipped, table, training_of


def rule_among_useless_features(rng):
    x = rng.normal(size=(800, 25))
    return flipped(
        table(x, (x[:, 0] > 0.5) & (x[:, 1] > -0.5) | (x[:, 0] < -0.5) & (x[:, 1] < -0.5), numeric=True), (0.1, 0.1)
    )


def many_small_clumps(rng):
    clump = rng.integers(60, size=800)
    return flipped(
        table(rng.normal(size=(60, 10))[clump] + rng.normal(0, 0.6, (800, 10)), clump % 2, numeric=True), (0.1, 0.1)
    )


def sharp_boundary_under_heavy_noise(rng):
    x = rng.integers(2, size=(1500, 15))
    return flipped(table(x, x @ rng.uniform(-1, 1, 15).round(1) > 0, numeric=False), (0.02, 0.3))


def many_classes_and_correlated_features(rng):
    labels = np.arange(1600) % 80
    return table(
        (rng.normal(size=(80, 8))[labels] + rng.normal(size=(1600, 8))) @ rng.normal(size=(8, 12)), labels, numeric=True
    )


@pytest.mark.parametrize(
    "name, make",
    [
        ("Forest", rule_among_useless_features),
        ("KernelRidge", many_small_clumps),
        ("RidgeLogistic", sharp_boundary_under_heavy_noise),
        ("Discriminant", many_classes_and_correlated_features),
    ],
)
def test_a_base_learner_earns_its_place(name, make):
    gains = []
    for seed in range(3):
        prepared = training_of(make(np.random.default_rng(seed)))
        folded = assign_folds(prepared.blind, None, 0).folded
        setting = NoiseSetting.unknown(folded.rows.n_classes)
        models = fit_our_learners(folded, folded, setting, silent, positions=prepared.positions, smoothing=1, seed=0)
        others = [model for model in models if type(model.source.learner).__name__ != name]
        with_it, without = (Stacker([m.scores for m in some], folded.rows).fit(setting) for some in (models, others))
        gains.append(with_it.explained - without.explained)
    assert np.mean(gains) > 10, gains
