"""An order of raters, classes and items that follows from the votes alone.

Steps that draw random numbers work in it, so that neither a name nor the order of the rows can change a result.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import scipy.sparse as sp

from ..features.rows import UNCHECKED
from ..randomness import mix
from .votes import Votes

# Each round tells apart those whose neighbours the round before told apart (colour refinement).
ROUNDS = 4


@dataclass(frozen=True)
class Order:
    raters: np.ndarray
    classes: np.ndarray
    item_keys: np.ndarray  # by item; equal where the votes are

    @classmethod
    def of(cls, votes: Votes) -> Order:
        cells = votes.counts.tocoo()
        members = (cells.row, *np.divmod(cells.col, votes.n_classes))
        sizes, weight = (votes.n_items, votes.n_raters, votes.n_classes), cells.data.astype(np.float32).view(np.uint32)
        keys = [np.full(size, kind, dtype=np.uint64) for kind, size in enumerate(sizes, 1)]
        for _ in range(ROUNDS):
            by_vote = mix(sum(mix(key)[member] for key, member in zip(keys, members, strict=True)) + weight)
            for key, member in zip(keys, members, strict=True):
                np.add.at(key, member, by_vote)
        return cls(np.argsort(keys[1], kind="stable"), np.argsort(keys[2], kind="stable"), keys[0])

    def applied_to(self, votes: Votes) -> Votes:
        columns = (self.raters[:, None] * votes.n_classes + self.classes).ravel()
        counts = sp.csr_array(votes.counts[:, columns])
        counts.sort_indices()
        answers = np.where(votes.answers == UNCHECKED, UNCHECKED, np.argsort(self.classes)[votes.answers])
        return replace(votes, counts=counts, answers=answers)

    def inverse(self) -> Order:
        return replace(self, raters=np.argsort(self.raters), classes=np.argsort(self.classes))

    def of_raters(self, table: np.ndarray) -> np.ndarray:
        """(raters, classes) or (raters, classes, classes). A place after the classes stays last."""
        places = (np.r_[self.classes, len(self.classes) : size] for size in table.shape[1:])
        return table[np.ix_(self.raters, *places)]
