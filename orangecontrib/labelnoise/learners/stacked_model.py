"""The whole stack as a model. It is saved as plain arrays, none of which holds a training row."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

import numpy as np
from Orange.data import DiscreteVariable

from ..core.features.additive import Additive, probabilities
from ..core.features.bins import Bins
from ..core.features.codes import Codes, Layout
from ..core.features.design import Design
from ..core.stack.forest import Trees
from ..core.stack.kernel import KernelExpansion
from ..core.stack.model import StackModel
from ..tables.encoder import Encoder
from .encoded_model import EncodedModel
from .model_format import saved_columns

FLEXIBLE_MODELS = {"trees": Trees, "kernel": KernelExpansion}


class StackedModel(EncodedModel):
    """``classes`` are the indices of the stack's classes among the values. The other values are never predicted."""

    def __init__(self, encoder: Encoder, class_var: DiscreteVariable, classes: np.ndarray, stack: StackModel) -> None:
        super().__init__(encoder, class_var)
        self._classes, self._stack = classes, stack

    def _answer(self, codes: Codes) -> tuple[np.ndarray, np.ndarray]:
        found = probabilities(self._stack.scores(codes))
        by_value = np.zeros((codes.n_rows, len(self._class_var.values)))
        by_value[:, self._classes] = found.T
        return self._classes[found.argmax(axis=0)].astype(float), by_value

    def to_state(self) -> dict[str, Any]:
        design, names = self._stack.design, {kind: name for name, kind in FLEXIBLE_MODELS.items()}
        columns = saved_columns(self._encoder.features, self._class_var, self.original_domain)
        return {
            "features": columns["features"],
            "class_var": columns["class_var"],
            "bins": asdict(self._encoder.bins),
            "classes": self._classes,
            "additive": asdict(self._stack.additive),
            "design": design and {"features": design.features, "layers": design.layers, "used": design.used},
            "flexible": [(weight, names[type(model)], asdict(model)) for weight, model in self._stack.flexible],
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> StackedModel:
        encoder = Encoder(state["features"], Bins(**state["bins"]))
        design = state["design"] and Design(Layout(encoder.bins.sizes), **state["design"])
        flexible = tuple((weight, FLEXIBLE_MODELS[name](**arrays)) for weight, name, arrays in state["flexible"])
        stack = StackModel(Additive(**state["additive"]), design, flexible)
        model = cls(encoder, state["class_var"], state["classes"], stack)
        model._was_saved = True
        return model
