"""The stack as a model of new rows. It holds no training row."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..features.additive import Additive
from ..features.codes import LARGE_BLOCK_CELLS, Codes, blocks
from ..features.design import Design
from .forest import Trees
from .kernel import KernelExpansion
from .scores import ADDITIVE, BaseModel
from .stacking import Stacking

# Each row of a block takes about this many cells in the kernel or in the trees.
CELLS_OF_A_ROW = 4000


@dataclass(frozen=True)
class StackModel:
    """The log-odds of the true classes: one table per feature, plus the weighted scores of trees and kernel ridge."""

    additive: Additive
    design: Design | None = None
    flexible: tuple[tuple[float, Trees | KernelExpansion], ...] = ()

    @classmethod
    def of(cls, models: list[BaseModel], stacking: Stacking) -> StackModel:
        bias, table, design, flexible = stacking.bias, np.zeros(1), None, []
        for weight, model in zip(stacking.weights.tolist(), models, strict=True):
            if model.source.kind in ADDITIVE:
                averaged = model.folds.averaged()
                bias, table = bias + weight * averaged.bias, table + weight * averaged.table
            elif weight:
                design = model.folds.design
                flexible.append((weight, model.folds.final_model()))
        return cls(Additive(bias, table), design, tuple(flexible))

    def scores(self, codes: Codes) -> np.ndarray:
        """(classes, rows)"""
        scores = self.additive.scores(codes)
        if self.design is not None:
            for block in blocks(codes.n_rows, max(self.design.n_columns, CELLS_OF_A_ROW), LARGE_BLOCK_CELLS):
                x = self.design.matrix(codes.take(block))
                scores[:, block] += sum(weight * model.scores(x) for weight, model in self.flexible)
        return scores

    def tempered(self, factor: float) -> StackModel:
        """The same decisions, with the log-odds scaled."""
        additive = Additive(self.additive.bias * factor, self.additive.table * factor)
        return replace(self, additive=additive, flexible=tuple((weight * factor, one) for weight, one in self.flexible))
