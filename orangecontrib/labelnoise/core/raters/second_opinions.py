"""What other labellers of the same rows say of each label."""

from dataclasses import replace

import numpy as np

from ...progress import silent
from ..features.rows import UNCHECKED
from ..noise.ranking import Suspects, against_label
from .consensus import shrunk_em
from .votes import Votes

FITTED_ROWS = 20_000
# Labellers that err together look better than they are, so each one's matrix moves this far towards the mean one.
SHRINKAGE = 0.5


def with_other_labellers(suspects: Suspects, labels: np.ndarray, others: np.ndarray) -> Suspects:
    """Bayes' rule, with Dawid and Skene's matrices. ``others`` is (labellers, rows), and negative for no vote.

    Labellers that differ cannot all be right, so there is no more doubt that any labels are wrong.
    """
    n_classes, some = len(suspects.competitors), np.vstack([others, labels])[:, :: len(labels) // FITTED_ROWS + 1]
    rater, item = np.nonzero(some >= 0)
    shape, no_answers = (some.shape[1], len(some), n_classes), np.full(some.shape[1], UNCHECKED)
    matrices = shrunk_em(Votes.of(item, rater, some[rater, item], shape, no_answers, False), None, silent).matrices
    matrices = (1 - SHRINKAGE) * matrices + SHRINKAGE * matrices.mean(axis=0)
    ratios = np.zeros(suspects.competitors.shape)
    for votes, matrix in zip(others, matrices, strict=False):
        ratios += np.c_[np.log(matrix), np.zeros(n_classes)].take(votes.clip(-1), axis=1)
    logits = suspects.competitors + suspects.if_noisy
    logits[labels, np.arange(len(labels))] = 0
    # As for any raters, n votes are worth about the square root of n.
    if_noisy, competitors = against_label(logits + ratios / np.sqrt((others >= 0).sum(axis=0).clip(1)), labels)
    return replace(suspects, if_noisy=if_noisy, p_noise=1.0, competitors=competitors)
