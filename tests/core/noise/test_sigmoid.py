import numpy as np
import pytest
from scipy.special import expit, logsumexp, softmax

from orangecontrib.labelnoise.core.noise.sigmoid import LinePrior, integrate_line


@pytest.mark.parametrize("seed", range(3))
def test_laplaces_integral_agrees_with_a_fine_grid(seed):
    x, (mean, sd) = np.linspace(-2, 2, 20), np.array([[1.0, 0.2], [0.6, 0.8]])
    hits = np.random.default_rng(seed).binomial(40, 0.1 + 0.7 * expit(3 * x))
    counts, lower, rate = np.array([40 - hits, hits]), np.array([0.05, 0.1, 0.1]), np.array([0.2, 0.2, 0.15])
    prior = LinePrior(mean[:, None, None], sd[:, None, None])
    (found,) = integrate_line(x[None], counts[:, None], lower[None], 1 - rate[None], prior, prior.mean).log_likelihood

    grid = np.stack(np.meshgrid(*[np.linspace(-5, 5, 301)] * 2), axis=-1).reshape(-1, 2)
    log_slope, crossing = (mean + sd * grid).T[..., None]
    for one, low, high in zip(found, lower, 1 - rate, strict=True):
        share = low + (high - low) * expit(np.exp(log_slope) * (x - crossing))
        log_likelihood = np.log(1 - share) @ counts[0] + np.log(share) @ counts[1]
        assert one == pytest.approx(logsumexp(log_likelihood, b=softmax(-(grid**2).sum(axis=1) / 2)), abs=0.2)
