"""Each rater's noise, by a Gibbs sampler, whose intervals allow for not knowing the true classes."""

import numpy as np
from scipy.special import betaincinv

from ..additive import normalise
from ..consensus import Pooled, expected_matrices
from ..data.rows import one_hot
from ..fit import RATERS, Noise
from ..progress import Progress
from .matrix import from_joint

# The sampler's prior is the tempered method's, with the weight of fewer votes.
PRIOR_VOTES = 3
MOST_SWEEPS, FEWEST_SWEEPS, SWEPT_CELLS, BURN_IN = 1000, 40, 100_000_000, 0.1


def rater_noise(pooled: Pooled, rng: np.random.Generator, progress: Progress, *, keep_matrices: bool) -> list[Noise]:
    """Of the votes that each rater gave. With ``keep_matrices`` the sampler supplies only the intervals."""
    n_classes = pooled.votes.n_classes
    counts, moments = _sample(pooled, rng, progress)
    if keep_matrices:
        counts = pooled.matrices * pooled.votes.tally(pooled.probabilities).sum(axis=2, keepdims=True)
    counts = counts[..., :n_classes] + 1e-12
    mean, variance = moments[0].clip(1e-9, 1 - 1e-9), (moments[1] - moments[0] ** 2).clip(1e-15)
    size = (mean * (1 - mean) / variance - 1).clip(0.01)
    ends = betaincinv((mean * size)[..., None], ((1 - mean) * size)[..., None], [0.025, 0.975])
    return [
        Noise(from_joint(joint), RATERS, joint.sum(axis=1) / joint.sum(), own[:-1], own[-1])
        for joint, own in zip(counts, ends, strict=True)
    ]


def _sample(pooled: Pooled, rng: np.random.Generator, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
    """Each rater's mean counts; and the first two moments of its classes' rates and, last, of its overall rate."""
    # In an order of their own, so that the order of the table's rows cannot change the draws
    order = np.argsort(pooled.votes.counts @ rng.random(pooled.votes.counts.shape[1]), kind="stable")
    votes, posterior, n_classes = pooled.votes.take(order), pooled.probabilities[:, order], pooled.votes.n_classes
    witness = 0 if pooled.witness is None else pooled.witness[:, order]
    prior = PRIOR_VOTES * expected_matrices(votes, votes.tally(posterior)) + 0.5 / n_classes
    sweeps = int(
        np.clip(SWEPT_CELLS // ((votes.counts.nnz + 3 * prior[:, 0].size) * n_classes), FEWEST_SWEEPS, MOST_SWEEPS)
    )
    first = int(BURN_IN * sweeps)
    total, moments = np.zeros(prior.shape), np.zeros((2, votes.n_raters, n_classes + 1))
    for sweep in range(sweeps):
        progress(sweep / sweeps)
        truth = one_hot((posterior.cumsum(axis=0)[:-1] < rng.random(votes.n_items)).sum(axis=0), n_classes).astype(
            float
        )
        tally = votes.tally(truth)
        if sweep >= first:
            # In the overall rate, the prior has the weight that it has in one class.
            cast, seen = (tally + prior)[..., :n_classes], (tally + prior / n_classes)[..., :n_classes]
            size = np.column_stack([cast.sum(axis=2), seen.sum(axis=(1, 2))])
            wrong = size - np.column_stack([cast.diagonal(axis1=1, axis2=2), np.trace(seen, axis1=1, axis2=2)])
            moments += wrong / size, wrong * (wrong + 1) / (size * (size + 1))
            total += (
                (tally + prior) * (tally.sum(axis=2, keepdims=True) + 1e-9) / (tally + prior).sum(axis=2, keepdims=True)
            )
        drawn = rng.gamma(tally + prior) + 1e-300
        posterior = votes.log_likelihood(drawn / drawn.sum(axis=2, keepdims=True)) + witness
        posterior += np.log(rng.gamma(truth.sum(axis=1) + 1))[:, None]
        normalise(posterior)
    return total / (sweeps - first), moments / (sweeps - first)
