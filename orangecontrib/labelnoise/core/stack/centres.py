"""Centres for a kernel that are no training rows: random blends of the means of small cells (microaggregation)."""

from __future__ import annotations

import numpy as np

from ..features.folds import N_FOLDS, Folded

CELL_SIZE = 4  # as in the trees' smallest leaf
# A group with a larger share of the rows is a site rather than a person, and its rows may share a cell.
LARGEST_PERSON = 0.1
# A centre leaves its cell's mean towards or away from the nearest other means, by about this part of the way.
NEIGHBOURS, SPREAD = 15, 0.3
# Each processor rounds its own way, which must not decide between rows that are equally far.
DECIMALS = 6


def people(folded: Folded) -> np.ndarray:
    """A number for each row, which copies and the rows of a small group share.

    Rows that are equal by chance lie in several folds, and count as different people.
    """
    _, person, sizes = np.unique(folded.cluster * N_FOLDS + folded.fold, return_inverse=True, return_counts=True)
    return np.where(sizes[person] > LARGEST_PERSON * len(folded), len(sizes) + np.arange(len(folded)), person)


def microaggregate(points: np.ndarray, person: np.ndarray) -> np.ndarray:
    """Disjoint cells of near points (columns, rows), each of different people, as (cells, CELL_SIZE) indices.

    Outlying points choose first. The few that are left over are in no cell.
    """
    distances, is_free, cells = _squared_distances(points), np.ones(len(person), dtype=bool), []
    for first in np.argsort(-distances.mean(axis=1).round(DECIMALS), kind="stable"):
        if not is_free[first]:
            continue
        cell, may_join = [first], is_free & (person != person[first])
        while len(cell) < CELL_SIZE and may_join.any():
            cell.append(np.where(may_join, distances[first], np.inf).argmin())
            may_join &= person != person[cell[-1]]
        if len(cell) < CELL_SIZE:
            break
        is_free[cell] = False
        cells.append(cell)
    return np.array(cells, dtype=np.intp).reshape(-1, CELL_SIZE)


def blends(means: np.ndarray, n_centres: int, rng: np.random.Generator) -> np.ndarray:
    """(columns, means) to (columns, centres). The means alone are too few to follow a winding boundary."""
    n_means = means.shape[1]
    if n_means < 2:
        return np.zeros((len(means), 1))  # the mean of all rows
    own = np.arange(n_centres) % n_means
    nearest = np.argsort(_squared_distances(means), axis=1, kind="stable")[own, 1 : NEIGHBOURS + 1]
    steps = rng.normal(0, SPREAD / np.sqrt(nearest.shape[1]), nearest.shape)
    shares = np.zeros((n_centres, n_means))
    np.put_along_axis(shares, nearest, steps, axis=1)
    shares[np.arange(n_centres), own] += 1 - steps.sum(axis=1)
    return means @ shares.T


def _squared_distances(points: np.ndarray) -> np.ndarray:
    products = points.T @ points
    return (products.diagonal()[:, None] + products.diagonal() - 2 * products).round(DECIMALS)
