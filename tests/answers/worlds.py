"""Tables that change as users' tables do, while the test knows which item each row is."""

from dataclasses import dataclass, replace

import numpy as np
import scipy.sparse as sp
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, StringVariable, Table

from orangecontrib.labelnoise.answers.fingerprint import Question
from orangecontrib.labelnoise.answers.row_index import RowIndex
from orangecontrib.labelnoise.tables.answers.row_keys import model_outputs

N_ITEMS, N_FEATURES = 80, 5
KINDS = ("numbers", "few values", "text")


@dataclass(frozen=True)
class World:
    kind: str = "numbers"
    has_id: bool = True
    origin: int = 0  # another origin is another table, with the same IDs and columns
    question: int = 0  # which of two label columns is the target
    rows: tuple = tuple(range(60))
    edits: frozenset = frozenset()  # items whose first cell was changed
    renamed: frozenset = frozenset()
    model: int = 0
    is_sparse: bool = False

    def changed(self, **changes):
        return replace(self, **changes)

    def name(self, plain):
        return f"new {plain}" if plain in self.renamed else plain

    @property
    def classes(self):
        return tuple(map(self.name, ("no", "yes")))

    def table(self):
        rng, rows = np.random.default_rng(self.origin), list(self.rows)
        labels = rng.integers(2, size=(2, N_ITEMS)).astype(float)
        x = rng.normal(size=(N_ITEMS, N_FEATURES))
        x = {"numbers": x, "few values": (x > 0) * 1.0, "text": x[:, :0]}[self.kind]
        texts = [" ".join(f"{chr(97 + a)}{chr(97 + b)}" for a, b in rng.integers(26, size=(6, 2))) for _ in x]
        for item in self.edits:
            x[item, :1], texts[item] = 1 - x[item, :1], texts[item] + " edited"
        targets = [DiscreteVariable(self.name(name), self.classes) for name in ("fraud", "churn")]
        chance = np.random.default_rng(self.model).random(N_ITEMS)
        metas = {
            targets[1 - self.question]: labels[1 - self.question],
            DiscreteVariable("Tree", self.classes): (chance > 0.5) * 1.0,
            ContinuousVariable(f"Tree ({self.classes[1]})"): chance,
        }
        if self.has_id:
            metas[StringVariable(self.name("id"))] = [f"r{item}" for item in range(N_ITEMS)]
        if self.kind == "text":
            metas[StringVariable(self.name("x0"))] = texts
        features = [ContinuousVariable(self.name(f"x{column}")) for column in range(x.shape[1])]
        x = sp.csr_matrix(x[rows]) if self.is_sparse and x.size else x[rows]
        cells = np.array([*metas.values()], dtype=object).T[rows]
        return Table.from_numpy(
            Domain(features, targets[self.question], [*metas]), x, labels[self.question, rows], cells
        )

    def index(self):
        return index_of(self.table())


def index_of(data, id_column=None):
    target = data.domain.class_var
    leave_out = model_outputs(data.domain, target.values)
    return RowIndex(data, Question((target.name,)), target.values, data.Y, id_column, leave_out=leave_out)
