"""Files as people save them, through Orange's readers: the clean file's result, or a message with the remedy."""

import re

import numpy as np
import openpyxl
import pytest
from Orange.data import Domain, Table

from orangecontrib.labelnoise import LabelNoise, NaiveBayesCCCNLearner, estimate_prior
from orangecontrib.labelnoise.lab.ground_truth import with_ground_truth

REMEDY = re.compile("Select Columns|Edit Domain|CSV File Import")
JOBS = {
    "learner": lambda data: NaiveBayesCCCNLearner()(data).noise,
    "prior": lambda data: estimate_prior(data, "Yes"),
    "noise": lambda data: with_ground_truth(data, LabelNoise(0.2)),
}
each_job = pytest.mark.parametrize("job", JOBS.values(), ids=JOBS)


def grid(labels=("No", "Yes")):
    rng = np.random.default_rng(0)
    sick = rng.random(120) < 0.4
    numbers = rng.normal(5, 1, (120, 3)) + 1.5 * sick[:, None]
    rows = [
        [*(f"{x:.2f}" for x in cells), "Zürich" if rng.random() < 0.3 + 0.4 * y else "Genève", labels[int(y)]]
        for cells, y in zip(numbers, sick, strict=True)
    ]
    return [["age", "dose", "größe", "town", "sick"], *rows]


def read(folder, rows, *, separator=",", encoding="utf-8", end="\n", suffix="csv"):
    path = folder / f"{len(list(folder.iterdir()))}.{suffix}"
    if suffix == "xlsx":
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append([float(cell) if re.fullmatch(r"[\d.]+", cell) else cell or None for cell in row])
        book.save(path)
    else:
        path.write_bytes("".join(separator.join(row) + end for row in rows).encode(encoding))
    return Table(str(path))


def with_target(data):
    """What a user does in Select Columns: the labels are the last categorical column."""
    target = [var for var in data.domain.attributes if var.is_discrete][-1]
    return data.transform(Domain([var for var in data.domain.attributes if var != target], target, data.domain.metas))


def figures(result):
    return result.changed if hasattr(result, "changed") else result.to_table().X


def said(job, data):
    try:
        return " ".join(map(str, job(data).warnings))
    except ValueError as error:
        return str(error)


@each_job
@pytest.mark.parametrize(
    "form",
    [{"separator": ";"}, {"separator": "\t"}, {"end": "\r\n"}, {"suffix": "xlsx"}]
    + [{"encoding": encoding} for encoding in ("utf-8-sig", "utf-16", "cp1252")],
    ids=str,
)
def test_another_form_of_the_same_file(tmp_path, job, form):
    clean, other = (job(with_target(read(tmp_path, grid(), **options))) for options in ({}, form))
    np.testing.assert_allclose(figures(other), figures(clean))
    assert not REMEDY.search(" ".join(map(str, other.warnings)))


@each_job
@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_empty_rows(tmp_path, job, suffix):
    rows = grid()
    holed = [*rows[:30], [""] * 5, *rows[30:], [""] * 5]
    clean, other = (job(with_target(read(tmp_path, r, suffix=suffix))) for r in (rows, holed))
    np.testing.assert_allclose(figures(other), figures(clean))


@each_job
def test_a_plain_file_has_no_target(tmp_path, job):
    assert re.search("no target.*Select Columns", said(job, read(tmp_path, grid())))


@each_job
def test_a_file_that_was_read_as_one_column(tmp_path, job):
    assert "CSV File Import" in said(job, read(tmp_path, grid(), separator="#"))


@each_job
def test_several_targets(tmp_path, job):
    data = read(tmp_path, grid())
    two = data.transform(Domain(data.domain.attributes[:3], data.domain.attributes[3:]))
    assert re.search("several targets.*'town' and 'sick'.*Select Columns", said(job, two))


@each_job
@pytest.mark.parametrize("labels", [("0", "1"), ("-1", "1")])
def test_a_numeric_target(tmp_path, job, labels):
    rows = grid(labels)
    rows[0][-1] = "cC#sick"
    assert re.search("'sick' is numeric.*Edit Domain", said(job, read(tmp_path, rows)))


@each_job
def test_a_target_read_as_text(tmp_path, job):
    rows = grid()
    rows[0][-1] = "S#sick"
    assert re.search("'sick', read as text.*Edit Domain", said(job, read(tmp_path, rows)))


@each_job
def test_labels_that_differ_in_case(tmp_path, job):
    rows = grid()
    for row, spelled in zip([row for row in rows if row[-1] == "Yes"], ["yes", "YES", "yes"], strict=False):
        row[-1] = spelled
    clean, other = (job(with_target(read(tmp_path, some))) for some in (grid(), rows))
    np.testing.assert_allclose(figures(other), figures(clean))


@each_job
@pytest.mark.parametrize("columns", [1, 3])
def test_decimal_commas(tmp_path, job, columns):
    rows = [[cell.replace(".", ",") for cell in row[:columns]] + row[columns:] for row in grid()]
    assert re.search("numbers in 'age'.*CSV File Import", said(job, with_target(read(tmp_path, rows, separator=";"))))


@each_job
@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_title_above_the_header(tmp_path, job, suffix):
    data = with_target(read(tmp_path, [["Study of 2026", "", "", "", ""], *grid()], suffix=suffix))
    assert re.search("title.*CSV File Import", said(job, data))


@pytest.mark.parametrize("columns", [slice(None), slice(3, None)], ids=["numbers", "categories"])
def test_a_header_that_was_read_as_a_row_is_refused_and_a_file_without_one_is_not(tmp_path, columns):
    rows = [row[columns] for row in grid()]
    names = [f"Feature {place + 1}" for place in range(len(rows[0]))]
    with pytest.raises(ValueError, match="Row 1 holds the columns' names.*CSV File Import"):
        JOBS["learner"](with_target(read(tmp_path, [names, *rows])))
    assert not REMEDY.search(said(JOBS["learner"], with_target(read(tmp_path, [names, *rows[1:]]))))
