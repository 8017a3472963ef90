"""The goal "both", and the status that ends it."""

import numpy as np
import pytest
from Orange.data import Domain, StringVariable, Table

from orangecontrib.labelnoise import Audit, LabelNoise
from tests.audits import anew, is_held, mistakes_left, tell, work
from tests.data import add_column, blobs, by_a_model, flipped, holds, human_labels, relabel


def until_done(audit, truth, step=10, goal="both", **options):
    while not (status := audit.status(goal, **options)).is_done:
        tell(audit, truth, audit.next_rows(step, goal))
    return status


@pytest.mark.parametrize("seed", range(5))
def test_on_clean_iris_it_says_to_stop_within_80_answers(seed):
    iris = Table("iris")
    status = until_done(Audit(iris, seed=seed), iris.Y, step=5)
    assert status.n_checked <= 80 and status.n_found == 0 and status.share.high < 0.1
    assert "no longer pays" in status.advice and status.headline.startswith("No wrong label found")


def test_it_goes_on_while_the_suspects_are_wrong():
    noisy = flipped(clean := blobs(1000, apart=2), (0.2, 0.2))
    status = until_done(audit := Audit(noisy), clean.Y, step=25, margin=0.5)
    assert status.n_found == np.sum((audit.answers >= 0) & (noisy.Y != clean.Y)) > 50
    assert mistakes_left(audit, clean.Y) < 15 and holds(status.n_left[1:], mistakes_left(audit, clean.Y))


@pytest.mark.parametrize("seed", range(3))
def test_changes_that_are_confirmed_and_sure_need_not_all_be_checked(seed):
    noisy = flipped(clean := blobs(8000, seed, apart=3), (0.15, 0.15))
    status = until_done(audit := Audit(noisy), clean.Y, step=50)
    assert status.n_checked <= 600 and mistakes_left(audit, clean.Y) <= min(20, status.n_left.high)


def cases():
    clean = blobs(800, apart=1.5)
    yield flipped(clean, (0.03, 0.03)), clean.Y
    yield relabel(clean.transform(Domain([], clean.domain.class_var)), flipped(clean, (0.1, 0.1)).Y), clean.Y
    yield human_labels(500)
    yield flipped(plain := blobs(1000, apart=3), (0.15, 0.15)), plain.Y


@pytest.mark.parametrize("n_seeds, least", [(15, 0.86), pytest.param(150, 0.92, marks=pytest.mark.slow)])
def test_stopping_when_told_does_not_spoil_the_interval(n_seeds, least):
    held, widths = [], []
    for data, truth in cases():
        first = Audit(data)
        for seed in range(n_seeds):
            status = until_done(audit := anew(first, seed), truth, step=30)
            held.append(is_held(audit, truth))
            widths.append(status.share.high - status.share.low)
    assert np.mean(held) >= least and np.max(widths) < 0.105


def test_the_mix_finds_most_of_what_fixing_finds_and_measures_nearly_as_well():
    data, truth = by_a_model(1500)
    first, found, widths = Audit(data), {}, {}
    for goal, n_seeds in (("fix", 1), ("measure", 4), ("both", 4)):
        audits = [work(anew(first, seed), truth, *[(goal, 20)] * 10) for seed in range(n_seeds)]
        found[goal] = np.mean([audit.noise.n_found for audit in audits])
        widths[goal] = np.mean([np.ptp(audit.noise.overall_interval) for audit in audits])
    assert found["both"] > max(0.6 * found["fix"], 1.5 * found["measure"])
    assert widths["both"] < 1.45 * widths["measure"]


@pytest.mark.parametrize("budget, is_measured", [(30, False), (50, True), (65, True), (120, True)])
def test_a_budget_ends_the_check_with_a_measure_if_it_allows_one(budget, is_measured):
    noisy = flipped(clean := blobs(1000), (0.2, 0.2))
    status = until_done(audit := Audit(noisy, budget=budget), clean.Y, step=5)
    assert (status.n_checked, status.share is not None, bool(status.figure)) == (budget, is_measured, is_measured)
    assert is_measured or (not audit.noise.n_draws and status.n_found > 20)
    assert len(status.headline.split()) <= 25


@pytest.mark.parametrize("count", [0, 1, 60, 149, 150, 10**9])
def test_the_mix_gives_each_row_once_and_as_many_as_are_asked_for(count):
    rows = Audit(LabelNoise(0.2)(Table("iris"))).next_rows(count, "both")
    assert len(rows) == len(set(rows)) == min(count, 150)


def test_any_beginning_of_a_long_list_measures():
    noisy = flipped(clean := blobs(1000, apart=2), (0.2, 0.2))
    audit = Audit(noisy)
    tell(audit, clean.Y, audit.next_rows(400, "both")[:110])
    assert audit.noise.basis == "checked" and not audit.noise.warnings


def test_a_table_too_small_for_draws_is_checked_whole():
    iris = Table("iris")[::4]
    status = until_done(Audit(noisy := LabelNoise(0.2)(iris)), iris.Y)
    assert (status.n_checked, tuple(status.n_left)) == (len(iris), (0, 0, 0))
    assert tuple(status.share) == pytest.approx([np.mean(noisy.Y != iris.Y)] * 3) and "every row" in status.figure


def test_fixing_alone_ends_once_nothing_is_found_and_claims_no_figure():
    status = until_done(Audit(clean := blobs(2000)), clean.Y, goal="fix")
    assert 50 <= status.n_checked <= 120 and status.share is status.n_left is None


def odd_tables():
    noisy = flipped(clean := blobs(600, apart=1.2), (0.2, 0.2))
    weights = np.where(noisy.Y != clean.Y, 5.0, 1.0)
    yield "weights", Table.from_numpy(noisy.domain, noisy.X, noisy.Y, W=weights), clean.Y, {}
    yield "blanks", relabel(noisy, np.where(np.arange(600) % 4, noisy.Y, np.nan)), clean.Y, {}
    yield "no features", noisy.transform(Domain([], noisy.domain.class_var)), clean.Y, {}
    visits = np.repeat(np.arange(200), 3)
    patients = add_column(noisy[visits], StringVariable("patient"), [f"p{one}" for one in visits], meta=True)
    yield "groups", patients, clean.Y[visits], {"groups": "patient"}


@pytest.mark.parametrize("case", odd_tables(), ids=lambda case: case[0])
def test_the_mistakes_left_are_counted_in_rows(case):
    (_, data, truth, options), held = case, []
    first, is_labeled = Audit(data, **options), ~np.isnan(data.Y)
    for seed in range(10):
        audit = anew(first, seed)
        audit.budget = 100
        left = until_done(audit, truth, step=25).n_left
        held.append(holds(left[1:], np.sum((truth != audit.mended().Y) & is_labeled)) and left.high - left.low < 120)
    assert sum(held) >= 8


def test_a_pool_counts_its_hidden_positives():
    clean = blobs(600, apart=2)
    labeled = relabel(clean, clean.Y * (np.arange(600) % 5 > 0))
    status = until_done(audit := Audit(labeled, positive="1"), clean.Y, step=25)
    hidden = (labeled.Y != clean.Y)[labeled.Y == 0]
    assert status.n_found == np.sum(audit.answers == 1) > 0.8 * hidden.sum() and "hidden positives" in status.headline
    assert holds(np.add(status.share[1:], [-1e-9, 1e-9]), hidden.mean())


@pytest.mark.parametrize("budget", [0, -1, 2.5, "many"])
def test_a_bad_budget_is_refused(budget):
    with pytest.raises(ValueError, match="The budget must be a whole number"):
        Audit(Table("iris"), budget=budget)
