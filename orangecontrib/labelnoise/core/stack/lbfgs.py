"""L-BFGS on a batch of independent problems. scipy solves one at a time, which costs a pass per fold."""

from collections import deque
from collections.abc import Callable

import numpy as np

from ..tolerances import TINY, UNDERFLOW

MEMORY = 6


def minimise_batch(
    objective: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]],
    start: np.ndarray,
    curvature: np.ndarray,
    most_steps: int,
    tolerance: float,
) -> np.ndarray:
    """Minimise each problem along the first axis, each until it gains less than ``tolerance`` in a step.

    ``objective`` returns the losses and the gradients; ``curvature`` is a guess at the Hessian's diagonal.
    """
    column = (-1,) + (1,) * (start.ndim - 1)

    def dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return np.einsum("ij,ij->i", a.reshape(len(a), -1), b.reshape(len(b), -1)).reshape(column)

    point = start
    loss, gradient = objective(point)
    history: deque[tuple[np.ndarray, np.ndarray, np.ndarray]] = deque(maxlen=MEMORY)
    scale, trust = np.full(len(start), 0.3).reshape(column), np.ones(len(start)).reshape(column)
    active = np.ones(len(start), dtype=bool).reshape(column)
    for _ in range(most_steps):
        direction, amounts = -gradient, []
        for moved, turned, weight in reversed(history):
            amounts.append(weight * dot(moved, direction))
            direction -= amounts[-1] * turned
        direction *= scale / curvature
        for (moved, turned, weight), amount in zip(history, reversed(amounts), strict=True):
            direction += (amount - weight * dot(turned, direction)) * moved
        # A problem that is solved stands still, so that it does not depend on how long the others take.
        active = active & ((-dot(direction, gradient) >= tolerance) | (not history))
        if not active.any():
            break

        moved = active * trust * direction
        new_loss, new_gradient = objective(point + moved)
        turned = new_gradient - gradient
        bend = dot(moved, turned)
        convex = bend > TINY
        history.append((moved, turned, convex / np.where(convex, bend, 1)))
        scale = np.where(convex, bend / np.maximum(dot(turned, turned / curvature), UNDERFLOW), scale)
        # In place of a line search: a step that failed is dropped, and the next is shorter.
        better = (new_loss <= loss).reshape(column)
        point, gradient = point + better * moved, gradient + better * turned
        loss, trust = np.minimum(loss, new_loss), np.where(better, np.minimum(2 * trust, 1), trust / 3)
    return point
