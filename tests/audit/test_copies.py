"""Copies, conflicts and leaks."""

import numpy as np
import pandas as pd
import pytest
from Orange.data import ContinuousVariable, DiscreteVariable, StringVariable, Table

from orangecontrib.labelnoise import Audit
from orangecontrib.labelnoise.tables import copies as copy_search
from orangecontrib.labelnoise.tables.answers.mended_table import is_mended
from tests.audits import column
from tests.data import add_column, blobs, independent, relabel, table
from tests.items import sentences, text_table

N = 300
CHANGES = {
    "exact": str,
    "re-cased": lambda text: f"  {text.upper()} ",
    "prefixed": lambda text: f"RE: fwd: {text}",
    "retyped": lambda text: text[:5] + "x" + text[6:20] + text[21:] + "!",
}


def groups_of(audit):
    members = pd.Series(np.arange(len(audit.table))).groupby(column(audit, "Copy group"))
    return sorted(tuple(rows) for _, rows in members)


def with_copies(change=str, count=10, n_conflicts=4, **metas):
    """Row N + i is a copy of row i, and the first few have the other label."""
    texts, classes = sentences(N)
    labels = np.r_[classes, classes[:count] ^ (np.arange(count) < n_conflicts)]
    return text_table([*texts, *map(change, texts[:count])], labels, **metas)


PAIRS = [(row, N + row) for row in range(10)]


@pytest.mark.parametrize("change", CHANGES)
def test_copies_of_texts_share_a_group_and_a_conflict_holds_a_mistake(change):
    audit = Audit(with_copies(CHANGES[change]))
    assert groups_of(audit) == PAIRS
    p_wrong = column(audit, "P(wrong)")
    assert (p_wrong[:4] + p_wrong[N : N + 4] > (0.999 if change in ("exact", "re-cased") else 0.899)).all()
    assert set(audit.next_rows(6, "fix")) >= set(range(N, N + 4))
    assert [audit.overview()[kind].count for kind in ("conflicts", "copies", "leaks")] == [4, 6, 0]


def test_the_order_of_the_rows_plays_no_part():
    data = with_copies(CHANGES["retyped"])
    order = np.random.default_rng(0).permutation(len(data))
    first, second = Audit(data), Audit(data[order])
    assert sorted(tuple(sorted(order[list(rows)])) for rows in groups_of(second)) == PAIRS
    np.testing.assert_allclose(column(first, "P(wrong)")[order], column(second, "P(wrong)"), atol=0.02)


def test_a_clump_of_many_near_copies_is_one_group():
    texts, classes = sentences(N)
    audit = Audit(text_table([*texts, *(f"{texts[0]} {n}" for n in range(20))], np.r_[classes, [classes[0]] * 20]))
    assert groups_of(audit) == [(0, *range(N, N + 20))]


def test_near_copies_do_not_vouch_for_each_other():
    """Random labels, and each text three times: only its copies could tell a row's label."""
    texts, rng = sentences(200)[0], np.random.default_rng(1)
    varied = [f"{text} {texts[rng.integers(200)].split()[0]}" for text in texts * 3]
    audit = Audit(text_table(varied, np.tile(rng.integers(2, size=200), 3)))
    assert len(groups_of(audit)) == 200 and audit.noise.n_disputed > 0.35 * 600


def test_copies_share_a_fold_with_their_groups():
    audit = Audit(with_copies(CHANGES["retyped"], patient=[f"p{row // 2}" for row in range(N + 10)]), groups="patient")
    folded = audit.evidence.found.folded
    fold = dict(zip(folded.index, folded.fold, strict=True))
    assert all(fold[first] == fold[second] == fold[first ^ 1] for first, second in PAIRS)


@pytest.mark.parametrize("change", ["exact", "retyped"])
def test_an_answer_moves_its_copy_up_and_is_not_assumed_for_it(change):
    data = with_copies(CHANGES[change])
    audit = Audit(data)
    audit.answer([7], "ab"[1 - int(data.Y[7])])
    assert column(audit, "P(wrong)")[N + 7] > 0.89 and not audit.has_answer(N + 7)
    assert np.flatnonzero(audit.mended().Y != data.Y).tolist() == [7]


def test_blanks_are_no_copies_and_both_texts_of_a_pair_must_agree():
    (premises, classes), hypotheses = sentences(N), sentences(N, 1)[0]
    premises[1] = premises[2] = premises[0]
    hypotheses[1] = hypotheses[0].upper()
    premises[5:9] = hypotheses[5:9] = [""] * 4
    assert groups_of(Audit(text_table(premises, classes, hypothesis=hypotheses))) == [(0, 1)]


def test_a_text_that_repeats_by_design_needs_equal_features():
    texts, rng = sentences(100)[0], np.random.default_rng(0)
    aspects = DiscreteVariable("aspect", ("food", "price", "staff"))
    data = add_column(
        text_table([*texts * 3, texts[0]], rng.integers(2, size=301)), aspects, [*np.arange(300) // 100, 0]
    )
    assert groups_of(Audit(data)) == [(0, 300)]


def test_a_few_texts_in_many_rows_are_categories():
    assert groups_of(Audit(text_table(sentences(8)[0] * 25, np.random.default_rng(0).integers(2, size=200)))) == []


def test_a_source_may_differ_between_copies_but_not_most_features():
    data = add_column(with_copies(), DiscreteVariable("source", ("x", "y")), np.arange(N + 10) >= N)
    assert groups_of(Audit(data)) == PAIRS
    for name, values in zip("uvw", np.random.default_rng(0).normal(size=(3, N + 10)), strict=True):
        data = add_column(data, ContinuousVariable(name), values)
    assert groups_of(Audit(data)) == []


@pytest.mark.parametrize("name", ["titanic", "zoo", "few features"])
def test_a_table_of_few_patterns_has_no_copies(name):
    assert groups_of(Audit(independent(2000) if name == "few features" else Table(name))) == []


@pytest.mark.parametrize("change", [np.array, lambda x: x.round(3)], ids=["exact", "rounded"])
def test_copies_among_rows_of_features(change):
    clean = blobs(N)
    data = table(np.vstack([clean.X, change(clean.X[:10])]), np.r_[clean.Y, clean.Y[:10]], numeric=True)
    assert groups_of(Audit(data)) == PAIRS
    assert groups_of(Audit(add_column(data, ContinuousVariable("id"), np.arange(N + 10)))) == PAIRS


def test_nothing_goes_by_default_and_the_export_says_why_each_row_went():
    splits = ["train"] * N + ["test"] * 10
    splits[N + 9] = "train"
    audit = Audit(data := with_copies(part=splits))
    assert len(audit.mended()) == len(data) and set(audit.export()["label (status)"]) == {"unchecked"}

    def gone(*drop):
        frame = audit.export(drop=drop)
        kept = frame.label != ""
        assert audit.mended(drop=drop).ids.tolist() == data.ids[kept].tolist()
        return {status: rows.index.tolist() for status, rows in frame[~kept].groupby("label (status)")}

    assert gone("leaks") == {"removed as a copy of a held-out row": [*range(9)]}
    assert gone("copies") == {"removed as a copy": [4, 5, 6, 7, 8, N + 9]}
    assert gone("conflicts") == {"removed as a copy with another label": [*range(N, N + 4)]}
    assert gone("conflicts", "copies", "leaks") == gone("leaks") | {"removed as a copy": [N + 9]}
    assert is_mended(audit.mended(drop="conflicts")) and not is_mended(audit.mended(drop=["copies", "leaks"]))
    assert not any(finding.count for finding in Audit(audit.mended(drop=["conflicts", "copies"])).overview().values())
    with pytest.raises(ValueError, match="'duplicates' to drop. Use any of 'conflicts'"):
        audit.mended(drop="duplicates")


def test_an_answered_copy_is_the_one_that_stays_and_different_answers_keep_both():
    audit = Audit(data := with_copies(CHANGES["retyped"]))
    audit.answer([N, 1, N + 1], ["a", "a", "b"])
    audit.answer([2], "no class")
    assert set(data.ids) - set(audit.mended(drop="conflicts").ids) == set(data.ids[[0, 2, N + 3]])
    assert audit.checked_labels(drop="conflicts").n_found == audit.status().n_found


def test_copies_in_a_second_table_of_test_rows():
    data = with_copies(CHANGES["prefixed"])
    audit = Audit(data[:N], test=data[N:])
    assert audit.overview()["leaks"].rows.tolist() == [*range(10)] and not audit.overview()["copies"].count
    assert audit.mended(drop="leaks").ids.tolist() == data.ids[10:N].tolist()
    with pytest.raises(ValueError, match="test rows have no column 'text'"):
        Audit(data, test=Table("iris"))


@pytest.mark.parametrize("numeric", [False, True])
def test_short_rows_of_a_dense_bag_of_words_are_no_copies(numeric):
    rng = np.random.default_rng(0)
    x = rng.random((N, 600)) < rng.uniform(0.01, 0.05, (N, 1))
    data = table(np.vstack([x, x[:10]]), rng.integers(2, size=N + 10), numeric=numeric)
    assert groups_of(Audit(data)) == PAIRS


def test_sparse_rows_are_found_among_dense_test_rows():
    assert Audit(blobs(N).to_sparse(), test=blobs(N)[:7]).overview()["leaks"].rows.tolist() == [*range(7)]


def test_a_named_split_without_known_names_trains_on_its_larger_part():
    audit = Audit(with_copies(wave=["2019"] * N + ["2020"] * 10), split="wave")
    assert audit.overview().removals(["leaks"]).popitem()[1].tolist() == [*range(10)]


def test_a_column_that_gives_the_label_away_and_a_row_that_resembles_nothing():
    clean = blobs(N, apart=1.5)
    x = clean.X.copy()
    x[17] += 40
    labels = np.where(np.arange(N) % 8 == 0, 1 - clean.Y, clean.Y)
    data = add_column(relabel(table(x, clean.Y, numeric=True), labels), DiscreteVariable("ward", ("n", "s")), labels)
    audit = Audit(data)
    assert audit.overview().columns == ("ward",) and audit.overview()["outliers"].rows.tolist() == [17]
    assert "ward" in audit.mended().domain and "ward" not in audit.mended(drop="giveaways").domain
    frame = audit.export(drop=["giveaways", "outliers"])
    assert "ward" not in frame and frame["y (status)"][17] == "removed as resembling nothing else"


def test_a_text_in_another_script_resembles_nothing():
    texts, classes = sentences(N)
    texts[3] = "это совсем другой текст на другом языке"
    assert Audit(text_table(texts, classes)).overview()["outliers"].rows.tolist() == [3]


def test_past_the_limit_only_exact_copies_are_sought_and_that_is_said(monkeypatch):
    monkeypatch.setattr(copy_search, "MOST_ITEMS", 100)
    exact, near = Audit(with_copies()), Audit(with_copies(CHANGES["retyped"]))
    assert (groups_of(exact), groups_of(near)) == (PAIRS, [])
    assert any("Only exact copies" in repair for repair in near.noise.repairs)


def test_our_own_column_is_no_group_and_no_feature_in_a_second_round(tmp_path):
    Audit(with_copies()).issues.save(path := str(tmp_path / "issues.tab"))
    again = Audit(add_column(Table(path), StringVariable("other"), [""] * (N + 10), meta=True))
    assert again.evidence.dataset.groups is None and again.overview()["conflicts"].count == 4
