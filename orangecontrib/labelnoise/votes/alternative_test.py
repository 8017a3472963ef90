"""Whether a model can replace a rater, as a table and in words."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from Orange.data import Table

from ..core.raters.alternative import FEWEST_ITEMS, FEWEST_PEOPLE, PASSING, Outcome, alternative_test
from ..tables.cells import matcher
from ..tables.outputs import from_records
from ..tables.phrases import count_of, listed
from ..tables.validation import number_in
from .agreement import RaterAgreement, how_well, in_words
from .ballots import Ballots

WINNING_RATE, ADVANTAGE = "Winning rate", "Advantage probability"
HIGHEST_TOLERANCE, POOR = 0.3, 0.4


class AlternativeTest:
    """Whether each model can replace a rater, as `Consensus`'s ``alternative_test`` gives it. ``str()`` says it all.

    Attributes
    ----------
    winning_rate : dict of str to float
        By model: the share of the people whom it is shown to match, within the tolerance. It passes from 0.5.
        NaN unless it shares 30 items with each of three people.
    advantage_probability : dict of str to float
        How often it agrees with the other people at least as well as the one who is left out. Rank models by this.
    passes : dict of str to bool
    agreement : Estimate
        Krippendorff's alpha among the people alone.
    table : Table
    verdict : str

    Examples
    --------
    >>> from Orange.data import DiscreteVariable, Domain
    >>> raters = [DiscreteVariable(name, ("no", "yes")) for name in ("A", "B", "C", "model")]
    >>> votes = [[0, 0, 0, 0], [1, 1, 1, 1]] * 20 + [[1, 1, 0, 1], [0, 1, 0, 0], [0, 1, 1, 1]] * 4
    >>> combine_raters(Table.from_list(Domain([], raters), votes)).alternative_test(["model"]).passes
    {'model': True}
    """

    def __init__(self, ballots: Ballots, models: Sequence[str] | str, epsilon: float) -> None:
        self.epsilon = number_in(epsilon, "The tolerance epsilon", 0, HIGHEST_TOLERANCE)
        find, names = matcher(ballots.raters), [models] if isinstance(models, str) else [*map(str, models)]
        if not names or (unknown := [name for name in names if find(name) is None]):
            problem = f"There is no rater {listed(unknown)}" if names else "No model is named"
            raise ValueError(f"{problem}. Name the models among {listed(ballots.raters, 10)}.")
        is_model = np.isin(np.arange(len(ballots.raters)), np.array([*map(find, names)]))
        outcomes = alternative_test(
            ballots.kept_votes, is_model, self.epsilon, ballots.grades if ballots.is_ordinal else None
        )
        by_name = zip((ballots.raters[index] for index in np.flatnonzero(is_model)), outcomes, strict=True)
        self.outcomes = dict(sorted(by_name, key=lambda pair: -np.nan_to_num(pair[1].advantage_probability)))
        self.winning_rate = {name: one.winning_rate for name, one in self.outcomes.items()}
        self.advantage_probability = {name: one.advantage_probability for name, one in self.outcomes.items()}
        self.passes = {name: bool(one.winning_rate >= PASSING) for name, one in self.outcomes.items()}
        people = replace(ballots, votes=ballots.votes.without(np.flatnonzero(is_model).tolist()))
        self.agreement = RaterAgreement(people).core.alpha

    @property
    def table(self) -> Table:
        records = ((name, verdict_on(one), *one) for name, one in self.outcomes.items())
        return from_records("Models", ["Model", "Verdict"], [WINNING_RATE, ADVANTAGE, "People"], records, {"People": 0})

    @property
    def verdict(self) -> str:
        if all(np.isnan(rate) for rate in self.winning_rate.values()):
            found = (
                f"The test needs {FEWEST_PEOPLE} people who each share {FEWEST_ITEMS} items with a model and a person."
            )
        elif passing := [name for name, passes in self.passes.items() if passes]:
            found = f"At a tolerance of {self.epsilon:g}, {listed(passing, 6)} can replace a rater on items like these."
        else:
            found = f"At a tolerance of {self.epsilon:g}, no model is shown to be able to replace a rater."
        if np.isnan(alpha := self.agreement.value):
            return found
        weak = " A model that matches them need not be right." * bool(alpha < POOR)
        people = f"The people alone agree {how_well(alpha)}: Krippendorff's alpha is {in_words(self.agreement)}."
        return f"{found} {people}{weak}"

    def __str__(self) -> str:
        lines = (
            f"  {name}: winning rate {one.winning_rate:.2f}, advantage probability {one.advantage_probability:.2f}"
            for name, one in self.outcomes.items()
            if not np.isnan(one.winning_rate)
        )
        return "\n".join([self.verdict, *lines])

    def __repr__(self) -> str:
        return f"<AlternativeTest of {count_of(len(self.outcomes), 'model')}>"


def verdict_on(outcome: Outcome) -> str:
    if np.isnan(outcome.winning_rate):
        return "too few shared items"
    return "can replace a rater" if outcome.winning_rate >= PASSING else "not shown to be as good"
