import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from Orange.data import ContinuousVariable, Domain, Table, table_from_frame

from orangecontrib.labelnoise import combine_questions, combine_raters, find_label_issues, mend_labels
from orangecontrib.labelnoise.audit.consensus.pooling import RATER_METHODS
from orangecontrib.labelnoise.tables.tags import holds_tags
from orangecontrib.labelnoise.tables.two_class import as_target
from orangecontrib.labelnoise.votes.guessing import guess_form
from orangecontrib.labelnoise.votes.vote_forms import LONG, TRANSPOSED, WIDE
from tests.data import codes, holds
from tests.exports import TOOLS, as_json, label_studio, labels, read, tagged, two_questions, votes

COLUMNS = {"item": "item", "rater": "rater", "label": "vote"}


def combined(frame, **options):
    return combine_raters(read(frame), **COLUMNS, **options)


def repaired(found):
    return " ".join(found.repairs)


def roles(frame):
    form = guess_form(read(frame)).form
    assert form.form == LONG
    return form.item, form.rater, form.label


def figures(found):
    """Whatever the order of the items and the names of the raters."""
    rates = sorted((noise.overall_rate, *noise.overall_interval) for noise in found.raters.values())
    by_item = found.probabilities.max(axis=1)[np.argsort(found.table.get_column("item"))]
    return np.r_[np.ravel(rates), by_item, found.agreements.X.ravel()]


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.sampled_from(RATER_METHODS), st.booleans(), st.integers(2, 3))
def test_order_names_and_bookkeeping_change_no_result(seed, method, with_features, n_classes):
    rng, classes = np.random.default_rng(seed), ("bad", "good", "mixed")[:n_classes]
    frame, truth = votes(seed, 120, n_raters=5, classes=classes)
    for name in ("size", "weight")[: 2 * with_features]:
        frame[name] = (rng.normal(size=120) + 2 * (truth == "good")).round(2)[frame["item"] - 100]
    names = dict(zip(classes, rng.permutation(["poor", "fine", "awful"]), strict=False))
    changed = frame.assign(
        vote=frame.vote.map(names),
        rater=frame.rater.map(dict(zip(sorted(set(frame.rater)), rng.permutation(list("VWXYZ")), strict=True))),
        seconds=rng.integers(5, 9, len(frame)) + 10 * (frame.vote == "good"),
        row_id=np.arange(len(frame)),
        batch=frame["item"] // 30,
        pay=0.05,
    ).sample(frac=1, random_state=seed)
    first, second = combined(frame, method=method), combined(changed, method=method)
    np.testing.assert_allclose(figures(second), figures(first), atol=1e-6)
    renamed = [names.get(label, "?") for label in labels(first.table)]
    assert labels(second.table)[np.argsort(second.table.get_column("item"))].tolist() == renamed
    assert codes(first) == codes(second) and roles(changed) == tuple(COLUMNS.values())


def test_a_column_that_varies_within_an_item_is_no_feature():
    frame, _ = votes()
    found = combined(frame.assign(seconds=np.random.default_rng(1).gamma(2, 1, 1200) + 9 * (frame.vote == "good")))
    assert not found.table.domain.attributes and not found.warnings
    assert all(holds(noise.overall_interval, 0.25) for noise in found.raters.values())
    with pytest.raises(ValueError, match="differs between the votes"):
        combined(frame.assign(seconds=np.arange(1200)), features=["seconds"])
    assert "'size'" in repaired(combined(frame.assign(size=frame["item"] + (frame.index == 7))))


@pytest.mark.parametrize("name", ["gold", "Input.expected", "sentiment_gold"])
@pytest.mark.parametrize("share", [1, 0.2])
def test_gold_answers_are_named_and_not_copied(name, share):
    frame, truth = votes()
    frame[name] = np.where(np.arange(400) < 400 * share, truth, "")[frame["item"] - 100]
    found = combined(frame)
    assert f"'{name}'" in repaired(found) and name in found.table.domain
    np.testing.assert_array_equal(found.probabilities, combined(frame.drop(columns=name)).probabilities)
    answered = combined(frame, verified=name)
    assert not answered.repairs and (labels(answered.table) == truth)[: int(400 * share)].all()
    assert [var.name for var in combined(frame, features=[name]).table.domain.attributes] == [name]


def test_a_weak_feature_with_the_votes_own_values_is_kept():
    frame, truth = votes(wrong=0.15, classes=("no", "yes"))
    smoker = np.where(np.random.default_rng(1).random(400) < 0.4, truth, "no")
    assert not combined(frame.assign(smoker=smoker[frame["item"] - 100])).repairs


@pytest.mark.parametrize("tool", TOOLS)
@pytest.mark.parametrize(
    "n_raters, classes", [(3, ("bad", "good")), (150, ("bad", "good", "mixed")), (6, (1, 2, 3, 4))]
)
@pytest.mark.parametrize("n_copies", [1, 2])
def test_the_tools_columns_are_found(tool, n_raters, classes, n_copies):
    frame, _ = votes(0, 200, n_raters, classes=classes)
    export = pd.concat([tool(frame)] * n_copies)
    assert roles(export) == TOOLS[tool]
    found, plain = combine_raters(read(export)), combined(frame)
    assert found.verdict == plain.verdict and TOOLS[tool][2] in repaired(found)
    np.testing.assert_allclose(found.probabilities, plain.probabilities, atol=1e-9)


@pytest.mark.parametrize("n_raters, classes", [(3, (0, 1, 2, 3, 4)), (7, (0, 1)), (200, ("a", "b"))])
def test_columns_without_telling_names_are_found_by_their_structure(n_raters, classes):
    frame, _ = votes(0, 200, n_raters, classes=classes)
    who = pd.factorize(frame.rater)[0]
    export = pd.DataFrame({"v": frame.vote, "w": who % 2, "x": who, "y": frame["item"] % 3, "z": frame["item"]})
    assert roles(export.sample(frac=1, random_state=0)) == ("z", "x", "v")


def test_where_no_column_is_plainly_the_vote_the_user_is_asked():
    frame = votes()[0]
    assert roles(label_studio(frame).drop(columns="sentiment")) == ("id", "annotator", "")
    guess = guess_form(read(label_studio(frame).assign(topic=votes(1, wrong=0.3)[0].vote)))
    assert {guess.form.label, *guess.other_votes} == {"sentiment", "topic"}
    with pytest.raises(ValueError, match="could each hold the votes"):
        combine_raters(read(label_studio(frame).assign(topic=votes(1, wrong=0.3)[0].vote)))


@pytest.mark.parametrize("column", ["part", "text"])
@pytest.mark.parametrize("n_items", [20, 200])
def test_a_typing_error_does_not_make_an_items_column_the_vote(column, n_items):
    export = label_studio(votes(0, n_items, wrong=0.1)[0])
    export.loc[0, column] += "."
    assert roles(export) == TOOLS[label_studio]


def test_a_tidy_table_is_not_taken_for_an_export():
    assert not any(guess_form(Table(name)).form.is_complete for name in ("heart_disease", "zoo", "titanic"))
    frame = votes(n_raters=12, each=5)[0].pivot(index="item", columns="rater", values="vote").reset_index()
    form = guess_form(read(frame.assign(doc=frame["item"] // 10))).form
    assert form.form == WIDE and set(form.raters) == set(frame.columns[1:])


@pytest.mark.parametrize("n_raters, classes", [(5, ("bad", "good")), (40, (1, 2, 3, 4, 5))])
def test_raters_in_rows(n_raters, classes):
    frame, _ = votes(0, 28, n_raters, n_raters, wrong=0.15, classes=classes)
    turned = frame.assign(item="q" + frame["item"].astype(str)).pivot(index="rater", columns="item", values="vote")
    data, items = read(turned.reset_index(names="name")), list(turned.columns)
    form = guess_form(data).form
    assert (form.form, form.rater, set(form.raters)) == (TRANSPOSED, "name", set(items))
    found = combine_raters(data, items=items, rater="name")
    assert found.verdict == combined(frame).verdict and found.table.get_column("Item").tolist() == items
    with pytest.raises(ValueError, match="raters seem to be in the rows"):
        combine_raters(data, items)


def test_raters_with_strong_habits_are_not_taken_for_items():
    rng = np.random.default_rng(0)
    cells = np.where(rng.random((200, 10)) < 0.6, np.arange(10) % 2, rng.integers(2, size=(200, 1)))
    cells[:, :2] = rng.integers(2, size=(1, 2)) ^ (rng.random((200, 2)) < 0.02)
    frame = pd.DataFrame(cells, columns=list("ABCDEFGHIJ"))
    assert combine_raters(read(frame), list(frame)).verdict.startswith("2,000 votes by 10 raters")


@pytest.mark.parametrize("method", RATER_METHODS)
def test_nobody_agrees_with_themselves(method):
    frame, _ = votes()
    plain, own = combined(frame, method=method), frame[frame.rater == "r1"]
    for repeated, count in ([frame, frame], "1,200"), ([frame, own, own], "800"), ([frame, own[:50]], "50"):
        found = combined(pd.concat(repeated), method=method)
        np.testing.assert_allclose(figures(found), figures(plain), atol=1e-6)
        assert f"{count} repeated votes" in repaired(found) and "'r1'" in repaired(found)


@pytest.mark.parametrize("changed, counts_apart", [(0.02, False), (None, True)])
def test_em_counts_fresh_readings_but_not_a_rater_who_repeats_themselves(changed, counts_apart):
    frame, truth = votes()
    own, rng = frame[frame.rater == "r1"], np.random.default_rng(5)
    start = truth if changed is None else own.vote.to_numpy()
    other = np.where(start == "bad", "good", "bad")
    again = [own.assign(vote=np.where(rng.random(400) < (changed or 0.25), other, start)) for _ in range(2)]
    found = combined(pd.concat([frame, *again]), method="em")
    assert found.raters["r1"].overall_rate == pytest.approx(0.25, abs=0.07)
    assert (found.log_likelihood < 1.3 * combined(frame, method="em").log_likelihood) == counts_apart


@pytest.mark.parametrize("n_raters", [3, 500])
@pytest.mark.parametrize(
    "merging", [lambda item: item + 1_234_567_890_123_456_000, lambda item: f"{item // 10}.{item % 10 + 1}"]
)
def test_ids_that_have_become_one_are_refused(merging, n_raters):
    frame, _ = votes(n_items=60, n_raters=n_raters)
    with pytest.raises(ValueError, match="'item' were read as numbers.*CSV File Import"):
        combined(frame.assign(item=frame["item"].map(merging)))


@pytest.mark.parametrize("harmless", [lambda item: item * 10**16 + 1, lambda item: f"{item // 9}.{item % 9 + 1}"])
def test_ids_that_still_differ_keep_their_result(harmless):
    frame, _ = votes(n_items=60)
    found = combined(frame.assign(item=frame["item"].map(harmless)))
    np.testing.assert_array_equal(found.probabilities, combined(frame).probabilities)
    assert not found.warnings


def test_not_applicable_is_a_class_where_the_raters_agree_on_it():
    frame, truth = votes(n_items=300, wrong=0.05, classes=("yes", "no", "N/A"))
    found = combined(frame)
    assert found.verdict.startswith("900 votes") and np.mean(labels(found.table) == truth) > 0.97
    count = int((frame.vote == "N/A").sum())
    wide = combine_raters(read(frame.pivot(index="item", columns="rater", values="vote")), ["r0", "r1", "r2"])
    assert f"{count} cells with 'N/A'" in repaired(wide)
    assert f"{count} rows" in repaired(combined(frame.replace("N/A", "NA")))


def test_skipped_items_are_no_wrong_votes():
    frame, _ = votes(wrong=0.1)
    is_skipped = np.random.default_rng(1).random(len(frame)) < 0.2
    found = combined(frame.assign(vote=frame.vote.mask(is_skipped, "N/A")))
    assert found.classes == ("bad", "good") and f"{is_skipped.sum()} cells with 'N/A'" in repaired(found)
    assert all(noise.overall_rate == pytest.approx(0.1, abs=0.05) for noise in found.raters.values())


def test_no_name_decides_a_tie():
    frame, _ = votes(each=2)
    tied = frame.groupby("item").vote.nunique().to_numpy() == 2
    for name in ("bad", "poor"):
        found = combined(frame.replace("bad", name), method="majority")
        assert np.array_equal(np.isnan(found.table.Y), tied) and f"{tied.sum()} items with a tie" in repaired(found)
        assert found.shares().label_shares.sum() == pytest.approx(1)


@pytest.mark.parametrize("method", RATER_METHODS)
@pytest.mark.slow
def test_raters_who_nearly_always_give_one_class(method):
    rates = []
    for seed in range(5):
        frame = votes(seed, 3000)[0].assign(vote=np.where(np.random.default_rng(seed).random(9000) < 0.002, "x", "ok"))
        found = combined(frame, method=method)
        rates += [(noise.overall_rate, noise.overall_interval[1]) for noise in found.raters.values()]
        assert "of the votes are 'ok', so chance alone" in found.verdict
    assert np.mean(rates, axis=0)[0] == pytest.approx(0.002, abs=0.002) and np.max(rates) < 0.015


@pytest.mark.parametrize(
    "n_raters, n_classes, reason", [(40, 1000, "the limit is 500"), (20_000, 3, "numbers the votes")]
)
def test_what_is_too_large_is_refused_before_it_takes_memory(n_raters, n_classes, reason):
    rows = np.arange(20_000)
    cells = np.column_stack([rows // 4, rows % n_raters, rows // 4 % n_classes]).astype(float)
    data = Table.from_numpy(Domain([*map(ContinuousVariable, COLUMNS.values())]), cells)
    tracemalloc.start()
    with pytest.raises(ValueError, match=reason):
        combine_raters(data, **COLUMNS)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6


@pytest.mark.parametrize("decimals", [0, 2])
def test_numeric_ratings_are_told_what_to_do(decimals):
    frame = votes()[0].assign(vote=np.random.default_rng(0).uniform(0, 5000, 1200).round(decimals))
    with pytest.raises(ValueError, match="If they are ratings.*Discretize"):
        combine_raters(read(frame))


def test_each_question_has_its_own_consensus():
    frame, truth = two_questions()
    found = combine_questions(read(frame), question="asked", **COLUMNS)
    assert list(found) == list(truth) == [var.name for var in found.table.domain.class_vars]
    for name, own in truth.items():
        assert found[name].verdict == combined(frame[frame.asked == name]).verdict and not found[name].warnings
        assert np.mean(labels(found.table, name) == own) > 0.98
    assert found.agreements.get_column("Question").tolist() == ["fair"] * 4 + ["fluent"] * 4
    assert str(combine_questions(read(frame))) == str(found)
    with pytest.raises(ValueError, match="several questions, which 'asked' tells apart"):
        combined(frame)
    wide = frame.pivot(index=["item", "asked"], columns="rater", values="vote").reset_index()
    assert str(combine_questions(read(wide), ["r0", "r1", "r2"], item="item", question="asked")) == str(found)


def test_a_second_round_is_no_second_question():
    frame = pd.concat([votes()[0].assign(round="first"), votes()[0].assign(round="second")])
    assert not guess_form(read(frame)).form.question and combined(frame).verdict.startswith("1,200 votes")


def test_each_question_has_its_own_answers():
    frame, truth = two_questions()
    frame["gold"] = [truth[name][item - 100] for name, item in zip(frame.asked, frame["item"], strict=True)]
    found = combine_questions(read(frame), question="asked", verified="gold", **COLUMNS)
    assert all((labels(found.table, name) == own).all() for name, own in truth.items())


@pytest.mark.parametrize("join", ["; ".join, "|".join, ", ".join, "\n".join, as_json])
def test_each_tag_is_a_yes_or_a_no(join):
    frame, truth = tagged(join=join)
    found = combine_questions(read(frame))
    assert list(found) == list(truth) and all(one.verdict.startswith("600 votes") for one in found.values())
    assert all(np.mean(labels(found.table, tag) == own) > 0.97 for tag, own in truth.items())
    with pytest.raises(ValueError, match="lists of tags.*tags=True"):
        combined(frame)


def test_pythons_lists_are_tags_unless_oranges_reader_cuts_them():
    frame, truth = tagged(join=repr)
    assert list(combine_questions(table_from_frame(frame))) == list(truth)
    with pytest.raises(ValueError, match="cut short.*CSV File Import"):
        combine_questions(read(frame), tags=True, **COLUMNS)


@pytest.mark.parametrize(
    "names",
    [
        ["Yes, definitely", "Yes, somewhat", "No"],
        ["Yes", "Yes, but late", "No", "No, never"],
        [f"{size}, {colour}" for size in "SML" for colour in "rgb"],
        ["tench, Tinca tinca", "goldfish, Carassius auratus", "hen"],
        ["1,5", "2,5", "1", "2"],
        ["[0, 10)", "[10, 20)", "(20, 30]"],
    ],
)
def test_names_of_classes_are_not_taken_for_tags(names):
    assert not holds_tags(names)


def test_label_issues_checks_one_tag_at_a_time():
    rng, names = np.random.default_rng(0), np.array(["a", "b", "c"])
    truth = np.eye(3, dtype=bool)[rng.integers(3, size=500)] | (rng.random((500, 3)) < 0.3)
    given = truth.copy()
    given[(flipped := np.flatnonzero(truth[:, 1])[:40]), 0] ^= True
    frame = pd.DataFrame(np.repeat(truth, 3, axis=1) * 2.5 + rng.normal(size=(500, 9))).add_prefix("x")
    data = read(frame.assign(tags=["; ".join(rng.permutation(names[row])) for row in given]))
    data = as_target(data, data.domain["tags"])
    with pytest.warns(UserWarning, match="lists of tags"):
        assert (mend_labels(data).Y == data.Y).all()
    issues = find_label_issues(data, tag="a")
    assert np.isin(np.argsort(-issues.get_column("Suspicion"))[:40], flipped).sum() >= 35
    mended = mend_labels(data, tag="b")
    assert mended.domain.class_var.name == "tags: b" and np.sum(truth[:, 1] != mended.Y) <= 2
    with pytest.raises(ValueError, match="no tag 'd'"):
        find_label_issues(data, tag="d")
