"""The loop of checking, where the confirmed positives are the blatant ones."""

from dataclasses import replace

import numpy as np
import pytest
from Orange.data import StringVariable

from orangecontrib.labelnoise import estimate_prior
from orangecontrib.labelnoise.cleaning.issues import find_issues
from orangecontrib.labelnoise.cleaning.pool import Pool
from orangecontrib.labelnoise.learners.method import Method
from tests.data import add_column, holds, table


@pytest.fixture(scope="module")
def frauds():
    rng = np.random.default_rng(0)
    truth = rng.random(2500) < 0.09
    x = rng.normal(size=(2500, 6)) + 0.8 * truth[:, None]
    blatant = np.isin(np.arange(2500), np.argsort(-x.sum(axis=1) * truth)[:80])
    return table(x, np.where(blatant, 1, np.nan), numeric=True), truth.astype(float), blatant


def test_answers_find_what_the_features_cannot(frauds):
    data, truth, blatant = frauds
    findings, share, held = find_issues(data, positive="1"), truth[~blatant].mean(), []
    assert estimate_prior(data, "1").unlabeled_interval[1] < share
    for seed in range(20):
        found, answers = replace(findings, study=replace(findings.study, method=Method(seed=seed))), np.full(2500, -1)
        for goal, count in ("measure", 150), ("measure", 150), ("fix", 150):
            rows = found.with_answers(answers.copy()).to_check(goal)[:count]
            answers[rows] = truth[rows]
            prior = Pool(data, found.with_answers(answers.copy())).prior
            held.append(prior.basis == "checked" and holds(prior.unlabeled_interval, share))
        assert not blatant[answers >= 0].any()
    assert np.reshape(held, (20, 3)).sum(axis=0).min() >= 17


def test_any_other_answer_clears_a_row_in_a_second_table(frauds):
    data, truth, blatant = frauds
    cells = np.where(truth[~blatant] == 1, "1", "looked fine")
    pool = add_column(data[~blatant], StringVariable("review"), cells, meta=True)
    prior = estimate_prior(data[blatant], "1", unlabeled=pool, verified="review")
    assert prior.basis == "checked" and [prior.unlabeled_share, *prior.unlabeled_interval] == pytest.approx(
        [truth[~blatant].mean()] * 3
    )
