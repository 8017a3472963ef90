"""What our own models share: from a table, matched by name, to codes and to Orange's answer."""

from __future__ import annotations

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any

import numpy as np
import scipy.sparse as sp
from Orange.base import Model
from Orange.data import DiscreteVariable, Domain, Instance, Table
from Orange.preprocess.discretize import Discretizer

from ..core.features.bins import Bins, Matrix
from ..core.features.codes import Codes
from ..results.formats import State, parts_of
from ..tables.encoder import Encoder
from .stripping import saved_columns, with_saved_columns


class EncodedModel(Model, ABC):
    _was_saved = False

    def __init__(self, encoder: Encoder, class_var: DiscreteVariable) -> None:
        # The base constructor wants the binned domain, which takes seconds for 50,000 words; it is built on demand.
        self.encoder, self._class_var = encoder, class_var
        self.used_vals = [np.arange(len(class_var.values))]
        self.original_data = None

    @cached_property
    def domain(self) -> Domain:
        return Domain(self.encoder.binned_features(), self._class_var)

    @cached_property
    def original_domain(self) -> Domain:
        return Domain(self.encoder.features, self._class_var)

    def __call__(self, data: Any, ret: int = Model.Value) -> Any:
        if ret not in (Model.Value, Model.Probs, Model.ValueProbs):
            raise ValueError("ret must be Model.Value, Model.Probs or Model.ValueProbs.")
        if isinstance(data, Instance):
            result = self(Table.from_list(data.domain, [data]), ret)
            return tuple(part[0] for part in result) if ret == Model.ValueProbs else result[0]
        if self._was_saved and isinstance(data, Table):
            data = with_saved_columns(data, self.original_domain)
        if not isinstance(data, Table) or self._is_binned(data):
            return super().__call__(data, ret)
        mappers, n_values = self.get_backmappers(data)
        values, probs = self._answer(self.encoder.encode(data))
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
        bins = self.encoder.bins
        if X.shape[1] != len(bins.sizes):
            raise ValueError(f"The model has {len(bins.sizes)} features, not {X.shape[1]}. Pass a Table instead.")
        binned = X[:, np.flatnonzero(bins.numeric)]
        cells = binned.data if sp.issparse(binned) else binned
        if (cells % 1 > 0).any() or (cells >= bins.sizes.max()).any():
            raise ValueError("An array must hold the bins of model.domain, not raw numbers. Pass a Table instead.")
        return self._answer(Bins(bins.sizes, np.zeros_like(bins.numeric), bins.cuts[:0]).encode(X))

    def _is_binned(self, data: Table) -> bool:
        numeric = np.flatnonzero(self.encoder.bins.numeric)
        if not len(numeric) or (name := self.encoder.features[numeric[0]].name) not in data.domain:
            return False
        return (
            isinstance(data.domain[name].compute_value, Discretizer)
            and self.domain.attributes[numeric[0]] in data.domain
        )

    def __getstate__(self) -> State:
        columns = saved_columns(self.encoder.features, self._class_var, self.original_domain)
        return {**columns, "bins": parts_of(self.encoder.bins)}

    def __setstate__(self, state: State) -> None:
        EncodedModel.__init__(self, Encoder(state["features"], Bins(**state["bins"])), state["class_var"])
        self._was_saved = True

    @abstractmethod
    def _answer(self, codes: Codes) -> tuple[np.ndarray, np.ndarray]:
        """The classes, and the probabilities as (rows, classes)."""
