"""Each fold's own working estimate of the noise, so that a held-out label has no say in its scorer."""

import numpy as np

from ..data.folds import Folded
from ..data.rows import one_hot
from ..setting import NoiseSetting

STARTING_RATE = 0.1
PRIOR_ROWS = 10


class FoldNoise:
    def __init__(self, folded: Folded, setting: NoiseSetting, n_folds: int) -> None:
        self.rows, self.setting, self.weights = folded.rows, setting, folded.training_weights(n_folds)
        self.labels = one_hot(self.rows.labels, self.rows.n_classes).T.astype(float)
        self.start = setting.with_rate(STARTING_RATE)
        self.matrices = np.repeat(self.start[:, None], n_folds, axis=1)
        self.evidence = self.rows.evidence(self.matrices)  # (classes, folds, rows)

    def update(self, posterior: np.ndarray) -> None:
        """An M step, from P(true class) of each row under each fold's model: (classes, folds, rows)."""
        if not self.setting.is_known:
            joint = (posterior * self.weights) @ self.labels + PRIOR_ROWS * self.start[:, None]
            self.matrices = joint / joint.sum(axis=2, keepdims=True)
            self.evidence = self.rows.evidence(self.matrices)
