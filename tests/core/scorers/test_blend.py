import numpy as np
from scipy.optimize import approx_fprime

from orangecontrib.labelnoise.core.progress import silent
from orangecontrib.labelnoise.core.scorers import blend
from tests.data import independent, training_of


def test_the_blends_gradient_is_that_of_its_loss():
    rng = np.random.default_rng(0)
    rows = training_of(independent(50, shares=(0.3, 0.3, 0.4))).rows
    problem = blend._Problem(
        rng.normal(size=(2, 3, 50)) + [[1], [0], [2]], rows, np.eye(3), np.ones((3, 3), bool), silent
    )
    point = rng.uniform(0.1, 0.5, 2 + 3 + 6)
    np.testing.assert_allclose(
        problem.objective(point)[1], approx_fprime(point, lambda p: problem.objective(p)[0]), atol=1e-5
    )
