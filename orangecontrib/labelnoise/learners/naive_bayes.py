"""Naive Bayes under class-conditional classification noise."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from Orange.data import DiscreteVariable, Table, Variable
from Orange.preprocess.score import LearnerScorer

from ..progress import Progress, part
from ..tables.dataset import Dataset
from ..tables.noise_table import NoiseLike
from .base import NoiseLearner, balanced
from .fitting import additive_model
from .method import Method
from .model import NaiveBayesCCCNModel
from .study import evidence_of


class NaiveBayesCCCNLearner(NoiseLearner, LearnerScorer):
    """Learns the model that clean labels would have given, and how wrong the labels are.

    Parameters
    ----------
    method : {"auto", "em", "formula", "unlabeled"}
        The last three are NB-CCCN-EM, NB-CCCN and NB-UNL of Denis, Magnan and Ralaivola (2006).
        They assume that the features are independent within each class; ``"auto"`` does not.
    noise : optional
        Known noise, in any form that `NoiseEstimate` lists. By default it is estimated. Answers that measure the
        noise, or contradict it, take its place.
    class_shares : dict, optional
        The true shares that you know, roughly, as ``{"sick": 0.2}``. Classes that are left out share the rest.
        They help most on small tables, where the rates are undetermined. Only for the automatic method.
        Shares that the data rules out are set aside.
    verified : str, optional
        A column with the right label where someone has checked, and blank or "not sure" elsewhere. By default the
        one that Label Issues marked, if the table has it; ``""`` for none.
    groups : str, optional
        A column such as a patient or a site. Rows that share its value stay in one fold, and it is never a feature.
        By default a meta whose many values each hold rows of one label; ``""`` for none.
    smoothing : float
        The pseudo-count added to every value in every class.
    seed : int
        For folds and samples.
    preprocessors : optional
        Run before the learner's own binning.

    Returns
    -------
    NaiveBayesCCCNModel
        When called with a table. A ``progress_callback`` gets the share done, and cancels the fit by raising.

    Examples
    --------
    >>> iris = Table("iris")
    >>> model = NaiveBayesCCCNLearner()(LabelNoise(0.2)(iris))
    >>> bool((model(iris) == iris.Y).mean() > 0.9)
    True
    """

    __returns__ = NaiveBayesCCCNModel
    class_type = DiscreteVariable
    feature_type = Variable

    def __init__(
        self,
        method: str = "auto",
        *,
        noise: NoiseLike = None,
        class_shares: Mapping[str, float] | None = None,
        verified: str | None = None,
        groups: str | None = None,
        smoothing: float = 1.0,
        seed: int = 0,
        preprocessors: Any = None,
    ) -> None:
        super().__init__(preprocessors=preprocessors)
        Method(method, smoothing, seed)
        self.method, self.noise, self.verified, self.smoothing, self.seed = method, noise, verified, smoothing, seed
        self.groups, self.class_shares = groups, class_shares
        self.name = "Naive Bayes (CCCN)"

    @property
    def params(self) -> dict[str, Any]:
        return {
            name: getattr(self, name)
            for name in ("method", "noise", "class_shares", "verified", "groups", "smoothing", "seed")
        }

    def _fit(self, dataset: Dataset, progress: Progress) -> NaiveBayesCCCNModel:
        method = Method(self.method, self.smoothing, self.seed)
        evidence = evidence_of(
            dataset, method, part(progress, 0, 0.8), noise=self.noise, class_shares=self.class_shares
        )
        training = evidence.training
        encoder, additive, trace = additive_model(evidence, part(progress, 0.8, 1))
        if trace is not None:
            rates = np.zeros((len(trace.rates), len(training.variable.values)))
            rates[:, training.classes] = trace.rates
            trace = replace(trace, rates=rates)
        estimate, additive = evidence.estimate, balanced(dataset, additive)
        return NaiveBayesCCCNModel(encoder, training.variable, training.for_all_values(additive), estimate, trace)

    def score(self, data: Table) -> tuple[np.ndarray, tuple[Variable, ...]]:
        """For Rank: how far each feature moves the log-odds of the true classes, over the rows."""
        model = self(data)
        encoder, table = model.encoder, model.additive.table[model.noise.class_shares > 0]
        layout = encoder.bins.layout
        shares = layout.shares(encoder.encode(data).count(np.ones(len(data))))
        moves = layout.centre(table - table.mean(axis=0), shares)
        return np.sqrt(layout.sum((moves**2).mean(axis=0) * shares)), encoder.features
