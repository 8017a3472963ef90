import numpy as np
from scipy.special import expit

from orangecontrib.labelnoise.core.noise.asymptotes import fit_curves
from orangecontrib.labelnoise.core.noise.label_bins import LabelBins, ScoredRows


def scored_rows(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    score = rng.normal(size=n_rows)
    return ScoredRows(score, rng.random(n_rows) < 0.1 + 0.5 * expit(4 * score), np.ones(n_rows), np.arange(n_rows))


def test_the_overlap_does_not_jump_between_cells_of_the_grid():
    curves = fit_curves(LabelBins.of([scored_rows(2000)]))
    shifts = np.linspace(-0.03, 0.03, 300)[:, None]
    overlaps = [curves.plots(0.1 + shift, 0.4 + shift)[0].overlap() for shift in shifts]
    assert np.abs(np.diff(overlaps, axis=0)).max() < 0.002


def test_copies_that_err_together_count_once():
    rows = scored_rows(500)
    copies = ScoredRows(*(np.repeat(one, 4) for one in rows))
    once, as_copies, as_new_rows = (
        fit_curves(LabelBins.of([one])).log_likelihood.max()
        for one in (rows, copies, copies._replace(cluster=np.arange(2000)))
    )
    assert abs(as_copies - once) < 0.1 * once and as_new_rows > 3 * once


def test_curves_that_are_fitted_together_do_not_affect_each_other():
    rows = [scored_rows(n_rows, seed) for seed, n_rows in enumerate([60, 200, 20_000])]
    together = fit_curves(LabelBins.of(rows))
    for index, own in enumerate(rows):
        alone = fit_curves(LabelBins.of([own]))
        np.testing.assert_allclose(together.rates.edges[index], alone.rates.edges[0])
        np.testing.assert_allclose(together.log_likelihood[index], alone.log_likelihood[0], atol=1e-6)
