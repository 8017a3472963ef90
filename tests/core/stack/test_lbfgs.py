import numpy as np

from orangecontrib.labelnoise.core.stack.lbfgs import minimise_batch


def test_descent_solves_each_problem_of_a_batch():
    rng = np.random.default_rng(0)
    roots, targets = rng.normal(size=(3, 20, 6)), rng.normal(size=(3, 6))
    hessians = roots.swapaxes(1, 2) @ roots

    def objective(x):
        gradient = np.einsum("bij,bj->bi", hessians, x - targets)
        return (gradient * (x - targets)).sum(axis=1) / 2, gradient

    np.testing.assert_allclose(
        minimise_batch(objective, np.zeros((3, 6)), np.full((3, 6), 20), 100, 1e-14), targets, atol=1e-5
    )
