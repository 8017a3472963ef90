"""Additive models, and naive Bayes from counts."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..tolerances import NEVER, TINY
from .codes import Codes, Layout


@dataclass(frozen=True)
class Additive:
    """Class scores: ``bias`` (classes, ...) plus one entry of ``table`` (classes, ..., slots) per feature."""

    bias: np.ndarray
    table: np.ndarray

    def scores(self, codes: Codes) -> np.ndarray:
        scores = codes.score(self.table)
        scores += self.bias[..., None]
        return scores

    def beyond_first(self) -> Additive:
        """The other classes' scores less the first's. Only those differences matter, which saves a pass."""
        return Additive(self.bias[1:] - self.bias[0], self.table[1:] - self.table[0])

    def of_fold(self, fold: int) -> Additive:
        """One of the models that are stacked along the second axis."""
        return Additive(self.bias[:, fold], self.table[:, fold])


def normalise(scores: np.ndarray) -> np.ndarray:
    """Turn scores (classes, ...) into probabilities, in place; return the log of what they summed to."""
    top = scores.max(axis=0)
    scores -= top
    np.maximum(scores, np.log(NEVER), out=scores)  # denormal numbers are slow, and zeros have no logarithm
    np.exp(scores, out=scores)
    total = scores.sum(axis=0)
    scores /= total
    return top + np.log(total)


def probabilities(scores: np.ndarray) -> np.ndarray:
    """Softmax over the first axis."""
    result = scores.astype(float)
    normalise(result)
    return result


def value_shares(counts: np.ndarray, layout: Layout, smoothing: float | np.ndarray) -> np.ndarray:
    """P(value | class) from counts; negative counts, which unmixing can give, are clipped first."""
    return layout.shares(np.maximum(counts, 0) + smoothing + NEVER)


def naive_bayes(class_totals: np.ndarray, shares: np.ndarray, layout: Layout) -> Additive:
    """The model whose scores are log P(class, row). Missing values drop out of the product."""
    prior = np.maximum(class_totals / class_totals.sum(axis=0), TINY)
    return Additive(np.log(prior), np.log(np.maximum(shares, TINY)) * layout.known)


def margins(scores: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """By how much the best other class outscores the label, and which class that is."""
    if len(scores) == 2:
        return (scores[1] - scores[0]) * (1 - 2 * labels), 1 - labels
    rows, others = np.arange(len(labels)), scores.copy()
    others[labels, rows] = -np.inf
    competitor = others.argmax(axis=0)
    return scores[competitor, rows] - scores[labels, rows], competitor
