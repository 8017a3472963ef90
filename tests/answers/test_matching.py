import numpy as np
import pytest
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, StringVariable, Table
from Orange.preprocess import Normalize

from orangecontrib.labelnoise import Audit
from orangecontrib.labelnoise.answers.comparison import ABSENT, CHANGED, DUPLICATE, FOUND, OTHER_TABLE
from orangecontrib.labelnoise.answers.draws import confirmed
from orangecontrib.labelnoise.answers.log import OTHER_QUESTION, AnswerLog
from orangecontrib.labelnoise.core.truth.record import BY_FIX
from orangecontrib.labelnoise.tables.answers.row_keys import id_candidates, row_keys
from tests.answers.worlds import KINDS, World, index_of
from tests.data import add_column, blobs, relabel, table, with_ids

ROWS = [2, 9, 17, 30, 44, 51]


def answered(data, rows=ROWS):
    return AnswerLog().on(index_of(data)).answered(np.array(rows), np.array(rows) % 2, BY_FIX)


def states(log):
    return log.entries["state"].tolist()


def given(log):
    return log.entries["last"]["answer"].tolist()


def matched(log, data):
    """The rows that the answers are about, or would be if the user confirmed them; and their states."""
    log = log.on(index_of(data))
    return confirmed(log, log.to_confirm, 0).rows.tolist(), set(states(log))


@pytest.mark.parametrize("has_id", [True, False])
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "change",
    [
        *({"renamed": frozenset(names)} for names in (["fraud"], ["yes"], ["no", "yes"], ["id"], ["x0"])),
        {"renamed": frozenset(["fraud", "no", "yes", "id", "x0", "x3"])},
        {"model": 1},
        {"edits": frozenset([9])},
        {"rows": tuple(range(70))},
    ],
)
def test_one_change_strands_no_answer(kind, has_id, change):
    world = World(kind, has_id)
    log = answered(world.table()).on(world.changed(**change).index())
    assert (log.rows.tolist(), set(states(log)), given(log)) == (ROWS, {FOUND}, [row % 2 for row in ROWS])
    assert not log.is_relabeled.any()


@pytest.mark.parametrize("kind, has_id", [("numbers", False), *((kind, True) for kind in KINDS)])
@pytest.mark.parametrize("renamed", [["fraud"], ["no", "yes"], ["yes"], ["id", "x0"]])
def test_a_rename_beside_a_sort_and_an_edit(kind, has_id, renamed):
    world = World(kind, has_id)
    later = world.changed(rows=world.rows[::-1], renamed=frozenset(renamed), edits=frozenset([2]))
    log = answered(world.table()).on(later.index())
    assert (log.rows.tolist(), given(log)) == ([59 - row for row in ROWS], [row % 2 for row in ROWS])
    assert set(states(log)) == {FOUND}


def test_exchanged_names_of_classes_are_followed():
    data = blobs(60)
    swapped = Table.from_numpy(Domain(data.domain.attributes, DiscreteVariable("y", ("1", "0"))), data.X, data.Y)
    assert given(answered(data).on(index_of(swapped))) == [row % 2 for row in ROWS]


@pytest.mark.parametrize("kind", KINDS)
def test_another_table_with_the_same_ids_is_asked_about_whatever_its_seed(kind):
    log = answered(World(kind).table())
    for origin in range(1, 40):
        assert matched(log, World(kind, origin=origin).table()) == (ROWS, {OTHER_TABLE})


@pytest.mark.parametrize("numbering", ["id", "#"])
def test_the_same_numbers_and_sorted_labels_do_not_make_it_the_same_table(numbering):
    first, second = (
        add_column(relabel(blobs(60, seed), np.arange(60) // 30), ContinuousVariable(numbering), range(60), meta=True)
        for seed in (0, 1)
    )
    assert FOUND not in matched(answered(first), second)[1]


def test_rows_that_were_numbered_anew_go_by_their_values():
    data = blobs(60)
    assert matched(answered(with_ids(data)), with_ids(data[np.delete(np.arange(60), 44)])) == (
        [2, 9, 17, 30, -1, 50],
        {FOUND, ABSENT},
    )


def test_an_id_that_has_gone_to_another_row_is_asked_about():
    data = with_ids(blobs(60))
    with (other := data.copy()).unlocked():
        other.X[9] = 0
    log = answered(data).on(index_of(other))
    assert states(log) == [FOUND, CHANGED, FOUND, FOUND, FOUND, FOUND]
    assert confirmed(log, log.to_confirm, 0).answers[9] == 1


def test_a_rare_event_is_not_another_rare_event_renamed():
    rng, x = np.random.default_rng(0), blobs(400)
    fraud, churn = (
        Table.from_numpy(Domain(x.domain.attributes, DiscreteVariable(name, "01")), x.X, rng.random(400) < 0.02)
        for name in ("fraud", "churn")
    )
    assert matched(answered(fraud), churn)[1] == {OTHER_QUESTION}


def test_equal_rows_keep_their_own_answers_and_are_asked_about_once_they_move():
    titanic = Table("titanic")
    log = answered(titanic)
    assert matched(log, titanic.copy()) == (ROWS, {FOUND})
    assert matched(log, titanic[::-1])[1] == {DUPLICATE}


def test_transformed_features_are_asked_about_or_found(heart):
    assert matched(answered(heart), Normalize()(heart)) == (ROWS, {FOUND})
    assert matched(answered(data := blobs(60)), Normalize()(data)) == (ROWS, {OTHER_TABLE})


def test_half_of_a_real_table_takes_no_answers_of_the_other_half(heart, iris):
    """Less iris's equal rows, and zoo's second 'frog', whose name is its ID."""
    zoo = Table("zoo")[np.delete(np.arange(101), 26)]
    for data in (heart, iris[np.delete(np.arange(150), [9, 34, 142])], Table("titanic"), zoo):
        for seed in range(10):
            first, second = np.array_split(np.random.default_rng(seed).permutation(len(data)), 2)
            assert FOUND not in matched(answered(data[first], range(50)), data[second])[1]


def test_a_filter_keeps_the_answers_of_a_real_table(heart):
    log = answered(heart, range(0, 303, 3))
    for seed, size in enumerate([1, 3, 10, 30, 100, 250]):
        kept = np.r_[3, 4 + np.random.default_rng(seed).permutation(299)[: size - 1]]
        assert (log.on(index_of(heart[kept])).answers >= 0).tolist() == (kept % 3 == 0).tolist()


def test_a_unique_feature_is_offered_as_the_id():
    data = add_column(blobs(60), ContinuousVariable("record"), np.arange(60)[::-1])
    assert id_candidates(data) == ["record"]
    assert index_of(data, "record").name_of(0) == "record 59"


def test_an_id_that_two_rows_come_to_share_recognises_neither():
    data = with_ids(blobs(12))
    before, now = (row_keys(one, ["id"], ["id"], by_id=True) for one in (data, data[[0, 0, 1]]))
    assert np.isin(now, before).tolist() == [False, False, True]


def test_a_table_of_nothing_but_texts_can_be_sorted():
    data = World("text", has_id=False).table()
    data = data.transform(Domain([], data.domain.class_var, [StringVariable("x0")]))
    assert matched(answered(data), data[::-1]) == ([59 - row for row in ROWS], {FOUND})


def test_a_table_of_few_values_that_was_numbered_anew_gets_no_wrong_answer():
    x = np.random.default_rng(0).integers(2, size=(1000, 6))
    data, kept = table(x[:, 1:], x[:, 0]), np.delete(np.arange(1000), 800)
    log = answered(with_ids(data), range(1000)).on(index_of(with_ids(data[kept])))
    assert (kept[log.rows] == np.arange(1000))[log.rows >= 0].all() and len(log.to_confirm) == 999


def test_a_table_of_sorted_columns_may_lose_one_but_not_be_sorted_within_them():
    titanic = Table("titanic")
    log, narrow = answered(titanic), Domain(titanic.domain.attributes[:2], titanic.domain.class_var)
    assert matched(log, titanic.transform(narrow)) == (ROWS, {FOUND})
    first = np.flatnonzero(titanic.X[:, 0] == titanic.X[0, 0])
    assert FOUND not in matched(log, titanic[np.r_[first[::-1], len(first) : len(titanic)]])[1]


def test_a_script_hashes_no_row_until_its_log_leaves_the_table():
    audit = Audit(blobs(200))
    audit.answer(audit.next_rows(60), "1")
    assert audit.noise.basis == "checked" and "fingerprint" not in vars(audit.index)
    assert np.sum(Audit(audit.table[::-1], log=audit.log).answers == 1) == 60
