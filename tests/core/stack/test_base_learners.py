from dataclasses import replace

import numpy as np
import pytest
from scipy.special import log_softmax
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from orangecontrib.labelnoise.core.features.budget import Budget
from orangecontrib.labelnoise.core.features.design import PrincipalAxes, make_design
from orangecontrib.labelnoise.core.features.folds import assign_folds
from orangecontrib.labelnoise.core.setting import NoiseSetting
from orangecontrib.labelnoise.core.stack.counts import SmoothedCounts
from orangecontrib.labelnoise.core.stack.discriminant import Discriminant
from orangecontrib.labelnoise.core.stack.forest import Forest
from orangecontrib.labelnoise.core.stack.kernel import WIDTH, KernelRidge
from orangecontrib.labelnoise.core.stack.selection import fit_our_learners
from orangecontrib.labelnoise.progress import silent
from tests.data import blobs, flipped, independent, training_of


def folded_with_design(data, most_with_bends=100):
    prepared = training_of(data)
    folded = assign_folds(prepared.blind, None, 0).folded
    return folded, make_design(folded.rows, prepared.positions, 1000, most_with_bends), prepared.positions


@pytest.mark.parametrize("n_classes", [2, 3])
def test_no_base_model_has_seen_the_label_of_a_row_that_it_scores(n_classes):
    folded, _, positions = folded_with_design(blobs(300, n_classes=n_classes))
    held_out = folded.fold == 3
    labels = np.where(held_out, (folded.rows.labels + 1) % n_classes, folded.rows.labels)
    before, after = (
        fit_our_learners(one, one, NoiseSetting.unknown(n_classes), silent, positions=positions, smoothing=1, seed=0)
        for one in (folded, replace(folded, rows=replace(folded.rows, labels=labels)))
    )
    assert len(before) == 7
    for first, second in zip(before, after, strict=True):
        np.testing.assert_allclose(first.scores[:, held_out], second.scores[:, held_out], atol=1e-3)
        assert np.abs(first.scores - second.scores)[:, ~held_out].max() > 0.02


def test_kernel_ridge_equals_a_fit_without_the_fold():
    folded, design, _ = folded_with_design(blobs(200))
    (model,) = KernelRidge(design, 0).fit(folded, NoiseSetting.unknown(2), silent)
    x, out = design.matrix(folded.rows.codes).T, folded.fold == 0
    distances = ((x[:, None] - x) ** 2).sum(axis=2)
    kernel = np.exp(-distances / (WIDTH * distances.mean())) + 1
    solved = np.linalg.solve(kernel[np.ix_(~out, ~out)] + np.eye((~out).sum()), folded.rows.targets().T[~out])
    np.testing.assert_allclose(model.score(folded, silent)[:, out], (kernel[np.ix_(out, ~out)] @ solved).T, atol=1e-7)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_trees_as_arrays_predict_what_scikit_learns_do(n_classes):
    folded, design, _ = folded_with_design(blobs(300, n_classes=n_classes))
    (model,) = Forest(design, 8, 0).fit(folded, NoiseSetting.unknown(n_classes), silent)
    x = design.matrix(folded.rows.codes)
    theirs = np.mean([tree.structure.predict(x.T.astype(np.float32, order="C")) for tree in model.trees], axis=0)
    theirs = theirs.reshape(len(theirs), -1).T
    np.testing.assert_allclose(model.final_model().scores(x)[-len(theirs) :], theirs, atol=1e-6)


def test_the_discriminant_of_a_long_table_is_scikit_learns():
    folded, design, _ = folded_with_design(blobs(5000, n_classes=3), most_with_bends=0)
    (model,) = Discriminant(design, 5).fit(folded, NoiseSetting.unknown(3), silent)
    x, out = design.matrix(folded.rows.codes).T, folded.fold % 5 == 0
    theirs = LinearDiscriminantAnalysis().fit(x[~out], folded.rows.labels[~out]).decision_function(x[out]).T
    np.testing.assert_allclose(model.score(folded, silent)[:, out], theirs - theirs[0], atol=0.1, rtol=0.01)


@pytest.mark.parametrize("features", [5, 200])
def test_principal_axes_keep_the_distances_and_are_uncorrelated(features):
    folded, design, _ = folded_with_design(blobs(60, features=features))
    axes = PrincipalAxes.of(design, folded.rows.codes)
    plain, turned = design.matrix(folded.rows.codes), axes.matrix(folded.rows.codes)
    np.testing.assert_allclose(turned.T @ turned, plain.T @ plain, atol=1e-3)
    np.testing.assert_allclose(np.triu(turned @ turned.T, 1), 0, atol=1e-7)
    coefficients = np.random.default_rng(0).normal(size=len(turned))
    np.testing.assert_allclose(folded.rows.codes.score(axes.table(coefficients)), coefficients @ turned, atol=1e-9)
    assert len(turned) <= 60


def held_out_accuracy(data, truth, positions=None, em_steps=0):
    prepared = training_of(data)
    assigned = assign_folds(prepared.blind, None, 0)
    learner = SmoothedCounts(prepared.positions if positions is None else positions(prepared), 1, 5, em_steps)
    (model,) = learner.fit(assigned.folded, NoiseSetting.unknown(2), silent)
    return np.mean(model.score(assigned.folded, silent).argmax(axis=0)[assigned.places] == truth)


def test_blurring_the_bins_helps_a_small_table():
    tables = [blobs(60, seed) for seed in range(10)]
    blurred, plain = (
        np.mean([held_out_accuracy(data, data.Y, positions) for data in tables])
        for positions in (None, lambda prepared: prepared.positions * np.nan)
    )
    assert blurred > plain + 0.04


def test_a_small_table_gets_more_folds_and_so_better_scores():
    def log_loss(data, n_folds=None):
        folded, design, _ = folded_with_design(data, most_with_bends=0)
        (model,) = Discriminant(design, n_folds or Budget.of(folded.rows).n_folds).fit(
            folded, NoiseSetting.unknown(8), silent
        )
        return -log_softmax(model.score(folded, silent), axis=0)[folded.rows.labels, np.arange(len(folded))].mean()

    tables = [blobs(80, seed, n_classes=8) for seed in range(150)]
    assert np.mean([log_loss(data, 5) - log_loss(data) for data in tables]) > 0.005


def test_the_mixture_finds_classes_that_the_counts_miss():
    pairs = [(flipped(clean := independent(400, seed), (0.1, 0.5), seed), clean.Y) for seed in range(6)]
    counts, mixture = (np.mean([held_out_accuracy(*pair, em_steps=steps) for pair in pairs]) for steps in (0, 10))
    assert mixture > counts + 0.04
