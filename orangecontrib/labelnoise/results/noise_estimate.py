"""The noise estimate that every method returns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any

import numpy as np
from Orange.data import Table
from Orange.data.util import get_unique_names

from ..core.audit.sample import FEWEST_DRAWS
from ..core.diagnostics.doubt import BY_CLASS, DISCREDITING
from ..core.fit import CHECKED, FEATURES, NO_BASIS, RATERS, STATED, Noise, distrusts
from ..core.noise.matrix import rates_of
from ..core.noise.plateaus import PlateauPlot
from ..tables.answer_column import is_decided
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
    _n_draws: int = 0  # the answers that stand for other rows
    _n_rows: int = 0
    _n_disputed: int | None = None  # the labels that the held-out scores do not favour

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
        return verdict_of(self)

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


def verdict_of(noise: NoiseEstimate, where: str = "in Label Issues") -> str:
    """Short of a measure it leads with what is known, and never with a share. ``where`` is where rows are answered."""
    overall, codes = percent(noise.overall_rate), warning_codes(noise)
    if is_given(noise):
        return f"The rates are given, not estimated: {overall} of the labels are taken to be wrong."
    if noise.basis == CHECKED:
        return measure_in_words(noise, f"{overall} of the labels are wrong", noise.overall_interval)
    if noise.basis == RATERS and not is_distrusted(noise):
        bounds = bounds_of(noise.overall_interval)
        return f"About {overall} of this rater's votes are wrong{bounds}, unless all raters share their mistakes."
    sentences = [f"The answers have found {count_of(noise._n_found, 'wrong label')} so far."] if noise._n_found else []
    if "few_rows" in codes:
        sentences.append("Too few rows: the noise cannot be estimated without answers.")
    elif noise.basis == NO_BASIS or "weak_signal" in codes:
        sentences.append("The noise cannot be estimated from this table without answers.")
    elif "contradicted" in codes:
        sentences.append("That is more than the random noise that the features show.")
    elif is_distrusted(noise):
        sentences.append(f"Do not trust this estimate ({overall} random noise): see the warning.")
    else:
        sentences += [_disputes_in_words(noise), _random_noise_in_words(noise)]
    if noise._n_rows:
        sentences.append(how_to_measure(noise, "how many labels are wrong", where))
    return " ".join(sentences)


def _disputes_in_words(noise: NoiseEstimate) -> str:
    if noise._n_disputed is None:
        return "The features alone cannot tell how many labels are wrong."
    if not noise._n_disputed:
        return f"The features dispute none of the {noise._n_rows:,} labels, but cannot see a mistake that follows them."
    return (
        f"The features dispute about {noise._n_disputed:,} of the {noise._n_rows:,} labels, which are worth checking."
    )


def _random_noise_in_words(noise: NoiseEstimate) -> str:
    amount = f"about {percent(noise.overall_rate)}{bounds_of(noise.overall_interval)}"
    if noise.overall_interval is None:
        return f"If they are independent, random noise is {amount}."
    if not noise.overall_rate:
        return "They show no random noise, but most real mistakes are not random."
    if "overlap" in warning_codes(noise):
        return f"Random noise is {amount}, unless the classes overlap."
    return f"Random noise is {amount}; other mistakes come on top."


def bounds_of(interval: tuple[float, float] | None) -> str:
    return f" ({span(interval)})" if interval is not None and interval[1] - interval[0] > 1e-9 else ""


def measure_in_words(noise: NoiseEstimate, finding: str, interval: tuple[float, float] | None) -> str:
    bounds = bounds_of(interval)
    count = noise._n_draws if bounds and noise._n_draws else noise._n_answers
    assumed = " that are assumed to be a fair sample" if "assumed_picks" in warning_codes(noise) else ""
    return f"{'About ' if bounds else ''}{finding}{bounds}, measured by {count_of(count, 'answer')}{assumed}."


def how_to_measure(noise: NoiseEstimate, subject: str, where: str) -> str:
    if noise._n_draws >= FEWEST_DRAWS or "relabeled_since" in warning_codes(noise):
        return f"The answers do not measure {subject}: see the warning."
    if noise._n_rows <= FEWEST_DRAWS:
        return f"To measure {subject}, answer the rows {where}."
    rows = count_of(FEWEST_DRAWS - noise._n_draws, "more random row" if noise._n_draws else "random row")
    return f"To measure {subject}, answer at least {rows} {where}."


def warning_codes(noise: NoiseEstimate) -> set[str]:
    return {warning.code for warning in noise.warnings}


def is_given(noise: NoiseEstimate) -> bool:
    return noise._is_given or noise.basis == STATED


def is_distrusted(noise: NoiseEstimate) -> bool:
    return distrusts(noise.basis, warning_codes(noise))


def carries_suggestions(noise: NoiseEstimate) -> bool:
    """Whether labels may be changed on the strength of this estimate alone."""
    if is_given(noise) and noise.basis != FEATURES:
        return not is_distrusted(noise)
    return noise.overall_rate > 0 and not is_distrusted(noise) and "overlap" not in warning_codes(noise)


def shown_classes(noise: NoiseEstimate) -> np.ndarray:
    """Those that occur; among three or more, the worst first."""
    occurring = np.flatnonzero(noise.class_shares > 0)
    return occurring if len(occurring) <= 2 else occurring[np.argsort(-noise.rates[occurring], kind="stable")]


def rate_in_words(noise: NoiseEstimate, index: int) -> str:
    rate, share = percent(noise.rates[index]), f"{percent(noise.class_shares[index])} of the rows"
    is_random = noise.basis == FEATURES and not is_given(noise)
    if is_random and not noise.rates[index] and noise.determined[index]:
        return f"no random noise found; {share}"
    rate += " mislabeled at random" if is_random else " mislabeled"
    if noise.rate_intervals is None or is_given(noise) or np.ptp(noise.rate_intervals[index]) < 1e-9:
        known = noise.determined[index] or is_given(noise)
        return f"{rate}{'' if known else ' (undetermined)'}; {share}"
    if not noise.determined[index]:
        return f"undetermined ({span(noise.rate_intervals[index])}); {share}"
    return f"{rate} ({span(noise.rate_intervals[index])}); {share}"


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
    classes, n_rows = training.all_classes[: len(noise.matrix)], len(training.kept)
    given = training.labels.answers[training.kept]
    estimate = replace(
        estimate_of(noise, training.variable.values, classes, explain(training, noise.doubts)),
        _n_answers=int(is_decided(given).sum()),
        _n_found=int(np.sum((given >= 0) & (given != training.classes[training.blind.labels]))),
        _n_draws=noise.n_draws,
        _n_rows=n_rows,
        _n_disputed=None if noise.disputed is None else round(noise.disputed * n_rows),
    )
    if known is None or noise.basis != STATED:
        return estimate
    warnings = tuple(dict.fromkeys([*estimate.warnings, *(NoiseWarning(*pair) for pair in known.warnings)]))
    intervals = estimate.rate_intervals if known.intervals is None else _holding(known.intervals, estimate.rates)
    return replace(estimate, rate_intervals=intervals, warnings=warnings, _basis=known.basis, _is_given=True)
