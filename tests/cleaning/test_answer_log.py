import ast

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from Orange.data import Domain, Table
from orangecontrib.labelnoise.cleaning.answer_log import OWN, AnswerLog
from orangecontrib.labelnoise.cleaning.sheets import sheet_table, take_in

from orangecontrib.labelnoise.core.audit.record import BY_FIX
from orangecontrib.labelnoise.core.data.rows import UNCHECKED
from orangecontrib.labelnoise.tables.answer_column import NOT_SURE
from orangecontrib.labelnoise.tables.row_keys import RowIndex
from tests.data import blobs, with_ids

VALUES, N_ROWS = ("0", "1"), 12
WHOLE = blobs(N_ROWS)
ROWS = st.lists(st.integers(0, N_ROWS - 1), unique=True, min_size=1)
STEPS = st.one_of(
    st.tuples(st.just("answer"), st.integers(0, 100), st.sampled_from([0, 1, NOT_SURE])),
    st.tuples(st.just("input"), ROWS, st.sampled_from(["plain", "sparse", "reordered columns"])),
    st.tuples(st.sampled_from(["undo", "save and load", "switch the ID"])),
)


def shaped(rows, form):
    data = with_ids(WHOLE)[rows]
    if form == "reordered columns":
        return data.transform(Domain(data.domain.attributes[::-1], data.domain.class_var, data.domain.metas))
    return data.to_sparse() if form == "sparse" else data


@settings(max_examples=150)
@given(st.lists(STEPS, max_size=25))
def test_no_sequence_of_steps_loses_or_moves_an_answer(steps):
    log, given, rows, id_column = AnswerLog(), [], list(range(N_ROWS)), "id"
    index = RowIndex.of(shaped(rows, "plain"), "y", id_column)
    for kind, *arguments in steps:
        if kind == "answer":
            place, answer = arguments[0] % len(rows), arguments[1]
            log = log.with_entries(
                index.scheme, [(index.keys([place])[0], VALUES[answer] if answer >= 0 else None, None)], OWN, BY_FIX
            )
            given.append((rows[place], answer))
        elif kind == "undo":
            log, _ = log.undone(index)
            present = [turn for turn, (row, _) in enumerate(given) if row in rows]
            given = [entry for turn, entry in enumerate(given) if [turn] != present[-1:]]
        elif kind == "save and load":
            log = AnswerLog.load(ast.literal_eval(repr(log.stored())))
        else:
            rows, id_column = (arguments[0], id_column) if kind == "input" else (rows, "" if id_column else "id")
            index = RowIndex.of(shaped(*arguments) if kind == "input" else index.data, "y", id_column)
        located = log.locate(index, VALUES)
        assert located.answers.tolist() == [dict(given).get(row, UNCHECKED) for row in rows]
        assert (located.n_absent > 0) == any(row not in rows for row, _ in given)
    everything = log.locate(RowIndex.of(shaped(list(range(N_ROWS)), "plain"), "y", None), VALUES)
    assert everything.answers.tolist() == [dict(given).get(row, UNCHECKED) for row in range(N_ROWS)]


def test_equal_rows_do_not_share_an_answer():
    index = RowIndex.of(Table("titanic"), "survived", None)
    log = AnswerLog().with_entries(index.scheme, [(index.keys([3])[0], "no", None)], OWN, BY_FIX)
    assert np.flatnonzero(log.locate(index, ("no", "yes")).answers >= 0).tolist() == [3]


def test_an_id_that_two_rows_come_to_share_recognises_neither():
    index = RowIndex.of(with_ids(WHOLE), "y", "id")
    twice = RowIndex.of(with_ids(WHOLE)[[0, 0, 1]], "y", "")
    assert twice.rows(index.scheme, index.keys([0, 1])).tolist() == [-1, 2]


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize("id_column", ["id", ""])
def test_a_batch_goes_through_a_spreadsheet_and_comes_back(tmp_path, iris, suffix, id_column):
    data, path = with_ids(iris), tmp_path / f"batch.{suffix}"
    index, values = RowIndex.of(data, "iris", id_column), data.domain.class_var.values
    frame = pd.concat(sheet_table(index, np.array([140, 3, 77, 9, 20])).to_pandas_dfs(), axis=1)
    frame["Answer"] = ["IRIS-SETOSA ", "", "Not sure", "iris-virginica", "tulip"]
    (frame[::-1].to_csv if suffix == "csv" else frame[::-1].to_excel)(path, index=False)
    own = AnswerLog().with_entries(index.scheme, [(index.keys([9])[0], "Iris-setosa", None)], OWN, BY_FIX)
    log, strange = take_in(own, Table(str(path)), index, values, data.Y, {})
    located = log.locate(index, values)
    assert located.answers[[140, 3, 77, 9, 20]].tolist() == [0, UNCHECKED, NOT_SURE, 0, UNCHECKED]
    assert strange == ["tulip"] and located.conflicts == {9: (0, 2)}
    assert take_in(log, Table(str(path)), index, values, data.Y, {})[0] == log
