from contextlib import nullcontext

import pytest
from Orange.data import Table

from orangecontrib.labelnoise import LabelNoise, combine_raters, find_label_issues, mend_labels

JOBS = [find_label_issues, mend_labels, LabelNoise(0.1), lambda data: combine_raters(data, ["iris"]).table]


class Documents(Table):
    language = None


@pytest.mark.parametrize("job", JOBS)
def test_the_subclass_and_what_it_holds_are_kept(iris, job):
    documents = Documents.from_table(iris.domain, iris)
    documents.language = "sl"
    assert type(result := job(documents)) is Documents and result.language == "sl"


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize("is_big", [False, True])
def test_writing_to_an_output_never_reaches_the_input(monkeypatch, job, is_big):
    monkeypatch.setattr(Table, "LOCKING", False)
    if is_big:
        monkeypatch.setattr("orangecontrib.labelnoise.tables.outputs.MOST_COPIED_CELLS", 200)
    data = Table("iris")
    with pytest.raises(ValueError, match="read-only") if is_big else nullcontext(), (result := job(data)).unlocked():
        result.X[0, 0] = -1
    assert data.X[0, 0] == 5.1
