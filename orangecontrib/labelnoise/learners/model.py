"""The additive model, whatever the method."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

import numpy as np
from Orange.classification.naive_bayes import NaiveBayesModel
from Orange.data import DiscreteVariable

from ..core.features.additive import Additive, normalise, probabilities
from ..core.features.codes import Codes
from ..core.paper.em import Trace
from ..results.formats import FORMAT, State, current_model, noise_state, parts_of, prior_state, restored
from ..results.noise_estimate import NoiseEstimate
from ..results.prior_estimate import PriorEstimate
from ..tables.encoder import Encoder
from .encoded_model import EncodedModel

# Nomogram fails on a probability of exactly 0 or 1.
FAINTEST = 1e-12


class NaiveBayesCCCNModel(EncodedModel, NaiveBayesModel):
    """One additive table per feature, which predicts the true class.

    Call it with a table. Columns and values are matched by name, in any letter case; unseen values and absent
    columns count as missing. As everywhere in Orange, a bare array must hold the bins of ``model.domain``.
    A saved one holds no training rows, no metas, and no values of columns that it does not read.

    Attributes
    ----------
    noise : NoiseEstimate
    prior_estimate : PriorEstimate or None
        For positive and unlabeled data.
    trace : object or None
        For ``method="em"``: ``objective`` and ``rates`` by iteration, and why it ``stopped``.

    Examples
    --------
    >>> iris = Table("iris")
    >>> model = NaiveBayesCCCNLearner()(iris)
    >>> model(iris[:2], model.Probs).shape
    (2, 3)
    """

    def __init__(
        self,
        encoder: Encoder,
        class_var: DiscreteVariable,
        additive: Additive,
        noise: NoiseEstimate,
        trace: Trace | None = None,
        prior_estimate: PriorEstimate | None = None,
    ) -> None:
        EncodedModel.__init__(self, encoder, class_var)
        self.additive, self.noise, self.trace, self.prior_estimate = additive, noise, trace, prior_estimate
        self.name = "Naive Bayes (CCCN)"

    @cached_property
    def class_prob(self) -> np.ndarray:
        return probabilities(self.additive.bias).clip(FAINTEST, 1 - FAINTEST)

    @cached_property
    def log_cont_prob(self) -> list[np.ndarray]:
        """For each feature, log(P(class | value) / P(class)), as Nomogram reads it."""
        alone = probabilities(self.additive.table + self.additive.bias[:, None]).clip(FAINTEST, 1 - FAINTEST)
        tables = np.log(alone / self.class_prob[:, None])
        layout = self.encoder.bins.layout
        return [tables[:, start : start + size] for start, size in zip(layout.starts, layout.sizes, strict=True)]

    def _answer(self, codes: Codes) -> tuple[np.ndarray, np.ndarray]:
        scores = self.additive.scores(codes)
        normalise(scores)
        values = scores.argmax(axis=0)
        if self.prior_estimate is not None:  # the positive class stands against all others together
            positive = self._class_var.values.index(self.prior_estimate.positive)
            others = np.where(np.arange(len(scores)) == positive, -np.inf, self.additive.bias)
            values = np.where(scores[positive] > 0.5, positive, others.argmax())
        return values.astype(float), np.ascontiguousarray(scores.T)

    def __repr__(self) -> str:
        return f"<NaiveBayesCCCNModel '{self.name}'>"

    def __getstate__(self) -> State:
        prior = self.prior_estimate
        return {
            "format": FORMAT,
            "name": self.name,
            **super().__getstate__(),
            "additive": parts_of(self.additive),
            "noise": noise_state(self.noise.anonymous()),
            "trace": parts_of(self.trace),
            "prior_estimate": prior and prior_state(replace(prior, noise=prior.noise.anonymous())),
        }

    def __setstate__(self, state: State) -> None:
        super().__setstate__(state := current_model(state))
        self.name, self.original_domain = state["name"], state["original_domain"]
        self.additive = Additive(**state["additive"])
        self.noise = restored(NoiseEstimate, state["noise"])
        self.trace = state["trace"] and Trace(**state["trace"])
        self.prior_estimate = state["prior_estimate"] and restored(PriorEstimate, state["prior_estimate"])
