"""The model of Noise-Corrected Learner: another learner's, or the whole stack."""

from __future__ import annotations

import pickle
from functools import cached_property
from typing import Any

import numpy as np
import sklearn
from Orange.classification import Model
from Orange.data import Domain, Table
from Orange.data.table import DomainTransformationError

from ..results.formats import FORMAT, State, UnreadableModel, current_model, noise_state, restored
from ..results.noise_estimate import NoiseEstimate
from ..tables.matching import respelled
from .model import NaiveBayesCCCNModel
from .stacked_model import StackedModel
from .stripping import strip_when_saved, stripped_bytes, with_saved_columns


class NoiseCorrectedModel(Model):
    """A classifier that was fitted to the labels as they probably are.

    A saved one holds no metas, and no training rows unless the base learner is made of them, as kNN and SVM are.

    Attributes
    ----------
    base_model : Model
        The base learner's own model, for Tree Viewer or Nomogram. Without a base learner it is the
        `NaiveBayesCCCNModel` of the same fit, which shows each feature's own effect but sees no interactions.
    noise : NoiseEstimate
        What it was corrected for.

    Examples
    --------
    >>> from Orange.classification import TreeLearner
    >>> model = NoiseCorrectedLearner(TreeLearner())(Table("iris"))
    >>> type(model.base_model).__name__
    'TreeModel'
    """

    def __init__(self, base_model: Model, noise: NoiseEstimate, stacked: StackedModel | None = None) -> None:
        # As for our other models, the domains are built on demand.
        self.base_model, self.noise, self.stacked = base_model, noise, stacked
        self.name, self.used_vals, self.original_data = base_model.name, base_model.used_vals, None
        self._sklearn_version: str | None = sklearn.__version__
        self._was_saved = False
        if not isinstance(base_model, NaiveBayesCCCNModel | NoiseCorrectedModel):
            strip_when_saved(base_model)

    @cached_property
    def domain(self) -> Domain:
        return (self.stacked or self.base_model).domain

    @cached_property
    def original_domain(self) -> Domain:
        return self.base_model.original_domain

    def __call__(self, data: Any, ret: int = Model.Value) -> Any:
        if self.stacked is not None:
            return self.stacked(data, ret)
        if isinstance(data, Table):
            data = respelled(self._as_saved(data) if self._was_saved else data, self.original_domain.attributes)
        try:
            return self.base_model(data, ret)
        except Exception as error:
            if self._sklearn_version == sklearn.__version__ or isinstance(error, DomainTransformationError):
                raise
            raise _cannot_run(self._sklearn_version, error) from error

    def _as_saved(self, data: Table) -> Table:
        """Orange takes a table for preprocessed only if its metas are those of the model's domain, which are gone."""
        data, own = with_saved_columns(data, self.original_domain), self.domain
        if data.domain.variables != own.variables:
            return data
        return data.transform(Domain(own.attributes, data.domain.class_vars, own.metas))

    def predict(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self(X, Model.ValueProbs)

    def __repr__(self) -> str:
        return f"<NoiseCorrectedModel '{self.name}'>"

    def __getstate__(self) -> State:
        # Another learner's model is pickled apart, so that a failure to read it can be explained.
        is_ours = isinstance(self.base_model, NaiveBayesCCCNModel)
        return {
            "format": FORMAT,
            "name": self.name,
            "base_model": self.base_model if is_ours else stripped_bytes(self.base_model),
            "stacked": self.stacked and self.stacked.__getstate__(),
            "noise": noise_state(self.noise.anonymous()),
            "sklearn": self._sklearn_version,
        }

    def __setstate__(self, state: State) -> None:
        state = current_model(state)
        base_model, version = state["base_model"], state["sklearn"]
        try:
            base_model = pickle.loads(base_model) if isinstance(base_model, bytes) else base_model
        except Exception as error:
            if version == sklearn.__version__:
                raise
            raise _cannot_run(version, error) from error
        stacked = state["stacked"] and restored(StackedModel, state["stacked"])
        NoiseCorrectedModel.__init__(self, base_model, restored(NoiseEstimate, state["noise"]), stacked)
        self.name, self._sklearn_version, self._was_saved = state["name"], version, True


def _cannot_run(version: str | None, error: Exception) -> UnreadableModel:
    saved = "may have been saved under another" if version is None else f"was saved under version {version}"
    return UnreadableModel(
        f"This model cannot run under the installed scikit-learn {sklearn.__version__}, and {saved}. "
        f"Fit it again, or install the version that saved it. The failure was: {error}"
    )
