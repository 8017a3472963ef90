import numpy as np
import pytest
from Orange.data import DiscreteVariable

from orangecontrib.labelnoise import Audit, combine_raters
from orangecontrib.labelnoise.answers.log import AnswerLog
from orangecontrib.labelnoise.audit.consensus.export_audits import ExportAudits
from tests.audit.consensus.test_consensus import NAMES, audit_of, wide, with_gold
from tests.data import add_column, holds, with_ids
from tests.exports import read, tagged, two_questions


def sharing_a_blind_spot(n_items=600):
    """All three raters miss the same 40% of the true 'yes'."""
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=n_items)
    seen = truth * (rng.random(n_items) > 0.4)
    votes = seen[:, None] ^ (rng.random((n_items, 3)) < 0.05)
    half = DiscreteVariable("half", ("first", "second"))
    return add_column(wide(votes * 1.0), half, np.arange(n_items) >= n_items / 2, meta=True), truth


def test_votes_alone_give_no_true_share():
    data, truth = sharing_a_blind_spot()
    estimate = combine_raters(data).shares(by="half")
    assert estimate.label_shares[1] < truth.mean() - 0.15
    for part in estimate, *estimate.groups.values():
        assert part.basis == "none" and part.intervals.round(9).tolist() == [[0, 1], [0, 1]]
    assert np.isnan(estimate.to_table().get_column("True share").astype(float)).all()
    assert "not measured" in estimate.verdict and not estimate.warnings


def test_answered_items_narrow_what_is_possible():
    data, truth = sharing_a_blind_spot()
    answered = with_gold(data, {row: NAMES[truth[row]] for row in range(300)})
    estimate, proven = combine_raters(answered, verified="gold").shares(by="half"), truth[:300].sum() / 600
    np.testing.assert_allclose(estimate.intervals[1], [proven, proven + 0.5])
    np.testing.assert_allclose(estimate.groups["first"].intervals[1], truth[:300].mean())
    assert [part.basis for part in (estimate, *estimate.groups.values())] == ["none", "checked", "none"]


def test_the_audit_of_a_consensus_measures_it_as_any_other_labels():
    data, truth = sharing_a_blind_spot()
    is_wrong, shares, rates = truth != combine_raters(data).table.Y, [], []
    for seed in range(12):
        audit = audit_of(data, seed=seed)
        for goal in ("fix", "measure", "measure"):
            rows = audit.next_rows(50, goal)
            audit.answer(rows, np.take(NAMES, truth[rows]))
        assert audit.shares().basis == audit.noise.basis == "checked"
        shares.append(audit.shares().intervals[1])
        rates.append(audit.noise.overall_interval)
    for intervals, true in ((shares, truth.mean()), (rates, is_wrong.mean())):
        assert sum(holds(one, true) for one in intervals) >= 10 and np.ptp(intervals, axis=1).mean() < 0.17


def test_ties_items_without_votes_and_items_of_no_class_are_measured_too():
    held = []
    for seed in range(12):
        rng = np.random.default_rng(seed)
        truth, is_junk = (rng.random(500) < 0.3).astype(int), rng.random(500) < 0.05
        votes = np.where(rng.random((500, 2)) < 0.3, np.nan, truth[:, None] ^ (rng.random((500, 2)) < 0.2))
        consensus = combine_raters(with_ids(wide(votes)), seed=seed)
        assert "without a vote and" in consensus.repairs[-1] and "with a tie" in consensus.repairs[-1]
        audit = consensus.audit()
        rows = audit.next_rows(120)
        audit.answer(rows, np.where(is_junk, "no class", np.take(NAMES, truth))[rows])
        audit, labels = consensus.audit(log=audit.log), consensus.table.Y
        is_wrong = (labels != truth)[~np.isnan(labels) & ~is_junk]
        assert audit.noise.basis == audit.shares().basis == "checked" and np.isnan(labels[rows]).any()
        shares = audit.shares().intervals[1]
        held.append([holds(audit.noise.overall_interval, is_wrong.mean()), holds(shares, truth[~is_junk].mean())])
    assert np.sum(held, axis=0).min() >= 10


def test_gold_answers_measure_once_they_are_said_to_be_random():
    data, truth = sharing_a_blind_spot()
    consensus = combine_raters(with_gold(data, {row: NAMES[truth[row]] for row in range(0, 600, 4)}), verified="gold")
    assert consensus.audit().noise.basis == "none"
    noise = consensus.audit(sampled="random").noise
    assert noise.basis == "checked" and holds(noise.overall_interval, np.mean(truth != combine_raters(data).table.Y))


def test_its_tables_are_those_of_any_audit():
    data, truth = sharing_a_blind_spot()
    audit = audit_of(data)
    rows = audit.next_rows(60)
    audit.answer(rows, np.take(NAMES, truth[rows]))
    assert (audit.mended().Y[rows] == truth[rows]).all() and "P(wrong)" in audit.issues.domain
    assert Audit(audit.data).noise.overall_interval == pytest.approx(audit.noise.overall_interval, abs=0.03)


def test_a_consensus_with_one_class_is_settled_and_not_measured():
    votes = np.zeros((90, 3))
    votes[[0, 1, 2], [0, 1, 2]] = 1
    audit = audit_of(wide(votes))
    with pytest.raises(ValueError, match="No two items have a different consensus.*Settle"):
        audit.next_rows(10)
    audit.answer(audit.next_rows(10, "fix"), "yes")
    assert np.flatnonzero(audit.consensus().table.Y).tolist() == [0, 1, 2]


@pytest.mark.parametrize("export", [tagged, two_questions])
@pytest.mark.parametrize("taken_back", ["undone", "withdrawn"])
def test_an_answer_that_was_taken_back_stays_away_while_another_question_is_shown(export, taken_back):
    frame, (first, second, *_) = export()
    votes = ExportAudits(read(frame), {})

    def sent(question, log):
        return votes.questions(votes.audit(question, log)).table.Y

    before, audit = sent(second, AnswerLog()), votes.audit(first, AnswerLog())
    audit.answer(0, NAMES[1 - int(before[0, 0])])
    assert np.argwhere(sent(second, audit.log) != before).tolist() == [[0, 0]]
    log = audit.log.undone() if taken_back == "undone" else audit.log.withdrawn(np.array([0]))
    for question in (second, first, second):
        np.testing.assert_array_equal(sent(question, log), before)
