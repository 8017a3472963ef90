"""The loop of checking, where the confirmed positives are the blatant ones."""

import numpy as np
import pytest
from Orange.data import ContinuousVariable, StringVariable

from orangecontrib.labelnoise import Audit, NaiveBayesPULearner, estimate_prior
from orangecontrib.labelnoise.answers.log import AnswerLog
from orangecontrib.labelnoise.audit.pool import PoolAudit
from orangecontrib.labelnoise.progress import silent
from tests.audits import anew, tell, work
from tests.data import add_column, blobs, checked, holds, relabel, table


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


def as_the_widget(data, log=None, sampled=None, **options):
    learner = NaiveBayesPULearner("1", **options)
    log = AnswerLog() if log is None else log
    return PoolAudit(data, None, data.domain.class_var, learner, sampled=sampled, row_id=None, log=log, progress=silent)


def assert_the_same(script, widget):
    assert str(script.prior_estimate) == str(widget.prior_estimate)
    assert script.prior_estimate.unlabeled_interval == widget.prior_estimate.unlabeled_interval
    np.testing.assert_array_equal(script.issues.get_column("P(wrong)"), widget.issues.get_column("P(wrong)"))


def test_a_script_gets_the_widgets_figures_also_after_hits_have_moved(frauds):
    data, truth, blatant = (part[:900] for part in frauds)
    script, widget = Audit(data, positive="1"), as_the_widget(data)
    assert_the_same(script, widget)
    assert_the_same(*(work(audit, truth, ("measure", 200), ("fix", 10)) for audit in (script, widget)))
    measured, is_hit = script.prior_estimate, script.answers == 1
    assert measured.basis == "checked" and holds(measured.unlabeled_interval, truth[~blatant].mean())

    moved = relabel(data, np.where(is_hit, 1, data.Y))
    again = Audit(moved, positive="1", log=script.log)
    assert_the_same(again, as_the_widget(moved, widget.log))
    assert is_hit.sum() > 5 and again.prior_estimate.unlabeled_share == pytest.approx(measured.unlabeled_share)
    np.testing.assert_array_equal(again.data.Y, moved.Y)
    assert Audit(blobs(60)).prior_estimate is None


def test_a_labeled_positive_that_is_confirmed_stays_labeled(frauds):
    data, truth, blatant = (part[:900] for part in frauds)
    audit = tell(Audit(data, positive="1"), truth, np.flatnonzero(blatant))
    assert Audit(data, positive="1", log=audit.log).prior_estimate.n_labeled == blatant.sum()


def test_the_inclusion_probabilities_are_no_feature_in_the_widget_either(frauds):
    data, truth, _ = (part[:900] for part in frauds)
    chance = np.where(data.X[:, 0] > 0, 0.4, 0.1)
    rows = np.flatnonzero(np.random.default_rng(0).random(900) < chance)
    data = checked(add_column(data, ContinuousVariable("chance"), chance), truth, rows)
    options = {"verified": "checked", "sampled": "chance"}
    assert_the_same(Audit(data, positive="1", **options), as_the_widget(data, **options))


def test_no_interval_reaches_below_the_hits_that_were_found():
    clean = blobs(300, features=3, apart=0.8)
    is_labeled = (clean.Y == 1) & (np.arange(300) % 4 > 0)
    audit = Audit(relabel(clean, np.where(is_labeled, 1, np.nan)), positive="1")
    before = audit.prior_estimate.unlabeled_interval[0]
    tell(audit, clean.Y, hits := np.flatnonzero((clean.Y == 1) & ~is_labeled)[:25])
    assert before < len(hits) / np.sum(~is_labeled) == pytest.approx(audit.prior_estimate.unlabeled_interval[0])
    assert audit.noise.basis == "features"
