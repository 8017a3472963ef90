"""The kernel of a model of new rows holds none of the training rows, and predicts as well as one that does."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from orangecontrib.labelnoise.core.features.design import make_design
from orangecontrib.labelnoise.core.features.folds import assign_folds
from orangecontrib.labelnoise.core.features.groups import Groups
from orangecontrib.labelnoise.core.setting import NoiseSetting
from orangecontrib.labelnoise.core.stack.centres import CELL_SIZE, microaggregate, people
from orangecontrib.labelnoise.core.stack.kernel import KernelExpansion, KernelRidge
from orangecontrib.labelnoise.progress import silent
from tests.data import blobs, flipped, table, training_of


def fitted(data):
    prepared = training_of(data)
    folded = assign_folds(prepared.blind, None, 0).folded
    design = make_design(folded.rows, prepared.positions, 1000, 100)
    (folds,) = KernelRidge(design, 0).fit(folded, NoiseSetting.unknown(2), silent)
    return folds, lambda other: design.matrix(prepared.encoder.encode(other))


def rows_read_from(centres, x):
    """The share of the rows that come back when each centre is rounded to the nearest value in each column."""
    points = centres[:-2] / (-2 * centres[-2])
    read = [column[np.abs(column[:, None] - values).argmin(axis=0)] for column, values in zip(x, points, strict=True)]
    return np.mean(cdist(x.T, np.transpose(read)).min(axis=1) < 1e-9)


@pytest.mark.parametrize("kind", ["numbers", "categories"])
def test_no_row_can_be_read_from_the_centres(kind):
    rng = np.random.default_rng(0)
    data = (
        blobs(200, features=12)
        if kind == "numbers"
        else table(rng.integers(4, size=(200, 30)), rng.integers(2, size=200))
    )
    folds, matrix = fitted(data)
    assert rows_read_from(folds.centres, matrix(data)) == 1
    assert rows_read_from(folds.final_model().centres, matrix(data)) == 0


def test_it_follows_a_winding_boundary_as_well_as_the_kernel_on_the_rows():
    def spiral(n_rows, seed):
        x = np.random.default_rng(seed).uniform(-1, 1, (n_rows, 3))
        return table(x, np.sin(4 * x[:, 0]) * np.cos(3 * x[:, 1]) > 0, numeric=True)

    test, scores = spiral(1000, 99), []
    for seed in range(8):
        folds, matrix = fitted(flipped(spiral(300, seed), (0.1, 0.1), seed))
        models = folds.final_model(), KernelExpansion(folds.centres, folds.coefficients.mean(axis=0))
        scores.append([np.mean(model.scores(matrix(test)).argmax(axis=0) == test.Y) for model in models])
    ours, on_rows = np.mean(scores, axis=0)
    assert ours > max(on_rows - 0.005, 0.75)


@pytest.mark.parametrize("n_groups", [40, 3])
def test_a_cell_has_different_patients_but_may_lie_within_a_site(n_groups):
    rng, group = np.random.default_rng(0), np.arange(240) % n_groups
    x = rng.normal(size=(n_groups, 8))[group] + rng.normal(0, 0.2, (240, 8))
    rows = training_of(table(x, rng.integers(2, size=240), numeric=True)).blind
    folded = assign_folds(rows, Groups(group, False), 0).folded
    cells = microaggregate(x[folded.index].T, people(folded))
    assert len(np.unique(cells)) == cells.size > 0.9 * len(folded)
    sizes = [len(set(cell)) for cell in group[folded.index][cells]]
    assert min(sizes) == CELL_SIZE if n_groups == 40 else np.median(sizes) == 1


def test_a_few_rows_give_no_centre_but_the_mean():
    folds, _ = fitted(blobs(6))
    assert not folds.final_model().centres[:-2].any()
