"""Our own outputs, fed to a consensus, give what the votes alone give."""

import numpy as np
import pytest
from Orange.data import DiscreteVariable, Table
from Orange.data.io import CSVReader

from orangecontrib.labelnoise import Audit, LabelNoise, combine_questions, combine_raters
from orangecontrib.labelnoise.lab.ground_truth import with_ground_truth
from orangecontrib.labelnoise.tables.answers.answer_column import with_applied_answers
from orangecontrib.labelnoise.tables.outputs import with_metas
from orangecontrib.labelnoise.tables.own_columns import own_columns
from orangecontrib.labelnoise.tables.two_class import as_target
from orangecontrib.labelnoise.votes.guessing import guess_form
from tests.exports import read, tagged, votes

FRAME, TRUTH = votes(n_items=150, wrong=0.15)
SIZE = (np.random.default_rng(1).normal(size=150) + 2 * (TRUTH == "good")).round(2)
WIDE = FRAME.pivot(index="item", columns="rater", values="vote").assign(size=SIZE)
RATERS = ["r0", "r1", "r2"]


def audited(data, count=30):
    audit = Audit(as_target(data, data.domain["r0"]))
    rows = audit.next_rows(count)
    audit.answer(rows, TRUTH[rows])
    return audit


def issues(data):
    return with_metas(audited(data).issues, [(DiscreteVariable("Selected", ("No", "Yes")), np.arange(150) % 2)])


def consensus(data):
    return with_applied_answers(combine_raters(data, RATERS).table, np.where(np.arange(150) < 9, 0, -1))


JOBS = {
    "issues": issues,
    "mended": lambda data: audited(data).mended(),
    "continued": lambda data: Audit(audited(data).data).mended(),
    "all answered": lambda data: audited(data, 150).mended(),
    "consensus": consensus,
    "noise": lambda data: with_ground_truth(as_target(data, data.domain["r0"]), LabelNoise(0.1)).data,
}


def names(data):
    return {var.name for var in (*data.domain.variables, *data.domain.metas)}


def through_a_file(data, folder):
    CSVReader.write_file(path := str(folder / "plain.csv"), data, with_annotations=False)
    return Table(path)


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize("has_namesakes", [False, True])
def test_no_added_column_gets_a_role(job, has_namesakes, tmp_path):
    rng = np.random.default_rng(2)
    namesakes = {name: rng.random(150).round(2) for name in ("Answer", "Suspicion", "Votes", "Selected", "Changed by")}
    data = read(WIDE.assign(**namesakes) if has_namesakes else WIDE)
    output = JOBS[job](data)
    added = names(output) - names(data)
    for table in output, through_a_file(output, tmp_path):
        assert own_columns(table) == added
        found = combine_raters(table, RATERS, method="majority")
        assert {var.name for var in found.table.domain.attributes} == names(data) - {*RATERS}
        assert sorted(guess_form(table).form.raters) == RATERS


def test_a_consensus_is_no_rater_and_no_vote_unless_it_is_chosen(tmp_path):
    first = combine_raters(read(WIDE), RATERS)
    assert combine_raters(first.table).verdict == first.verdict
    assert "by 4 raters" in combine_raters(first.table, [*RATERS, "Consensus"]).verdict
    plain = through_a_file(first.table, tmp_path)
    assert "'Confidence'" in combine_raters(plain).repairs[-1]
    assert "Votes" in map(str, combine_raters(plain, RATERS, features=["Votes"]).table.domain.attributes)

    data = read(tagged()[0].pivot(index="item", columns="rater", values="vote").fillna("none"))
    tags = combine_questions(data, RATERS, tags=True).table
    for table in tags, through_a_file(tags, tmp_path):
        form = guess_form(table).form
        assert sorted(form.raters) == RATERS and form.tags


@pytest.mark.parametrize("name", ["Answer", "Selected", "Suspicion", "Old label", "Votes", "Flipped"])
def test_a_users_column_with_such_a_name_keeps_its_role(name):
    long = read(FRAME.rename(columns={"vote": name, "rater": "Changed by"}))
    form = guess_form(long).form
    assert (form.item, form.rater, form.label) == ("item", "Changed by", name)
    assert name in guess_form(read(WIDE.rename(columns={"r0": name}))).form.raters


def test_the_features_beside_a_consensus_are_no_raters():
    flags = np.random.default_rng(3).integers(2, size=(3, 150))[:, FRAME["item"] - 100]
    table = combine_raters(read(FRAME.assign(a=flags[0], b=flags[1], c=flags[2]))).table
    assert not guess_form(table).form.is_complete


def test_a_users_answers_stay_the_votes_beside_ours(tmp_path):
    long = read(FRAME.rename(columns={"vote": "Answer"}))
    audit = Audit(as_target(long, long.domain["Answer"]))
    unanswered = audit.mended()
    audit.answer(np.arange(30), np.repeat(TRUTH, 3)[:30])
    for table in unanswered, audit.issues, audit.mended():
        form = guess_form(through_a_file(table, tmp_path)).form
        assert (form.item, form.rater, form.label, form.question) == ("item", "rater", "Answer", "")
