import numpy as np
import openpyxl
import pandas as pd
import pytest
from Orange.data import DiscreteVariable, Domain, StringVariable, Table

from orangecontrib.labelnoise.answers.listing import answers_table, lines_of
from orangecontrib.labelnoise.answers.log import AnswerLog
from orangecontrib.labelnoise.answers.sheets import COMMENT, sheet_table
from orangecontrib.labelnoise.answers.sources import take_in
from orangecontrib.labelnoise.answers.storage import stored_log
from orangecontrib.labelnoise.answers.workbook import Sheet, read_sheet, write_workbook
from orangecontrib.labelnoise.core.features.rows import UNCHECKED
from orangecontrib.labelnoise.core.truth.record import BY_FIX
from orangecontrib.labelnoise.tables.answers.answer_column import NO_CLASS, NOT_SURE
from orangecontrib.labelnoise.tables.answers.row_keys import row_keys
from tests.answers.test_redaction import reopened, without
from tests.answers.worlds import World, index_of
from tests.data import add_column, blobs, with_ids

ROWS = np.array([40, 3, 27, 9, 20])


def whole_sheet(index, rows):
    return sheet_table(index, rows, {*index.fingerprint.columns, *index.fingerprint.question.columns})


def filled(index, answers, name="sheet", rows=ROWS):
    table = whole_sheet(index, rows[: len(answers)]).copy()
    with table.unlocked():
        table.metas[:, -2] = answers
    return Sheet(name, table)


def taken(index, *sheets, log=None):
    """One after another."""
    log, notes = (log or AnswerLog()).on(index), []
    for sheet in sheets:
        log, notes = take_in(log, [sheet], {})
    return log, " ".join(notes)


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize("id_column", ["id", ""])
@pytest.mark.parametrize("read", [read_sheet, lambda path: Sheet("batch", Table(str(path)))])
def test_a_batch_goes_through_a_spreadsheet_and_comes_back(tmp_path, iris, suffix, id_column, read):
    index, path = index_of(with_ids(iris), id_column), tmp_path / f"batch.{suffix}"
    frame = pd.concat(whole_sheet(index, ROWS).to_pandas_dfs(), axis=1)
    frame["Answer"] = ["IRIS-SETOSA ", "", "Not sure", "iris-virginica", "tulip"]
    frame[COMMENT] = ["", "too dark", "", "", ""]
    (frame[::-1].to_csv if suffix == "csv" else frame[::-1].to_excel)(path, index=False)
    found, notes = taken(index, read(path), log=AnswerLog().on(index).answered(np.array([9]), 0, BY_FIX))
    assert found.answers[ROWS].tolist() == [0, UNCHECKED, NOT_SURE, 0, UNCHECKED]
    assert "'tulip' in row 2" + " (id r20)" * bool(id_column) in notes and found.conflicts == {9: (0, 2)}
    assert lines_of(found)[0].query("comment != ''")[["row", "comment"]].to_numpy().tolist() == [[3, "too dark"]]
    assert stored_log(taken(index, read(path), log=found)[0]) == stored_log(found)


@pytest.mark.parametrize(
    "classes", [("NA", "EU", "None"), ("2020-01", "2020-02", "2021-01"), ("1", "01", "1.0"), ("=a", "a,b", "TRUE")]
)
def test_the_workbook_keeps_odd_classes_and_texts(tmp_path, classes):
    plain, path = blobs(60, n_classes=3), tmp_path / "sheet.xlsx"
    data = Table.from_numpy(Domain(plain.domain.attributes, DiscreteVariable("y", classes)), plain.X, plain.Y)
    index = index_of(add_column(data, StringVariable("text"), [f"=SUM({row})" for row in range(60)], meta=True))
    write_workbook(path, whole_sheet(index, ROWS), ["text"], classes, {})
    book = openpyxl.load_workbook(path)
    page, choices = book.worksheets
    assert [cell.value for cell in page[1]][:4] == ["text", "y", "Answer", COMMENT] and page.max_row == 6
    assert (page["A2"].value, page["A2"].data_type, page["C2"].number_format) == ("=SUM(40)", "s", "@")
    (rule,) = page.data_validations.dataValidation
    assert (str(rule.sqref), rule.formula1) == ("C2:C6", "Classes!$A$1:$A$5")
    for row in range(1, 6):
        page.cell(row + 1, 3, choices.cell(row, 1).value).data_type = "s"
    book.save(path)
    for sheet in (read_sheet(path), Sheet("sheet", Table(str(path)))):
        found, notes = taken(index, sheet)
        assert (found.answers[ROWS].tolist(), notes) == ([0, 1, 2, NOT_SURE, NO_CLASS], "")


def test_typed_classes_that_orange_misreads(tmp_path):
    plain, path = blobs(60), tmp_path / "sheet.csv"
    for classes, warning in ((("2020-01", "2020-02"), ""), (("NA", "EU"), "Open Sheet")):
        index = index_of(
            Table.from_numpy(Domain(plain.domain.attributes, DiscreteVariable("y", classes)), plain.X, plain.Y)
        )
        pd.concat(filled(index, classes).table.to_pandas_dfs(), axis=1).to_csv(path, index=False)
        assert taken(index, read_sheet(path))[0].answers[ROWS[:2]].tolist() == [0, 1]
        found, notes = taken(index, Sheet("sheet", Table(str(path))))
        assert found.answers[ROWS[:2]].tolist() == [UNCHECKED if warning else 0, 1] and warning in notes


def test_the_latest_returned_answer_wins():
    index = World().index()
    first, second = filled(index, ["no"], "first"), filled(index, ["yes"], "second")
    for sheets in ([first, second, first], [second, first], [first, filled(index, ["yes"], "first"), first]):
        assert taken(index, *sheets)[0].answers[40] == 0
    log = take_in(AnswerLog().on(index), [first, second], {})[0]
    assert stored_log(take_in(log, [first, second], {})[0]) == stored_log(log)


@pytest.mark.parametrize("is_known", [True, False])
@pytest.mark.parametrize("has_id", [True, False])
def test_a_sheet_from_another_table_or_question_is_refused(is_known, has_id):
    world = World(has_id=has_id)
    log = AnswerLog().on(world.index()) if is_known else None
    for other, words in ((world.changed(origin=1), "another table"), (world.changed(question=1), "It asks about")):
        found, notes = taken(other.index(), filled(world.index(), ["no"] * 5), log=log)
        assert not len(found.entries) and words in notes


@pytest.mark.parametrize("is_known", [True, False])
@pytest.mark.parametrize("has_id", [True, False])
def test_a_sheet_comes_back_after_rows_were_added_and_sorted(is_known, has_id):
    world = World(has_id=has_id)
    later = world.changed(rows=tuple(range(80))[::-1], model=1, renamed=frozenset(["yes", "x0"] * is_known))
    log = AnswerLog().on(world.index()) if is_known else None
    found, notes = taken(later.index(), filled(world.index(), ["no", "yes", "yes", "no", "yes"]), log=log)
    assert (found.answers[79 - ROWS].tolist(), notes) == ([0, 1, 1, 0, 1], "")


@pytest.mark.parametrize("columns", [["id", "x1", "x2"], ["x0", "x1", "x2", "x3"]])
def test_a_sheet_finds_its_rows_by_what_it_shows_once_their_hashes_fail(tmp_path, columns):
    world, path = World(), tmp_path / "sheet.csv"
    frame = pd.concat(sheet_table(index := world.index(), ROWS, columns).to_pandas_dfs(), axis=1)
    frame.assign(Answer="yes").to_csv(path, index=False)
    log, later = AnswerLog().on(index), without(world.table()[:4:-1], "x4")
    found = taken(index_of(later), read_sheet(path), log=log)[0]
    assert sorted(59 - np.flatnonzero(found.answers == 1)) == [9, 20, 27, 40]
    assert (found.on(index).answers[ROWS] == 1).all()
    assert not len(taken(index_of(without(World(origin=1).table(), "x4")), read_sheet(path), log=log)[0].entries)


def test_a_withdrawn_sheet_stays_withdrawn_while_its_rows_come_and_go():
    world = World()
    sheet, log = filled(world.index(), ["yes"] * 5), AnswerLog().on(world.index())
    log = taken(world.changed(rows=world.rows[::-1]).index(), sheet, log=log)[0].withdrawn(np.arange(5))
    for rows in (world.rows[:30], world.rows):
        found, _ = taken(world.changed(rows=rows).index(), sheet, log=reopened(log))
        assert len((log := found).entries) == 5 and (found.answers == UNCHECKED).all()


def test_answers_to_rows_that_are_away_wait_for_them():
    world = World()
    sheet, log = filled(world.index(), ["yes"] * 5), AnswerLog().on(world.index())
    found, _ = taken(world.changed(rows=tuple(range(30))).index(), sheet, log=log)
    assert (found.on(world.index()).answers[ROWS] == 1).all()
    assert len(taken(world.index(), sheet, log=found)[0].entries) == 5


def test_a_key_that_was_dragged_down_a_column_is_named():
    index = World().index()
    sheet = filled(index, ["yes"] * 2)
    with sheet.table.unlocked():
        sheet.table.metas[1, -3] = sheet.table.metas[0, -3].replace("-40", "-41")
    found, notes = taken(index, sheet)
    assert np.flatnonzero(found.answers >= 0).tolist() == [40] and "damaged 'Row key' in row 3" in notes


@pytest.mark.parametrize("columns", [["id"], ["x0", "x1", "x2", "x3", "x4", "x5", "y"]])
def test_a_sheet_of_format_3_and_one_without_keys(columns):
    data = with_ids(blobs(60)) if columns == ["id"] else blobs(60)
    keys = [f"k{key:016x}" for key in row_keys(data, columns, columns, by_id=columns == ["id"])[ROWS].tolist()]
    plain = add_column(data[ROWS], StringVariable("Answer"), ["1"] * 5, meta=True)
    for table in (plain, add_column(plain, StringVariable("Row key"), keys, meta=True)):
        assert (taken(index_of(data), Sheet("old", table))[0].answers[ROWS] == 1).all()
        assert "another table" in taken(index_of(with_ids(blobs(60, seed=1))), Sheet("old", table))[1] or columns != [
            "id"
        ]


def test_the_list_of_answers_can_be_taken_in_elsewhere():
    index = World().index()
    found, _ = taken(
        index,
        filled(index, ["no", "yes"]),
        log=AnswerLog().on(index).answered(np.array([40, 7]), [1, NO_CLASS], BY_FIX),
    )
    np.testing.assert_array_equal(
        taken(index, Sheet("list", answers_table(found, found.answers)))[0].answers, found.answers
    )
