"""The raters' agreement, as tables and in words."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from Orange.data import Table

from ..core.intervals import Estimate
from ..core.raters.agreement import Agreement
from ..core.warning import NoiseWarning
from ..tables.outputs import from_records
from ..tables.phrases import count_of, percent
from ..tables.sentences import worded
from .ballots import Ballots
from .classes import numbers_in
from .vote_cells import ANYONE

PERCENT, ALPHA = "Percent agreement", "Krippendorff's alpha"
FLEISS, GWET, COHEN = "Fleiss' kappa", "Gwet's AC1", "Cohen's kappa"
WEIGHTED = {
    PERCENT: "Weighted percent agreement",
    FLEISS: "Fleiss' weighted kappa",
    GWET: "Gwet's AC2",
    COHEN: "Cohen's weighted kappa",
}
FIGURES = ("Value", "Low", "High")
# Krippendorff's own marks for data that can be relied on, and that allows tentative conclusions; then ours
AGREEMENT_WORDS = ((0.8, "well"), (0.667, "fairly well"), (0.4, "only in part"), (0.1, "poorly"))
# Alpha needs a word of explanation when one class has this share of the votes.
PREVAILING = 0.85
# Numbers are taken for grades if that raises alpha by this much.
GRADED = 0.15


@dataclass(frozen=True, eq=False)
class RaterAgreement:
    """Each figure is computed at first use."""

    ballots: Ballots

    @cached_property
    def core(self) -> Agreement:
        return Agreement(self.ballots.kept_votes, self.ballots.grades if self.ballots.is_ordinal else None)

    @property
    def measures(self) -> dict[str, Estimate]:
        core = self.core
        measures = {PERCENT: core.percent, ALPHA: core.alpha, FLEISS: core.fleiss, GWET: core.gwet}
        measures = measures if core.cohen is None else measures | {COHEN: core.cohen}
        return {self.name_of(measure): figure for measure, figure in measures.items()}

    def name_of(self, measure: str) -> str:
        return WEIGHTED.get(measure, measure) if self.ballots.is_ordinal else measure

    def to_table(self) -> Table:
        return from_records("Agreement", ["Measure"], FIGURES, ((name, *one) for name, one in self.measures.items()))

    @property
    def n_votes(self) -> int:
        return round(self.ballots.kept_votes.counts.sum())

    @property
    def counted(self) -> str:
        raters = count_of(int(self.ballots.votes.by_rater.any(axis=1).sum()), "rater")
        raters = "unnamed raters" if self.ballots.raters == (ANYONE,) else raters
        return f"{count_of(self.n_votes, 'vote')} by {raters} on {count_of(len(self.ballots.kept), 'item')}"

    @property
    def verdict(self) -> str:
        alpha, votes = self.core.alpha, self.ballots.kept_votes
        if not self.core.n_items:
            return "No item has two votes, so there is no agreement to measure."
        if np.isnan(alpha.value):
            return "Wherever an item has two votes, all are for one class, so Krippendorff's alpha has no value."
        name, totals = f"{'ordinal ' * self.ballots.is_ordinal}{ALPHA}", votes.by_rater.sum(axis=0)
        if totals.max() >= PREVAILING * totals.sum() and alpha.value < AGREEMENT_WORDS[1][0]:
            shares, common = totals / totals.sum(), self.ballots.values[self.ballots.classes[totals.argmax()]]
            return (
                f"Two raters agree {Agreement(votes).percent.value:.1%} of the time. Yet {name} is only "
                f"{in_words(alpha)}: {shares.max():.1%} of the votes are '{common}', so chance alone would give "
                f"{shares @ shares:.1%}, and alpha rests on the few other votes."
            )
        order = f", with {self._order}" * (self.ballots.is_ordinal and numbers_in(self.ballots.values) is None)
        return f"The raters agree {how_well(alpha.value)}: {name} is {in_words(alpha)}{order}."

    @property
    def for_a_paper(self) -> str:
        """A sentence for a methods section."""
        ballots, measures = self.ballots, self.measures
        if np.isnan(measures[ALPHA].value):
            return ""
        share = self.name_of(PERCENT)
        names, scale = {name: name for name in measures}, f"{len(ballots.voted_classes)} nominal classes"
        names[share] = share.lower()
        if ballots.is_ordinal:
            scale = f"an ordinal scale ({self._order})"
            names[ALPHA] = f"ordinal {ALPHA}"
        others = ", ".join(
            f"{names[name]} {in_words(one, is_share=name == share)}" for name, one in measures.items() if name != ALPHA
        )
        return (
            f"We collected {self.counted}, with {scale}. On the {count_of(self.core.n_items, 'item')} with two or "
            f"more raters, {names[ALPHA]} was {in_words(measures[ALPHA], '95% CI ')}; {others}."
            f"{' The weights are quadratic.' * ballots.is_ordinal}"
        )

    @cached_property
    def warnings(self) -> list[NoiseWarning]:
        """About the choice of the scale."""
        ballots, votes = self.ballots, self.ballots.kept_votes
        if len(ballots.voted_classes) < 3 or ballots.is_ordinal or numbers_in(ballots.values) is None:
            return []
        nominal, ordinal = (Agreement(votes, grades).alpha.value for grades in (None, ballots.grades))
        return [worded("graded_votes", f"{ordinal:.2f}")] if ordinal > nominal + GRADED else []

    @property
    def _order(self) -> str:
        names = [self.ballots.values[index] for index in self.ballots.voted_classes]
        return " < ".join(names if len(names) <= 7 else [*names[:3], "…", names[-1]])


def how_well(alpha: float) -> str:
    return next((words for mark, words in AGREEMENT_WORDS if alpha >= mark), "no better than chance")


def in_words(figure: Estimate, lead: str = "", *, is_share: bool = False) -> str:
    """With its interval, if it has one."""
    if np.isnan(figure.value):
        return "undefined"
    value, low, high = (_share(one) if is_share else f"{one:z.2f}" for one in np.nan_to_num(figure))
    return value if np.isnan(figure.low) else f"{value} ({lead}{low} to {high})"


def _share(share: float) -> str:
    return f"{share:.1%}" if 0.99 < share < 1 else percent(share)
