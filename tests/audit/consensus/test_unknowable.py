"""What votes cannot tell is withheld, copies count once, and sound raters keep their figures."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict

from orangecontrib.labelnoise import combine_raters
from orangecontrib.labelnoise.audit.consensus.pooling import RATER_METHODS
from tests.audit.consensus.test_consensus import NAMES, aided, planted_votes, rater_figures, wide, with_gold
from tests.data import codes, holds


def voting(seed, rates, copied=0.0, n_items=500):
    """The second rater takes over this share of the first one's votes."""
    votes, truth = planted_votes(seed, np.column_stack([rates, rates]), n_items, blanks=0)
    votes[:, 1] = np.where(np.random.default_rng([seed, 1]).random(n_items) < copied, votes[:, 0], votes[:, 1])
    return votes, truth


def features(seed, truth, apart):
    return np.random.default_rng([seed, 2]).normal(size=(len(truth), 4)) + apart * truth[:, None]


def confidence(found):
    return found.table.get_column("Confidence").astype(float)


def judged(found):
    return sorted(name for name, noise in found.raters.items() if noise.basis != "none")


def rates_held(found, votes, truth):
    return [
        holds(found.raters[f"r{index}"].overall_interval, np.mean((own != truth)[~np.isnan(own)]))
        and found.raters[f"r{index}"].basis == "raters"
        for index, own in enumerate(votes.T)
    ]


def assert_only_agreement_decides(found, first, second):
    assert list(found.raters) == sorted(found.raters) and not {"r0", "r1"} & set(judged(found))
    assert np.isnan(confidence(found)).all()
    np.testing.assert_array_equal(found.table.Y, np.where(first == second, first, np.nan))


@pytest.mark.parametrize("method", RATER_METHODS)
def test_of_two_raters_neither_is_called_better_or_wins(method):
    votes, _ = planted_votes(0, [(0.05, 0.05), (0.1, 0.5)], blanks=0)
    found = combine_raters(wide(votes), method=method)
    assert_only_agreement_decides(found, *votes.T)
    assert (
        codes(found) == {"two_raters"} and "% wrong" not in str(found) and np.isnan(rater_figures(found)[:, 1:]).all()
    )
    assert all(noise.overall_interval == (0, 1) and "%" not in noise.verdict for noise in found.raters.values())


@pytest.mark.parametrize("third", ["constant", "guessing", "copying"])
def test_a_third_rater_who_adds_nothing_is_no_witness(third):
    withheld = 0
    for seed in range(10):
        votes, _ = voting(seed, [0.25, 0.05, 0.5])
        votes[:, 2] = {"constant": 1, "guessing": votes[:, 2], "copying": votes[:, 0]}[third]
        if np.isnan(confidence(found := combine_raters(wide(votes)))).all():
            withheld += 1
            np.testing.assert_array_equal(found.table.Y, np.where(votes[:, 0] == votes[:, 1], votes[:, 0], np.nan))
    assert withheld >= (7 if third == "guessing" else 10)


@pytest.mark.parametrize(
    "teams, expected",
    [
        ([(0, 1), (2, 3)], []),
        ([(0, 1), (0, 2), (0, 3)], []),
        ([(0, 1), (1, 2), (2, 0), (2, 3)], ["r0", "r1", "r2", "r3"]),
        ([(0, 1, 2), (3,)], ["r0", "r1", "r2"]),
    ],
)
def test_who_can_be_judged_follows_from_who_shares_items(teams, expected):
    votes, truth = voting(0, [0.05, 0.1, 0.2, 0.3], n_items=1200)
    has_voted = np.array([np.isin(range(4), team) for team in teams])[np.arange(1200) % len(teams)]
    found = combine_raters(wide(votes := np.where(has_voted, votes, np.nan)))
    assert judged(found) == expected and sum(rates_held(found, votes, truth)) >= len(expected) - 1
    np.testing.assert_array_equal(~np.isnan(confidence(found)), has_voted[:, : len(expected)].any(axis=1))


def test_three_middling_raters_on_few_items_keep_their_labels():
    for seed in range(20):
        assert not np.isnan(confidence(combine_raters(wide(voting(seed, [0.25] * 3, n_items=60)[0])))).any()


def test_rules_that_are_not_declared_are_counted_and_not_judged():
    rng = np.random.default_rng(0)
    truth, fires_for = rng.integers(2, size=500), np.arange(8) % 2
    fired = rng.random((500, 8)) < np.where(truth[:, None] == fires_for, 0.5, 0.03)
    found = combine_raters(wide(np.where(fired, fires_for, np.nan)))
    assert codes(found) == {"constant_raters"} and not judged(found) and np.mean(truth == found.table.Y) > 0.85


def test_features_tell_two_raters_apart():
    held = []
    for seed in range(5):
        votes, truth = voting(seed, [0.05, 0.3])
        found = combine_raters(wide(votes, features(seed, truth, 0.7)))
        assert list(found.raters) == ["r1", "r0"] and not found.warnings and np.mean(truth == found.table.Y) > 0.92
        held += rates_held(found, votes, truth)
    assert sum(held) >= 9


def test_features_that_say_little_tell_nothing_of_two_raters():
    votes, truth = voting(0, [0.05, 0.3], n_items=2000)
    found = combine_raters(wide(votes, features(0, truth, 0.2)))
    assert found._pooled.evidence_term is not None
    assert_only_agreement_decides(found, *votes.T)


@pytest.mark.parametrize("copied", [1, 0.8])
def test_copies_count_once(copied):
    held, right, fair = [], [], []
    for seed in range(8):
        votes, truth = voting(seed, [0.25, 0.25, 0.15, 0.15, 0.15], copied)
        found = combine_raters(wide(votes))
        assert "Raters who vote like copies count once: 'r0' and 'r1'." in found.repairs and not found.warnings
        assert set(list(found.raters)[:2]) == {"r0", "r1"}
        held += rates_held(found, votes, truth)
        right.append(np.mean(truth == found.table.Y))
        fair.append(np.mean(truth == combine_raters(wide(votes[:, 1:])).table.Y))
    assert np.mean(held) >= 0.9 and np.mean(right) > np.mean(fair) - 0.005


@pytest.mark.parametrize("method", ["majority", "em"])
def test_a_copy_changes_no_label(method):
    votes, _ = voting(0, [0.3, 0.3, 0.1, 0.1], copied=1)
    found, without = (combine_raters(wide(own), method=method) for own in (votes, votes[:, 1:]))
    np.testing.assert_allclose(found.probabilities, without.probabilities, atol=1e-4)


def test_answers_show_that_one_rater_is_better_than_two_copies():
    votes, truth = voting(0, [0.25, 0.25, 0.05], copied=1)
    found = combine_raters(with_gold(wide(votes), {row: NAMES[truth[row]] for row in range(40)}), verified="gold")
    assert list(found.raters)[-1] == "r2" and np.mean(truth == found.table.Y) > 0.92


@pytest.mark.parametrize("others", [[0.3], [0.3, 0.3], [0.35] * 3])
def test_two_experts_are_no_copies(others):
    held = []
    for seed in range(8):
        votes, truth = voting(seed, [0.02, 0.02, *others])
        found = combine_raters(wide(votes))
        assert not found.repairs and not found.warnings and np.mean(truth == found.table.Y) > 0.97
        held += rates_held(found, votes, truth)
    assert np.mean(held) >= 0.9


def test_a_model_that_is_tested_on_the_consensus_is_not_flattered():
    excess, gains = {"target": [], "aided": []}, []
    for seed in range(4):
        votes, truth = voting(seed, [0.3] * 3)
        found = combine_raters(wide(votes, features(seed, truth, 0.6)))
        for name, labels in ("target", found.table.Y), ("aided", aided(found)):
            predicted = cross_val_predict(LogisticRegression(), found.table.X, labels)
            excess[name].append(np.mean(predicted == labels) - np.mean(predicted == truth))
        gains.append(np.mean(truth == found.table.Y) - np.mean(truth == (votes.mean(axis=1) > 0.5)))
        np.testing.assert_array_equal(aided(found), found.probabilities.argmax(axis=1))
    assert np.mean(excess["target"]) < 0 and np.mean(excess["aided"]) > 0.05 and np.mean(gains) > -0.01


def test_lone_votes_of_a_careless_site_are_not_certain():
    votes, truth = voting(0, [0.02, 0.3, 0.02], n_items=900)
    site = np.arange(900) % 3
    found = combine_raters(wide(np.where(site[:, None] == np.arange(3), votes, np.nan), features(0, truth, 1.2)))
    assert confidence(found)[site == 1].mean() == pytest.approx(0.7, abs=0.12)
    assert confidence(found)[site != 1].mean() > 0.9 and np.mean(truth == aided(found)) > 0.93
