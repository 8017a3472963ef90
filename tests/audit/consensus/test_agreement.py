from itertools import permutations

import krippendorff
import numpy as np
import pandas as pd
import pytest
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table
from sklearn.metrics import cohen_kappa_score

from orangecontrib.labelnoise import combine_raters
from orangecontrib.labelnoise.votes.agreement import WEIGHTED
from tests.data import codes
from tests.exports import read

ALPHA, PERCENT, FLEISS, GWET, COHEN = (
    "Krippendorff's alpha",
    "Percent agreement",
    "Fleiss' kappa",
    "Gwet's AC1",
    "Cohen's kappa",
)
NAN = np.nan
# Krippendorff's example of four observers and twelve units, which Gwet's package irrCAC uses too
OBSERVERS = np.transpose(
    [
        [1, 2, 3, 3, 2, 1, 4, 1, 2, NAN, NAN, NAN],
        [1, 2, 3, 3, 2, 2, 4, 1, 2, 5, NAN, 3],
        [NAN, 3, 3, 3, 2, 3, 4, 2, 2, 5, 1, NAN],
        [1, 2, 3, 3, 2, 4, 4, 1, 2, 5, 1, NAN],
    ]
)


def combined(cells, scale="nominal"):
    names = [f"r{index}" for index in range(cells.shape[1])]
    data = Table.from_numpy(Domain([*map(ContinuousVariable, names)]), cells.astype(float))
    return combine_raters(data, names, method="majority", scale=scale)


def measures(found):
    table = found.agreements
    assert [var.name for var in table.domain.attributes] == ["Value", "Low", "High"]
    plain = {weighted: name for name, weighted in WEIGHTED.items()}
    return {plain.get(name, name): row for name, row in zip(table.get_column("Measure"), table.X, strict=True)}


def graded(seed, n_items, n_raters, shares=(0.2,) * 5, slip=0.4, blanks=0.2):
    """Raters are off by one grade."""
    rng = np.random.default_rng(seed)
    truth = rng.choice(len(shares), size=(n_items, 1), p=shares)
    cells = truth + rng.choice([-1, 0, 1], (n_items, n_raters), p=[slip / 2, 1 - slip, slip / 2])
    return np.where(rng.random(cells.shape) < blanks, NAN, cells.clip(0, len(shares) - 1))


@pytest.mark.parametrize(
    "scale, expected",
    [
        ("nominal", {PERCENT: 0.818, ALPHA: 0.743, FLEISS: 0.761, GWET: 0.775}),
        ("ordinal", {PERCENT: 0.975, ALPHA: 0.815, FLEISS: 0.865, GWET: 0.914}),
    ],
)
def test_the_published_example(scale, expected):
    found = measures(combined(OBSERVERS, scale))
    assert {name: figures[0] for name, figures in found.items()} == pytest.approx(expected, abs=5e-4)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("scale", ["nominal", "ordinal"])
def test_independent_packages_agree(seed, scale):
    cells = graded(seed, 60, 4)
    assert combined(cells, scale).agreement == pytest.approx(krippendorff.alpha(cells.T, level_of_measurement=scale))
    both, weights = cells[~np.isnan(cells[:, :2]).any(axis=1), :2], "quadratic" if scale == "ordinal" else None
    kappa = cohen_kappa_score(*both.T, weights=weights)
    assert measures(combined(cells[:, :2], scale))[COHEN][0] == pytest.approx(kappa)
    core = combined(cells, scale).rater_agreement.core
    assert {pair.raters: pair.kappa.value for pair in core.by_pair}[0, 1] == pytest.approx(kappa)
    for label, alpha in enumerate(core.by_class):
        assert alpha.value == pytest.approx(krippendorff.alpha(np.where(np.isnan(cells), NAN, cells == label).T))


@pytest.mark.parametrize("scale, distance", [("nominal", np.not_equal), ("ordinal", lambda a, b: (a - b) ** 2 / 4)])
def test_repeats_are_compared_only_with_other_raters(scale, distance):
    frame = pd.DataFrame(np.random.default_rng(0).integers([20, 4, 3], size=(150, 3)), columns=["i", "r", "v"])
    by_item = [
        np.mean([distance(a[:, None], b).mean() for a, b in permutations(own, 2)])
        for _, rows in frame.groupby("i")
        if len(own := [votes.to_numpy() for _, votes in rows.groupby("r").v]) > 1
    ]
    found = combine_raters(read(frame), item="i", rater="r", label="v", scale=scale)
    assert measures(found)[PERCENT][0] == pytest.approx(1 - np.mean(by_item))


@pytest.mark.parametrize(
    "n_items, n_raters, scale, options",
    [
        (40, 2, "nominal", {"blanks": 0}),
        (60, 4, "ordinal", {}),
        (50, 3, "nominal", {"slip": 0.03}),
        (200, 2, "nominal", {"shares": (0.96, 0.04), "slip": 0.06}),
    ],
)
@pytest.mark.slow
def test_the_intervals_hold(n_items, n_raters, scale, options):
    truth = np.array([*measures(combined(graded(10**6, 200_000, n_raters, **options), scale)).values()])[:, 0]
    found = [[*measures(combined(graded(seed, n_items, n_raters, **options), scale)).values()] for seed in range(200)]
    _, low, high = np.moveaxis(found, -1, 0)
    held = ((low <= truth) & (truth <= high)).mean(axis=0)
    assert held.min() >= 0.91 and held.mean() < 0.99, held


def test_grades_that_are_off_by_one():
    cells = graded(0, 400, 3) + 1
    nominal, ordinal = combined(cells), combined(cells, "ordinal")
    assert nominal.agreement < 0.5 and f"{ordinal.agreement:.2f}" in str(nominal.warnings[-1])
    assert "agree well: ordinal Krippendorff's alpha" in ordinal.verdict and "graded_votes" not in codes(ordinal)
    sentence = ordinal.rater_agreement.for_a_paper
    assert "1 < 2 < 3 < 4 < 5" in sentence and f"{ordinal.agreement:.2f} (95% CI" in sentence


def in_words(cells, order):
    places = np.array([order.index(name) for name in ("bad", "fair", "good", "excellent")])[cells.astype(int)]
    return Table.from_numpy(Domain([], [DiscreteVariable(name, order) for name in "ABC"]), cells[:, :0], places)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("n_items", [15, 300])
def test_words_are_grades_in_the_order_of_their_values(seed, n_items):
    cells, order = graded(seed, n_items, 3, shares=(0.25,) * 4, blanks=0), ("bad", "fair", "good", "excellent")
    found = combine_raters(in_words(cells, order), scale="ordinal", method="majority")
    assert found.classes == order and found.agreement == pytest.approx(combined(cells, "ordinal").agreement)


@pytest.mark.parametrize("order", [("excellent", "bad", "fair", "good"), ("bad", "fair", "excellent", "good")])
def test_grades_out_of_order_are_refused(order):
    data = in_words(graded(0, 300, 3, shares=(0.25,) * 4, blanks=0), order)
    with pytest.raises(ValueError, match="suggest '(bad', 'fair', 'good|excellent', 'good', 'fair)'.*order="):
        combine_raters(data, scale="ordinal")
    assert not combine_raters(data).warnings


def test_perfect_agreement_on_few_items_is_not_certain():
    value, low, high = measures(combined(np.repeat(np.arange(20)[:, None] % 2, 2, axis=1)))[COHEN]
    assert value == high == 1 and 0.5 < low < 0.8
