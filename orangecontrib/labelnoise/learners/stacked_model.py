"""The whole stack as a model. It is saved as plain arrays, none of which holds a training row."""

from __future__ import annotations

import numpy as np
from Orange.data import DiscreteVariable

from ..core.features.additive import Additive, probabilities
from ..core.features.codes import Codes
from ..core.features.design import Design
from ..core.stack.forest import Trees
from ..core.stack.kernel import KernelExpansion
from ..core.stack.model import StackModel
from ..results.formats import State, parts_of
from ..tables.encoder import Encoder
from .encoded_model import EncodedModel

FLEXIBLE_MODELS = {"trees": Trees, "kernel": KernelExpansion}


class StackedModel(EncodedModel):
    """``classes`` are the indices of the stack's classes among the values. The other values are never predicted."""

    def __init__(self, encoder: Encoder, class_var: DiscreteVariable, classes: np.ndarray, stack: StackModel) -> None:
        super().__init__(encoder, class_var)
        self._classes, self.stack = classes, stack

    def _answer(self, codes: Codes) -> tuple[np.ndarray, np.ndarray]:
        found = probabilities(self.stack.scores(codes))
        by_value = np.zeros((codes.n_rows, len(self._class_var.values)))
        by_value[:, self._classes] = found.T
        return self._classes[found.argmax(axis=0)].astype(float), by_value

    def __getstate__(self) -> State:
        names = {kind: name for name, kind in FLEXIBLE_MODELS.items()}
        return {
            **super().__getstate__(),
            "classes": self._classes,
            "additive": parts_of(self.stack.additive),
            "design": parts_of(self.stack.design),
            "flexible": [(weight, names[type(model)], parts_of(model)) for weight, model in self.stack.flexible],
        }

    def __setstate__(self, state: State) -> None:
        super().__setstate__(state)
        design = state["design"] and Design(self.encoder.bins.layout, **state["design"])
        flexible = tuple((weight, FLEXIBLE_MODELS[name](**parts)) for weight, name, parts in state["flexible"])
        self._classes, self.stack = state["classes"], StackModel(Additive(**state["additive"]), design, flexible)
