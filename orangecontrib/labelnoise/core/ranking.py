"""Which rows are likeliest to be wrong, and what they should be."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from .additive import probabilities
from .data.rows import Rows, one_hot
from .fit import CHECKED_ROWS, NEGLIGIBLE, Fit
from .noise.matrix import rates_of

# The ranking allows for this much even noise beyond the estimate, so that it works when that is 0.
RANKING_NOISE = 0.03
# People err by rules of thumb, which a fitted boundary learns along with them. Resemblance to a class does not.
LIKENESS_WEIGHT = 0.3
# A class that a row is less likely to have than this gets no copy of the row.
FAINTEST_COPY = 0.1


@dataclass(frozen=True)
class Ranking:
    suspicion: np.ndarray
    p_wrong: np.ndarray
    suggested: np.ndarray


def rank_rows(fit: Fit, rows: Rows) -> Ranking:
    held_out, noise = fit.held_out, fit.noise
    assert held_out is not None and noise.intervals is not None
    wrong = ~one_hot(rows.labels, rows.n_classes)
    softened = held_out.posterior
    if noise.basis != CHECKED_ROWS:
        matrix = (1 - RANKING_NOISE) * noise.matrix + RANKING_NOISE / rows.n_classes
        softened = probabilities(held_out.scores + np.log(rows.evidence(matrix)))

    def odds_against(probs: np.ndarray) -> np.ndarray:
        return np.log((probs * wrong).sum(axis=0) + 1e-300) - np.log((probs * ~wrong).sum(axis=0) + 1e-300)

    suspicion = expit(odds_against(softened) + LIKENESS_WEIGHT * odds_against(probabilities(3 * held_out.likeness)))
    p_wrong = (held_out.posterior * wrong).sum(axis=0).clip(0, 1)
    evident = noise.evident or np.minimum(noise.intervals[:, 0], rates_of(noise.matrix)).max() > NEGLIGIBLE
    if not evident and any(doubt.code == "overlap" for doubt in noise.doubts):
        p_wrong /= 2  # anything from none to all of the estimate may be overlap
    suspicion[rows.checked], p_wrong[rows.checked] = 0, (rows.verified != rows.labels)[rows.checked]
    return Ranking(suspicion, p_wrong, softened.argmax(axis=0))


def relabel(posterior: np.ndarray, rng: np.random.Generator | None) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Rows, classes and weights: a copy of each row for each class that it may have, or with ``rng`` one drawn."""
    posterior = posterior * (posterior >= np.minimum(FAINTEST_COPY, posterior.max(axis=0)))
    posterior /= posterior.sum(axis=0)
    if rng is None:
        rows, classes = np.nonzero(posterior.T)
        return rows, classes, posterior[classes, rows]
    rows = np.arange(posterior.shape[1])
    return rows, (posterior.cumsum(axis=0)[:-1] <= rng.random(len(rows))).sum(axis=0), np.ones(len(rows))
