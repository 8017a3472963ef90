"""The noise estimate that every method returns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any

import numpy as np
from Orange.data import Table
from Orange.data.util import get_unique_names

from ..core.diagnostics.doubt import BY_CLASS, DISCREDITING
from ..core.fit import CHECKED, FEATURES, NO_BASIS, RATERS, STATED, Noise, distrusts
from ..core.noise.matrix import rates_of
from ..core.noise.plateaus import PlateauPlot
from ..tables.noise_table import (
    BASIS,
    BETWEEN_WARNINGS,
    CODES,
    HIGH,
    LOW,
    RATE,
    SHARE,
    TRUE_CLASS,
    WARNINGS,
    KnownNoise,
    column_name,
)
from ..tables.outputs import from_records
from ..tables.phrases import count_of, percent, span
from ..tables.training import Training
from .warning import NoiseWarning, explain

# The names that format 1 had for what an estimate rests on
OLD_BASES = {
    "given": STATED,
    "independence": FEATURES,
    "plateaus": FEATURES,
    "checked rows": CHECKED,
    "nothing": NO_BASIS,
}
HOW_TO_MEASURE = "To measure the rest, check rows in Label Issues."


@dataclass(frozen=True, eq=False, repr=False)
class NoiseEstimate:
    """How wrong the labels are. ``print()`` gives the verdict, each class's rate and the warnings.

    Wherever a function takes ``noise``, it may be one rate for all classes (``0.2``), a rate by class value
    (``{"sick": 0.4}``; others get 0), a matrix with the true classes as rows, an estimate, or a noise table as
    ``to_table()`` gives it. Without a matrix, wrong labels spread evenly over the other classes that occur.

    Attributes
    ----------
    classes : tuple of str
        The K classes, in the order of the class variable's values.
    basis : {"features", "raters", "checked", "stated", "none"}
        What the figures rest on. Only ``"checked"`` sees every kind of mistake.
    overall_rate, overall_interval : float, (float, float) or None
        The share of wrong labels, and its 95% interval.
    matrix : (K, K) array
        ``matrix[true, observed]``; rows sum to 1.
    rates, rate_intervals : (K,) array, (K, 2) array or None
        For each true class, the share of its rows that carry another label, and its 95% interval.
    class_shares : (K,) array
        Of the true classes.
    determined : (K,) boolean array
        Whether the data pins each rate down.
    verdict : str
    warnings : tuple of NoiseWarning

    Examples
    --------
    >>> noisy = LabelNoise(0.2)(Table("iris"))
    >>> noise = NaiveBayesCCCNLearner()(noisy).noise
    >>> low, high = noise.overall_interval
    >>> noise.basis, low < 0.2 < high
    ('features', True)
    """

    classes: tuple[str, ...]
    matrix: np.ndarray
    class_shares: np.ndarray
    determined: np.ndarray
    rate_intervals: np.ndarray | None
    warnings: tuple[NoiseWarning, ...] = ()
    _basis: str = STATED
    _pictures: dict[str, PlateauPlot] = field(default_factory=dict)
    _overall: tuple[float, float] | None = None
    _is_given: bool = False  # it came on a Noise input, whatever its basis
    _n_answers: int = 0
    _n_found: int = 0  # the answers that differ from their labels
    _found_share: float = 0.0  # their share of the rows

    @property
    def basis(self) -> str:
        return self._basis

    @property
    def rates(self) -> np.ndarray:
        return rates_of(self.matrix)

    @property
    def overall_rate(self) -> float:
        return float(self.class_shares @ self.rates)

    @property
    def overall_interval(self) -> tuple[float, float] | None:
        if self._overall is not None or self.rate_intervals is None:
            return self._overall
        low, high = self.class_shares @ self.rate_intervals
        return float(low), float(high)

    @property
    def verdict(self) -> str:
        """The estimate in a sentence that claims no more than its basis shows."""
        overall, codes, interval = percent(self.overall_rate), warning_codes(self), self.overall_interval
        bounds = f" ({span(interval)})" if interval is not None and interval[1] - interval[0] > 1e-9 else ""
        if is_given(self):
            return f"The rates are given, not estimated: {overall} of the labels are taken to be wrong."
        if self.basis == CHECKED:
            return (
                f"{'About ' * bool(bounds)}{overall} of the labels are wrong{bounds}, measured by "
                f"{count_of(self._n_answers, 'answer')}."
            )
        if self.basis == RATERS and not is_distrusted(self):
            return f"About {overall} of this rater's votes are wrong{bounds}, unless all raters share their mistakes."
        found = f" The answers have found {count_of(self._n_found, 'wrong label')} so far." * bool(self._n_found)
        if "few_rows" in codes:
            return f"Too few rows: the noise cannot be estimated.{found}"
        if self.basis == NO_BASIS or "weak_signal" in codes:
            return f"The noise cannot be estimated from this table.{found}"
        if "contradicted" in codes:
            return f"More labels are wrong than the features reveal.{found} To measure how many, check random rows."
        if is_distrusted(self):
            return f"Do not trust this estimate ({overall} wrong labels): see the warning.{found}"
        if self._found_share > self.overall_rate > 0:
            return (
                f"The answers have found {count_of(self._n_found, 'wrong label')} so far, more than the {overall} "
                f"that the features suggest. {HOW_TO_MEASURE}"
            )
        if interval is None:
            return f"The features reveal about {overall} wrong labels, if they are independent. {HOW_TO_MEASURE}"
        if not self.overall_rate:
            return (
                f"The features reveal no wrong labels.{found} To measure what they cannot "
                "see, check rows in Label Issues."
            )
        if "overlap" in codes:
            return (
                f"The features suggest about {overall} wrong labels{bounds}, or classes that overlap.{found} To "
                "tell which, check rows in Label Issues."
            )
        return f"The features reveal about {overall} wrong labels{bounds}.{found} {HOW_TO_MEASURE}"

    def __str__(self) -> str:
        lines = [f"  {self.classes[index]}: {rate_in_words(self, index)}" for index in shown_classes(self)]
        return "\n".join([self.verdict, *lines, *(f"Warning: {warning}" for warning in self.warnings)])

    def __repr__(self) -> str:
        return f"<NoiseEstimate {dict(zip(self.classes, self.rates.round(3).tolist(), strict=True))}>"

    def to_table(self) -> Table:
        """The noise table: a row per true class, with a column per label, the rate, the basis and the warnings."""
        labels = [column_name(name) for name in self.classes]
        texts, numbers = (
            [get_unique_names(labels, name) for name in names]
            for names in ((TRUE_CLASS, BASIS, CODES, WARNINGS), (RATE, LOW, HIGH, SHARE))
        )
        ends = np.full((len(labels), 2), np.nan) if self.rate_intervals is None else self.rate_intervals
        figures = np.column_stack([self.matrix, self.rates, ends, self.class_shares])
        notes = " ".join(warning.code for warning in self.warnings), BETWEEN_WARNINGS.join(map(str, self.warnings))
        records = ((name, self.basis, *notes, *row) for name, row in zip(labels, figures, strict=True))
        return from_records("Noise", texts, labels + numbers, records)

    def __getstate__(self) -> dict[str, Any]:
        state = {item.name: getattr(self, item.name) for item in fields(self)}
        return state | {"_pictures": {name: asdict(picture) for name, picture in self._pictures.items()}}

    def __setstate__(self, state: dict[str, Any]) -> None:
        pictures = {name: PlateauPlot(**item) for name, item in state["_pictures"].items()}
        known = {item.name: state[item.name] for item in fields(self) if item.name in state}
        self.__dict__.update(known, _pictures=pictures, _basis=OLD_BASES.get(state["_basis"], state["_basis"]))


def warning_codes(noise: NoiseEstimate) -> set[str]:
    return {warning.code for warning in noise.warnings}


def is_given(noise: NoiseEstimate) -> bool:
    return noise._is_given or noise.basis == STATED


def is_distrusted(noise: NoiseEstimate) -> bool:
    return distrusts(noise.basis, warning_codes(noise))


def has_evidence(noise: NoiseEstimate) -> bool:
    """Whether some labels can be said to be wrong."""
    return bool(noise._n_found or (noise.basis != NO_BASIS and noise.overall_rate > 0))


def shown_classes(noise: NoiseEstimate) -> np.ndarray:
    """Those that occur; among three or more, the worst first."""
    occurring = np.flatnonzero(noise.class_shares > 0)
    return occurring if len(occurring) <= 2 else occurring[np.argsort(-noise.rates[occurring], kind="stable")]


def rate_in_words(noise: NoiseEstimate, index: int) -> str:
    rate, share = percent(noise.rates[index]), f"{percent(noise.class_shares[index])} of the rows"
    if not noise.rates[index] and noise.determined[index] and noise.basis == FEATURES and not is_given(noise):
        return f"no wrong labels revealed; {share}"
    if noise.rate_intervals is None or is_given(noise) or np.ptp(noise.rate_intervals[index]) < 1e-9:
        known = noise.determined[index] or is_given(noise)
        return f"{rate} mislabeled{'' if known else ' (undetermined)'}; {share}"
    if not noise.determined[index]:
        return f"undetermined ({span(noise.rate_intervals[index])}); {share}"
    return f"{rate} mislabeled ({span(noise.rate_intervals[index])}); {share}"


def confusions_in_words(noise: NoiseEstimate, most: int = 3) -> list[str]:
    """The commonest mistakes, such as "'one' is taken for 'seven' in 33%"."""
    wrong = (
        noise.matrix * (1 - np.eye(len(noise.matrix))) * (noise.class_shares > 0)[:, None] * (noise.basis != NO_BASIS)
    )
    cells = zip(*np.unravel_index(np.argsort(-wrong, axis=None, kind="stable")[:most], wrong.shape), strict=True)
    names = noise.classes
    return [
        f"'{names[true]}' is taken for '{names[label]}' in {percent(wrong[true, label])}"
        for true, label in cells
        if wrong[true, label] >= 0.005
    ]


def estimate_of(
    noise: Noise, values: Sequence[str], classes: np.ndarray, warnings: tuple[NoiseWarning, ...]
) -> NoiseEstimate:
    """The core's estimate, in the order of the class variable's values; ``classes`` are its indices among them."""
    matrix, shares, determined = np.eye(len(values)), np.zeros(len(values)), np.zeros(len(values), dtype=bool)
    matrix[np.ix_(classes, classes)], shares[classes] = noise.matrix, noise.class_shares
    determined[classes] = noise.determined & (
        noise.basis == CHECKED or not {w.code for w in warnings} & (DISCREDITING - BY_CLASS)
    )
    intervals, overall = None, None
    if noise.intervals is not None:
        intervals = np.zeros((len(values), 2))
        intervals[classes] = _holding(noise.intervals, rates_of(noise.matrix))
    if noise.overall_interval is not None:
        low, high = _holding(noise.overall_interval, noise.class_shares @ rates_of(noise.matrix)).tolist()
        overall = (low, high)
    pictured = classes[len(classes) - len(noise.plots) :]
    pictures = {values[index]: picture for index, picture in zip(pictured, noise.plots, strict=True)}
    return NoiseEstimate(tuple(values), matrix, shares, determined, intervals, warnings, noise.basis, pictures, overall)


def _holding(interval: np.ndarray, point: Any) -> np.ndarray:
    """A point that is made of several means or medians can fall just outside its own draws' quantiles."""
    return np.stack([np.minimum(interval[..., 0], point), np.maximum(interval[..., 1], point)], axis=-1)


def estimate_for(training: Training, noise: Noise, known: KnownNoise | None = None) -> NoiseEstimate:
    """With the table's own warnings. Noise that was given keeps the basis, intervals and warnings that it came with."""
    classes = training.all_classes[: len(noise.matrix)]
    estimate = estimate_of(noise, training.variable.values, classes, explain(training, noise.doubts))
    given = training.labels.answers[training.kept]
    found = (given >= 0) & (given != training.classes[training.blind.labels])
    estimate = replace(estimate, _n_answers=int(np.sum(given >= 0)), _n_found=int(found.sum()))
    estimate = replace(estimate, _found_share=float(np.average(found, weights=training.blind.weights)))
    if known is None or noise.basis != STATED:
        return estimate
    warnings = tuple(dict.fromkeys([*estimate.warnings, *(NoiseWarning(*pair) for pair in known.warnings)]))
    intervals = estimate.rate_intervals if known.intervals is None else _holding(known.intervals, estimate.rates)
    return replace(estimate, rate_intervals=intervals, warnings=warnings, _basis=known.basis, _is_given=True)
