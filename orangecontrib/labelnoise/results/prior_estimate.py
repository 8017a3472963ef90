"""How many positives hide among the unlabeled rows."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from Orange.data import Table

from ..core.hidden_positives import pool_share
from ..core.noise.estimate import CHECKED, FEATURES, NO_BASIS, STATED
from ..core.warning import NoiseWarning
from ..tables.outputs import rounded_column, with_metas
from ..tables.phrases import count_of, percent
from ..tables.training import Training
from .formats import State, prior_fields, prior_state, restored
from .noise_estimate import NoiseEstimate
from .verdicts import bounds_of, how_to_measure, measure_in_words, warning_codes

WIDEST_WITH_A_POINT = 0.5
ASSUMPTION = "This assumes that the labeled positives are a random sample of all positives."


@dataclass(frozen=True, eq=False, repr=False)
class PriorEstimate:
    """How many positives hide among the unlabeled rows. Intervals are 95%.

    Attributes
    ----------
    positive : str
    basis : {"features", "checked", "stated", "none"}
        On the features, the labeled positives are assumed to be a random sample of all. Answers assume nothing.
        With ``"none"`` the estimate is withheld, and the intervals hold what is still possible.
    unlabeled_share, unlabeled_interval
        The share of positives among all rows that came unlabeled, hits included.
    overall_share, overall_interval
        Among all rows, labeled ones included. None for two tables.
    label_frequency
        P(labeled given positive). None for two tables.
    verdict : str
    warnings : tuple of NoiseWarning

    Examples
    --------
    >>> partly = HidePositives("Iris-setosa", 0.6, as_unknown=True)(Table("iris"))
    >>> prior = estimate_prior(partly, "Iris-setosa")
    >>> low, high = prior.overall_interval
    >>> low < 1 / 3 < high
    True
    """

    positive: str
    unlabeled_share: float
    unlabeled_interval: tuple[float, float]
    n_labeled: float
    n_unlabeled: float
    one_table: bool
    noise: NoiseEstimate

    @property
    def basis(self) -> str:
        return self.noise.basis

    @property
    def warnings(self) -> tuple[NoiseWarning, ...]:
        return self.noise.warnings

    @property
    def overall_share(self) -> float | None:
        return self.overall_at(self.unlabeled_share) if self.one_table else None

    @property
    def overall_interval(self) -> tuple[float, float] | None:
        low, high = self.unlabeled_interval
        return (self.overall_at(low), self.overall_at(high)) if self.one_table else None

    @property
    def label_frequency(self) -> float | None:
        return self.frequency_at(self.unlabeled_share) if self.one_table else None

    def overall_at(self, share: float) -> float:
        return (self.n_labeled + share * self.n_unlabeled) / (self.n_labeled + self.n_unlabeled)

    def frequency_at(self, share: float) -> float:
        return self.n_labeled / (self.n_labeled + share * self.n_unlabeled)

    @property
    def verdict(self) -> str:
        """The estimate in a sentence that claims no more than its basis shows."""
        return prior_verdict(self)

    def __str__(self) -> str:
        lines = [f"  {name}: {text}" for name, text in figures_in_words(self)]
        return "\n".join(
            [
                self.verdict,
                *lines,
                *[ASSUMPTION] * (self.basis == FEATURES),
                *self.noise.repairs,
                *(f"Warning: {warning}" for warning in self.warnings),
            ]
        )

    def __repr__(self) -> str:
        return f"<PriorEstimate: unlabeled share {self.unlabeled_share:.3f}>"

    def to_table(self) -> Table:
        """The noise table of the two-valued class, with the shares as metas in the positive class's row."""
        shares = np.array([np.nan if self.basis == NO_BASIS else self.unlabeled_share, *self.unlabeled_interval])
        figures = {"Unlabeled share": shares, "Hidden positives": shares * self.n_unlabeled}
        if self.one_table:
            figures["Overall share"] = np.array([self.overall_at(share) for share in shares])
            figures["Label frequency"] = np.array([self.frequency_at(share) for share in shares[[0, 2, 1]]])
        row = np.where(np.array(self.noise.classes) == self.positive, 1, np.nan)
        columns = [
            (rounded_column(name + end, 0 if name == "Hidden positives" else 4), row * value)
            for name, values in figures.items()
            for end, value in zip(("", " low", " high"), values, strict=True)
        ]
        return with_metas(self.noise.to_table(), columns, at=1)

    def __getstate__(self) -> State:
        return prior_state(self)

    def __setstate__(self, state: State) -> None:
        fields = prior_fields(state)
        vars(self).update(fields, noise=restored(NoiseEstimate, fields["noise"]))


def prior_verdict(prior: PriorEstimate, where: str = "in Positive-Unlabeled Prior") -> str:
    share, interval, noise = percent(prior.unlabeled_share), prior.unlabeled_interval, prior.noise
    if prior.basis == STATED:
        return f"The share is given, not estimated: {share} of the unlabeled rows are taken to be positive."
    if prior.basis == CHECKED:
        return measure_in_words(noise, f"{share} of the unlabeled rows are positive", interval)
    sentences = (
        [f"The answers have found {count_of(noise.n_found, 'hidden positive')} so far."] if noise.n_found else []
    )
    if "contradicted" in warning_codes(noise):
        sentences.append("That does not fit what the features had shown, so their estimate is withheld.")
    elif prior.basis == NO_BASIS or interval[1] - interval[0] > WIDEST_WITH_A_POINT:
        sentences.append(f"The features cannot tell how many unlabeled rows are positive{bounds_of(interval)}.")
    else:
        seen = f"about {share} of the unlabeled rows{bounds_of(interval)}" if prior.unlabeled_share else "no others"
        sentences.append(f"If the hidden positives resemble the labeled ones, {seen} are positive.")
    return " ".join([*sentences, how_to_measure(noise, "how many positives hide", where)])


def prior_for(training: Training, estimate: NoiseEstimate, *, one_table: bool) -> PriorEstimate:
    index, totals = training.classes[1], training.blind.label_totals
    ends = [estimate.rates[index]] * 2 if estimate.rate_intervals is None else estimate.rate_intervals[index]
    share, low, high = pool_share(np.r_[estimate.rates[index], ends], totals).tolist()
    positive = training.variable.values[index]
    return PriorEstimate(positive, share, (low, high), float(totals[1]), float(totals[0]), one_table, estimate)


def figures_in_words(prior: PriorEstimate) -> list[tuple[str, str]]:
    """Each figure's name and value. Where the interval is very wide, only the range is given."""
    shares = (prior.unlabeled_share, *prior.unlabeled_interval)

    def worded(point: str, first: str, last: str) -> str:
        if shares[2] - shares[1] < 1e-9:
            return point
        has_point = prior.basis != NO_BASIS and shares[2] - shares[1] <= WIDEST_WITH_A_POINT
        return f"{point} ({first} to {last})" if has_point else f"{first} to {last}"

    hidden = worded(*(f"{share * prior.n_unlabeled:,.0f}" for share in shares))
    figures = [
        ("Positives among the unlabeled rows", worded(*map(percent, shares))),
        (f"Hidden positives in {prior.n_unlabeled:,.0f} unlabeled rows", hidden),
    ]
    if prior.one_table:
        frequencies = (percent(prior.frequency_at(shares[index])) for index in (0, 2, 1))
        figures.append(("Positives among all rows", worded(*(percent(prior.overall_at(share)) for share in shares))))
        figures.append(("Positives that carry a label", worded(*frequencies)))
    return figures
