"""The result of combining raters."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np
from Orange.data import Table

from ...core.checks.raters import rater_warnings
from ...core.methods.combined_votes import CombinedVotes
from ...core.noise.estimate import NO_BASIS, Noise
from ...core.randomness import make_rng
from ...core.raters.consensus import Pooled, worth_of_a_vote
from ...core.raters.gibbs import rater_noise
from ...core.tolerances import ROUNDING
from ...core.warning import NoiseWarning
from ...progress import Progress, silent
from ...results.noise_estimate import NoiseEstimate, estimate_of
from ...results.share_estimate import ShareEstimate
from ...tables.noise_table import CODES
from ...tables.outputs import from_records
from ...tables.phrases import percent, span
from ...tables.sentences import with_names
from ...votes.agreement import RaterAgreement
from ...votes.ballots import Ballots
from ..shares import ShareStudy

if TYPE_CHECKING:
    from .pooling import Pooling


@dataclass(frozen=True, eq=False, repr=False)
class Consensus:
    """One label for each item, and how far each rater can be trusted. Mistakes that all raters share stay hidden.

    Attributes
    ----------
    table : Table
        A row per item, with its features, the target ``Consensus``, and the metas ``Confidence``, ``Votes``
        and ``Worth of a vote`` (the bits that one more vote would tell). An item with a tie has no consensus, and one
        whose raters cannot be judged has no confidence. An item's features have no say in the target, so that a model
        can be tested on it. Where they tell something, the metas ``Consensus with features`` and
        ``Confidence with features`` follow.
    classes : tuple of str
    probabilities : (items, classes) array
        On all the evidence, with the features. For an item without a confidence they are the shares of its votes,
        and for one that was answered with "no class" all zero.
    class_shares : (classes,) array
        As the method fitted them. Mistakes that raters share can put them far from the true shares.
    raters : dict of str to NoiseEstimate
        From the worst to the best, and then by name those who cannot be judged, whose ``basis`` is ``"none"``.
        They are computed at first use, as are the warnings.
    agreement : float
        Krippendorff's alpha on the chosen scale; NaN if no item has two votes.
    agreements : Table
        ``Measure``, ``Value``, and ``Low`` and ``High`` of the 95% interval, for percent agreement (from 0 to 1),
        Krippendorff's alpha, Fleiss' kappa, Gwet's AC1 and, with two raters, Cohen's kappa. On an ordinal scale alpha
        has Krippendorff's ordinal distance, and the others have quadratic weights.
    log_likelihood : float or None
        For ``method="em"``.
    verdict : str
    warnings : tuple of NoiseWarning
    repairs : tuple of str
        What was put right in the votes, or left out. The table itself is never changed.

    Examples
    --------
    >>> from Orange.data import DiscreteVariable, Domain
    >>> raters = [DiscreteVariable(name, ("no", "yes")) for name in "ABC"]
    >>> votes = Table.from_list(Domain([], raters), [[0, 0, 0], [1, 1, 1]] * 20 + [[1, 1, 0], [0, 0, 1]] * 3)
    >>> next(iter(combine_raters(votes).raters))
    'C'
    """

    table: Table
    classes: tuple[str, ...]
    probabilities: np.ndarray
    class_shares: np.ndarray
    log_likelihood: float | None
    repairs: tuple[str, ...]
    _ballots: Ballots
    _agreement: RaterAgreement
    _combined: CombinedVotes
    _confidence: np.ndarray
    _worth: np.ndarray
    _aided_labels: np.ndarray | None  # with the features, if they tell anything
    _pooling: Pooling
    _judged: list[tuple[dict[str, NoiseEstimate], tuple[NoiseWarning, ...]]] = field(default_factory=list)

    @property
    def _pooled(self) -> Pooled:
        return self._combined.pooled

    @property
    def raters(self) -> dict[str, NoiseEstimate]:
        return judge_raters(self)[0]

    @property
    def warnings(self) -> tuple[NoiseWarning, ...]:
        return judge_raters(self)[1]

    @property
    def agreement(self) -> float:
        return float(self._agreement.core.alpha.value)

    @property
    def agreements(self) -> Table:
        return self._agreement.to_table()

    @property
    def verdict(self) -> str:
        n_junk = len(self.table) - len(self._ballots.kept)
        junk = f", leaving out {n_junk:,} of no class" * bool(n_junk)
        return f"{self._agreement.counted}{junk}. {self._agreement.verdict}"

    def shares(self, by: str | None = None, *, period: str = "month", population: bool = False) -> ShareEstimate:
        """The labels' shares, and all that the true ones could still be. ``Audit(consensus.table)`` measures them."""
        return ShareStudy(self._pooling.evidence, by, period).estimate(population=bool(population))

    def __str__(self) -> str:
        lines = [f"  {name}: {error_in_words(noise)}" for name, noise in list(self.raters.items())[:20]]
        return "\n".join([self.verdict, *lines, *self.repairs, *(f"Warning: {warning}" for warning in self.warnings)])

    def __repr__(self) -> str:
        return f"<Consensus of {len(self._ballots.raters)} raters on {len(self.table)} items>"


def judge_raters(
    consensus: Consensus, progress: Progress = silent
) -> tuple[dict[str, NoiseEstimate], tuple[NoiseWarning, ...]]:
    if consensus._judged:
        return consensus._judged[0]
    ballots, pooled = consensus._ballots, consensus._pooled
    noises = rater_noise(
        pooled, make_rng(consensus._pooling.seed), progress, keep_matrices=consensus._pooling.method != "auto"
    )
    is_judged, estimates = consensus._combined.is_judged, {}
    warnings = rater_warnings(pooled, noises, is_judged)
    found = [with_names(warning, features=ballots.raters) for warning in warnings]
    named = [frozenset(warning.features) for warning in warnings]
    for index in np.flatnonzero(ballots.votes.by_rater.any(axis=1)):
        own = tuple(warning for warning, raters in zip(found, named, strict=True) if index in raters or not raters)
        noise = noises[index] if is_judged[index] else _withheld(noises[index])
        estimates[ballots.raters[index]] = estimate_of(noise, ballots.values, ballots.classes, own)
    ranked = sorted(estimates.items(), key=lambda pair: 1 if pair[1].basis == NO_BASIS else -pair[1].overall_rate)
    consensus._judged.append((dict(ranked), (*found, *ballots.warnings, *consensus._agreement.warnings)))
    return consensus._judged[0]


def _withheld(noise: Noise) -> Noise:
    anything = np.array([0.0, 1.0])
    return replace(
        noise, basis=NO_BASIS, intervals=np.tile(anything, (len(noise.matrix), 1)), overall_interval=anything
    )


def votes_by_rater(consensus: Consensus) -> dict[str, int]:
    ballots = consensus._ballots
    return dict(zip(ballots.raters, ballots.kept_votes.by_rater.sum(axis=1).round().astype(int).tolist(), strict=True))


def error_in_words(noise: NoiseEstimate) -> str:
    if noise.basis == NO_BASIS or noise.overall_interval is None:
        return "cannot be judged from these votes"
    return f"{percent(noise.overall_rate)} wrong ({span(noise.overall_interval)})"


def rater_table(consensus: Consensus) -> Table:
    votes, records = votes_by_rater(consensus), []
    for name, noise in consensus.raters.items():
        figures = np.r_[noise.overall_rate, noise.overall_interval, noise.rates] * (
            np.nan if noise.basis == NO_BASIS else 1
        )
        records.append((name, " ".join(warning.code for warning in noise.warnings), votes[name], *figures))
    columns = [
        "Votes",
        "Error rate",
        "Error low",
        "Error high",
        *(f"Error rate in true {name}" for name in consensus.classes),
    ]
    return from_records("Raters", ("Rater", CODES), columns, records, {"Votes": 0})


def disputed_items(consensus: Consensus) -> np.ndarray:
    """Those with fewer than two votes, or with one against the consensus; from the one most worth another vote."""
    pooled, votes = consensus._pooled, consensus._ballots.kept_votes.by_class
    total, agreeing = votes.sum(axis=0), np.take_along_axis(votes, pooled.probabilities.argmax(axis=0)[None], 0)[0]
    items = np.flatnonzero((agreeing < total - ROUNDING) | (total.round() < 2))
    return consensus._ballots.kept[items[np.argsort(-worth_of_a_vote(pooled)[items], kind="stable")]]
