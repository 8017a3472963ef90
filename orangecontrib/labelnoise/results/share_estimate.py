"""The true share of each class, in a table and in its groups."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from Orange.data import Table

from ..core.features.rows import BLANK
from ..core.noise.estimate import NO_BASIS
from ..core.survey.estimates import Shares
from ..core.survey.groups import GroupedRows
from ..core.warning import NoiseWarning
from ..tables.grouping import Grouping
from ..tables.noise_table import BASIS, BETWEEN_WARNINGS, WARNINGS
from ..tables.outputs import from_records
from ..tables.phrases import listed
from .share_words import differences_in_words, figure_in_words, share_verdict

ALL_ROWS = "(all rows)"
TEXTS = ("Group", "Class", BASIS, "Higher than", WARNINGS)
NUMBERS = ("Share of labels", "True share", "Low", "High", "Rows", "Answers")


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
    _n_rows: int = 0
    _n_answers: int = 0
    _n_draws: int = 0
    _subject: str = "rows"
    _positive: int | None = None  # the class that a pool is about
    _breakdown: Breakdown | None = None
    _n_blank: int = 0
    repairs: tuple[str, ...] = ()

    @property
    def verdict(self) -> str:
        return " ".join(filter(None, [share_verdict(self), differences_in_words(self)]))

    def difference(self, a: object, b: object) -> tuple[np.ndarray, np.ndarray]:
        """Group ``a``'s true shares less group ``b``'s: (K,) differences, and their (K, 2) intervals at 95%.

        These are for one comparison that was chosen beforehand. To search among all, read ``verdict`` or the table.
        """
        if self._breakdown is None:
            raise ValueError("There are no groups to compare. Name a column with shares(by=...).")
        names = list(self.groups)
        if unknown := [str(name) for name in (a, b) if str(name) not in names]:
            raise ValueError(f"There is no group {listed(unknown)}. Use one of {listed(names, 10)}.")
        return self._breakdown.shares.difference(names.index(str(a)), names.index(str(b)))

    def to_table(self) -> Table:
        """A row for each class, and then for each group and class. A share without a basis is missing."""
        names, records = np.array(list(self.groups), dtype=object), []
        notes = BETWEEN_WARNINGS.join(map(str, self.warnings))
        for place, (name, part) in enumerate([(ALL_ROWS, self), *self.groups.items()], -1):
            shares = part.shares * (np.nan if part.basis == NO_BASIS else 1)
            for index, value in enumerate(self.classes):
                lower = [] if self._breakdown is None or place < 0 else names[self._breakdown.is_higher[index, place]]
                texts = name, value, part.basis, "; ".join(lower), notes if place < 0 else ""
                figures = part.label_shares[index], shares[index], *part.intervals[index]
                records.append((*texts, *figures, part._n_rows, part._n_answers))
        decimals = dict.fromkeys(NUMBERS[:-2], 4) | dict.fromkeys(NUMBERS[-2:], 0)
        return from_records("True shares", TEXTS, NUMBERS, records, decimals)

    def __str__(self) -> str:
        lines = [self.verdict]
        for name, part in [("", self), *self.groups.items()]:
            lines += [f"{name}:"] * bool(name)
            lines += [f"  {value}: {figure_in_words(part, index)}" for index, value in enumerate(self.classes)]
        return "\n".join([*lines, *self.repairs, *(f"Warning: {warning}" for warning in self.warnings)])

    def __repr__(self) -> str:
        return f"<ShareEstimate {dict(zip(self.classes, self.shares.round(3).tolist(), strict=True))}>"


@dataclass(frozen=True)
class Breakdown:
    column: str
    shares: Shares
    sizes: np.ndarray  # the groups' effective numbers of rows

    @cached_property
    def is_higher(self) -> np.ndarray:
        """(classes, groups, groups). A difference that chance would give between samples of these sizes is none."""
        shares = self.shares.with_row_sampling(self.sizes)
        return np.array([shares.is_higher(index) for index in range(shares.value.shape[1])])


@dataclass(frozen=True)
class Counted:
    """Groups of rows with their shares, in the core's classes."""

    rows: GroupedRows
    shares: Shares
    n_draws: np.ndarray | None = None


def share_estimate(
    values: Sequence[str],
    classes: np.ndarray,
    basis: str,
    is_answered: np.ndarray,
    whole: Counted,
    split: tuple[Grouping, Counted] | None,
    *,
    population: bool,
    subject: str = "rows",
    positive: int | None = None,
) -> ShareEstimate:
    """``classes`` are the indices of the core's classes among the ``values``."""

    def in_values(counted: Counted) -> Shares:
        shares = counted.shares.with_row_sampling(counted.rows.effective_sizes) if population else counted.shares
        return shares.among(classes, len(values))

    def by_group(counted: Counted) -> list[ShareEstimate]:
        rows, shares = counted.rows, in_values(counted)
        label_shares = np.zeros(shares.value.shape)
        label_shares[:, classes[: rows.n_classes]] = rows.label_shares
        return [
            ShareEstimate(
                tuple(values),
                basis if shares.is_estimated[group] else NO_BASIS,
                shares.value[group],
                shares.intervals[group],
                label_shares[group],
                _n_rows=len(members),
                _n_blank=int(np.sum(rows.labels[members] == BLANK)),
                _n_answers=int(is_answered[members].sum()),
                _n_draws=0 if counted.n_draws is None else int(counted.n_draws[group]),
                _subject=subject,
                _positive=positive,
            )
            for group, members in enumerate(rows.members)
        ]

    (overall,) = by_group(whole)
    if split is None:
        return overall
    grouping, counted = split
    breakdown = Breakdown(grouping.column, in_values(counted), counted.rows.effective_sizes)
    return replace(overall, groups=dict(zip(grouping.names, by_group(counted), strict=True)), _breakdown=breakdown)
