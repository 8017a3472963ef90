"""The true share of each class, in a table and in its groups."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
from Orange.data import Table

from ..core.noise.estimate import CHECKED, NO_BASIS
from ..core.survey.shares import Shares
from ..core.warning import NoiseWarning
from ..tables.noise_table import BASIS, BETWEEN_WARNINGS, WARNINGS
from ..tables.outputs import from_records
from ..tables.phrases import listed
from .share_words import differences_in_words, figure_in_words, share_verdict

ALL_ROWS = "(all rows)"
FIGURES, COUNTS = ("True share", "Low", "High", "Share of labels"), ("Rows", "Answers")


@dataclass(frozen=True, eq=False, repr=False)
class ShareEstimate:
    """The true share of each class. ``print()`` gives the verdict, the figures and the warnings.

    Attributes
    ----------
    classes : tuple of str
        The K classes, in the order of the class variable's values.
    basis : {"checked", "stated", "none"}
        What the figures rest on. Only ``"checked"`` assumes nothing about the mistakes. With ``"none"`` the
        shares are merely the labels', and the intervals hold all that is possible.
    shares, intervals : (K,) array, (K, 2) array
        The true shares, and their 95% intervals.
    label_shares : (K,) array
        What the labels claim, among the rows that have one.
    groups : dict of str to ShareEstimate
        By value of the column ``by``; empty without one.
    verdict : str
        It names only those differences between groups that hold after allowing for the number of comparisons.
    warnings : tuple of NoiseWarning
    repairs : tuple of str

    Examples
    --------
    >>> heart = Table("heart_disease")
    >>> audit = Audit(LabelNoise({"1": 0.4})(heart))
    >>> rows = audit.next_rows(100)
    >>> audit.answer(rows, [heart[row].get_class().value for row in rows])
    >>> estimate = audit.shares(by="gender")
    >>> low, high = estimate.intervals[1]
    >>> bool(estimate.label_shares[1] < low < heart.Y.mean() < high), list(estimate.groups)
    (True, ['female', 'male'])
    """

    classes: tuple[str, ...]
    basis: str
    shares: np.ndarray
    intervals: np.ndarray
    label_shares: np.ndarray
    groups: dict[str, ShareEstimate] = field(default_factory=dict)
    warnings: tuple[NoiseWarning, ...] = ()
    repairs: tuple[str, ...] = ()
    # For our own wording and plots
    n_rows: int = 0
    n_blank: int = 0
    n_answers: int = 0
    n_draws: int = 0
    subject: str = "rows"
    positive: int | None = None  # the class that a pool is about
    by: str = ""
    of_groups: Shares | None = None

    @property
    def is_measured(self) -> bool:
        return self.basis == CHECKED

    @property
    def has_figure(self) -> bool:
        return self.basis != NO_BASIS

    @property
    def verdict(self) -> str:
        return " ".join(filter(None, [share_verdict(self), differences_in_words(self)]))

    def difference(self, a: object, b: object) -> tuple[np.ndarray, np.ndarray]:
        """Group ``a``'s true shares less group ``b``'s: (K,) differences, and their (K, 2) intervals at 95%.

        These are for one comparison that was chosen beforehand. To search among all, read ``verdict`` or the table.
        """
        if self.of_groups is None:
            raise ValueError("There are no groups to compare. Name a column with shares(by=...).")
        names = list(self.groups)
        if unknown := [str(name) for name in (a, b) if str(name) not in names]:
            raise ValueError(f"There is no group {listed(unknown)}. Use one of {listed(names, 10)}.")
        return self.of_groups.difference(names.index(str(a)), names.index(str(b)))

    def to_table(self) -> Table:
        """A row for each class, and then for each group and class. A share without a basis is missing.

        The metas ``Group``, ``Class``, ``True share``, ``Low`` and ``High`` come first. Read columns by name.
        """
        names, records = np.array(list(self.groups), dtype=object), []
        notes = BETWEEN_WARNINGS.join(map(str, self.warnings))
        for place, (name, part) in enumerate([(ALL_ROWS, self), *self.groups.items()], -1):
            for index, value in enumerate(self.classes):
                lower = [] if self.of_groups is None or place < 0 else names[self.of_groups.is_higher[index, place]]
                share = part.shares[index] if part.has_figure else np.nan
                texts = part.basis, "; ".join(lower), notes if place < 0 else ""
                figures = share, *part.intervals[index], part.label_shares[index]
                records.append((name, value, *figures, *texts, part.n_rows, part.n_answers))
        metas = "Group", "Class", *FIGURES, BASIS, "Higher than", WARNINGS
        return from_records("True shares", metas, COUNTS, records, dict.fromkeys(FIGURES, 4) | dict.fromkeys(COUNTS, 0))

    def __str__(self) -> str:
        lines = [self.verdict]
        for name, part in [("", self), *self.groups.items()]:
            lines += [f"{name}:"] * bool(name)
            lines += [f"  {value}: {figure_in_words(part, index)}" for index, value in enumerate(self.classes)]
        return "\n".join([*lines, *self.repairs, *(f"Warning: {warning}" for warning in self.warnings)])

    def __repr__(self) -> str:
        return f"<ShareEstimate {dict(zip(self.classes, self.shares.round(3).tolist(), strict=True))}>"
