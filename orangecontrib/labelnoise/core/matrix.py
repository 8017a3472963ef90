"""The algebra of noise matrices, and flipping labels by one."""

import numpy as np
from scipy.linalg import lstsq

from .tolerances import NEGLIGIBLE, ROUNDING, TINY


def from_rates(rates: np.ndarray, occurs: np.ndarray | None = None) -> np.ndarray:
    """The matrix that spreads each class's wrong labels evenly over the other classes that occur."""
    occurs = np.ones(len(rates), dtype=bool) if occurs is None else occurs
    others = occurs & ~np.eye(len(rates), dtype=bool)
    rates = np.where(occurs & others.any(axis=1), rates, 0)
    return np.diag(1 - rates) + others * (rates / np.maximum(others.sum(axis=1), 1))[:, None]


def with_rates(matrix: np.ndarray, rates: np.ndarray) -> np.ndarray:
    """The matrix with these rates, and its wrong labels going where they went before. Rates can be stacked."""
    wrong = (matrix + TINY) * (1 - np.eye(len(matrix)))
    return np.eye(len(matrix)) * (1 - rates[..., None]) + wrong * (rates / wrong.sum(axis=1))[..., None]


def rates_of(matrix: np.ndarray) -> np.ndarray:
    return np.clip(1 - matrix.diagonal(), 0, 1)


def from_joint(joint: np.ndarray) -> np.ndarray:
    """The matrix from counts of (true class, label); a class with no rows keeps its label."""
    joint = joint + np.diag(joint.sum(axis=1) <= 0)
    return joint / joint.sum(axis=1, keepdims=True)


def why_unlearnable(matrix: np.ndarray) -> str | None:
    """The reason why labels under this noise cannot be unmixed, if there is one."""
    if len(matrix) == 2 and (total := rates_of(matrix).sum()) >= 1 - NEGLIGIBLE:
        return (
            f"The two noise rates sum to {total:.2f}, which leaves nothing to learn: at 1 the labels say nothing "
            "about the classes, and above 1 they look like swapped classes. Use rates that sum to less than 1."
        )
    if np.linalg.svd(matrix, compute_uv=False)[-1] < NEGLIGIBLE:
        return (
            "These noise rates leave nothing to learn: they give different classes the same mix of labels. "
            "Use lower rates."
        )
    return None


def unmix(matrix: np.ndarray, by_label: np.ndarray) -> np.ndarray:
    """Counts by true class from counts by label (labels first)."""
    return lstsq(matrix.T, by_label, lapack_driver="gelsy")[0]


def class_shares(matrix: np.ndarray, label_totals: np.ndarray) -> np.ndarray:
    """The shares of the true classes that would give these label counts."""
    totals = np.maximum(unmix(matrix, label_totals), ROUNDING * label_totals.sum())
    return totals / totals.sum()


def flip(labels: np.ndarray, matrix: np.ndarray, rng: np.random.Generator, *, exact: bool) -> np.ndarray:
    """Noisy copies of float labels; NaN stays NaN."""
    noisy = labels.copy()
    for true, probs in enumerate(matrix):
        rows = np.flatnonzero(labels == true)
        if exact:
            counts = _exact_counts(probs, true, len(rows), rng)
            noisy[rng.permutation(rows)] = np.repeat(np.arange(len(matrix)), counts)
        else:
            noisy[rows] = rng.choice(len(matrix), len(rows), p=probs / probs.sum())
    return noisy


def _exact_counts(probs: np.ndarray, true: int, size: int, rng: np.random.Generator) -> np.ndarray:
    """round(rate x size) wrong labels, shared out by largest remainder."""
    wrong = np.where(np.arange(len(probs)) == true, 0, probs)
    n_wrong = round(round(wrong.sum() * size, 9))
    ideal = wrong * (n_wrong / wrong.sum()) if n_wrong else np.zeros(len(wrong))
    counts = np.floor(ideal + ROUNDING).astype(int)
    order = np.lexsort((rng.random(len(ideal)), (counts - ideal).round(9)))
    counts[order[: n_wrong - counts.sum()]] += 1
    counts[true] = size - n_wrong
    return counts


def surviving_signal(matrix: np.ndarray) -> float:
    """The least share of a difference between classes that shows in the labels: 1 less both rates, for two."""
    return float(np.abs(np.linalg.eigvals(matrix)).min())
