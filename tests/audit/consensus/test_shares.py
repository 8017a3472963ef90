import numpy as np
from Orange.data import DiscreteVariable

from orangecontrib.labelnoise import combine_raters
from tests.audit.consensus.test_consensus import NAMES, audit_of, wide, with_gold
from tests.data import add_column, holds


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
