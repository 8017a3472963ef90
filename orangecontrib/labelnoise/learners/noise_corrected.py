"""The noise correction around any Orange classifier."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from Orange.base import Learner
from Orange.classification import Model
from Orange.data import Table

from ..core.progress import Progress, part
from ..core.randomness import make_rng
from ..core.ranking import relabel
from ..core.scorers.counts import AdditiveScorers
from ..results.noise_estimate import NoiseEstimate, warning_codes
from ..tables.noise_table import NoiseLike
from ..tables.outputs import with_labels
from ..tables.training import Training
from .base import NoiseLearner
from .connected import ConnectedLearner, check_learner, fit_base
from .method import Method
from .model_format import FORMAT, check_format


class NoiseCorrectedModel(Model):
    """``base_model``, fitted to the labels as they probably are, and the ``noise`` that it was corrected for."""

    def __init__(self, base_model: Model, noise: NoiseEstimate) -> None:
        super().__init__(base_model.domain, base_model.original_domain)
        self.base_model, self.noise, self.used_vals = base_model, noise, base_model.used_vals
        self.name = base_model.name

    def __call__(self, data: Any, ret: int = Model.Value) -> Any:
        return self.base_model(data, ret)

    def predict(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.base_model(X, Model.ValueProbs)

    def __getstate__(self) -> dict[str, Any]:
        return {"format": FORMAT, "name": self.name, "base_model": self.base_model, "noise": self.noise}

    def __setstate__(self, state: dict[str, Any]) -> None:
        check_format(state)
        NoiseCorrectedModel.__init__(self, state["base_model"], state["noise"])
        self.name = state["name"]


class NoiseCorrectedLearner(NoiseLearner):
    """Estimates the noise from held-out predictions, then fits ``base_learner`` to the labels as they probably are.

    Parameters
    ----------
    base_learner : Learner
        Any Orange classifier. It is fitted six times.
    noise, verified, seed, preprocessors
        As for NaiveBayesCCCNLearner.
    """

    __returns__ = NoiseCorrectedModel

    def __init__(
        self,
        base_learner: Learner,
        *,
        noise: NoiseLike = None,
        verified: str | None = None,
        seed: int = 0,
        preprocessors: Any = None,
    ) -> None:
        super().__init__(preprocessors=preprocessors)
        check_learner(base_learner)
        self.base_learner, self.noise, self.verified, self.seed = base_learner, noise, verified, Method(seed=seed).seed
        self.name = f"{base_learner.name} (noise-corrected)"

    def _fit(self, data: Table, progress: Progress) -> NoiseCorrectedModel:
        method = Method(seed=self.seed, score_rows=True)
        training = method.prepare(data, self.verified, part(progress, 0, 0.85))
        method = replace(method, scorers=[AdditiveScorers(1.0), ConnectedLearner(self.base_learner, data, training)])
        fit, noise = method.fit(training, self.noise, part(progress, 0, 0.85))
        assert fit.held_out is not None
        if "uncorrected" in warning_codes(noise):
            return NoiseCorrectedModel(fit_base(self.base_learner, data[training.kept]), noise)
        relabeled = self._relabeled(data, training, fit.held_out.posterior)
        return NoiseCorrectedModel(fit_base(self.base_learner, relabeled), noise)

    def _relabeled(self, data: Table, training: Training, posterior: np.ndarray) -> Table:
        """A weighted copy of each row for each class that it may have; or, without weights, a label drawn for it."""
        rows, classes, shares = relabel(posterior, None if self._heeds_weights(data) else make_rng(self.seed))
        if len(np.unique(classes)) < 2:
            return data[training.kept]
        table = with_labels(data[np.flatnonzero(training.kept)[rows]], training.classes[classes])
        if ((weights := shares * training.rows.weights[rows]) != 1).any():
            with table.unlocked_reference():
                table.W = weights
        return table

    def _heeds_weights(self, data: Table) -> bool:
        learner = self.base_learner
        if hasattr(learner, "get_learner"):  # a Fitter picks its learner by the data
            learner = learner.get_learner(data)
        return bool(learner.supports_weights)
