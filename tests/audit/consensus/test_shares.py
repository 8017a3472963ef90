import numpy as np
from Orange.data import DiscreteVariable

from orangecontrib.labelnoise import Audit, combine_raters
from tests.audit.consensus.test_consensus import NAMES, wide, with_gold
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
    assert "check random rows" in estimate.verdict and not estimate.warnings


def test_answered_items_narrow_what_is_possible():
    data, truth = sharing_a_blind_spot()
    answered = with_gold(data, {row: NAMES[truth[row]] for row in range(300)})
    estimate, proven = combine_raters(answered, verified="gold").shares(by="half"), truth[:300].sum() / 600
    np.testing.assert_allclose(estimate.intervals[1], [proven, proven + 0.5])
    np.testing.assert_allclose(estimate.groups["first"].intervals[1], truth[:300].mean())
    assert [part.basis for part in (estimate, *estimate.groups.values())] == ["none", "checked", "none"]


def test_random_answers_on_the_consensus_measure_the_shares():
    data, truth = sharing_a_blind_spot()
    consensus, held = combine_raters(data).table, []
    for seed in range(10):
        audit = Audit(consensus, seed=seed)
        rows = audit.next_rows(100, goal="measure")
        audit.answer(rows, np.take(NAMES, truth[rows]))
        estimate = audit.shares()
        held.append(estimate.basis == "checked" and holds(estimate.intervals[1], truth.mean()))
    assert sum(held) >= 8
