"""The loop of checking, where the confirmed positives are the blatant ones."""

import numpy as np
import pytest
from Orange.data import StringVariable

from orangecontrib.labelnoise import Audit, estimate_prior
from tests.audits import anew, work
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
    first, share, held = Audit(data, positive="1"), truth[~blatant].mean(), []
    assert estimate_prior(data, "1").unlabeled_interval[1] < share
    for seed in range(20):
        audit = anew(first, seed)
        for step in ("measure", 150), ("measure", 150), ("fix", 150):
            noise = work(audit, truth, step).noise
            held.append(noise.basis == "checked" and holds(noise.rate_intervals[1], 1 - 80 / truth.sum()))
        assert not blatant[audit.answers >= 0].any()
    prior = estimate_prior(audit.data, "1")
    assert prior.basis == "checked" and prior.noise.overall_rate == pytest.approx(noise.overall_rate)
    assert np.sum(truth != audit.mended().Y) < truth[~blatant].sum() / 2
    assert np.reshape(held, (20, 3)).sum(axis=0).min() >= 17


def test_any_other_answer_clears_a_row_in_a_second_table(frauds):
    data, truth, blatant = frauds
    cells = np.where(truth[~blatant] == 1, "1", "looked fine")
    pool = add_column(data[~blatant], StringVariable("review"), cells, meta=True)
    prior = estimate_prior(data[blatant], "1", unlabeled=pool, verified="review")
    assert prior.basis == "checked" and [prior.unlabeled_share, *prior.unlabeled_interval] == pytest.approx(
        [truth[~blatant].mean()] * 3
    )
