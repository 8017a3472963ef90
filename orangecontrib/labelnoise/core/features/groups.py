"""Rows that belong together: a patient's visits, a site's samples."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

# Groups are taken to be labeled as wholes if at least this share of the rows that have company agree with all of it.
SHARING = 0.9


@dataclass(frozen=True)
class Groups:
    of_row: np.ndarray  # from 0, without gaps
    share_labels: bool  # then a group is one piece of evidence, and is listed and checked as one

    @classmethod
    def from_codes(cls, codes: np.ndarray, labels: np.ndarray) -> Groups:
        _, first, of_row, sizes = np.unique(codes, return_index=True, return_inverse=True, return_counts=True)
        pure = np.bincount(of_row, labels != labels[first][of_row]) == 0
        return cls(
            of_row, bool(sizes.max() > 1 and (sizes * pure)[sizes > 1].sum() >= SHARING * sizes[sizes > 1].sum())
        )

    def units(self, labels: np.ndarray) -> np.ndarray:
        """What is counted and checked as one: the rows of a group that have the same label, or else each row."""
        if not self.share_labels:
            return np.arange(len(labels))
        return np.unique(self.of_row.astype(np.int64) * (int(labels.max()) + 1) + labels, return_inverse=True)[1]


def pooled(values: np.ndarray, unit: np.ndarray) -> np.ndarray:
    """Each row gets the mean of its unit: (classes, rows) in and out."""
    sizes = np.bincount(unit).clip(1)
    return np.array([(np.bincount(unit, row) / sizes)[unit] for row in values])
