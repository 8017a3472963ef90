import numpy as np
from scipy.special import expit

from orangecontrib.labelnoise.core.noise.asymptotes import fit_plateaus


def test_the_overlap_does_not_jump_between_cells_of_the_grid():
    rng = np.random.default_rng(0)
    score = rng.normal(size=2000)
    curve = fit_plateaus(score, rng.random(2000) < 0.1 + 0.5 * expit(4 * score), np.ones(2000), np.arange(2000))
    overlaps = [curve.overlap(0.1 + shift, 0.4 + shift) for shift in np.linspace(-0.03, 0.03, 300)]
    assert np.abs(np.diff(overlaps, axis=0)).max() < 0.002
