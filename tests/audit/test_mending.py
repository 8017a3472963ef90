"""By default, only answers and the suggestions that they confirm are applied."""

import numpy as np
import pytest

from orangecontrib.labelnoise import Audit, LabelNoise, NaiveBayesCCCNLearner, mend_labels
from tests.audits import anew, mistakes_left, tell, work
from tests.data import blobs, checked, codes, flipped, human_labels, relabel, table


def by_answers_alone(audit, truth):
    return int(np.sum(truth != audit.mended(None).Y))


def risks(seed=0):
    """Outcomes with a risk of 10% or 80%. Every label is right."""
    data = blobs(1200, seed, apart=2)
    return relabel(data, np.random.default_rng(seed).random(1200) < np.where(data.Y, 0.8, 0.1))


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("threshold", [None, 0.5, 0.9])
def test_every_answer_is_applied_and_a_number_applies_unconfirmed_suggestions(threshold):
    clean = blobs(400, apart=1.5)
    noisy = flipped(clean, (0.15, 0.15))
    noisy = relabel(noisy, np.where(np.arange(400) < 3, np.nan, noisy.Y))
    mended = mend_labels(checked(noisy, clean.Y, np.arange(40)), verified="checked", threshold=threshold)
    source, changed = mended.get_column("Changed by"), mended.Y != noisy.Y
    np.testing.assert_array_equal(mended.Y[:40], clean.Y[:40])
    np.testing.assert_array_equal(mended.get_column("Old label"), noisy.Y)
    np.testing.assert_array_equal(source, np.where(changed, np.arange(400) >= 40, np.nan))
    left, by_answers = np.sum(mended.Y != clean.Y), np.sum(noisy.Y[40:] != clean.Y[40:])
    assert left == by_answers if threshold is None else left < 0.6 * by_answers


@pytest.mark.parametrize("goal", ["fix", "measure"])
def test_unusual_outcomes_are_never_overwritten(goal):
    audit = Audit(data := risks())
    assert np.sum(audit.mended(0.5).Y != data.Y) > 100
    for _ in range(4):
        assert mistakes_left(audit, data.Y) == 0
        work(audit, data.Y, (goal, 25))
    assert mistakes_left(audit, data.Y) == 0 and audit.noise.overall_interval[0] == 0


def test_spot_checks_stop_once_they_have_refuted_the_suggestions():
    audit = work(Audit(data := risks()), data.Y, *[("fix", 1)] * 8)
    assert not len(audit.evidence.state.suggestions.confirmation.to_check)
    np.testing.assert_array_equal(audit.next_rows(10, "fix"), audit.ranking.suspects[:10])


@pytest.mark.parametrize("batch", [15, 5])
def test_fifteen_answers_mend_most_of_iris(iris, batch):
    left = []
    for seed in range(12):
        audit = Audit(LabelNoise(0.2, seed=seed)(iris))
        assert mistakes_left(audit, iris.Y) == 30
        left.append(mistakes_left(work(audit, iris.Y, *[("fix", batch)] * (15 // batch)), iris.Y))
    assert max(left) <= 10 and np.mean(left) <= 5


def test_the_surest_suspects_do_not_confirm_the_others():
    """In one corner the labels were flipped. Elsewhere the odd labels are true, and look only a little less odd."""
    added = []
    for seed in range(5):
        rng = np.random.default_rng(seed)
        clear, centre = np.arange(1500) < 500, rng.integers(2, size=1500)
        x = rng.normal(size=(1500, 6)) + np.where(clear, 1.5, 0.6)[:, None] * (2 * centre - 1)[:, None]
        labels = centre ^ (rng.random(1500) < 0.15)
        audit, truth = Audit(table(x, labels, numeric=True)), np.where(clear, centre, labels)
        by_hand = tell(anew(audit), truth, audit.ranking.suspects[:25])
        assert mistakes_left(by_hand, truth) == by_answers_alone(by_hand, truth)
        for _ in range(3):
            work(audit, truth, ("fix", 25))
            added.append(mistakes_left(audit, truth) - by_answers_alone(audit, truth))
    assert max(added) <= 0.01 * 1500 and np.mean(added) <= 0


def test_random_answers_confirm_too_and_what_they_teach_is_applied():
    data, truth = human_labels(1500)
    found = [work(anew(audit, seed), truth, ("measure", 150)) for audit in [Audit(data)] for seed in range(6)]
    left = [mistakes_left(audit, truth) / by_answers_alone(audit, truth) for audit in found]
    assert max(left) <= 1 and np.mean(left) < 0.8


def test_the_confirmation_survives_sorting_and_a_new_start():
    clean, order = blobs(150, apart=2.5), np.random.default_rng(0).permutation(150)
    audit = work(Audit(flipped(clean, (0.2, 0.2))), clean.Y, ("fix", 15))
    assert mistakes_left(audit, clean.Y) < by_answers_alone(audit, clean.Y) / 2
    np.testing.assert_array_equal(mend_labels(audit.data[order]).Y, audit.mended().Y[order])


def test_stated_noise_implies_suggestions_until_answers_refute_it(iris):
    noisy = LabelNoise(0.2)(iris)
    assert mistakes_left(Audit(noisy, noise=0.2), iris.Y) < 8
    for other in (Audit(noisy), tell(Audit(noisy), iris.Y, np.arange(150))):
        assert mistakes_left(Audit(noisy, noise=other.noise), iris.Y) == 30
    audit = Audit(data := risks(), noise={"0": 0.1, "1": 0.2})
    assert mistakes_left(audit, data.Y) > 100 and mistakes_left(work(audit, data.Y, ("fix", 6)), data.Y) == 0


def test_mended_labels_are_not_called_clean_until_new_answers_measure_them():
    data, truth = human_labels(400)
    mended = work(Audit(data), truth, ("measure", 150)).mended()
    for noise in (Audit(mended).noise, NaiveBayesCCCNLearner()(mended).noise):
        assert (noise.basis, noise.warnings[0].code) == ("none", "mended_labels")
    assert Audit(mended, noise=0.1).shares().basis == "none"
    noise = work(Audit(mended), truth, ("measure", 60)).noise
    assert noise.basis == "checked" and "mended_labels" not in codes(noise)
