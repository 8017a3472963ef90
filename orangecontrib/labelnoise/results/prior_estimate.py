"""How many positives hide among the unlabeled rows."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from Orange.data import ContinuousVariable, Table

from ..core.fit import GIVEN, NEGLIGIBLE, NOTHING
from ..tables.outputs import with_metas
from ..tables.phrases import percent, span
from .noise_estimate import DISTRUST, NoiseEstimate, warning_codes
from .warning import NoiseWarning

WIDEST_WITH_A_POINT = 0.5
ASSUMPTION = "This assumes that the labeled positives are a random sample of all positives."


@dataclass(frozen=True, eq=False, repr=False)
class PriorEstimate:
    """The share of positives, if the labeled ones are a random sample of them. Intervals are 95%.

    Attributes
    ----------
    positive : str
    unlabeled_share, unlabeled_interval
        The share of positives among the unlabeled rows.
    overall_share, overall_interval
        Among all rows, labeled ones included. None for two tables.
    label_frequency
        P(labeled given positive). None for two tables.
    warnings : tuple of NoiseWarning
    """

    positive: str
    unlabeled_share: float
    unlabeled_interval: tuple[float, float]
    _n_labeled: float
    _n_unlabeled: float
    _one_table: bool
    _noise: NoiseEstimate

    @property
    def warnings(self) -> tuple[NoiseWarning, ...]:
        return self._noise.warnings

    @property
    def overall_share(self) -> float | None:
        return self._overall(self.unlabeled_share) if self._one_table else None

    @property
    def overall_interval(self) -> tuple[float, float] | None:
        low, high = self.unlabeled_interval
        return (self._overall(low), self._overall(high)) if self._one_table else None

    @property
    def label_frequency(self) -> float | None:
        return self._frequency(self.unlabeled_share) if self._one_table else None

    def _overall(self, share: float) -> float:
        return (self._n_labeled + share * self._n_unlabeled) / (self._n_labeled + self._n_unlabeled)

    def _frequency(self, share: float) -> float:
        return self._n_labeled / (self._n_labeled + share * self._n_unlabeled)

    @property
    def verdict(self) -> str:
        """The estimate in a sentence that claims no more than the data shows."""
        share, (low, high) = percent(self.unlabeled_share), self.unlabeled_interval
        if self._noise._basis == GIVEN:
            return f"The share is given, not estimated: {share} of the unlabeled rows are taken to be positive."
        if self._noise._basis == NOTHING or high - low > WIDEST_WITH_A_POINT:
            return f"From {span((low, high))} of the unlabeled rows may be positive; the data cannot tell more."
        if warning_codes(self._noise) & {*DISTRUST, "subgroup"}:
            return f"Do not trust this estimate ({share} of the unlabeled rows are positive): see the warning."
        if "overlap" in warning_codes(self._noise):
            return f"Up to {percent(high)} of the unlabeled rows may be positive; overlapping classes look the same."
        if low <= NEGLIGIBLE:
            return f"No clear evidence of hidden positives; at most {percent(high)} of the unlabeled rows."
        return f"About {share} of the unlabeled rows are positive ({span((low, high))})."

    def __str__(self) -> str:
        lines = [f"  {name}: {text}" for name, text in figures_in_words(self)]
        return "\n".join([self.verdict, *lines, ASSUMPTION, *(f"Warning: {warning}" for warning in self.warnings)])

    def __repr__(self) -> str:
        return f"<PriorEstimate: unlabeled share {self.unlabeled_share:.3f}>"

    def to_table(self) -> Table:
        """The noise table of the two-valued class, with the shares as metas in the positive class's row."""
        shares = np.array([self.unlabeled_share, *self.unlabeled_interval])
        figures = {"Unlabeled share": shares, "Hidden positives": shares * self._n_unlabeled}
        if self._one_table:
            figures["Overall share"] = np.array([self._overall(share) for share in shares])
            figures["Label frequency"] = np.array([self._frequency(share) for share in shares[[0, 2, 1]]])
        row = np.where(np.array(self._noise.classes) == self.positive, 1, np.nan)
        columns = [
            (ContinuousVariable(name + end, number_of_decimals=3), row * value)
            for name, values in figures.items()
            for end, value in zip(("", " low", " high"), values, strict=True)
        ]
        return with_metas(self._noise.to_table(), columns)


def figures_in_words(prior: PriorEstimate) -> list[tuple[str, str]]:
    """Each figure's name and value. Where the interval is very wide, only the range is given."""
    shares = (prior.unlabeled_share, *prior.unlabeled_interval)

    def worded(point: str, first: str, last: str) -> str:
        if shares[1] == shares[2]:
            return point
        return f"{first} to {last}" if shares[2] - shares[1] > WIDEST_WITH_A_POINT else f"{point} ({first} to {last})"

    hidden = worded(*(f"{share * prior._n_unlabeled:,.0f}" for share in shares))
    figures = [
        ("Positives among the unlabeled rows", worded(*map(percent, shares))),
        (f"Hidden positives in {prior._n_unlabeled:,.0f} unlabeled rows", hidden),
    ]
    if prior._one_table:
        frequencies = (percent(prior._frequency(shares[index])) for index in (0, 2, 1))
        figures.append(("Positives among all rows", worded(*(percent(prior._overall(share)) for share in shares))))
        figures.append(("Positives that carry a label", worded(*frequencies)))
    return figures
