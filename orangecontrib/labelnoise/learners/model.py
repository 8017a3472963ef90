"""The one model class, whatever the method."""

from __future__ import annotations

from dataclasses import asdict
from functools import cached_property
from typing import Any

import numpy as np
import scipy.sparse as sp
from Orange.base import Model
from Orange.classification.naive_bayes import NaiveBayesModel
from Orange.data import DiscreteVariable, Domain, Instance, Table
from Orange.preprocess.discretize import Discretizer

from ..core.data.additive import Additive, normalise, probabilities
from ..core.data.bins import Bins, Matrix
from ..core.data.codes import Codes
from ..core.paper.em import Trace
from ..results.noise_estimate import NoiseEstimate
from ..results.prior_estimate import PriorEstimate
from ..tables.encoder import Encoder
from .model_format import FORMAT, check_format

# Nomogram fails on a probability of exactly 0 or 1.
FAINTEST = 1e-12


class NaiveBayesCCCNModel(NaiveBayesModel):
    """One additive table per feature, which predicts the true class.

    Call it with a table. Columns and values are matched by name, in any letter case; unseen values and absent
    columns count as missing. As everywhere in Orange, a bare array must hold the bins of ``model.domain``.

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
        # The base constructor wants the binned domain, which takes seconds for 50,000 words; it is built on demand.
        self._encoder, self._class_var, self._additive = encoder, class_var, additive
        self.noise, self.trace, self.prior_estimate = noise, trace, prior_estimate
        self.name = "Naive Bayes (CCCN)"
        self.used_vals = [np.arange(len(class_var.values))]
        self.original_data = None

    @cached_property
    def domain(self) -> Domain:
        return Domain(self._encoder.binned_features(), self._class_var)

    @cached_property
    def original_domain(self) -> Domain:
        return Domain(self._encoder.features, self._class_var)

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

    def __call__(self, data: Any, ret: int = Model.Value) -> Any:
        if ret not in (Model.Value, Model.Probs, Model.ValueProbs):
            raise ValueError("ret must be Model.Value, Model.Probs or Model.ValueProbs.")
        if isinstance(data, Instance):
            result = self(Table.from_list(data.domain, [data]), ret)
            return tuple(part[0] for part in result) if ret == Model.ValueProbs else result[0]
        if not isinstance(data, Table) or self._is_binned(data):
            return super().__call__(data, ret)
        mappers, n_values = self.get_backmappers(data)
        values, probs = self._answer(self._encoder.encode(data))
        if mappers is not None:
            probs = self.backmap_probs(probs, n_values, mappers)
            values = self.backmap_value(values, probs, n_values, mappers)
        return {Model.Value: values, Model.Probs: probs, Model.ValueProbs: (values, probs)}[ret]

    def get_backmappers(self, data: Table) -> tuple[Any, list[int]]:
        given, own = data.domain.class_var, self._class_var
        values = getattr(given, "values", None)
        # Mapping back to the one-valued class of positives and blanks would turn every probability into 1.
        if values == self.original_domain.class_var.values == own.values[:1] or (values == own.values and given == own):
            return None, []
        return Model(Domain([], self._class_var)).get_backmappers(data)

    def predict_storage(self, data: Table | Instance) -> tuple[np.ndarray, np.ndarray]:
        return self.predict(np.atleast_2d(data.x) if isinstance(data, Instance) else data.X)

    def predict(self, X: Matrix) -> tuple[np.ndarray, np.ndarray]:
        """As everywhere in Orange, an array is taken to be in ``domain``: it holds bins, not raw numbers."""
        bins = self._encoder.bins
        if X.shape[1] != len(bins.sizes):
            raise ValueError(f"The model has {len(bins.sizes)} features, not {X.shape[1]}. Pass a Table instead.")
        binned = X[:, np.flatnonzero(bins.numeric)]
        cells = binned.data if sp.issparse(binned) else binned
        if (cells % 1 > 0).any() or (cells >= bins.sizes.max()).any():
            raise ValueError("An array must hold the bins of model.domain, not raw numbers. Pass a Table instead.")
        return self._answer(Bins(bins.sizes, np.zeros_like(bins.numeric), bins.cuts[:0]).encode(X))

    def _is_binned(self, data: Table) -> bool:
        numeric = np.flatnonzero(self._encoder.bins.numeric)
        if not len(numeric) or (name := self._encoder.features[numeric[0]].name) not in data.domain:
            return False
        return (
            isinstance(data.domain[name].compute_value, Discretizer)
            and self.domain.attributes[numeric[0]] in data.domain
        )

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
        return {
            "format": FORMAT,
            "name": self.name,
            "features": self._encoder.features,
            "class_var": self._class_var,
            "original_domain": self.original_domain,
            "bins": asdict(self._encoder.bins),
            "additive": asdict(self._additive),
            "noise": self.noise,
            "trace": self.trace and asdict(self.trace),
            "prior_estimate": self.prior_estimate,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        check_format(state)
        encoder, additive = Encoder(state["features"], Bins(**state["bins"])), Additive(**state["additive"])
        trace = state["trace"] and Trace(**state["trace"])
        NaiveBayesCCCNModel.__init__(
            self, encoder, state["class_var"], additive, state["noise"], trace, state["prior_estimate"]
        )
        self.name, self.original_domain = state["name"], state["original_domain"]
