"""The noise estimate that every method returns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any

import numpy as np
from Orange.data import Table
from Orange.data.util import get_unique_names

from ..core.matrix import rates_of
from ..core.noise.asymptotes import FittedCurve
from ..core.noise.estimate import CHECKED, FEATURES, NO_BASIS, STATED, Noise
from ..core.warning import NoiseWarning
from ..tables.answers.answer_column import is_decided
from ..tables.noise_table import (
    BASIS,
    BETWEEN_WARNINGS,
    CODES,
    HIGH,
    LOW,
    RATE,
    ROWS,
    SHARE,
    TRUE_CLASS,
    WARNINGS,
    KnownNoise,
    column_name,
)
from ..tables.outputs import from_records, rounded_column, with_metas
from ..tables.sentences import by_urgency
from ..tables.training import Training
from .verdicts import rate_in_words, shown_classes, verdict_of

# Once suspects have been corrected or removed, the features see too few of the mistakes that are left.
AFTER_CHANGES = frozenset({"mended_labels", "broken_record"})
# The names that format 1 had for what an estimate rests on
OLD_BASES = {
    "given": STATED,
    "independence": FEATURES,
    "plateaus": FEATURES,
    "checked rows": CHECKED,
    "nothing": NO_BASIS,
}
# And those that formats 1 and 2 had for a curve's asymptotes
OLD_PLOT_KEYS = {"floor": "lower", "ceiling": "upper"}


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
        What the figures rest on. Only ``"checked"`` sees every kind of mistake. With ``"none"`` the estimate is
        withheld: the intervals hold what is still possible, and the points are only a model's working values.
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
    repairs : tuple of str
        What was put right in the table before it was studied. The table itself is never changed.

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
    _pictures: dict[str, FittedCurve] = field(default_factory=dict)
    _overall: tuple[float, float] | None = None
    _is_given: bool = False  # it came on a Noise input, whatever its basis
    _n_answers: int = 0
    _n_found: int = 0  # the answers that differ from their labels
    _n_draws: int = 0  # the answers that stand for other rows
    _n_rows: int = 0
    _n_disputed: int | None = None  # the labels that the held-out scores do not favour
    repairs: tuple[str, ...] = ()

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
        return "\n".join([self.verdict, *lines, *self.repairs, *(f"Warning: {warning}" for warning in self.warnings)])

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
        shown = np.nan if self.basis == NO_BASIS else 1
        figures = np.column_stack([self.matrix * shown, self.rates * shown, ends, self.class_shares * shown])
        notes = " ".join(warning.code for warning in self.warnings), BETWEEN_WARNINGS.join(map(str, self.warnings))
        records = ((name, self.basis, *notes, *row) for name, row in zip(labels, figures, strict=True))
        # A saved matrix is read again, and its rows must still sum to 1.
        decimals = dict.fromkeys([*labels, numbers[-1]], 4)
        table = from_records("Noise", texts, labels + numbers, records, decimals)
        if self.basis != CHECKED or not self._n_rows:
            return table
        return with_metas(table, [(rounded_column(ROWS, 0), self.class_shares * self._n_rows)])

    def __getstate__(self) -> dict[str, Any]:
        state = {item.name: getattr(self, item.name) for item in fields(self)}
        return state | {"_pictures": {name: asdict(picture) for name, picture in self._pictures.items()}}

    def __setstate__(self, state: dict[str, Any]) -> None:
        pictures = {
            name: FittedCurve(**{OLD_PLOT_KEYS.get(key, key): value for key, value in item.items()})
            for name, item in state["_pictures"].items()
        }
        known = {item.name: state[item.name] for item in fields(self) if item.name in state}
        self.__dict__.update(known, _pictures=pictures, _basis=OLD_BASES.get(state["_basis"], state["_basis"]))


def estimate_of(
    noise: Noise, values: Sequence[str], classes: np.ndarray, warnings: tuple[NoiseWarning, ...]
) -> NoiseEstimate:
    """The core's estimate, in the order of the class variable's values; ``classes`` are its indices among them."""
    matrix, shares, determined = np.eye(len(values)), np.zeros(len(values)), np.zeros(len(values), dtype=bool)
    matrix[np.ix_(classes, classes)], shares[classes] = noise.matrix, noise.class_shares
    determined[classes] = noise.determined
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
    """With the table's own warnings. Noise that was given keeps the intervals and warnings that it came with."""
    warnings, repairs = training.with_own_warnings(noise.warnings), training.repairs
    if noise.basis == CHECKED:  # new answers measure a changed table like any other
        warnings = tuple(warning for warning in warnings if warning.code not in AFTER_CHANGES)
    if training.labels.is_pool and noise.basis != CHECKED and noise.intervals is not None:
        noise = replace(noise, intervals=np.vstack([[0, 0], noise.intervals[1:]]))  # no negative is ever labeled
    if known is not None and known.basis == NO_BASIS:
        warnings += tuple(NoiseWarning(*pair) for pair in known.warnings if pair[0] == "ruled_out")
        repairs += ("The given noise was not used.",)
    classes, n_rows = training.all_classes[: len(noise.matrix)], len(training.kept)
    given = training.labels.answers[training.kept]
    estimate = replace(
        estimate_of(noise, training.variable.values, classes, by_urgency(warnings)),
        _n_answers=int(is_decided(given).sum()),
        _n_found=int(np.sum((given >= 0) & (given != training.classes[training.blind.labels]))),
        _n_draws=noise.n_draws,
        _n_rows=n_rows,
        repairs=repairs,
        _n_disputed=None if noise.disputed is None else round(noise.disputed * n_rows),
    )
    if known is None or noise.basis != STATED:
        return estimate
    warnings = by_urgency([*warnings, *(NoiseWarning(*pair) for pair in known.warnings)])
    intervals = estimate.rate_intervals if known.intervals is None else _holding(known.intervals, estimate.rates)
    # What answers have measured in another table is only assumed of this one.
    basis = STATED if known.basis == CHECKED else known.basis
    return replace(estimate, rate_intervals=intervals, warnings=warnings, _basis=basis, _is_given=True)
