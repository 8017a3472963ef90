"""A rater's repeated votes on an item. Nobody agrees with themselves, so they share one vote."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .votes import Votes

# A rater reads an item afresh if their repeats differ at least this part as often as two raters' votes do.
FRESH = 0.5


@dataclass(frozen=True)
class Repeats:
    once_each: Votes
    by_rater: np.ndarray  # the votes that repeat an earlier one
    # By stored cell of the votes. Dawid and Skene count each fresh reading, but a copied row is none.
    readings: np.ndarray

    @classmethod
    def of(cls, votes: Votes) -> Repeats:
        counts, n_raters = votes.counts.data, votes.n_raters
        if votes.cast.nnz == counts.sum():
            return cls(votes, np.zeros(n_raters, dtype=int), counts)
        cells = votes.counts.tocoo()
        rater = cells.col // votes.n_classes
        sizes = votes.cast[cells.row, rater]
        once_each = votes.with_weights(shares := counts / sizes)

        copies = np.zeros(n_raters, dtype=int)
        np.gcd.at(copies, rater, counts.astype(int))
        readings, sizes_read = counts / copies[rater], sizes / copies[rater]
        differing, pairs = (np.bincount(rater, readings * (sizes_read - own), n_raters) for own in (readings, 1))
        others = once_each.by_class.sum(axis=0)[cells.row] - 1
        agreeing = once_each.by_class[cells.col % votes.n_classes, cells.row] - shares
        is_fresh = differing * (shares @ others) >= FRESH * pairs * (shares @ (others - agreeing))
        by_rater = np.bincount(rater, counts - shares, n_raters).round().astype(int)
        return cls(once_each, by_rater, np.where((is_fresh & (differing > 0))[rater], readings, shares))
