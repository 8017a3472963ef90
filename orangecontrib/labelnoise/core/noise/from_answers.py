"""The true classes of this table, as far as the answers tell. Nothing is assumed about what mistakes depend on.

Checked rows are counted exactly. The others are drawn by a beta-binomial in each cell of band and label.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import betaincinv, betaln, logsumexp, softmax

from ..data.rows import UNCHECKED, one_hot
from ..fit import CHECKED, Noise
from ..intervals import central
from ..progress import Progress, silent
from .matrix import from_joint

MOST_DRAWS, FEWEST_DRAWS, DRAWN_CELLS = 2000, 100, 20_000_000
# A band's share of wrong labels has the prior Beta(a, a). Its cells scatter around it, with the weight of some of
# these numbers of rows; the answers decide which.
BAND_PRIOR, CELL_WEIGHTS, GRID = 0.4, (2.0, 8.0, 32.0, 128.0), 200
# The same weight for where a label's mistakes belong, around where all mistakes do
DESTINATION_WEIGHT = 4.0


@dataclass(frozen=True)
class Sampled:
    """By row. ``answers`` may name classes that no label has."""

    strata: np.ndarray
    labels: np.ndarray
    answers: np.ndarray
    weights: np.ndarray
    n_classes: int


def draws_for(n_cells: int) -> int:
    return int(np.clip(DRAWN_CELLS // n_cells, FEWEST_DRAWS, MOST_DRAWS))


def draw_truth(
    rows: Sampled, kinds: np.ndarray, n_draws: int, rng: np.random.Generator, candidates: np.ndarray | None = None
) -> Iterator[tuple[int, int, np.ndarray]]:
    """For each label and kind of row: draws (draws, classes) of the weight that truly belongs to each class.

    ``candidates`` gives each kind a class that its wrong labels may favour, such as a model's prediction.
    """
    n_kinds, n_classes = int(kinds.max()) + 1, rows.n_classes
    keys, cell = np.unique(
        (rows.labels.astype(np.int64) * n_kinds + kinds) * (rows.strata.max() + 1) + rows.strata, return_inverse=True
    )
    group, stratum = np.divmod(keys, rows.strata.max() + 1)
    is_open, wrong = rows.answers == UNCHECKED, (rows.answers != UNCHECKED) & (rows.answers != rows.labels)
    open_weight, n_open = _weigh(cell, rows.weights, is_open)
    n_open = np.ceil(n_open - 1e-9).astype(np.int64)
    n_wrong = rng.binomial(n_open, _draw_shares(cell, stratum, rows.weights, ~is_open, wrong, n_draws, rng))

    candidate = np.full(n_kinds, UNCHECKED) if candidates is None or n_classes == 2 else candidates
    label, favoured = group // n_kinds, candidate[group % n_kinds]
    favoured = np.where(favoured == label, UNCHECKED, favoured)
    contested, as_favoured = wrong & (favoured[cell] != UNCHECKED), rows.answers == favoured[cell]
    n_favoured = np.zeros_like(n_wrong)
    if (favoured != UNCHECKED).any():
        shares = _draw_shares(cell, stratum, rows.weights, contested, contested & as_favoured, n_draws, rng)
        n_favoured = rng.binomial(n_wrong, shares) * (favoured != UNCHECKED)

    elsewhere, checked = wrong & ~as_favoured, np.flatnonzero(~is_open)
    seen = np.bincount(
        rows.labels[elsewhere].astype(np.intp) * n_classes + rows.answers[elsewhere], minlength=n_classes**2
    ).reshape(n_classes, -1)
    overall = (
        seen.sum(axis=0) + n_classes * np.bincount(rows.labels, rows.weights, n_classes) / rows.weights.sum() + 0.1
    )
    for key in np.unique(group):
        cells, (own, kind) = np.flatnonzero(group == key), divmod(int(key), n_kinds)
        unit, rival = open_weight[cells] / n_open[cells].clip(1), favoured[cells[0]]
        mine = checked[group[cell[checked]] == key]
        truth = np.tile(np.bincount(rows.answers[mine], rows.weights[mine], n_classes).astype(float), (n_draws, 1))
        truth[:, own] += (n_open[cells] - n_wrong[:, cells]) @ unit
        truth[:, rival] += n_favoured[:, cells] @ unit
        others = np.setdiff1d(np.arange(n_classes), [own, rival])
        rest, n_rest = (n_wrong - n_favoured)[:, cells] @ unit, (n_wrong - n_favoured)[:, cells].sum(axis=1)
        odds = (
            rng.gamma(
                seen[own, others] + DESTINATION_WEIGHT * overall[others] / overall[others].sum(),
                size=(n_draws, len(others)),
            )
            + 1e-12
        )
        truth[:, others] += (
            rng.multinomial(n_rest, odds / odds.sum(axis=1, keepdims=True)) * (rest / n_rest.clip(1))[:, None]
        )
        yield own, kind, truth


def _weigh(cell: np.ndarray, weights: np.ndarray, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The weight of each cell's chosen rows, and how many equal rows they are worth (Kish)."""
    total = np.bincount(cell, weights * chosen)
    return total, total**2 / np.bincount(cell, weights**2 * chosen).clip(1e-300)


def _draw_shares(
    cell: np.ndarray,
    stratum: np.ndarray,
    weights: np.ndarray,
    tried: np.ndarray,
    hit: np.ndarray,
    n_draws: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """(draws, cells) of the probability of a hit."""
    total, trials = _weigh(cell, weights, tried)
    hits = trials * np.bincount(cell, weights * hit) / total.clip(1e-300)
    misses, used = (trials - hits).clip(0), np.flatnonzero(trials)
    grid = betaincinv(BAND_PRIOR, BAND_PRIOR, (np.arange(GRID) + 0.5) / GRID)  # of equal prior mass
    a, b = (np.multiply.outer(CELL_WEIGHTS, shares)[..., None] for shares in (grid, 1 - grid))
    by_band = (betaln(a + hits[used], b + misses[used]) - betaln(a, b)) @ one_hot(stratum[used], stratum.max() + 1).T
    choice = rng.choice(len(CELL_WEIGHTS), n_draws, p=softmax(logsumexp(by_band, axis=1).sum(axis=1)))
    posterior, means = softmax(by_band, axis=1), np.empty((n_draws, by_band.shape[2]))
    for index, band in np.ndindex(len(CELL_WEIGHTS), by_band.shape[2]):
        means[choice == index, band] = rng.choice(grid, np.sum(choice == index), p=posterior[index, :, band])
    weight = np.array(CELL_WEIGHTS)[choice, None]
    return rng.beta(weight * means[:, stratum] + hits, weight * (1 - means[:, stratum]) + misses)


def measure_noise(
    rows: Sampled, known_right: np.ndarray, rng: np.random.Generator, progress: Progress = silent
) -> Noise:
    """``known_right`` is the weight, by class, of further rows that need no check: the labeled positives."""
    n_draws = draws_for(rows.n_classes**2)
    joint, right, sizes = np.diag(known_right), np.tile(known_right, (n_draws, 1)), np.tile(known_right, (n_draws, 1))
    for label, _, truth in draw_truth(rows, np.zeros(len(rows.labels), dtype=np.intp), n_draws, rng):
        progress(label / rows.n_classes)
        joint[:, label] += truth.mean(axis=0)
        right[:, label] += truth[:, label]
        sizes += truth
    rates = (sizes - right) / sizes.clip(1e-300)
    overall = central((sizes - right).sum(axis=1) / sizes.sum(axis=1))
    return Noise(from_joint(joint), CHECKED, joint.sum(axis=1) / joint.sum(), central(rates.T), overall)
