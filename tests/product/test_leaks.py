"""What a saved workflow gives away of a table of people, and that it still opens whole.

In each stored workflow, 55 drawn rows were answered in Label Issues and 6 rows in the other two widgets, all as most
of the raters say. Two rows were ticked, and the first ten lines of a sheet were filled in.
"""

import ast
import base64
import re
import shutil
import zlib
from contextlib import suppress
from xml.etree import ElementTree

import numpy as np
import pytest
from Orange.data import Domain, Table

from orangecontrib.labelnoise.answers.fingerprint import KEY
from orangecontrib.labelnoise.answers.records import packed, unpacked
from orangecontrib.labelnoise.answers.workbook import read_sheet
from orangecontrib.labelnoise.tables.answers.row_keys import content_hashes, row_keys
from tests.answers.worlds import index_of
from tests.canvas import running
from tests.product.test_stored import STORED

PEOPLE = STORED / "people-5.tab"
ANSWERED = {"Label Issues": 55, "Positive-Unlabeled Prior": 6, "Rater Consensus": 6}
TICKED = {"Label Issues": [6, 34], "Rater Consensus": [3, 20]}
ON, OFF = 'enabled="true"', 'enabled="false"'  # a link
pytestmark = pytest.mark.usefixtures("qapp")


def leaks(text):
    """The kinds of things about single people that are in the text, or in whatever is packed into it."""
    people, blobs = Table(str(PEOPLE)), [text.encode()]
    for piece in re.findall(r"[A-Za-z0-9+/]{16,}={0,2}", text):
        with suppress(ValueError, zlib.error):
            blobs.append(base64.b64decode(piece))
            blobs.append(zlib.decompress(blobs[-1]))
    keys, everything = row_keys(people, ["name"], ["name"], by_id=True), b" ".join(blobs)
    cells = np.r_[tuple(content_hashes(people, [name], ["0"]) >> np.uint64(32) for name in ("age", "weight", "town"))]
    filters = [np.unpackbits(np.frombuffer(blob, np.uint8), bitorder="little") for blob in blobs if len(blob) > 400]
    stored_keys = [unpacked(text, KEY)["plain"] for text in re.findall(r'"keys",\d+,"([^"]+)"', text)]
    found = {
        "names": any(name.encode() in everything for name in people.metas[:, :2].flat),
        "hashes of names": any(str(key) in text or any(key in one for one in stored_keys) for key in keys),
        "hashes of cells": any(cell.tobytes() in everything for cell in cells.astype("<u4")),
        "a filter of names": any(bits[keys % len(bits)].mean() > 0.9 and bits.mean() < 0.1 for bits in filters),
    }
    return {kind for kind, is_there in found.items() if is_there}


def decoded(path):
    """The settings of all its widgets."""
    return " ".join(
        repr(ast.literal_eval(item.text) if item.get("format") == "literal" else base64.b64decode(item.text))
        for item in ElementTree.parse(path).iter("properties")
    )


def save(workflow, path):
    workflow["File"].closeContext()
    workflow["File"].context_settings = []  # Orange's own, which would need pickles of variables
    with open(path, "wb") as stream:
        workflow.scheme.save_to(stream, pickle_fallback=True)
    return path


def assert_whole(workflow, n_returned=0):
    assert not workflow.errors()
    for title, count in ANSWERED.items():
        answers, data = workflow[title].shown.audit.answers, workflow[title].data
        majority = sum(data.get_column(f"rater {number}") for number in (1, 2, 3)) >= 2
        assert np.sum(answers >= 0) == np.sum(answers == majority) == count + n_returned * (title == "Label Issues")
    for title, rows in TICKED.items():
        ticked = workflow[title].data.get_column("name")[workflow[title].table.rows.ticks]
        assert set(ticked) == set(Table(str(PEOPLE)).get_column("name")[rows])
    assert workflow["Label Issues"].shown.audit.noise.basis == "checked"


def test_the_search_finds_what_format_5_gave_away():
    assert len(leaks(decoded(STORED / "people-5.ows"))) == 4
    assert not leaks(decoded(STORED / "people-6.ows") + decoded(STORED / "people-7.ows"))
    keys = index_of(Table(str(PEOPLE)), "name").fingerprint.keys
    assert leaks(f'["keys",1,"{packed(keys)}"]') == {"hashes of names"}


@pytest.mark.parametrize("version", [5, 6, 7])
def test_a_workflow_opens_whole_and_is_saved_without_a_leak(tmp_path, version):
    """The table is in another order each time. Format 5 could also do without a column at the same time."""
    people, path = Table(str(PEOPLE)), shutil.copy(STORED / f"people-{version}.ows", tmp_path)
    domain = Domain(people.domain.attributes[version == 5 :], people.domain.class_var, people.domain.metas)
    people.transform(domain)[::-1].save(str(tmp_path / PEOPLE.name))
    with running(path) as workflow:
        assert_whole(workflow)
        save(workflow, path := tmp_path / "again.ows")
    assert not leaks(decoded(path))
    people.transform(domain)[np.r_[80:160, :80]].save(str(tmp_path / PEOPLE.name))
    with running(path) as workflow:
        workflow["Label Issues"].colleagues.status.read.emit(read_sheet(STORED / f"people-sheet-{version}.xlsx"))
        workflow.finish()
        assert_whole(workflow, 10)
        assert not leaks(decoded(save(workflow, path)))


def test_a_workflow_that_is_saved_without_its_table_loses_the_leak_and_nothing_else(tmp_path):
    shutil.copy(PEOPLE, tmp_path)
    (path := tmp_path / "off.ows").write_text((STORED / "people-5.ows").read_text().replace(ON, OFF))
    with running(path) as workflow:
        assert workflow["Label Issues"].data is None
        save(workflow, path)
    assert not leaks(decoded(path))
    path.write_text(path.read_text().replace(OFF, ON))
    with running(path) as workflow:
        assert_whole(workflow)
