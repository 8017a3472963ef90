"""A stored log that is damaged gives what it can, names the rest, and is never overwritten."""

import ast
import json
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from Orange.data import Table

from orangecontrib.labelnoise.answers.draws import find_record
from orangecontrib.labelnoise.answers.storage import load_log, stored_log
from tests.answers.test_records import Measured
from tests.answers.worlds import index_of

STORED = Path(__file__).parents[1] / "stored"


def stored_answers(name):
    """Those of the workflow's first widget that has any."""
    items = (item for item in ElementTree.parse(STORED / name).iter("properties") if item.get("format") == "literal")
    return next(filter(None, (ast.literal_eval(item.text).get("answers") for item in items)))


def assert_kept(log, damaged):
    again = load_log(ast.literal_eval(repr(stored_log(log))))
    assert [text for _, text in again.unread] == [damaged] and len(again.entries) == len(log.entries)


@pytest.fixture(scope="module")
def case():
    return Measured()


def test_a_damaged_line_costs_only_what_it_holds(case):
    stored, index, losses = stored_log(case.log), index_of(case.data), set()
    for place, line in enumerate(lines := stored["log"]):
        damaged = stored | {"log": [*lines[:place], line[:-9] + "A" + line[-9:], *lines[place + 1 :]]}
        log = load_log(damaged).on(index)
        ((lost, _),), n_found = log.unread, np.sum(log.answers >= 0)
        assert n_found == np.sum(log.answers == case.truth) and (n_found == 120 or f"{120 - n_found} answers" in lost)
        assert (find_record(log, 0)[1] is None) == ("random draws" in lost)
        assert_kept(log, damaged)
        losses.add(120 - n_found)
    assert losses == {0, 17, 18, 120} and not load_log(stored).unread


@pytest.mark.parametrize(
    "damaged",
    [
        None,
        "text",
        {"log": 5},
        {"log": "[]"},
        {"format": 7, "log": 3},
        {"format": 8, "log": []},
        {"schemes": []},
        {"unread": 1},
    ],
)
def test_a_log_that_is_past_reading_is_kept_as_it_was(damaged):
    log = load_log(damaged)
    assert not len(log.entries) and log.unread[0][0].startswith("everything")
    assert_kept(log, damaged)


@pytest.mark.parametrize("version", [5, 6])
def test_an_earlier_text_that_is_cut_or_has_a_bad_answer(version):
    text, index = stored_answers(f"people-{version}.ows")["log"], index_of(Table(str(STORED / "people-5.tab")))
    whole, parsed = load_log({"log": text}).on(index).answers, json.loads(text)
    cut = text[: text.index(json.dumps(parsed["entries"][30])) + 20]
    parsed["entries"][4][2] = "a class that never was"
    for damaged, count, lost in ((cut, 30, "broken"), (json.dumps(parsed), 54, "1 answer")):
        log = load_log({"log": damaged}).on(index)
        assert np.sum(log.answers >= 0) == np.sum((log.answers == whole) & (whole >= 0)) == count
        assert lost in log.unread[0][0]
        assert_kept(log, {"log": damaged})


def test_a_bad_answer_of_format_3():
    stored = stored_answers("label-issues-3.ows")
    log = load_log(stored | {"entries": [(7, "?"), *stored["entries"][1:]]})
    assert (len(log.entries), log.unread[0][0]) == (len(stored["entries"]) - 1, "1 answer")
