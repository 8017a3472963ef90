from dataclasses import replace

import numpy as np
import pytest

from orangecontrib.labelnoise.core.data.design import make_design
from orangecontrib.labelnoise.core.data.folds import deal
from orangecontrib.labelnoise.core.progress import silent
from orangecontrib.labelnoise.core.setting import NoiseSetting
from orangecontrib.labelnoise.core.stack.base_models import Panel
from orangecontrib.labelnoise.core.stack.kernel import WIDTH, KernelRidge
from orangecontrib.labelnoise.core.stack.selection import our_members
from tests.data import blobs, training_of


@pytest.mark.parametrize("n_classes", [2, 3])
def test_no_scorer_has_seen_the_label_of_a_row_that_it_scores(n_classes):
    data = blobs(300, n_classes=n_classes)
    prepared = training_of(data)
    _, folded, _ = deal(prepared.blind, None, 0)
    members, setting, held_out = (
        our_members(folded, prepared.positions, 1, 0),
        NoiseSetting.unknown(n_classes),
        folded.fold == 3,
    )
    labels = np.where(held_out, (folded.rows.labels + 1) % n_classes, folded.rows.labels)
    changed = replace(folded, rows=replace(folded.rows, labels=labels))
    before, after = (Panel.fit(members, one, setting, 0, silent).scores(one, silent) for one in (folded, changed))
    assert len(before) == 8
    for first, second in zip(before, after, strict=True):
        np.testing.assert_allclose(first[:, held_out], second[:, held_out], atol=1e-3)
        assert np.abs(first - second)[:, ~held_out].max() > 0.02


def test_kernel_ridge_equals_a_fit_without_the_fold():
    prepared = training_of(blobs(200))
    _, folded, _ = deal(prepared.blind, None, 0)
    design = make_design(folded.rows, prepared.positions, 100, 100)
    (model,) = KernelRidge(design).fit(folded, NoiseSetting.unknown(2), silent)
    x, out = design.matrix(folded.rows.codes).T, folded.fold == 0
    distances = ((x[:, None] - x) ** 2).sum(axis=2)
    kernel = np.exp(-distances / (WIDTH * distances.mean())) + 1
    amounts = np.linalg.solve(kernel[np.ix_(~out, ~out)] + np.eye((~out).sum()), folded.rows.targets().T[~out])
    np.testing.assert_allclose(model.score(folded, silent)[:, out], (kernel[np.ix_(out, ~out)] @ amounts).T, atol=1e-7)
