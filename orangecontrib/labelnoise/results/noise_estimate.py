"""The noise estimate that every method returns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from Orange.data import Table
from Orange.data.util import get_unique_names

from ..core.matrix import rates_of
from ..core.noise.asymptotes import FittedCurve
from ..core.noise.estimate import CHECKED, NO_BASIS, RATERS, STATED, Noise
from ..core.warning import AFTER_CHANGES, NoiseWarning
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
from .formats import State, noise_fields, noise_state
from .verdicts import rate_in_words, shown_classes, verdict_of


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
    basis: str = STATED
    is_given: bool = True  # it was stated, or came on a Noise input with whatever basis
    overall_interval: tuple[float, float] | None = None
    curves: dict[str, FittedCurve] = field(default_factory=dict)  # by class, for plots
    repairs: tuple[str, ...] = ()
    n_rows: int = 0
    n_answers: int = 0
    n_found: int = 0  # the answers that differ from their labels
    n_draws: int = 0  # the answers that are a random sample
    n_disputed: int | None = None  # the labels that the held-out scores do not favour

    @property
    def rates(self) -> np.ndarray:
        return rates_of(self.matrix)

    @property
    def overall_rate(self) -> float:
        return float(self.class_shares @ self.rates)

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
        """The noise table: a row per true class, with its rate, the basis, the warnings and a feature per label."""
        labels = [column_name(name) for name in self.classes]
        metas = [
            get_unique_names(labels, name) for name in (TRUE_CLASS, RATE, LOW, HIGH, SHARE, BASIS, CODES, WARNINGS)
        ]
        ends = np.full((len(labels), 2), np.nan) if self.rate_intervals is None else self.rate_intervals
        shown = np.nan if self.basis == NO_BASIS else 1
        figures = np.column_stack([self.rates * shown, ends, self.class_shares * shown])
        notes = " ".join(warning.code for warning in self.warnings), BETWEEN_WARNINGS.join(map(str, self.warnings))
        records = (
            (name, *row, self.basis, *notes, *by_label)
            for name, row, by_label in zip(labels, figures, self.matrix * shown, strict=True)
        )
        # A saved matrix is read again, and its rows must still sum to 1.
        decimals = dict.fromkeys(metas[1:4], 3) | dict.fromkeys([metas[4], *labels], 4)
        table = from_records("Noise", metas, labels, records, decimals)
        if self.basis != CHECKED or not self.n_rows:
            return table
        return with_metas(table, [(rounded_column(ROWS, 0), self.class_shares * self.n_rows)])

    def __getstate__(self) -> State:
        return noise_state(self)

    def __setstate__(self, state: State) -> None:
        vars(self).update(noise_fields(state))

    def anonymous(self) -> NoiseEstimate:
        """For a saved model. A point of a curve can be a single row, and a consensus's warnings name raters."""
        warnings = self.warnings
        if self.is_given and self.basis in (RATERS, CHECKED):
            sentence = "The fit had the warning '{}'. Its text is not saved, since it may name raters."
            warnings = tuple(NoiseWarning(one.code, sentence.format(one.code)) for one in warnings)
        return replace(self, warnings=warnings, curves={})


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
        overall = shares @ intervals
    if noise.overall_interval is not None:
        overall = _holding(noise.overall_interval, noise.class_shares @ rates_of(noise.matrix))
    plotted = classes[len(classes) - len(noise.plots) :]
    return NoiseEstimate(
        tuple(values),
        matrix,
        shares,
        determined,
        intervals,
        warnings,
        basis=noise.basis,
        is_given=noise.basis == STATED,
        overall_interval=None if overall is None else (float(overall[0]), float(overall[1])),
        curves={values[index]: curve for index, curve in zip(plotted, noise.plots, strict=True)},
    )


def _holding(interval: np.ndarray, point: Any) -> np.ndarray:
    """A point that is made of several means or medians can fall just outside its own draws' quantiles."""
    return np.stack([np.minimum(interval[..., 0], point), np.maximum(interval[..., 1], point)], axis=-1)


def estimate_for(training: Training, noise: Noise, known: KnownNoise | None = None) -> NoiseEstimate:
    """With the table's own warnings. Noise that was given keeps the basis and warnings that it came with."""
    warnings, repairs = training.with_own_warnings(noise.warnings), training.repairs
    if noise.basis == CHECKED:  # new answers measure a changed table like any other
        warnings = tuple(warning for warning in warnings if warning.code not in AFTER_CHANGES)
    if training.labels.is_pool and noise.basis != CHECKED and noise.intervals is not None:
        noise = replace(noise, intervals=np.vstack([[0, 0], noise.intervals[1:]]))  # no negative is ever labeled
    if known is not None and known.basis == NO_BASIS:
        warnings += tuple(warning for warning in known.warnings if warning.code == "ruled_out")
        repairs += ("The given noise was not used.",)
    classes, n_rows = training.all_classes[: len(noise.matrix)], len(training.kept)
    given = training.labels.answers[training.kept]
    estimate = replace(
        estimate_of(noise, training.variable.values, classes, by_urgency(warnings)),
        n_answers=int(is_decided(given).sum()),
        n_found=int(np.sum((given >= 0) & (given != training.classes[training.blind.labels]))),
        n_draws=noise.n_draws,
        n_rows=n_rows,
        repairs=repairs,
        n_disputed=None if noise.disputed is None else round(noise.disputed * n_rows),
    )
    if known is None or noise.basis != STATED:
        return estimate
    # What answers have measured in another table is only assumed of this one.
    basis = STATED if known.basis == CHECKED else known.basis
    return replace(estimate, warnings=by_urgency([*warnings, *known.warnings]), basis=basis)
