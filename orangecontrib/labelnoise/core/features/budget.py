"""How many rows each step of the automatic method reads. Every size that bounds its time is here.

A step whose share of the work would buy too few rows for the classes sits out.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .rows import Rows


@dataclass(frozen=True)
class Budget:
    n_rows: int
    n_classes: int
    n_features: int
    n_slots: int

    @classmethod
    def of(cls, rows: Rows) -> Budget:
        return cls(len(rows), rows.n_classes, rows.layout.n_features, rows.layout.n_slots)

    @property
    def evidence_rows(self) -> int:
        """For the counts and the posterior."""
        return min(250_000, 20_000_000 // self.n_classes)

    @property
    def stacking_rows(self) -> int:
        return int(np.clip(200_000 // self.n_classes, 2000, 12_000))

    @property
    def n_folds(self) -> int:
        """Of the additive learners. More folds keep more rows for training, which only small tables need."""
        return 10 if self.n_rows <= 1000 and self.n_slots * self.n_classes <= 50_000 else 5

    @property
    def columns(self) -> int:
        """Of the design matrix. Beyond 1,500 rows the discriminant's cost grows with the cube of this."""
        return 3_000_000 // self.n_rows if self.n_rows <= 1500 else 1000

    @property
    def columns_with_bends(self) -> int:
        return 600

    @property
    def discriminant_columns_with_bends(self) -> int:
        """With many classes it works almost alone, and has no penalty to tell it which bends are noise."""
        has_regression = self.logistic_rows(self.columns_with_bends) > 0
        return self.columns_with_bends if has_regression else self.n_rows // (4 * self.n_classes)

    def discriminant_rows(self, n_columns: int) -> int:
        return max(3_000_000 // n_columns, 20 * self.n_classes)

    @property
    def mixture_rows(self) -> int:
        if self.n_slots * self.n_classes > 200_000:
            return 0
        return self._if_enough(min(12_000, 3_000_000 // (self.n_classes * (self.n_features + 20))), 50)

    def is_very_wide(self, n_columns: int) -> bool:
        """All rows are then about equally far apart, and a discriminant or a kernel only repeats the regression."""
        return n_columns > 10 * self.n_rows

    def logistic_rows(self, n_columns: int) -> int:
        return self._if_enough(min(12_000, 60_000_000 // (self.n_classes * (n_columns + 500))), 100)

    def forest_rows(self, n_tried: int) -> int:
        """Trees need many rows for each feature to find a rule. With fewer they only add noise."""
        rows = self._if_enough(min(5000, 3_000_000 // (n_tried * (self.n_classes + 5))), 60)
        return rows if self.n_rows >= 200 + 12 * self.n_features else 0

    @property
    def kernel_rows(self) -> int:
        return self._if_enough(1500, 30)

    @property
    def axes_rows(self) -> int:
        """For the principal axes, which need not be exact."""
        return 2000

    @property
    def is_worth_threads(self) -> bool:
        """On a smaller table, threads only take turns in the interpreter."""
        return self.n_rows * self.n_slots > 300_000

    @property
    def pilot_rows(self) -> int:
        """In a long table, the costly learners must first show on this many rows that they add to the cheap ones."""
        return 1000 if self.n_rows > 50_000 else 0

    @property
    def near_copy_rows(self) -> int:
        """The longest table that is searched for near-copies."""
        return 50_000

    def _if_enough(self, rows: int, per_class: int) -> int:
        return rows if rows >= min(self.n_rows, per_class * self.n_classes) else 0
