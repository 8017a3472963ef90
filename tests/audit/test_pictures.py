"""From a folder of pictures to a mended folder."""

import base64
import shutil
from io import BytesIO

import numpy as np
import pandas as pd
import pytest
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, StringVariable, Table
from PIL import Image

from orangecontrib.labelnoise import Audit, read_pictures
from orangecontrib.labelnoise.audit.opening import evidence_of_labels
from orangecontrib.labelnoise.tables import pictures
from orangecontrib.labelnoise.tables.splits import splits_and_classes
from tests.audits import column
from tests.data import add_column
from tests.items import SHAPES, drawing, files_in, picture_tree

WRONG = {f"train/{shape}/0.png" for shape in SHAPES}


@pytest.fixture
def tree(tmp_path):
    return picture_tree(tmp_path / "shapes")


def paths(audit, rows=slice(None)):
    return audit.table.get_column("path")[rows].tolist()


def with_paths(cells, origin=""):
    (variable := StringVariable("path")).attributes.update(type="image", origin=origin)
    domain = Domain([], DiscreteVariable("y", ("a", "b")), [variable])
    labels = np.arange(len(cells)) % 2
    return Table.from_numpy(domain, np.empty((len(cells), 0)), labels, np.array(cells, dtype=object)[:, None])


def encoded(picture, kind="PNG", **options):
    picture.save(stream := BytesIO(), kind, **options)
    return stream.getvalue()


@pytest.mark.parametrize(
    "folders, expected",
    [
        ("cat dog", ":cat :dog"),
        ("train/3 test/3 Val/4", "train:3 test:3 Val:4"),
        ("cat/train cat/test dog/train", "train:cat test:cat train:dog"),
        ("set/train/a/images set/train/b/images set/test", "train:a train:b test:"),
        ("seg_train/x/a seg_test/x/b", "seg_train:a seg_test:b"),
        ("train bus test", ":train :bus :test"),
        ("pets/cat pets/dog plants/rose", ":pets/cat :pets/dog :plants/rose"),
    ],
)
def test_which_folders_are_splits_and_which_classes(folders, expected):
    found = splits_and_classes([path.split("/") for path in folders.split()])
    assert " ".join(":".join(pair) for pair in found) == expected


def test_the_pixels_find_the_wrong_labels(tree):
    audit = Audit(data := read_pictures(tree))
    assert data.domain.class_var.values == SHAPES and data.domain["split"].values == ("test", "train")
    assert set(paths(audit, column(audit, "Suspicion").argsort()[-3:])) == WRONG
    assert audit.mended().domain.attributes == () and str(audit.overview()) == "Nothing found."
    assert "no_signal" in [warning.code for warning in Audit(data, image="").noise.warnings]


def test_an_embedding_is_used_in_place_of_the_pixels(tree):
    data = read_pictures(tree)
    for place, values in enumerate(np.random.default_rng(0).normal(size=(50, len(data)))):
        data = add_column(data, ContinuousVariable(f"n{place}"), values)
    assert len(Audit(data).evidence.training.encoder.features) == 50


def test_classes_that_carry_their_split_are_one_class_and_keep_their_answers(tree):
    """As Import Images names them. An earlier release took answers such as "test/box" for them."""
    data = read_pictures(tree)
    labels, names = pd.factorize(pd.Series(data.get_column("path")).str.rpartition("/")[0], sort=True)
    domain = Domain([], DiscreteVariable("category", list(names)), [data.domain["path"]])
    data = Table.from_numpy(domain, data.X, labels, data.metas[:, :1])
    data = add_column(data, ContinuousVariable("n0"), np.random.default_rng(0).normal(size=len(data)))
    audit = Audit(data)
    assert audit.target.values == SHAPES and audit.evidence.dataset.split.name == "split"
    assert set(paths(audit, np.flatnonzero(audit.mended(0.5).Y != audit.table.Y))) <= WRONG
    earlier = Audit.from_evidence(evidence_of_labels(data, None))
    earlier.answer([0, 80], ["train/disc", "test/wedge"])
    assert Audit(data, log=earlier.log).answers[[0, 80]].tolist() == [1, 2]


def test_resized_and_re_encoded_copies_are_found_and_the_mended_folder_is_new(tree, tmp_path):
    shutil.copy(tree / "train/box/1.png", tree / "test/box/same.png")
    Image.open(tree / "train/box/2.png").resize((100, 100)).save(tree / "test/box/large.jpg", quality=70)
    Image.open(tree / "train/disc/3.png").convert("L").save(tree / "train/box/grey.bmp")
    before, audit = files_in(tree), Audit(read_pictures(tree))
    assert {*paths(audit, audit.overview()["conflicts"].rows)} == {"train/disc/3.png", "train/box/grey.bmp"}
    audit.answer([paths(audit).index("train/box/0.png"), paths(audit).index("test/box/5.png")], ["disc", "no class"])

    assert audit.save_pictures(tmp_path / "mended", drop=["leaks", "conflicts"]) == []
    after, record = files_in(tmp_path / "mended"), pd.read_csv(tmp_path / "mended/labels.csv").dropna(subset="new path")
    gone = {"train/box/1.png", "train/box/2.png", "train/box/grey.bmp", "test/box/5.png"}
    assert files_in(tree) == before and set(record.path) == set(before) - gone
    assert {new: before[old] for old, new in zip(record.path, record["new path"], strict=True)} | {
        "labels.csv": after["labels.csv"]
    } == after
    assert record.set_index("path")["new path"]["train/box/0.png"].startswith("train/disc/0")
    assert len(read_pictures(tmp_path / "mended")) == len(record)


def test_nothing_is_overwritten_or_put_among_the_originals(tree, tmp_path):
    audit, before = Audit(read_pictures(tree)), files_in(tmp_path)
    (tmp_path / "link").symlink_to(tree)
    for target, cause in (tree, "already"), (tree / "new", "among the original"), (tmp_path / "link/new", "among"):
        with pytest.raises(ValueError, match=cause):
            audit.save_pictures(target)
    with pytest.raises(ValueError, match="was not saved"):
        audit.save_pictures(tmp_path / "no/such/place")
    with pytest.raises(ValueError, match="no column of pictures"):
        Audit(Table("iris")).save_pictures(tmp_path / "iris")
    assert files_in(tmp_path) == before


def test_no_class_name_leads_out_of_the_new_folder(tree, tmp_path):
    data = read_pictures(tree)
    domain = Domain([], DiscreteVariable("label", ("../../up", "A:b", "con")), data.domain.metas)
    Audit(Table.from_numpy(domain, data.X, data.Y, data.metas)).save_pictures(tmp_path / "new")
    assert {path.name for path in tmp_path.iterdir()} == {"shapes", "new"} and len(files_in(tmp_path / "new")) == 151
    assert {path.name for path in (tmp_path / "new/test").iterdir()} == {"__", "A_b", "_con"}


def test_an_unreadable_file_is_named_and_stops_nothing(tree, tmp_path):
    (tree / "train/box/7.png").write_bytes((tree / "train/box/7.png").read_bytes()[:200])
    (tree / "train/box/notes.txt").write_text("")
    (tree / "train/box/._7.png").write_text("")
    data = read_pictures(tree)
    (tree / "test/disc/4.png").unlink()
    audit = Audit(data)
    assert paths(audit, audit.overview()["unreadable"].rows) == ["test/disc/4.png", "train/box/7.png"]
    assert all(name in " ".join(audit.noise.repairs) for name in ("train/box/7.png", "notes.txt"))
    assert audit.save_pictures(tmp_path / "new") == [str(tree / "test/disc/4.png")]


def test_a_folder_without_classes_is_refused(tree):
    with pytest.raises(ValueError, match="25 pictures in 0 class folders. Choose a folder"):
        read_pictures(tree / "train/box")


def test_deep_transparent_and_turned_pictures_look_as_they_should():
    plain = np.tile(np.arange(0, 256, 17, dtype=np.uint8), (8, 1))
    ink = np.zeros((8, 16, 4), dtype=np.uint8)
    ink[..., 3] = 255 - plain
    (exif := Image.Exif())[0x0112] = 3
    for content in (
        encoded(Image.fromarray(plain.astype(np.uint16) * 4)),
        encoded(Image.fromarray(plain.astype(np.float32) / 255), "TIFF"),
        encoded(Image.fromarray(ink)),
        encoded(Image.fromarray(plain[::-1, ::-1]), exif=exif),
    ):
        np.testing.assert_allclose(np.asarray(pictures.decoded(content, 100))[..., 0], plain, atol=1)


def test_data_addresses_are_pictures(tmp_path):
    rng = np.random.default_rng(0)
    contents = [encoded(drawing(SHAPES[row % 2], rng)) for row in range(40)]
    audit = Audit(with_paths([f"data:image/png;base64,{base64.b64encode(one).decode()}" for one in contents]))
    assert audit.noise.n_disputed < 4 and audit.save_pictures(tmp_path / "new") == []
    assert (tmp_path / "new/b/2.png").read_bytes() == contents[1]


@pytest.mark.parametrize(
    "cell, origin",
    [
        ("file://host/share/{}.png", ""),
        ("FILE:////host/share/{}.png", ""),
        ("\\\\host\\share\\{}.png", ""),
        ("//host/share/{}.png", "/here"),
        ("{}.png", "\\\\host\\share"),
        ("{}.png", "file://host/share"),
        ("HTTP://host/{}.png", ""),
        ("{}.png", "https://host"),
    ],
)
def test_nothing_on_the_network_is_even_looked_at(cell, origin, monkeypatch):
    read = []
    monkeypatch.setattr(pictures, "_read", lambda source, _folder: read.append(source) or (b"", b""))
    audit = Audit(data := with_paths([cell.format(row) for row in range(20)], origin))
    assert not any(read) and "on the network: 20 pictures" in " ".join(audit.noise.repairs)
    Audit(data, folder="\\\\host\\share")
    assert any(read) == ("share" in cell + origin)
