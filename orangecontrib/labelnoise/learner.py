"""Naive Bayes under class-conditional classification noise."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any

import numpy as np
from Orange.classification import Learner, Model
from Orange.data import DiscreteVariable, Domain, Instance, Table, Variable
from Orange.preprocess.score import LearnerScorer

from .checks import class_variable, target_problem
from .core.progress import Progress, silent
from .fitting import Method
from .model import NaiveBayesCCCNModel
from .stated import NoiseLike
from .training import set_aside


class NoiseLearner(Learner, ABC):
    """What our learners share. Orange's own ``__call__`` keeps its progress callback from the fit."""

    supports_weights = True
    verified: str | None = None

    def incompatibility_reason(self, domain: Domain) -> str | None:
        return target_problem(domain)

    def __call__(self, data: Table, progress_callback: Progress | None = None) -> Any:
        if isinstance(data, Instance):
            data = Table.from_list(data.domain, [data])
        class_variable(data)
        progress = rising(progress_callback)
        progress(0)
        model = self._fit(self.preprocess(set_aside(data, self.verified)), progress)
        model.name, model.original_domain, model.original_data = self.name, data.domain, data
        progress(1)
        return model

    def fit_storage(self, data: Table) -> Model:
        return self._fit(set_aside(data, self.verified), silent)

    @abstractmethod
    def _fit(self, data: Table, progress: Progress) -> Model: ...


def rising(callback: Progress | None) -> Progress:
    """Steps that cannot tell how far they are report their start; the caller sees only the furthest point."""
    if callback is None:
        return silent
    furthest = 0.0

    def report(done: float) -> None:
        nonlocal furthest
        furthest = min(max(furthest, float(done)), 1.0)
        callback(furthest)

    return report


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
