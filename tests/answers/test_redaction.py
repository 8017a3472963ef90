"""Answers that were saved and opened again, and so have only a salted hash of each row to go by."""

from copy import copy
from itertools import permutations

import numpy as np
import pytest
import scipy.sparse as sp
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, StringVariable, Table
from Orange.preprocess import Normalize

from orangecontrib.labelnoise.answers.comparison import ABSENT, CHANGED, DUPLICATE, FOUND, OTHER_TABLE
from orangecontrib.labelnoise.answers.draws import confirmed
from orangecontrib.labelnoise.answers.log import AnswerLog
from orangecontrib.labelnoise.answers.storage import load_log, stored_log
from tests.answers.test_matching import ROWS, answered, given, matched, states
from tests.answers.worlds import KINDS, World, index_of
from tests.data import add_column, blobs, relabel, with_ids
from tests.data import table as table_of


def reopened(log):
    return load_log(stored_log(log))


def saved(data, rows=ROWS):
    return reopened(answered(data, rows))


def without(data, name):
    domain = data.domain
    return data.transform(
        Domain([var for var in domain.attributes if var.name != name], domain.class_var, domain.metas)
    )


@pytest.mark.parametrize("kind, has_id", [("numbers", False), ("text", False), *((kind, True) for kind in KINDS)])
@pytest.mark.parametrize(
    "change",
    [
        {"renamed": frozenset(["fraud", "no", "yes", "id", "x0", "x3"])},
        {"renamed": frozenset(["no", "yes", "x0"]), "rows": tuple(range(75))[::-1], "model": 1},
        {"rows": (*range(10, 60, 3), *ROWS)},
        {"rows": (70, 71, *range(60))},
    ],
)
def test_unchanged_rows_are_found_wherever_they_are(kind, has_id, change):
    world = World(kind, has_id)
    later = world.changed(**change)
    wider = add_column(later.table(), StringVariable("remark"), ["?"] * len(later.rows), meta=True)
    log = saved(world.table()).on(index_of(wider) if "renamed" not in change else later.index())
    assert ([later.rows[row] for row in log.rows.tolist()], set(states(log))) == (ROWS, {FOUND})
    assert given(log) == [row % 2 for row in ROWS] and not log.is_relabeled.any()


@pytest.mark.parametrize("has_id", [True, False])
@pytest.mark.parametrize("kind", KINDS)
def test_an_edited_row_is_found_in_its_place(kind, has_id):
    """With nothing but a text to go by, it may as well be another row."""
    world = World(kind, has_id)
    log = saved(world.table()).on(world.changed(edits=frozenset([9])).index())
    edited = CHANGED if (kind, has_id) == ("text", False) else FOUND
    assert states(log) == [FOUND, edited, FOUND, FOUND, FOUND, FOUND]
    assert confirmed(log, log.to_confirm, 0).rows.tolist() == ROWS


@pytest.mark.parametrize("has_id", [True, False])
def test_changes_are_followed_one_at_a_time_and_all_at_once_lose_nothing(has_id):
    world = World(has_id=has_id)
    moved = world.changed(rows=world.rows[:1:-1])
    edited = moved.changed(edits=frozenset([9]))
    steps = [moved.table(), edited.table(), last := without(edited.table(), "x2"), last[::-1]]
    log = first = saved(world.table())
    for table in steps:
        log = reopened(found := log.on(index_of(table)))
    assert (found.rows.tolist(), set(states(found))) == ([row - 2 for row in ROWS], {FOUND})
    stranded = first.on(index_of(steps[-1]))
    assert set(states(stranded)) == {ABSENT} and stranded.match(1).missing == ("x2",)
    for kept in (log, reopened(stranded)):
        assert matched(kept, world.table()) == (ROWS, {FOUND})


@pytest.mark.parametrize("has_id", [True, False])
@pytest.mark.parametrize("kind", KINDS)
def test_another_table_gets_no_answer(kind, has_id):
    log = saved(World(kind, has_id).table())
    for origin in range(1, 20):
        other = World(kind, has_id, origin=origin)
        assert FOUND not in matched(log, other.changed(rows=other.rows[:: origin % 3 + 1]).table())[1]
    assert matched(log, other.table()) == (ROWS, {OTHER_TABLE}) or not has_id


def test_rows_of_nothing_but_an_id_are_told_by_their_labels():
    bare = [with_ids(data.transform(Domain([], data.domain.class_var))) for data in (blobs(60), blobs(60, seed=1))]
    assert matched(saved(bare[0]), bare[0][:0:-1]) == ([59 - row for row in ROWS], {FOUND})
    assert matched(saved(bare[0]), bare[1]) == (ROWS, {OTHER_TABLE})


def test_the_same_numbers_and_sorted_labels_do_not_make_it_the_same_table():
    first, second = (
        add_column(relabel(blobs(60, seed), np.arange(60) // 30), ContinuousVariable("#"), range(60), meta=True)
        for seed in (0, 1)
    )
    assert FOUND not in matched(saved(first), second)[1]


def test_rows_that_were_numbered_anew_go_by_their_values():
    data = blobs(60)
    assert matched(saved(with_ids(data)), with_ids(data[np.delete(np.arange(60), 44)])) == (
        [2, 9, 17, 30, -1, 50],
        {FOUND, ABSENT},
    )


def test_a_place_or_an_id_that_has_gone_to_another_row_gets_no_answer():
    data, other = with_ids(blobs(60)), with_ids(blobs(61, seed=1))
    with (replaced := data.copy()).unlocked():
        replaced.X[9] = 0
    assert states(saved(data).on(index_of(replaced))) == [FOUND, CHANGED, FOUND, FOUND, FOUND, FOUND]
    shifted = Table.concatenate([data[np.arange(60) != 51], other[60:]])
    assert matched(saved(data), shifted) == ([*ROWS[:-1], -1], {FOUND, ABSENT})


def test_real_tables(heart):
    titanic = Table("titanic")
    assert matched(saved(titanic), Table.concatenate([titanic, titanic[:9]])) == (ROWS, {FOUND})
    assert matched(saved(titanic), titanic[::-1])[1] == {DUPLICATE}
    assert matched(saved(heart), Normalize()(heart)) == (ROWS, {FOUND})
    assert matched(saved(data := blobs(60)), Normalize()(data)) == (ROWS, {OTHER_TABLE})
    for data in (heart, titanic, Table("zoo")[np.delete(np.arange(101), 26)]):
        for seed in range(5):
            first, second = np.array_split(np.random.default_rng(seed).permutation(len(data)), 2)
            assert FOUND not in matched(saved(data[first], range(50)), data[second])[1]
    log = saved(heart, range(0, 303, 3))
    for seed, size in enumerate([3, 30, 250]):
        kept = np.r_[3, 4 + np.random.default_rng(seed).permutation(299)[: size - 1]]
        assert (log.on(index_of(heart[kept])).answers >= 0).tolist() == (kept % 3 == 0).tolist()


def test_a_column_that_could_be_guessed_has_no_checksum():
    data, rows = blobs(200, features=1), np.arange(200)
    for name, cells in (("constant", rows * 0), ("rare", rows == 77), ("sorted", rows > 90)):
        data = add_column(data, DiscreteVariable(name, ("no", "yes")), cells)
    parts = saved(data).tables[1].parts
    assert [bool(part.in_order or part.pattern) for part in parts[:4]] == [True] + [False] * 3


def test_one_row_has_another_hash_in_another_table(heart):
    assert not np.intersect1d(*(index_of(table).fingerprint.keys["salted"] for table in (heart, heart[1:]))).size


def test_ticks_are_followed_too_and_wait_for_rows_that_are_away(heart):
    ticks = reopened(AnswerLog().on(index_of(heart)).answered(np.array([3, 200])))
    for table in (part := heart[100:], narrow := without(part, "age")):
        ticks = reopened(ticks.on(index_of(table)))
    assert ticks.on(index_of(narrow[::-1])).found_rows.tolist() == [102]
    assert ticks.on(index_of(heart)).found_rows.tolist() == [3, 200]


def with_words(data, words):
    """As Bag of Words does it: a word takes the name of a column, and the rows get new ids."""
    features = [ContinuousVariable(word) for word in words]
    for var in features:
        var.attributes.update({"hidden": True, "bow-feature": True})
    target, *metas = (
        var.renamed(f"{var.name} (1)") if var.name in words else var
        for var in (data.domain.class_var, *data.domain.metas)
    )
    counts = sp.random(len(data), len(words), 0.3, "csr", random_state=len(words))
    return Table.from_numpy(Domain(features, target, metas), counts, data.Y, data.metas)


@pytest.mark.parametrize("store", [copy, reopened])
@pytest.mark.parametrize("has_id", [True, False])
def test_a_bag_of_words_comes_changes_and_goes(store, has_id):
    world = World("text", has_id)
    later = world.changed(rows=tuple(range(70))[::-1])
    for before, after in permutations([(), ("kitten", "x0", "fraud"), ("dog", "id", "x0", "cow")], 2):
        log = store(answered(with_words(world.table(), before)))
        assert matched(log, with_words(later.table(), after)) == ([69 - row for row in ROWS], {FOUND})
        assert "kitten" not in str(stored_log(log)["log"][0])


def test_two_tables_of_few_values_that_are_sorted_and_numbered_alike_are_two():
    def sorted_table(seed):
        x = np.random.default_rng(seed).integers(2, size=(300, 7))
        return with_ids(table_of(x[np.lexsort(x[:, 1:].T), 1:], x[:, 0]))

    log = saved(sorted_table(0), range(0, 300, 5))
    assert all(FOUND not in matched(log, sorted_table(seed))[1] for seed in range(1, 8))
    assert matched(log, sorted_table(0)[::-1])[1] == {FOUND}
