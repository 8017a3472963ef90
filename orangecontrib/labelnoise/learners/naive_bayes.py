"""Naive Bayes under class-conditional classification noise."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from Orange.data import DiscreteVariable, Table, Variable
from Orange.preprocess.score import LearnerScorer

from ..core.progress import Progress
from ..tables.noise_table import NoiseLike
from .base import NoiseLearner
from .method import Method
from .model import NaiveBayesCCCNModel


class NaiveBayesCCCNLearner(NoiseLearner, LearnerScorer):
    """Learns the model that clean labels would have given, and how wrong the labels are.

    Parameters
    ----------
    method : {"auto", "em", "formula", "unlabeled"}
        The last three are NB-CCCN-EM, NB-CCCN and NB-UNL of Denis, Magnan and Ralaivola (2006).
        They assume that the features are independent within each class; ``"auto"`` does not.
    noise : optional
        Known noise, in any of its forms. By default it is estimated.
    verified : str, optional
        A column that holds the right label where someone has checked, and is missing elsewhere.
    smoothing : float
        The pseudo-count added to every value in every class.
    seed : int
        For folds and samples.
    preprocessors : optional
        Run before the learner's own binning.
    """

    __returns__ = NaiveBayesCCCNModel
    class_type = DiscreteVariable
    feature_type = Variable

    def __init__(
        self,
        method: str = "auto",
        *,
        noise: NoiseLike = None,
        verified: str | None = None,
        smoothing: float = 1.0,
        seed: int = 0,
        preprocessors: Any = None,
    ) -> None:
        super().__init__(preprocessors=preprocessors)
        Method(method, smoothing, seed)
        self.method, self.noise, self.verified, self.smoothing, self.seed = method, noise, verified, smoothing, seed
        self.name = "Naive Bayes (CCCN)"

    @property
    def params(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("method", "noise", "verified", "smoothing", "seed")}

    def _fit(self, data: Table, progress: Progress) -> NaiveBayesCCCNModel:
        method = Method(self.method, self.smoothing, self.seed)
        training = method.prepare(data, self.verified, progress)
        fit, noise = method.fit(training, self.noise, progress)
        trace = fit.trace
        if trace is not None:
            rates = np.zeros((len(trace.rates), len(noise.classes)))
            rates[:, training.classes] = trace.rates
            trace = replace(trace, rates=rates)
        return NaiveBayesCCCNModel(
            training.encoder, training.variable, training.for_all_values(fit.model), noise, trace
        )

    def score(self, data: Table) -> tuple[np.ndarray, tuple[Variable, ...]]:
        """For Rank: how far each feature moves the log-odds of the true classes, over the rows."""
        model = self(data)
        encoder, table = model._encoder, model._additive.table[model.noise.class_shares > 0]
        layout = encoder.bins.layout
        shares = layout.shares(encoder.encode(data).count(np.ones(len(data))))
        moves = layout.centre(table - table.mean(axis=0), shares)
        return np.sqrt(layout.sum((moves**2).mean(axis=0) * shares)), encoder.features
