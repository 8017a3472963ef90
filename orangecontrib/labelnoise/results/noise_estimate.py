"""The noise estimate that every method returns."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field, fields
from typing import Any

import numpy as np
from Orange.data import Table
from Orange.data.util import get_unique_names

from ..core.fit import CHECKED_ROWS, GIVEN, NEGLIGIBLE, NOTHING, Fit
from ..core.noise.matrix import rates_of
from ..core.noise.plateaus import PlateauPlot
from ..tables.noise_table import HIGH, LOW, RATE, SHARE, TRUE_CLASS, column_name
from ..tables.outputs import from_records
from ..tables.phrases import percent, span
from ..tables.training import Training
from .warning import NoiseWarning, explain

DISTRUST = {"leak", "dependent"}


@dataclass(frozen=True, eq=False, repr=False)
class NoiseEstimate:
    """How wrong the labels are.

    Attributes
    ----------
    classes : tuple of str
    matrix : (K, K) array
        ``matrix[true, observed]``; rows sum to 1.
    class_shares : (K,) array
        Of the true classes.
    determined : (K,) boolean array
        Whether the data pins each rate down.
    rate_intervals : (K, 2) array or None
        95% intervals.
    warnings : tuple of NoiseWarning
    """

    classes: tuple[str, ...]
    matrix: np.ndarray
    class_shares: np.ndarray
    determined: np.ndarray
    rate_intervals: np.ndarray | None
    warnings: tuple[NoiseWarning, ...] = ()
    _basis: str = GIVEN
    _pictures: dict[str, PlateauPlot] = field(default_factory=dict)
    _evident: bool = False

    @property
    def rates(self) -> np.ndarray:
        """For each true class, the share of its rows that carry another label."""
        return rates_of(self.matrix)

    @property
    def verdict(self) -> str:
        """The estimate in a sentence that claims no more than the data shows."""
        overall, codes = percent(self.class_shares @ self.rates), warning_codes(self)
        if self._basis == GIVEN:
            return f"The rates are given, not estimated: {overall} of the labels are taken to be wrong."
        if "few_rows" in codes:
            return "Too few rows: the noise cannot be estimated."
        if self._basis == NOTHING or "weak_signal" in codes:
            return "The noise cannot be estimated from this table."
        if codes & DISTRUST and self._basis != CHECKED_ROWS:
            return f"Do not trust this estimate ({overall} wrong labels): see the warning."
        if self.rate_intervals is None:
            return f"About {overall} of the labels are wrong, if the features are independent."
        low, high = self.class_shares @ self.rate_intervals
        if "overlap" in codes:
            return f"Labels may be wrong in up to {percent(high)} of the rows; overlapping classes look the same."
        if has_evidence(self):
            source = ", by the re-checked rows" if self._basis == CHECKED_ROWS else ""
            bounds = span((low, high)) if low >= 0.01 else f"at most {percent(high)}"
            return f"About {overall} of the labels are wrong ({bounds}){source}."
        lead = f"No evidence of noise; at most {percent(high)}."
        if self._basis == CHECKED_ROWS:
            return lead
        return f"{lead} No random noise was found; mistakes that follow the features would not show."

    def __str__(self) -> str:
        lines = [f"  {self.classes[index]}: {rate_in_words(self, index)}" for index in shown_classes(self)]
        return "\n".join([self.verdict, *lines, *(f"Warning: {warning}" for warning in self.warnings)])

    def __repr__(self) -> str:
        return f"<NoiseEstimate {dict(zip(self.classes, self.rates.round(3).tolist(), strict=True))}>"

    def to_table(self) -> Table:
        """The noise table: a row per true class; a column per label, then the rate, its interval and the share."""
        labels = [column_name(name) for name in self.classes]
        ours = [get_unique_names(labels, name) for name in (TRUE_CLASS, RATE, LOW, HIGH, SHARE)]
        ends = np.full((len(labels), 2), np.nan) if self.rate_intervals is None else self.rate_intervals
        numbers = np.column_stack([self.matrix, self.rates, ends, self.class_shares])
        return from_records(
            "Noise", ours[:1], labels + ours[1:], ((n, *row) for n, row in zip(labels, numbers, strict=True))
        )

    def __getstate__(self) -> dict[str, Any]:
        state = {item.name: getattr(self, item.name) for item in fields(self)}
        return state | {"_pictures": {name: asdict(picture) for name, picture in self._pictures.items()}}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state, _pictures={name: PlateauPlot(**item) for name, item in state["_pictures"].items()})


def warning_codes(noise: NoiseEstimate) -> set[str]:
    return {warning.code for warning in noise.warnings}


def has_evidence(noise: NoiseEstimate) -> bool:
    """Whether some labels can be said to be wrong."""
    if noise._basis == NOTHING:
        return False
    lowest = noise.rates if noise.rate_intervals is None or noise._basis == GIVEN else noise.rate_intervals[:, 0]
    return bool(noise._evident or lowest.max() > NEGLIGIBLE)


def shown_classes(noise: NoiseEstimate) -> np.ndarray:
    """Those that occur."""
    return np.flatnonzero(noise.class_shares > 0)


def rate_in_words(noise: NoiseEstimate, index: int) -> str:
    rate, share = percent(noise.rates[index]), f"{percent(noise.class_shares[index])} of the rows"
    if noise.rate_intervals is None or noise._basis == GIVEN:
        return f"{rate} mislabeled{'' if noise.determined[index] else ' (undetermined)'}; {share}"
    low, high = noise.rate_intervals[index]
    if not noise.determined[index]:
        return f"undetermined ({span((low, high))}); {share}"
    if low <= NEGLIGIBLE or "overlap" in warning_codes(noise):
        return f"up to {percent(high)} mislabeled; {share}"
    return f"{rate} mislabeled ({span((low, high))}); {share}"


def from_fit(fit: Fit, training: Training, given_intervals: np.ndarray | None = None) -> NoiseEstimate:
    """The core's estimate, in the order of the class variable's values."""
    noise, classes, values = fit.noise, training.classes, tuple(training.variable.values)
    matrix, shares, determined = np.eye(len(values)), np.zeros(len(values)), np.zeros(len(values), dtype=bool)
    matrix[np.ix_(classes, classes)], shares[classes], determined[classes] = (
        noise.matrix,
        fit.class_shares,
        noise.determined,
    )
    intervals = given_intervals
    if intervals is None and noise.intervals is not None:
        intervals = np.zeros((len(values), 2))
        intervals[classes] = noise.intervals
    if intervals is not None:
        rates = rates_of(matrix)
        intervals = np.column_stack([np.minimum(intervals[:, 0], rates), np.maximum(intervals[:, 1], rates)])
    pictured = classes[len(classes) - len(noise.pictures) :]
    pictures = {values[index]: picture for index, picture in zip(pictured, noise.pictures, strict=True)}
    warnings = explain(training, noise.doubts)
    return NoiseEstimate(values, matrix, shares, determined, intervals, warnings, noise.basis, pictures, noise.evident)
