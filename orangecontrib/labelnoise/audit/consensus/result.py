"""The result of combining raters."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from Orange.data import DiscreteVariable, StringVariable, Table
from Orange.data.util import get_unique_names

from ...answers.log import AnswerLog
from ...core.checks.raters import rater_warnings
from ...core.features.rows import UNCHECKED
from ...core.intervals import Estimate
from ...core.methods.combined_votes import CombinedVotes
from ...core.noise.estimate import NO_BASIS
from ...core.randomness import make_rng
from ...core.raters.consensus import worth_of_a_vote
from ...core.raters.gibbs import rater_noise
from ...core.tolerances import ROUNDING
from ...core.truth.record import Record
from ...core.warning import NoiseWarning
from ...progress import Progress, silent
from ...results.noise_estimate import NoiseEstimate, estimate_of
from ...results.share_estimate import ShareEstimate
from ...tables.answers.answer_column import NO_CLASS
from ...tables.noise_table import CODES
from ...tables.outputs import from_records, labels_like, rounded_column, with_labels, with_metas
from ...tables.own_columns import CONFIDENCE, CONSENSUS, VOTES, WITH_FEATURES, WORTH
from ...tables.phrases import count_of, listed, percent, some_of, span
from ...tables.sentences import with_names
from ...votes.agreement import RaterAgreement
from ...votes.alternative_test import AlternativeTest
from ...votes.ballots import Ballots
from ..shares import ShareStudy
from .audit import ConsensusAudit

if TYPE_CHECKING:
    from .pooling import Pooling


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
    rater_table : Table
        A row for each of them, with the metas ``Rater``, ``Error rate``, ``Error low`` and ``Error high``, and with
        the number of ``Votes`` and the error rate in each true class.
    agreement : float
        Krippendorff's alpha on the chosen scale; NaN if no item has two votes.
    agreements : Table
        ``Measure``, ``Value``, and ``Low`` and ``High`` of the 95% interval, for percent agreement (from 0 to 1),
        Krippendorff's alpha, Fleiss' kappa, Gwet's AC1 and, with two raters, Cohen's kappa. On an ordinal scale alpha
        has Krippendorff's ordinal distance, and the others have quadratic weights and are named so, as Gwet's AC2.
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

    def __init__(self, pooling: Pooling, ballots: Ballots, combined: CombinedVotes, agreement: RaterAgreement) -> None:
        self.ballots, self.rater_agreement = ballots, agreement
        self._pooling, self._combined, self._pooled = pooling, combined, combined.pooled
        self._judged: tuple[dict[str, NoiseEstimate], tuple[NoiseWarning, ...]] | None = None
        self.classes, self.log_likelihood = ballots.values, self._pooled.log_likelihood
        self.class_shares = np.zeros(len(self.classes))
        self.class_shares[ballots.classes] = self._pooled.class_shares

        self._n_votes = ballots.votes.by_class.sum(axis=0).round()
        blanks_tell = ballots.votes.abstain and pooling.method != "majority"
        self._is_silent = (self._n_votes == 0) & (ballots.answers == UNCHECKED) & (not blanks_tell)
        self._is_blank = self._is_silent | (ballots.answers == NO_CLASS)
        # A target that the features had helped to make would flatter any model that is tested on those features.
        _, self.labels, self.confidence = self._decided(combined.by_votes)
        self.probabilities, aided, self._aided_confidence = self._decided(self._pooled.probabilities)
        is_aided = self._pooled.evidence_term is not None or not np.array_equal(self.labels, aided, equal_nan=True)
        self.aided_labels = aided if is_aided else None
        self.worth = np.zeros(len(ballots.items))
        has_worth = combined.has_confidence | combined.is_judged.any()
        self.worth[ballots.kept] = np.where(has_worth, worth_of_a_vote(self._pooled), np.nan)

    def _decided(self, posterior: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Of all items and values: the probabilities, the labels and their confidences."""
        ballots, is_unknown = self.ballots, self._is_blank.copy()
        is_unknown[ballots.kept] |= ~self._combined.has_confidence
        found = np.zeros((len(ballots.items), len(ballots.values)))
        found[np.ix_(ballots.kept, ballots.classes)] = posterior.T
        best = found.max(axis=1)
        is_tied = (found > best[:, None] - ROUNDING).sum(axis=1) > 1
        labels = np.where(self._is_blank | is_tied, np.nan, found.argmax(axis=1))
        return found, labels, np.where(is_unknown, np.nan, best)

    @cached_property
    def table(self) -> Table:
        target = DiscreteVariable(get_unique_names(self.ballots.items.domain, CONSENSUS), self.classes)
        columns = [
            (rounded_column(CONFIDENCE), self.confidence),
            (rounded_column(VOTES, 0), self._n_votes),
            (rounded_column(WORTH), self.worth),
        ]
        if self.aided_labels is not None:
            columns.append((labels_like(target, WITH_FEATURES.format(CONSENSUS)), self.aided_labels))
            columns.append((rounded_column(WITH_FEATURES.format(CONFIDENCE)), self._aided_confidence))
        return with_metas(with_labels(self.ballots.items, self.labels, target), columns)

    @property
    def repairs(self) -> tuple[str, ...]:
        repairs, groups, raters = list(self.ballots.repairs), self._combined.groups, np.array(self.ballots.raters)
        copied = np.flatnonzero(np.bincount(groups) > 1)
        if copies := [listed(raters[groups == group].tolist(), 3) for group in copied]:
            repairs.insert(0, f"Raters who vote like copies count once: {some_of(copies, 2)}.")
        blanks = {"without a vote": self._is_silent, "with a tie": np.isnan(self.labels) & ~self._is_blank}
        if parts := [f"{count_of(int(items.sum()), 'item')} {why}" for why, items in blanks.items() if items.any()]:
            repairs.append(f"No consensus for {' and '.join(parts)}.")
        return tuple(repairs)

    @property
    def agreement(self) -> float:
        return float(self.rater_agreement.core.alpha.value)

    @property
    def agreements(self) -> Table:
        return self.rater_agreement.to_table()

    @property
    def verdict(self) -> str:
        n_junk = len(self.labels) - len(self.ballots.kept)
        junk = f", leaving out {n_junk:,} of no class" * bool(n_junk)
        return f"{self.rater_agreement.counted}{junk}. {self.rater_agreement.verdict}"

    @cached_property
    def disputed(self) -> np.ndarray:
        """The items with under two votes, or with one against the consensus; from the one most worth another vote."""
        pooled, votes = self._pooled, self.ballots.kept_votes.by_class
        total, agreeing = votes.sum(axis=0), np.take_along_axis(votes, pooled.probabilities.argmax(axis=0)[None], 0)[0]
        items = np.flatnonzero((agreeing < total - ROUNDING) | (total.round() < 2))
        return self.ballots.kept[items[np.argsort(-worth_of_a_vote(pooled)[items], kind="stable")]]

    def audit(self, *, sampled: str | None = None, log: AnswerLog | None = None) -> ConsensusAudit:
        """A new `Audit` of the consensus, as Rater Consensus has it. ``sampled`` and ``log`` are as for `Audit`.

        Its labels are the consensus of the votes alone, and it starts with the answers in ``verified``. The goal
        ``"fix"`` gives the disputed items, and ``"measure"`` draws items for its ``noise`` and ``shares()``. Its method
        ``consensus()`` gives the `Consensus` with the answers so far.
        """
        return ConsensusAudit(self._pooling, sampled, log)

    def alternative_test(self, models: Sequence[str] | str, epsilon: float = 0.1) -> AlternativeTest:
        """An `AlternativeTest` of whether each of these raters can replace one of the others, who are people.

        ``epsilon`` is how much less often a model may win than a person, for being cheaper. The test's authors suggest
        0.1 against crowd workers, 0.15 against trained raters and 0.2 against experts.
        """
        return AlternativeTest(self.ballots, models, epsilon)

    def shares(self, by: str | None = None, *, period: str = "month", population: bool = False) -> ShareEstimate:
        """The labels' shares, and all that the true ones could still be. ``audit()`` measures them."""
        evidence = self._pooling.evidence.with_answers(self.ballots.answers, Record.empty(len(self.labels)))
        return ShareStudy(evidence, by, period).estimate(population=bool(population))

    # The raters

    def judge_raters(self, progress: Progress = silent) -> tuple[dict[str, NoiseEstimate], tuple[NoiseWarning, ...]]:
        """The attributes ``raters`` and ``warnings``, which take the sampler."""
        if self._judged is not None:
            return self._judged
        ballots, pooled, is_judged = self.ballots, self._pooled, self._combined.is_judged
        rng, keep_matrices = make_rng(self._pooling.seed), self._pooling.method != "auto"
        noises = rater_noise(pooled, is_judged, rng, progress, keep_matrices=keep_matrices)
        found = rater_warnings(pooled, noises, is_judged)
        warnings = [with_names(warning, features=ballots.raters) for warning in found]
        named = [frozenset(warning.features) for warning in found]
        estimates = {}
        for index in np.flatnonzero(ballots.votes.by_rater.any(axis=1)):
            own = tuple(one for one, raters in zip(warnings, named, strict=True) if index in raters or not raters)
            estimates[ballots.raters[index]] = estimate_of(noises[index], ballots.values, ballots.classes, own)
        ranked = sorted(estimates.items(), key=lambda pair: 1 if pair[1].basis == NO_BASIS else -pair[1].overall_rate)
        self._judged = dict(ranked), (*warnings, *ballots.warnings, *self.rater_agreement.warnings)
        return self._judged

    @property
    def raters(self) -> dict[str, NoiseEstimate]:
        return self.judge_raters()[0]

    @property
    def warnings(self) -> tuple[NoiseWarning, ...]:
        return self.judge_raters()[1]

    @property
    def rater_table(self) -> Table:
        counts = dict(zip(self.ballots.raters, self.ballots.kept_votes.by_rater.sum(axis=1).round(), strict=True))
        records = (
            (name, counts[name], *noise.rates * (np.nan if noise.basis == NO_BASIS else 1))
            for name, noise in self.raters.items()
        )
        by_class = [f"Error rate in true {name}" for name in self.classes]
        table = from_records("Raters", ["Rater"], [VOTES, *by_class], records, {VOTES: 0})
        rates = np.transpose([error_rate(noise) for noise in self.raters.values()])
        codes = np.array([" ".join(one.code for one in noise.warnings) for noise in self.raters.values()], dtype=object)
        figures = zip(map(rounded_column, ("Error rate", "Error low", "Error high")), rates, strict=True)
        return with_metas(table, [*figures, (StringVariable(CODES), codes)])

    def __str__(self) -> str:
        lines = [f"  {name}: {error_in_words(noise)}" for name, noise in list(self.raters.items())[:20]]
        return "\n".join([self.verdict, *lines, *self.repairs, *(f"Warning: {warning}" for warning in self.warnings)])

    def __repr__(self) -> str:
        return f"<Consensus of {count_of(len(self.ballots.raters), 'rater')} on {len(self.labels)} items>"


def error_rate(rater: NoiseEstimate) -> Estimate:
    """NaN for one who cannot be judged."""
    if rater.basis == NO_BASIS or rater.overall_interval is None:
        return Estimate(np.nan, np.nan, np.nan)
    return Estimate(rater.overall_rate, *rater.overall_interval)


def error_in_words(rater: NoiseEstimate) -> str:
    value, low, high = error_rate(rater)
    return "cannot be judged from these votes" if np.isnan(value) else f"{percent(value)} wrong ({span((low, high))})"
