"""Sheets as colleagues really send them back."""

import errno
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from Orange.data import ContinuousVariable, StringVariable, Table

from orangecontrib.labelnoise import Audit
from orangecontrib.labelnoise.answers.listing import answers_table, lines_of
from orangecontrib.labelnoise.answers.log import AnswerLog
from orangecontrib.labelnoise.answers.sheets import sheet_table
from orangecontrib.labelnoise.answers.sources import take_in
from orangecontrib.labelnoise.answers.workbook import CUT_HERE, LONGEST_CELL, Sheet, read_sheet, write_workbook
from tests.answers.test_redaction import reopened
from tests.answers.test_sheets import ROWS, filled, taken, whole_sheet
from tests.answers.worlds import World, index_of
from tests.core.features.test_groups import patients
from tests.data import add_column, blobs, relabel

SENT = np.random.default_rng(0).permutation(60)[:40]


def frame_of(index, rows=SENT, columns=None):
    """A sheet in which each row is answered by whether its number is odd."""
    table = whole_sheet(index, rows) if columns is None else sheet_table(index, rows, columns)
    frame = pd.concat(table.to_pandas_dfs(), axis=1).reset_index(drop=True)
    classes = np.array(index.classes)
    labels = {name: classes[index.labels[rows]] for name in index.question.columns if name in frame}
    return frame.assign(Answer=classes[rows % 2], **labels)


def from_a_file(frame, path):
    path.parent.mkdir(exist_ok=True)
    frame.to_csv(path, index=False)
    return read_sheet(path)


def sorted_apart(frame, columns):
    by_answer = frame.sort_values([columns[0], "Answer"], kind="stable").reset_index(drop=True)
    return frame.assign(**{name: by_answer[name] for name in columns})


def is_right(log, items=range(60)):
    return (log.answers == np.array(items) % 2)[log.answers >= 0].all()


def sources(log):
    return lines_of(log)[0]["source"].value_counts().to_dict()


@pytest.mark.parametrize("later", [{}, {"rows": tuple(range(75))[::-1], "edits": frozenset([9])}])
@pytest.mark.parametrize(
    "world, moved",
    [
        (World(), ["id", "Answer"]),
        (World("few values"), ["Answer", "id"]),
        (World("text", has_id=False), ["Answer", "x0"]),
        (World(has_id=False), ["x3", "Answer"]),
        (World(has_id=False), ["Row key"]),
        (World(), ["Answer", "id", "fraud", "x0", "x1", "x2", "x3", "x4"]),
    ],
)
def test_a_sheet_that_was_sorted_in_part_is_refused_and_one_sorted_whole_is_not(tmp_path, world, moved, later):
    frame, log, later = frame_of(world.index()), AnswerLog().on(world.index()), world.changed(**later)
    found, notes = taken(later.index(), from_a_file(sorted_apart(frame, moved), tmp_path / "a.csv"), log=log)
    assert not len(found.entries) and "only some columns are sorted" in notes
    found, notes = taken(later.index(), from_a_file(frame.sort_values(moved[0]), tmp_path / "a.csv"), log=log)
    assert (np.sum(found.answers >= 0), notes) == (40, "") and is_right(found, later.rows)


@pytest.mark.parametrize("moved", [["Answer", "fraud"], ["Answer", "x1"], ["x0", "x1", "x2", "Answer"]])
def test_so_is_one_that_shows_only_a_few_values(tmp_path, moved):
    index = World("few values", has_id=False).index()
    found, notes = taken(index, from_a_file(sorted_apart(frame_of(index), moved), tmp_path / "a.csv"))
    assert not len(found.entries) and "only some columns are sorted" in notes


def test_two_lines_that_changed_places_show_and_the_ids_are_the_way_out(tmp_path):
    frame = frame_of(index := World().index(), columns=["id"])
    frame.loc[[0, 1], ["id", "Answer"]] = frame.loc[[1, 0], ["id", "Answer"]].to_numpy()
    assert "Its column 'id' does not fit" in taken(index, from_a_file(frame[1:], tmp_path / "a.csv"))[1]
    found = taken(index, from_a_file(frame.drop(columns="Row key"), tmp_path / "a.csv"))[0]
    assert np.sum(found.answers >= 0) == 40 and is_right(found)


def test_a_list_of_answers_that_was_sorted_in_part_is_refused(tmp_path):
    log = AnswerLog().on(index := World().index()).answered(SENT, SENT % 2)
    frame = answers_table(log, log.answers).to_pandas_dfs()[2].reset_index(drop=True)
    assert "does not fit" in taken(index, from_a_file(sorted_apart(frame, ["Row", "Answer"]), tmp_path / "a.csv"))[1]


def test_edits_in_the_sheet_and_labels_that_were_corrected_meanwhile_are_no_sort(tmp_path):
    data, frame = (world := World()).table(), frame_of(world.index())
    frame.loc[:3, "x0"], frame.loc[5, "id"], frame.loc[:2, "fraud"] = 0, "typo", "yes"
    for table in (data, relabel(data, np.where(np.arange(60) < 30, 1 - data.Y, data.Y))):
        found, notes = taken(index_of(table), from_a_file(frame, tmp_path / "a.csv"), log=AnswerLog().on(world.index()))
        assert (np.sum(found.answers >= 0), notes) == (40, "") and is_right(found)


def test_two_colleagues_files_with_one_name_are_two_sources_and_a_corrected_one_is_not(tmp_path):
    frame = frame_of(index := World().index())
    other, row = frame.assign(Answer=["not sure", "no", "yes", *frame["Answer"][3:]]), SENT[5]
    other.loc[5, "Answer"] = index.classes[1 - row % 2]
    ann, bob = (from_a_file(one, tmp_path / name / "rows.csv") for name, one in (("ann", frame), ("bob", other)))
    log = taken(index, ann, bob)[0]
    assert sources(log) == {"rows": 40, "rows #2": 40} and row in log.conflicts
    log, notes = taken(index, from_a_file(frame, bob.path), log=reopened(log))
    assert sources(log) == {"rows": 40, "rows #2": 40} and not log.conflicts and is_right(log)
    assert "'rows #2' has replaced" in notes
    others = np.setdiff1d(np.arange(60), SENT)
    log = taken(index, from_a_file(frame_of(index, others), bob.path), log=log)[0]
    assert sources(log) == {"rows": 40, "rows #2": 40, "rows #3": 20}


def test_connected_sheets_with_one_name_keep_their_sources_when_one_leaves():
    index = World().index()
    ann, bob = filled(index, ["no"] * 5), filled(index, ["no"] * 4 + ["yes"])
    log = take_in(AnswerLog().on(index), [ann, bob], {})[0]
    for sheets in ([bob], [bob, ann]):
        log = take_in(reopened(log).on(index), sheets, {})[0]
        assert len(log.entries) == 10 and log.conflicts == {ROWS[4]: (1, 0)}
    assert sources(taken(index, ann, filled(index, ["yes"] * 5))[0]) == {"sheet": 5, "sheet #2": 5}
    corrected = taken(index, ann, bob)[0]
    assert (sources(corrected), corrected.answers[ROWS[4]], corrected.conflicts) == ({"sheet": 5}, 1, {})


def test_a_connected_sheet_does_not_overrule_a_later_file_each_time_it_comes(tmp_path):
    connected = filled(index := World().index(), ["yes"], rows=np.array([40]))
    log = taken(index, connected, from_a_file(frame_of(index, np.array([40])), tmp_path / "later.csv"))[0]
    assert taken(index, connected, log=reopened(log))[0].answers[40] == 0


def test_a_failed_save_leaves_the_old_sheet_whole(tmp_path, monkeypatch):
    def fill_the_disk(self, content):
        with self.open("wb") as stream:
            stream.write(content[:100])
        raise OSError(errno.ENOSPC, "No space left on device")

    (path := tmp_path / "sheet.xlsx").write_text("a colleague's work")
    monkeypatch.setattr(Path, "write_bytes", fill_the_disk)
    with pytest.raises(ValueError, match="was not saved: No space left"):
        write_workbook(path, whole_sheet(World().index(), ROWS), [], ("no", "yes"), {})
    assert [one.read_text() for one in tmp_path.iterdir()] == ["a colleague's work"]


@pytest.mark.parametrize(
    "encoding, separator, decimal, title",
    [("cp1252", ";", ",", ""), ("utf-16", "\t", ".", ""), ("utf-8-sig", ",", ".", "Checked, by Renée\r\n\r\n")],
)
def test_a_sheet_that_excel_saved_as_text(tmp_path, encoding, separator, decimal, title):
    frame, path = frame_of(index := World().index()), tmp_path / "sheet.txt"
    frame.loc[:9, "Comment on the answer"] = comment = "déjà vu; à vérifier, très légèrement\nabîmé"
    frame.loc[39, "Answer"] = "perhaps"
    text = frame.to_csv(index=False, sep=separator, decimal=decimal, lineterminator="\r\n")
    path.write_bytes((title + text).encode(encoding))
    log, notes = taken(index, read_sheet(path))
    assert np.sum(log.answers >= 0) == 39 and is_right(log) and comment in log.texts
    assert f"'perhaps' in row {43 if title else 41}" in notes


def test_a_workbook_with_a_title_and_with_another_tab_in_front(tmp_path):
    frame, path = frame_of(index := World().index()), tmp_path / "sheet.xlsx"
    frame.to_excel(path, index=False)
    book = openpyxl.load_workbook(path)
    (page := book.active).insert_rows(1)
    page["A1"] = "Checked in May"
    book.save(path)
    by_orange = Sheet("sheet", Table(str(path)))
    book.create_sheet("Notes", 0).append(["Question", "Answer"])
    book.save(path)
    for sheet in (by_orange, read_sheet(path)):
        log, notes = taken(index, sheet)
        assert (np.sum(log.answers >= 0), notes) == (40, "") and is_right(log)
    book.copy_worksheet(page).title = "Second try"
    book.save(path)
    with pytest.raises(ValueError, match="answers in the tabs 'Sheet1' and 'Second try'"):
        read_sheet(path)


def test_long_numbers_are_text_and_a_cut_cell_says_so(tmp_path):
    ids, path = 4_000_000_000_000_000 + np.arange(60), tmp_path / "sheet.xlsx"
    data = add_column(blobs(60), ContinuousVariable("id"), ids.astype(float), meta=True)
    texts = [f"{row} {'long 😀 ' * 6000 * (row == 3)}" for row in range(60)]
    index = index_of(add_column(data, StringVariable("text"), texts, meta=True))
    assert write_workbook(path, whole_sheet(index, ROWS), ["id", "text"], index.classes, {}) == 1
    book = openpyxl.load_workbook(path)
    _, *lines = book.active.iter_rows()
    assert [line[0].value for line in lines] == [*map(str, ids[ROWS])] and lines[0][5].data_type == "n"
    assert [line[1].value.endswith(CUT_HERE) for line in lines] == (ROWS == 3).tolist()
    assert LONGEST_CELL - 2 < len(lines[1][1].value.encode("utf-16-le")) / 2 <= LONGEST_CELL
    for line in lines:
        line[3].value = "1"
    book.save(path)
    assert (taken(index, read_sheet(path))[0].answers[ROWS] == 1).all()


def test_an_answer_for_a_group_survives_a_sheet_and_the_list_of_answers():
    data, truth = patients(0)
    audit, grouped = Audit(data, groups="patient"), Audit(data, groups="patient")
    sheet = audit.sheet(rows := audit.next_rows(10, "fix"), ["x0"]).copy()
    assert set(sheet.get_column("Asked about")) == {"all 20 rows with this row's patient"}
    with sheet.unlocked():
        sheet.metas[:, -2] = truth[rows].astype(str)
    audit.take_in([Sheet("sheet", sheet)])
    expected = np.where(np.isin(np.arange(1200) // 20, rows // 20), truth, data.Y)
    for other in (Audit(data[::-1], groups=""), grouped):
        assert other.take_in([Sheet("list", audit.listed_answers())]) == []
        np.testing.assert_array_equal(other.mended(None).Y[np.argsort(other.table.ids)], expected)
    grouped.answer(rows[-1], "no class")
    assert len(grouped.mended(None)) == 1180
