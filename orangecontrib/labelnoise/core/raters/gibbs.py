"""Each rater's noise, by a Gibbs sampler, whose intervals allow for not knowing the true classes."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np
from scipy.special import betaincinv

from ...progress import Progress
from ..features.additive import probabilities
from ..intervals import TAIL
from ..matrix import from_joint
from ..noise.estimate import NO_BASIS, RATERS, Noise
from ..tolerances import ROUNDING, TINY, UNDERFLOW
from .consensus import Pooled, expected_matrices
from .order import Order

# The sampler's prior is the tempered method's, with the weight of fewer votes.
PRIOR_VOTES = 3
# The true classes are drawn as if each had this many more right votes, shared among the raters. Otherwise a class
# that hardly anyone votes for could hold any number of the items, all missed by everyone.
RIGHT_VOTES = 10
BURN_IN, FEWEST_SWEEPS, MOST_SWEEPS, SWEPT_CELLS = 10, 30, 1000, 100_000_000
# The sampler stops once its own error has this part of the variance of the rates, on average.
TOLERANCE = 0.01
CHECKED_SWEEPS = frozenset(round(50 * 1.15**step) for step in range(22))
# Like items are drawn together if there are this many to a set. Log-odds within one step count as alike.
ITEMS_A_SET, EVIDENCE_STEP = 8, 0.2
# The prior standard deviation of the factor on the features' log-odds, whose mean is 1
WEIGHT_SD = 0.5


def rater_noise(
    pooled: Pooled, is_judged: np.ndarray, rng: np.random.Generator, progress: Progress, *, keep_matrices: bool
) -> list[Noise]:
    """Of the votes that each rater gave. With ``keep_matrices`` the sampler supplies only the intervals."""
    n_classes, order = pooled.votes.n_classes, Order.of(pooled.votes)
    counts, mean, variance = map(order.inverse().of_raters, _sample(_in_order(pooled, order), rng, progress))
    if keep_matrices:
        counts = pooled.matrices * pooled.votes.tally(pooled.probabilities).sum(axis=2, keepdims=True)
    counts = counts[..., :n_classes] + TINY
    mean, variance = mean.clip(ROUNDING, 1 - ROUNDING), variance.clip(TINY)
    size = (mean * (1 - mean) / variance - 1).clip(0.01)
    ends = betaincinv((mean * size)[..., None], ((1 - mean) * size)[..., None], [TAIL, 1 - TAIL])
    ends[~is_judged] = 0, 1
    return [
        Noise(from_joint(joint), RATERS if judged else NO_BASIS, joint.sum(axis=1) / joint.sum(), own[:-1], own[-1])
        for joint, own, judged in zip(counts, ends, is_judged, strict=True)
    ]


def _in_order(pooled: Pooled, order: Order) -> Pooled:
    return replace(
        pooled,
        votes=order.applied_to(pooled.votes),
        probabilities=pooled.probabilities[order.classes],
        class_shares=pooled.class_shares[order.classes],
        matrices=order.of_raters(pooled.matrices),
        evidence_term=None if pooled.evidence_term is None else pooled.evidence_term[order.classes],
    )


def _sample(pooled: Pooled, rng: np.random.Generator, progress: Progress) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each rater's mean counts; and the mean and variance of its classes' rates and, last, of its overall rate."""
    votes, n_classes = pooled.votes, pooled.votes.n_classes
    prior = PRIOR_VOTES * expected_matrices(votes, votes.tally(pooled.probabilities)) + 0.5 / n_classes
    cells = (votes.counts.nnz + 3 * prior[:, 0].size) * n_classes
    most = int(np.clip(SWEPT_CELLS // cells, FEWEST_SWEEPS, MOST_SWEEPS))
    chain = _chain(pooled, prior, rng)
    total, within, means = np.zeros(prior.shape), np.zeros((votes.n_raters, n_classes + 1)), []
    for sweep, tally in enumerate(islice(chain, BURN_IN, BURN_IN + most), 1):
        progress(sweep / most)
        counts = tally + prior
        total += counts * ((tally.sum(axis=2) + ROUNDING) / counts.sum(axis=2))[..., None]
        mean, variance = _rates(tally, prior)
        within += variance
        means.append(mean)
        if sweep == most or sweep in CHECKED_SWEEPS:
            between, error = _spread(np.array(means))
            if np.mean(error / (within / sweep + between + TINY)) < TOLERANCE:
                break
    # The sampler's error counts twice: the draws' spread falls short by it, and their mean is off by it.
    return total / sweep, np.mean(means, axis=0), within / sweep + between + 2 * error


def _chain(pooled: Pooled, prior: np.ndarray, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """The raters' tallies, for one draw of the true classes after another."""
    items, evidence_term, sizes = _alike(pooled, rng)
    votes, shares = pooled.votes.take(items), pooled.class_shares
    # With a stream of their own, the items get the same random numbers after an answer, and the figures jitter less.
    (for_items,), matrices = rng.spawn(1), pooled.matrices
    prior = prior + np.eye(*prior.shape[1:]) * RIGHT_VOTES / votes.n_raters * (not votes.abstain)
    weight = 1.0
    while True:
        scores = votes.log_likelihood(matrices)
        if evidence_term is not None:
            scores += weight * evidence_term
        scores += np.log(shares)[:, None]
        if sizes is None:
            truth = np.eye(len(scores)).take(_drawn(scores, for_items), axis=0)
        else:
            truth = for_items.multinomial(sizes, probabilities(scores).T).astype(float)
        yield (tally := votes.tally(truth.T))
        drawn = rng.standard_gamma(tally + prior) + UNDERFLOW
        matrices = drawn / drawn.sum(axis=2, keepdims=True)
        shares = rng.standard_gamma(truth.sum(axis=0) + 1) + UNDERFLOW
        if evidence_term is not None:
            weight = _drawn_weight(weight, evidence_term, shares, truth.T, rng)


def _drawn_weight(
    weight: float, evidence_term: np.ndarray, shares: np.ndarray, truth: np.ndarray, rng: np.random.Generator
) -> float:
    """How far the features can be taken at their word, from a normal approximation one Newton step away.

    They were fitted to a consensus and not to the truth. Taken as they are, they would narrow the intervals too much.
    """
    sizes, expected = truth.sum(axis=0), probabilities(weight * evidence_term + np.log(shares)[:, None])
    mean = (expected * evidence_term).sum(axis=0)
    precision = sizes @ ((expected * evidence_term**2).sum(axis=0) - mean**2) + WEIGHT_SD**-2
    slope = np.vdot(truth, evidence_term) - sizes @ mean + (1 - weight) * WEIGHT_SD**-2
    return float(np.clip(rng.normal(weight + slope / precision, precision**-0.5), 0, 1 + 2 * WEIGHT_SD))


def _alike(pooled: Pooled, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray | None, np.ndarray | None]:
    """One item, the evidence and the size of each set of like items; or all items, with no sizes, if few are alike.

    Few raters and weak features need the most sweeps, and make the fewest sets.
    """
    votes, evidence_term = pooled.votes, pooled.evidence_term
    steps = None if evidence_term is None else np.rint((evidence_term - evidence_term[0]) / EVIDENCE_STEP)
    first, pattern, sizes = votes.patterns(steps)
    if len(first) * ITEMS_A_SET <= votes.n_items:
        means = (
            None if evidence_term is None else np.array([np.bincount(pattern, row) for row in evidence_term]) / sizes
        )
        return first, means, sizes
    # In an order of their own, so that the order of the table's rows cannot change the draws
    by_evidence = [] if evidence_term is None else [evidence_term[0]]
    order = np.lexsort((*by_evidence, votes.answers, votes.counts @ rng.random(votes.counts.shape[1])))
    return order, None if evidence_term is None else evidence_term.take(order, axis=1), None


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
    alike = (np.mean(centred[1:] * centred[:-1], axis=0) / (variance + UNDERFLOW)).clip(0, 1 - 2 / len(draws))
    return variance, variance * (1 + alike) / (1 - alike) / len(draws)
