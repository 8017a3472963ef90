"""An estimate that cannot be trusted has no figure: not in its words, its table or whatever takes it."""

import re

import numpy as np
import pytest

from orangecontrib.labelnoise import Audit, NaiveBayesCCCNLearner, NoiseCorrectedLearner, estimate_prior
from tests.audits import tell
from tests.data import blobs, codes, flipped, holds, human_labels, independent, relabel, table


def copied_features():
    data = flipped(independent(2000, features=4), (0.1, 0.1))
    return table(np.tile(data.X, 3), data.Y)


CASES = {
    "no_signal": ("auto", lambda: relabel(blobs(300), np.arange(300) % 7 < 2)),
    "few_rows": ("auto", lambda: flipped(blobs(50, apart=3), (0.1, 0.1))),
    "dependent": ("em", copied_features),
}


@pytest.mark.parametrize("code", CASES)
def test_it_is_absent_everywhere(code):
    method, make = CASES[code]
    noise = NaiveBayesCCCNLearner(method)(data := make()).noise
    assert (noise.basis, noise.warnings[0].code, noise.overall_interval[0]) == ("none", code, 0)
    assert "%" not in str(noise) and not noise.determined.any()
    figures = noise.to_table()
    assert np.isnan([figures.get_column(name) for name in (*noise.classes, "Noise rate", "Class share")]).all()
    given, plain = Audit(data, noise=figures), Audit(data)
    np.testing.assert_array_equal(given.issues.get_column("P(wrong)"), plain.issues.get_column("P(wrong)"))
    assert given.shares().basis == "none" and "The given noise was not used." in given.noise.repairs


@pytest.mark.parametrize("method", ["auto", "em"])
def test_a_sound_estimate_keeps_its_figures(method):
    noise = NaiveBayesCCCNLearner(method)(flipped(independent(2000), (0.1, 0.2))).noise
    assert noise.basis == "features" and noise.overall_interval[0] > 0.1
    assert holds(noise.rate_intervals, [0.1, 0.2]).all()
    np.testing.assert_allclose(noise.to_table().get_column("Noise rate"), noise.rates)


def test_where_classes_may_overlap_the_labels_may_all_be_right():
    data = blobs(1000, features=4, apart=0)
    risk = np.where(data.X[:, 0] > 0, 0.8, 0.1)
    noise = NaiveBayesCCCNLearner()(relabel(data, np.random.default_rng(0).random(1000) < risk)).noise
    assert "overlap" in codes(noise) and noise.overall_interval[0] == 0 and not noise.rate_intervals[:, 0].any()
    assert "about" not in noise.verdict.split(". ")[1]


def test_a_rate_below_what_the_answers_have_found_does_not_stand():
    data, truth = human_labels(600)
    wrong, audit = np.flatnonzero(truth != data.Y), Audit(data)
    assert audit.noise.basis == "features" and audit.noise.overall_rate < 60 / 600
    noise = tell(audit, truth, wrong[:60]).noise
    assert (noise.basis, noise.warnings[0].code) == ("none", "contradicted") and "%" not in noise.verdict
    assert noise.overall_interval == pytest.approx((0.1, 1)) and noise.overall_rate == pytest.approx(0.1)


def test_positives_that_were_picked_by_a_rule_give_no_share():
    data = independent(4000)
    by_rule, by_chance = data.X[:, 0] == 1, np.arange(4000) % 2
    withheld, sound = (estimate_prior(relabel(data, data.Y * picked), "1") for picked in (by_rule, by_chance))
    assert (
        withheld.basis == "none" and "subgroup" in codes(withheld) and holds(withheld.overall_interval, data.Y.mean())
    )
    assert np.isnan(withheld.to_table().get_column("Unlabeled share").astype(float)).all()
    assert not re.search(r"% \(", str(withheld))
    assert sound.basis == "features" and sound.overall_share == pytest.approx(data.Y.mean(), abs=0.04)


@pytest.mark.parametrize("learner", [NaiveBayesCCCNLearner, NoiseCorrectedLearner])
@pytest.mark.parametrize("stated, goal, basis", [(0.4, "measure", "checked"), (0.02, "fix", "none")])
def test_learners_and_audits_rank_the_evidence_alike(learner, stated, goal, basis):
    clean = blobs(600, features=3, apart=2)
    audit = Audit(noisy := flipped(clean, (0.15, 0.15)), noise=stated)
    assert learner(noise=stated)(noisy).noise.overall_rate == audit.noise.overall_rate == pytest.approx(stated)
    tell(audit, clean.Y, audit.next_rows(80, goal))
    model = learner(noise=stated)(audit.data)
    assert model.noise.basis == audit.noise.basis == basis and holds(model.noise.overall_interval, 0.15)
    assert model.noise.overall_interval == pytest.approx(audit.noise.overall_interval)
    # The stated rates no longer steer the model.
    np.testing.assert_allclose(model(clean, model.Probs), learner()(audit.data)(clean, model.Probs), atol=1e-6)
