"""The additive model, whatever the method."""

from __future__ import annotations

from dataclasses import asdict, replace
from functools import cached_property
from typing import Any

import numpy as np
from Orange.classification.naive_bayes import NaiveBayesModel
from Orange.data import DiscreteVariable

from ..core.features.additive import Additive, normalise, probabilities
from ..core.features.bins import Bins
from ..core.features.codes import Codes
from ..core.paper.em import Trace
from ..results.noise_estimate import NoiseEstimate
from ..results.prior_estimate import PriorEstimate
from ..tables.encoder import Encoder
from .encoded_model import EncodedModel
from .model_format import FORMAT, check_format, saved_columns, saved_estimate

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
        self._additive, self.noise, self.trace, self.prior_estimate = additive, noise, trace, prior_estimate
        self.name = "Naive Bayes (CCCN)"

    @cached_property
    def class_prob(self) -> np.ndarray:
        return probabilities(self._additive.bias).clip(FAINTEST, 1 - FAINTEST)

    @cached_property
    def log_cont_prob(self) -> list[np.ndarray]:
        """For each feature, log(P(class | value) / P(class)), as Nomogram reads it."""
        alone = probabilities(self._additive.table + self._additive.bias[:, None]).clip(FAINTEST, 1 - FAINTEST)
        tables = np.log(alone / self.class_prob[:, None])
        layout = self._encoder.bins.layout
        return [tables[:, start : start + size] for start, size in zip(layout.starts, layout.sizes, strict=True)]

    def _answer(self, codes: Codes) -> tuple[np.ndarray, np.ndarray]:
        scores = self._additive.scores(codes)
        normalise(scores)
        values = scores.argmax(axis=0)
        if self.prior_estimate is not None:  # the positive class stands against all others together
            positive = self._class_var.values.index(self.prior_estimate.positive)
            others = np.where(np.arange(len(scores)) == positive, -np.inf, self._additive.bias)
            values = np.where(scores[positive] > 0.5, positive, others.argmax())
        return values.astype(float), np.ascontiguousarray(scores.T)

    def __repr__(self) -> str:
        return f"<NaiveBayesCCCNModel '{self.name}'>"

    def __getstate__(self) -> dict[str, Any]:
        prior = self.prior_estimate
        return {
            "format": FORMAT,
            "name": self.name,
            **saved_columns(self._encoder.features, self._class_var, self.original_domain),
            "bins": asdict(self._encoder.bins),
            "additive": asdict(self._additive),
            "noise": saved_estimate(self.noise),
            "trace": self.trace and asdict(self.trace),
            "prior_estimate": prior and replace(prior, _noise=saved_estimate(prior._noise)),
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        check_format(state)
        encoder, additive = Encoder(state["features"], Bins(**state["bins"])), Additive(**state["additive"])
        trace = state["trace"] and Trace(**state["trace"])
        NaiveBayesCCCNModel.__init__(
            self, encoder, state["class_var"], additive, state["noise"], trace, state["prior_estimate"]
        )
        self.name, self.original_domain, self._was_saved = state["name"], state["original_domain"], True
