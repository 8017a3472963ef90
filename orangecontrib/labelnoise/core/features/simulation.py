"""Random naive Bayes distributions, with a dial that ties the features together."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..tolerances import TINY

STRONGEST_TIE = 4.0


@dataclass(frozen=True)
class Distribution:
    """P(row | class) is proportional to the product of the ``tables`` and of ``tie`` for each two equal neighbours.

    The ties are the same in every class and cancel from P(class | row), so the best
    possible classifier is an additive one however dependent the features are.
    """

    prior: np.ndarray  # (classes,)
    tables: np.ndarray  # (features, classes, values)
    tie: float

    def _messages(self) -> tuple[np.ndarray, np.ndarray]:
        """The weight of each value given all later features, and each class's log normaliser."""
        weights, log_total = self.tables.copy(), np.zeros(len(self.prior))
        for feature in reversed(range(len(weights))):
            if feature + 1 < len(weights):
                weights[feature] *= 1 + (self.tie - 1) * weights[feature + 1]
            total = weights[feature].sum(axis=1)
            weights[feature] /= total[:, None]
            log_total += np.log(total)
        return weights, log_total

    @property
    def bias(self) -> np.ndarray:
        """With the logs of ``tables``, the best classifier."""
        return np.log(self.prior) - self._messages()[1]

    def sample(self, n_rows: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Values (rows, features) and classes (rows,)."""
        classes = rng.choice(len(self.prior), n_rows, p=self.prior)
        values = np.empty((n_rows, len(self.tables)))
        for feature, weights in enumerate(self._messages()[0]):
            probs = weights[classes]
            if feature:
                probs[np.arange(n_rows), values[:, feature - 1].astype(int)] *= self.tie
            edges = probs.cumsum(axis=1)
            values[:, feature] = (rng.random((n_rows, 1)) * edges[:, -1:] > edges[:, :-1]).sum(axis=1)
        return values, classes.astype(float)


def random_distribution(
    shape: tuple[int, int, int], share: float | None, separation: float, dependence: float, rng: np.random.Generator
) -> Distribution:
    """``shape`` is (features, classes, values); ``share`` is that of the first class, None for a random one."""
    n_features, n_classes, n_values = shape
    drawn = rng.uniform(0.4, 1.6) / n_classes
    tables = np.maximum(rng.dirichlet(np.ones(n_values), (n_features, n_classes)), TINY) ** separation
    share = drawn if share is None else share
    prior = np.r_[share, np.full(n_classes - 1, (1 - share) / (n_classes - 1))]
    return Distribution(prior, tables / tables.sum(axis=2, keepdims=True), float(np.exp(STRONGEST_TIE * dependence)))
