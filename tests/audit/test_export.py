"""From a file without a target to the table that the user takes away."""

import numpy as np
import openpyxl
import pandas as pd
import pytest
from Orange.data import Table

from orangecontrib.labelnoise import Audit, combine_raters
from orangecontrib.labelnoise.answers.files import write_table
from orangecontrib.labelnoise.tables.label_column import guess_label, label_candidates, with_label
from tests.audits import tell, work
from tests.data import blobs, codes, flipped


def read(frame, path):
    write_table(path, frame)
    return Table(str(path))


@pytest.fixture
def case():
    """The columns of a file, in an order that Orange does not keep, and the true classes."""
    noisy = flipped(clean := blobs(400, apart=2.5, features=3), (0.15, 0.15))
    columns = {
        "id": [f"r{row}" for row in range(400)],
        "size": noisy.X[:, 0].round(6),
        "verdict": np.array(["no", "yes"])[noisy.Y.astype(int)],
        "count": np.arange(400) * 10**9,
        "note": [f"=é{row}" for row in range(400)],
        "weight": noisy.X[:, 1].round(6),
        "height": noisy.X[:, 2].round(6),
    }
    return pd.DataFrame(columns), clean.Y


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_the_export_has_the_files_columns_in_their_order_and_a_true_status(case, tmp_path, suffix):
    frame, truth = case
    audit = work(Audit(read(frame, tmp_path / f"in.{suffix}"), label="verdict"), truth, ("fix", 20), ("measure", 9))
    junk, unsure = audit.next_rows(2, "measure")
    audit.answer([junk, unsure], ["no class", "not sure"])
    write_table(path := tmp_path / f"out.{suffix}", audit.export())
    saved = (pd.read_csv if suffix == "csv" else pd.read_excel)(path)

    assert list(saved) == [*frame, "verdict (old)", "verdict (status)"]
    pd.testing.assert_frame_equal(saved[list(frame)].drop(columns="verdict"), frame.drop(columns="verdict"))
    assert saved["verdict (old)"].tolist() == frame["verdict"].tolist()
    is_changed, is_answered = saved["verdict"] != frame["verdict"], audit.answers >= 0
    kinds = ["no class", "corrected", "confirmed", "changed on a confirmed suggestion"]
    expected = np.select(
        [np.arange(400) == junk, is_answered & is_changed, is_answered, is_changed], kinds, "unchecked"
    )
    assert saved["verdict (status)"].tolist() == expected.tolist() and {*expected} == {*kinds, "unchecked"}
    assert (saved["verdict"].drop(junk) == "yes").tolist() == (audit.mended().Y == 1).tolist()
    assert suffix == "csv" or openpyxl.load_workbook(path).active["E2"].data_type == "s"


def test_suggestions_that_only_a_stated_noise_implies_are_not_called_confirmed(case, tmp_path):
    statuses = Audit(read(case[0], tmp_path / "in.csv"), label="verdict", noise=0.15).export()["verdict (status)"]
    assert {*statuses} == {"unchecked", "changed on an unconfirmed suggestion"}


def test_a_saved_table_is_known_again_and_a_second_round_keeps_the_first(case, tmp_path):
    frame, truth = case
    first = work(Audit(read(frame, tmp_path / "in.csv"), label="verdict"), truth, ("fix", 15), ("fix", 15)).export()
    again = read(first, tmp_path / "again.csv")
    assert guess_label(again, label_candidates(again)) == "verdict"
    audit = Audit(again, label="verdict")
    assert not [var for var in audit.evidence.training.encoder.features if "verdict" in var.name]
    assert "mended_labels" in codes(audit.noise) and "verdict (old)" in audit.items.influencing

    row = first.index[first["verdict (status)"].str.startswith("changed") & ((first["verdict"] == "yes") == truth)][0]
    second = tell(audit, truth, np.array([row])).export()
    first.loc[row, "verdict (status)"] = "corrected"
    assert list(second) == list(first) and (second.astype(str) == first.astype(str)).all(axis=None)

    votes = first.assign(
        **{f"rater {name}": first["verdict"].sample(frac=1, random_state=name).values for name in range(3)}
    )
    assert not [name for name in combine_raters(read(votes, tmp_path / "votes.csv")).raters if "(old)" in name]


def test_unlabeled_rows_keep_their_blanks_unless_they_were_checked(case, tmp_path):
    frame, truth = case
    frame["verdict"] = np.where(truth * (np.arange(400) % 2), "yes", "")
    audit = Audit(with_label(read(frame, tmp_path / "in.csv"), "verdict"), positive="yes")
    audit.answer([hit := np.flatnonzero((truth == 1) & (frame["verdict"] == ""))[0]], "yes")
    audit.answer([cleared := np.flatnonzero(truth == 0)[0]], "other")
    saved = audit.export()
    assert saved.loc[[hit, cleared], ["verdict", "verdict (old)", "verdict (status)"]].values.tolist() == [
        ["yes", "", "corrected"],
        ["other", "", "confirmed"],
    ]
    assert saved["verdict"].drop([hit, cleared]).tolist() == frame["verdict"].drop([hit, cleared]).tolist()


def test_a_text_that_excel_would_cut_is_refused_and_the_old_file_stays(tmp_path):
    (path := tmp_path / "out.xlsx").write_bytes(b"old")
    with pytest.raises(ValueError, match="Save it as a CSV file"):
        write_table(path, pd.DataFrame({"text": ["x" * 40_000]}))
    assert path.read_bytes() == b"old"


@pytest.mark.parametrize(
    "names, label",
    [
        (["label", "truth", "group"], "label"),
        (["true label", "gpt label", "site"], "gpt label"),
        (["Sentiment", "annotator", "source"], "Sentiment"),
        (["class_id", "Class", "split"], "Class"),
        (["colour", "shape", "poisonous"], "poisonous"),
        (["colour", "poisonous", "gold"], "poisonous"),
    ],
)
def test_the_label_is_guessed_by_its_name_and_else_by_its_place(tmp_path, names, label):
    rng = np.random.default_rng(0)
    columns = {name: rng.choice(["a", "b"], 60) for name in names} | {"rooms": rng.integers(9, size=60)}
    data = read(pd.DataFrame(columns), tmp_path / "in.csv")
    assert guess_label(data, label_candidates(data)) == label


@pytest.mark.parametrize(
    "cells",
    [["0", "1"], ["3", "10", "-1"], ["1", "2", "", "5"], [f"kind {number}" for number in range(120)] + [""]],
    ids=["0 and 1", "whole numbers", "with blanks", "read as text"],
)
def test_a_label_of_any_type_gives_its_classes(tmp_path, cells):
    frame = pd.DataFrame({"label": np.resize(cells, 500), "size": np.linspace(0, 1, 500)})
    data = read(frame, tmp_path / "in.csv")
    assert [var.name for var in label_candidates(data)] == ["label"]
    labeled = with_label(data, "label")
    assert [str(row.get_class()) for row in labeled] == [cell or "?" for cell in frame["label"]]
    assert not data.domain.class_vars and labeled.X.tolist() == data.get_column("size")[:, None].tolist()


def test_measurements_and_a_misread_file_name_the_remedy(tmp_path):
    with pytest.raises(ValueError, match="holds measurements.*Discretize"):
        Audit(Table("housing"), label="MEDV")
    with pytest.raises(ValueError, match="single column.*CSV File Import"):
        Audit(read(pd.DataFrame({"label;text": [f"a;{row}" for row in range(99)]}), tmp_path / "in.xlsx"))
