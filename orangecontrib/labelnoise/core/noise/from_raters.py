"""Each rater's noise, by a Gibbs sampler, whose intervals allow for not knowing the true classes."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from scipy.special import betaincinv

from ..additive import probabilities
from ..consensus import Pooled, expected_matrices
from ..data.votes import Votes
from ..fit import RATERS, Noise
from ..progress import Progress
from .matrix import from_joint

# The sampler's prior is the tempered method's, with the weight of fewer votes.
PRIOR_VOTES = 3
BURN_IN, FEWEST_SWEEPS, MOST_SWEEPS, SWEPT_CELLS = 10, 30, 1000, 100_000_000
# The sampler stops once its own error has this part of the variance of the rates, on average.
TOLERANCE = 0.01
CHECKED_SWEEPS = frozenset(round(50 * 1.15**step) for step in range(22))
# Like items are drawn together if there are this many to a group. Log-odds within one step count as alike.
ITEMS_A_GROUP, WITNESS_STEP = 8, 0.2


def rater_noise(pooled: Pooled, rng: np.random.Generator, progress: Progress, *, keep_matrices: bool) -> list[Noise]:
    """Of the votes that each rater gave. With ``keep_matrices`` the sampler supplies only the intervals."""
    n_classes = pooled.votes.n_classes
    counts, mean, variance = _sample(pooled, rng, progress)
    if keep_matrices:
        counts = pooled.matrices * pooled.votes.tally(pooled.probabilities).sum(axis=2, keepdims=True)
    counts = counts[..., :n_classes] + 1e-12
    mean, variance = mean.clip(1e-9, 1 - 1e-9), variance.clip(1e-15)
    size = (mean * (1 - mean) / variance - 1).clip(0.01)
    ends = betaincinv((mean * size)[..., None], ((1 - mean) * size)[..., None], [0.025, 0.975])
    return [
        Noise(from_joint(joint), RATERS, joint.sum(axis=1) / joint.sum(), own[:-1], own[-1])
        for joint, own in zip(counts, ends, strict=True)
    ]


def _sample(pooled: Pooled, rng: np.random.Generator, progress: Progress) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each rater's mean counts; and the mean and variance of its classes' rates and, last, of its overall rate."""
    votes, n_classes = pooled.votes, pooled.votes.n_classes
    prior = PRIOR_VOTES * expected_matrices(votes, votes.tally(pooled.probabilities)) + 0.5 / n_classes
    cells = (votes.counts.nnz + 3 * prior[:, 0].size) * n_classes
    most = int(np.clip(SWEPT_CELLS // cells, FEWEST_SWEEPS, MOST_SWEEPS))
    total, within, means = np.zeros(prior.shape), np.zeros((votes.n_raters, n_classes + 1)), []
    for sweep, tally in enumerate(islice(_chain(pooled, prior, rng), BURN_IN, BURN_IN + most), 1):
        progress(sweep / most)
        counts = tally + prior
        total += counts * ((tally.sum(axis=2) + 1e-9) / counts.sum(axis=2))[..., None]
        mean, variance = _rates(tally, prior)
        within += variance
        means.append(mean)
        if sweep == most or sweep in CHECKED_SWEEPS:
            between, error = _spread(np.array(means))
            if np.mean(error / (within / sweep + between + 1e-15)) < TOLERANCE:
                break
    # The sampler's error counts twice: the draws' spread falls short by it, and their mean is off by it.
    return total / sweep, np.mean(means, axis=0), within / sweep + between + 2 * error


def _chain(pooled: Pooled, prior: np.ndarray, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """The raters' tallies against one draw of the true classes after another."""
    votes, witness, sizes = _grouped(pooled, rng)
    # With a stream of their own, the items get the same random numbers after an answer, and the figures jitter less.
    (for_items,), matrices, shares = rng.spawn(1), pooled.matrices, pooled.class_shares
    while True:
        scores = votes.log_likelihood(matrices)
        scores += witness
        scores += np.log(shares)[:, None]
        if sizes is None:
            drawn = _drawn(scores, for_items)
            truth, totals = np.eye(len(scores)).take(drawn, axis=0), np.bincount(drawn, minlength=len(scores))
        else:
            truth = for_items.multinomial(sizes, probabilities(scores).T).astype(float)
            totals = truth.sum(axis=0)
        yield (tally := votes.tally(truth.T))
        weights = rng.standard_gamma(tally + prior) + 1e-300
        matrices, shares = weights / weights.sum(axis=2, keepdims=True), rng.standard_gamma(totals + 1)


def _grouped(pooled: Pooled, rng: np.random.Generator) -> tuple[Votes, np.ndarray | int, np.ndarray | None]:
    """The votes, witness and size of each group of like items; or of each item, with no sizes, if few are alike.

    Few raters and weak features need the most sweeps, and make the fewest groups.
    """
    votes, witness = pooled.votes, pooled.witness
    first, group, sizes = votes.patterns(None if witness is None else np.rint((witness - witness[0]) / WITNESS_STEP))
    if len(first) * ITEMS_A_GROUP <= votes.n_items:
        means = 0 if witness is None else np.array([np.bincount(group, row) for row in witness]) / sizes
        return votes.take(first), means, sizes
    # In an order of their own, so that the order of the table's rows cannot change the draws
    order = np.argsort(votes.counts @ rng.random(votes.counts.shape[1]), kind="stable")
    return votes.take(order), 0 if witness is None else witness.take(order, axis=1), None


def _drawn(scores: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A class for each item, by the softmax of ``scores`` (classes, items), which are overwritten."""
    scores -= scores.max(axis=0)
    edges = np.exp(np.maximum(scores, -50, dtype=np.float32))
    for index in range(1, len(edges)):  # several times as fast as cumsum along this axis
        edges[index] += edges[index - 1]
    points = (1 - rng.random(edges.shape[1], dtype=np.float32)) * edges[-1]
    return (edges[:-1] < points).sum(axis=0, dtype=np.int16)


def _rates(tally: np.ndarray, prior: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and variance of each rater's rates, if these were the true classes."""
    n_classes = tally.shape[1]
    # In the overall rate, the prior has the weight that it has in one class.
    cast, seen = (tally + prior)[..., :n_classes], (tally + prior / n_classes)[..., :n_classes]
    size = np.column_stack([cast.sum(axis=2), seen.sum(axis=(1, 2))])
    mean = 1 - np.column_stack([cast.diagonal(axis1=1, axis2=2), np.trace(seen, axis1=1, axis2=2)]) / size
    return mean, mean * (1 - mean) / (size + 1)


def _spread(draws: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The variance of a chain's draws, and that of their mean, as in an autoregression of the first order."""
    centred = draws - draws.mean(axis=0)
    variance = np.mean(centred**2, axis=0)
    alike = (np.mean(centred[1:] * centred[:-1], axis=0) / (variance + 1e-30)).clip(0, 1 - 2 / len(draws))
    return variance, variance * (1 + alike) / (1 - alike) / len(draws)
