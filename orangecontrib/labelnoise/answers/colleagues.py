"""Sharing rows out among several people, and how far their answers agree."""

from __future__ import annotations

import numpy as np
import pandas as pd

from ..core.features.rows import UNCHECKED
from ..core.intervals import wilson
from ..core.raters.agreement import Agreement
from ..core.raters.votes import Votes
from ..tables.answers.answer_column import is_decided
from .comparison import FOUND
from .log import OWN, AnswerLog

# Answers that are all slips could not be corrected for.
MOST_DOUBT = 0.9


def dealt(is_random: np.ndarray, n_people: int, n_shared: int) -> list[np.ndarray]:
    """Each person's places in a list of rows, in its order. Everyone gets like parts of the random rows and the others.

    The shared rows are random ones where there are any, since suspects are harder to agree on than the table is.
    """
    places = np.argsort(~is_random, kind="stable")
    shared, others = places[:n_shared], places[n_shared:]
    return [np.sort(np.r_[shared, others[person::n_people]]) for person in range(n_people)]


def agreement_of_answers(log: AnswerLog) -> Agreement | None:
    """None unless two people answer some row."""
    if (log.entries["source"] == OWN).all() or (votes := _double_votes(log)).empty:
        return None
    row, source, answer = (pd.factorize(votes[name])[0] for name in votes)
    shape = row.max() + 1, source.max() + 1, answer.max() + 1
    return Agreement(Votes.of(row, source, answer, shape, np.full(shape[0], UNCHECKED), abstain=False))


def doubt_of_answers(log: AnswerLog, n_classes: int) -> np.ndarray | None:
    """By row: the probability that its answer is a slip, which is any class at random. None unless people differ.

    Two people who each slip with probability d agree beyond chance in (1 - d)^2 of the rows (Bennett's S).
    """
    if (log.entries["source"] == OWN).all():
        return None
    counts = _double_votes(log).groupby(["row", "answer"]).size()
    n_votes = counts.groupby("row").sum()
    agreement = (counts * (counts - 1)).groupby("row").sum() / (n_votes * (n_votes - 1))
    if (agreement == 1).all():
        return None
    # A few shared rows tell the rate only roughly, so it is taken one standard error up.
    least, chance = wilson(np.array(agreement.mean()), np.array(len(agreement)), 1)[0], 1 / n_classes
    slip = min(1 - np.sqrt(max(least - chance, 0) / (1 - chance)), MOST_DOUBT)
    wrong = slip * (1 - chance)
    both_wrong = wrong**2 / (n_classes - 1)
    doubt, agreed = np.full(len(log.answers), slip), agreement.index[agreement == 1]
    doubt[agreed] = both_wrong / (both_wrong + (1 - wrong) ** 2) / (1 - chance)
    doubt[list(log.conflicts)] = min(max(slip, 0.5 / (1 - chance)), MOST_DOUBT)
    return doubt


def _double_votes(log: AnswerLog) -> pd.DataFrame:
    """On the rows that several people have answered. An own answer after a colleague's is a decision, and no vote."""
    entries = log.entries[places := log.places(FOUND)]
    votes = pd.DataFrame({"row": log.rows[places], "source": entries["source"], "answer": entries["last"]["answer"]})
    votes = votes[votes["answer"] != UNCHECKED]
    is_returned = votes["source"] != OWN
    votes = votes[is_returned | ~is_returned.groupby(votes["row"]).cummax()]
    votes = votes.drop_duplicates(["row", "source"], keep="last")
    votes = votes[is_decided(votes["answer"].to_numpy())]
    return votes[votes.duplicated("row", keep=False)]
