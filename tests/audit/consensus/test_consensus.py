from copy import copy
from itertools import product

import numpy as np
import pytest
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, StringVariable, Table

from orangecontrib.labelnoise import NaiveBayesCCCNLearner, combine_raters
from orangecontrib.labelnoise.audit.consensus.pooling import RATER_METHODS
from orangecontrib.labelnoise.core.methods.consensus_features import FeatureEvidence
from orangecontrib.labelnoise.core.raters import gibbs
from orangecontrib.labelnoise.progress import silent
from orangecontrib.labelnoise.votes.guessing import guess_form
from orangecontrib.labelnoise.votes.vote_forms import WIDE
from tests.data import add_column, blobs, codes, holds, relabel

NAMES = ("no", "yes")


def planted_votes(seed, rates=((0.05, 0.05), (0.1, 0.4), (0.25, 0.2)), n_items=500, blanks=0.2):
    """(items, raters) with NaN for a blank, and the true classes."""
    rng = np.random.default_rng(seed)
    truth = rng.integers(2, size=n_items)
    votes = truth[:, None] ^ (rng.random((n_items, len(rates))) < np.transpose(rates)[truth])
    return np.where(rng.random(votes.shape) < blanks, np.nan, votes), truth


def wide(votes, x=None, names=NAMES):
    x = np.empty((len(votes), 0)) if x is None else x
    raters = [DiscreteVariable(f"r{index}", names) for index in range(votes.shape[1])]
    return Table.from_numpy(
        Domain([ContinuousVariable(f"x{i}") for i in range(x.shape[1])], raters), x, votes.squeeze()
    )


def texts(names, cells):
    cells = np.array(cells, dtype=object)
    return Table.from_numpy(Domain([], metas=[*map(StringVariable, names)]), np.empty((len(cells), 0)), metas=cells)


def audit_of(data, method="auto", verified=None, abstain=False, seed=0):
    return combine_raters(data, method=method, verified=verified, abstain=abstain, seed=seed).audit()


def rater_figures(consensus):
    return np.column_stack([consensus.rater_table.X, consensus.rater_table.metas[:, 1:4].astype(float)])


def with_gold(data, answers):
    """``answers`` are texts by row."""
    cells = np.array([answers.get(row, "") for row in range(len(data))], dtype=object)
    return add_column(data, StringVariable("gold"), cells, meta=True)


def aided(consensus):
    return consensus.table.get_column("Consensus with features").astype(float)


def assert_same(found, expected):
    np.testing.assert_array_equal(found.probabilities, expected.probabilities)
    np.testing.assert_array_equal(found.table.Y, expected.table.Y)
    np.testing.assert_array_equal(rater_figures(found), rater_figures(expected))
    assert str(found) == str(expected)


def test_every_form_of_the_same_votes_gives_the_same_result():
    votes, _ = planted_votes(0, n_items=200)
    votes = votes[~np.isnan(votes).all(axis=1)]
    words = [["" if np.isnan(vote) else NAMES[int(vote)] for vote in row] for row in votes]
    expected = combine_raters(wide(votes))
    swapped = [
        DiscreteVariable("r2", NAMES[::-1]),
        DiscreteVariable("r0", ("NO", "yes ")),
        DiscreteVariable("r1", NAMES),
    ]
    long = [
        [f"item {i}", f"r{r}", word]
        for i, row in enumerate(words)
        for r, word in reversed(list(enumerate(row)))
        if word
    ]
    forms = [
        (texts(["r0", "r1", "r2"], words), {"raters": ["r2", "r1", "r0"]}),
        (
            Table.from_numpy(Domain(swapped), np.column_stack([1 - votes[:, 2], votes[:, :2]])),
            {"raters": ["r0", "r1", "r2"]},
        ),
        (
            Table.from_numpy(Domain([ContinuousVariable(f"r{i}") for i in range(3)]), votes),
            {"raters": ["r0", "r1", "r2"]},
        ),
        (texts(["task", "worker", "answer"], long), {"item": "task", "rater": "worker", "label": "answer"}),
    ]
    for data, arguments in forms:
        found = combine_raters(data, **arguments)
        np.testing.assert_allclose(found.probabilities, expected.probabilities, atol=1e-9)
        np.testing.assert_allclose(
            *([noise.rate_intervals for noise in one.raters.values()] for one in (found, expected))
        )
        assert ("Counted as one class: 'NO' and 'no'" in str(found)) == (data is forms[1][0])
        form = guess_form(data).form
        assert (
            set(form.raters) == {"r0", "r1", "r2"}
            if form.form == WIDE
            else (form.item, form.rater, form.label) == tuple(arguments.values())
        )


@pytest.mark.parametrize("n_raters", [3, 5])
@pytest.mark.slow
def test_each_raters_intervals_hold(n_raters):
    held, alarms = [], []
    for seed in range(20):
        rates = np.random.default_rng([seed, 1]).uniform(0.03, 0.35, (n_raters, 2))
        found = combine_raters(wide(planted_votes(seed, rates)[0]))
        held += [holds(found.raters[f"r{index}"].rate_intervals, own) for index, own in enumerate(rates)]
        alarms += [*codes(found), *(repair for repair in found.repairs if "copies" in repair)]
    assert np.mean(held) >= 0.9 and len(alarms) <= 1


def test_the_sampler_stops_early_where_the_classes_are_clear():
    clear, unclear = [], []
    combine_raters(wide(planted_votes(0, [(0.2, 0.2)] * 20)[0])).judge_raters(clear.append)
    combine_raters(wide(planted_votes(0, [(0.2, 0.2)] * 3)[0])).judge_raters(unclear.append)
    assert len(clear) < 100 < len(unclear)


def test_drawing_like_items_together_keeps_the_intervals(monkeypatch):
    votes, truth = planted_votes(0, [(0.15, 0.15)] * 3, n_items=600)
    data, found = wide(votes, np.random.default_rng(1).normal(size=(600, 3)) + truth[:, None]), []
    consensus = combine_raters(data)
    assert consensus._pooled.evidence_term is not None
    for size in (1, 1000):
        monkeypatch.setattr(gibbs, "ITEMS_A_SET", size)
        noises = gibbs.rater_noise(
            consensus._pooled, np.ones(3, bool), np.random.default_rng(0), silent, keep_matrices=False
        )
        found.append([noise.intervals for noise in noises])
    np.testing.assert_allclose(*found, atol=0.015)


def test_em_is_maximum_likelihood():
    rates, votes = np.array([(0.1, 0.2), (0.2, 0.1), (0.3, 0.2)]), np.array(list(product((0, 1), repeat=3)))
    given = np.array([np.where(votes == true, 1 - rates[:, true], rates[:, true]).prod(axis=1) for true in (0, 1)])
    counts = ([0.7, 0.3] @ given * 10_000).round().astype(int)
    found = combine_raters(wide(np.repeat(votes, counts, axis=0).astype(float)), method="em")
    np.testing.assert_allclose([found.raters[f"r{index}"].rates for index in range(3)], rates, atol=0.002)
    assert found.class_shares[0] == pytest.approx(0.7, abs=0.002)
    assert found.log_likelihood == pytest.approx(counts @ np.log(counts / counts.sum()), abs=0.01)


@pytest.mark.parametrize("seed", range(3))
def test_rules_that_fire_or_stay_blank(seed):
    rng = np.random.default_rng(seed)
    truth, fires_for = rng.integers(2, size=1000), np.arange(8) % 2
    fired = rng.random((1000, 8)) < np.where(truth[:, None] == fires_for, 0.5, 0.03)
    found = combine_raters(wide(np.where(fired, fires_for, np.nan)), abstain=True)
    assert np.mean(truth == found.table.Y) > 0.9 and not found.warnings
    assert all(noise.overall_rate == pytest.approx(0.03 / 0.53, abs=0.05) for noise in found.raters.values())


@pytest.mark.parametrize("seed", range(3))
def test_features_tell_which_site_is_careless(seed):
    clean, site = blobs(900, seed, apart=1.3), np.arange(900) % 3
    wrong = np.random.default_rng([seed, 2]).random(900) < np.array([0.02, 0.3, 0.02])[site]
    data = add_column(relabel(clean, np.abs(clean.Y - wrong)), DiscreteVariable("site", "ABC"), site, meta=True)
    found = combine_raters(data, rater="site")
    assert next(iter(found.raters)) == "B" and found.raters["B"].overall_rate == pytest.approx(0.3, abs=0.07)
    assert found.raters["A"].overall_rate < 0.08 and np.mean(aided(found) != clean.Y) < 0.6 * wrong.mean()


def test_two_raters_with_a_common_habit_do_not_take_over():
    """Tallied against the posterior alone, they pass for the best raters, and 78% of the labels are right."""
    right = []
    for seed in range(10):
        rng = np.random.default_rng(seed)
        truth, habit = rng.integers(2, size=600), rng.integers(2, size=600)
        votes = truth[:, None] ^ (rng.random((600, 5)) < 0.3)
        votes[:, :2] = np.where(rng.random((600, 2)) < 0.55, habit[:, None], truth[:, None])
        right.append(np.mean(truth == combine_raters(wide(votes * 1.0)).table.Y))
    assert np.mean(right) > 0.79


def test_raters_who_err_on_the_same_hard_items_give_no_false_certainty():
    """A third of the items are so hard that all nine raters guess. Without the tempering, the gap is 0.13."""
    gaps = []
    for seed in range(10):
        rng = np.random.default_rng(seed)
        truth, is_hard = rng.integers(2, size=600), rng.random((600, 1)) < 1 / 3
        found = combine_raters(wide(1.0 * (truth[:, None] ^ (rng.random((600, 9)) < np.where(is_hard, 0.5, 0.1)))))
        gaps.append(found.table.get_column("Confidence").astype(float).mean() - np.mean(truth == found.table.Y))
    assert abs(np.mean(gaps)) < 0.06


def test_the_features_learn_again_from_the_consensus_that_they_improved():
    """After one round, 90% of the labels are right."""
    right = []
    for seed in range(10):
        votes, truth = planted_votes(seed, [(0.35, 0.35)] * 2, n_items=400, blanks=0)
        x = np.random.default_rng([seed, 1]).normal(size=(400, 20)) + 0.8 * truth[:, None]
        right.append(np.mean(truth == aided(combine_raters(wide(votes, x)))))
    assert np.mean(right) > 0.92


def test_answers_anchor_the_estimate():
    votes, truth = planted_votes(0, [(0.05, 0.05), (0.3, 0.3)], blanks=0)
    assert "two_raters" in codes(combine_raters(wide(votes)))
    data = add_column(
        wide(votes), DiscreteVariable("gold", NAMES), np.where(np.arange(500) < 150, truth, np.nan), meta=True
    )
    found = combine_raters(data, verified="gold")
    np.testing.assert_array_equal(found.table.Y[:150], truth[:150])
    assert (
        list(found.raters) == ["r1", "r0"] and not found.warnings and holds(found.raters["r0"].overall_interval, 0.05)
    )


@pytest.mark.parametrize("method", RATER_METHODS)
def test_the_same_answers_give_the_same_result_however_they_came(method):
    votes, truth = planted_votes(0, n_items=200)
    data = wide(votes, np.random.default_rng(1).normal(size=(200, 2)) + truth[:, None], (*NAMES, "other"))
    audit = audit_of(with_gold(data, {0: "other", 1: "no class"}), method, "gold")
    for rows, answer in (([2, 3], "yes"), ([0, 1], None), ([4], "no class"), ([3], "no"), ([5], "not sure")):
        audit.next_rows(5, "fix")
        audit.answer(rows, answer)
    expected = combine_raters(with_gold(data, {2: "yes", 3: "no", 4: "no class"}), method=method, verified="gold")
    assert_same(audit.consensus(), expected)


@pytest.mark.parametrize("seed", range(3))
def test_answers_teach_a_mistake_that_the_raters_share(seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(600, 3))
    truth, seen = x[:, 0] + x[:, 1] > 0, x[:, 0] + rng.normal(size=(2, 600)) > 0
    audit = audit_of(wide(seen.T.astype(float), x))
    before = np.mean(aided(audit.consensus())[150:] != truth[150:])
    audit.answer(np.arange(150), np.take(NAMES, truth[:150].astype(int)))
    assert np.mean(aided(audit.consensus())[150:] != truth[150:]) < 0.7 * before


@pytest.mark.parametrize("seed", range(3))
def test_a_list_of_corrections_does_not_turn_the_consensus_round(seed):
    votes, truth = planted_votes(seed, [(0.2, 0.2)] * 3, n_items=600, blanks=0)
    audit = audit_of(wide(votes, np.random.default_rng(seed + 9).normal(size=(600, 3)) + 0.7 * truth[:, None]))
    wrong = np.flatnonzero(truth != aided(audit.consensus()))
    audit.answer(wrong, np.take(NAMES, truth[wrong]))
    assert np.mean(truth != aided(audit.consensus())) < 0.02


def test_no_answer_fits_the_features_again(monkeypatch):
    votes, truth = planted_votes(0, n_items=200)
    opened = audit_of(wide(votes, np.random.default_rng(1).normal(size=(200, 2)) + truth[:, None]))
    copy(opened).consensus()
    monkeypatch.delattr(FeatureEvidence, "of")
    opened.answer([0, 1], ["yes", "no class"])
    assert opened.consensus()._pooled.evidence_term is not None


@pytest.mark.parametrize("method", RATER_METHODS)
def test_a_class_that_nobody_voted_for_goes_to_the_answered_items_alone(method):
    votes, _ = planted_votes(0, [(0.1, 0.1)] * 5)
    audit = audit_of(wide(votes, names=(*NAMES, "other")), method)
    before, rows = audit.consensus(), np.flatnonzero((votes == 1).all(axis=1))[:10]
    audit.answer(rows, "other")
    found = audit.consensus()
    assert [row["Consensus"].value for row in found.table[rows]] == ["other"] * 10
    assert np.sum(np.abs(found.table.Y - before.table.Y) > 0) <= 15
    assert np.sum(found.classes.index("other") == found.table.Y) == 10
    for name, noise in found.raters.items():
        assert noise.overall_rate - before.raters[name].overall_rate == pytest.approx(10 / 400, abs=0.01)
    audit.answer(rows, None)
    assert_same(audit.consensus(), before)


@pytest.mark.parametrize("abstain", [False, True])
@pytest.mark.parametrize("method", RATER_METHODS)
def test_items_of_no_class_are_blank_and_count_for_no_rater(method, abstain):
    votes, _ = planted_votes(0, n_items=200)
    audit = audit_of(wide(votes), method, abstain=abstain)
    junk = audit.next_rows(30, "fix")
    audit.answer(junk, "no class")
    found, rest = audit.consensus(), combine_raters(wide(np.delete(votes, junk, 0)), method=method, abstain=abstain)
    assert (
        np.isnan(found.table.Y[junk]).all() and np.isnan(found.table.get_column("Confidence")[junk].astype(float)).all()
    )
    np.testing.assert_array_equal(np.delete(found.table.Y, junk), rest.table.Y)
    np.testing.assert_array_equal(rater_figures(found), rater_figures(rest))
    assert found.agreement == rest.agreement and "170 items, leaving out 30 of no class" in found.verdict
    disputed = audit_of(wide(np.delete(votes, junk, 0)), method, abstain=abstain).next_rows(200, "fix")
    np.testing.assert_array_equal(audit.next_rows(200, "fix"), np.delete(np.arange(200), junk)[disputed])


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("abstain", [False, True])
@pytest.mark.parametrize("method, n_features", [("auto", 0), ("auto", 3), ("em", 0), ("majority", 0)])
def test_no_answers_make_the_audit_raise(method, n_features, abstain):
    votes, truth = planted_votes(0, n_items=40, blanks=0.4)
    x = np.random.default_rng(1).normal(size=(40, n_features)) + 2 * truth[:, None]
    audit, rng = audit_of(wide(votes, x, (*NAMES, "other")), method, abstain=abstain), np.random.default_rng(0)
    choices = ["no", "yes", "other", "no class", "not sure", None]
    spared = [np.arange(40) == 0, np.isnan(votes).all(axis=1), np.isnan(votes[:, 0]), ~(votes == 0).any(axis=1)]
    for answers in (
        *([choice] * 40 for choice in choices),
        *(np.where(rows, choice, "no class") for rows in spared for choice in ("other", None)),
        *(rng.choice(choices, 40) for _ in range(3)),
    ):
        audit.answer(np.arange(40), answers)
        found = audit.consensus()
        assert len(found.rater_table) == 3 and "nan" not in str(found) and len(audit.next_rows(5, "fix")) <= 5
        assert all(noise.basis == "none" or np.isfinite(noise.to_table().X).all() for noise in found.raters.values())
        for row, answer in zip(found.table, answers, strict=True):
            assert answer in ("not sure", None) or str(row["Consensus"]) == answer.replace("no class", "?")


def test_odd_raters_and_items_are_named():
    votes, truth = planted_votes(0, [(0.1, 0.1)] * 3)
    votes = np.column_stack([votes, np.full(500, np.nan), np.ones(500), 1 - truth])
    votes[0] = np.nan
    found = combine_raters(wide(votes))
    said = {warning.code: str(warning) for warning in found.warnings}
    assert "'r4'" in said["constant_raters"] and "'r5'" in said["contrary_raters"]
    assert found.repairs == ("No votes came from 'r3'.", "No consensus for 1 item without a vote.")
    assert np.isnan(found.table.Y[0]) and np.mean(found.table.Y[1:] == truth[1:]) > 0.97
    alone = combine_raters(wide(votes[:, :1]))
    assert "one_vote" in codes(alone) and alone.raters["r0"].basis == "none" and np.isnan(alone.agreement)


def test_long_data_gives_a_row_for_each_item_with_its_features():
    domain = Domain(
        [ContinuousVariable("size"), ContinuousVariable("item")],
        DiscreteVariable("label", NAMES),
        [StringVariable("who")],
    )
    rows = [
        [np.nan, 2e15 + 1, 0, "a"],
        [5, 7, 1, "a"],
        [3, 2e15 + 1, 0, "b"],
        [5, 7, 1, "a"],
        [5, 7, 0, "b"],
        [9, np.nan, 0, "b"],
    ]
    found = combine_raters(Table.from_list(domain, rows), item="item", rater="who", method="majority")
    assert found.table.X.tolist() == [[3], [5]] and found.table.get_column("item").tolist() == [2e15 + 1, 7]
    np.testing.assert_array_equal(found.table.Y, [0, np.nan])
    assert found.repairs == (
        "Left out: 1 vote without an item or a rater.",
        "Not counted as agreement: 1 repeated vote by 'a'.",
        "No consensus for 1 item with a tie.",
    )


@pytest.mark.parametrize(
    "arguments, reason",
    [
        ({"raters": ["nobody"]}, "no column 'nobody'"),
        ({"rater": "r0"}, "votes is not named"),
        ({"method": "x"}, "no method"),
        ({"raters": ["x0"]}, "fractions"),
    ],
)
def test_bad_input_gives_the_reason(arguments, reason):
    with pytest.raises(ValueError, match=reason):
        combine_raters(wide(planted_votes(0, n_items=50)[0], np.full((50, 1), 0.5)), **arguments)


def test_our_learners_point_here():
    with pytest.raises(ValueError, match="Rater Consensus"):
        NaiveBayesCCCNLearner()(wide(planted_votes(0)[0]))


def test_a_slip_of_the_pen_is_named():
    (warning,) = combine_raters(
        texts(
            "ABC", [["cat", "cat", "dgo"], *[["cat", "dog", "cat"], ["dog", "dog", "cat"], ["cat", "dog", "dog"]] * 5]
        ),
        list("ABC"),
        method="majority",
    ).warnings
    assert warning.code == "stray_votes" and "'dgo'" in str(warning)
